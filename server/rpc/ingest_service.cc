#include <deque>
#include <future>
#include <optional>

#include "base/parallel.h"
#include "base/strings.h"
#include "kernelgraph/v1/ingest.grpc.pb.h"
#include "server/access/rules.h"
#include "server/projects/batch.h"
#include "server/projects/first_checkout.h"
#include "server/rpc/call_authorizer.h"

namespace kernelgraph::server {
namespace {

// Puts the messages of a stream together again. Each document is read as soon as it is whole, so a
// large batch is never in memory as text.
class BatchAssembler {
 public:
  absl::Status Take(v1::IngestRequest& request) {
    if (request.has_options() == options_.has_value())
      return InvalidArgument("`options` has to come first, and once");
    switch (request.part_case()) {
      case v1::IngestRequest::kOptions:
        options_ = request.options();
        return ProjectName(options_->project()).status();
      case v1::IngestRequest::kDocument:
        KG_RETURN_IF_ERROR(FinishDocument());
        document_.emplace().name = request.document().name();
        host_ = Trim(request.document().host());
        unreadable_ = request.document().unreadable();
        return StartFile(document_->bytes, request.document());
      case v1::IngestRequest::kDependency:
        if (!document_) return InvalidArgument("a dependency has to follow its document");
        return StartFile(document_->dependencies[request.dependency().name()], request.dependency());
      case v1::IngestRequest::kMore:
        return document_ ? Append(request.more()) : InvalidArgument("`more` has to follow a document");
      case v1::IngestRequest::kCommit:
        KG_RETURN_IF_ERROR(FinishDocument());
        return AwaitReads(0);
      case v1::IngestRequest::PART_NOT_SET:
        break;
    }
    return InvalidArgument("a message has no part that this server knows");
  }

  const v1::IngestOptions& options() const { return *options_; }

  // Also those that have only begun.
  std::vector<LostUpload::File> FilesSoFar() {
    AwaitReads(0).IgnoreError();
    std::vector<LostUpload::File> files = LostUpload::FilesOf(batch_);
    if (document_ && !ontology::IsDeclaration(document_->name)) files.push_back({document_->name, host_});
    return files;
  }

  Batch TakeBatch() { return std::move(batch_); }

 private:
  absl::Status StartFile(std::string& content, const v1::File& file) {
    if (++files_ > kMaxBatchFiles) return BatchTooLarge(kMaxBatchFiles, "file");
    if (file.name().size() > ontology::kMaxNameBytes) {
      return InvalidArgument("the name {} has more than {}", Quoted(file.name()),
                             Counted(ontology::kMaxNameBytes, "byte"));
    }
    content.clear();
    content_ = &content;
    return Append(file.content());
  }

  absl::Status Append(const std::string& bytes) {
    document_bytes_ += bytes.size();
    batch_bytes_ += bytes.size();
    if (document_bytes_ > ontology::kMaxDocumentBytes) return DocumentTooLarge(document_->name);
    if (batch_bytes_ > kMaxBatchBytes) return BatchTooLarge(kMaxBatchBytes, "byte");
    content_->append(bytes);
    return absl::OkStatus();
  }

  absl::Status FinishDocument() {
    document_bytes_ = 0;
    if (!document_) return absl::OkStatus();
    KG_RETURN_IF_ERROR(CheckDependencies(*document_));
    ontology::Document document = *std::exchange(document_, std::nullopt);
    if (unreadable_.empty()) return Read(std::move(document));
    if (ontology::IsDeclaration(document.name)) return InputError(document.name, {}, unreadable_);
    KG_RETURN_IF_ERROR(AwaitReads(0));
    batch_.rejected.push_back({{document.name, {}, Shortened(unreadable_, 1000)}, host_});
    return absl::OkStatus();
  }

  // A large document is read on another core, while the next ones come.
  absl::Status Read(ontology::Document document) {
    if (ontology::IsDeclaration(document.name)) return batch_.Add(std::move(document), "");
    constexpr size_t kLargeBytes = 64 << 10;
    constexpr size_t kMostBytesAtOnce = 32 << 20;
    const size_t cores = ThreadsToUse();
    const size_t bytes = document.bytes.size();
    reads_.push_back(std::async(bytes < kLargeBytes ? std::launch::deferred : std::launch::async,
                                [document = std::move(document), build = options_->assume_build(),
                                 host = host_]() mutable -> absl::StatusOr<Batch> {
                                  Batch one;
                                  KG_RETURN_IF_ERROR(one.Add(std::move(document), build, host));
                                  return one;
                                }));
    return AwaitReads(bytes > kMostBytesAtOnce / cores ? 0 : 2 * cores);
  }

  // In the order of their documents.
  absl::Status AwaitReads(size_t most_left) {
    while (reads_.size() > most_left) {
      absl::StatusOr<Batch> one = reads_.front().get();
      reads_.pop_front();
      KG_RETURN_IF_ERROR(one.status());
      batch_.Append(*std::move(one));
    }
    return absl::OkStatus();
  }

  std::optional<v1::IngestOptions> options_;
  std::optional<ontology::Document> document_;
  std::string host_;                // of that document
  std::string unreadable_;          // likewise
  std::string* content_ = nullptr;  // what `more` continues
  size_t document_bytes_ = 0;
  size_t batch_bytes_ = 0;
  size_t files_ = 0;
  std::deque<std::future<absl::StatusOr<Batch>>> reads_;
  Batch batch_;
};

void ListUselessRows(const v1::AddRowsRequest& request, const ontology::Declarations& declarations,
                     v1::AddRowsResponse& response) {
  for (int place = 0; place < request.rows_size(); ++place) {
    const v1::Row& row = request.rows(place);
    const std::span<const size_t> kernels = declarations.KernelsNamedByRow(Trim(row.kernel()));
    const auto requires_host = [&](size_t kernel) {
      const std::set<std::string>& hosts = declarations.HostsOf(declarations.kernels[kernel]);
      return hosts.empty() || hosts.contains(std::string(Trim(row.host())));
    };
    if (kernels.empty()) {
      if (declarations.ContractsAt(row.revision()).empty()) response.add_rows_of_undeclared_kernels(place);
    } else if (std::ranges::none_of(kernels, requires_host)) {
      response.add_rows_of_unrequired_hosts(place);
    }
  }
}

class IngestService final : public AuthorizedService<v1::IngestService> {
 public:
  using AuthorizedService::AuthorizedService;

  grpc::Status Ingest(grpc::ServerContext* context, grpc::ServerReader<v1::IngestRequest>* stream,
                      v1::IngestResponse* response) override {
    const v1::IngestRequest any;
    return authorizer_.Reply(
        context, &any, response,
        [&](const Call& call, const v1::IngestRequest& /*any*/) { return ReceiveAndStore(call, *stream); });
  }

  KG_UNARY_CALL(AddRows, StoreRows)
  KG_UNARY_CALL(Retract, Withdraw)
  KG_UNARY_CALL(Prune, RemoveOldBuilds)

 private:
  static absl::StatusOr<ProjectWriter*> WriterFor(const Call& call, const std::string& project) {
    KG_ASSIGN_OR_RETURN(const std::string name, ProjectName(project));
    return call.catalog.ForWriting(name);
  }

  static absl::StatusOr<v1::RetractResponse> Withdraw(const Call& call, const v1::RetractRequest& request) {
    KG_ASSIGN_OR_RETURN(ProjectWriter* const writer, WriterFor(call, request.project()));
    return writer->Retract(call.caller, request);
  }

  static absl::StatusOr<v1::PruneResponse> RemoveOldBuilds(const Call& call,
                                                           const v1::PruneRequest& request) {
    KG_ASSIGN_OR_RETURN(ProjectWriter* const writer, WriterFor(call, request.project()));
    return writer->Prune(call.caller, request);
  }

  // Before anything of it is read.
  static LostUpload IfItFails(const Call& call, const v1::IngestOptions& options) {
    const auto state = call.catalog.StateOf(ProjectName(options.project()).value_or(""));
    return {options, state.ok() ? (*state)->sequence : UINT64_MAX};
  }

  static void NoteLoss(const Call& call, LostUpload upload, const absl::Status& cause,
                       ProjectWriter& writer) {
    if (IsOfOtherSources(cause)) return;
    constexpr size_t kLongest = 300;
    upload.cause = Shortened(FirstLine(MessageOf(cause)), kLongest);
    writer.NoteLoss(call.caller, std::move(upload));
  }

  static absl::Status ReceiveRest(grpc::ServerReader<v1::IngestRequest>& stream, BatchAssembler& assembler) {
    v1::IngestRequest request;
    do {
      if (!stream.Read(&request)) return EndedEarly();
      KG_RETURN_IF_ERROR(assembler.Take(request));
    } while (!request.has_commit());
    if (!stream.Read(&request)) return absl::OkStatus();
    return InvalidArgument("the stream went on after `commit`, so nothing was stored");
  }

  static absl::Status EndedEarly() {
    return InvalidArgument("the stream ended without `commit`, so nothing was stored");
  }

  absl::StatusOr<v1::IngestResponse> ReceiveAndStore(const Call& call,
                                                     grpc::ServerReader<v1::IngestRequest>& stream) const {
    BatchAssembler assembler;
    v1::IngestRequest first;
    if (!stream.Read(&first)) return EndedEarly();
    if (first.has_options()) KG_RETURN_IF_ERROR(access::Authorize(call.caller, first.options()));
    KG_RETURN_IF_ERROR(assembler.Take(first));
    KG_ASSIGN_OR_RETURN(ProjectWriter* const writer, WriterFor(call, assembler.options().project()));
    LostUpload upload = IfItFails(call, assembler.options());
    const absl::Status received = ReceiveRest(stream, assembler);
    // One whose token was revoked meanwhile may not even leave a note.
    absl::Status confirmed = authorizer_.authenticator().Confirm(call.caller);
    if (!confirmed.ok() && !absl::IsUnavailable(confirmed)) return confirmed;
    upload.files = assembler.FilesSoFar();
    const absl::Status ready = received.ok() ? confirmed : received;
    absl::StatusOr<v1::IngestResponse> response =
        ready.ok() ? writer->Ingest(call.caller, assembler.TakeBatch(), assembler.options()) : ready;
    if (!response.ok()) NoteLoss(call, std::move(upload), response.status(), *writer);
    return response;
  }

  static absl::StatusOr<v1::AddRowsResponse> StoreRows(const Call& call, const v1::AddRowsRequest& request) {
    KG_ASSIGN_OR_RETURN(ProjectWriter* const writer, WriterFor(call, request.project()));
    v1::IngestOptions options;
    options.set_writer(request.writer());
    const auto store = [&]() -> absl::StatusOr<v1::IngestResponse> {
      KG_ASSIGN_OR_RETURN(ontology::Document document, DocumentOfRows(request));
      Batch batch;
      KG_RETURN_IF_ERROR(batch.Add(std::move(document), ""));
      return writer->Ingest(call.caller, std::move(batch), options);
    };
    const absl::StatusOr<v1::IngestResponse> result = store();
    if (!result.ok() && !request.rows().empty()) {
      options.set_build(request.build());
      NoteLoss(call, {options, UINT64_MAX}, result.status(), *writer);
    }
    KG_ASSIGN_OR_RETURN(const v1::IngestResponse stored, result);
    v1::AddRowsResponse response;
    response.set_sequence(stored.sequence());
    *response.mutable_receipts() = stored.receipts(0);
    KG_ASSIGN_OR_RETURN(const std::string project, ProjectName(request.project()));
    KG_ASSIGN_OR_RETURN(const auto state, call.catalog.StateOf(project));
    KG_ASSIGN_OR_RETURN(
        const auto declarations,
        call.catalog.sets().Get(state->index.DeclarationsOf(response.receipts().build()).set));
    KG_RETURN_IF_ERROR(state->index.status());
    ListUselessRows(request, *declarations, response);
    return response;
  }
};

}  // namespace

std::unique_ptr<grpc::Service> NewIngestService(const CallAuthorizer& authorizer) {
  return std::make_unique<IngestService>(authorizer);
}

}  // namespace kernelgraph::server
