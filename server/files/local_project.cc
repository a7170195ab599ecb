#include "server/files/local_project.h"

#include <algorithm>
#include <atomic>

#include "base/digest.h"
#include "base/parallel.h"
#include "base/status.h"
#include "ontology/evidence/build_name.h"
#include "ontology/formats/evidence_reader.h"
#include "ontology/tree/checkout.h"
#include "ontology/tree/tree.h"
#include "server/projects/admit.h"
#include "server/projects/declaration_sets.h"

namespace kernelgraph::server {
namespace {

constexpr std::string_view kBaselineSet = "baseline";

// The files of the build, or those of its baseline.
struct Side {
  std::vector<ontology::DocumentFile> declaring;
  std::shared_ptr<const ontology::Declarations> declarations;
  Batch batch;
  ontology::Checkout checkout;
  std::vector<std::filesystem::path> paths;  // of the batch's files
  std::string build_of_runs;                 // that of the checkout; empty without one
};

absl::StatusOr<std::shared_ptr<const ontology::Declarations>> DeclareLocally(
    const ontology::FoundDocuments& found, const std::string& build, Side& side) {
  DeclarationDocuments documents;
  if (side.declaring.empty()) return Declare(std::move(documents));
  KG_ASSIGN_OR_RETURN(side.checkout,
                      ReadCheckout(found, side.declaring.front().root, {.build = build, .is_sent = false}));
  side.build_of_runs =
      side.checkout.build.empty() ? NameBySources(side.checkout) : ontology::NormalBuild(side.checkout.build);
  for (size_t i = 0; i < side.declaring.size(); ++i) {
    absl::StatusOr<ontology::Document>& document = side.checkout.declarations[i];
    if (document.ok()) {
      KG_RETURN_IF_ERROR(AddDeclaration(*std::move(document), documents));
    } else {
      side.batch.rejected.push_back({Problem::From(document.status(), side.declaring[i].name)});
    }
  }
  if (side.checkout.tracked_files)
    KG_RETURN_IF_ERROR(AddDeclaration(*std::move(side.checkout.tracked_files), documents));
  return Declare(std::move(documents));
}

absl::StatusOr<Side> ReadSide(const ontology::FoundDocuments& found, const LocalFiles& files,
                              const std::string& build, const std::string& assumed_build) {
  Side side;
  for (const Problem& problem : found.rejected) side.batch.rejected.push_back({problem});
  std::vector<ontology::DocumentFile> evidence;
  StringMap<size_t> uses_of_name;
  for (const ontology::DocumentFile& file : found.files) {
    (ontology::IsDeclaration(file.name) ? side.declaring : evidence).push_back(file);
    ++uses_of_name[file.name];
  }

  std::vector<absl::StatusOr<ontology::EvidenceFile>> read(evidence.size());
  std::vector<std::string> digests(evidence.size());
  const auto read_one = [&](size_t index) -> absl::StatusOr<ontology::EvidenceFile> {
    const ontology::DocumentFile& file = evidence[index];
    KG_ASSIGN_OR_RETURN(const ontology::Document document, file.Load());
    if (uses_of_name.at(file.name) > 1 || !files.baseline_paths.empty())
      digests[index] = Sha256(document.bytes);
    return ontology::ReadEvidence(document, assumed_build, file.host.empty() ? files.host : file.host);
  };
  absl::StatusOr<std::shared_ptr<const ontology::Declarations>> declarations;
  std::atomic<size_t> done = 0;
  ParallelFor(evidence.size() + 1, [&](size_t task) {
    if (task == 0) {
      declarations = DeclareLocally(found, build, side);
      return;
    }
    read[task - 1] = read_one(task - 1);
    if (files.progress) files.progress(++done, evidence.size());
  });
  KG_ASSIGN_OR_RETURN(side.declarations, std::move(declarations));
  for (size_t i = 0; i < read.size(); ++i) {
    if (read[i].ok()) side.paths.push_back(evidence[i].path);
    side.batch.AddRead(evidence[i].name, "", std::move(read[i]), {digests[i]});
  }
  return side;
}

// So that result files which an earlier run has left behind can be told.
void NoteChangesSinceFiles(Side& side) {
  for (size_t i = 0; i < side.paths.size(); ++i) {
    ontology::EvidenceFile& file = side.batch.files[i].read;
    if (!file.given_host || file.record != nullptr) continue;
    std::get<ontology::Observations>(file.body).placement.changed_since =
        side.checkout.change_times.ChangedSince(side.paths[i]);
  }
}

// A name that no file has is taken as it is; one that fits several builds fails when it is judged.
std::string InFull(const std::string& build, const ontology::EvidenceIndex& known) {
  return known.ResolveBuild(build).value_or(ontology::NormalBuild(build));
}

// Each path by itself, since one that is absent only leaves the gate unproven.
ontology::FoundDocuments FindBaseline(const std::vector<std::string>& paths) {
  std::vector<std::string> present;
  std::vector<Problem> absent;
  for (const std::string& path : paths) {
    const absl::StatusOr<ontology::FoundDocuments> found = ontology::FindDocuments({&path, 1});
    if (found.ok() && !found->files.empty()) {
      present.push_back(path);
    } else {
      absent.push_back(Problem::From(found.ok() ? ontology::NoDocumentsIn(path) : found.status(), path));
    }
  }
  ontology::FoundDocuments found = ontology::FindDocuments(present).value_or(ontology::FoundDocuments());
  found.rejected.insert(found.rejected.end(), absent.begin(), absent.end());
  return found;
}

absl::Status AddBaseline(const LocalFiles& files, const Side& own, LocalProject& project) {
  const ontology::FoundDocuments found = FindBaseline(files.baseline_paths);
  KG_ASSIGN_OR_RETURN(Side side, ReadSide(found, files, "", files.baseline));
  const std::string& build = project.baseline.build =
      InFull(files.baseline, WithBuildsOf(side.batch, WithBuildsOf(own.batch, {})));
  const auto settings = std::ranges::find_if(side.declaring, [](const ontology::DocumentFile& file) {
    return std::ranges::count(ontology::kSettingsNames, file.name) > 0;
  });
  // This build's own checkout says nothing of what the baseline asked for, or of its sources.
  const bool is_own = settings != side.declaring.end() &&
                      std::ranges::any_of(own.declaring, [&](const ontology::DocumentFile& ours) {
                        std::error_code ignored;
                        return equivalent(ours.path, settings->path, ignored);
                      });
  project.index.AddBuild(build);
  if (!side.declaring.empty() && !is_own) {
    project.baseline.declarations = side.declarations;
    project.index.Bind(build, std::string(kBaselineSet), found.has_whole_set);
  }
  const AdmitOptions options{.build = build,
                             .has_checkout = settings != side.declaring.end() && !is_own,
                             .keeps_rejected = true,
                             .takes_ledgers = false,
                             .build_of_runs = ""};
  const Side& declaring = side.declaring.empty() ? own : side;
  AddToIndex(Admit(side.batch, options, *declaring.declarations, project.index), project.index);
  return absl::OkStatus();
}

// So that result files from before the commit can be told.
absl::Status AddCommitOf(const std::string& build, const ontology::Checkout& checkout,
                         ontology::EvidenceIndex& index) {
  const auto is_dated = [](const ontology::FileEntry* entry) { return entry->ran.has_value(); };
  if (std::ranges::none_of(index.FilesOf(build), is_dated)) return absl::OkStatus();
  if (checkout.commit.empty()) return checkout.git_error;
  KG_ASSIGN_OR_RETURN(const std::vector<ontology::Commit> commits,
                      checkout.git->Ancestry(checkout.commit, 1));
  for (const ontology::Commit& commit : commits) index.AddCommit({.sha = build, .time = commit.time});
  return absl::OkStatus();
}

// So that receipts from before a change to their kernel can be told.
absl::Status AddLocalChanges(const Side& side, ontology::EvidenceIndex& index) {
  const auto has_files = [](const ontology::Kernel& kernel) {
    return kernel.has_outside_sources || (!kernel.files.empty() && kernel.probe == nullptr);
  };
  if (std::ranges::none_of(side.declarations->kernels, has_files)) return absl::OkStatus();
  std::vector<std::string> named;
  index.VisitBuilds(ontology::Order::kUp, [&](const ontology::Build& build) {
    if (ontology::IsHex(build.name) &&
        std::ranges::any_of(index.FilesOf(build.name), [](const auto* file) { return !file->given_host; }))
      named.push_back(build.name);
    return true;
  });
  const ontology::Checkout& checkout = side.checkout;
  if (!checkout.git) return named.empty() ? absl::OkStatus() : checkout.git_error;
  for (const std::string& build : named) {
    if (const std::optional<std::string> commit = checkout.git->Resolve(build)) {
      KG_ASSIGN_OR_RETURN(std::vector<std::string> changed, checkout.git->ChangedSince(*commit));
      std::ranges::copy(checkout.changed, std::back_inserter(changed));
      index.SetLocalChanges(build, {std::move(changed), *commit == checkout.git->head()});
    } else if (checkout.git->is_shallow()) {
      index.SetLocalChanges(build, {.is_cut_off = true});
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<LocalProject> ReadLocalProject(const LocalFiles& files) {
  KG_ASSIGN_OR_RETURN(const ontology::FoundDocuments found, ontology::FindDocuments(files.paths));
  KG_ASSIGN_OR_RETURN(Side side, ReadSide(found, files, files.build, files.assumed_build));
  if (files.assumed_build.empty()) NoteChangesSinceFiles(side);
  LocalProject project{.declaring = side.declaring, .declarations = side.declarations};
  if (!files.baseline_paths.empty()) KG_RETURN_IF_ERROR(AddBaseline(files, side, project));

  const std::string build =
      files.build.empty() ? std::string(kLocalBuild) : InFull(files.build, WithBuildsOf(side.batch, {}));
  const AdmitOptions options{
      .build = build,
      .assumed_build = files.assumed_build,
      .has_checkout = true,
      .build_of_runs = side.declaring.empty() ? ontology::NormalBuild(files.build) : side.build_of_runs};
  AddToIndex(Admit(side.batch, options, *side.declarations, project.index), project.index);
  // It may have nothing of its own yet.
  if (!files.baseline.empty()) project.index.AddBuild(build);
  project.rejected = side.batch.Problems();
  KG_RETURN_IF_ERROR(AddCommitOf(build, side.checkout, project.index));
  KG_RETURN_IF_ERROR(AddLocalChanges(side, project.index));
  return project;
}

void LocalProject::Publish(Project& project, DeclarationSets& sets) && {
  const uint64_t sequence = project.head().sequence + 1;
  // Or every version of files that are watched would stay.
  project.cache().Age();
  const std::string set = fmt::format("local-{}", sequence);
  sets.Remember(set, std::move(declarations));
  if (baseline.declarations != nullptr)
    sets.Remember(std::string(kBaselineSet), std::move(baseline.declarations));
  index.UseLocalFiles(set);
  project.Publish({.sequence = sequence, .index = std::move(index), .rejected = std::move(rejected)});
}

absl::StatusOr<std::string> ProjectOf(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    const std::optional<ontology::DocumentFile> file = ontology::FindSettingsAbove(path);
    if (!file) continue;
    KG_ASSIGN_OR_RETURN(ontology::Settings settings, LoadSettings(*file));
    return std::move(settings.project);
  }
  return "";
}

}  // namespace kernelgraph::server
