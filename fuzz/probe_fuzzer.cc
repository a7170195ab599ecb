// All that a probe reads: manifests with their expressions, sources and arrays, replay strings, policies,
// libraries, and what compilers, compute-sanitizer and its own child tell it. A file's name says which it is.
//
// Beyond not crashing, it asserts that each planned case can be replayed, and a drafted manifest is YAML. An
// error has a cause and a place inside its file.
#include <algorithm>

#include "base/status.h"
#include "base/string_map.h"
#include "base/strings.h"
#include "base/text.h"
#include "base/wire.h"
#include "fuzz/fuzzer.h"
#include "kernels/backends/cuda/compiler.h"
#include "kernels/capability/capability.h"
#include "kernels/draft/drafts.h"
#include "kernels/manifest/library.h"
#include "kernels/manifest/shape.h"
#include "kernels/probe/inputs.h"
#include "kernels/probe/plan.h"
#include "kernels/sandbox/messages.h"
#include "kernels/signature/definitions.h"
#include "kernels/values/npy.h"

namespace kernelgraph::fuzz {
namespace {

void CheckCase(const kernels::Manifest& manifest, const kernels::Case& probe_case) {
  const std::string replay = ToReplay(manifest, probe_case);
  const absl::StatusOr<kernels::Case> again = ParseReplay(manifest, replay);
  Require(again.ok() && ToReplay(manifest, *again) == replay &&
              Describe(manifest, *again) == Describe(manifest, probe_case),
          "a case can be replayed", replay + ": " + MessageOf(again.status()));
  const auto lengths = LengthsAt(manifest, probe_case.sizes);
  constexpr size_t kLengthWorthDrawing = 256;
  if (!lengths.ok() || std::ranges::any_of(*lengths, [](size_t n) { return n > kLengthWorthDrawing; }))
    return;
  DrawInputs(manifest, probe_case).IgnoreError();
}

void CheckManifest(const std::string& name, const Files& files, std::string_view input) {
  const auto manifest = kernels::ReadManifest(name, files.at(name),
                                              [&](const std::string& path) -> absl::StatusOr<std::string> {
                                                if (!files.contains(path)) return absl::NotFoundError(path);
                                                return files.at(path);
                                              });
  RequirePlace(manifest.status(), name, input);
  if (!manifest.ok()) return;
  if (const std::string* replay = FindOrNull(files, "replay")) {
    if (const auto probe_case = ParseReplay(*manifest, Trim(*replay)); probe_case.ok())
      CheckCase(*manifest, *probe_case);
  }
  const auto& [backend, implementation] = *manifest->implementations.begin();
  Require(!Decide(*manifest, {.name = "t", .backend = backend}).Permits(),
          "an unknown target permits nothing");
  const auto cases = PlanCases(*manifest, implementation.launch, /*seed=*/1);
  if (!cases.ok()) return;
  Require(!cases->empty(), "a probe has a case");
  constexpr size_t kChecked = 3;
  for (size_t i = input.size() % cases->size(); i < cases->size(); i += cases->size() / kChecked + 1)
    CheckCase(*manifest, (*cases)[i]);
}

void CheckSource(const std::string& name, const std::string& source) {
  kernels::KernelNamesIn(source);
  for (const kernels::SourceKernel& kernel : kernels::KernelsAsWritten(name, source)) {
    const auto draft = kernels::DraftProbe({kernel, kernel.name, kernels::Backend::kCuda, {}, source},
                                           [&](const std::string& /*path*/) { return source; });
    if (draft.ok()) Require(draft->reference.ends_with("}\n"), "a draft has its reference", draft->manifest);
  }
}

void CheckArray(std::string_view bytes) {
  const auto array = kernels::ParseNpy(bytes);
  if (!array.ok()) return;
  const auto again = kernels::ParseNpy(WriteNpy(array->values, array->shape));
  Require(again.ok() && again->shape == array->shape && again->values.bytes() == array->values.bytes(),
          "an array reads as it was written", MessageOf(again.status()));
}

template <typename Reply>
std::optional<Reply> CheckReply(std::string_view bytes) {
  std::optional<Reply> reply = wire::Decode<Reply>(bytes);
  Require(!reply || wire::Encode(*reply) == bytes, "a child's reply has one spelling");
  return reply;
}

void CheckToolOutput(const std::string& output) {
  for (const kernels::Backend backend : kernels::kBackends) {
    for (const kernels::Sanitizer& tool : SpecOf(backend).sanitizers) {
      const kernels::SanitizerLog log = tool.read_log(output, {.files = {{"k.cl", output}}});
      Require(!(log.accusation && log.is_clean), "a log that accuses the kernel is not clean");
    }
  }
#ifdef KERNELGRAPH_WITH_CUDA
  kernels::Toolchain{"", [&](auto&&... /*unused*/) { return output; }}.Compile({}, "", "").IgnoreError();
#endif
  kernels::ParameterType::Parse(output).ToString();
  CheckReply<kernels::DeviceInfo>(output);
  CheckReply<kernels::RunReport>(output);
  if (const auto report = CheckReply<kernels::LoadReport>(output)) ToString(report->declared);
}

}  // namespace

void Fuzz(std::string_view input) {
  const Files files = FilesIn(input);
  for (const auto& [name, bytes] : files) {
    if (name.ends_with(kernels::kManifestSuffix)) CheckManifest(name, files, input);
    if (name.ends_with(".cu") || name.ends_with(".cl")) CheckSource(name, bytes);
    if (name.ends_with(".npy")) CheckArray(bytes);
    if (name.ends_with(".so")) kernels::ParseSharedObject(bytes).IgnoreError();
    if (name == "policy") RequirePlace(kernels::ReadPolicy(name, bytes).status(), name, bytes);
    if (name == "output") CheckToolOutput(bytes);
  }
}

}  // namespace kernelgraph::fuzz
