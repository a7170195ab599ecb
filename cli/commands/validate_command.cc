
#include <map>

#include "base/json_writer.h"
#include "base/numbers.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "cli/commands/client.h"
#include "cli/commands/commands.h"
#include "cli/commands/gate_flags.h"
#include "cli/reports/names.h"
#include "server/queries/queries.h"

namespace kernelgraph::cli {
namespace {

struct ValidateFlags {
  GateFlags flags;
  bool shipped = false;  // against the shapes that state the gate's rules
};

// Read as declarations, an export would lose its derived facts.
bool NamesOnlyRdfFiles(const Target& target) {
  return !target.paths.empty() && std::ranges::all_of(target.paths, [](const std::string& path) {
    return AsciiLower(path).ends_with(".nt") || AsciiLower(path).ends_with(".ttl");
  });
}

absl::StatusOr<v1::ValidateResponse> AskForValidation(const GateFlags& flags, bool shipped) {
  v1::ValidateRequest request;
  request.set_shipped_shapes(shipped);
  request.set_with_report(flags.format == "turtle");
  request.set_default_host(flags.target.host);
  KG_RETURN_IF_ERROR(LoadRdfFiles(flags.shapes, *request.mutable_shapes()));
  const Target& target = flags.target;
  if (NamesOnlyRdfFiles(target) && !target.store_was_named) {
    if (!target.build.empty())
      return InvalidArgument("RDF files are validated as they are, so --build cannot apply");
    KG_RETURN_IF_ERROR(LoadRdfFiles(target.paths, *request.mutable_data()));
    return server::ValidateData(request);
  }
  KG_ASSIGN_OR_RETURN(const Client client, Client::ForReading(target));
  *request.mutable_scope() = client.ScopeOf(target, flags.fresh);
  return client.Call(&v1::QueryService::Stub::Validate, std::move(request));
}

std::string ValidationJson(const v1::ValidateResponse& response) {
  JsonWriter json;
  json.BeginObject()
      .Key("verdict")
      .String(NameOf(response.verdict()))
      .Key("conforms")
      .Boolean(response.conforms());
  json.Key("shapes").Integer(static_cast<int64_t>(response.shapes()));
  json.Key("focus_nodes").Integer(static_cast<int64_t>(response.focus_nodes()));
  json.Key("blockers").Strings(response.blockers()).Key("results").BeginArray();
  for (const v1::ValidationResult& result : response.results()) {
    json.BeginObject().Key("focus_node").String(result.focus_node()).Key("kernel").String(result.kernel());
    json.Key("path")
        .String(result.path())
        .Key("value")
        .String(result.value())
        .Key("shape")
        .String(result.shape());
    json.Key("component").String(result.component()).Key("severity").String(result.severity());
    json.Key("message").String(result.message()).EndObject();
  }
  return json.EndArray().EndObject().Finish();
}

void PrintValidation(const v1::ValidateResponse& response, bool all) {
  PrintLine({PhraseOf(response.verdict()),
             {fmt::format(": {} from {} on {}", Counted(response.results_size(), "result"),
                          Counted(response.shapes(), "shape"), Counted(response.focus_nodes(), "node")),
              Tone::kStrong}});
  std::map<std::tuple<bool, std::string, std::string>, std::vector<Line>> sections;
  for (const v1::ValidationResult& result : response.results()) {
    const bool is_mild = result.severity() == "sh:Warning" || result.severity() == "sh:Info";
    const std::string owner =
        result.kernel().empty() || result.kernel() == result.focus_node() ? "" : result.kernel() + ", ";
    sections[{is_mild, result.shape(), result.severity()}].push_back(
        {{owner + result.focus_node(), Tone::kStrong},
         {result.path(), Tone::kFaint},
         result.value() == result.focus_node() ? "" : result.value(),
         result.message()});
  }
  for (const auto& [key, rows] : sections) {
    const auto& [is_mild, shape, severity] = key;
    PrintHeading(fmt::format("{}, {} ({})", shape, severity, WithThousands(rows.size())),
                 is_mild ? Tone::kDoubtful : Tone::kBad);
    PrintCutTable(rows, ListLimit(all));
  }
  if (!response.blockers().empty()) PrintHeading("Unproven as a whole", Tone::kDoubtful);
  for (const std::string& blocker : response.blockers()) PrintLine({"  ", blocker});
}

Outcome Validate(const ValidateFlags& validate) {
  const auto& [flags, shipped] = validate;
  KG_ASSIGN_OR_RETURN(const v1::ValidateResponse response, AskForValidation(flags, shipped));
  PrintProblems(response.refused());
  if (flags.format == "json") {
    PrintRaw(ValidationJson(response));
  } else if (flags.format == "turtle") {
    // The standard report has no place for these.
    for (const std::string& blocker : response.blockers()) PrintError(Printable(blocker));
    PrintRaw(response.report());
  } else {
    PrintValidation(response, flags.all);
  }
  if (response.exit_code() == 0 && response.verdict() != v1::VERDICT_PROVEN)
    return absl::InternalError("the server gave no verdict");
  return static_cast<ExitCode>(response.exit_code());
}

}  // namespace

void AddValidate(Command program) {
  const Command command =
      program.AddCommand("validate", "Check the graph against SHACL shapes; the exit code is the verdict");
  auto& [flags, shipped] = command.Runs(Validate);
  AddPaths(command, flags.target,
           "Folders and files, or RDF files to take as they are; by default what is stored, or else the "
           "current folder");
  command.Text("--shapes", "FILE", flags.shapes,
               "May be repeated; by default those of kernelgraph.yaml, or else the shipped ones");
  command.Switch("--shipped", shipped, "The shapes that state the gate's own rules");
  command.Text("--build", "SHA", flags.target.build, "The graph of this build");
  command.Text("--host", "NAME", flags.target.host,
               "The host of result files that name none, and the required host of kernels that declare none");
  command.Switch("--fresh", flags.fresh, "Reuse no row of another build");
  command.Switch("--all", flags.all, "Print every line of long lists");
  command.Choice("--format", flags.format, {"text", "json", "turtle"}, "turtle prints the standard report");
  AddStoreFlags(command, flags.target);
}

}  // namespace kernelgraph::cli
