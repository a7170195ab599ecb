// Files in the form that the log has them.
#pragma once

#include <absl/status/statusor.h>

#include <span>
#include <string>
#include <vector>

#include "kernelgraph/v1/ingest.pb.h"
#include "ontology/evidence/evidence.h"
#include "ontology/evidence/index.h"
#include "server/log/log.h"

namespace kernelgraph::server {

// In NAME@DIGEST of a result file, only so many digits are of its bytes; the rest are of its placement too.
inline constexpr size_t kDigitsOfBytes = 6;

// `digest` is that of its bytes.
storage::Receipts ToStored(const ontology::EvidenceFile& file, const std::string& digest);
Blob BlobOfRunFiles(std::map<std::string, std::string> files);

// Without its place in the log. The same bytes under another assumed build, or placed otherwise, have another
// version.
ontology::FileAddress AddressOf(const storage::Receipts& stored);

// "NAME@0123456789ab".
std::string VersionedName(const std::string& name, const ontology::FileAddress& address);

// As it was sent; a run comes with its files.
absl::StatusOr<ontology::Document> StoredDocumentOf(const Log& log, const std::string& project,
                                                    const ontology::FileEntry& file);

// On all cores. Those in `retracted` are not read, and stand only for their places among the builds.
//
// Bytes that are gone or damaged are DataLoss. A file that today's readers reject comes back as rejected.
absl::StatusOr<ontology::SharedFiles> ReadStoredFiles(const Log& log,
                                                      std::span<const storage::Receipts* const> stored,
                                                      const StringSet& retracted = {});

// Which files a retraction means.
//
// With those that are retracted already. NotFound if there are none.
absl::StatusOr<std::vector<ontology::FileEntry>> SelectForRetraction(const ontology::EvidenceIndex& index,
                                                                     const v1::RetractRequest& request);

}  // namespace kernelgraph::server
