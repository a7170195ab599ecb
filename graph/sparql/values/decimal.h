// Exact numbers, for xsd:integer and xsd:decimal: 18 digits after the point and 20 before it.
// An operation whose result is out of that range has none. Further digits are cut off.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kernelgraph::graph::sparql {

class Decimal {
 public:
  constexpr Decimal() = default;
  constexpr explicit Decimal(int64_t whole) : units_(whole * kOne) {}

  // Whether `text` is a lexical form of xsd:decimal, of any size.
  static bool IsLexical(std::string_view text);
  static std::optional<Decimal> Parse(std::string_view text);
  // By the shortest digits that tell `value` from its neighbours.
  static std::optional<Decimal> FromDouble(double value);

  // The canonical form of XSD 1.1: "2", "-0.5".
  std::string ToString() const;
  double ToDouble() const;
  // The whole part.
  std::optional<int64_t> ToInteger() const;

  Decimal operator-() const { return FromUnits(-units_); }
  Decimal Truncated() const { return FromUnits(units_ - units_ % kOne); }
  std::optional<Decimal> Floor() const;
  std::optional<Decimal> Plus(Decimal other) const;
  std::optional<Decimal> Times(Decimal other) const;
  std::optional<Decimal> DividedBy(Decimal other) const;

  auto operator<=>(const Decimal&) const = default;

 private:
  __extension__ using Units = __int128;
  static constexpr int kPlaces = 18;
  static constexpr Units kOne = 1'000'000'000'000'000'000;
  static constexpr Units kLimit = kOne * kOne * 100;

  static Decimal FromUnits(Units units);
  static std::optional<Decimal> InRange(Units units);

  Units units_ = 0;
};

}  // namespace kernelgraph::graph::sparql
