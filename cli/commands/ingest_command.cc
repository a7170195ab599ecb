#include <map>

#include "base/status.h"
#include "base/strings.h"
#include "cli/commands/client.h"
#include "cli/commands/commands.h"
#include "cli/commands/unsent_runs.h"
#include "cli/reports/names.h"
#include "ontology/evidence/build_name.h"

namespace kernelgraph::cli {
namespace {

struct IngestFlags {
  Target target;
  bool replace_declarations = false;
};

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

Outcome Ingest(const IngestFlags& flags) {
  const auto& [target, replace_declarations] = flags;
  KG_ASSIGN_OR_RETURN(const server::Upload upload, server::Upload::Of(FilesOf(target, "sending")));
  if (upload.empty()) return ontology::NoDocumentsIn(target.paths.front());
  if (replace_declarations && !upload.has_declarations()) {
    return InvalidArgument(
        "--replace-declarations would drop every declaration, since these paths have none");
  }
  KG_ASSIGN_OR_RETURN(const Client client, Client::OfStore(target));
  KG_RETURN_IF_ERROR(SendUnsentRuns(target, client));
  v1::IngestOptions options;
  const ontology::Checkout& checkout = upload.checkout();
  // Declarations that no commit stands behind are the project's current ones.
  const bool is_of_commit =
      !checkout.commit.empty() && (upload.has_whole_set() || !upload.has_declarations());
  if (is_of_commit || !target.build.empty() || (target.assume_build.empty() && upload.has_results())) {
    options.set_build(checkout.build);
    TellOfScratch(checkout);
  }
  options.set_replace_declarations(replace_declarations || checkout.tracked_files);
  KG_ASSIGN_OR_RETURN(const v1::IngestResponse stored, client.Ingest(upload, options));
  PrintProblems(stored.warnings(), "warning: ");
  PrintStored(stored, client.project());
  return ExitCode::kOk;
}

}  // namespace

void AddIngest(Command program) {
  const Command command =
      program.AddCommand("ingest", "Store a checkout and its results without judging them");
  auto& [target, replace_declarations] = command.Runs(Ingest);
  AddPaths(command, target, "Your checkout, and any result files as HOST=FILE").Required();
  command.Text("--build", "SHA", target.build,
               "The build that these are of; in a git checkout, by default HEAD");
  command.Text("--branch", "NAME", target.branch, "The branch that this checkout is of");
  command.Text("--host", "NAME", target.host, "The host of result files that name none");
  command.Switch("--replace-declarations", replace_declarations,
                 "Drop the declarations that are not among these files");
  AddStoreFlags(command, target);
}

}  // namespace kernelgraph::cli
