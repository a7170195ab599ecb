#include "kernels/probe/receipt.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/digest.h"
#include "base/json_writer.h"
#include "base/quoting.h"
#include "base/strings.h"
#include "kernels/builtin/builtin.h"
#include "kernels/environment.h"
#include "kernels/probe/comparison.h"

namespace kernelgraph::kernels {
namespace {

// A leading `-` would read as a flag.
std::string PathWord(const std::string& path) {
  return ShellWord(path.starts_with('-') ? "./" + path : path);
}

void WriteIfFinite(JsonWriter& json, std::string_view key, std::optional<double> number) {
  if (number && std::isfinite(*number)) json.Key(key).Number(*number);
}

std::string_view AuthoringOf(const Probed& probed) {
  const Code* code =
      probed.manifest.implementations.at(probed.result.backend).CodeFor(probed.result.device.architecture);
  const std::string source = code != nullptr ? code->source : "";
  if (probed.manifest.is_python()) return "python";
  if (source.ends_with(".ptx")) return "ptx";
  return source.ends_with(".cubin") ? "cubin" : NameOf(probed.result.backend);
}

void BeginRow(JsonWriter& json, const Probed& probed, std::string_view name, std::string_view sha,
              std::string_view host) {
  const auto& [manifest, result] = probed;
  const Environment& environment = result.device.environment;
  json.BeginObject().Key("kernel").String(manifest.kernel);
  if (!result.is_replay) json.Key("host").String(host);
  json.Key("cc").String(result.device.architecture).Key("sha").String(sha);
  json.Key("revision").String(manifest.revision).Key("case").String(name);
  json.Key("authoring").String(AuthoringOf(probed)).Key("machine").String(result.machine);
  json.Key("device_index").Integer(static_cast<int64_t>(result.device_index));
  json.Key("environment").BeginObject();
  json.Key("device").String(environment.device).Key("backend").String(environment.backend);
  json.Key("driver").String(environment.driver).Key("compiler").String(environment.compiler);
  json.Key("probe").String(environment.probe);
  if (!environment.python.empty()) json.Key("python").String(environment.python);
  json.EndObject();
  if (!result.compilers.empty()) json.Key("compiled_by").String(Join(result.compilers, ", "));
  if (result.registers) json.Key("register_budget").Integer(*result.registers);
}

void WriteOutputLimits(JsonWriter& json, const Manifest& variant) {
  json.Key("outputs").BeginObject();
  for (const Parameter& parameter : variant.parameters) {
    if (!parameter.IsCompared()) continue;
    const Limits limits = Limits::Of(parameter);
    json.Key(parameter.name).BeginObject();
    if (!limits.stated.HasElementRule()) json.Key("relative").Number(limits.relative);
    json.Key("gross").Number(limits.gross);
    WriteIfFinite(json, "abs", limits.stated.abs);
    WriteIfFinite(json, "rel", limits.stated.rel);
    WriteIfFinite(json, "ulp", limits.stated.ulp);
    WriteIfFinite(json, "cos", limits.cos);
    WriteIfFinite(json, "maxdiff", limits.maxdiff);
    json.EndObject();
  }
  json.EndObject();
}

void WriteLimits(JsonWriter& json, const Probed& probed) {
  json.Key("limits").BeginObject();
  json.Key("deadline_s").Number(absl::ToDoubleSeconds(probed.result.deadline));
  json.Key("memory_bytes").Integer(probed.manifest.memory_limit_bytes);
  json.Key("deterministic").Boolean(probed.manifest.deterministic);
  json.Key("guard_pages").Boolean(probed.result.device.guard_pages);
  WriteOutputLimits(json, probed.manifest);
  json.EndObject();
}

// Only what the manifest asks for beyond the usual cases.
void WriteCoverage(JsonWriter& json, const Probed& probed) {
  const auto& [manifest, result] = probed;
  if (!manifest.bindings.empty()) {
    json.Key("variants").BeginArray();
    for (size_t i = 0; i < manifest.variant_count(); ++i) {
      json.BeginObject().Key("name").String(manifest.VariantAt(i).variant_name());
      WriteOutputLimits(json, manifest.VariantAt(i));
      json.EndObject();
    }
    json.EndArray();
  }
  if (!manifest.SanitizersOn(result.backend).empty() || !result.sanitized.empty())
    json.Key("sanitized").Strings(result.sanitized);
  if (result.why_unsanitized) json.Key("why_unsanitized").String(*result.why_unsanitized);
  if (result.lacks_sanitizer) json.Key("lacks_sanitizer").Boolean(true);
  if (!result.launched.empty()) json.Key("launched").Strings(result.launched);
  if (result.huge_cases.empty()) return;
  json.Key("huge_cases").BeginArray();
  for (const auto& [sizes, why_untried] : result.huge_cases) {
    json.BeginObject().Key("case").String(sizes).Key("tried").Boolean(why_untried.empty());
    if (!why_untried.empty()) json.Key("reason").String(why_untried);
    json.EndObject();
  }
  json.EndArray();
}

void WriteParity(JsonWriter& json, const Probed& probed) {
  const auto& [manifest, result] = probed;
  json.Key("findings").BeginArray();
  std::set<FindingKind> named;
  for (const Finding& finding : result.findings) {
    if (named.insert(finding.kind).second) json.String(NameOf(finding.kind));
  }
  json.EndArray().Key("details").BeginArray();
  for (const Finding& finding : result.findings) {
    json.BeginObject().Key("finding").String(NameOf(finding.kind)).Key("message").String(finding.message);
    json.Key("case")
        .String(finding.case_text)
        .Key("replay")
        .String(ReplayCommand(manifest, result, finding))
        .EndObject();
  }
  json.EndArray();
  json.Key("seed")
      .Integer(static_cast<int64_t>(result.seed))
      .Key("cases")
      .Integer(static_cast<int64_t>(result.cases));
  WriteLimits(json, probed);
  WriteCoverage(json, probed);
  json.Key("parity").BeginObject();
  WriteIfFinite(json, "cos", result.cos);
  WriteIfFinite(json, "maxdiff", result.maxdiff);
  json.EndObject();
  const Phases& phases = result.phases;
  json.Key("phases_ms").BeginObject();
  for (const auto& [name, time] : {std::pair{"start", phases.start},
                                   {"compile", phases.compile},
                                   {"inputs", phases.inputs},
                                   {"reference", phases.reference},
                                   {"launches", phases.launches},
                                   {"comparison", phases.comparison},
                                   {"sanitizers", phases.sanitizers},
                                   {"timing", phases.timing}}) {
    json.Key(name).Integer(absl::ToInt64Milliseconds(time));
  }
  json.EndObject();
}

void WriteTiming(JsonWriter& json, const Timing& timing, std::string_view baseline_revision) {
  json.Key("timing").BeginObject().Key("oxide_us").Number(timing.time_us);
  WriteIfFinite(json, "ptx_us", timing.baseline_us);
  if (timing.baseline_us && !baseline_revision.empty())
    json.Key("baseline_revision").String(baseline_revision);
  if (timing.ratio)
    json.Key("ratio_low").Number(timing.ratio->low).Key("ratio_high").Number(timing.ratio->high);
  json.Key("samples").Integer(timing.samples).Key("stopped").String(NameOf(timing.stopped));
  if (timing.overhead_us > 0) json.Key("overhead_us").Number(timing.overhead_us);
  json.Key("buffer_bytes").Integer(static_cast<int64_t>(timing.buffer_bytes));
  WriteIfFinite(json, "copy_us", timing.copy_us);
  json.EndObject();
}

}  // namespace

std::string WriteReceipt(std::span<const Probed> probes, std::string_view build_sha, std::string_view host) {
  JsonWriter json;
  json.BeginObject()
      .Key("schema")
      .String(kReceiptSchema)
      .Key("sha")
      .String(build_sha)
      .Key("rows")
      .BeginArray();
  for (const Probed& probed : probes) {
    if (probed.result.why_unsupported) continue;
    BeginRow(json, probed, probed.result.is_replay ? "replay" : "parity", build_sha, host);
    WriteParity(json, probed);
    json.EndObject();
    for (const Timing& timing : probed.result.timings) {
      BeginRow(json, probed, timing.sizes, build_sha, host);
      if (probed.result.other_processes > 0)
        json.Key("foreign_gpu_procs").Integer(probed.result.other_processes);
      WriteTiming(json, timing, probed.manifest.baseline_revision);
      json.EndObject();
    }
  }
  return json.EndArray().EndObject().Finish();
}

std::string ReceiptFileName(std::string_view kernel, std::string_view host, std::string_view receipt) {
  constexpr size_t kMaxStemBytes = 160;
  std::string stem = fmt::format("{}-{}", kernel, host).substr(0, kMaxStemBytes);
  std::ranges::replace_if(
      stem, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  return fmt::format("{}-{}.json", stem, Sha256(receipt).substr(0, 12));
}

std::string ReplayCommand(const Manifest& manifest, const ProbeResult& result, const Finding& finding) {
  std::string command = fmt::format(
      "kernelgraph probe {} --backend {}",
      IsBuiltin(manifest) ? "--builtin " + manifest.kernel : PathWord(manifest.name), NameOf(result.backend));
  if (result.deadline != manifest.deadline)
    command += fmt::format(" --deadline {}", absl::ToDoubleSeconds(result.deadline));
  return command +
         (finding.replay.empty() ? fmt::format(" --seed {}", result.seed) : " --replay " + finding.replay);
}

}  // namespace kernelgraph::kernels
