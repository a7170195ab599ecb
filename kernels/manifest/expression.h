// The arithmetic of a manifest: lengths, launch sizes and values as functions of the sizes.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/problem.h"
#include "kernels/values/element_type.h"

namespace kernelgraph::kernels {

// One value for each size of a manifest, in the manifest's order.
using Sizes = std::vector<int64_t>;

inline constexpr size_t kMaxExpressionBytes = 1000;

struct SizeNames;

// Numbers, size names, `+ - * / %`, parentheses, `ceil_div`, `min`, `max` and `next_pow2`. Errors, of
// evaluation too, are placed in the manifest.
class Expression {
 public:
  enum class Type : uint8_t {
    kInteger,    // in checked 64-bit arithmetic that rounds as C does
    kReal,       // with fractions, `sqrt`, `exp` and `log`
    kCondition,  // comparisons of integers, with `&&` and `||`
  };

  // Evaluates to `value`.
  explicit Expression(int64_t value = 0);

  // `place` is where `text` stands; its message is not used.
  static absl::StatusOr<Expression> Parse(std::string_view text, const SizeNames& names, const Problem& place,
                                          Type type = Type::kInteger);
  // Its errors are placed at the first of the factors, of which there is one at least.
  static Expression Product(std::span<const Expression> factors);

  // Of a condition: 0 if it holds, and else the more the further the sizes are from meeting it. A comparison
  // that cannot be computed does not hold.
  Number Shortfall(const Sizes& sizes) const;
  absl::StatusOr<int64_t> Evaluate(const Sizes& sizes) const;
  // As Evaluate(), but a result below `least` is an error.
  absl::StatusOr<int64_t> EvaluateAtLeast(int64_t least, const Sizes& sizes) const;

  // For sizes in another order: what was size `i` is now size `indices[i]`.
  Expression Renumbered(std::span<const size_t> indices) const;

  // "file:3:14: `n - 1` " followed by `complaint`.
  absl::Status ErrorHere(std::string_view complaint) const;

  // One step of the postfix form.
  struct Step {
    enum class Kind : uint8_t {
      kConstant,
      kFraction,
      kSize,
      kDerived,
      // With one operand.
      kNextPow2,
      kSqrt,
      kExp,
      kLog,
      // With two.
      kAdd,
      kSubtract,
      kMultiply,
      kDivide,
      kRemainder,
      kCeilDiv,
      kMin,
      kMax,
      kLess,
      kAtMost,
      kGreater,
      kAtLeast,
      kEqual,
      kUnequal,
      kAnd,
      kOr,
    };
    Kind kind = Kind::kConstant;
    Number operand = 0;  // the constant, or the index of the size
    std::shared_ptr<const Expression> derived;
  };

  // As it was written; empty for one that was not.
  const std::string& text() const { return text_; }

 private:
  friend class Quantity;

  // With those of the derived sizes that it names.
  size_t CountSteps() const;
  // NaN after an error, of which the first is kept.
  Number Run(const Sizes& sizes, absl::Status& error) const;

  std::vector<Step> steps_;
  Type type_ = Type::kInteger;
  std::string text_;
  Problem place_;
};

// A size that is computed from others. It is no part of Sizes.
struct DerivedSize {
  std::string name;
  std::shared_ptr<const Expression> value;
};

// What an expression may name. It borrows both.
struct SizeNames {
  std::span<const std::string> free;
  std::span<const DerivedSize> derived;

  bool Has(std::string_view name) const;
};

// An expression, or any single number: `n - 1`, `-0.5`, `1e-5`, `0xFFFFFFFFFFFFFFFF`.
class Quantity {
 public:
  // That of a float is computed in real numbers.
  static absl::StatusOr<Quantity> Parse(std::string_view text, const SizeNames& names, const Problem& place,
                                        ElementType type);

  // It is an error if `type` cannot hold the result.
  absl::StatusOr<Number> Evaluate(ElementType type, const Sizes& sizes) const;

  absl::Status ErrorHere(std::string_view complaint) const { return expression_.ErrorHere(complaint); }

  // By how they are written.
  bool operator==(const Quantity& other) const { return expression_.text_ == other.expression_.text_; }

 private:
  std::optional<Number> number_;
  Expression expression_;
};

// A decimal or hexadecimal number with an optional sign; also `nan` and `inf`, with or without YAML's dot.
std::optional<Number> ParseNumber(std::string_view text);

}  // namespace kernelgraph::kernels
