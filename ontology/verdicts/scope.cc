#include "ontology/verdicts/scope.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "base/text.h"
#include "ontology/declarations/dependencies.h"
#include "ontology/declarations/owners.h"
#include "ontology/evidence/build_name.h"
#include "ontology/evidence/rejections.h"
#include "ontology/verdicts/files_in_scope.h"

namespace kernelgraph::ontology {
namespace {

// A kernel without a revision of its own may be measured at its contract's.
bool IsOfItsContract(std::string_view revision, const Kernel& kernel, const Declarations& declarations) {
  return kernel.revision.empty() &&
         std::ranges::any_of(declarations.ContractsAt(revision), [&](const DeclaredContract* declared) {
           return declared->contract == kernel.contract || kernel.names.contains(*declared->names.begin());
         });
}

// The revision that a row measured, if that is known, and the one that it has to be.
struct Revisions {
  std::string_view measured;
  std::string_view now;
  bool covers_all = true;  // the files that the kernel depends on
};

// A receipt states that of the kernel. A result file was given that of its `sources`.
Revisions RevisionsOf(const Kernel& kernel, RowRef ref) {
  if (!ref.file->given_host)
    return {ref.row().detail().revision, kernel.revision, !kernel.has_outside_sources};
  const std::string* given = FindOrNull(ref.file->observations().placement.revisions, kernel.id);
  return {given == nullptr ? std::string_view() : *given, kernel.results.revision};
}

// Those of a host's rows. `of_witnesses` leaves out result files and sha mismatches.
std::vector<const Environment*> EnvironmentsIn(const FileEntries& files, const std::string& host,
                                               bool of_witnesses) {
  std::vector<const Environment*> environments;
  for (const FileEntry* file : files) {
    for (const Site& site : file->sites) {
      if (site.host == host && (!of_witnesses || (site.is_witness && !file->given_host)))
        environments.push_back(&site.environment);
    }
  }
  return environments;
}

// Of the others whose results a scope may reuse. Ancestors come nearest first.
std::vector<const Build*> TroubledBuilds(const EvidenceIndex& index, const Scope& scope) {
  std::vector<const Build*> builds;
  if (scope.lineage == nullptr) {
    builds = index.TroubledBuilds();
    std::erase_if(builds, [](const Build* build) { return build->commit != nullptr; });
  } else {
    for (const Lineage::Member& member : scope.lineage->reusable()) builds.push_back(member.build);
  }
  std::erase_if(builds, [&](const Build* build) {
    return build->name == scope.build ||
           std::ranges::none_of(index.FilesOf(build->name), &FileEntry::IsTrouble);
  });
  return builds;
}

// Whether a file of this build was refused, and no later one has sent a file in its place.
bool HasLostFile(const EvidenceIndex& index, const Scope& scope, const Build& build,
                 const std::string& host) {
  return std::ranges::any_of(OpenRejections(index, build.name), [&](const FileEntry* lost) {
    const auto has_it = [&](const Build* later) {
      return later != nullptr &&
             std::ranges::any_of(index.AllFilesOf(later->name), [&](const FileEntry* file) {
               return (!file->is_retracted || file->is_pruned) && MakesGood(*file, *lost);
             });
    };
    if (lost->given_host != host) return false;
    if (scope.lineage != nullptr) {
      return std::ranges::none_of(scope.lineage->members().first(*scope.lineage->DepthOf(build.name)), has_it,
                                  &Lineage::Member::build);
    }
    for (uint64_t place = build.place + 1; place <= index.totals().builds; ++place) {
      if (has_it(index.BuildAt(place))) return false;
    }
    return true;
  });
}

// The versions of Python count only for a row that used it, and only where the host's are known.
bool IsAmong(const Environment& measured, const std::set<Environment>& present) {
  const bool compares_python =
      !measured.python.empty() &&
      std::ranges::any_of(present, [](const Environment& now) { return !now.python.empty(); });
  return std::ranges::any_of(present, [&](const Environment& now) {
    const auto rest = [](const Environment& each) {
      return std::tie(each.device, each.backend, each.driver, each.compiler, each.probe);
    };
    return rest(now) == rest(measured) && (!compares_python || now.python == measured.python);
  });
}

}  // namespace

std::string_view NameOf(RowEligibility eligibility) {
  constexpr std::array<std::string_view, 10> kNames = {"counts",
                                                       "reused",
                                                       "not the sha of the file",
                                                       "no host",
                                                       "another revision",
                                                       "another device or back end",
                                                       "another build",
                                                       "another environment",
                                                       "older than its commit",
                                                       "other sources"};
  return kNames.at(static_cast<size_t>(eligibility));
}

std::vector<FilePart> RowFilter::Parts() const {
  return FilesInScope(declarations_, evidence_, scope_, listed_owners_);
}

Evidence::Files RowFilter::Files() const { return evidence_.Read(Parts()); }

bool RowFilter::InScope(const Kernel& kernel, RowRef ref) const {
  if (scope_.kind == Scope::Kind::kAllRows) return true;
  if (scope_.kind == Scope::Kind::kBuild) return ref.file->build == scope_.build;
  const FileEntry* latest = LatestFileOf(kernel, ref.host(), Aspect::kAny);
  return latest == nullptr || latest->build == ref.file->build ||
         evidence_.index().BuildOf(*ref.file).place > latest->place.build;
}

RowEligibility RowFilter::EligibilityOfDeclared(size_t kernel, RowRef ref) const {
  if (!ref.file->given_host) return EligibilityOf(declarations_.kernels[kernel], ref);
  const std::tuple key(kernel, ref.file, ref.row().origin);
  if (const RowEligibility* known = FindOrNull(eligibilities_, key)) return *known;
  const RowEligibility eligibility = EligibilityOf(declarations_.kernels[kernel], ref);
  return eligibilities_[key] = eligibility;
}

RowEligibility RowFilter::EligibilityOf(const Kernel& kernel, RowRef ref) const {
  using enum RowEligibility;
  const Origin& origin = *ref.row().origin;
  if (!ref.is_witness()) return kShaMismatch;
  if (origin.host.empty()) return kNoHost;
  // With history, the checkouts tell what a result file measured.
  if (!ref.file->given_host || scope_.lineage == nullptr) {
    const Revisions revisions = RevisionsOf(kernel, ref);
    if (!revisions.measured.empty() && revisions.measured != revisions.now &&
        !IsOfItsContract(revisions.measured, kernel, declarations_))
      return kOtherRevision;
  }
  if (!FitsHostClass(declarations_, origin.host, origin.environment)) return kOtherDevice;
  if (evidence_.index().IsOlderThanItsCommit(*ref.file, ref.file->observations().ran))
    return kOlderThanCommit;
  if (!InScope(kernel, ref)) return EligibilityForReuse(kernel, ref);
  return (kernel.files.empty() && !kernel.has_outside_sources) || LocalChangeOf(kernel, ref).empty()
             ? kCounts
             : kOtherSources;
}

bool RowFilter::SpeaksForBuild(const Kernel& undeclared, RowRef ref) const {
  if (evidence_.index().IsOlderThanItsCommit(*ref.file, ref.file->observations().ran)) return false;
  return InScope(undeclared, ref) || (scope_.lineage != nullptr && scope_.reuses() &&
                                      scope_.lineage->Reaches(undeclared, ref.file->build));
}

std::set<std::string> RowFilter::BuildsBehind(const Kernel& kernel, const std::string& host,
                                              const Evidence::Files& reused) const {
  const EvidenceIndex& index = evidence_.index();
  std::set<std::string> builds;
  for (const EvidenceFile* file : reused) builds.insert(file->build);
  const std::optional<size_t> own = declarations_.IndexOf(kernel.id);
  if (!own || builds.empty()) return builds;
  if (!troubled_) troubled_ = TroubledBuilds(index, scope_);
  const auto has_its_results = [&](const FileEntry* file) {
    return file->given_host && listed_owners_.OfFile(*file, host).contains(*own);
  };
  if (scope_.lineage == nullptr) {
    const uint64_t stamp = KeyOfStamp(kernel.id, kernel.results.revision);
    const auto would_count = [&](const FileEntry* file) {
      return index.HasStamp(*file, stamp) && has_its_results(file);
    };
    uint64_t last_measured = 0;
    for (const std::string& build : builds)
      last_measured = std::max(last_measured, index.BuildCalled(build)->place);
    const Build* judged = index.BuildCalled(scope_.build);
    for (const Build* build : *troubled_) {
      const FileEntries files = index.FilesOf(build->name);
      // A refused file tells no revision, so unless others of its build do, it may have been of this one.
      const bool is_between =
          build->place > last_measured && (judged == nullptr || build->place < judged->place);
      if (std::ranges::any_of(files, would_count) ||
          (is_between && std::ranges::none_of(files, has_its_results) &&
           HasLostFile(index, scope_, *build, host)))
        builds.insert(build->name);
    }
    return builds;
  }
  const Lineage& lineage = *scope_.lineage;
  size_t last_measured = SIZE_MAX;
  for (const std::string& build : builds) {
    if (lineage.Has(build)) last_measured = std::min(last_measured, *lineage.DepthOf(build));
  }
  for (const Build* build : *troubled_) {
    if (!lineage.Reaches(kernel, build->name)) break;
    if (std::ranges::any_of(index.FilesOf(build->name), has_its_results) ||
        (*lineage.DepthOf(build->name) < last_measured && HasLostFile(index, scope_, *build, host)))
      builds.insert(build->name);
  }
  return builds;
}

const std::string& RowFilter::LocalChangeOf(const Kernel& kernel, RowRef ref) const {
  static const std::string kNone;
  if (ref.file->given_host || (!ref.row().detail().revision.empty() && !kernel.has_outside_sources))
    return kNone;
  const Build* build = evidence_.index().BuildCalled(ref.file->build);
  const LocalChanges* changes = build == nullptr ? nullptr : build->local_changes.get();
  // Who names an older build asks about that, and not about what is checked out.
  if (changes == nullptr || (scope_.kind == Scope::Kind::kBuild && !changes->is_head)) return kNone;
  const auto [entry, fresh] = local_changes_.try_emplace({&kernel, build});
  if (!fresh) return entry->second;
  const auto changed = std::ranges::find_if(changes->files, [&](const std::string& path) {
    // Any file may pin the version of what is installed.
    if (kernel.has_outside_sources)
      return !changes->is_head && !path.starts_with("evidence/") && path != declarations_.settings_file &&
             !IsUnrelatedFile(declarations_.unrelated_files, path);
    return kernel.files.contains(path) ||
           (path.ends_with('/') &&
            std::ranges::any_of(kernel.files, [&](const std::string& own) { return own.starts_with(path); }));
  });
  if (changes->is_cut_off) {
    entry->second = fmt::format("measured at the commit {}, which this shallow clone lacks; fetch it",
                                Abbreviated(build->name));
  } else if (changed != changes->files.end()) {
    entry->second =
        fmt::format("{} has changed since the commit {}", Printable(*changed), Abbreviated(build->name));
  }
  return entry->second;
}

RowEligibility RowFilter::EligibilityForReuse(const Kernel& kernel, RowRef ref) const {
  using enum RowEligibility;
  if (!scope_.reuses()) return kOtherBuild;
  const auto [measured, now, covers_all] = RevisionsOf(kernel, ref);
  const bool is_at_revision = !measured.empty() && measured == now && covers_all;
  // A probe is closed over its files, so its receipts count on any branch. A test is not.
  if (kernel.probe != nullptr && !ref.file->given_host) {
    if (!is_at_revision) return kOtherBuild;
  } else if (scope_.lineage != nullptr) {
    if (!scope_.lineage->Reaches(kernel, ref.file->build) || !(is_at_revision || ref.file->given_host))
      return kOtherBuild;
  } else if (!is_at_revision || evidence_.index().BuildOf(*ref.file).commit != nullptr) {
    return kOtherBuild;
  }
  if (const Run* run = ref.file->record.get()) {
    if (ChangedKernelOf(*ref.file) != nullptr) return kOtherBuild;
    if (!ChangeOfDrivers(*run).empty()) return kOtherEnvironment;
  }
  const Origin& origin = *ref.row().origin;
  const std::string& model = origin.environment.device;
  if (ref.file->given_host && model.empty()) return kReused;
  const std::set<Environment>& present = EnvironmentsFor(ref);
  const bool is_present = ref.file->given_host ? present.empty() || present.contains({model})
                                               : IsAmong(origin.environment, present);
  return is_present ? kReused : kOtherEnvironment;
}

std::string RowFilter::WhyNotReused(const Kernel& kernel, RowRef ref) const {
  const std::string build = Abbreviated(ref.file->build);
  const Lineage* lineage = scope_.lineage.get();
  if (!scope_.fresh && !RevisionsOf(kernel, ref).covers_all)
    return fmt::format(
        "measured at build {}, and it uses installed files or absolute paths, which its revision cannot "
        "cover",
        build);
  if (!scope_.knows_sources && !RevisionsOf(kernel, ref).measured.empty())
    return fmt::format("measured at build {}, and this build's checkout was never sent", build);
  if (const Kernel* launched = scope_.fresh ? nullptr : ChangedKernelOf(*ref.file);
      launched != nullptr && (lineage == nullptr || lineage->Reaches(kernel, ref.file->build)))
    return fmt::format("its run at build {} launched {} too, which has changed since", build, launched->id);
  if (lineage == nullptr || scope_.fresh || lineage->Reaches(kernel, ref.file->build))
    return "measured at build " + build;
  if (!lineage->Has(ref.file->build))
    return fmt::format("measured at build {}, which is no recent ancestor", build);
  const std::string& file = lineage->ChangedFile(kernel);
  std::string_view advice;
  if (kernel.results.sources.empty()) {
    advice = " (a kernel without `sources` depends on every file that is not `unrelated`)";
  } else if (!kernel.files.contains(file) && !IsOwned(declarations_, file)) {
    advice = " (it is no kernel's, so all depend on it; `sources` or `unrelated` can claim it)";
  }
  return fmt::format("{} has changed{} since it was measured at build {}", Printable(file), advice, build);
}

std::string RowFilter::Objection(const Kernel& kernel, RowRef ref) const {
  using enum RowEligibility;
  const Origin& origin = *ref.row().origin;
  switch (EligibilityOf(kernel, ref)) {
    case kShaMismatch:
      return fmt::format("{}, in a file of build {}",
                         origin.sha.empty() ? "no sha" : "sha " + Abbreviated(origin.sha),
                         Abbreviated(ref.file->build));
    case kNoHost:
      return "names no host";
    case kOtherRevision: {
      const Revisions revisions = RevisionsOf(kernel, ref);
      return fmt::format("measured at revision {}, and the kernel {}", Abbreviated(revisions.measured),
                         revisions.now.empty() ? "has none" : "is now at " + Abbreviated(revisions.now));
    }
    case kOtherDevice: {
      const HostClass& wanted = declarations_.host_classes.at(origin.host);
      const auto spell = [](const std::string& device, const std::string& backend) {
        return Quoted(Trim(device + " " + backend));
      };
      return fmt::format("measured on {}, and the host is {}",
                         spell(origin.environment.device, origin.environment.backend),
                         spell(wanted.device, wanted.backend));
    }
    case kOtherBuild:
      return WhyNotReused(kernel, ref);
    case kOlderThanCommit:
      return fmt::format("it ran on {}, more than a day before its build's commit was made",
                         absl::FormatTime("%Y-%m-%d", *ref.file->observations().ran, absl::UTCTimeZone()));
    case kOtherSources:
      return LocalChangeOf(kernel, ref);
    case kOtherEnvironment: {
      if (std::string change = ref.file->record == nullptr ? "" : ChangeOfDrivers(*ref.file->record);
          !change.empty())
        return change;
      const std::set<Environment>& now = EnvironmentsFor(ref);
      if (now.empty()) return "the host reports no device";
      const auto alike = std::ranges::find(now, origin.environment.backend, &Environment::backend);
      return DescribeChange(origin.environment, alike == now.end() ? *now.begin() : *alike);
    }
    case kCounts:
    case kReused:
      break;
  }
  return "";
}

std::optional<CheckResult> RowFilter::StalenessOf(const Kernel& kernel, RowRef latest) const {
  if (!latest || Counts(EligibilityOf(kernel, latest))) return std::nullopt;
  return CheckResult{State::kStale, fmt::format("{}, in {}", Objection(kernel, latest), latest.Place()),
                     "Measure the stale cells again at this build."};
}

void RowFilter::VisitBuildsWith(const std::string& host, bool for_results,
                                absl::FunctionRef<bool(const Build&)> visit) const {
  const EvidenceIndex& index = evidence_.index();
  if (for_results && scope_.lineage != nullptr) {
    for (const Lineage::Member& member : scope_.lineage->members()) {
      if (!visit(*member.build)) break;
    }
    return;
  }
  if (const Build* own = index.BuildCalled(scope_.build); own != nullptr && !visit(*own)) return;
  for (const FileEntry* file : index.LatestFiles(host, /*only_receipts=*/!for_results)) {
    if (!visit(index.BuildOf(*file))) break;
  }
}

const std::set<Environment>& RowFilter::EnvironmentsFor(RowRef ref) const {
  const std::string& host = ref.host();
  const bool models_only = ref.file->given_host.has_value();
  const auto [entry, fresh] = environments_.try_emplace({host, models_only});
  std::set<Environment>& found = entry->second;
  if (!fresh) return found;
  const auto note = [&](const Environment& seen) {
    if (!FitsHostClass(declarations_, host, seen) || (models_only && seen.device.empty())) return;
    found.insert(models_only ? Environment{seen.device} : seen);
  };
  if (const std::vector<HostDevice>* devices = FindOrNull(scope_.devices, host)) {
    for (const HostDevice& device : *devices) note(device.environment);
    if (!models_only) return found;
  }
  if (!found.empty()) return found;
  VisitBuildsWith(host, /*for_results=*/models_only, [&](const Build& build) {
    for (const Environment* seen :
         EnvironmentsIn(evidence_.index().FilesOf(build.name), host, /*of_witnesses=*/!models_only))
      note(*seen);
    return found.empty();
  });
  return found;
}

}  // namespace kernelgraph::ontology
