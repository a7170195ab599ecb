// When an output agrees with what was expected. docs/findings.md gives the main rules.
//
// An output's scale is taken over several draws, and over sizes of at least 8, since one dot product may
// cancel by chance. Awkward values do not feed `maxdiff` and `cos`. The default `maxdiff` holds, and the
// receipt's figure is taken, only where |expected| + scale is at most 16.
//
// For near ties, inputs from a continuous range are moved by up to 32 ulps, eight times. A float may then be
// off by twice as much more as its reference moves, and an integer may take either value.
//
// An element is `unwritten` if it still holds its poison, the value from before the launch, after two
// launches with different poisons.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "kernels/manifest/parameter.h"
#include "kernels/values/array.h"

namespace kernelgraph::kernels {

// The limits of one output: what its manifest states, and the defaults of its type.
struct Limits {
  static Limits Of(const Parameter& output);

  Tolerance stated;
  // Fractions of an element's size plus the output's scale; both are 0 for integers.
  double relative = 0;
  double gross = 0;      // for awkward values
  double lean_ulps = 0;  // by which its elements may be off on average
  // Of the size of a buffer that is updated: what the rounding of a few steps may lose.
  double update_ulps = 0;
  // A stated rule for elements replaces the defaults of these too.
  std::optional<double> cos;
  std::optional<double> maxdiff;
};

// What more runs of the reference tell about one output of one case. It only ever widens a limit.
struct Leeway {
  double scale = 0;       // over other draws like the case's
  double unit_scale = 0;  // over draws that are not awkward
  // By element, or empty: how far it moves when the inputs move by what rounding could.
  std::vector<double> movement;
  // The same two of what a buffer that is read and written changes by.
  double change_scale = 0;
  std::vector<double> change_movement;
  // Where the squares of the inputs underflow: the results if the inputs were zero. Otherwise empty.
  Array underflowed;

  double MovementAt(size_t index) const { return movement.empty() ? 0 : movement[index]; }
  double ChangeMovementAt(size_t index) const { return change_movement.empty() ? 0 : change_movement[index]; }
};

// The mean size of the elements that are finite and not zero; 0 if there are none. Above 1 it stays
// near their median, so that a few huge elements do not excuse all others. Only the first
// `most_elements` count.
double ScaleOf(const Array& values, size_t most_elements = SIZE_MAX);

// `after` less `before`, in doubles.
Array ChangeOf(const Array& before, const Array& after);

// How close an output came, over any number of cases.
struct Agreement {
  // Pooled, since the cosine of a short output means little.
  double dot = 0;
  double got_squares = 0;
  double expected_squares = 0;
  std::optional<double> maxdiff;
  // Whether the comparison could have failed.
  bool expects_nonzero = false;
  bool detects_zeros = false;
  bool detects_doubling = false;
  bool expects_change = false;  // of a buffer that is read and written

  void Add(const Agreement& other);
  std::optional<double> Cosine() const;
};

// The first of some elements, and their number.
struct BadElements {
  size_t count = 0;
  size_t first = 0;

  void Add(size_t index) { first = count++ == 0 ? index : first; }
};

struct Discrepancies {
  BadElements unwritten;  // these count as nothing else
  BadElements wrong;
  BadElements unstable;
  size_t wrong_round = 0;  // in which the first wrong one was
  Agreement agreement;
};

// Judges one output of one case. It refers to its arguments, which have to outlive it.
class Comparison {
 public:
  // `expected` is in the reference's type. With `before`, what the buffer held, its change is judged too.
  Comparison(const Parameter& output, const Array& expected, bool is_awkward, const Leeway& leeway,
             const Array* before = nullptr);

  // `rounds` are the results of two launches that differed only in poison and guard bytes.
  Discrepancies Compare(const std::array<const Array*, 2>& rounds, const std::array<uint64_t, 2>& poison_bits,
                        bool deterministic) const;

  // By how much the element may be off.
  double AllowedAt(size_t index) const { return Allowed(index, expected_.At(index)); }

  // The same, if the inputs are taken to be exact.
  double AllowedUnmovedAt(size_t index) const { return Allowed(index, rounded_.At(index), 0); }

  const Parameter& output() const { return output_; }
  const Limits& limits() const { return limits_; }
  const Leeway& leeway() const { return leeway_; }
  const Array& expected() const { return expected_; }
  const Array& rounded() const { return rounded_; }
  const Array* before() const { return before_; }
  double scale() const { return scale_; }
  double change_scale() const { return change_scale_; }

 private:
  double Stated(double expected) const;
  double Allowed(size_t index, double expected) const {
    return Allowed(index, expected, leeway_.MovementAt(index));
  }
  double Allowed(size_t index, double expected, double movement) const;
  bool IsUnderflow(size_t index, double got) const;
  bool FeedsMaxdiff(double expected) const;
  bool Accepts(size_t index, double got) const;
  bool Accepts(size_t index, const Array& got) const;
  bool Repeats(size_t index, const Array& first, const Array& second, bool deterministic) const;
  Agreement Measure(const Array& got) const;

  const Parameter& output_;
  const Array& expected_;
  bool is_awkward_;
  const Leeway& leeway_;
  Limits limits_;
  Array rounded_;  // `expected_` in the output's type
  double scale_;
  double least_;  // that a float may always be off by
  const Array* before_;
  double change_scale_ = 0;
  bool stated_admits_zeros_ = false;  // in every element
};

}  // namespace kernelgraph::kernels
