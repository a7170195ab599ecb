#include "ontology/tree/git.h"

#include <unistd.h>

#include <algorithm>
#include <future>
#include <map>

#include "base/child_process.h"
#include "base/digest.h"
#include "base/environment.h"
#include "base/file_times.h"
#include "base/files.h"
#include "base/numbers.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "ontology/evidence/build_name.h"
#include "ontology/evidence/test_result.h"

namespace kernelgraph::ontology {
namespace {

constexpr std::string_view kSubmoduleMode = "160000";

// Of output in which a NUL ends each.
std::vector<std::string_view> RecordsOf(std::string_view output) {
  std::vector<std::string_view> records = Split(output, '\0');
  records.pop_back();
  return records;
}

std::string_view AfterFields(std::string_view record, int fields) {
  while (fields-- > 0) record.remove_prefix(record.find(' ') + 1);
  return record;
}

}  // namespace

bool IsBelowDotGit(const std::filesystem::path& folder) {
  const std::string ceilings = EnvironmentVariable("GIT_CEILING_DIRECTORIES");
  const std::vector<std::string_view> stops = Split(ceilings, ':');
  std::error_code ignored;
  for (std::filesystem::path above = canonical(folder, ignored); above.has_relative_path();) {
    if (Exists(above / ".git")) return true;
    above = above.parent_path();
    if (std::ranges::count(stops, above.native()) > 0) break;
  }
  return false;
}

const TrackedFile* WorkTree::Find(const std::string& path) const {
  const auto found = std::ranges::lower_bound(tracked, path, {}, &TrackedFile::path);
  return found != tracked.end() && found->path == path ? &*found : nullptr;
}

const TrackedFile* WorkTree::SubmoduleOf(const std::string& path) const {
  const auto after = std::ranges::upper_bound(tracked, path, {}, &TrackedFile::path);
  if (after == tracked.begin()) return nullptr;
  const TrackedFile& before = *std::prev(after);
  return before.path.ends_with('/') && path.starts_with(before.path) ? &before : nullptr;
}

absl::StatusOr<std::optional<Git>> Git::Open(const std::filesystem::path& folder) {
  if (!IsBelowDotGit(folder) && EnvironmentVariable("GIT_DIR").empty()) return std::nullopt;
  Git git(folder);
  KG_ASSIGN_OR_RETURN(const std::string output, git.Run({"rev-parse", "--is-shallow-repository",
                                                         "--show-prefix", "--revs-only", "HEAD"}));
  const std::vector<std::string_view> lines = Lines(output);
  if (lines.size() < 3 || !IsFullSha(lines[2])) return std::nullopt;
  git.is_shallow_ = lines[0] == "true";
  git.prefix_ = lines[1];
  git.head_ = lines[2];
  if (!git.prefix_.empty() && git.Run({"check-ignore", "--quiet", "."}).ok()) return std::nullopt;
  return git;
}

absl::StatusOr<std::string> Git::Run(const std::vector<std::string>& arguments) const {
  std::vector<std::string> command = {"git", "-C", folder_.string(), "--no-replace-objects"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  // A hook's variables are about the folder that git started it in.
  std::vector<std::string> environment;
  const bool finds_itself = IsBelowDotGit(folder_);
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view name = Split(*variable, '=').front();
    if (!finds_itself || (name != "GIT_DIR" && name != "GIT_WORK_TREE" && name != "GIT_INDEX_FILE"))
      environment.emplace_back(*variable);
  }
  absl::StatusOr<std::string> output = OutputOf(command, std::move(environment));
  if (output.ok()) return output;
  if (absl::IsNotFound(output.status()))
    return Error(
        absl::StatusCode::kUnavailable,
        "{} is in a git checkout, but git is not installed; without it nobody can tell which commit this is",
        Printable(folder_.string()));
  return Error(absl::StatusCode::kUnavailable, "git cannot read the checkout at {}: {}",
               Printable(folder_.string()), Printable(OneLine(MessageOf(output.status()))));
}

absl::StatusOr<std::string> Git::RunOn(const std::vector<std::string>& arguments,
                                       std::span<const std::string> paths) const {
  constexpr size_t kPathsAtOnce = 500;
  std::string output;
  for (size_t start = 0; start < paths.size(); start += kPathsAtOnce) {
    std::vector<std::string> all = {"--literal-pathspecs"};
    all.insert(all.end(), arguments.begin(), arguments.end());
    all.emplace_back("--");
    std::ranges::copy(paths.subspan(start, std::min(kPathsAtOnce, paths.size() - start)),
                      std::back_inserter(all));
    KG_ASSIGN_OR_RETURN(const std::string part, Run(all));
    output += part;
  }
  return output;
}

std::string Git::Local(std::string_view path) const {
  std::string_view shared = prefix_;
  std::string up;
  while (!path.starts_with(shared)) {
    shared = shared.substr(0, shared.substr(0, shared.size() - 1).rfind('/') + 1);
    up += "../";
  }
  return up.append(path.substr(shared.size()));
}

std::optional<std::string> Git::Resolve(const std::string& name) const {
  // The number of a CI run would be the start of some sha by chance.
  constexpr size_t kShortestPrefix = 7;
  if (name.starts_with('-') || (name.size() < kShortestPrefix && IsHex(AsciiLower(name)) && !HasBranch(name)))
    return std::nullopt;
  const std::string sha(Trim(Run({"rev-parse", "--verify", "--quiet", name + "^{commit}"}).value_or("")));
  return IsFullSha(sha) ? std::optional(sha) : std::nullopt;
}

bool Git::HasBranch(const std::string& name) const {
  return !Run({"for-each-ref", "--count=1", "refs/heads/" + name, "refs/remotes/*/" + name})
              .value_or("")
              .empty();
}

absl::StatusOr<std::vector<Commit>> Git::Ancestry(const std::string& sha, size_t limit) const {
  return ListCommits({"--first-parent", sha}, limit);
}

absl::StatusOr<std::vector<Commit>> Git::AllAncestry(std::span<const std::string> shas, size_t limit) const {
  std::vector<std::string> selection = {"--ignore-missing"};
  std::ranges::copy_if(shas, std::back_inserter(selection), IsFullSha);
  return ListCommits(std::move(selection), limit);
}

absl::StatusOr<std::vector<Commit>> Git::ListCommits(std::vector<std::string> selection, size_t limit) const {
  constexpr size_t kLongestText = 200;
  selection.insert(selection.begin(), {"rev-list", "--encoding=UTF-8", fmt::format("--max-count={}", limit),
                                       "--format=%x00%H%x00%P%x00%ct%x00%an%x00%s%x00"});
  selection.emplace_back("--");
  KG_ASSIGN_OR_RETURN(const std::string output, Run(selection));
  const std::vector<std::string_view> fields = Split(output, '\0');
  std::vector<Commit> commits;
  for (size_t i = 1; i + 5 < fields.size(); i += 6) {
    commits.push_back({std::string(fields[i]), Words(fields[i + 1]),
                       Shortened(AsUtf8(fields[i + 3]), kLongestText),
                       Shortened(AsUtf8(fields[i + 4]), kLongestText),
                       absl::FromUnixSeconds(ParseInteger(fields[i + 2]).value_or(0))});
  }
  // Where a clone is cut short, only the commit's own text has its parents.
  for (Commit& commit : commits) {
    if (!is_shallow_ || !commit.parents.empty()) continue;
    KG_ASSIGN_OR_RETURN(const std::string text, Run({"cat-file", "commit", commit.sha}));
    for (const std::string_view line : Lines(std::string_view(text).substr(0, text.find("\n\n")))) {
      if (line.starts_with("parent ")) commit.parents.emplace_back(AfterFields(line, 1));
    }
  }
  return commits;
}

absl::StatusOr<std::vector<std::string>> Git::ChangedSince(const std::string& sha) const {
  KG_ASSIGN_OR_RETURN(const std::string output,
                      Run({"diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", sha, head_}));
  const std::vector<std::string_view> records = RecordsOf(output);
  std::vector<std::string> paths;
  for (size_t i = 1; i < records.size(); i += 2)
    paths.push_back(Local(records[i]) +
                    (AfterFields(records[i - 1], 1).starts_with(kSubmoduleMode) ? "/" : ""));
  return paths;
}

std::filesystem::path Git::Top() const {
  std::filesystem::path top = folder_;
  for (auto depth = std::ranges::count(prefix_, '/'); depth > 0; --depth) top /= "..";
  std::error_code ignored;
  return weakly_canonical(top, ignored);
}

absl::Time Git::TimeOfClone() const {
  // Where a file system records no creation, only a folder that git seldom touches tells. A worktree has
  // none.
  const std::filesystem::path settled = Top() / ".git/objects/info";
  return TimesOfFile(Exists(settled) ? settled : Top() / ".git").created;
}

absl::StatusOr<std::vector<std::string>> Git::CommittedSince(absl::Time time) const {
  for (const std::string& choice :
       {fmt::format("--min-age={}", absl::ToUnixSeconds(time)), std::string("--max-parents=0")}) {
    KG_ASSIGN_OR_RETURN(const std::string sha,
                        Run({"rev-list", "--first-parent", "--max-count=1", choice, head_, "--"}));
    if (!Trim(sha).empty()) return ChangedSince(std::string(Trim(sha)));
  }
  return std::vector<std::string>();
}

absl::Status Git::ReadStatus(WorkTree& tree) const {
  KG_ASSIGN_OR_RETURN(const std::string output,
                      Run({"status", "--porcelain=v2", "-z", "--branch", "--ahead-behind", "--no-renames",
                           "--untracked-files=no", "--ignore-submodules=untracked"}));
  for (const std::string_view record : RecordsOf(output)) {
    if (record.starts_with("# branch.head ") && !record.ends_with(" (detached)"))
      tree.branch = AfterFields(record, 2);
    if (record.starts_with("# branch.ab ")) tree.is_ahead = !AfterFields(record, 2).starts_with("+0 ");
    if (!record.starts_with("1 ") && !record.starts_with("u ")) continue;
    const bool is_submodule = AfterFields(record, 2).starts_with('S');
    tree.changed.push_back(Local(AfterFields(record, record.starts_with('1') ? 8 : 10)) +
                           (is_submodule ? "/" : ""));
  }
  return absl::OkStatus();
}

// Each record is "TAG MODE ID STAGE", a tab and the path.
absl::Status Git::ReadIndex(WorkTree& tree, std::vector<std::string>& unwatched) const {
  KG_ASSIGN_OR_RETURN(const std::string output,
                      Run({"ls-files", "--stage", "-v", "-z", "--full-name", ":/"}));
  for (const std::string_view record : RecordsOf(output)) {
    const size_t tab = record.find('\t');
    const std::string_view id = record.substr(2, tab - 4);
    TrackedFile file{Local(record.substr(tab + 1)), std::string(id)};
    if (id.starts_with(kSubmoduleMode)) file.path += '/';
    // A sparse checkout lacks files on purpose.
    if (record.front() != 'H' && (record.front() == 'h' || Exists(folder_ / file.path)))
      unwatched.push_back(file.path);
    if (tree.tracked.empty() || tree.tracked.back().path != file.path)
      tree.tracked.push_back(std::move(file));
  }
  if (!std::ranges::is_sorted(tree.tracked)) std::ranges::sort(tree.tracked);
  return absl::OkStatus();
}

absl::StatusOr<WorkTree> Git::ReadWorkTree() const {
  WorkTree tree;
  std::vector<std::string> unwatched;
  auto status = std::async(std::launch::async, [&] { return ReadStatus(tree); });
  const absl::Status index = ReadIndex(tree, unwatched);
  KG_RETURN_IF_ERROR(status.get());
  KG_RETURN_IF_ERROR(index);
  // `git status` does not look at files that are marked assume-unchanged or skip-worktree.
  KG_ASSIGN_OR_RETURN(const std::vector<TrackedFile> present, Identify(unwatched));
  for (const TrackedFile& file : present) {
    if (file != *tree.Find(file.path)) tree.changed.push_back(file.path);
  }
  return tree;
}

absl::StatusOr<std::string> Git::IdOfSubmodule(const std::string& path) const {
  if (!Exists(folder_ / path / ".git")) return "";
  const Git inner(folder_ / path);
  KG_ASSIGN_OR_RETURN(const std::string head, inner.Run({"rev-parse", "HEAD"}));
  KG_ASSIGN_OR_RETURN(const std::string changes,
                      inner.Run({"diff", "--binary", "--no-ext-diff", "--no-textconv", "--submodule=diff",
                                 "--ignore-submodules=untracked", "HEAD"}));
  return fmt::format("{} {}{}", kSubmoduleMode, Trim(head), changes.empty() ? "" : "+" + Sha256(changes));
}

absl::StatusOr<std::vector<TrackedFile>> Git::Identify(std::span<const std::string> paths) const {
  using std::filesystem::perms;
  std::vector<TrackedFile> files;
  std::vector<std::string> regular;
  std::vector<size_t> places;
  for (const std::string& path : paths) {
    TrackedFile& file = files.emplace_back(TrackedFile{path});
    std::error_code ignored;
    const std::filesystem::file_status status = std::filesystem::status(folder_ / path, ignored);
    if (path.ends_with('/')) {
      KG_ASSIGN_OR_RETURN(file.id, IdOfSubmodule(path));
    } else if (is_regular_file(status)) {
      file.id = (status.permissions() & perms::owner_exec) == perms::none ? "100644 " : "100755 ";
      regular.push_back(path);
      places.push_back(files.size() - 1);
    } else {
      file.id = read_symlink(folder_ / path, ignored);
    }
  }
  KG_ASSIGN_OR_RETURN(const std::string output, RunOn({"hash-object"}, regular));
  const std::vector<std::string_view> ids = Lines(output);
  for (size_t i = 0; i < std::min(places.size(), ids.size()); ++i) files[places[i]].id += ids[i];
  return files;
}

absl::StatusOr<std::vector<std::string>> Git::Untracked(std::span<const std::string> paths,
                                                        const WorkTree& tree) const {
  std::map<std::string, std::vector<std::string>> by_submodule;
  for (const std::string& path : paths) {
    // Git knows a file by its real name, and not by one that leads through a link.
    std::error_code error;
    const std::string real = relative(folder_ / path, folder_, error);
    const bool is_inside =
        !error && !(prefix_ / std::filesystem::path(real)).lexically_normal().native().starts_with("../");
    if (!is_inside || tree.Find(real) != nullptr) continue;
    const TrackedFile* submodule = tree.SubmoduleOf(real);
    const std::string within = submodule == nullptr ? "" : submodule->path;
    by_submodule[within].push_back(real.substr(within.size()));
  }
  std::vector<std::string> untracked;
  for (const auto& [within, inner] : by_submodule) {
    KG_ASSIGN_OR_RETURN(
        const std::string output,
        Git(folder_ / within).RunOn({"ls-files", "-z", "--others", "--exclude-standard"}, inner));
    for (const std::string_view path : RecordsOf(output)) untracked.push_back(within + std::string(path));
  }
  return untracked;
}

}  // namespace kernelgraph::ontology
