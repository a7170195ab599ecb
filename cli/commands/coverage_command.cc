#include <map>

#include "base/json_writer.h"
#include "base/numbers.h"
#include "base/status.h"
#include "base/strings.h"
#include "cli/commands/client.h"
#include "cli/commands/commands.h"
#include "cli/reports/names.h"
#include "ontology/evidence/build_name.h"

namespace kernelgraph::cli {
namespace {

using CoveredFunction = v1::ListCoverageResponse::Function;

struct CoverageFlags {
  Target target;
  std::vector<std::string> hosts;
  std::string format = "text";
};

std::string StateOf(const CoveredFunction& function) {
  return DisplayName(CoveredFunction::State_Name(function.state()));
}

uint64_t LaunchesOf(const CoveredFunction& function) {
  uint64_t launches = 0;
  for (const auto& instance : function.instances()) launches += instance.launches();
  return launches;
}

std::string CoverageJson(const v1::ListCoverageResponse& coverage) {
  JsonWriter json;
  json.BeginObject().Key("build").String(coverage.build()).Key("functions").BeginArray();
  for (const CoveredFunction& function : coverage.functions()) {
    json.BeginObject().Key("name").String(function.name()).Key("file").String(function.file());
    json.Key("kernel").String(function.kernel()).Key("host").String(function.host());
    json.Key("state").String(StateOf(function)).Key("launches").Raw(std::to_string(LaunchesOf(function)));
    if (!function.reason().empty()) json.Key("reason").String(function.reason());
    json.Key("instances").BeginArray();
    for (const auto& instance : function.instances()) {
      json.BeginObject().Key("name").String(instance.name()).Key("backend").String(instance.backend());
      json.Key("device").String(instance.device()).Key("launches").Raw(std::to_string(instance.launches()));
      json.EndObject();
    }
    json.EndArray().EndObject();
  }
  return json.EndArray().EndObject().Finish();
}

void PrintCoverageOfHost(const std::string& host, const std::vector<const CoveredFunction*>& functions) {
  std::vector<Line> rows;
  std::set<std::string> reasons;
  size_t known = 0;
  size_t launched = 0;
  for (const CoveredFunction* function : functions) {
    const bool was_launched = function->state() == CoveredFunction::STATE_LAUNCHED;
    const bool is_known = !function->kernel().empty();
    known += is_known ? 1 : 0;
    launched += is_known && was_launched ? 1 : 0;
    if (!function->reason().empty()) reasons.insert(function->reason());
    const std::string place = function->file().empty() ? function->kernel() : function->file();
    rows.push_back({{function->name(), Tone::kStrong},
                    {StateOf(*function), was_launched ? Tone::kGood : Tone::kDoubtful},
                    was_launched ? WithThousands(LaunchesOf(*function)) : "",
                    {is_known ? place : "in no source here", Tone::kFaint}});
    if (function->instances_size() == 1 && function->instances(0).name() == function->name()) continue;
    for (const auto& instance : function->instances()) {
      constexpr size_t kLongestInstance = 100;
      rows.push_back({"  " + Shortened(instance.name(), kLongestInstance),
                      "",
                      WithThousands(instance.launches()),
                      {instance.device(), Tone::kFaint}});
    }
  }
  PrintHeading(fmt::format("{}: {} of {} launched", host.empty() ? "no host" : host, WithThousands(launched),
                           Counted(known, "kernel function")));
  PrintTable(rows);
  for (const std::string& reason : reasons) PrintLine({{"  Not observed: " + reason, Tone::kDoubtful}});
}

// Whoever has just run the tests asks about this checkout, and not about main.
std::string StoredBuildOfCheckout(const Client& client) {
  const absl::StatusOr<server::Upload> here = server::Upload::Of({});
  if (!here.ok() || here->checkout().build.empty()) return "";
  v1::ListBuildsRequest request;
  request.set_name(here->checkout().build);
  const auto listed = client.Call(&v1::QueryService::Stub::ListBuilds, request);
  return listed.ok() && !listed->builds().empty() ? request.name() : "";
}

Outcome Coverage(CoverageFlags flags) {
  auto& [target, hosts, format] = flags;
  KG_ASSIGN_OR_RETURN(const Client client, Client::ForReading(target));
  if (!client.is_on_files() && target.build.empty() && target.branch.empty())
    target.build = StoredBuildOfCheckout(client);
  v1::ListCoverageRequest request;
  *request.mutable_scope() = client.ScopeOf(target, /*fresh=*/false);
  request.mutable_hosts()->Add(hosts.begin(), hosts.end());
  KG_ASSIGN_OR_RETURN(const v1::ListCoverageResponse coverage,
                      client.CallForPages(&v1::QueryService::Stub::ListCoverage, request,
                                          &v1::ListCoverageResponse::mutable_functions));
  PrintProblems(coverage.refused());
  const ExitCode code = coverage.refused().empty() ? ExitCode::kOk : ExitCode::kBadInput;
  if (format == "json") {
    PrintRaw(CoverageJson(coverage));
    return code;
  }
  std::map<std::string, std::vector<const CoveredFunction*>> by_host;
  for (const CoveredFunction& function : coverage.functions()) by_host[function.host()].push_back(&function);
  PrintLine({coverage.build().empty()
                 ? "Launches in all runs"
                 : "Launches in the runs of build " + ontology::Abbreviated(coverage.build())});
  for (const auto& [host, functions] : by_host) PrintCoverageOfHost(host, functions);
  if (by_host.empty())
    PrintLine({"No kernel function is known or was launched. Start with `kernelgraph run -- COMMAND`."});
  return code;
}

}  // namespace

void AddCoverage(Command program) {
  const Command command =
      program.AddCommand("coverage", "List the kernel functions by host, and whether a run launched them");
  auto& [target, hosts, format] = command.Runs(Coverage);
  AddPaths(command, target,
           "A checkout, and folders of runs; by default the store, or else the current folder");
  const Flag build =
      command.Text("--build", "SHA", target.build, "By default this checkout's, or else main's newest");
  command.Text("--branch", "NAME", target.branch, "The newest gated build on this branch").Excludes(build);
  command.Text("--host", "NAME", hosts, "Only this host; may be repeated");
  command.Choice("--format", format, {"text", "json"});
  AddStoreFlags(command, target);
}

}  // namespace kernelgraph::cli
