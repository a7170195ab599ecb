// Which kernels a row is of. That is up to the declarations in force, so it is settled when a build is
// judged, not when its files are read.
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "ontology/declarations/declarations.h"
#include "ontology/declarations/substring_index.h"
#include "ontology/evidence/observation.h"
#include "ontology/evidence/test_result.h"

namespace kernelgraph::ontology {

// Its `tests` for parity, and its `benchmarks` for timing.
const NamePatterns& PatternsFor(const Kernel& kernel, Check check);

// A kernel without patterns for the check takes the results whose family is one of its names.
bool TakesResult(const Kernel& kernel, const TestResult& result, Check check);
bool TakesResult(const Kernel& kernel, const TestResult& result);
// As the first, for a result that the kernel is known to take for some check.
bool TakesOwnResult(const Kernel& kernel, const TestResult& result, Check check);
// By its name, or if it is a test or a benchmark, as above.
bool TakesRow(const Kernel& kernel, const Observation& row);
// `test` is null for the row of a receipt, which goes by its `name`.
bool TakesRow(const Kernel& kernel, const std::string& name, const TestResult* test);

// Remembers its answers, since every host and run has the same names. For one thread.
class RowOwners {
 public:
  explicit RowOwners(const Declarations& declarations) : declarations_(declarations) {}
  RowOwners(const RowOwners&) = delete;

  // Indexes into Declarations::kernels; they live as long as this does.
  std::span<const size_t> Of(const Observation& row) {
    return row.test == nullptr ? declarations_.KernelsNamedByRow(row.name) : Of(*row.test);
  }
  std::span<const size_t> Of(const TestResult& result);

 private:
  struct Known {
    std::string shown;
    std::string family;
    int kind = 0;
    std::vector<size_t> kernels;
    // The one that was asked for after it the last time. Hosts and builds list their tests in one order.
    Known* next = nullptr;
    Known* namesake = nullptr;
  };

  // The kernels that may take it, ascending.
  std::vector<size_t> Candidates(const TestResult& result);

  const Declarations& declarations_;
  std::optional<SubstringIndex> pieces_;  // of which a kernel's results have one
  std::deque<Known> known_;
  absl::flat_hash_map<std::string_view, Known*, StringHash> by_name_;
  Known* last_ = nullptr;
};

}  // namespace kernelgraph::ontology
