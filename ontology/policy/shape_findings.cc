#include "ontology/policy/policy.h"

namespace kernelgraph::ontology {

ShapeFindings ApplyShapes(const Declarations& /*declarations*/, const Evidence& /*evidence*/,
                          const Question& /*question*/) {
  return {.blockers = {"shapes are not supported by this version"}};
}

}  // namespace kernelgraph::ontology
