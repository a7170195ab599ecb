// A user's file as it came. Documents are the truth; all else is derived from them.
//
// Files are UTF-8, or UTF-16 or UTF-32 with a byte order mark, with any line endings. Errors have the form
// `file:line:column: cause`, and a fault of a whole file stands at 1:1.
#pragma once

#include <absl/status/statusor.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace kernelgraph::ontology {

// With its dependencies.
inline constexpr size_t kMaxDocumentBytes = size_t{128} << 20;
inline constexpr size_t kMaxNameBytes = 1024;

inline constexpr std::array<const char*, 2> kSettingsNames = {"kernelgraph.yaml", "kernelgraph.yml"};

// Three things that a client learns from its checkout travel as files. No checkout has a file of such a name.
inline constexpr std::string_view kTrackedFilesName = ".git/tracked-files";  // see tracked_files.h
inline constexpr std::string_view kIncludesName = ".git/includes";           // see includes.h
// With a result file: the paths of ChangeTimes::ChangedSince(), with a zero byte between each two.
inline constexpr std::string_view kChangedSinceName = ".git/changed-since";
inline bool IsLearnt(std::string_view name) { return name.starts_with(".git/"); }

struct Document {
  std::string name;  // its path from the root of its tree
  std::string bytes;
  // The files that it refers to and that exist, by the paths that it uses for them.
  std::map<std::string, std::string> dependencies;
};

// All but receipts are declarations.
enum class DocumentKind : uint8_t {
  kRdf,
  kRequiredHosts,
  kExemption,
  kKernelManifest,
  kProbeManifest,
  kExpectedKernels,
  kSettings,
  kContracts,
  kTrackedFiles,
  kReceipts,
};

// That it is a plain relative path.
absl::Status CheckName(std::string_view name);

// Goes by the last part of the name, which CheckName() has to accept. A result file may have any name, and is
// told by its content (see evidence_reader.h).
absl::StatusOr<DocumentKind> KindOf(std::string_view name);

// From the root. A probe manifest names files from its own folder, and other documents from the root.
std::string PathOfDependency(std::string_view document, const std::string& dependency);

// That each dependency lies inside the tree, as it has to before it leaves this machine.
absl::Status CheckDependencies(const Document& document);

bool IsDeclaration(std::string_view name);

// "NAME" for "evidence/kernels/NAME/EXEMPTION"; empty at the root.
std::string FolderName(std::string_view name);

}  // namespace kernelgraph::ontology
