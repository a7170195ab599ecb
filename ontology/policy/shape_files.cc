#include "ontology/policy/shape_files.h"

#include "base/problem.h"

namespace kernelgraph::ontology {

absl::StatusOr<std::shared_ptr<const graph::shacl::Shapes>> ReadShapeFiles(std::span<const Document> files) {
  return InputError(files.front().name, {}, "shapes are not supported by this version");
}

}  // namespace kernelgraph::ontology
