#include "ontology/declarations.h"

#include <algorithm>

#include "base/digest.h"
#include "base/status.h"
#include "base/strings.h"
#include "kernels/contract/contract.h"
#include "kernels/manifest/manifest.h"
#include "ontology/contracts/declared.h"
#include "ontology/documents/kernel_manifest.h"
#include "ontology/documents/lists.h"
#include "ontology/documents/probe_manifest.h"
#include "ontology/documents/symbols.h"
#include "ontology/gate_size.h"
#include "ontology/inventory.h"
#include "ontology/results/sources.h"

namespace kernelgraph::ontology {
namespace {

// The kernel that a settings file means, or null. One entry must never loosen several by accident.
absl::StatusOr<const Kernel*> FindOne(const Declarations& declarations, const KernelMention& mention) {
  const std::vector<const Kernel*> found = declarations.Find(mention.name);
  if (found.size() <= 1) return found.empty() ? nullptr : found.front();
  return InputError(mention.file, mention.position,
                    fmt::format("{} fits several kernels; write {} or {}", Quoted(mention.name), found[0]->id,
                                found[1]->id));
}

const Kernel* FindById(const std::vector<Kernel>& sorted, std::string_view id) {
  const auto found = std::ranges::lower_bound(sorted, id, {}, &Kernel::id);
  return found != sorted.end() && found->id == id ? &*found : nullptr;
}

class Assembly {
 public:
  Declarations Run(std::span<const Document> documents) && {
    std::vector<const Document*> sorted;
    for (const Document& document : documents) sorted.push_back(&document);
    std::ranges::sort(sorted, {}, &Document::name);
    // The settings come first, since they say which RDF files hold shapes and not facts.
    std::ranges::stable_partition(sorted, [](const Document* document) {
      return KindOf(document->name).value_or(DocumentKind::kRdf) == DocumentKind::kSettings;
    });
    for (const Document* document : sorted) Refuse(Read(*document), document->name);
    DeclareContracts(contract_files_, symbols_, result_);
    RefuseOutdatedCopies(documents, result_);
    if (settings_ && !settings_->shapes.empty()) Refuse(DeclareShapes(*settings_), settings_file_);

    for (const KernelManifest& manifest : manifests_)
      Refuse(symbols_.Add(manifest.symbol), manifest.symbol.file);
    result_.graph = symbols_.Commit();
    result_.kernels = KernelsIn(result_.graph);
    for (const KernelManifest& manifest : manifests_) ApplyManifest(manifest);
    if (settings_) {
      // Tried on a copy, so that refused settings leave nothing behind.
      Declarations before = result_;
      const absl::Status applied = ApplySettings(*settings_);
      if (!applied.ok()) result_ = std::move(before);
      Refuse(applied, settings_file_);
    }
    IndexKernels();
    LinkContracts(result_);
    if (const absl::Status size = CheckGateSize(result_); !size.ok()) {
      result_ = {.refused = std::move(result_.refused)};
      Refuse(size, sorted.front()->name);
    }
    return std::move(result_);
  }

 private:
  void Refuse(const absl::Status& status, std::string_view file) {
    if (!status.ok()) result_.refused.push_back(Problem::From(status, file));
  }

  absl::Status Read(const Document& document) {
    KG_ASSIGN_OR_RETURN(const DocumentKind kind, KindOf(document.name));
    switch (kind) {
      case DocumentKind::kRdf:
        if (!settings_ ||
            std::ranges::count(settings_->shapes, document.name, &Settings::ShapeFile::name) == 0)
          return symbols_.Read(document, result_.warnings);
        shape_files_.push_back(document);
        return absl::OkStatus();
      case DocumentKind::kContracts:
        contract_files_.push_back(&document);
        return absl::OkStatus();
      case DocumentKind::kKernelManifest:
        ++result_.manifests;
        return AddManifest(ReadKernelManifest(document));
      case DocumentKind::kProbeManifest:
        return AddManifest(ReadProbeManifest(document));
      case DocumentKind::kSettings:
        return AddSettings(document);
      case DocumentKind::kRequiredHosts: {
        KG_ASSIGN_OR_RETURN(const std::set<std::string> hosts, ReadRequiredHosts(document));
        RequireHosts(hosts);
        return absl::OkStatus();
      }
      case DocumentKind::kExemption: {
        KG_ASSIGN_OR_RETURN(const std::string reason, ReadExemption(document));
        if (!reason.empty()) exemptions_.emplace(FolderName(document.name), Exemption{document.name, reason});
        return absl::OkStatus();
      }
      case DocumentKind::kExpectedKernels: {
        if (result_.expected_manifests) return InvalidArgument("a second EXPECTED_KERNELS");
        KG_ASSIGN_OR_RETURN(result_.expected_manifests, ReadExpectedKernels(document));
        return absl::OkStatus();
      }
      case DocumentKind::kReceipts:
        break;
    }
    return InvalidArgument("is not a declaration");
  }

  absl::Status AddManifest(absl::StatusOr<KernelManifest> read) {
    KG_ASSIGN_OR_RETURN(KernelManifest manifest, std::move(read));
    const auto [first, fresh] = manifest_files_.emplace(manifest.symbol.Id(), manifest.symbol.file);
    if (!fresh)
      return InvalidArgument("the kernel {} is declared in {} too", Quoted(first->first), first->second);
    manifests_.push_back(std::move(manifest));
    return absl::OkStatus();
  }

  absl::Status AddSettings(const Document& document) {
    if (!settings_file_.empty()) return InvalidArgument("there are settings in {} already", settings_file_);
    settings_file_ = document.name;
    sources_ = &document.dependencies;
    KG_ASSIGN_OR_RETURN(settings_, ReadSettings(document));
    return absl::OkStatus();
  }

  absl::Status DeclareShapes(const Settings& settings) {
    for (const auto& [name, position] : settings.shapes) {
      if (std::ranges::count(shape_files_, name, &Document::name) == 0)
        return InputError(settings_file_, position,
                          fmt::format("the tree has no shapes file {}", Quoted(name)));
    }
    KG_ASSIGN_OR_RETURN(result_.shapes, ReadShapeFiles(shape_files_));
    for (const Document& file : shape_files_) result_.shape_digests[file.name] = Sha256(file.bytes);
    return absl::OkStatus();
  }

  // Lists add up, so that no document can shrink what another requires.
  void RequireHosts(const std::set<std::string>& hosts) {
    if (!result_.required_hosts) result_.required_hosts.emplace();
    result_.required_hosts->insert(hosts.begin(), hosts.end());
  }

  Kernel* Mutable(std::string_view id) {
    for (std::vector<Kernel>* list : {&result_.kernels, &result_.contracts}) {
      if (const Kernel* found = FindById(*list, id)) return &(*list)[found - list->data()];
    }
    return nullptr;
  }

  void ApplyManifest(const KernelManifest& manifest) {
    Kernel* kernel = Mutable(manifest.symbol.Id());
    if (kernel == nullptr) return;
    kernel->hosts = manifest.hosts;
    kernel->entries = manifest.entries;
    kernel->exemption = manifest.exemption;
    kernel->safety_hint = manifest.safety_hint;
    if (!manifest.authoring.empty()) kernel->authoring = manifest.authoring;
    kernel->probe = manifest.probe;
    if (manifest.probe == nullptr) return;
    kernel->revision = manifest.probe->revision;
    kernel->has_outside_sources = manifest.probe->has_outside_sources;
    kernel->tags = {manifest.probe->tags.begin(), manifest.probe->tags.end()};
    if (!manifest.probe->timing) kernel->checks.erase(Check::kTiming);
  }

  absl::Status ApplySettings(const Settings& settings) {
    result_.host_classes = settings.hosts;
    for (const auto& [host, host_class] : settings.hosts) RequireHosts({host});
    result_.thresholds = settings.thresholds.Over({});
    KG_RETURN_IF_ERROR(DeclareNewKernels(settings));
    for (Kernel& kernel : result_.kernels) {
      kernel.thresholds = result_.thresholds;
      kernel.max_registers = settings.max_registers;
    }

    StringSet configured;
    for (const KernelSettings& entry : settings.kernels) {
      KG_ASSIGN_OR_RETURN(const Kernel* kernel, FindOne(result_, entry.kernel));
      if (!configured.insert(kernel->id).second) {
        return InputError(settings_file_, entry.kernel.position,
                          fmt::format("{} has an entry already", kernel->id));
      }
      KG_RETURN_IF_ERROR(Configure(*Mutable(kernel->id), entry));
    }
    KG_RETURN_IF_ERROR(DeclareForgottenKernels(settings));
    for (Waiver waiver : settings.waivers) {
      KG_ASSIGN_OR_RETURN(const Kernel* kernel, FindOne(result_, waiver.kernel));
      if (kernel == nullptr) {
        result_.warnings.push_back(
            {settings_file_, waiver.kernel.position, result_.NoSuchKernel(waiver.kernel.name)});
        continue;
      }
      waiver.kernel.name = kernel->id;
      result_.waivers.push_back(std::move(waiver));
    }
    return absl::OkStatus();
  }

  absl::Status DeclareNewKernels(const Settings& settings) {
    std::vector<std::string> added;
    for (const KernelSettings& entry : settings.kernels) {
      // A contract of the same name must not swallow the kernel, so only its id means it.
      const std::vector<const Kernel*> found = result_.Find(entry.kernel.name);
      if (!found.empty() && (!found.front()->is_contract || found.front()->id == entry.kernel.name)) continue;
      KG_RETURN_IF_ERROR(symbols_.Add({.file = settings_file_, .name = entry.kernel.name}));
      added.push_back(entry.kernel.name);
    }
    if (added.empty()) return absl::OkStatus();
    result_.graph = symbols_.Commit();
    result_.kernels = KernelsIn(result_.graph);
    for (const KernelManifest& manifest : manifests_) ApplyManifest(manifest);
    for (const std::string& id : added) Mutable(id)->checks = {Check::kParity, Check::kTiming};
    return absl::OkStatus();
  }

  absl::Status DeclareForgottenKernels(const Settings& settings) {
    if (settings.inventory.empty()) return absl::OkStatus();
    KG_ASSIGN_OR_RETURN(const std::vector<KernelFunction> forgotten,
                        ForgottenFunctions(settings.inventory, *sources_, result_.kernels));
    StringMap<std::string> files;  // by id
    for (const auto& [file, name] : forgotten) {
      KernelSymbol symbol{.file = settings_file_, .module = file, .name = name};
      symbol.contract = symbol.Id();
      KG_RETURN_IF_ERROR(symbols_.Add(symbol));
      files[symbol.Id()] = file;
    }
    result_.graph = symbols_.Commit();
    for (Kernel& kernel : KernelsIn(result_.graph)) {
      const std::string* file = FindOrNull(files, kernel.id);
      if (file == nullptr) continue;
      kernel.forgotten_in = *file;
      kernel.checks = {Check::kParity};
      // So that no row can name it, nor be in doubt between it and a namesake.
      kernel.resolved = {};
      result_.kernels.push_back(std::move(kernel));
    }
    std::ranges::stable_sort(result_.kernels, {}, &Kernel::id);
    return absl::OkStatus();
  }

  absl::Status Configure(Kernel& kernel, const KernelSettings& entry) const {
    if (kernel.is_contract && !entry.has_only_tags)
      return InputError(settings_file_, entry.kernel.position, "a contract's entry can only have `tags`");
    if (entry.max_registers) kernel.max_registers = entry.max_registers;
    KG_RETURN_IF_ERROR(ApplyResultRules(kernel, entry));
    if (entry.checks) kernel.checks = *entry.checks;
    kernel.hosts.insert(entry.hosts.begin(), entry.hosts.end());
    kernel.tags.insert(entry.tags.begin(), entry.tags.end());
    kernel.thresholds = entry.thresholds.Over(kernel.thresholds);
    for (const auto& [hosts, reason, mention] : entry.not_applicable) {
      NotApplicable& rule = kernel.not_applicable.emplace_back(NotApplicable{hosts, reason});
      if (!mention) continue;
      KG_ASSIGN_OR_RETURN(const Kernel* fallback, FindOne(result_, *mention));
      if (fallback == nullptr)
        return InputError(mention->file, mention->position, result_.NoSuchKernel(mention->name));
      if (fallback->is_contract)
        return InputError(mention->file, mention->position, "a fallback has to be a kernel, not a contract");
      rule.fallback = fallback->id;
    }
    return absl::OkStatus();
  }

  absl::Status ApplyResultRules(Kernel& kernel, const KernelSettings& entry) const {
    kernel.results = entry.results;
    // A probe's manifest may not have asked for it.
    if (!entry.results.benchmarks.empty()) kernel.checks.insert(Check::kTiming);
    if (entry.results.sources.empty()) return absl::OkStatus();
    const absl::StatusOr<std::string> revision = RevisionOfSources(entry.results.sources, *sources_);
    if (!revision.ok())
      return InputError(settings_file_, entry.kernel.position, MessageOf(revision.status()));
    kernel.results.revision = *revision;
    if (kernel.revision.empty()) kernel.revision = *revision;
    return absl::OkStatus();
  }

  void IndexKernels() {
    for (size_t index = 0; index < result_.kernels.size(); ++index) {
      Kernel& kernel = result_.kernels[index];
      if (!kernel.resolved.affirmed) continue;
      for (const std::string& name : kernel.names) {
        result_.kernels_by_row_name[name].push_back(index);
        const Exemption* exemption = FindOrNull(exemptions_, name);
        if (exemption != nullptr && !kernel.exemption) kernel.exemption = *exemption;
      }
    }
  }

  Declarations result_;
  SymbolGraph symbols_;
  std::vector<KernelManifest> manifests_;
  std::vector<const Document*> contract_files_;
  std::vector<Document> shape_files_;
  StringMap<std::string> manifest_files_;  // by kernel id
  StringMap<Exemption> exemptions_;        // by kernel name
  std::optional<Settings> settings_;
  std::string settings_file_;
  const SourceFiles* sources_ = nullptr;
};

}  // namespace

std::span<const size_t> Declarations::KernelsNamedByRow(std::string_view name) const {
  const std::vector<size_t>* found = FindOrNull(kernels_by_row_name, name);
  return found == nullptr ? std::span<const size_t>() : *found;
}

const Kernel* Declarations::WithId(std::string_view id) const {
  const Kernel* kernel = FindById(kernels, id);
  return kernel != nullptr ? kernel : FindById(contracts, id);
}

std::vector<const Kernel*> Declarations::Find(std::string_view id_or_name) const {
  if (const Kernel* kernel = WithId(id_or_name)) return {kernel};
  const std::string name(id_or_name);
  std::vector<const Kernel*> found;
  for (const std::vector<Kernel>* list : {&kernels, &contracts}) {
    for (const Kernel& kernel : *list) {
      if (kernel.names.contains(name)) found.push_back(&kernel);
    }
    if (!found.empty()) break;
  }
  return found;
}

std::vector<const Kernel*> Declarations::ContractsAt(std::string_view revision) const {
  std::vector<const Kernel*> found;
  if (const std::optional<uint64_t> hash = kernels::ParseRevision(revision)) {
    for (auto [entry, end] = contracts_by_revision.equal_range(*hash); entry != end; ++entry)
      found.push_back(&contracts[entry->second]);
  }
  return found;
}

const std::set<std::string>& Declarations::HostsOf(const Kernel& kernel) const {
  return kernel.hosts.empty() && required_hosts ? *required_hosts : kernel.hosts;
}

std::string Declarations::NearestName(std::string_view name) const {
  std::vector<std::string_view> names;
  for (const std::vector<Kernel>* list : {&kernels, &contracts}) {
    for (const Kernel& kernel : *list) names.insert(names.end(), kernel.names.begin(), kernel.names.end());
  }
  return std::string(Nearest(name, names));
}

std::string Declarations::NoSuchKernel(std::string_view name) const {
  const std::string nearest = NearestName(name);
  return fmt::format("no kernel matches {}{}", Quoted(name),
                     nearest.empty() ? "" : "; the nearest is " + nearest);
}

std::shared_ptr<const Declarations> Declare(std::span<const Document> documents) {
  return std::make_shared<Declarations>(Assembly().Run(documents));
}

}  // namespace kernelgraph::ontology
