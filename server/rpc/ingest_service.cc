#include <optional>

#include "base/strings.h"
#include "kernelgraph/v1/ingest.grpc.pb.h"
#include "server/access/rules.h"
#include "server/projects/batch.h"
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
        return FinishDocument();
      case v1::IngestRequest::PART_NOT_SET:
        break;
    }
    return InvalidArgument("a message has no part that this server knows");
  }

  const v1::IngestOptions& options() const { return *options_; }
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
    ontology::Document document = *std::exchange(document_, std::nullopt);
    if (unreadable_.empty()) return batch_.Add(std::move(document), options_->assume_build(), host_);
    if (ontology::IsDeclaration(document.name)) return InputError(document.name, {}, unreadable_);
    batch_.rejected.push_back({{document.name, {}, Shortened(unreadable_, 1000)}, host_});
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

 private:
  static absl::StatusOr<ProjectWriter*> WriterFor(const Call& call, const std::string& project) {
    KG_ASSIGN_OR_RETURN(const std::string name, ProjectName(project));
    return call.catalog.ForWriting(name);
  }

  static absl::StatusOr<v1::RetractResponse> Withdraw(const Call& call, const v1::RetractRequest& request) {
    KG_ASSIGN_OR_RETURN(ProjectWriter* const writer, WriterFor(call, request.project()));
    return writer->Retract(call.caller, request);
  }

  absl::StatusOr<v1::IngestResponse> ReceiveAndStore(const Call& call,
                                                     grpc::ServerReader<v1::IngestRequest>& stream) const {
    BatchAssembler assembler;
    v1::IngestRequest request;
    do {
      if (!stream.Read(&request))
        return InvalidArgument("the stream ended without `commit`, so nothing was stored");
      if (request.has_options()) KG_RETURN_IF_ERROR(access::Authorize(call.caller, request.options()));
      KG_RETURN_IF_ERROR(assembler.Take(request));
    } while (!request.has_commit());
    if (stream.Read(&request))
      return InvalidArgument("the stream went on after `commit`, so nothing was stored");
    KG_RETURN_IF_ERROR(authorizer_.authenticator().Confirm(call.caller));
    KG_ASSIGN_OR_RETURN(ProjectWriter* const writer, WriterFor(call, assembler.options().project()));
    return writer->Ingest(call.caller, assembler.TakeBatch(), assembler.options());
  }

  static absl::StatusOr<v1::AddRowsResponse> StoreRows(const Call& call, const v1::AddRowsRequest& request) {
    KG_ASSIGN_OR_RETURN(ontology::Document document, DocumentOfRows(request));
    Batch batch;
    KG_RETURN_IF_ERROR(batch.Add(std::move(document), ""));
    v1::IngestOptions options;
    options.set_writer(request.writer());
    KG_ASSIGN_OR_RETURN(ProjectWriter* const writer, WriterFor(call, request.project()));
    KG_ASSIGN_OR_RETURN(const v1::IngestResponse stored,
                        writer->Ingest(call.caller, std::move(batch), options));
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
