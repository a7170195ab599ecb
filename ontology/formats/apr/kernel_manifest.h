// `kernel.json`, of schema apr-kernel/v1.
//
// `kernel` defaults to the folder's name, `contract` and `equation` to the kernel's, and `authoring` to
// `oxide`. A `ptx_exemption` with a `receipt` or a `reason` exempts the kernel from timing and safety. Safety
// is known only if `source` is a Rust file in the tree, and the module does not go on in another file.
#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "ontology/declarations/kernel.h"
#include "ontology/formats/document.h"

namespace kernelgraph::ontology {

absl::StatusOr<Kernel> ReadKernelManifest(const Document& document);

// The Rust file, from the root of the tree, that the document depends on for its safety. Empty if it names
// none, or is broken.
std::string RustSourceOf(const Document& document);

}  // namespace kernelgraph::ontology
