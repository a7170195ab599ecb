#include "kernels/manifest/file_set.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/files.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "kernels/backends/shared/compile_cache.h"
#include "kernels/manifest/outside_sources.h"
#include "kernels/python/project.h"
#include "kernels/signature/tokens.h"

namespace kernelgraph::kernels {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<std::string> RelativePath(const YamlNode& name) {
  KG_ASSIGN_OR_RETURN(const std::string text, name.AsText());
  if (fs::path(text).is_absolute())
    return name.ErrorHere("a path has to be relative to the manifest's folder");
  // Sources reach their compiler through an #include.
  if (std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; })) {
    return name.ErrorHere("a path cannot hold a quote, a backslash or a control character");
  }
  return fs::path(text).lexically_normal().string();
}

absl::Status AtName(const absl::Status& status, const YamlNode& name) {
  return status.ok() ? status : name.ErrorHere("{} {}", Quoted(name.text()), MessageOf(status));
}

}  // namespace

struct FileSet::Search {
  const FetchFile& fetch;
  fs::path manifest_folder;
  std::vector<std::string> folders;
  std::set<std::string> followed;
};

FetchFile FilesBeside(const fs::path& manifest) {
  return [folder = manifest.parent_path(), project = std::make_shared<PythonProject>(manifest)](
             const std::string& relative) -> absl::StatusOr<std::string> {
    if (relative.starts_with(kProjectQuestion)) return project->Answer(relative);
    const fs::path file = folder / relative;
    std::error_code ignored;
    if (!exists(file, ignored) || is_directory(file, ignored)) return absl::NotFoundError(relative);
    return ReadFile(file, kMaxProbeFileBytes);
  };
}

std::vector<std::string> FileSet::Closure(const std::string& source) const {
  if (source.empty()) return {};
  std::vector<std::string> paths = {source};
  for (size_t next = 0; next < paths.size(); ++next) {
    for (auto [edge, end] = includes_.equal_range(paths[next]); edge != end; ++edge) {
      if (std::ranges::count(paths, edge->second) == 0) paths.push_back(edge->second);
    }
  }
  return paths;
}

absl::StatusOr<fs::path> FileSet::WriteUnder(const fs::path& root) const {
  ptrdiff_t depth = 0;
  for (const auto& [path, bytes] : contents_)
    depth = std::max(depth, std::ranges::count(fs::path(path), ".."));
  fs::path folder = root;
  for (ptrdiff_t level = 0; level <= depth; ++level) folder /= "_";
  if (!place_.empty() && place_ != ".") folder /= place_;
  std::error_code ignored;  // ReplaceFile() then fails, and says why.
  fs::create_directories(folder, ignored);
  for (const auto& [path, bytes] : contents_) {
    const fs::path target = (folder / path).lexically_normal();
    fs::create_directories(target.parent_path(), ignored);
    KG_RETURN_IF_ERROR(ReplaceFile(target, bytes));
  }
  return folder;
}

absl::StatusOr<std::string> FileSet::AddBinary(const YamlNode& name, const FetchFile& fetch) {
  KG_ASSIGN_OR_RETURN(std::string path, RelativePath(name));
  KG_RETURN_IF_ERROR(AtName(Fetch(path, fetch), name));
  return path;
}

absl::StatusOr<std::string> FileSet::AddSource(const YamlNode& name, std::span<const std::string> options,
                                               const FetchFile& fetch) {
  KG_ASSIGN_OR_RETURN(std::string path, AddBinary(name, fetch));
  Search search{fetch, fs::path(name.ProblemHere("").file).parent_path(), IncludeFolders(options)};
  std::erase_if(search.folders, [](const std::string& folder) { return folder.starts_with('/'); });
  search.folders.emplace_back(".");
  KG_RETURN_IF_ERROR(Follow(path, search));
  for (const std::string& forced : ForcedIncludes(options)) {
    // As compilers do, from their working folder first. An absolute one is the host's.
    std::vector<std::string> folders = search.folders;
    folders.insert(folders.begin(), ".");
    const auto reject = [&](std::string_view cause) {
      return name.ErrorHere("{} {}", Quoted(forced), cause);
    };
    if (!forced.starts_with('/')) KG_RETURN_IF_ERROR(FollowInclude(path, forced, folders, reject, search));
  }
  return path;
}

absl::StatusOr<bool> FileSet::AddIfPresent(const std::string& path, const YamlNode& place,
                                           const FetchFile& fetch) {
  const absl::Status fetched = Fetch(path, fetch);
  if (fetched.ok() || absl::IsNotFound(fetched)) return fetched.ok();
  return place.ErrorHere("{} {}", Quoted(path), MessageOf(fetched));
}

absl::Status FileSet::DecodeIfScript(const std::string& path) {
  std::string& bytes = contents_.at(path);
  if (!bytes.starts_with("#!") && !RE2::PartialMatch(path, R"(\.(py|sh|jl|[rR]|m?js|rb|pl|lua)$)"))
    return absl::OkStatus();
  KG_ASSIGN_OR_RETURN(bytes, DecodeSource(path, bytes));
  return absl::OkStatus();
}

void FileSet::AddUse(const std::string& source, const std::string& path) {
  const auto [first, last] = includes_.equal_range(source);
  if (std::none_of(first, last, [&](const auto& use) { return use.second == path; }))
    includes_.emplace(source, path);
}

absl::Status FileSet::Fetch(const std::string& path, const FetchFile& fetch) {
  if (contents_.contains(path)) return absl::OkStatus();
  absl::StatusOr<std::string> bytes = fetch(path);
  if (absl::IsNotFound(bytes.status())) return absl::NotFoundError("does not exist");
  KG_RETURN_IF_ERROR(bytes.status());
  total_bytes_ += bytes->size();
  if (contents_.size() == kMaxProbeFiles || total_bytes_ > kMaxProbeFileBytes) {
    return InvalidArgument("takes the probe past its limit of {} and {}", Counted(kMaxProbeFiles, "file"),
                           Counted(kMaxProbeFileBytes, "byte"));
  }
  contents_[path] = *std::move(bytes);
  return absl::OkStatus();
}

absl::Status FileSet::Follow(const std::string& path, Search& search) {
  if (!search.followed.insert(path).second) return absl::OkStatus();
  const std::string file = (search.manifest_folder / path).lexically_normal();
  std::string& text = contents_[path];
  if (text.size() > kMaxSourceBytes) {
    return InputError(file, {}, "a source of more than {}", Counted(kMaxSourceBytes, "byte"));
  }
  KG_ASSIGN_OR_RETURN(text, DecodeSource(file, text));
  for (const Include& include : IncludesIn(text)) {
    const auto reject = [&](std::string_view cause) {
      return InputError(file, PositionAt(text, include.offset), "{} {}", Quoted(include.path), cause);
    };
    if (include.path.starts_with('/')) return reject("is an absolute path, which no revision could cover");
    std::vector<std::string> folders = search.folders;
    if (include.quoted) folders.insert(folders.begin(), fs::path(path).parent_path());
    KG_RETURN_IF_ERROR(FollowInclude(path, include.path, folders, reject, search));
  }
  return absl::OkStatus();
}

// One that is nowhere is installed, or in a branch not taken, or the compiler's to report.
absl::Status FileSet::FollowInclude(const std::string& from, const std::string& included,
                                    std::span<const std::string> folders,
                                    absl::FunctionRef<absl::Status(std::string_view)> reject,
                                    Search& search) {
  for (const std::string& folder : folders) {
    const std::string candidate = (fs::path(folder) / included).lexically_normal();
    const absl::Status fetched = Fetch(candidate, search.fetch);
    if (absl::IsNotFound(fetched)) continue;
    if (!fetched.ok()) return reject(MessageOf(fetched));
    includes_.emplace(from, candidate);
    return Follow(candidate, search);
  }
  if (!IsOfToolchain(included)) NoteUseOfInstalled();
  return absl::OkStatus();
}

absl::StatusOr<std::string> DecodeSource(std::string_view file, std::string_view bytes) {
  if (!HasByteOrderMark(bytes)) return WithLineFeeds(bytes);
  KG_ASSIGN_OR_RETURN(const std::string text, DecodeText(file, bytes));
  return WithLineFeeds(text);
}

}  // namespace kernelgraph::kernels
