#include "cli/commands/gate_flags.h"

#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "ontology/declarations/check.h"
#include "server/queries/convert.h"

namespace kernelgraph::cli {

void AddGateFlags(Command command, GateFlags& flags) {
  Target& target = flags.target;
  AddPaths(
      command, target,
      "Your checkout, and any result files as HOST=FILE; by default what is stored, or else this folder");
  command.Text("--build", "SHA", target.build,
               "Judge this build: a sha or its start, one of git's names, or a name of your own");
  command.Text("--branch", "NAME", target.branch,
               "The branch that this checkout is of; without paths, judge its newest build");
  command.List("--checks", flags.checks, "Only these of " + ontology::CheckNames(","));
  command.Text("--shapes", "FILE", flags.shapes, "Check these SHACL shapes too; may be repeated");
  command.Text("--host", "NAME", target.host,
               "The host of result files that name none, and the required host of kernels that declare none");
  command.Text(
      "--baseline", "SHA", target.baseline,
      "Compare times, tests and the gate's own rules with this build's, and not with main's; or none");
  command.Switch("--fresh", flags.fresh,
                 "Reuse no result of another build; with --probe, measure everything again");
  command.Switch("--all", flags.all, "Print every line of long lists");
  AddStoreFlags(command, target);
}

void AddSelectionFlags(Command command, GateFlags& flags) {
  command.Text("--kernel", "PATTERN", flags.kernels, "Only kernels whose id or name fits; may be repeated");
  command.List("--family", flags.families,
               "Only kernels with any of these tags, back ends or states; A+B needs both");
  command.Switch("--undeclared", flags.undeclared, "Judge rows that name no declared kernel too");
  command.Switch("--accept-changes", flags.accept_changes,
                 "Accept settings that ask for less than main's do");
}

void AddBaselineFiles(Command command, Target& target) {
  command.Text("--baseline-files", "PATH", target.baseline_paths,
               "Without a server: the baseline's checkout or results; may be repeated");
  command.AfterParsing([&target] {
    if (target.baseline.empty() && !target.baseline_paths.empty()) target.baseline = "baseline";
  });
}

absl::Status LoadRdfFiles(const std::vector<std::string>& paths,
                          google::protobuf::RepeatedPtrField<v1::RdfFile>& files) {
  for (const std::string& path : paths) {
    KG_ASSIGN_OR_RETURN(std::string bytes, ReadInput(path, path, ontology::kMaxDocumentBytes));
    v1::RdfFile& file = *files.Add();
    file.set_name(Printable(path));
    file.set_content(std::move(bytes));
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::GateRequest> GateRequestFor(const GateFlags& flags) {
  v1::GateRequest request;
  request.mutable_kernels()->Add(flags.kernels.begin(), flags.kernels.end());
  for (const std::string& name : flags.checks) {
    KG_ASSIGN_OR_RETURN(const ontology::Check check, ontology::ParseCheck(name));
    request.add_checks(server::ToProto(check));
  }
  request.mutable_families()->Add(flags.families.begin(), flags.families.end());
  KG_RETURN_IF_ERROR(LoadRdfFiles(flags.shapes, *request.mutable_shapes()));
  request.set_default_host(flags.target.host);
  request.set_baseline(flags.target.baseline);
  request.set_accept_changes(flags.accept_changes);
  request.set_undeclared(flags.undeclared);
  request.set_only_new(flags.only_new);
  return request;
}

}  // namespace kernelgraph::cli
