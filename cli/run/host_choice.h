// Which host a machine stands for.
#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <span>
#include <string>
#include <vector>

#include "ontology/declarations/declarations.h"
#include "ontology/evidence/observation.h"
#include "ontology/tree/checkout.h"

namespace kernelgraph::cli {

// Of every back end, in their order of preference, each model once. It loads no driver into this process.
absl::StatusOr<std::vector<ontology::Environment>> DevicesOfThisMachine();

// An error if the settings are broken, or a run would stand for a host that nobody declared.
absl::StatusOr<std::map<std::string, ontology::HostClass>> DeclaredHosts(const ontology::Checkout& checkout);

struct ChosenHost {
  std::string name;
  std::vector<ontology::Environment> devices;  // those that are of its class
};

// `hosts` are all that are declared, and `wanted` is that of --host, or empty. InvalidArgument unless there
// is exactly one that the machine can stand for.
absl::StatusOr<ChosenHost> ChooseHost(const std::map<std::string, ontology::HostClass>& hosts,
                                      const std::string& wanted,
                                      std::span<const ontology::Environment> devices,
                                      const std::string& machine);

}  // namespace kernelgraph::cli
