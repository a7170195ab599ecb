#include <algorithm>

#include "base/files.h"
#include "base/status.h"
#include "ontology/formats/apr/kernel_manifest.h"
#include "ontology/formats/links.h"
#include "ontology/formats/probe_manifest.h"
#include "ontology/formats/run_record.h"
#include "ontology/formats/sources.h"
#include "ontology/tree/tree.h"

namespace kernelgraph::ontology {
namespace {

namespace fs = std::filesystem;

// Absent if there is no such file inside the root: a document must not make us upload any other.
std::optional<std::string> ReadDependency(const fs::path& root, const std::string& name) {
  std::error_code error;
  const fs::path path = fs::canonical(root / name, error);
  if (error || !IsWithin(path, fs::canonical(root, error))) return std::nullopt;
  absl::StatusOr<std::string> bytes = ReadFile(path, kMaxDocumentBytes);
  return bytes.ok() ? std::optional(*std::move(bytes)) : std::nullopt;
}

std::vector<std::string> FilesUnder(const fs::path& root) {
  std::vector<std::string> paths;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(root, fs::directory_options::skip_permission_denied, error),
       end;
       !error && entry != end; entry.increment(error)) {
    std::error_code ignored;
    if (!entry->is_directory(ignored)) {
      paths.push_back(entry->path().lexically_relative(root));
    } else if (IsMadeByTools(entry->path()) || entry->path().filename() == "node_modules") {
      entry.disable_recursion_pending();
    }
  }
  return paths;
}

// Broken settings, and patterns that match nothing, are reported where all declarations are read.
absl::Status AddSources(const IncludeSearch& search, Document& document) {
  const absl::StatusOr<Settings> settings = ReadSettings(document);
  if (!settings.ok()) return absl::OkStatus();
  std::vector<std::string> patterns;
  for (const KernelSettings& entry : settings->kernels)
    std::ranges::copy(entry.results.sources, std::back_inserter(patterns));
  KG_ASSIGN_OR_RETURN(document.dependencies, CollectSources(search.root, patterns));
  IncludeGraph includes = FollowIncludes(document.dependencies, search);
  FollowLinks(document.dependencies, *settings, search, includes);
  if (!includes.files.empty()) document.dependencies[std::string(kIncludesName)] = includes.Serialized();

  patterns.clear();
  for (const KernelMention& pattern : settings->inventory) patterns.push_back(pattern.name);
  KG_ASSIGN_OR_RETURN(SourceFiles inventory, CollectSources(search.root, patterns));
  document.dependencies.merge(inventory);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Document> DocumentFile::Load(const IncludeSearch* search) const {
  KG_RETURN_IF_ERROR(CheckName(name));
  const DocumentKind kind = KindOf(name).value_or(DocumentKind::kReceipts);
  Document document{.name = name};
  KG_ASSIGN_OR_RETURN(document.bytes, ReadFile(path, kMaxDocumentBytes));
  if (IsRunRecord(name, document.bytes)) KG_RETURN_IF_ERROR(AddFilesOfRun(path.parent_path(), document));
  if (kind == DocumentKind::kProbeManifest) {
    KG_RETURN_IF_ERROR(CollectProbeFiles(document, kernels::FilesBeside(path)));
  }
  if (kind == DocumentKind::kSettings) {
    const IncludeSearch anywhere{root, [&] { return FilesUnder(root); },
                                 [](const std::string& /*path*/) { return true; }};
    KG_RETURN_IF_ERROR(AddSources(search == nullptr ? anywhere : *search, document));
  }
  if (kind != DocumentKind::kKernelManifest) return document;
  // A broken manifest is reported where all declarations are read.
  const std::string source = RustSourceOf(document);
  if (std::optional<std::string> bytes = source.empty() ? std::nullopt : ReadDependency(root, source))
    document.dependencies[source] = *std::move(bytes);
  return document;
}

absl::StatusOr<Settings> LoadSettings(const DocumentFile& file) {
  KG_ASSIGN_OR_RETURN(std::string bytes, ReadInput(file.name, file.path, kMaxDocumentBytes));
  return ReadSettings({file.name, std::move(bytes)});
}

std::vector<DocumentFile> ShapeFilesOf(const DocumentFile& settings_file) {
  const absl::StatusOr<Settings> settings = LoadSettings(settings_file);
  if (!settings.ok()) return {};
  std::vector<DocumentFile> files;
  for (const Settings::ShapeFile& shapes : settings->shapes) {
    const fs::path path = settings_file.root / shapes.name;
    if (ReadDependency(settings_file.root, shapes.name))
      files.push_back({shapes.name, path, settings_file.root});
  }
  return files;
}

}  // namespace kernelgraph::ontology
