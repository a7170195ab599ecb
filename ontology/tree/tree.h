// Finding the documents among a user's paths (see docs/documents.md for where each is looked for).
//
// Outside evidence/kernels, the search skips version control, `build`, `node_modules`, and folders that
// CMake, Cargo or venv made. It follows links to folders under `evidence`. A document's name is its path from
// the root. ROOT, ROOT/evidence and ROOT/evidence/kernels mean the same; a folder below those gives its own
// receipts and all of the root's declarations. A file that is named outright has to be a document by its name
// or a result file by its content, and brings no other with it.
#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/problem.h"
#include "ontology/formats/document.h"
#include "ontology/formats/includes.h"
#include "ontology/formats/settings.h"

namespace kernelgraph::ontology {

// A document on the disk, and how it is read with the files that it depends on.
struct DocumentFile {
  std::string name;
  std::filesystem::path path;
  std::filesystem::path root;  // what the name is relative to
  std::string host;            // if it was given as HOST=PATH

  // Reads it, and the files that it depends on. Without `search`, any file of the tree may be included.
  absl::StatusOr<Document> Load(const IncludeSearch* search = nullptr) const;
};

// Without the files that they depend on.
absl::StatusOr<Settings> LoadSettings(const DocumentFile& file);

// The shapes that settings name are documents too, wherever in the tree they lie. Broken settings and
// absent files are reported where all declarations are read.
std::vector<DocumentFile> ShapeFilesOf(const DocumentFile& settings_file);

struct FoundDocuments {
  // Sorted by name. Files of two trees may share one.
  std::vector<DocumentFile> files;
  // Folders that could not be listed, links to nothing, and misplaced declarations.
  std::vector<Problem> rejected;
  // Whether a tree brought declarations, and so all of them; single files may be only some.
  bool has_whole_set = false;
};

absl::Status NoDocumentsIn(const std::string& path);

// A path that does not exist is an error, and so is one of several that has no documents. Result files may be
// given as is said below. More than `most_files` are only good for counting.
absl::StatusOr<FoundDocuments> FindDocuments(std::span<const std::string> paths,
                                             size_t most_files = SIZE_MAX);

// The nearest kernelgraph.yaml at or above a path, up to the top of its git checkout.
std::optional<DocumentFile> FindSettingsAbove(const std::filesystem::path& path);

// The root of the tree that a path is in or stands for.
std::filesystem::path RootOf(const std::filesystem::path& path);
// That of the first of some paths that is in a project or a git checkout, or else the current folder.
std::filesystem::path FolderOf(std::span<const std::string> paths);

// Finding result files: HOST=FILE, HOST=FOLDER, HOST=PATTERN, and a folder that is no tree.
//
// In such a folder, every *.xml, *.json, *.jsonl and *.csv has to be understood: one that was passed over
// might be a shard that was cut off.
//
// Whether it is HOST=PATH. A file that exists under the whole name is just that file.
bool NamesHost(const std::string& given);

// It is an error if there are none.
absl::Status FindResultsOfHost(const std::string& given, std::vector<DocumentFile>& files);

// Adds nothing unless some file in the folder is a result file.
absl::Status FindResultsIfAny(const std::filesystem::path& folder, std::vector<DocumentFile>& files);

// By its ending and its content. The files of a run all are.
bool IsResultFile(const std::filesystem::path& path);

// The folder of a run, as `run --out` makes it. These are in run_folder.cc.
//
bool IsRunFolder(const std::filesystem::path& folder);

// Puts a run's record in the place of each of its files, which only count together and for the run's own
// host.
void JoinFilesOfRuns(std::vector<DocumentFile>& files);

// Reads the record's dependencies: the files that it names, and any other result files beside it.
absl::Status AddFilesOfRun(const std::filesystem::path& folder, Document& record);

// Makes it in `parent`, and returns its path.
absl::StatusOr<std::filesystem::path> WriteRunFolder(const Document& record,
                                                     const std::filesystem::path& parent);

}  // namespace kernelgraph::ontology
