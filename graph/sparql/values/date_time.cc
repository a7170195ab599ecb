#include "graph/sparql/values/date_time.h"

#include <re2/re2.h>

#include <string>

#include "base/numbers.h"

namespace kernelgraph::graph::sparql {
namespace {

constexpr int64_t kWidestZoneSeconds = int64_t{14} * 3600;

std::optional<int> ZoneMinutes(std::string_view zone) {
  if (zone.empty()) return std::nullopt;
  if (zone == "Z") return 0;
  const auto minutes =
      static_cast<int>(*ParseInteger(zone.substr(1, 2)) * 60 + *ParseInteger(zone.substr(4)));
  return zone.front() == '-' ? -minutes : minutes;
}

}  // namespace

std::optional<DateTime> DateTime::Parse(std::string_view text, bool with_time) {
  static const RE2 kForm(R"((-?(?:[1-9]\d{3,8}|0\d{3}))-(\d\d)-(\d\d)(T\d\d:[0-5]\d:[0-5]\d(?:\.\d+)?)?)"
                         R"((Z|[+-](?:(?:0\d|1[0-3]):[0-5]\d|14:00))?)");
  int64_t year = 0;
  int month = 0;
  int day = 0;
  std::string time;
  std::string zone;
  if (!RE2::FullMatch({text.data(), text.size()}, kForm, &year, &month, &day, &time, &zone)) return {};
  const absl::CivilDay date(year, month, day);
  if (date.month() != month || date.day() != day || time.empty() == with_time) return std::nullopt;

  DateTime value{.local = date, .zone_minutes = ZoneMinutes(zone)};
  if (!with_time) return value;
  const auto field = [&](size_t at) { return *ParseInteger(std::string_view(time).substr(at, 2)); };
  const int64_t seconds = field(1) * 3600 + field(4) * 60 + field(7);
  value.fraction = *Decimal::Parse("0" + time.substr(9));
  value.local += seconds;
  // 24:00:00 is the next day's start.
  constexpr int64_t kDay = int64_t{24} * 3600;
  if (seconds > kDay || (seconds == kDay && value.fraction != Decimal())) return std::nullopt;
  return value;
}

Decimal DateTime::Seconds() const {
  return *Decimal(local - absl::CivilSecond(1970) - int64_t{60} * zone_minutes.value_or(0)).Plus(fraction);
}

std::partial_ordering CompareTimes(const DateTime& left, const DateTime& right) {
  const Decimal later_by = *left.Seconds().Plus(-right.Seconds());
  const bool undecided = left.zone_minutes.has_value() != right.zone_minutes.has_value() &&
                         later_by >= Decimal(-kWidestZoneSeconds) && later_by <= Decimal(kWidestZoneSeconds);
  return undecided ? std::partial_ordering::unordered : later_by <=> Decimal();
}

}  // namespace kernelgraph::graph::sparql
