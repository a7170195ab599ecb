// Receipts of schema apr-kernel-receipt/v1, in its three layouts (see docs/documents.md).
#pragma once

#include <absl/status/statusor.h>

#include <string_view>

#include "base/json.h"
#include "ontology/documents/document.h"
#include "ontology/receipt.h"

namespace kernelgraph::ontology {

inline constexpr std::string_view kReceiptSchema = "apr-kernel-receipt/v1";

// `assumed_build` stands in if the file names no build; with neither, the file is refused. The label
// is the document's name.
absl::StatusOr<ReceiptFile> ReadReceipts(const Document& document, std::string_view assumed_build = "");
// The same, of a document that is parsed already.
absl::StatusOr<ReceiptFile> ReadReceipts(const std::string& name, const JsonDocument& json,
                                         std::string_view assumed_build);

}  // namespace kernelgraph::ontology
