#include "ontology/formats/apply_settings.h"

#include <algorithm>

#include "base/status.h"
#include "base/strings.h"
#include "ontology/formats/inventory.h"
#include "ontology/formats/linking.h"
#include "ontology/formats/sources.h"
#include "ontology/formats/tracked_files.h"

namespace kernelgraph::ontology {
namespace {

// The kernel that a settings file means, or null. One entry must never loosen several by accident.
absl::StatusOr<const Declared*> FindOne(const Declarations& declarations, const KernelMention& mention) {
  const std::vector<const Declared*> found = declarations.Find(mention.name);
  if (found.size() <= 1) return found.empty() ? nullptr : found.front();
  return InputError(mention.file, mention.position,
                    fmt::format("{} fits several kernels; write {} or {}", Quoted(mention.name), found[0]->id,
                                found[1]->id));
}

class SettingsApplier {
 public:
  SettingsApplier(const Document& file, const Document* tracked_files, const RdfSymbols& rdf,
                  Declarations& result)
      : file_(file), tracked_files_(tracked_files), rdf_(rdf), result_(result) {}

  absl::Status Apply(const Settings& settings) {
    result_.host_classes = settings.hosts;
    for (const auto& [host, host_class] : settings.hosts) result_.RequireHosts({host});
    result_.thresholds = settings.thresholds.Over({});
    result_.settings_file = file_.name;
    result_.main_branches = settings.main_branches;
    result_.repository_url = settings.repository_url;
    result_.unrelated_files = settings.unrelated_files;
    result_.unrelated_tests = settings.unrelated_tests;
    result_.renamed = settings.renamed;
    DeclareNewKernels(settings);
    for (Kernel& kernel : result_.kernels) {
      kernel.thresholds = result_.thresholds;
      kernel.max_registers = settings.max_registers;
    }

    StringSet configured;
    for (const KernelSettings& entry : settings.kernels) {
      KG_ASSIGN_OR_RETURN(const Declared* kernel, FindOne(result_, entry.kernel));
      if (!configured.insert(kernel->id).second) {
        return InputError(file_.name, entry.kernel.position,
                          fmt::format("{} has an entry already", kernel->id));
      }
      const_cast<Declared*>(kernel)->tags.insert(entry.tags.begin(), entry.tags.end());
      if (const std::optional<size_t> index = result_.IndexOf(kernel->id)) {
        KG_RETURN_IF_ERROR(Configure(result_.kernels[*index], entry));
      } else if (!entry.has_only_tags) {
        return InputError(file_.name, entry.kernel.position, "a contract's entry can only have `tags`");
      }
    }
    AssignSources(file_.dependencies, result_);
    KG_RETURN_IF_ERROR(DeclareForgottenKernels(settings));
    if (settings.inventory.empty() && tracked_files_ != nullptr) ListUndeclared();
    for (const auto& [mention, waiver] : settings.waivers) {
      KG_ASSIGN_OR_RETURN(const Declared* kernel, FindOne(result_, mention));
      if (kernel == nullptr && result_.undeclared) {
        const auto found = std::ranges::find(*result_.undeclared, mention.name, &Kernel::id);
        if (found != result_.undeclared->end()) kernel = &*found;
      }
      if (kernel == nullptr) {
        result_.warnings.push_back({file_.name, mention.position, result_.NoSuchKernel(mention.name)});
      } else {
        result_.waivers.emplace_back(waiver).kernel = kernel->id;
      }
    }
    return absl::OkStatus();
  }

 private:
  void DeclareNewKernels(const Settings& settings) {
    std::vector<Kernel> added;
    for (const KernelSettings& entry : settings.kernels) {
      // A contract of the same name must not swallow the kernel, so only its id means it.
      const std::vector<const Declared*> found = result_.Find(entry.kernel.name);
      if (!found.empty() && (result_.IndexOf(found.front()->id) || found.front()->id == entry.kernel.name))
        continue;
      added.emplace_back(Kernel::Of({.name = entry.kernel.name})).checks = {Check::kParity, Check::kTiming};
    }
    AddKernels(std::move(added), rdf_, result_.kernels);
  }

  absl::Status DeclareForgottenKernels(const Settings& settings) {
    if (settings.inventory.empty()) return absl::OkStatus();
    for (const KernelMention& pattern : settings.inventory) result_.inventory.insert(pattern.name);
    KG_ASSIGN_OR_RETURN(const std::vector<KernelFunction> forgotten,
                        ForgottenFunctions(settings.inventory, file_.dependencies, result_.kernels));
    std::ranges::transform(forgotten, std::back_inserter(result_.kernels), ForgottenKernel);
    std::ranges::stable_sort(result_.kernels, {}, &Kernel::id);
    return absl::OkStatus();
  }

  void ListUndeclared() {
    std::vector<Kernel>& undeclared = result_.undeclared.emplace();
    std::ranges::transform(UndeclaredFunctions(KernelFunctionsIn(*tracked_files_), result_),
                           std::back_inserter(undeclared), ForgottenKernel);
    std::ranges::sort(undeclared, {}, &Kernel::id);
  }

  absl::Status Configure(Kernel& kernel, const KernelSettings& entry) const {
    if (entry.max_registers) kernel.max_registers = entry.max_registers;
    KG_RETURN_IF_ERROR(ApplyResultRules(kernel, entry));
    if (entry.checks) kernel.checks = *entry.checks;
    kernel.hosts.insert(entry.hosts.begin(), entry.hosts.end());

    kernel.thresholds = entry.thresholds.Over(kernel.thresholds);
    for (const auto& [hosts, reason, mention] : entry.not_applicable) {
      NotApplicable& rule = kernel.not_applicable.emplace_back(NotApplicable{hosts, reason});
      if (!mention) continue;
      KG_ASSIGN_OR_RETURN(const Declared* fallback, FindOne(result_, *mention));
      if (fallback == nullptr)
        return InputError(mention->file, mention->position, result_.NoSuchKernel(mention->name));
      if (!result_.IndexOf(fallback->id))
        return InputError(mention->file, mention->position, "a fallback has to be a kernel, not a contract");
      rule.fallback = fallback->id;
    }
    return absl::OkStatus();
  }

  absl::Status ApplyResultRules(Kernel& kernel, const KernelSettings& entry) const {
    kernel.results = entry.results;
    // A probe's manifest may not have asked for it.
    if (!entry.results.benchmarks.empty()) kernel.checks.insert(Check::kTiming);
    // Old results would count for ever.
    for (const std::string& pattern : entry.results.sources) {
      if (MatchingSources(pattern, file_.dependencies).empty())
        return InputError(file_.name, entry.kernel.position, "no file matches the source {}",
                          Quoted(pattern));
    }
    return absl::OkStatus();
  }

  const Document& file_;
  const Document* tracked_files_;
  const RdfSymbols& rdf_;
  Declarations& result_;
};

}  // namespace

absl::Status ApplySettings(const Settings& settings, const Document& file, const Document* tracked_files,
                           const RdfSymbols& rdf, Declarations& declarations) {
  return SettingsApplier(file, tracked_files, rdf, declarations).Apply(settings);
}

}  // namespace kernelgraph::ontology
