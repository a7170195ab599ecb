#include "cli/run/source_watch.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/file_times.h"
#include "base/files.h"
#include "kernels/signature/compiled_files.h"
#include "kernels/signature/linkage.h"
#include "ontology/declarations/dependencies.h"
#include "ontology/formats/functions.h"

namespace kernelgraph::cli {
namespace {

bool IsCMakeList(const std::filesystem::path& path) { return path.filename() == "CMakeLists.txt"; }

// The root if there is none.
std::filesystem::path CMakeFolderOf(const std::filesystem::path& program, const std::filesystem::path& root) {
  std::filesystem::path build = program.parent_path();
  while (build != root && !Exists(build / "CMakeCache.txt")) build = build.parent_path();
  return build;
}

// When each object file of its build folder was made, by its name without `.o`.
std::map<std::string, absl::Time> ObjectsAround(const std::filesystem::path& program,
                                                const std::filesystem::path& root) {
  const std::filesystem::path build = CMakeFolderOf(program, root);
  const bool is_cmakes = Exists(build / "CMakeCache.txt");
  std::map<std::string, absl::Time> objects;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(is_cmakes ? build : program.parent_path(), error),
       end;
       !error && entry != end; entry.increment(error)) {
    if (!is_cmakes) entry.disable_recursion_pending();
    if (entry->path().extension() != ".o") continue;
    absl::Time& made = objects[entry->path().stem()];
    made = std::max(made, TimesOfFile(entry->path()).made());
  }
  return objects;
}

// A source of that name may be another's, such as a dependency's util.cc.
bool MayBePartOf(const std::string& source, const kernels::CompiledFiles& compiled) {
  const std::set<std::string> exported = kernels::LinkageOf(source).exported;
  return exported.empty() || compiled.functions.empty() ||
         std::ranges::any_of(exported, [&](const std::string& name) {
           return compiled.functions.find(name) != std::string::npos;
         });
}

// An installed program may be anybody's, so a namesake of the source and one common name are not enough.
bool IsSurelyPartOf(const std::string& source, const kernels::CompiledFiles& compiled) {
  std::set<std::string> names = kernels::LinkageOf(source).exported;
  std::erase_if(
      names, [](const std::string& name) { return name == "main" || name.find("::") != std::string::npos; });
  const std::string& symbols = compiled.functions;
  const auto is_defined = [&](const std::string& name) {
    return symbols.find(fmt::format("{}{}", name.size(), name)) != std::string::npos ||
           symbols.find(fmt::format(" {} ", name)) != std::string::npos || symbols.ends_with(' ' + name);
  };
  return 2 * std::ranges::count_if(names, is_defined) > std::ssize(names);
}

// Their symbols take long to read.
bool IsOfLargePackage(const std::filesystem::path& program) {
  return RE2::PartialMatch(program.native(), "-packages/(torch|triton|nvidia|jaxlib|numpy)/");
}

}  // namespace

SourceWatch::SourceWatch(const ontology::Checkout& checkout)
    : git_(checkout.git), uncommitted_(checkout.changed) {
  std::vector<std::filesystem::path> files;
  if (checkout.git) {
    std::error_code ignored;
    root_ = canonical(checkout.git->folder(), ignored);
    const ontology::WorkTree tree = checkout.git->ReadWorkTree().value_or(ontology::WorkTree());
    for (const auto& [path, id] : tree.tracked) {
      if (!(ontology::IsOfCFamily(path) || path.ends_with(".py") || IsCMakeList(path)) ||
          ontology::IsUnrelatedFile(checkout.unrelated_files, path))
        continue;
      paths_.push_back(path);
      files.push_back((root_ / path).lexically_normal());
    }
  }
  writes_.emplace(files);
}

std::vector<std::string> SourceWatch::Rewritten() {
  Drain();
  std::vector<std::string> paths;
  for (const auto& [file, counts] : writes_->counts()) {
    if (counts.versions > 1) paths.push_back(file.lexically_relative(root_));
  }
  return paths;
}

std::string SourceWatch::FindOutdated(const std::set<std::filesystem::path>& programs) const {
  absl::Time last_edit = absl::InfinitePast();
  for (const std::string& path : paths_) last_edit = std::max(last_edit, TimeOfEdit(root_ / path));
  for (const std::filesystem::path& given : programs) {
    std::error_code ignored;
    const std::filesystem::path program = canonical(given, ignored);
    const absl::Time built = TimesOfFile(program).made();
    if (!is_regular_file(program, ignored) || last_edit <= built || IsOfLargePackage(program)) continue;
    const bool is_built_here = IsWithin(program, root_) && std::ranges::count(program, "site-packages") == 0;
    const std::optional<std::string> source =
        is_built_here ? NewerSourceOf(program, built) : NewerSourceOfInstalled(program, built);
    if (source) {
      return fmt::format("{}, which is older than {}",
                         (IsWithin(program, root_) ? program.lexically_relative(root_) : program).native(),
                         *source);
    }
  }
  return "";
}

std::optional<std::string> SourceWatch::NewerSourceOfInstalled(const std::filesystem::path& program,
                                                               absl::Time built) const {
  const kernels::CompiledFiles compiled = kernels::FilesCompiledInto(program);
  ontology::SourceFiles sources;
  for (const std::string& path : paths_) {
    if (!compiled.names.contains(path.substr(path.rfind('/') + 1))) continue;
    std::string source = ReadFile(root_ / path, ontology::kMaxDocumentBytes).value_or("");
    if (IsSurelyPartOf(source, compiled)) sources[path] = std::move(source);
  }
  if (sources.empty()) return std::nullopt;
  // One from an image may well be older than a fresh checkout of its very sources.
  std::vector<std::string> changed =
      built > git_->TimeOfClone() ? paths_ : git_->CommittedSince(built).value_or(paths_);
  changed.insert(changed.end(), uncommitted_.begin(), uncommitted_.end());
  return FindAmongIncludes(sources, [&](const std::string& path) {
    return built < TimeOfEdit(root_ / path) && std::ranges::count(changed, path) > 0;
  });
}

std::optional<std::string> SourceWatch::NewerCMakeListOf(const std::filesystem::path& program,
                                                         absl::Time built) const {
  const std::filesystem::path build = CMakeFolderOf(program, root_);
  const std::string cache = ReadFile(build / "CMakeCache.txt", ontology::kMaxDocumentBytes).value_or("");
  std::string home;
  if (!RE2::PartialMatch(cache, R"(\nCMAKE_HOME_DIRECTORY:INTERNAL=(.+))", &home)) return std::nullopt;
  // Every build renews this after such an edit, whether or not the program has to be linked again.
  const absl::Time configured = std::max(TimesOfFile(build / "CMakeFiles/cmake.check_cache").made(), built);
  for (const std::string& path : paths_) {
    const std::filesystem::path list = root_ / path;
    if (IsCMakeList(list) && IsWithin(list, home) && configured < TimeOfEdit(list) &&
        Exists(build / list.parent_path().lexically_relative(home) / "cmake_install.cmake"))
      return path;
  }
  return std::nullopt;
}

std::optional<std::string> SourceWatch::NewerSourceOf(const std::filesystem::path& program,
                                                      absl::Time built) const {
  if (std::optional<std::string> list = NewerCMakeListOf(program, built)) return list;
  const auto is_newer = [&](const std::string& path) { return built < TimeOfEdit(root_ / path); };
  kernels::CompiledFiles compiled = kernels::FilesCompiledInto(program);
  if (compiled.is_stripped) {
    // It may be made of any of them, so what counts is whether anything was compiled since the edit.
    const std::map<std::string, absl::Time> objects = ObjectsAround(program, root_);
    for (const auto& [name, made] : objects) built = std::max(built, made);
    for (const std::filesystem::path path : paths_) {
      if (ontology::IsCompiled(path) && (objects.contains(path.filename()) || objects.contains(path.stem())))
        compiled.names.insert(path.filename());
    }
  }
  std::map<std::string, ontology::SourceFiles> namesakes;
  for (const std::string& path : paths_) {
    const std::string name = path.substr(path.rfind('/') + 1);
    if (!compiled.names.contains(name)) continue;
    std::string source = ReadFile(root_ / path, ontology::kMaxDocumentBytes).value_or("");
    if (MayBePartOf(source, compiled)) namesakes[name][path] = std::move(source);
  }
  ontology::SourceFiles sources;
  for (auto& [name, files] : namesakes) {
    if (std::ranges::all_of(files, [&](const auto& file) { return is_newer(file.first); }))
      return files.begin()->first;
    if (files.size() == 1) sources.merge(files);
  }
  return FindAmongIncludes(sources, is_newer);
}

std::optional<std::string> SourceWatch::FindAmongIncludes(
    const ontology::SourceFiles& sources, absl::FunctionRef<bool(const std::string&)> fits) const {
  for (const auto& [path, text] : sources) {
    if (fits(path)) return path;
  }
  const ontology::IncludeSearch search{
      root_, [&] { return paths_; },
      [&](const std::string& path) { return std::ranges::binary_search(paths_, path); },
      /*only_certain=*/true};
  const ontology::IncludeGraph includes = FollowIncludes(sources, search);
  for (const auto& [path, file] : includes.files) {
    if (fits(path)) return path;
  }
  return std::nullopt;
}

}  // namespace kernelgraph::cli
