// The documents of one ingest or one command, read before any lock is taken.
#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <string>
#include <vector>

#include "base/problem.h"
#include "kernelgraph/v1/ingest.pb.h"
#include "ontology/evidence/file.h"
#include "ontology/formats/document.h"
#include "server/log/database.h"

namespace kernelgraph::server {

inline constexpr size_t kMaxBatchBytes = size_t{2} << 30;
inline constexpr size_t kMaxBatchFiles = 200'000;

absl::Status BatchTooLarge(size_t limit, std::string_view unit);
absl::Status DocumentTooLarge(const std::string& name);

// By name.
using DeclarationDocuments = std::map<std::string, ontology::Document>;

// Two different declarations of one name are an error: whichever were dropped might be the stricter.
absl::Status AddDeclaration(ontology::Document document, DeclarationDocuments& documents);

struct Batch {
  struct File {
    ontology::EvidenceFile read;  // a result file is not placed yet
    // Files that are not to be stored skip the compression, and need a digest only if they share a name.
    Blob blob;
    Blob files_blob;  // only of a run that is to be stored
  };
  struct Rejected {
    Problem problem;
    std::string host;       // that it was given for
    bool was_lost = false;  // see RejectedFile; the problem's message is then the whole reason
    bool was_unseen = false;
  };

  // A declaration is kept as it is, and any other document as its rows and its compressed bytes.
  absl::Status Add(ontology::Document document, std::string_view assumed_build, const std::string& host = "");
  // Takes all but the declarations of one that was filled on another thread.
  void Append(Batch more);
  void AddRead(const std::string& name, const std::string& host, absl::StatusOr<ontology::EvidenceFile> read,
               Blob blob);
  bool HasResults() const;
  std::vector<Problem> Problems() const;

  std::vector<File> files;
  DeclarationDocuments declarations;
  std::vector<Rejected> rejected;
};

// Typed rows as a receipt document of the first layout, so that the log holds one kind of evidence.
absl::StatusOr<ontology::Document> DocumentOfRows(const v1::AddRowsRequest& request);

}  // namespace kernelgraph::server
