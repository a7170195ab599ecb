#include "base/status.h"
#include "cli/commands/client.h"
#include "cli/commands/commands.h"
#include "cli/reports/names.h"

namespace kernelgraph::cli {
namespace {

struct ExportFlags {
  Target target;
  std::string format = "ntriples";
};

Outcome Export(const ExportFlags& flags) {
  const auto& [target, format] = flags;
  KG_ASSIGN_OR_RETURN(const Client client, Client::ForReading(target));
  v1::ExportRequest request;
  request.set_build(target.build);
  request.set_format(format == "turtle" ? v1::ExportRequest::FORMAT_TURTLE
                                        : v1::ExportRequest::FORMAT_NTRIPLES);
  ExitCode code = ExitCode::kOk;
  KG_RETURN_IF_ERROR(
      client.Stream(&v1::QueryService::Stub::Export, request, [&](const v1::ExportResponse& piece) {
        PrintProblems(piece.refused());
        PrintProblems(piece.warnings(), "warning: ");
        if (!piece.refused().empty()) code = ExitCode::kBadInput;
        PrintRaw(piece.text());
        return FlushOutput();
      }));
  return code;
}

}  // namespace

void AddExport(Command program) {
  const Command command = program.AddCommand("export", "Print the graph as RDF");
  auto& [target, format] = command.Runs(Export);
  AddPaths(command, target, "Folders and files; by default what is stored, or else the current folder");
  command.Text("--build", "SHA", target.build, "Only this build, with its cells");
  command.Text("--host", "NAME", target.host, "The host of result files that name none");
  command.Choice("--format", format, {"ntriples", "turtle"});
  AddStoreFlags(command, target);
}

}  // namespace kernelgraph::cli
