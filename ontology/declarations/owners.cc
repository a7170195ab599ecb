#include "ontology/declarations/owners.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace kernelgraph::ontology {
namespace {

SubstringIndex PiecesOf(const Declarations& declarations) {
  SubstringIndex pieces;
  for (size_t index = 0; index < declarations.kernels.size(); ++index) {
    const Kernel& kernel = declarations.kernels[index];
    for (const std::string& name : kernel.names) pieces.Add(name, index);
    for (const NamePatterns* patterns : {&kernel.results.tests, &kernel.results.benchmarks}) {
      for (const NamePattern& pattern : *patterns) pieces.Add(pattern.literal(), index);
    }
  }
  return pieces;
}

}  // namespace

const NamePatterns& PatternsFor(const Kernel& kernel, Check check) {
  return check == Check::kParity ? kernel.results.tests : kernel.results.benchmarks;
}

bool TakesResult(const Kernel& kernel, const TestResult& result, Check check) {
  if (!(check == Check::kParity ? result.is_test : result.is_benchmark)) return false;
  const NamePatterns& patterns = PatternsFor(kernel, check);
  if (patterns.empty()) return kernel.names.contains(result.family);
  return AnyMatches(patterns, result);
}

bool TakesResult(const Kernel& kernel, const TestResult& result) {
  return TakesResult(kernel, result, Check::kParity) || TakesResult(kernel, result, Check::kTiming);
}

bool TakesOwnResult(const Kernel& kernel, const TestResult& result, Check check) {
  if (result.is_test && result.is_benchmark) return TakesResult(kernel, result, check);
  return check == Check::kParity ? result.is_test : result.is_benchmark;
}

bool TakesRow(const Kernel& kernel, const Observation& row) {
  return TakesRow(kernel, row.name, std::to_address(row.test));
}

bool TakesRow(const Kernel& kernel, const std::string& name, const TestResult* test) {
  return test == nullptr ? kernel.names.contains(name) : TakesResult(kernel, *test);
}

std::vector<size_t> RowOwners::Candidates(const TestResult& result) {
  std::vector<size_t> found;
  // A module's name may be only the start of a pattern.
  if (result.is_module) {
    found.resize(declarations_.kernels.size());
    std::iota(found.begin(), found.end(), 0);
    return found;
  }
  if (!pieces_) pieces_ = PiecesOf(declarations_);
  for (const std::string* text : {&result.name, &result.family, &result.spelling})
    pieces_->Find(*text, found);
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

std::span<const size_t> RowOwners::Of(const TestResult& result) {
  const int kind = (result.is_test ? 1 : 0) | (result.is_benchmark ? 2 : 0) | (result.is_module ? 4 : 0);
  const auto is_it = [&](const Known* known) {
    return known->kind == kind && known->shown == result.Shown() && known->family == result.family;
  };
  Known* found = last_ == nullptr ? nullptr : last_->next;
  if (found == nullptr || !is_it(found)) {
    Known* const* first = FindOrNull(by_name_, std::string_view(result.Shown()));
    for (found = first == nullptr ? nullptr : *first; found != nullptr && !is_it(found);)
      found = found->namesake;
  }
  if (found == nullptr) {
    found = &known_.emplace_back(Known{result.Shown(), result.family, kind, Candidates(result)});
    std::erase_if(found->kernels, [&](size_t index) {
      const Kernel& kernel = declarations_.kernels[index];
      return !kernel.resolved.affirmed || !TakesResult(kernel, result);
    });
    found->namesake = std::exchange(by_name_[found->shown], found);
  }
  if (last_ != nullptr) last_->next = found;
  last_ = found;
  return found->kernels;
}

}  // namespace kernelgraph::ontology
