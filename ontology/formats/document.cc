#include "ontology/formats/document.h"

#include <algorithm>

#include "base/files.h"
#include "base/problem.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "kernels/contract/contract.h"

namespace kernelgraph::ontology {

absl::Status CheckName(std::string_view name) {
  if (name.size() > kMaxNameBytes)
    return InvalidArgument("its name has more than {}", Counted(kMaxNameBytes, "byte"));
  if (!IsUtf8(name)) return InvalidArgument("its name is not UTF-8");
  const std::vector<std::string_view> parts = Split(name, '/');
  if (std::ranges::any_of(
          parts, [](std::string_view part) { return part.empty() || part == "." || part == ".."; })) {
    return InvalidArgument("its name has to be a relative path without `.` or `..`");
  }
  return absl::OkStatus();
}

absl::StatusOr<DocumentKind> KindOf(std::string_view name) {
  KG_RETURN_IF_ERROR(CheckName(name));
  const std::string_view file = name.substr(name.rfind('/') + 1);
  if (name == kTrackedFilesName) return DocumentKind::kTrackedFiles;
  if (file == "REQUIRED_HOSTS") return DocumentKind::kRequiredHosts;
  if (file == "EXEMPTION") return DocumentKind::kExemption;
  if (file == "EXPECTED_KERNELS") return DocumentKind::kExpectedKernels;
  if (file == "kernel.json") return DocumentKind::kKernelManifest;
  if (std::ranges::count(kSettingsNames, file) > 0) return DocumentKind::kSettings;
  if (file.ends_with(".probe.yaml") || file.ends_with(".probe.yml")) return DocumentKind::kProbeManifest;
  if (file.ends_with(kernels::kContractSuffix)) return DocumentKind::kContracts;
  const std::string lower = AsciiLower(file);
  if (lower.ends_with(".nt") || lower.ends_with(".ttl")) return DocumentKind::kRdf;
  if (lower.ends_with(".json")) return DocumentKind::kReceipts;
  return InvalidArgument(
      "not a document that kernelgraph reads: those are *.json, *.nt, *.ttl, *.probe.yaml, *.fkc.md, "
      "kernelgraph.yaml, REQUIRED_HOSTS, EXEMPTION and EXPECTED_KERNELS");
}

std::string PathOfDependency(std::string_view document, const std::string& dependency) {
  const bool is_probe = KindOf(document).value_or(DocumentKind::kReceipts) == DocumentKind::kProbeManifest;
  return Beside(is_probe ? document : "", dependency);
}

absl::Status CheckDependencies(const Document& document) {
  for (const auto& [name, bytes] : document.dependencies) {
    if (!IsUtf8(name)) {
      return InputError(document.name, {},
                        fmt::format("depends on {}, whose name is not UTF-8", Quoted(Printable(name))));
    }
    const std::filesystem::path path = PathOfDependency(document.name, name);
    if (path.empty() || path.is_absolute() || *path.begin() == "..") {
      return InputError(
          document.name, {},
          fmt::format("depends on {}, which is not inside the tree; name a folder that holds both",
                      Quoted(Printable(name))));
    }
  }
  return absl::OkStatus();
}

bool IsDeclaration(std::string_view name) {
  return KindOf(name).value_or(DocumentKind::kReceipts) != DocumentKind::kReceipts;
}

std::string FolderName(std::string_view name) {
  const std::vector<std::string_view> parts = Split(name, '/');
  return parts.size() < 2 ? "" : std::string(parts[parts.size() - 2]);
}

}  // namespace kernelgraph::ontology
