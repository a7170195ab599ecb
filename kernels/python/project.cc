#include "kernels/python/project.h"

#include <algorithm>

#include "base/files.h"
#include "base/strings.h"

namespace kernelgraph::kernels {
namespace {

// What these hold is not the project's, or differs between machines.
bool IsForeignFolder(const std::filesystem::path& folder) {
  const std::string name = folder.filename();
  if (name.starts_with('.') || name == "__pycache__") return true;
  constexpr auto kNames = std::to_array<std::string_view>({"build", "dist", "node_modules", "site-packages"});
  return (std::ranges::count(kNames, name) > 0 && !Exists(folder / "__init__.py")) || IsToolsFolder(folder);
}

bool IsData(const std::filesystem::path& file) {
  return std::ranges::count(kDataExtensions, file.extension().native()) > 0;
}

// Outside a package, a bare extension would take in results and receipts.
bool IsAskedData(const std::filesystem::path& file, const std::filesystem::path& asked, bool is_in_package) {
  const std::string ending = asked.filename();
  return IsData(file) && (is_in_package || !ending.starts_with('.')) && file.native().ends_with(ending) &&
         (!asked.has_parent_path() || IsWithin(file, asked.parent_path()));
}

// The folders on the way to the file that hold a module or package of this name.
std::vector<std::filesystem::path> FoldersAbove(std::string_view name, const std::filesystem::path& file) {
  std::vector<std::filesystem::path> folders;
  if (IsData(file) || file.native().find(name) == std::string::npos) return folders;
  std::filesystem::path folder;
  for (const std::filesystem::path& part : file) {
    if (Split(part.native(), '.')[0] == name) folders.push_back(folder);
    folder /= part;
  }
  return folders;
}

}  // namespace

std::filesystem::path CheckoutOfManifest(const std::filesystem::path& manifest) {
  std::filesystem::path checkout = manifest.parent_path();
  for (std::filesystem::path folder = checkout; folder.has_relative_path(); folder = folder.parent_path()) {
    if (Exists(folder / ".git") || Exists(folder / "kernelgraph.yaml")) checkout = folder;
    if (Exists(folder / ".git/HEAD")) break;
  }
  return checkout;
}

void PythonProject::List() {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path folder = weakly_canonical(absolute(manifest_, error).parent_path(), error);
  fs::path root = CheckoutOfManifest(folder / manifest_.filename());
  // A gate takes no file from outside the folder of its settings.
  for (fs::path above = folder; above != root; above = above.parent_path()) {
    if (!Exists(above / "kernelgraph.yaml")) continue;
    root = above;
    break;
  }
  place_ = folder.lexically_relative(root);
  files_.emplace();
  for (fs::recursive_directory_iterator entry(root, fs::directory_options::skip_permission_denied, error),
       end;
       !error && entry != end; entry.increment(error)) {
    const fs::path& path = entry->path();
    if (std::error_code ignored; entry->is_directory(ignored)) {
      if (IsForeignFolder(path)) entry.disable_recursion_pending();
    } else if (path.native().ends_with(".py") || path.native().ends_with(".so") || IsData(path)) {
      files_->insert(path.lexically_relative(root));
    }
  }
}

absl::StatusOr<std::string> PythonProject::Answer(std::string_view question) {
  if (!files_) List();
  if (question == kPlaceOfManifest) return place_.string();
  const auto is_package = [&](const std::filesystem::path& folder) {
    return !folder.empty() && files_->contains(folder / "__init__.py");
  };
  std::set<std::string> lines;
  for (const std::filesystem::path& file : *files_) {
    if (question == kExtensionModules && file.extension() == ".so") lines.insert(file);
    if (question.starts_with(kSourcesInFolder) && file.extension() == ".py") {
      const std::filesystem::path folder = question.substr(kSourcesInFolder.size());
      if (file.parent_path() == folder || (is_package(folder) && IsWithin(file, folder))) lines.insert(file);
    }
    if (question.starts_with(kDataInFolder)) {
      const std::filesystem::path asked = question.substr(kDataInFolder.size());
      if (IsAskedData(file, asked, is_package(asked.parent_path()))) lines.insert(file);
    }
    if (!question.starts_with(kFoldersWithModule)) continue;
    for (const std::filesystem::path& folder :
         FoldersAbove(question.substr(kFoldersWithModule.size()), file)) {
      if (!is_package(folder)) lines.insert(folder / ".");
    }
  }
  if (lines.empty()) return absl::NotFoundError(std::string(question));
  return Join(lines, "\n");
}

}  // namespace kernelgraph::kernels
