#include "kernels/manifest/python_files.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/files.h"
#include "base/status.h"
#include "base/strings.h"
#include "kernels/manifest/outside_sources.h"
#include "kernels/python/project.h"
#include "kernels/python/source.h"

namespace kernelgraph::kernels {
namespace {

// Its paths are absolute, in a made-up tree where the project has a root of a known name.
class ImportFollower {
 public:
  using Path = std::filesystem::path;

  ImportFollower(PythonCallable& callable, const YamlNode& place, const FetchFile& fetch, FileSet& files)
      : callable_(callable), place_(place), fetch_(fetch), files_(files) {
    for (const Path& folder : Ask(kPlaceOfManifest)) here_ = folder;
    files_.SetPlace(here_.lexically_relative(root_));
    extensions_ = Ask(kExtensionModules);
  }

  absl::StatusOr<std::string> Run(std::span<const std::string> more_sources) && {
    if (!callable_.file.empty()) AddScript(callable_.file);
    if (!callable_.module.empty()) AddModule(callable_.module, here_, /*is_named=*/true);
    const Path own = added_.empty() ? Path() : callable_.file.empty() ? added_.back() : added_.front();
    if (!callable_.module.empty()) NoteImport(callable_.module);
    if (std::string space;
        callable_.module == "torch" && RE2::PartialMatch(callable_.name, R"(^ops\.(\w+))", &space)) {
      AddModule(space, here_, /*is_named=*/true);
      if (callable_.imports.empty() && space != "aten") NoteImport(space);
    }
    for (const std::string& name : callable_.imports) {
      if (name.ends_with(".py")) {
        AddScript(name);
      } else {
        AddModule(name, here_, /*is_named=*/true);
        NoteImport(name);
      }
    }
    for (const std::string& path : more_sources) AddScript(path);
    // NOLINTNEXTLINE(modernize-loop-convert): it grows meanwhile.
    for (size_t next = 0; next < added_.size(); ++next) Follow(Path(added_[next]));
    KG_RETURN_IF_ERROR(status_);
    if (!std::ranges::includes(found_packages_, imported_packages_)) files_.NoteUseOfInstalled();
    if (added_.empty()) return "";
    std::string source = Relative(own.empty() ? added_.front() : own);
    for (const Path& file : added_) files_.AddUse(source, Relative(file));
    return source;
  }

 private:
  static Path Normal(const Path& path) {
    const Path normal = path.lexically_normal();
    return normal.has_filename() ? normal : normal.parent_path();
  }

  static std::string TopLevelOf(const std::string& module) { return module.substr(0, module.find('.')); }

  void NoteImport(const std::string& module) {
    if (!module.starts_with('.') && !IsOfFramework(TopLevelOf(module)))
      imported_packages_.insert(TopLevelOf(module));
  }

  std::string Relative(const Path& path) const { return path.lexically_relative(here_); }

  std::vector<Path> Ask(std::string_view question, const std::string& subject = "") {
    const auto [known, is_new] = answers_.try_emplace(std::string(question) + subject);
    const std::string answer = is_new ? fetch_(known->first).value_or("") : "";
    for (const std::string_view line : Lines(answer)) {
      // The answers come from a client, and the probe writes files by them.
      if (!line.empty() && IsWithin(Normal(root_ / line), root_))
        known->second.push_back(Normal(root_ / line));
    }
    return known->second;
  }

  // Gives whether it exists.
  bool Add(const Path& file) {
    const auto [known, is_new] = exists_.try_emplace(file);
    if (!is_new || !status_.ok()) return known->second;
    const absl::StatusOr<bool> exists = files_.AddIfPresent(Relative(file), place_, fetch_);
    status_.Update(exists.status());
    if (!exists.value_or(false)) return false;
    status_.Update(files_.DecodeIfScript(Relative(file)));
    added_.push_back(file);
    return known->second = true;
  }

  // The folder from which the file is imported. It adds the packages on the way.
  Path TopOf(const Path& file) {
    Path folder = file.parent_path();
    while (Add(folder / "__init__.py") && folder != root_ && folder.has_relative_path())
      folder = folder.parent_path();
    return folder;
  }

  void AddScript(const std::string& path) {
    if (Add(Normal(here_ / path))) TopOf(Normal(here_ / path));
  }

  // Gives whether the folder has any of the module's files.
  bool AddUnder(const Path& folder, const std::string& module) {
    bool has_any = false;
    for (const std::string& name : FilesOfModule(module)) {
      const Path file = Normal(folder / name);
      has_any |= Add(file);
      const std::string stem = (file.parent_path() / file.stem()).native() + '.';
      for (const Path& extension : extensions_)
        has_any |= extension.native().starts_with(stem) && Add(extension);
    }
    return has_any;
  }

  // Where a project's own packages usually are: at or above the manifest, perhaps in `src` or `python`.
  bool IsUsual(const Path& folder) const {
    const bool is_inner = folder.filename() == "src" || folder.filename() == "python";
    return IsWithin(here_, is_inner ? folder.parent_path() : folder);
  }

  // A namesake in another folder must not hide an installed package, so such a folder is searched last.
  void AddModule(const std::string& module, const Path& top, bool is_named = false) {
    std::vector<Path> folders = Ask(kFoldersWithModule, TopLevelOf(module));
    std::ranges::stable_sort(folders, std::greater(), [&](const Path& folder) {
      return IsUsual(folder) ? 1 + std::distance(folder.begin(), folder.end()) : 0;
    });
    folders.insert(folders.begin(), {top, here_});
    for (const Path& folder : folders) {
      if (!AddUnder(folder, module)) continue;
      const bool is_first = folder == top || IsUsual(folder) || (is_named && module != "torch");
      if (is_first || path_editors_.find(folder.filename().native()) != std::string::npos)
        found_packages_.insert(TopLevelOf(module));
      std::vector<std::string>& searched = is_first ? callable_.first_folders : callable_.last_folders;
      if (std::ranges::count(searched, Relative(folder)) == 0) searched.push_back(Relative(folder));
      if (is_first && path_editors_.empty()) return;
    }
  }

  void Follow(const Path& file) {
    if (!status_.ok() || file.extension() != ".py") return;
    const std::string& text = files_.contents().at(Relative(file));
    const Path top = TopOf(file);
    if (RE2::PartialMatch(text, R"(\bsys\.path\b|\baddsitedir\b)")) path_editors_ += text;
    std::vector<std::string> modules = ImportsIn(text);
    for (const std::string& module : modules) NoteImport(module);
    if (LoadsModulesByName(text)) AddWhatMayBeLoaded(file, top, modules);
    if (RE2::PartialMatch(text, R"(\b(__file__|resources|get_data)\b)")) AddData(file, top);
    for (const std::string& module : modules) {
      if (module.starts_with('.')) {
        AddUnder(file.parent_path(), module);
      } else {
        AddModule(module, top);
      }
    }
  }

  // From the project's root: the outermost package of a file, or else its folder.
  Path PackageOf(const Path& file, const Path& top) const {
    const Path package = file.parent_path() == top ? top : top / *file.lexically_relative(top).begin();
    return package == root_ ? "" : package.lexically_relative(root_);
  }

  // Without its tuned configurations a module may fall back on others, and other code would be probed.
  void AddData(const Path& file, const Path& top) {
    static const RE2 ending(R"(([\w=,.-]*\.\w+)["'])", RE2::Latin1);
    std::string name;
    for (re2::StringPiece rest(files_.contents().at(Relative(file)));
         RE2::FindAndConsume(&rest, ending, &name);) {
      if (std::ranges::count(kDataExtensions, name.substr(name.rfind('.'))) == 0) continue;
      for (const Path& data : Ask(kDataInFolder, PackageOf(file, top) / name)) Add(data);
    }
  }

  // A computed name is most likely of the file's own package, or stands in a string.
  void AddWhatMayBeLoaded(const Path& file, const Path& top, std::vector<std::string>& modules) {
    static const RE2 by_literal(R"((?:import_module|__import__)\(\s*f?["'](\w+)["'.])", RE2::Latin1);
    std::string module;
    for (re2::StringPiece rest(files_.contents().at(Relative(file)));
         RE2::FindAndConsume(&rest, by_literal, &module);)
      NoteImport(module);
    for (const Path& source : Ask(kSourcesInFolder, PackageOf(file, top))) Add(source);
    for (const std::string& word : QuotedWordsIn(files_.contents().at(Relative(file)))) {
      const Path path = word;
      if (path.extension() == ".so") {
        for (const Path& extension : extensions_) {
          if (extension.filename() == path.filename()) Add(extension);
        }
      } else if (path.extension() == ".py") {
        for (const Path& folder : Ask(kFoldersWithModule, path.stem())) Add(folder / path.filename());
      } else if (word.find('/') == std::string::npos && !word.starts_with('.')) {
        modules.push_back(word);
      }
    }
  }

  PythonCallable& callable_;
  const YamlNode& place_;
  const FetchFile& fetch_;
  FileSet& files_;
  // Deep enough for a manifest's paths that leave the project.
  const Path root_ = "/_/_/_/_/_/_/_/_/_/_/_/_/_/_/_/_";
  Path here_ = root_;  // the manifest's folder
  std::map<std::string, std::vector<Path>> answers_;
  std::vector<Path> extensions_;
  std::map<Path, bool> exists_;
  std::vector<Path> added_;
  std::set<std::string> imported_packages_;
  std::set<std::string> found_packages_;  // in the project, where no installed one can come first
  // The text of the files that edit the search path. After those, any namesake may be the one that is
  // imported.
  std::string path_editors_;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<std::vector<std::string>> AddListedFiles(const YamlNode& owner, const FetchFile& fetch,
                                                        FileSet& files) {
  std::vector<std::string> sources;
  if (owner.Get("files") == nullptr) return sources;
  for (const YamlNode& name : owner.Get("files")->AsItems()) {
    KG_ASSIGN_OR_RETURN(const std::string path, files.AddBinary(name, fetch));
    KG_RETURN_IF_ERROR(files.DecodeIfScript(path));
    if (path.ends_with(".py")) sources.push_back(path);
  }
  return sources;
}

absl::StatusOr<std::string> AddImportedFiles(PythonCallable& callable,
                                             std::span<const std::string> more_sources, const YamlNode& place,
                                             const FetchFile& fetch, FileSet& files) {
  return ImportFollower(callable, place, fetch, files).Run(more_sources);
}

}  // namespace kernelgraph::kernels
