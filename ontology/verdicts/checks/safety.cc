
#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "kernels/manifest/manifest.h"
#include "ontology/verdicts/checks/checks.h"
#include "ontology/verdicts/measurement.h"

namespace kernelgraph::ontology {
namespace {

constexpr std::string_view kMendFirst =
    "Mend the kernels that crash or hang; until then no probe tries all their cases.";

// By a fault, which comes before the sanitizers.
bool IsCutShort(const ObservationDetail& detail) {
  return !detail.findings->empty() && detail.sanitized.empty();
}

// Of one back end. One host's run under its sanitizers is enough. A probe may find that it needs them where
// the manifest does not show it.
std::optional<CheckResult> LackOfSanitizers(const Kernel& kernel, kernels::Backend backend,
                                            const KernelRows& rows) {
  const std::vector<const kernels::Sanitizer*> tools = kernel.probe->SanitizersOn(backend);
  if (SpecOf(backend).sanitizers.empty()) return std::nullopt;
  const CheckResult lack{
      .remedy =
          "Probe each unchecked kernel on a host that has its sanitizer, or give its manifest "
          "`sanitize: {none: REASON}`.",
      .takes = SpecOf(backend).sanitizers[0].capability};
  std::optional<CheckResult> result;
  for (const auto& [host, counted] : rows.by_host) {
    for (const CountedRow& ref : counted) {
      const ObservationDetail& detail = ref.row().detail();
      if (!detail.findings || !IsOfProbe(kernel, ref.row())) continue;
      const std::string& stated = ref.row().origin->environment.backend;
      if (kernels::ParseBackend(stated).value_or(backend) != backend) continue;
      const auto ran = [&](const kernels::Sanitizer* tool) {
        return std::ranges::count(detail.sanitized, tool->name) > 0;
      };
      const bool is_checked = std::ranges::all_of(tools, ran) && detail.why_unsanitized.empty();
      if (is_checked && !ref.ambiguous && !detail.tree_dirty && !IsCutShort(detail)) return std::nullopt;
      if (is_checked && tools.empty()) continue;
      if (result && result->futile) continue;
      result = lack;
      result->reason = fmt::format("unchecked on {}: {}", host,
                                   detail.why_unsanitized.empty()
                                       ? fmt::format("its probe did not get as far as {}", lack.takes)
                                       : detail.why_unsanitized);
      result->futile = !detail.why_unsanitized.empty() && !detail.lacks_sanitizer;
    }
  }
  // A back end that no host has needs no proof, unless the manifest asks for it.
  if (result || std::ranges::none_of(tools, [&](const auto* tool) { return kernel.probe->Names(*tool); }))
    return result;
  result = lack;
  result->reason = fmt::format("`sanitize` asks for {}, and no host has probed it on {}", lack.takes,
                               SpecOf(backend).title);
  return result;
}

CheckResult SafetyByProbe(const CountedRow& ref, std::string_view host) {
  const ObservationDetail& detail = ref.row().detail();
  const auto found = [&](std::string_view name) { return std::ranges::count(*detail.findings, name) > 0; };
  if (found("out-of-bounds"))
    return {State::kFail, fmt::format("out of bounds on {}", host), "Keep the kernels inside their buffers."};
  if (found("race"))
    return {State::kFail, fmt::format("a race on {}", host),
            "Put a barrier between the work items' accesses to one place."};
  if (found("uninitialized"))
    return {State::kFail, fmt::format("uninitialized memory is used on {}", host),
            "Have the kernels write their local and private memory before they read it."};
  if (found("crash"))
    return {.state = State::kInconclusive,
            .reason = fmt::format("it crashed on {}, perhaps by a wild access", host),
            .remedy = kMendFirst,
            .futile = true};
  if (found("untried")) return {State::kMissing, "not all of it was tried" + detail.first_finding};
  if (found("timeout"))
    return {State::kMissing, fmt::format("it hung on {}, which ended its probe", host), kMendFirst};
  if (found("signature") || found("compile-error")) return {State::kMissing, "it was never launched"};
  if (ref.ambiguous || detail.tree_dirty) return {State::kMissing, "its probe is in doubt"};
  return {State::kPass, "no overrun seen"};
}

// Absent if no probe counts.
std::optional<CheckResult> SafetyByProbes(const Kernel& kernel, const KernelRows& rows) {
  std::optional<CheckResult> result;
  std::optional<CheckResult> crash;
  for (const auto& [host, counted] : rows.by_host) {
    for (const CountedRow& ref : counted) {
      if (!ref.row().detail().findings || !IsOfProbe(kernel, ref.row())) continue;
      CheckResult own = SafetyByProbe(ref, host);
      if (own.state == State::kFail) return own;
      if (own.state == State::kInconclusive) {
        crash = std::move(own);
      } else if (!result || own.state == State::kPass) {
        result = std::move(own);
      }
    }
  }
  if (crash) return crash;
  if (!result || result->state != State::kPass) return result;
  for (const auto& [backend, implementation] : kernel.probe->implementations) {
    if (std::optional<CheckResult> lack = LackOfSanitizers(kernel, backend, rows)) return lack;
  }
  return result;
}

// Absent if no row that counts has any.
std::optional<CheckResult> SafetyByRegisters(const KernelRows& rows) {
  std::optional<uint32_t> most;
  RowRef ambiguous;
  for (const auto& [host, counted] : rows.by_host) {
    for (const CountedRow& ref : counted) {
      if (!ref.ambiguous) most = std::max(most, ref.row().registers);
      if (ref.ambiguous && ref.row().registers) ambiguous = ref;
    }
  }
  if (most)
    return CheckResult{State::kPass,
                       fmt::format("no unsafe code, bounds checked, {}", Counted(*most, "register"))};
  if (!ambiguous) return std::nullopt;
  return CheckResult{
      State::kInconclusive,
      fmt::format("the name {} fits several kernels, in {}", Quoted(ambiguous.row().name), ambiguous.Place()),
      kQualifyNames};
}

}  // namespace

CheckResult CheckSafety(const Kernel& kernel, const KernelRows& rows, const RowFilter& filter) {
  if (kernel.exemption && kernel.exemption->hand_written_ptx) return Exempted(*kernel.exemption);
  if (kernel.unsafe_free.denied || kernel.bounds_checked.denied) {
    return {State::kFail,
            kernel.unsafe_free.denied ? "has unsafe code" : "has accesses that are not bounds-checked",
            "Remove the unsafe code and unchecked accesses from the kernels that fail safety."};
  }
  if (kernel.probe != nullptr) {
    if (std::optional<CheckResult> result = SafetyByProbes(kernel, rows)) return *std::move(result);
    return filter.Staleness(kernel, Aspect::kParity)
        .value_or(CheckResult{State::kMissing, "no probe has run it"});
  }
  if (!kernel.unsafe_free.affirmed || !kernel.bounds_checked.affirmed) {
    const std::string why = kernel.safety_hint.empty()
                                ? "sym:unsafeFree and sym:boundsChecked are not both stated"
                                : kernel.safety_hint;
    return {State::kMissing, "safety is not known: " + why,
            "For safety, gate the checkout that has the kernels' sources, or state sym:unsafeFree and "
            "sym:boundsChecked."};
  }
  if (std::optional<CheckResult> result = SafetyByRegisters(rows)) return *std::move(result);
  return filter.Staleness(kernel, Aspect::kRegisters)
      .value_or(CheckResult{State::kMissing, "no row has a register budget", kReportRegisters});
}

}  // namespace kernelgraph::ontology
