// Section 17.4.5: functions on dates and times. Those that make sense for an xsd:date take one too.
#include <absl/time/clock.h>
#include <absl/time/time.h>
#include <fmt/core.h>

#include <array>

#include "graph/sparql/values/functions.h"

namespace kernelgraph::graph::sparql {
namespace {

bool HasDate(const Value& value) { return value.type() == Type::kDateTime || value.type() == Type::kDate; }

Value CurrentTime(Arguments, CallState& state) {
  if (!state.now) {
    state.now = Value::Copy(Term::Literal(
        absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone()), kXsdDateTime));
  }
  return state.now;
}

template <auto Field>
Value DateField(Arguments in, CallState&) {
  return HasDate(in[0]) ? Value::Integer((in[0].time().local.*Field)()) : Value();
}

template <auto Field>
Value ClockField(Arguments in, CallState& state) {
  return in[0].type() == Type::kDateTime ? DateField<Field>(in, state) : Value();
}

Value SecondsField(Arguments in, CallState&) {
  if (in[0].type() != Type::kDateTime) return {};
  const DateTime time = in[0].time();
  return Value::Exact(Type::kDecimal, Decimal(time.local.second()).Plus(time.fraction));
}

Value ZoneAsDuration(Arguments in, CallState&) {
  const std::optional<int> zone = HasDate(in[0]) ? in[0].time().zone_minutes : std::nullopt;
  if (!zone) return {};
  const int minutes = std::abs(*zone);
  std::string text = *zone < 0 ? "-PT" : "PT";
  if (minutes >= 60) text += fmt::format("{}H", minutes / 60);
  if (minutes % 60 != 0) text += fmt::format("{}M", minutes % 60);
  if (minutes == 0) text += "0S";
  return Value::Copy(Term::Literal(text, "http://www.w3.org/2001/XMLSchema#dayTimeDuration"));
}

Value ZoneAsText(Arguments in, CallState&) {
  if (!HasDate(in[0])) return {};
  const std::string_view text = in[0].text();
  size_t length = text.ends_with('Z') ? 1 : std::string_view("+00:00").size();
  if (!in[0].time().zone_minutes) length = 0;
  return Value::Copy(Term::Literal(text.substr(text.size() - length)));
}

constexpr auto kTimeFunctions = std::to_array<Function>({
    {"NOW", 0, 0, CurrentTime},
    {"YEAR", 1, 1, DateField<&absl::CivilSecond::year>},
    {"MONTH", 1, 1, DateField<&absl::CivilSecond::month>},
    {"DAY", 1, 1, DateField<&absl::CivilSecond::day>},
    {"HOURS", 1, 1, ClockField<&absl::CivilSecond::hour>},
    {"MINUTES", 1, 1, ClockField<&absl::CivilSecond::minute>},
    {"SECONDS", 1, 1, SecondsField},
    {"TIMEZONE", 1, 1, ZoneAsDuration},
    {"TZ", 1, 1, ZoneAsText},
});

}  // namespace

std::span<const Function> TimeFunctions() { return kTimeFunctions; }

}  // namespace kernelgraph::graph::sparql
