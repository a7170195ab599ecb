#include "kernels/command/imports.h"

#include <algorithm>

#include "base/files.h"
#include "kernels/python/project.h"

namespace kernelgraph::kernels {
namespace {

std::filesystem::path RealPath(const std::filesystem::path& path) {
  std::error_code ignored;
  return weakly_canonical(absolute(path, ignored), ignored);
}

// From the innermost, and without the root.
std::vector<std::filesystem::path> FoldersAbove(const std::filesystem::path& file) {
  std::vector<std::filesystem::path> folders;
  for (std::filesystem::path folder = file.parent_path(); folder.has_relative_path();
       folder = folder.parent_path())
    folders.push_back(folder);
  return folders;
}

// Where the manifest is on this machine. A worker knows it only by its name in a checkout, and the import may
// be from a clone of that.
std::optional<std::filesystem::path> ManifestOnDisk(const Manifest& manifest,
                                                    const std::filesystem::path& import) {
  if (Exists(manifest.name)) return RealPath(manifest.name);
  for (const std::filesystem::path& folder : FoldersAbove(import)) {
    if (Exists(folder / manifest.name)) return folder / manifest.name;
  }
  return std::nullopt;
}

// As by `pip install --target`, which lists what it has put there.
bool IsInstalled(const std::filesystem::path& import) {
  constexpr size_t kMaxRecordBytes = size_t{16} << 20;
  for (const std::filesystem::path& folder : FoldersAbove(import)) {
    std::error_code error;
    for (std::filesystem::directory_iterator each(folder, error), end; !error && each != end;
         each.increment(error)) {
      if (each->path().extension() != ".dist-info") continue;
      const std::string record = "\n" + ReadFile(each->path() / "RECORD", kMaxRecordBytes).value_or("");
      if (record.find("\n" + import.lexically_relative(folder).string() + ",") != std::string::npos)
        return true;
    }
  }
  return false;
}

// A receipt of a command with an absolute path is not reused as it is.
bool IsNamedOrCovered(const Manifest& manifest, const std::filesystem::path& folder,
                      const std::filesystem::path& import) {
  const auto is_it = [&](const std::string& path) { return RealPath(folder / path) == import; };
  const auto names_it = [&](const std::string& word) { return word.starts_with('/') && is_it(word); };
  const auto covers_it = [&](const auto& file) {
    if (!is_it(file.first)) return false;
    // The manifest may be of another commit than the one that is checked out.
    const std::string bytes = ReadFile(import, kMaxProbeFileBytes).value_or("");
    return bytes == file.second || DecodeSource(file.first, bytes).value_or(bytes) == file.second;
  };
  return std::ranges::any_of(manifest.files.contents(), covers_it) ||
         std::ranges::any_of(manifest.reference_command, names_it) ||
         std::ranges::any_of(manifest.generator_command, names_it);
}

}  // namespace

std::vector<std::string> UncoveredImports(const Manifest& manifest,
                                          const std::set<std::filesystem::path>& imports,
                                          const std::filesystem::path& scratch) {
  std::vector<std::string> uncovered;
  for (const std::filesystem::path& named : imports) {
    const std::filesystem::path import = RealPath(named);
    if (std::error_code ignored; !is_regular_file(import, ignored) || IsWithin(import, RealPath(scratch)))
      continue;
    const std::optional<std::filesystem::path> here = ManifestOnDisk(manifest, import);
    if (!here || !IsWithin(import, CheckoutOfManifest(*here))) continue;
    if (IsNamedOrCovered(manifest, here->parent_path(), import) || IsInstalled(import)) continue;
    uncovered.push_back(import.lexically_relative(here->parent_path()));
  }
  return uncovered;
}

}  // namespace kernelgraph::kernels
