#include "ontology/tree/checkout.h"

#include <algorithm>
#include <set>

#include "base/digest.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "kernels/manifest/file_set.h"
#include "kernels/signature/definitions.h"
#include "ontology/declarations/dependencies.h"
#include "ontology/evidence/build_name.h"
#include "ontology/formats/functions.h"
#include "ontology/tree/ci.h"

namespace kernelgraph::ontology {
namespace {

std::vector<DocumentFile> DeclaringFiles(const FoundDocuments& found) {
  std::vector<DocumentFile> files;
  std::ranges::copy_if(found.files, std::back_inserter(files), IsDeclaration, &DocumentFile::name);
  return files;
}

// The document and all that it depends on, by their paths from the root.
void AddUsedFiles(const Document& document, std::set<std::string>& used) {
  used.insert(document.name);
  for (const auto& [path, bytes] : document.dependencies) {
    if (!IsLearnt(path)) used.insert(PathOfDependency(document.name, path));
    if (path != kIncludesName) continue;
    for (const auto& [included, file] : IncludeGraph::Parse(bytes).files) used.insert(included);
  }
}

// Reads one tree of a git checkout.
class CheckoutReader {
 public:
  CheckoutReader(const Git& git, WorkTree tree) : git_(git), tree_(std::move(tree)) {}

  std::vector<absl::StatusOr<Document>> Load(std::span<const DocumentFile> files) {
    const IncludeSearch search{git_.folder(), [this] { return TrackedPaths(); },
                               [this](const std::string& path) { return IsKnownToGit(path); }};
    std::vector<absl::StatusOr<Document>> documents;
    for (const DocumentFile& file : files) {
      const bool is_ours = file.root == git_.folder();
      const absl::StatusOr<Document>& document =
          documents.emplace_back(file.Load(is_ours ? &search : nullptr));
      if (!document.ok() || !is_ours) continue;
      AddUsedFiles(*document, used_);
      if (std::ranges::count(kSettingsNames, file.name) > 0)
        settings_ = ReadSettings(*document).value_or(Settings());
    }
    return documents;
  }

  // Once all is loaded. Those that count are the ones that are used, or not unrelated.
  absl::StatusOr<std::vector<TrackedFile>> UncommittedChanges() {
    std::set<std::string> changed;
    for (const std::string& path : tree_.changed) {
      const auto within = used_.lower_bound(path);
      const bool is_used =
          within != used_.end() && (path.ends_with('/') ? within->starts_with(path) : *within == path);
      if (is_used || !IsUnrelatedFile(settings_.unrelated_files, path)) changed.insert(path);
    }
    std::vector<std::string> suspects = UsedButNotListed();
    std::ranges::copy(UnlistedConftests(), std::back_inserter(suspects));
    KG_ASSIGN_OR_RETURN(const std::vector<std::string> untracked, git_.Untracked(suspects, tree_));
    changed.insert(untracked.begin(), untracked.end());
    return git_.Identify(std::vector(changed.begin(), changed.end()));
  }

  // It takes the list of files, so nothing else may follow.
  absl::StatusOr<Document> ListFiles(std::vector<TrackedFile> changes) && {
    KG_ASSIGN_OR_RETURN(const std::vector<TrackedFile> unlisted, git_.Identify(UsedButNotListed()));
    std::ranges::copy(unlisted, std::back_inserter(changes));
    std::vector<TrackedFile>& files = tree_.tracked;
    for (TrackedFile& change : changes) {
      const auto place = std::ranges::lower_bound(files, change.path, {}, &TrackedFile::path);
      if (place == files.end() || place->path != change.path) {
        files.insert(place, std::move(change));
      } else {
        *place = std::move(change);
      }
    }
    return DocumentOfTrackedFiles(
        files, settings_.inventory.empty() ? ScanKernelSources() : std::vector<KernelFunction>());
  }

  const Settings& settings() const { return settings_; }

  Branch BranchOf(const std::string& commit, const std::string& named) const {
    const CiJob job = ReadCiJob();
    const bool is_of_job = NormalBuild(job.sha) == commit;
    const std::string attached = commit == git_.head() ? tree_.branch : "";
    Branch branch{!named.empty() ? named : attached};
    // Whatever such a job has checked out, it is not main's own.
    if (job.branch.kind == Branch::Kind::kPullRequest || is_of_job) branch.kind = job.branch.kind;
    if (branch.kind != Branch::Kind::kOther) branch.target = AsUtf8(job.branch.target);
    // What a job calls its local branch is its own affair.
    if (is_of_job && named.empty() && (job.is_of_tag || !job.branch.name.empty()))
      branch.name = job.branch.name;
    // A runner may know its upstream only as it was long ago.
    const bool is_pushed =
        !tree_.is_ahead || branch.name != attached || (is_of_job && job.branch.name == attached);
    if (branch.kind != Branch::Kind::kOther || !is_pushed) return branch;
    const std::vector<std::string>& patterns = settings_.main_branches;
    if (!FitsMainBranch(patterns, branch.name) ||
        (patterns.empty() && branch.name == "master" && git_.HasBranch("main")))
      return branch;
    branch.kind = patterns.empty() || MatchesGlob(patterns.front(), branch.name) ? Branch::Kind::kShownMain
                                                                                 : Branch::Kind::kMain;
    return branch;
  }

  std::vector<std::string> TrackedPaths() const {
    std::vector<std::string> paths(tree_.tracked.size());
    std::ranges::transform(tree_.tracked, paths.begin(), &TrackedFile::path);
    return paths;
  }

 private:
  bool IsKnownToGit(const std::string& path) const {
    std::error_code ignored;
    return tree_.Find(path) != nullptr ||
           tree_.Find(relative(git_.folder() / path, git_.folder(), ignored)) != nullptr ||
           !git_.Untracked({&path, 1}, tree_).value_or(std::vector{path}).empty();
  }

  // What git lists of a link says nothing of the file behind it.
  std::vector<std::string> UsedButNotListed() const {
    std::vector<std::string> paths;
    std::ranges::copy_if(used_, std::back_inserter(paths), [&](const std::string& path) {
      const TrackedFile* file = tree_.Find(path);
      return file == nullptr || !file->id.starts_with("100");
    });
    return paths;
  }

  // pytest loads these though nothing names them, and they can change the outcome of any test below.
  std::vector<std::string> UnlistedConftests() const {
    std::set<std::string> places;
    for (const auto& [path, id] : tree_.tracked) {
      if (!path.ends_with(".py")) continue;
      std::filesystem::path folder = path;
      do {
        folder = folder.parent_path();
      } while (places.insert(folder / "conftest.py").second && !folder.empty());
    }
    std::vector<std::string> paths;
    std::ranges::copy_if(places, std::back_inserter(paths), [&](const std::string& path) {
      return tree_.Find(path) == nullptr && Exists(git_.folder() / path) &&
             !IsUnrelatedFile(settings_.unrelated_files, path);
    });
    return paths;
  }

  std::vector<KernelFunction> ScanKernelSources() const {
    std::vector<const std::string*> paths;
    for (const auto& [path, id] : tree_.tracked) {
      if ((IsKernelSource(path) || path.ends_with(".py")) && !path.starts_with("../") &&
          !IsUnrelatedFile(settings_.unrelated_files, path))
        paths.push_back(&path);
    }
    std::vector<std::set<std::string>> names(paths.size());
    std::vector<std::string> scripts(paths.size());
    ParallelFor(paths.size(), [&](size_t i) {
      const std::string bytes = ReadFile(git_.folder() / *paths[i], kMaxDocumentBytes).value_or("");
      const std::string text = kernels::DecodeSource(*paths[i], bytes).value_or(bytes);
      const auto has = [&](std::string_view word) { return text.find(word) != std::string::npos; };
      if (paths[i]->ends_with(".py")) {
        if (has("triton")) scripts[i] = text;
      } else if (has("kernel") || has("__global__")) {
        names[i] = kernels::KernelNamesIn(text);
      }
    });
    SourceFiles with_triton;
    for (size_t i = 0; i < paths.size(); ++i) {
      if (!scripts[i].empty()) with_triton[*paths[i]] = std::move(scripts[i]);
    }
    std::vector<KernelFunction> functions = FunctionsOfSources(with_triton);
    for (size_t i = 0; i < paths.size(); ++i) {
      for (const std::string& name : names[i]) functions.push_back({*paths[i], name});
    }
    return functions;
  }

  const Git& git_;
  WorkTree tree_;
  Settings settings_;
  std::set<std::string> used_;
};

// Empty if the build is not of what is checked out.
absl::StatusOr<std::string> CommitOfBuild(const Git& git, bool sends_tree, std::string& build) {
  constexpr size_t kShortestPrefix = 4;
  const std::string name = NormalBuild(build);
  if (name.empty() || CommitOfScratch(name) == git.head() ||
      (name.size() >= kShortestPrefix && git.head().starts_with(name)))
    return git.head();
  const std::optional<std::string> commit = git.Resolve(std::string(Trim(build)));
  if (!commit) return "";
  KG_ASSIGN_OR_RETURN(const std::vector<std::string> differing, git.ChangedSince(*commit));
  if (differing.empty()) return *commit;
  if (sends_tree) {
    return InvalidArgument(
        "this checkout is at {}, and cannot be sent as {}, which differs in {}; check that out, or leave out "
        "--build",
        Abbreviated(git.head()), Quoted(build), Printable(ListOf(differing)));
  }
  build = *commit;
  return "";
}

std::string NameOfScratch(const Git& git, const std::string& commit, std::span<const TrackedFile> changes) {
  constexpr size_t kDigits = 12;
  std::string listing;
  for (const auto& [path, id] : changes)
    listing += fmt::format("{}{}{}\n", Beside(git.prefix(), path).string(), '\0', id);
  return commit + '+' + Sha256(listing).substr(0, kDigits);
}

}  // namespace

absl::StatusOr<Checkout> ReadCheckout(const FoundDocuments& found, const std::filesystem::path& folder,
                                      const CheckoutNames& names) {
  const std::vector<DocumentFile> declaring = DeclaringFiles(found);
  const std::optional<DocumentFile> above =
      found.has_whole_set ? std::nullopt
                          : FindSettingsAbove(declaring.empty() ? folder : declaring.front().root);
  const std::filesystem::path root =
      above ? above->root : (declaring.empty() ? folder : declaring.front().root);

  Checkout checkout{names.build};
  const absl::StatusOr<std::optional<Git>> git = Git::Open(root);
  checkout.git_error = git.status();
  checkout.git = git.value_or(std::nullopt);
  if (names.is_sent && (names.build.empty() || IsFullSha(NormalBuild(names.build))))
    KG_RETURN_IF_ERROR(git.status());
  if (!checkout.git) {
    if (checkout.build.empty()) checkout.build = ReadCiJob().sha;
    for (const DocumentFile& file : declaring) checkout.declarations.push_back(file.Load());
    return checkout;
  }

  KG_ASSIGN_OR_RETURN(checkout.commit,
                      CommitOfBuild(*checkout.git, names.is_sent && found.has_whole_set, checkout.build));
  if (checkout.commit.empty() && declaring.empty()) return checkout;
  KG_ASSIGN_OR_RETURN(WorkTree tree, checkout.git->ReadWorkTree());
  CheckoutReader reader(*checkout.git, std::move(tree));
  checkout.declarations = reader.Load(declaring);
  // A job that sends only results has to give the build the name that its checkout will.
  if (!found.has_whole_set && !checkout.commit.empty())
    reader.Load(DeclaringFiles(FindDocuments(std::array{root.string()}).value_or(FoundDocuments())));

  checkout.unrelated_files = reader.settings().unrelated_files;
  KG_ASSIGN_OR_RETURN(std::vector<TrackedFile> changes, reader.UncommittedChanges());
  for (const TrackedFile& change : changes) checkout.changed.push_back(change.path);
  if (checkout.commit.empty()) return checkout;
  checkout.build = changes.empty() ? checkout.commit : NameOfScratch(*checkout.git, checkout.commit, changes);
  checkout.branch = reader.BranchOf(checkout.commit, names.branch);
  checkout.branch.name = AsUtf8(checkout.branch.name);
  checkout.change_times = ChangeTimes(*checkout.git, reader.TrackedPaths(), checkout.changed);
  if (found.has_whole_set) {
    KG_ASSIGN_OR_RETURN(checkout.tracked_files, std::move(reader).ListFiles(std::move(changes)));
  }
  return checkout;
}

std::string NameBySources(const Checkout& checkout) {
  std::string listing;
  for (const absl::StatusOr<Document>& document : checkout.declarations) {
    if (!document.ok()) continue;
    listing += fmt::format("{} {}\n", DigestOfSource(document->bytes), document->name);
    for (const auto& [path, bytes] : document->dependencies)
      listing += fmt::format("{} {}\n", DigestOfSource(bytes), path);
  }
  return "local-" + Sha256(listing).substr(0, 12);
}

absl::StatusOr<SourceFiles> FindOwnSources(const std::filesystem::path& folder) {
  static const StringSet foreign = {"3rdparty",    "deps",        "extern",     "external", "node_modules",
                                    "third-party", "third_party", "thirdparty", "vendor"};
  KG_ASSIGN_OR_RETURN(const std::optional<Git> git, Git::Open(folder));
  KG_ASSIGN_OR_RETURN(const WorkTree tree, git ? git->ReadWorkTree() : WorkTree());
  KG_ASSIGN_OR_RETURN(SourceFiles files,
                      CollectSources(folder, std::array<std::string, 5>{"**/*.cl", "**/*.cu", "**/*.cuh",
                                                                        "**/*.hip", "**/*.py"}));
  std::erase_if(files, [&](const auto& file) {
    const std::string& path = file.first;
    if (path.ends_with(".py") && file.second.find("triton") == std::string::npos) return true;
    const bool is_ignored = git && tree.Find(path) == nullptr &&
                            (tree.SubmoduleOf(path) != nullptr ||
                             git->Untracked({&path, 1}, tree).value_or(std::vector{path}).empty());
    return is_ignored || !(IsKernelSource(path) || path.ends_with(".py")) ||
           foreign.contains(path.substr(0, path.find('/')));
  });
  return files;
}

bool FitsMainBranch(std::span<const std::string> patterns, const std::string& branch) {
  if (patterns.empty()) return branch == "main" || branch == "master";
  return !branch.empty() && std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return MatchesGlob(pattern, branch);
  });
}

}  // namespace kernelgraph::ontology
