// Changes one project: decides what a request means, appends that to the log, and only then shows it
// to readers. A replay applies the same changes in the same way. Thread-safe; writes take turns.
#pragma once

#include <absl/status/statusor.h>
#include <absl/synchronization/mutex.h>
#include <absl/time/clock.h>

#include <string>

#include "kernelgraph/v1/ingest.pb.h"
#include "server/batch.h"
#include "server/declaration_sets.h"
#include "server/log/log.h"
#include "server/project.h"
#include "server/receipt_registry.h"

namespace kernelgraph::server {

class ProjectWriter {
 public:
  // It borrows all but the name.
  ProjectWriter(std::string name, Project& project, Log& log, DeclarationSets& sets)
      : name_(std::move(name)), project_(project), log_(log), sets_(sets) {}

  // Before anything else: brings back what the log holds of the project.
  absl::Status Replay();

  // See ingest.proto for both. A job, whose receipt the batch is, is stored in the same transaction.
  absl::StatusOr<v1::IngestResponse> Ingest(Batch batch, const v1::IngestOptions& options,
                                            StoredJob* job = nullptr);
  absl::StatusOr<v1::RetractResponse> Retract(const v1::RetractRequest& request);

 private:
  // A change on its way to the log.
  struct Draft {
    LogEntry entry{.time = absl::Now()};
    std::vector<Blob> blobs;
    ontology::ReceiptFiles files;
    const StoredJob* job = nullptr;
    // Null unless the batch had declarations.
    std::shared_ptr<const ontology::Declarations> declarations;
    bool has_settings = false;
  };

  absl::StatusOr<std::string> BuildOf(const Batch& batch, const v1::IngestOptions& options) const;
  absl::Status DraftBinding(Batch& batch, const v1::IngestOptions& options, Draft& draft,
                            v1::IngestResponse& response);
  absl::Status PlaceResults(Batch& batch, const v1::IngestOptions& options, const Draft& draft,
                            const std::string& build);
  void DraftTraces(Batch& batch, const std::string& build, Draft& draft)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void DraftReceipts(Batch& batch, Draft& draft, v1::IngestResponse& response)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Returns the project's sequence afterwards. An empty change is not written.
  absl::StatusOr<uint64_t> Commit(Draft draft, const std::string& writer)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Apply(const LogEntry& entry, const ontology::ReceiptFiles& files)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::string name_;
  Project& project_;
  Log& log_;
  DeclarationSets& sets_;
  absl::Mutex mutex_;
  ReceiptRegistry registry_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace kernelgraph::server
