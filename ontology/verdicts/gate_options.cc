#include "ontology/verdicts/gate_options.h"

#include <algorithm>

#include "base/strings.h"
#include "kernels/manifest/manifest.h"
#include "ontology/verdicts/baseline/main_line.h"

namespace kernelgraph::ontology {

bool MatchesKernel(const std::string& pattern, const Declared& declared) {
  return pattern == declared.id || MatchesGlob(pattern, declared.id) ||
         std::ranges::any_of(declared.names,
                             [&](const std::string& name) { return MatchesGlob(pattern, name); });
}

bool GateOptions::Selects(const Declared& declared) const {
  return kernels.empty() || std::ranges::any_of(kernels, [&](const std::string& pattern) {
           return MatchesKernel(pattern, declared);
         });
}

const Kernel* Baseline::Find(const std::string& id) const {
  if (declarations == nullptr) return nullptr;
  for (const auto& [old, now] : renamed) {
    const Kernel* kernel = now == id ? declarations->KernelWithId(old) : nullptr;
    if (kernel != nullptr) return kernel;
  }
  return declarations->KernelWithId(id);
}

bool IsTimedAgainstItself(const Kernel& kernel) {
  return kernel.probe != nullptr && kernel.probe->timing && kernel.probe->timing->baseline.empty();
}

std::optional<FormerSelf> GateOptions::FormerSelfOf(const Kernel& kernel, const std::string& host) const {
  if (!ComparesToBaseline(kernel)) return std::nullopt;
  if (baseline->main_line != nullptr) {
    if (const FormerSelf* former = FindOrNull(baseline->main_line->probes, std::pair(kernel.id, host)))
      return *former;
  }
  const Kernel* before = baseline->Find(kernel.id);
  if (before == nullptr) return std::nullopt;
  return FormerSelf{baseline->build, {baseline->declarations, before}, {}, FormerSelf::AcceptedBy(*before)};
}

}  // namespace kernelgraph::ontology
