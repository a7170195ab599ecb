#include "cli/run/source_watch.h"

#include <absl/time/clock.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/files.h"
#include "kernels/signature/compiled_files.h"
#include "ontology/declarations/dependencies.h"
#include "ontology/formats/functions.h"

namespace kernelgraph::cli {
namespace {

absl::Time TimeOfFile(const std::filesystem::path& path, timespec stat::*which) {
  struct stat about {};
  return stat(path.c_str(), &about) == 0 ? absl::TimeFromTimespec(about.*which) : absl::InfinitePast();
}

// Other people's sources may have the names of ours.
bool IsInstalled(const std::filesystem::path& program) {
  return std::ranges::count(program, "site-packages") > 0;
}

}  // namespace

SourceWatch::SourceWatch(const ontology::Checkout& checkout) {
  std::vector<std::filesystem::path> files;
  if (checkout.git) {
    std::error_code ignored;
    root_ = canonical(checkout.git->folder(), ignored);
    const ontology::WorkTree tree = checkout.git->ReadWorkTree().value_or(ontology::WorkTree());
    for (const auto& [path, id] : tree.tracked) {
      if (!(ontology::IsOfCFamily(path) || path.ends_with(".py")) ||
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
  for (const std::filesystem::path& given : programs) {
    std::error_code ignored;
    const std::filesystem::path program = canonical(given, ignored);
    // One from elsewhere, as from an image, may well be older than a fresh checkout of its very sources.
    if (paths_.empty() || !is_regular_file(program, ignored) || !IsWithin(program, root_) ||
        IsInstalled(program))
      continue;
    if (const std::optional<std::string> source = NewerSourceOf(program))
      return fmt::format("{}, which is older than {}", program.lexically_relative(root_).native(), *source);
  }
  return "";
}

std::optional<std::string> SourceWatch::NewerSourceOf(const std::filesystem::path& program) const {
  // When it came here. An archive of another job's build keeps the times at which its files were written.
  const absl::Time built = TimeOfFile(program, &stat::st_ctim);
  const absl::Time now = absl::Now();
  const auto is_newer = [&](const std::string& path) {
    const absl::Time edited = TimeOfFile(root_ / path, &stat::st_mtim);
    return built < edited && edited <= now;
  };
  const std::set<std::string> compiled = kernels::FilesCompiledInto(program);
  std::map<std::string, std::vector<std::string>> namesakes;
  for (const std::string& path : paths_) {
    if (const std::string name = path.substr(path.rfind('/') + 1); compiled.contains(name))
      namesakes[name].push_back(path);
  }
  if (namesakes.empty() || std::ranges::none_of(paths_, is_newer)) return std::nullopt;
  ontology::SourceFiles sources;
  for (const auto& [name, paths] : namesakes) {
    if (std::ranges::all_of(paths, is_newer)) return paths.front();
    if (paths.size() == 1)
      sources[paths.front()] = ReadFile(root_ / paths.front(), ontology::kMaxDocumentBytes).value_or("");
  }
  const ontology::IncludeSearch search{
      root_, [&] { return paths_; },
      [&](const std::string& path) { return std::ranges::binary_search(paths_, path); },
      /*only_certain=*/true};
  const ontology::IncludeGraph includes = FollowIncludes(sources, search);
  for (const auto& [path, file] : includes.files) {
    if (is_newer(path)) return path;
  }
  return std::nullopt;
}

}  // namespace kernelgraph::cli
