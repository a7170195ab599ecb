#include "server/projects/project_writer.h"

#include <algorithm>

#include "base/status.h"
#include "base/strings.h"
#include "ontology/evidence/build_name.h"
#include "ontology/evidence/history.h"
#include "ontology/tree/checkout.h"
#include "server/log/job_store.h"
#include "server/log/timestamps.h"
#include "server/ops/webhook.h"
#include "server/projects/admit.h"
#include "server/projects/blob_sweep.h"
#include "server/projects/first_checkout.h"
#include "server/projects/main_verdict.h"
#include "server/projects/problem_messages.h"
#include "server/projects/project.h"
#include "server/projects/prune_plan.h"
#include "server/projects/replay.h"
#include "server/projects/stored_files.h"
#include "server/projects/stored_history.h"

namespace kernelgraph::server {
namespace {

absl::Status RejectBatch(const std::vector<Problem>& problems) {
  constexpr size_t kListed = 10;
  std::string message;
  for (size_t i = 0; i < std::min(problems.size(), kListed); ++i) message += problems[i].ToString() + '\n';
  return InvalidArgument(
      "{}{} refused, so nothing was stored; a build that lacks one of the results stays unproven until that "
      "is sent again or retracted",
      message, Counted(problems.size(), "file"));
}

absl::StatusOr<std::string> BuildOfBatch(const Batch& batch, const v1::IngestOptions& options,
                                         const ontology::EvidenceIndex& index) {
  if (options.build().empty()) return "";
  ontology::EvidenceIndex known = WithBuildsOf(batch, index);
  // Result files name no build of their own, so a name that is not known is that of a new one.
  if (batch.HasResults() && !known.ResolveBuild(options.build()).ok())
    known.AddBuild(
        ontology::NormalBuild(options.assume_build().empty() ? options.build() : options.assume_build()));
  absl::StatusOr<std::string> build = known.ResolveBuild(options.build());
  if (!absl::IsInvalidArgument(build.status())) return build;
  return UnknownForRefusal(build.status(), batch.Problems());
}

void Acknowledge(const AdmittedFile& admitted, v1::IngestResponse& response) {
  constexpr std::array kOutcomes = {v1::StoredReceipts::OUTCOME_ADDED, v1::StoredReceipts::OUTCOME_UNCHANGED,
                                    v1::StoredReceipts::OUTCOME_RETRACTED};
  const ontology::EvidenceFile& file = *admitted.file;
  v1::StoredReceipts& answer = *response.add_receipts();
  answer.set_document(file.id);
  answer.set_build(file.build);
  answer.set_rows(file.observations().rows.size() + file.ledger().size());
  answer.set_outcome(kOutcomes.at(static_cast<size_t>(admitted.outcome)));
  AddProblems(file.warnings, *response.mutable_warnings(), kMaxListed);
}

}  // namespace

absl::Status ProjectWriter::CatchUp() {
  const absl::MutexLock lock(&mutex_);
  return FollowLog(log_, project_);
}

absl::StatusOr<v1::IngestResponse> ProjectWriter::Ingest(const access::Caller& caller, Batch batch,
                                                         const v1::IngestOptions& options, StoredJob* job) {
  KG_RETURN_IF_ERROR(StoreLosses());
  v1::IngestResponse response;
  const auto decide = [&](Draft& draft) {
    KG_RETURN_IF_ERROR(DraftIngest(caller, batch, options, draft, response));
    if (job == nullptr) return absl::OkStatus();
    job->job.set_receipt(response.receipts(0).document());
    draft.jobs = {job, 1};
    return absl::OkStatus();
  };
  KG_ASSIGN_OR_RETURN(const uint64_t sequence, Commit(caller, options.writer(), decide));
  response.set_sequence(sequence);
  return response;
}

absl::Status ProjectWriter::DraftIngest(const access::Caller& caller, Batch& batch,
                                        const v1::IngestOptions& options, Draft& draft,
                                        v1::IngestResponse& response) {
  const std::shared_ptr<const ProjectState>& state = draft.state;
  KG_ASSIGN_OR_RETURN(*response.mutable_build(), BuildOfBatch(batch, options, state->index));
  const AdmitOptions admitting{
      .build = response.build(),
      .assumed_build = options.assume_build(),
      .has_checkout = std::ranges::any_of(
          ontology::kSettingsNames, [&](const char* name) { return batch.declarations.contains(name); }),
      .keeps_rejected = true,
      .host_of_rejected = caller.token.host()};
  response.set_declarations(batch.declarations.size() -
                            batch.declarations.count(std::string(ontology::kTrackedFilesName)));
  auto declarations = std::make_shared<const ontology::Declarations>();
  std::vector<Problem> rejected;
  if (!batch.declarations.empty() || options.replace_declarations()) {
    KG_ASSIGN_OR_RETURN(declarations,
                        DraftBinding(caller, std::move(batch.declarations), options, draft, response));
    if (!options.keep_going()) rejected = declarations->rejected;
  } else if (batch.HasResults()) {
    const std::string measured =
        options.assume_build().empty() ? response.build() : ontology::NormalBuild(options.assume_build());
    KG_ASSIGN_OR_RETURN(declarations, sets_.Get(state->index.DeclarationsOf(measured).set));
  }

  // Where a build stands says what every host has to prove.
  if (caller.token.host().empty()) KG_RETURN_IF_ERROR(DraftHistory(options, draft, response));
  std::vector<AdmittedFile> files = Admit(batch, admitting, *declarations, state->index);
  std::ranges::move(batch.Problems(), std::back_inserter(rejected));
  if (!rejected.empty() && !options.keep_going()) return RejectBatch(rejected);
  KG_RETURN_IF_ERROR(CheckHostsOf(caller, files, state->index));
  AddProblems(rejected, *response.mutable_refused());
  for (const AdmittedFile& admitted : files) {
    if (admitted.file->rejection() == nullptr) Acknowledge(admitted, response);
  }
  for (std::string& id : NotesLiftedBy(files, response.build(), caller, state->index))
    draft.entry.change.add_lifted(std::move(id));
  DraftFiles(files, draft);
  return absl::OkStatus();
}

void ProjectWriter::NoteLoss(const access::Caller& caller, LostUpload upload) {
  {
    constexpr size_t kMostWaiting = 1000;
    const absl::MutexLock lock(&losses_mutex_);
    if (losses_.size() < kMostWaiting) losses_.emplace_back(caller, std::move(upload));
  }
  StoreLosses().IgnoreError();
}

absl::Status ProjectWriter::StoreLosses() {
  const absl::MutexLock lock(&losses_mutex_);
  for (; !losses_.empty(); losses_.pop_front()) {
    const access::Caller& caller = losses_.front().first;
    const LostUpload& upload = losses_.front().second;
    const auto decide = [&](Draft& draft) {
      std::vector<AdmittedFile> notes = NotesOf(upload, caller, draft.state->index);
      DraftFiles(notes, draft);
      return absl::OkStatus();
    };
    KG_RETURN_IF_ERROR(Commit(caller, upload.options.writer(), decide).status());
  }
  return absl::OkStatus();
}

void ProjectWriter::DraftFiles(std::vector<AdmittedFile>& files, Draft& draft) {
  for (AdmittedFile& admitted : files) {
    if (admitted.outcome != AdmittedFile::Outcome::kAdded) continue;
    storage::Receipts& stored = *draft.entry.change.add_added() =
        ToStored(*admitted.file, admitted.blob.digest);
    stored.set_files_digest(admitted.files_blob.digest);
    if (admitted.file->record != nullptr) draft.blobs.push_back(std::move(admitted.files_blob));
    draft.files.push_back(admitted.file);
    if (admitted.file->rejection() == nullptr) draft.blobs.push_back(std::move(admitted.blob));
  }
}

absl::StatusOr<std::shared_ptr<const ontology::Declarations>> ProjectWriter::DraftBinding(
    const access::Caller& caller, DeclarationDocuments documents, const v1::IngestOptions& options,
    Draft& draft, v1::IngestResponse& response) {
  const std::string& build = response.build();
  const ontology::BuildDeclarations before = draft.state->index.DeclarationsOf(build);
  if (!options.replace_declarations()) {
    KG_ASSIGN_OR_RETURN(DeclarationDocuments kept, sets_.Documents(before.set));
    // Another checkout's list of files says nothing of this one.
    if (!before.are_its_own()) kept.erase(std::string(ontology::kTrackedFilesName));
    documents.merge(kept);
  }
  PackedSet packed = Pack(documents);
  if (packed.digest != before.set) {
    KG_ASSIGN_OR_RETURN(const bool keeps_first,
                        KeepsFirstCheckout(draft.state->index.BuildCalled(build), documents));
    if (keeps_first) {
      response.set_declaration_set(before.set);
      return sets_.Get(before.set);
    }
  }
  // Declarations say what every host has to prove. Even to bind an equal set would vouch for the build's
  // sources, and let other hosts' evidence be reused.
  const bool may_bind = caller.token.host().empty();
  if (!may_bind && packed.digest != before.set) {
    return caller.Deny(
        "is bound to a host, and may not change declarations; have the checkout sent first with a token that "
        "is not, or send only receipts and result files");
  }
  auto declarations = sets_.Of(packed.digest, std::move(documents));
  AddProblems(declarations->warnings, *response.mutable_warnings(), kMaxListed);
  response.set_declarations_changed(packed.digest != before.set);
  response.set_declaration_set(packed.digest);

  using enum ontology::DeclarationOrigin;
  const bool whole = options.replace_declarations() || options.whole_checkout();
  const ontology::DeclarationOrigin of_build = whole ? kCheckout : kPartialUpload;
  const bool is_settled = before.origin >= (build.empty() ? kProjectDefault : of_build);
  if (!may_bind || (is_settled && packed.digest == before.set)) return declarations;
  draft.entry.change.mutable_binding()->set_set_digest(packed.digest);
  draft.entry.change.mutable_binding()->set_build(build);
  draft.entry.change.mutable_binding()->set_whole(whole);
  draft.entry.change.mutable_binding()->set_rules_digest(packed.rules);
  draft.blobs = std::move(packed.blobs);
  draft.set = std::move(packed.list);
  return declarations;
}

absl::StatusOr<bool> ProjectWriter::KeepsFirstCheckout(const ontology::Build* known,
                                                       const DeclarationDocuments& documents) {
  if (known == nullptr || known->declarations.origin != ontology::DeclarationOrigin::kCheckout) return false;
  KG_ASSIGN_OR_RETURN(const auto declarations, sets_.Get(known->declarations.set));
  const bool has_list = documents.contains(std::string(ontology::kTrackedFilesName));
  // A build with history always has its list of files.
  if (!declarations->rejected.empty()) return known->commit != nullptr && !has_list;
  KG_ASSIGN_OR_RETURN(const DeclarationDocuments first, sets_.Documents(known->declarations.set));
  KG_RETURN_IF_ERROR(CheckSameSources(*known, first, documents));
  return known->commit != nullptr;
}

absl::Status ProjectWriter::DraftHistory(const v1::IngestOptions& options, Draft& draft,
                                         v1::IngestResponse& response) {
  if (options.commits().empty()) return absl::OkStatus();
  constexpr size_t kLongestBranch = 1000;
  if (std::max(options.branch().name().size(), options.branch().target().size()) > kLongestBranch ||
      !v1::Branch::Kind_IsValid(options.branch().kind()))
    return InvalidArgument("the branch {} has more than {}, or is of an unknown kind",
                           Quoted(options.branch().name()), Counted(kLongestBranch, "byte"));
  const std::shared_ptr<const ProjectState>& state = draft.state;
  storage::Change& change = draft.entry.change;
  KG_RETURN_IF_ERROR(AddNewCommits(options, state->index, change));
  ontology::EvidenceIndex index = state->index;
  ApplyHistory(draft.entry, index);
  std::set<std::string> lacking = {LackingAncestor(index, options.commits(0).sha())};
  for (const storage::Commit& added : change.commits())
    lacking.insert(added.parents().begin(), added.parents().end());
  for (const std::string& sha : lacking) {
    if (!sha.empty() && index.FindCommit(sha) == nullptr && response.lacking_commits_size() < kMaxListed)
      response.add_lacking_commits(sha);
  }

  const std::string& build = response.build();
  const std::string rules =
      change.has_binding() ? change.binding().rules_digest() : index.DeclarationsOf(build).rules;
  if (build.empty() || rules.empty() || response.declaration_set().empty()) return absl::OkStatus();
  ontology::Branch branch{
      options.branch().name(),
      std::max(static_cast<ontology::Branch::Kind>(options.branch().kind()), ontology::Branch::Kind::kOther)};
  const auto is_same = [&](const ontology::Branch& other) {
    return other.name == branch.name && other.kind == branch.kind;
  };
  const ontology::Build* known = index.BuildCalled(build);
  if (known != nullptr && known->commit != nullptr &&
      (ontology::IsScratch(build) || std::ranges::any_of(known->branches, is_same)))
    return absl::OkStatus();
  KG_ASSIGN_OR_RETURN(const bool was_main, branch.is_main() ? WasMainBranch(build, branch, index) : false);
  storage::Placing& placing = *change.mutable_placing();
  placing.set_build(build);
  placing.set_branch(branch.name);
  placing.set_target(options.branch().target());
  placing.set_kind(static_cast<int>(branch.kind));
  placing.set_awaits_acceptance(branch.is_main() && !was_main);
  return absl::OkStatus();
}

// Or any branch could make itself main, where a weaker gate does not block.
absl::StatusOr<bool> ProjectWriter::WasMainBranch(const std::string& build, const ontology::Branch& branch,
                                                  ontology::EvidenceIndex index) {
  index.Place(build, {branch.name});
  const ontology::Build* placed = index.BuildCalled(build);
  const ontology::Build* baseline = placed == nullptr ? nullptr : FindBaseline(index, *placed);
  if (baseline == nullptr) return true;
  KG_ASSIGN_OR_RETURN(const auto declarations, sets_.Get(baseline->declarations.set));
  return !declarations->rejected.empty() ||
         ontology::FitsMainBranch(declarations->main_branches, branch.name);
}

absl::Status ProjectWriter::Record(const access::Caller& caller, const std::string& build,
                                   const ontology::RecordedGate& gate) {
  KG_RETURN_IF_ERROR(StoreLosses());
  const auto decide = [&](Draft& draft) {
    const std::shared_ptr<const ProjectState>& state = draft.state;
    const ontology::Build* known = state->index.BuildCalled(build);
    if (known == nullptr) return absl::OkStatus();
    storage::Gate stored = ToStored(build, gate);
    const bool repeats = known->gate != nullptr && known->gate->sequence == known->sequence &&
                         known->gate->sequence == state->index.totals().last_gate &&
                         ToStored(build, *known->gate).SerializeAsString() == stored.SerializeAsString();
    if (!repeats) *draft.entry.change.mutable_gate() = std::move(stored);
    return absl::OkStatus();
  };
  return Commit(caller, gate.writer, decide).status();
}

absl::StatusOr<v1::RetractResponse> ProjectWriter::Retract(const access::Caller& caller,
                                                           const v1::RetractRequest& request) {
  if (Trim(request.reason()).empty()) return InvalidArgument("a retraction needs a reason");
  if (request.documents().empty() && request.build().empty() && request.device().empty())
    return InvalidArgument("name the documents to retract, a build or a device");
  v1::RetractResponse response;
  const auto decide = [&](Draft& draft) -> absl::Status {
    const std::shared_ptr<const ProjectState>& state = draft.state;
    KG_ASSIGN_OR_RETURN(const auto selected, SelectForRetraction(state->index, request));
    for (const ontology::FileEntry& entry : selected)
      *(entry.is_retracted ? response.add_already_retracted() : response.add_retracted()) = entry.id;
    if (response.retracted().empty()) return absl::OkStatus();
    *draft.entry.change.mutable_retraction()->mutable_labels() = response.retracted();
    draft.entry.change.mutable_retraction()->set_reason(request.reason());
    return absl::OkStatus();
  };
  KG_ASSIGN_OR_RETURN(const uint64_t sequence, Commit(caller, request.writer(), decide));
  response.set_sequence(sequence);
  return response;
}

absl::StatusOr<v1::PruneResponse> ProjectWriter::Prune(const access::Caller& caller,
                                                       const v1::PruneRequest& request) {
  if (!request.has_before()) return InvalidArgument("say before which time builds are to be pruned");
  KG_RETURN_IF_ERROR(CatchUp());
  // Most of the way first, while writers need not wait for it.
  PrunePlan plan(FromProto(request.before()), sets_);
  const std::shared_ptr<const ProjectState> first = project_.State();
  KG_RETURN_IF_ERROR(plan.Update(first->index, first->sequence));
  v1::PruneResponse response;
  const auto decide = [&](Draft& draft) {
    KG_RETURN_IF_ERROR(plan.Update(draft.state->index, draft.state->sequence));
    storage::Pruning pruning;
    plan.Describe(draft.state->index, pruning, response);
    if (request.dry_run() || pruning.builds().empty()) return absl::OkStatus();
    *draft.entry.change.mutable_pruning() = std::move(pruning);
    return absl::OkStatus();
  };
  KG_ASSIGN_OR_RETURN(const uint64_t sequence, Commit(caller, request.writer(), decide));
  response.set_sequence(sequence);
  if (request.dry_run()) return response;
  KG_ASSIGN_OR_RETURN(const uint64_t freed, SweepBlobs(log_));
  response.set_freed_bytes(freed);
  return response;
}

absl::StatusOr<uint64_t> ProjectWriter::Commit(const access::Caller& caller, const std::string& writer,
                                               absl::FunctionRef<absl::Status(Draft&)> decide) {
  const absl::MutexLock lock(&mutex_);
  Draft draft;
  LogEntry& entry = draft.entry;
  entry.project = project_.name();
  entry.writer = writer;
  entry.token = caller.token.id();

  std::shared_ptr<const StoredIndex> next;
  draft.derive = [&](Database& database) -> absl::Status {
    ontology::EvidenceIndex index = draft.state->index;
    ApplyEntry(entry, draft.files, draft.set, index);
    KG_ASSIGN_OR_RETURN(next, draft.state->stored->Write(index, {entry.sequence, entry.time}, database));
    return absl::OkStatus();
  };
  // Most of the way first, while other servers need not wait for it.
  KG_RETURN_IF_ERROR(FollowLog(log_, project_));
  // If it is committed and only the answer is lost, it comes back with the next entries.
  KG_RETURN_IF_ERROR(log_.Append(draft, [&] {
    KG_RETURN_IF_ERROR(FollowLog(log_, project_, /*indexes=*/false));
    draft.state = project_.State();
    absl::Status decided = decide(draft);
    KG_RETURN_IF_ERROR(draft.state->index.status());
    return decided;
  }));
  if (entry.sequence == 0) return draft.state->sequence;
  Advance(project_, next);
  project_.files().Add(draft.files, entry.sequence);
  // A build that was gated in a pull request may come onto main by a fast-forward.
  if (webhook_ != nullptr &&
      (entry.change.has_gate() || entry.change.has_placing() || !entry.change.commits().empty())) {
    if (auto news = NewsOfMain(project_.name(), draft.state->index, project_.State()->index))
      webhook_->Post(*std::move(news));
  }
  return entry.sequence;
}

}  // namespace kernelgraph::server
