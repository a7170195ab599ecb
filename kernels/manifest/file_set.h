// The files that a manifest depends on.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/yaml.h"

namespace kernelgraph::kernels {

inline constexpr size_t kMaxProbeFiles = 1000;
inline constexpr size_t kMaxProbeFileBytes = size_t{256} << 20;  // of all files together
inline constexpr size_t kMaxSourceBytes = size_t{16} << 20;

// Gives the bytes of a file, or NotFound. `path` is relative to the manifest's folder and in normal
// form, so it has `..` only at its start. Absent files are asked for in the search for an include.
// The message of any other error follows the file's name: "is not a regular file".
using FetchFile = std::function<absl::StatusOr<std::string>(const std::string& path)>;

// From the disk, for the manifest at this path. It answers the questions of python/project.h too.
FetchFile FilesBeside(const std::filesystem::path& manifest);

class FileSet {
 public:
  // By path from the manifest's folder. Sources are as DecodeSource() gives them.
  const std::map<std::string, std::string>& contents() const { return contents_; }

  // The path of a source, unless that is empty, and then those of all that it includes from this set.
  std::vector<std::string> Closure(const std::string& source) const;

  // Writes the files under `root`, and returns the folder that stands for the manifest's. That lies
  // deep enough for no `..` to leave `root`.
  absl::StatusOr<std::filesystem::path> WriteUnder(const std::filesystem::path& root) const;

  // These add the file that `name` names, and return its path. A source brings its includes, forced ones too,
  // which are sought beside it, under the -I folders of `options`, and beside the manifest.
  absl::StatusOr<std::string> AddBinary(const YamlNode& name, const FetchFile& fetch);
  absl::StatusOr<std::string> AddSource(const YamlNode& name, std::span<const std::string> options,
                                        const FetchFile& fetch);
  // Adds the file at `path`, which is in normal form, and says whether there is one. Errors are put at
  // `place`.
  absl::StatusOr<bool> AddIfPresent(const std::string& path, const YamlNode& place, const FetchFile& fetch);
  // Makes an added file read like a source, if its name or its `#!` shows that it is text.
  absl::Status DecodeIfScript(const std::string& path);
  // Makes a file part of the closure of a source. Both have been added.
  void AddUse(const std::string& source, const std::string& path);
  // The manifest's folder, from its project's root. The folders that WriteUnder() makes keep those names,
  // which may be those of Python packages.
  void SetPlace(std::filesystem::path place) { place_ = std::move(place); }

  // Whether a file includes or imports one that is neither here nor part of a toolchain.
  bool uses_installed() const { return uses_installed_; }
  void NoteUseOfInstalled() { uses_installed_ = true; }

 private:
  struct Search;

  absl::Status Fetch(const std::string& path, const FetchFile& fetch);
  absl::Status Follow(const std::string& path, Search& search);
  absl::Status FollowInclude(const std::string& from, const std::string& included,
                             std::span<const std::string> folders,
                             absl::FunctionRef<absl::Status(std::string_view)> reject, Search& search);

  std::map<std::string, std::string> contents_;
  std::multimap<std::string, std::string> includes_;
  std::filesystem::path place_;
  size_t total_bytes_ = 0;
  bool uses_installed_ = false;
};

// With line feeds, and as DecodeText() if it has a byte order mark. Other bytes are its compiler's to read.
absl::StatusOr<std::string> DecodeSource(std::string_view file, std::string_view bytes);

}  // namespace kernelgraph::kernels
