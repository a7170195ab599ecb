// Changes one project: decides what a request means, appends that to the log, and only then shows it
// to readers.
// Thread-safe; writes take turns, also with those of other servers.
//
// Which declarations a write binds:
//
// - In a git checkout, single files update the build's set by name, and receipts alone leave it as it is.
//   Without git, a named build that has no set starts from the current one.
// - The current set is that of the newest commit that main has sent. In a project without one, it is that
//   which was ingested for no build, or else that which was bound last.
// - A build without history may be sent other settings, but no other sources.
// - `gate PATH` binds a broken declaration with the rest, so the build stays unproven until a sound set is
//   bound. It judges and probes its own upload, even if another caller binds a set meanwhile; with
//   `--baseline` it also runs the sources that are bound to that build.
#pragma once

#include <absl/status/statusor.h>
#include <absl/synchronization/mutex.h>

#include <string>

#include "kernelgraph/v1/ingest.pb.h"
#include "server/access/caller.h"
#include "server/log/log.h"
#include "server/projects/batch.h"
#include "server/projects/declaration_sets.h"
#include "server/projects/lost_upload.h"
#include "server/projects/project.h"

namespace kernelgraph::server {

class Webhook;

class ProjectWriter {
 public:
  // It borrows all. The webhook, which may be null, hears when a write of this writer changes
  // main's verdict.
  ProjectWriter(Project& project, Log& log, DeclarationSets& sets, Webhook* webhook)
      : project_(project), log_(log), sets_(sets), webhook_(webhook) {}

  // Shows readers all that the log holds of the project, or fails and leaves them as they were.
  absl::Status CatchUp();

  // See ingest.proto for both. A job, whose receipt the batch is, is stored in the same transaction.
  absl::StatusOr<v1::IngestResponse> Ingest(const access::Caller& caller, Batch batch,
                                            const v1::IngestOptions& options, StoredJob* job = nullptr);
  absl::StatusOr<v1::RetractResponse> Retract(const access::Caller& caller,
                                              const v1::RetractRequest& request);
  absl::StatusOr<v1::PruneResponse> Prune(const access::Caller& caller, const v1::PruneRequest& request);
  // If the log cannot take the notes now, they go before this writer's next ingest or gate.
  void NoteLoss(const access::Caller& caller, LostUpload upload);
  // Makes it the build's gate. To repeat the project's last gate writes nothing.
  absl::Status Record(const access::Caller& caller, const std::string& build,
                      const ontology::RecordedGate& gate);

 private:
  // A change on its way to the log.
  struct Draft : Log::Addition {
    // The newest, from which it is decided. Nothing is stored if a lookup in its index has failed.
    std::shared_ptr<const ProjectState> state;
    ontology::SharedFiles files;
    storage::DeclarationSet set;  // that it binds
  };

  absl::Status StoreLosses();
  static void DraftFiles(std::vector<AdmittedFile>& files, Draft& draft);
  absl::Status DraftIngest(const access::Caller& caller, Batch& batch, const v1::IngestOptions& options,
                           Draft& draft, v1::IngestResponse& response);
  // Returns the declarations that the batch makes.
  absl::StatusOr<std::shared_ptr<const ontology::Declarations>> DraftBinding(const access::Caller& caller,
                                                                             DeclarationDocuments documents,
                                                                             const v1::IngestOptions& options,
                                                                             Draft& draft,
                                                                             v1::IngestResponse& response);
  // Whether the build has a sound checkout which the documents only repeat. Other sources are an error.
  absl::StatusOr<bool> KeepsFirstCheckout(const ontology::Build* known,
                                          const DeclarationDocuments& documents);
  // Once the binding is drafted.
  absl::Status DraftHistory(const v1::IngestOptions& options, Draft& draft, v1::IngestResponse& response);
  // Whether the settings of the build's baseline have the branch as a main one.
  absl::StatusOr<bool> WasMainBranch(const std::string& build, const ontology::Branch& branch,
                                     ontology::EvidenceIndex index);
  // Stores what `decide` drafts from the newest state, and returns the project's sequence afterwards. An
  // empty change is not written.
  absl::StatusOr<uint64_t> Commit(const access::Caller& caller, const std::string& writer,
                                  absl::FunctionRef<absl::Status(Draft&)> decide);

  Project& project_;
  Log& log_;
  DeclarationSets& sets_;
  Webhook* const webhook_;
  absl::Mutex losses_mutex_ ABSL_ACQUIRED_BEFORE(mutex_);
  std::deque<std::pair<access::Caller, LostUpload>> losses_ ABSL_GUARDED_BY(losses_mutex_);
  absl::Mutex mutex_;
};

}  // namespace kernelgraph::server
