#include <absl/time/clock.h>

#include "base/status.h"
#include "base/strings.h"
#include "cli/commands/client.h"
#include "cli/commands/commands.h"
#include "cli/reports/terminal.h"
#include "server/log/timestamps.h"

namespace kernelgraph::cli {
namespace {

// Which receipts to withdraw, beside the target's build. Times are as the user wrote them.
struct Retraction {
  Target target;
  std::vector<std::string> documents;
  std::string device;
  std::string since;
  std::string until;
  std::string reason;
};

Outcome Retract(const Retraction& retraction) {
  KG_ASSIGN_OR_RETURN(const Client client, Client::OfStore(retraction.target));
  v1::RetractRequest request;
  request.mutable_documents()->Add(retraction.documents.begin(), retraction.documents.end());
  request.set_device(retraction.device);
  if (!retraction.since.empty()) KG_RETURN_IF_ERROR(ParseMoment(retraction.since, *request.mutable_since()));
  if (!retraction.until.empty()) KG_RETURN_IF_ERROR(ParseMoment(retraction.until, *request.mutable_until()));
  request.set_build(retraction.target.build);
  request.set_reason(retraction.reason);
  KG_ASSIGN_OR_RETURN(const v1::RetractResponse response,
                      client.Call(&v1::IngestService::Stub::Retract, request));
  for (const std::string& label : response.retracted()) PrintLine({"Retracted " + label});
  for (const std::string& label : response.already_retracted()) PrintLine({"Already retracted: " + label});
  return ExitCode::kOk;
}

}  // namespace

void AddRetract(Command program) {
  const Command command =
      program.AddCommand("retract", "Withdraw stored results, such as those of a faulty machine");
  Retraction& retraction = command.Runs(Retract);
  command.Rest("documents", "NAME", retraction.documents, "As reports name them: NAME or NAME@DIGEST")
      .TextOnly();
  command.Text("--build", "SHA", retraction.target.build,
               "Only receipts of this build; without names, all of them");
  command.Text("--device", "PATTERN", retraction.device,
               "Only receipts of this model, MACHINE or MACHINE:INDEX");
  command.Text("--since", "TIME", retraction.since,
               "Only those stored from then on: 2027-01-31, 2027-01-31T14:00:00Z, or 36h ago as 36h");
  command.Text("--until", "TIME", retraction.until, "Only those stored before then");
  command.Text("--reason", "TEXT", retraction.reason, "Why, for the log").Required();
  AddStoreFlags(command, retraction.target);
}

}  // namespace kernelgraph::cli
