#include "kernels/manifest/expression.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <tao/pegtl.hpp>

#include "base/numbers.h"
#include "base/status.h"
#include "base/strings.h"

namespace kernelgraph::kernels {
namespace {

namespace peg = tao::pegtl;
using Operation = Expression::Step::Kind;

namespace grammar {

template <char... Characters>
struct Sign : peg::pad<peg::string<Characters...>, peg::space> {};

// Matches `Rules`, and then emits the operation.
template <Operation, typename... Rules>
struct Then : peg::seq<Rules...> {};

struct Any;
struct Factor;
struct Digits : peg::plus<peg::digit> {};
struct Exponent : peg::seq<peg::one<'e', 'E'>, peg::opt<peg::one<'+', '-'>>, Digits> {};
struct Fraction : peg::sor<peg::seq<peg::sor<peg::seq<Digits, peg::one<'.'>, peg::star<peg::digit>>,
                                             peg::seq<peg::one<'.'>, Digits>>,
                                    peg::opt<Exponent>>,
                           peg::seq<Digits, Exponent>> {};
struct Integer : peg::sor<peg::seq<peg::istring<'0', 'x'>, peg::plus<peg::xdigit>>, Digits> {};
struct SizeName : peg::identifier {};
struct Minus : Sign<'-'> {};

template <Operation Function, typename Name>
using CallOfOne = Then<Function, Name, Sign<'('>, Any, Sign<')'>>;
template <Operation Function, typename Name>
using CallOfTwo = Then<Function, Name, Sign<'('>, Any, Sign<','>, Any, Sign<')'>>;

struct Factor : peg::pad<peg::sor<Fraction, Integer, peg::seq<Sign<'('>, Any, Sign<')'>>,
                                  Then<Operation::kSubtract, Minus, Factor>,
                                  CallOfTwo<Operation::kCeilDiv, TAO_PEGTL_KEYWORD("ceil_div")>,
                                  CallOfTwo<Operation::kMin, TAO_PEGTL_KEYWORD("min")>,
                                  CallOfTwo<Operation::kMax, TAO_PEGTL_KEYWORD("max")>,
                                  CallOfOne<Operation::kNextPow2, TAO_PEGTL_KEYWORD("next_pow2")>,
                                  CallOfOne<Operation::kSqrt, TAO_PEGTL_KEYWORD("sqrt")>,
                                  CallOfOne<Operation::kExp, TAO_PEGTL_KEYWORD("exp")>,
                                  CallOfOne<Operation::kLog, TAO_PEGTL_KEYWORD("log")>, SizeName>,
                         peg::space> {};
struct Product : peg::seq<Factor, peg::star<peg::sor<Then<Operation::kMultiply, Sign<'*'>, Factor>,
                                                     Then<Operation::kDivide, Sign<'/'>, Factor>,
                                                     Then<Operation::kRemainder, Sign<'%'>, Factor>>>> {};
struct Sum : peg::seq<Product, peg::star<peg::sor<Then<Operation::kAdd, Sign<'+'>, Product>,
                                                  Then<Operation::kSubtract, Sign<'-'>, Product>>>> {};
struct Comparison
    : peg::seq<Sum,
               peg::opt<peg::sor<
                   Then<Operation::kAtMost, Sign<'<', '='>, Sum>,
                   Then<Operation::kAtLeast, Sign<'>', '='>, Sum>, Then<Operation::kLess, Sign<'<'>, Sum>,
                   Then<Operation::kGreater, Sign<'>'>, Sum>, Then<Operation::kEqual, Sign<'=', '='>, Sum>,
                   Then<Operation::kUnequal, Sign<'!', '='>, Sum>>>> {};
struct All : peg::seq<Comparison, peg::star<Then<Operation::kAnd, Sign<'&', '&'>, Comparison>>> {};
struct Any : peg::seq<All, peg::star<Then<Operation::kOr, Sign<'|', '|'>, All>>> {};

// No rule emits and then gives way to an alternative that can reach the end, so the steps of a text
// that parses need no undoing.
struct Output {
  const SizeNames& names;
  std::vector<Expression::Step> steps;
  std::string complaint;
};

template <typename Rule>
struct Emit {};

template <Operation Kind, typename... Rules>
struct Emit<Then<Kind, Rules...>> {
  static void apply0(Output& output) { output.steps.push_back({Kind}); }
};

// -x is 0 - x.
template <>
struct Emit<Minus> : Emit<Then<Operation::kConstant>> {};

template <>
struct Emit<Integer> {
  static void apply(const auto& input, Output& output) {
    const std::optional<Number> value = ParseNumber(input.string_view());
    if (!value || !CanHold(ElementType::kInt64, *value)) {
      output.complaint = "has a number that does not fit in 64 bits";
      return;
    }
    output.steps.push_back({Operation::kConstant, *value});
  }
};

template <>
struct Emit<Fraction> {
  static void apply(const auto& input, Output& output) {
    output.steps.push_back({Operation::kFraction, ParseNumber(input.string_view()).value_or(NAN)});
  }
};

template <>
struct Emit<SizeName> {
  static void apply(const auto& input, Output& output) {
    const std::string_view name = input.string_view();
    const auto& [free, derived] = output.names;
    if (const auto found = std::ranges::find(derived, name, &DerivedSize::name); found != derived.end())
      return output.steps.push_back({Operation::kDerived, 0, found->value});
    const auto found = std::ranges::find(free, name);
    output.steps.push_back({Operation::kSize, static_cast<Number>(found - free.begin())});
    if (found != free.end() || !output.complaint.empty()) return;
    std::vector<std::string_view> known(free.begin(), free.end());
    for (const DerivedSize& each : derived) known.push_back(each.name);
    output.complaint = fmt::format("names `{}`, which is not a size", name);
    if (!known.empty()) output.complaint += fmt::format("; did you mean `{}`?", Nearest(name, known));
  }
};

}  // namespace grammar

// Derived sizes that name each other twice would double the work with each.
constexpr size_t kMaxSteps = 10'000;

size_t OperandsOf(Operation operation) {
  return operation < Operation::kNextPow2 ? 0 : operation < Operation::kAdd ? 1 : 2;
}

// Empty if each operation gets what it takes, and the whole is of the type.
std::string_view ComplaintOfTypes(std::span<const Expression::Step> steps, Expression::Type type) {
  std::vector<bool> are_conditions;
  for (const Expression::Step& step : steps) {
    using enum Operation;
    const bool is_real = step.kind == kFraction || (step.kind >= kSqrt && step.kind <= kLog);
    if (is_real && type != Expression::Type::kReal)
      return "has to be of integers; only a float's value takes fractions, sqrt, exp and log";
    if (step.kind >= kLess && type != Expression::Type::kCondition)
      return "has to be a number, and no condition";
    for (size_t left = OperandsOf(step.kind); left > 0; --left, are_conditions.pop_back()) {
      if (are_conditions.back() != (step.kind >= kAnd))
        return "mixes numbers with conditions; && and || join comparisons";
    }
    are_conditions.push_back(step.kind >= kLess);
  }
  return type == Expression::Type::kCondition && !are_conditions.back() ? "has to be a comparison" : "";
}

// The result may not fit. `right` is not 0 for a division.
Number OnIntegers(Operation operation, int64_t left, int64_t right) {
  __extension__ using Wide = __int128;
  const Wide wide = left;
  Wide result = 0;
  switch (operation) {  // clang-format off
    case Operation::kAdd: result = wide + right; break;
    case Operation::kSubtract: result = wide - right; break;
    case Operation::kMultiply: result = wide * right; break;
    case Operation::kDivide: result = wide / right; break;
    case Operation::kRemainder: result = wide % right; break;
    case Operation::kCeilDiv: result = wide / right + (wide % right != 0 && (left < 0) == (right < 0) ? 1 : 0); break;
    case Operation::kMin: result = std::min(left, right); break;
    case Operation::kMax: result = std::max(left, right); break;
    default: result = std::bit_ceil(static_cast<uint64_t>(std::max<int64_t>(right, 1)));
  }  // clang-format on
  return static_cast<Number>(result);
}

Number OnReals(Operation operation, Number left, Number right) {
  switch (operation) {  // clang-format off
    case Operation::kSqrt: return std::sqrt(right);
    case Operation::kExp: return std::exp(right);
    case Operation::kLog: return std::log(right);
    case Operation::kAdd: return left + right;
    case Operation::kSubtract: return left - right;
    case Operation::kMultiply: return left * right;
    case Operation::kDivide: return left / right;
    case Operation::kRemainder: return std::fmod(left, right);
    case Operation::kCeilDiv: return std::ceil(left / right);
    case Operation::kMin: return std::min(left, right);
    case Operation::kMax: return std::max(left, right);
    default: return std::exp2(std::ceil(std::log2(std::max<Number>(right, 1))));
  }  // clang-format on
}

// See Expression::Shortfall(). The logarithm keeps one wide comparison from hiding all others.
Number ShortfallOf(Operation operation, Number left, Number right) {
  constexpr Number kBeyondAny = 100;
  if (std::isunordered(left, right)) return kBeyondAny;
  const auto gap = [](Number distance) {
    return distance <= 0 ? 0 : std::log1p(static_cast<double>(distance));
  };
  switch (operation) {  // clang-format off
    case Operation::kLess: return gap(left - right + 1);
    case Operation::kAtMost: return gap(left - right);
    case Operation::kGreater: return gap(right - left + 1);
    case Operation::kAtLeast: return gap(right - left);
    case Operation::kEqual: return gap(std::abs(left - right));
    case Operation::kUnequal: return left == right ? 1 : 0;
    case Operation::kAnd: return left + right;
    default: return std::min(left, right);
  }  // clang-format on
}

}  // namespace

bool SizeNames::Has(std::string_view name) const {
  return std::ranges::count(free, name) + std::ranges::count(derived, name, &DerivedSize::name) > 0;
}

Expression::Expression(int64_t value)
    : steps_{{Operation::kConstant, static_cast<Number>(value)}}, text_(std::to_string(value)) {}

absl::StatusOr<Expression> Expression::Parse(std::string_view text, const SizeNames& names,
                                             const Problem& place, Type type) {
  if (text.size() > kMaxExpressionBytes) {
    return InputError(place.file, place.position, "an expression of more than {}",
                      Counted(kMaxExpressionBytes, "byte"));
  }
  Expression expression;
  expression.type_ = type;
  expression.text_ = text;
  expression.place_ = place;
  grammar::Output output{names};
  peg::memory_input input(text.data(), text.size(), "");
  if (!peg::parse<peg::seq<grammar::Any, peg::eof>, grammar::Emit>(input, output)) {
    constexpr std::array kMore = {"", ", with sqrt(A), exp(A) and log(A)",
                                  ", with < <= > >= == != && and ||"};
    return expression.ErrorHere(
        fmt::format("is not an expression of {}, sizes, + - * / %, ceil_div(A, B), min(A, B), max(A, B) and "
                    "next_pow2(A){}",
                    type == Type::kReal ? "numbers" : "integers", kMore.at(static_cast<size_t>(type))));
  }
  if (output.complaint.empty()) output.complaint = ComplaintOfTypes(output.steps, type);
  if (!output.complaint.empty()) return expression.ErrorHere(output.complaint);
  expression.steps_ = std::move(output.steps);
  if (expression.CountSteps() <= kMaxSteps) return expression;
  return expression.ErrorHere(
      fmt::format("takes more than {} with its derived sizes", Counted(kMaxSteps, "step")));
}

Expression Expression::Product(std::span<const Expression> factors) {
  Expression product = factors.front();
  if (factors.size() > 1) product.text_ = fmt::format("({})", product.text_);
  for (const Expression& factor : factors.subspan(1)) {
    product.steps_.insert(product.steps_.end(), factor.steps_.begin(), factor.steps_.end());
    product.steps_.push_back({Operation::kMultiply});
    product.text_ += fmt::format(" * ({})", factor.text_);
  }
  return product;
}

size_t Expression::CountSteps() const {
  size_t count = steps_.size();
  for (const Step& step : steps_) count += step.derived == nullptr ? 0 : step.derived->CountSteps();
  return count;
}

Number Expression::Run(const Sizes& sizes, absl::Status& error) const {
  const auto fail = [&](std::string_view complaint) -> Number {
    if (error.ok()) error = ErrorHere(complaint);
    return NAN;
  };
  const auto apply = [&](Operation operation, Number left, Number right) -> Number {
    if (operation >= Operation::kLess) return ShortfallOf(operation, left, right);
    if (std::isunordered(left, right)) return NAN;
    if (operation >= Operation::kDivide && operation <= Operation::kCeilDiv && right == 0)
      return fail("divides by zero");
    if (type_ == Type::kReal) {
      const Number result = OnReals(operation, left, right);
      return std::isfinite(result) ? result : fail("is no finite number");
    }
    const Number result = OnIntegers(operation, static_cast<int64_t>(left), static_cast<int64_t>(right));
    return result >= INT64_MIN && result <= INT64_MAX ? result : fail("overflows 64 bits");
  };
  absl::InlinedVector<Number, 8> stack;
  for (const auto& [operation, operand, derived] : steps_) {
    if (operation == Operation::kDerived) {
      stack.push_back(derived->Run(sizes, error));
    } else if (OperandsOf(operation) == 0) {
      stack.push_back(operation == Operation::kSize ? sizes[static_cast<size_t>(operand)] : operand);
    } else {
      const Number right = stack.back();
      if (OperandsOf(operation) == 2) stack.pop_back();
      stack.back() = apply(operation, stack.back(), right);
    }
  }
  return stack.back();
}

Number Expression::Shortfall(const Sizes& sizes) const {
  absl::Status ignored = absl::CancelledError();
  return Run(sizes, ignored);
}

absl::StatusOr<int64_t> Expression::Evaluate(const Sizes& sizes) const {
  absl::Status error;
  const Number value = Run(sizes, error);
  KG_RETURN_IF_ERROR(error);
  return static_cast<int64_t>(value);
}

absl::StatusOr<int64_t> Expression::EvaluateAtLeast(int64_t least, const Sizes& sizes) const {
  KG_ASSIGN_OR_RETURN(const int64_t value, Evaluate(sizes));
  if (value < least) return ErrorHere(fmt::format("has to be at least {}, but is {}", least, value));
  return value;
}

Expression Expression::Renumbered(std::span<const size_t> indices) const {
  Expression renumbered = *this;
  for (Step& step : renumbered.steps_) {
    if (step.kind == Step::Kind::kSize) step.operand = indices[static_cast<size_t>(step.operand)];
    if (step.derived != nullptr)
      step.derived = std::make_shared<Expression>(step.derived->Renumbered(indices));
  }
  return renumbered;
}

absl::Status Expression::ErrorHere(std::string_view complaint) const {
  return InputError(place_.file, place_.position, "`{}` {}", text_, complaint);
}

absl::StatusOr<Quantity> Quantity::Parse(std::string_view text, const SizeNames& names, const Problem& place,
                                         ElementType type) {
  Quantity quantity;
  if (!names.Has(text)) quantity.number_ = ParseNumber(text);
  if (quantity.number_) {
    quantity.expression_.text_ = text;
    quantity.expression_.place_ = place;
  } else {
    KG_ASSIGN_OR_RETURN(quantity.expression_, Expression::Parse(text, names, place,
                                                                IsFloat(type) ? Expression::Type::kReal
                                                                              : Expression::Type::kInteger));
  }
  return quantity;
}

absl::StatusOr<Number> Quantity::Evaluate(ElementType type, const Sizes& sizes) const {
  absl::Status error;
  const Number value = number_ ? *number_ : expression_.Run(sizes, error);
  KG_RETURN_IF_ERROR(error);
  if (!CanHold(type, value)) return ErrorHere(fmt::format("does not fit in {}", NameOf(type)));
  return value;
}

std::optional<Number> ParseNumber(std::string_view text) {
  const Number sign = text.starts_with('-') ? -1 : 1;
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  const std::string digits = AsciiLower(text);
  if (digits.empty() || digits.starts_with('-')) return std::nullopt;
  const bool is_hex = digits.starts_with("0x");
  const char* const end = digits.data() + digits.size();
  uint64_t whole = 0;
  const auto [stop, error] = std::from_chars(digits.data() + (is_hex ? 2 : 0), end, whole, is_hex ? 16 : 10);
  if (stop == end && error == std::errc()) return sign * whole;
  const std::optional<double> value =
      ParseDouble(digits == ".nan" || digits == ".inf" ? digits.substr(1) : digits);
  return value ? std::optional(sign * *value) : std::nullopt;
}

}  // namespace kernelgraph::kernels
