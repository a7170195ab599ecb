#include "graph/sparql/values/decimal.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/numbers.h"

namespace kernelgraph::graph::sparql {

Decimal Decimal::FromUnits(Units units) {
  Decimal decimal;
  decimal.units_ = units;
  return decimal;
}

std::optional<Decimal> Decimal::InRange(Units units) {
  return units > -kLimit && units < kLimit ? std::optional(FromUnits(units)) : std::nullopt;
}

bool Decimal::IsLexical(std::string_view text) {
  if (text.starts_with('+') || text.starts_with('-')) text.remove_prefix(1);
  const auto points = static_cast<size_t>(std::ranges::count(text, '.'));
  return points <= 1 && text.size() > points && text.find_first_not_of("0123456789.") == std::string::npos;
}

std::optional<Decimal> Decimal::Parse(std::string_view text) {
  if (!IsLexical(text)) return std::nullopt;
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const size_t point = std::min(text.find('.'), text.size());
  Units units = 0;
  for (const char digit : text.substr(0, point)) {
    units = units * 10 + (digit - '0');
    if (units >= kLimit / kOne) return std::nullopt;
  }
  for (size_t at = point + 1; at <= point + kPlaces; ++at) {
    units = units * 10 + (at < text.size() ? text[at] - '0' : 0);
  }
  return FromUnits(negative ? -units : units);
}

std::optional<Decimal> Decimal::FromDouble(double value) {
  if (!(std::abs(value) < 1e20)) return std::nullopt;
  if (std::abs(value) < 1e-18) return Decimal();
  std::array<char, 64> text{};
  return Parse({text.data(), std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed).ptr});
}

std::string Decimal::ToString() const {
  const Units size = units_ < 0 ? -units_ : units_;
  std::string text = fmt::format("{}{}", units_ < 0 ? "-" : "", size / kOne);
  if (size % kOne == 0) return text;
  text += fmt::format(".{:018}", static_cast<uint64_t>(size % kOne));
  text.erase(text.find_last_not_of('0') + 1);
  return text;
}

double Decimal::ToDouble() const {
  if (units_ % kOne == 0) {
    const Units whole = units_ / kOne;
    return static_cast<double>(whole);
  }
  // Through text, since a division of two rounded numbers would make 0.9999 differ from 0.9999e0.
  return *ParseDouble(ToString());
}

std::optional<int64_t> Decimal::ToInteger() const {
  const Units whole = units_ / kOne;
  return whole >= INT64_MIN && whole <= INT64_MAX ? std::optional(static_cast<int64_t>(whole)) : std::nullopt;
}

std::optional<Decimal> Decimal::Floor() const {
  return InRange(Truncated().units_ - (units_ % kOne < 0 ? kOne : 0));
}

std::optional<Decimal> Decimal::Plus(Decimal other) const {
  Units sum = 0;
  return __builtin_add_overflow(units_, other.units_, &sum) ? std::nullopt : InRange(sum);
}

std::optional<Decimal> Decimal::Times(Decimal other) const {
  // (a + b / kOne) * other, in pieces that each fit.
  const Units whole = units_ / kOne;
  const Units fraction = units_ % kOne;
  Units product = 0;
  if (__builtin_mul_overflow(whole, other.units_, &product)) return std::nullopt;
  const Units rest = fraction * (other.units_ / kOne) + fraction * (other.units_ % kOne) / kOne;
  return FromUnits(product).Plus(FromUnits(rest));
}

std::optional<Decimal> Decimal::DividedBy(Decimal other) const {
  if (other.units_ == 0) return std::nullopt;
  const Units divisor = other.units_ < 0 ? -other.units_ : other.units_;
  const Units dividend = units_ < 0 ? -units_ : units_;
  Units quotient = dividend / divisor;
  Units remainder = dividend % divisor;
  if (quotient >= kLimit / kOne) return std::nullopt;
  for (int place = 0; place < kPlaces; ++place) {
    // Ten times the remainder may not fit, so it is added up modulo the divisor.
    const Units step = remainder;
    quotient *= 10;
    remainder = 0;
    for (int time = 0; time < 10; ++time) {
      const bool wraps = remainder >= divisor - step;
      remainder += wraps ? step - divisor : step;
      quotient += wraps ? 1 : 0;
    }
  }
  return FromUnits((units_ < 0) == (other.units_ < 0) ? quotient : -quotient);
}

}  // namespace kernelgraph::graph::sparql
