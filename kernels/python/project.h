// Where a project keeps its Python modules.
//
// A manifest's reader can only ask for files by name, and a server or a worker has only the answers that a
// client got. So each question about the project's folders is the name of a file that no checkout has.
#pragma once

#include <absl/status/statusor.h>

#include <array>
#include <filesystem>
#include <optional>
#include <set>
#include <string>

namespace kernelgraph::kernels {

// Each answer has a line for each path, which is from the project's root.
inline constexpr std::string_view kProjectQuestion = ".git/python/";
inline constexpr std::string_view kPlaceOfManifest = ".git/python/place";   // its folder
inline constexpr std::string_view kExtensionModules = ".git/python/built";  // all files of *.so
// Followed by a name: the folders that hold a module or package of that name, and are no packages themselves.
inline constexpr std::string_view kFoldersWithModule = ".git/python/folders-with/";
// Followed by a folder: the sources in it, and if it is a package those beneath it too.
inline constexpr std::string_view kSourcesInFolder = ".git/python/sources-in/";
// Followed by FOLDER/ENDING: the files beneath the folder whose names end so.
inline constexpr std::string_view kDataInFolder = ".git/python/data-in/";

// Of the files that a module may read by their place beside it.
inline constexpr auto kDataExtensions = std::to_array<std::string_view>(
    {".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".txt", ".csv", ".npy", ".npz", ".pt", ".pkl"});

// The work tree that holds a manifest, with any that it is a submodule of. Without git, the folder of its
// settings, or else its own. Both paths are absolute.
std::filesystem::path CheckoutOfManifest(const std::filesystem::path& manifest);

// Lists the project at the first question that needs it.
class PythonProject {
 public:
  explicit PythonProject(std::filesystem::path manifest) : manifest_(std::move(manifest)) {}

  // NotFound if the answer has no line.
  absl::StatusOr<std::string> Answer(std::string_view question);

 private:
  void List();

  std::filesystem::path manifest_;
  std::filesystem::path place_;
  std::optional<std::set<std::filesystem::path>> files_;
};

}  // namespace kernelgraph::kernels
