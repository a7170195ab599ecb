// Inference claims only what a kernel cannot do without, since a wrong guess refuses one that works.
#include <algorithm>
#include <set>

#include "base/strings.h"
#include "kernels/capability/capability.h"
#include "kernels/capability/feature.h"
#include "kernels/cuda/image.h"
#include "kernels/device/compile_cache.h"
#include "kernels/manifest/manifest.h"

namespace kernelgraph::kernels {
namespace {

bool TakesElement(const Manifest& manifest, ElementType type) {
  return std::ranges::count(manifest.parameters, type, &Parameter::element) > 0;
}

void InferForOpenCl(const Manifest& manifest, const Code& code, std::set<Feature>& features) {
  // A buffer of halves needs nothing: vload_half is in the core language.
  for (const Parameter& parameter : manifest.parameters) {
    if (parameter.element == ElementType::kHalf && parameter.role == Role::kScalar)
      features.insert(Feature::kFloat16);
  }
  // The driver gets the options as one line, so an item may hold several.
  const std::string line = Join(code.options, " ");
  if (std::ranges::count(Split(line, ' '), "-cl-fp32-correctly-rounded-divide-sqrt") > 0)
    features.insert(Feature::kRoundedDivideSqrt);
}

void InferForCuda(const Manifest& manifest, const Code& code, const FileSet& files,
                  std::set<Feature>& features) {
  if (IsPtxOrCubin(code.source)) return;
  // Trials compile for the device's own architecture, which says nothing about another.
  if (std::ranges::any_of(code.options, NamesArchitecture)) return;
  features.insert(Feature::kNvrtc);

  // Nor do they know of headers that the kernel brings, or finds in a folder of the host's.
  if (std::ranges::any_of(code.options, NamesHostPath)) return;
  const std::vector<std::string> paths = files.Closure(code.source);
  const auto needs_from_toolkit = [&](std::string_view header) {
    const auto mentions = [&](const std::string& path) {
      return files.contents().at(path).find(header) != std::string::npos;
    };
    const auto is_header = [&](const std::string& path) { return path.ends_with(header); };
    return std::ranges::any_of(paths, mentions) && std::ranges::none_of(paths, is_header);
  };
  if (TakesElement(manifest, ElementType::kHalf) && needs_from_toolkit("cuda_fp16.h"))
    features.insert(Feature::kCudaFp16Header);
  if (TakesElement(manifest, ElementType::kBfloat16) && needs_from_toolkit("cuda_bf16.h"))
    features.insert(Feature::kCudaBf16Header);
}

void InferForVariant(const Manifest& manifest, const Manifest& variant, Backend backend,
                     std::set<Feature>& features) {
  if (TakesElement(variant, ElementType::kDouble)) features.insert(Feature::kFloat64);
  const auto infer = [&](const Implementations& implementations, const FileSet& files) {
    const auto found = implementations.find(backend);
    // What only some architectures need shows when they compile.
    if (found == implementations.end() || found->second.is_library || found->second.codes.size() > 1) return;
    const Code& code = found->second.codes.begin()->second;
    if (backend == Backend::kCuda) {
      InferForCuda(variant, code, files, features);
    } else {
      InferForOpenCl(variant, code, features);
    }
  };
  infer(variant.implementations, manifest.files);
  // The baseline is launched too.
  if (variant.timing) infer(variant.timing->baseline, manifest.FilesOfBaseline());
}

}  // namespace

std::vector<std::string> RequirementsOf(const Manifest& manifest, Backend backend) {
  std::set<Feature> features;
  for (size_t i = 0; i < manifest.variant_count(); ++i)
    InferForVariant(manifest, manifest.VariantAt(i), backend, features);
  if (backend == Backend::kCuda && !manifest.sanitizers.empty()) features.insert(Feature::kComputeSanitizer);

  std::set<std::string> names(manifest.required_capabilities.begin(), manifest.required_capabilities.end());
  for (const Feature feature : features) names.emplace(NameOf(feature));
  return {names.begin(), names.end()};
}

}  // namespace kernelgraph::kernels
