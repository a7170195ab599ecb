#include "cli/reports/probe_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "cli/reports/terminal.h"
#include "kernels/probe/receipt.h"

namespace kernelgraph::cli {
namespace {

Phrase ProbeVerdictPhrase(kernels::ProbeVerdict verdict) {
  if (verdict == kernels::ProbeVerdict::kProven) return {"pass", Tone::kGood};
  return verdict == kernels::ProbeVerdict::kFailed ? Phrase("fail", Tone::kBad)
                                                   : Phrase("unproven", Tone::kDoubtful);
}

std::string ProbeSummary(const kernels::Manifest& manifest, const kernels::ProbeResult& result) {
  std::string cases = Counted(result.cases, "case");
  if (manifest.variant_count() > 1) cases += " of " + Counted(manifest.variant_count(), "variant");
  std::string summary = fmt::format("{} on {} ({})", result.is_replay ? "replayed" : cases,
                                    result.device.environment.device, NameOf(result.backend));
  if (!result.compilers.empty()) summary += ", compiled by " + Join(result.compilers, " and ");
  if (!result.findings.empty()) return summary;
  if (result.cos) summary += fmt::format(", cos {:.7g}", *result.cos);
  if (result.maxdiff) summary += fmt::format(", maxdiff {:.2g}", *result.maxdiff);
  if (result.registers) summary += ", " + Counted(*result.registers, "register");
  if (!result.sanitized.empty()) summary += ", clean under " + Join(result.sanitized, " and ");
  return summary;
}

void PrintFinding(const kernels::Manifest& manifest, const kernels::ProbeResult& result,
                  const kernels::Finding& finding) {
  const std::vector<std::string_view> lines = Split(finding.message, '\n');
  const Tone tone = kernels::IsFault(NameOf(finding.kind)) ? Tone::kBad : Tone::kDoubtful;
  PrintLine({"  ", {std::string(NameOf(finding.kind)), tone}, fmt::format(": {}", lines[0])});
  for (const std::string_view line : std::span(lines).subspan(1)) PrintLine({fmt::format("    {}", line)});
  if (finding.replay.empty()) return;
  PrintLine({{"    case:   ", Tone::kFaint}, finding.case_text});
  PrintLine({{"    replay: ", Tone::kFaint}, ReplayCommand(manifest, result, finding)});
}

Phrase TimingJudgement(kernels::StopReason stopped, double limit) {
  switch (stopped) {
    case kernels::StopReason::kWithinLimit:
      return {fmt::format("within {}", limit), Tone::kGood};
    case kernels::StopReason::kAboveLimit:
      return {fmt::format("above {}", limit), Tone::kBad};
    case kernels::StopReason::kTimeBudget:
      return {fmt::format("too noisy to tell from {}", limit), Tone::kDoubtful};
    case kernels::StopReason::kNoBaseline:
      break;
  }
  return {"no baseline to judge it by", Tone::kDoubtful};
}

void PrintTiming(const kernels::Timing& timing, double limit) {
  std::string figures = fmt::format("  {}: {:.2f} µs", timing.sizes, timing.time_us);
  if (timing.ratio) {
    figures += fmt::format(", baseline {:.2f} µs, ratio {:.3f} to {:.3f}", timing.baseline_us.value_or(0),
                           timing.ratio->low, timing.ratio->high);
  }
  PrintLine({figures + ": ", TimingJudgement(timing.stopped, limit)});
  if (timing.stopped == kernels::StopReason::kTimeBudget && timing.time_us < 2 * timing.overhead_us) {
    PrintLine({{fmt::format("    an empty launch takes {:.2f} µs of that; time it at larger sizes",
                            timing.overhead_us),
                Tone::kFaint}});
  }
  if (!timing.copy_us) return;
  PrintLine({fmt::format("    {:.1f} GB/s, {:.0f}% of a copy on the device",
                         static_cast<double>(timing.buffer_bytes) / timing.time_us / 1000,
                         100 * *timing.copy_us / timing.time_us)});
}

}  // namespace

void PrintProbe(const kernels::Manifest& manifest, const kernels::ProbeResult& result) {
  PrintLine({ProbeVerdictPhrase(result.verdict()),
             "  ",
             {manifest.kernel, Tone::kStrong},
             fmt::format(" ({}): {}", manifest.name, ProbeSummary(manifest, result))});
  for (const kernels::Finding& finding : result.findings) PrintFinding(manifest, result, finding);
  for (const kernels::Timing& timing : result.timings) PrintTiming(timing, result.ratio_limit);
  if (result.other_processes > 0 && !result.timings.empty())
    PrintLine({{"  these times tell nothing: another process was using the device", Tone::kDoubtful}});
  for (const kernels::Parameter& parameter : manifest.parameters) {
    const auto is_normal = [](const kernels::Fill& fill) {
      return fill.kind == kernels::Fill::Kind::kNormal;
    };
    if (parameter.role == kernels::Role::kInOut && parameter.values.empty() &&
        std::ranges::all_of(parameter.fills, is_normal)) {
      PrintLine({{fmt::format("  `fill: normal` keeps `{}` from the awkward values; `fill: any` tries them",
                              parameter.name),
                  Tone::kFaint}});
    }
  }
  if (result.lacks_timings)
    PrintLine({"  ",
               {"untimed", Tone::kDoubtful},
               ": the interpreter's times mean nothing, so `timing` needs a GPU"});
  if (result.why_unsanitized)
    PrintLine({"  ", {"unchecked", Tone::kDoubtful}, ": " + *result.why_unsanitized});
}

void PrintCompileCheck(const kernels::Manifest& manifest, const kernels::CompileCheck& check) {
  Phrase verdict{"compiles", Tone::kGood};
  if (!check.unsupported.empty()) verdict = {"unsupported", Tone::kDoubtful};
  if (!check.findings.empty()) verdict = ProbeVerdictPhrase(kernels::ProbeVerdict::kFailed);
  PrintLine(
      {verdict,
       "  ",
       {manifest.kernel, Tone::kStrong},
       fmt::format(
           " ({}): {}nothing was launched", manifest.name,
           check.compiled.empty() ? "" : fmt::format("compiled on {}; ", Join(check.compiled, " and ")))});
  for (const kernels::Finding& finding : check.findings) PrintFinding(manifest, {}, finding);
  for (const std::string& why : check.unsupported) PrintLine({{"  " + why, Tone::kDoubtful}});
  for (const std::string& why : check.absent) PrintLine({{"  left out: " + why, Tone::kFaint}});
  for (const Problem& todo : manifest.todos) PrintLine({{"  " + todo.ToString(), Tone::kDoubtful}});
}

}  // namespace kernelgraph::cli
