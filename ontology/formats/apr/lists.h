// The plain-text declarations.
//
// In REQUIRED_HOSTS and EXPECTED_KERNELS, `#` starts a comment. A blank EXEMPTION exempts nothing.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <set>
#include <string>

#include "ontology/formats/document.h"

namespace kernelgraph::ontology {

// One host a line; `#` starts a comment.
absl::StatusOr<std::set<std::string>> ReadRequiredHosts(const Document& document);

// One whole number; `#` starts a comment.
absl::StatusOr<int64_t> ReadExpectedKernels(const Document& document);

// The reason, on one line. It is empty for a blank file, which exempts nothing.
absl::StatusOr<std::string> ReadExemption(const Document& document);

}  // namespace kernelgraph::ontology
