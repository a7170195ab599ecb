// A manifest's `contract`, which decides its tolerance and determinism.
#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>

#include "kernels/contract/contract.h"
#include "kernels/manifest/manifest.h"

namespace kernelgraph::kernels {

class LinkedContract {
 public:
  // Sets `manifest.contract` and `manifest.deterministic`. Without the key it changes nothing, here or below.
  // The file is not among the manifest's, since its prose must not move the revision.
  static absl::StatusOr<LinkedContract> Read(const YamlNode& root, const FetchFile& fetch,
                                             Manifest& manifest);

  // The manifest's own, with the contract's bounds.
  Tolerance Over(Tolerance stated) const;

  // The manifest's own, with the contract's revision and its claims, which that does not cover.
  std::string RevisionOver(std::string own) const;

 private:
  std::optional<Contract> contract_;
};

}  // namespace kernelgraph::kernels
