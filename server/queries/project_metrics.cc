#include "server/queries/project_metrics.h"

#include "base/status.h"
#include "server/ops/events.h"
#include "server/queries/convert.h"
#include "server/queries/queries.h"

namespace kernelgraph::server {
namespace {

// With the zeros of each check that has cells, so that a sum over states is never absent.
void AddCells(const std::string& project, const v1::GateResponse& gate, Gauges& cells) {
  std::map<v1::Check, std::map<v1::State, uint64_t>> counts;
  for (const v1::GateResponse::Count& count : gate.counts())
    counts[count.check()][count.state()] = count.cells();
  for (auto& [check, of_state] : counts) {
    const std::string check_name(NameOf(*CheckFromProto(check)));
    for (int number = 0; number <= static_cast<int>(ontology::State::kPass); ++number) {
      const auto state = static_cast<ontology::State>(number);
      cells.Add({{"project", project}, {"check", check_name}, {"state", std::string(NameOf(state))}},
                of_state[ToProto(state)]);
    }
  }
}

void AddVerdict(const std::string& project, const v1::GateResponse& gate, Gauges& verdicts) {
  const bool proven = gate.verdict() == v1::VERDICT_PROVEN;
  const bool failed = gate.verdict() == v1::VERDICT_FAILED;
  verdicts.Add({{"project", project}, {"verdict", "proven"}}, proven);
  verdicts.Add({{"project", project}, {"verdict", "failed"}}, failed);
  verdicts.Add({{"project", project}, {"verdict", "unproven"}}, !proven && !failed);
}

}  // namespace

absl::StatusOr<ProjectMetrics::Judged> ProjectMetrics::Judge(const std::string& project) {
  KG_ASSIGN_OR_RETURN(const std::shared_ptr<const ProjectState> state, catalog_.StateOf(project));
  KG_ASSIGN_OR_RETURN(const ontology::HostDevices devices, catalog_.Devices(project));
  Judged now{{state->sequence, catalog_.clock().Today(), devices}};
  if (const Judged* kept = FindOrNull(judged_, project); kept != nullptr && kept->moment == now.moment)
    return *kept;

  v1::GateRequest request;
  request.set_project(project);
  KG_ASSIGN_OR_RETURN(*request.mutable_scope(), DefaultScope(catalog_, *state));
  ++judgments_;
  KG_ASSIGN_OR_RETURN(JudgedGate judged, JudgeGate(catalog_, request));
  now.gate.set_verdict(judged.gate.verdict());
  now.gate.mutable_counts()->Swap(judged.gate.mutable_counts());
  // Unlike the sequence and the day, devices can change and change back.
  KG_ASSIGN_OR_RETURN(const ontology::HostDevices devices_after, catalog_.Devices(project));
  if (devices_after == devices) judged_[project] = now;
  return now;
}

void ProjectMetrics::Collect(bool log_is_readable, MetricFamilies& families) {
  Gauges readable(families, "kernelgraph_project_readable", "Whether the project could be judged just now.");
  Gauges sequences(families, "kernelgraph_log_sequence", "The project's last entry in the log.");
  Gauges verdicts(families, "kernelgraph_verdict", "1 for the verdict that `status` gives, else 0.");
  Gauges cells(families, "kernelgraph_cells", "The cells that `status` judges.");
  const absl::MutexLock lock(&mutex_);
  for (const std::string& project : catalog_.ProjectNames()) {
    const absl::StatusOr<Judged> judged = log_is_readable ? Judge(project) : absl::UnavailableError("");
    readable.Add({{"project", project}}, judged.ok());
    if (judged.ok()) {
      sequences.Add({{"project", project}}, judged->moment.sequence);
      AddVerdict(project, judged->gate, verdicts);
      AddCells(project, judged->gate, cells);
    } else if (log_is_readable) {
      LogEvent(Severity::kWarning, "cannot judge a project",
               {{"project", project}, {"error", MessageOf(judged.status())}});
      // Each further project might wait as long for it.
      log_is_readable = !absl::IsUnavailable(judged.status());
    }
  }
  families.push_back({"kernelgraph_scrape_judgments_total",
                      "How often a scrape had to judge a project.",
                      prometheus::MetricType::Counter,
                      {{.counter = {static_cast<double>(judgments_)}}}});
}

}  // namespace kernelgraph::server
