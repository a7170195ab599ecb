#include "ontology/evidence/observation.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "kernels/backends/shared/finding.h"

namespace kernelgraph::ontology {

std::string DescribeChange(const Environment& before, const Environment& now) {
  constexpr std::array<std::pair<std::string_view, std::string Environment::*>, 6> kParts = {{
      {"device", &Environment::device},
      {"back end", &Environment::backend},
      {"driver", &Environment::driver},
      {"compiler", &Environment::compiler},
      {"probe version", &Environment::probe},
      {"Python", &Environment::python},
  }};
  for (const auto& [name, part] : kParts) {
    if (before.*part != now.*part)
      return fmt::format("{} {} is now {}", name, Quoted(before.*part), Quoted(now.*part));
  }
  return "";
}

bool ObservationDetail::HasFault() const {
  return findings && std::ranges::any_of(*findings, kernels::IsFault);
}

bool Observation::SpeaksToParity() const {
  if (test != nullptr) return test->is_test;
  return cos || maxdiff || (rare != nullptr && (rare->findings || rare->parity != Remarks()));
}

bool Observation::SpeaksToTiming() const {
  if (test != nullptr) return test->is_benchmark;
  return time_us || baseline_us || (rare != nullptr && rare->timing != Remarks());
}

}  // namespace kernelgraph::ontology
