// Errors that no single element proves, since each is within its limit: a share of small results that are far
// off, an error too large for rounding, ties that break the other way, and a lean to one side.
//
// A share of the elements has to be more than chance explains, in two cases. An output fails by:
// - Small results: over 3% are off by more than `gross` of their own size. What a sound formula such as 1 +
//   erf(x) loses is excused: 64 epsilons of the scale, and what the moved inputs explain.
// - Pooled error: the error of a 16-bit output is over 4 times that of one rounding.
// - Update: over 3% of a buffer that is read and written are off by more than `relative` of their change, and
//   a few ulps.
// - Bias: 16-bit results are always rounded one way, or the errors lean one way by 0.9 ulps on average; for a
//   float by 1,024, and for a double by 32,768.
// - Ties: exact ties break the other way, 16-bit results halfway between two always go one way, or near ties
//   do so in over 2% of the integers.
//
// The first three apply to cases in which each size is at least 8, or at its highest. A stated `abs`, `rel`
// or `ulp` replaces those three and the lean.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kernels/probe/case.h"
#include "kernels/probe/comparison.h"

namespace kernelgraph::kernels {

enum class Symptom : uint8_t { kSmallResults, kPooledError, kUpdate, kTies };

// What the rules need to know of a case.
struct CaseTraits {
  Pattern pattern = Pattern::kDrawn;
  bool has_bulk = true;           // no size is so low that an output may cancel by construction
  bool has_exact_scalars = true;  // to divide by one, or to multiply by its reciprocal, is the same
  double input_scale = 0;         // the least of any float buffer
};

// How the errors of some cases lean: away from zero, and upwards.
struct Lean {
  // By those two, the mean of each case in ulps, with its weight.
  std::array<std::vector<std::pair<double, size_t>>, 2> means;
  // Of 16-bit floats.
  size_t elements = 0;
  size_t misrounded = 0;
  // By those two, and then for less and more: the elements that such a rounding does not explain.
  std::array<std::array<size_t, 2>, 2> unexplained{};
  // Where the reference's result lies exactly between two: how many there are, how many were not rounded to
  // the even one, and how many went away from zero, and upwards.
  size_t ties = 0;
  size_t odd_ties = 0;
  std::array<size_t, 2> raised_ties{};

  void Add(const Lean& other);
};

// Of one output of one case.
struct ErrorStatistics {
  static ErrorStatistics Of(const Comparison& comparison, const Array& got, const CaseTraits& traits);

  bool IsSuspicious() const;

  // Those that were looked for, each with what to say of it; that is empty if it was not seen.
  std::map<Symptom, std::string> symptoms;
  Lean lean;
};

// Weighs the statistics of one output over the cases of a probe, since one case may show a symptom by chance.
class ErrorPool {
 public:
  struct Complaint {
    std::string message;
    std::optional<Case> shown_by;
  };

  void Add(const Case& probe_case, const ErrorStatistics& statistics);
  // `least_cases` have to show a symptom.
  std::optional<Complaint> Conclude(const Parameter& output, size_t least_cases = 2) const;

 private:
  struct Tally {
    size_t cases = 0;
    size_t suspicious = 0;
    Complaint first;
  };

  std::map<std::pair<Symptom, Pattern>, Tally> tallies_;
  Lean lean_;
};

}  // namespace kernelgraph::kernels
