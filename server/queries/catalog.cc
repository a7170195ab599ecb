#include "server/queries/catalog.h"

#include "base/status.h"

namespace kernelgraph::server {

absl::StatusOr<std::shared_ptr<const ProjectState>> Catalog::StateOf(const std::string& name) {
  KG_ASSIGN_OR_RETURN(const Project* const project, ForReading(name));
  return project->State();
}

}  // namespace kernelgraph::server
