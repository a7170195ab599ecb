// The client's side of Ingest: from paths to the messages of one stream.
#pragma once

#include <absl/status/statusor.h>

#include <functional>

#include "kernelgraph/v1/ingest.pb.h"
#include "ontology/tree/checkout.h"
#include "ontology/tree/tree.h"
#include "server/files/local_files.h"

namespace kernelgraph::server {

class Upload {
 public:
  using Write = std::function<bool(const v1::IngestRequest&)>;

  // It reads the checkout and its declarations.
  static absl::StatusOr<Upload> Of(LocalFiles files);

  const ontology::Checkout& checkout() const { return checkout_; }
  bool has_results() const;
  // Adds those of the commits that the checkout has, and some of their ancestors.
  void AddAncestry(std::span<const std::string> shas, size_t commits, v1::IngestOptions& options) const;

  bool empty() const { return found_.files.empty(); }
  bool has_declarations() const;
  bool has_whole_set() const { return found_.has_whole_set; }

  // Has it send this in place of all that it found beside declarations.
  void ReplaceEvidence(ontology::Document document);
  // Has it send no declarations and no history.
  void DropCheckout();

  // Passes every message to `write`, the commit last, and stops if that returns false. A file that
  // cannot be read is an error, but for receipts under `keep_going`, of which the server is told.
  absl::Status Send(v1::IngestOptions options, const Write& write) const;

 private:
  Upload(LocalFiles files, ontology::FoundDocuments found, ontology::Checkout checkout)
      : files_(std::move(files)), found_(std::move(found)), checkout_(std::move(checkout)) {}

  void ListExpected(v1::IngestOptions& options) const;

  LocalFiles files_;
  ontology::FoundDocuments found_;
  ontology::Checkout checkout_;
  std::optional<ontology::Document> replacement_;
};

}  // namespace kernelgraph::server
