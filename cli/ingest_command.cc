// The two commands that change what a server holds.
#include <absl/time/clock.h>

#include <map>

#include "base/status.h"
#include "base/strings.h"
#include "cli/client.h"
#include "cli/names.h"
#include "ontology/receipt.h"
#include "server/timestamps.h"

namespace kernelgraph::cli {
namespace {

void PrintStored(const v1::IngestResponse& stored, const std::string& project) {
  std::map<v1::StoredReceipts::Outcome, std::vector<std::string>> documents;
  uint64_t rows = 0;
  for (const v1::StoredReceipts& receipts : stored.receipts()) {
    documents[receipts.outcome()].push_back(receipts.document());
    if (receipts.outcome() == v1::StoredReceipts::OUTCOME_ADDED) rows += receipts.rows();
  }
  PrintLine({fmt::format("Stored {} with {} in the project {}.",
                         Counted(documents[v1::StoredReceipts::OUTCOME_ADDED].size(), "new receipt file"),
                         Counted(rows, "row"), project.empty() ? "default" : project)});
  if (const size_t known = documents[v1::StoredReceipts::OUTCOME_UNCHANGED].size(); known > 0) {
    PrintLine({fmt::format("Already there: {}.", Counted(known, "receipt file"))});
  }
  if (const auto& retracted = documents[v1::StoredReceipts::OUTCOME_RETRACTED]; !retracted.empty()) {
    PrintLine({{"Retracted earlier, and still not counted: " + ListOf(retracted), Tone::kDoubtful}});
  }
  if (stored.declarations() == 0) return;
  PrintLine({fmt::format("{}: {} {}.", Counted(stored.declarations(), "declaration"),
                         stored.build().empty() ? "the current set"
                                                : "the set of build " + ontology::Abbreviated(stored.build()),
                         stored.declarations_changed() ? "has changed" : "is unchanged")});
}

absl::Status ParseMoment(const std::string& text, google::protobuf::Timestamp& timestamp) {
  absl::Time time;
  absl::Duration ago;
  if (absl::ParseDuration(text, &ago)) {
    time = absl::Now() - ago;
  } else if (!absl::ParseTime(absl::RFC3339_full, text, &time, nullptr) &&
             !absl::ParseTime("%Y-%m-%d", text, &time, nullptr)) {
    return InvalidArgument("expected a time such as 2027-01-31, 2027-01-31T14:00:00Z or 36h, found {}",
                           Quoted(text));
  }
  timestamp = server::ToProto(time);
  return absl::OkStatus();
}

}  // namespace

Outcome Ingest(const Target& target, bool replace_declarations) {
  KG_ASSIGN_OR_RETURN(const server::Upload upload, server::Upload::Of(FilesOf(target, "sending")));
  if (upload.empty()) return ontology::NoDocumentsIn(target.paths.front());
  if (replace_declarations && !upload.has_declarations()) {
    return InvalidArgument(
        "--replace-declarations would drop every declaration, since these paths have none");
  }
  KG_ASSIGN_OR_RETURN(const std::unique_ptr<Client> client, Client::OfServer(target));
  v1::IngestOptions options;
  options.set_build(target.build);
  options.set_replace_declarations(replace_declarations);
  KG_ASSIGN_OR_RETURN(const v1::IngestResponse stored, client->Ingest(upload, options));
  PrintProblems(stored.warnings(), "warning: ");
  PrintStored(stored, client->project());
  return ExitCode::kOk;
}

Outcome Retract(const Target& target, const Retraction& retraction) {
  KG_ASSIGN_OR_RETURN(const std::unique_ptr<Client> client, Client::OfServer(target));
  v1::RetractRequest request;
  request.mutable_documents()->Add(retraction.documents.begin(), retraction.documents.end());
  request.set_device(retraction.device);
  if (!retraction.since.empty()) KG_RETURN_IF_ERROR(ParseMoment(retraction.since, *request.mutable_since()));
  if (!retraction.until.empty()) KG_RETURN_IF_ERROR(ParseMoment(retraction.until, *request.mutable_until()));
  request.set_build(target.build);
  request.set_reason(retraction.reason);
  KG_ASSIGN_OR_RETURN(const v1::RetractResponse response, client->Retract(request));
  for (const std::string& label : response.retracted()) PrintLine({"Retracted " + label});
  for (const std::string& label : response.already_retracted()) PrintLine({"Already retracted: " + label});
  return ExitCode::kOk;
}

}  // namespace kernelgraph::cli
