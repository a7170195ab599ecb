#include "ontology/formats/probe_manifest.h"

#include "base/status.h"
#include "base/string_map.h"
#include "kernels/manifest/manifest.h"

namespace kernelgraph::ontology {

absl::StatusOr<Kernel> ReadProbeManifest(const Document& document) {
  const auto fetch = [&](const std::string& path) -> absl::StatusOr<std::string> {
    const std::string* bytes = FindOrNull(document.dependencies, path);
    if (bytes == nullptr) return absl::NotFoundError(path);
    return *bytes;
  };
  KG_ASSIGN_OR_RETURN(kernels::Manifest probe, kernels::ReadManifest(document.name, document.bytes, fetch));
  Kernel kernel =
      Kernel::Of({.name = probe.kernel, .reference = probe.reference ? probe.kernel + "_reference" : ""});
  // The manifest says what is to be proven. Settings may still ask for either.
  if (!probe.reference) kernel.checks.erase(Check::kReference);
  if (!probe.timing) kernel.checks.erase(Check::kTiming);
  kernel.hosts = {probe.hosts.begin(), probe.hosts.end()};
  kernel.tags = {probe.tags.begin(), probe.tags.end()};
  kernel.authoring = probe.is_python() ? "python" : NameOf(probe.implementations.begin()->first);
  kernel.revision = probe.revision;
  kernel.has_outside_sources = probe.has_outside_sources;
  kernel.probe = std::make_shared<kernels::Manifest>(std::move(probe));
  return kernel;
}

absl::Status CollectProbeFiles(Document& document, const kernels::FetchFile& fetch) {
  bool unreadable = false;
  const auto record = [&](const std::string& path) {
    absl::StatusOr<std::string> bytes = fetch(path);
    if (bytes.ok()) document.dependencies[path] = *bytes;
    unreadable = unreadable || !(bytes.ok() || absl::IsNotFound(bytes.status()));
    return bytes;
  };
  const absl::Status read = kernels::ReadManifest(document.name, document.bytes, record).status();
  return unreadable ? read : absl::OkStatus();
}

}  // namespace kernelgraph::ontology
