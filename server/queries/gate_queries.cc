#include <absl/status/statusor.h>

#include <map>

#include "base/status.h"
#include "base/strings.h"
#include "ontology/evidence/build_name.h"
#include "ontology/verdicts/families.h"
#include "ontology/verdicts/report.h"
#include "server/access/rules.h"
#include "server/pool/devices.h"
#include "server/pool/pool.h"
#include "server/queries/catalog.h"
#include "server/queries/control.h"
#include "server/queries/convert.h"
#include "server/queries/queries.h"
#include "server/queries/query_context.h"

namespace kernelgraph::server {
namespace {

std::string Account(const v1::Job& job) {
  std::string note(FirstLine(job.note()));
  switch (job.state()) {
    case v1::Job::STATE_QUEUED:
      return fmt::format("job {} is queued: {}", job.id(), note);
    case v1::Job::STATE_RUNNING:
      return fmt::format("job {} is running on {}", job.id(), job.worker());
    case v1::Job::STATE_CANCELLED:
      return fmt::format("job {} was cancelled", job.id());
    case v1::Job::STATE_DONE:
      return note;
    default:
      return fmt::format("job {} could not run: {}", job.id(), note);
  }
}

// A blocker, if any of the required jobs has no receipt.
absl::StatusOr<std::vector<std::string>> UnfinishedJobs(Catalog& catalog, const v1::GateRequest& request) {
  std::vector<std::string> blockers;
  if (catalog.pool() == nullptr) return blockers;
  Pool& pool = *catalog.pool();
  KG_ASSIGN_OR_RETURN(const std::string project, ProjectName(request.project()));
  KG_RETURN_IF_ERROR(pool.queue.Refresh());
  std::set<uint64_t> unfinished(request.required_jobs().begin(), request.required_jobs().end());
  if (unfinished.empty()) return blockers;
  const auto is_done = [&](const v1::Job& job) {
    return job.project() == project && job.state() == v1::Job::STATE_DONE && unfinished.contains(job.id());
  };
  for (const v1::Job& job : pool.queue.List(is_done)) unfinished.erase(job.id());

  if (!unfinished.empty()) {
    blockers.push_back(fmt::format(
        "{} of those that were to measure again gave no receipt, such as job {}; see `kernelgraph jobs`",
        Counted(unfinished.size(), "job"), *unfinished.begin()));
  }
  return blockers;
}

// Adds to each cell that a probe could settle what keeps that probe from having run.
void ExplainLacks(Pool& pool, const QueryContext& context, ontology::Report& report) {
  using Place = std::tuple<std::string, std::string, std::string>;  // kernel, revision and host
  std::map<Place, std::vector<ontology::Cell*>> lacking;
  for (ontology::Cell& cell : report.cells) {
    if (!Blocks(cell.state)) break;
    if (cell.state <= ontology::State::kUnsupported || cell.futile || cell.host.empty()) continue;
    const ontology::Kernel* kernel = context.declarations()->KernelWithId(cell.kernel);
    if (kernel != nullptr && kernel->probe != nullptr)
      lacking[{kernel->id, kernel->revision, cell.host}].push_back(&cell);
  }
  if (lacking.empty()) return;

  std::map<Place, std::string> accounts;
  const auto is_newest_for_a_lack = [&](const v1::Job& job) {
    const Place place = {job.kernel(), job.revision(), job.host()};
    return job.project() == context.project_name() && !job.is_trial() && lacking.contains(place) &&
           accounts.try_emplace(place).second;
  };
  for (const v1::Job& job : pool.queue.List(is_newest_for_a_lack))
    accounts[{job.kernel(), job.revision(), job.host()}] = Account(job);

  std::map<std::string, std::string> idle_hosts;
  for (const auto& [place, cells] : lacking) {
    const std::string& host = std::get<2>(place);
    if (!idle_hosts.contains(host))
      idle_hosts[host] = WhyIdle(host, pool.registry.Workers(context.project_name(), host)).value_or("");
    const std::string& account = accounts[place].empty() ? idle_hosts[host] : accounts[place];
    for (ontology::Cell* cell : cells) {
      if (!account.empty()) cell->reason += "; " + account;
      if (cell->state == ontology::State::kInconclusive) continue;
      cell->remedy =
          idle_hosts[host].empty()
              ? "Have the workers measure what is missing: `kernelgraph gate --probe --wait 20m`."
              : "Start `kernelgraph worker --host NAME` on the hosts that have none, then gate with --probe.";
    }
  }
}

int ExitCodeOf(const ontology::Report& report) {
  if (!report.rejected.empty()) return 3;
  if (report.verdict == ontology::Verdict::kProven) return 0;
  return report.verdict == ontology::Verdict::kFailed ? 1 : 2;
}

void AddCounts(const ontology::Report& report, v1::GateResponse& response) {
  v1::GateResponse::Stats& stats = *response.mutable_stats();
  stats.set_kernels(report.stats.kernels);
  stats.set_receipt_files(report.stats.receipt_files);
  stats.set_witnesses(report.stats.witnesses);
  stats.set_sha_mismatches(report.stats.sha_mismatches);
  stats.set_orphan_rows(report.stats.orphan_rows);
  stats.set_builds(report.stats.builds);
  stats.set_ledgers(report.stats.ledgers);
  stats.set_ledger_results(report.stats.ledger_results);
  response.set_selected_contracts(report.selected_contracts);
  response.mutable_unclaimed_contracts()->Add(report.unclaimed_contracts.begin(),
                                              report.unclaimed_contracts.end());
  response.set_descriptions(report.descriptions);
  response.set_selected_kernels(report.selected_kernels);
  response.set_undeclared_kernels(report.undeclared_kernels);
  response.set_untimed_kernels(report.untimed_kernels);
  response.set_reused_cells(std::ranges::count_if(report.cells, &ontology::Cell::reused));
  response.set_flaky_cells(std::ranges::count_if(report.cells, &ontology::Cell::flaky));
  response.set_attested_cells(std::ranges::count_if(report.cells, &ontology::Cell::attested));

  std::map<std::pair<ontology::Check, ontology::State>, uint64_t> counts;
  for (const ontology::Cell& cell : report.cells) ++counts[{cell.check, cell.state}];
  for (const auto& [kind, cells] : counts) {
    v1::GateResponse::Count& count = *response.add_counts();
    count.set_check(ToProto(kind.first));
    count.set_state(ToProto(kind.second));
    count.set_cells(cells);
  }
}

void AddRemarks(const ontology::Report& report, v1::GateResponse& response) {
  AddProblems(report.rejected, *response.mutable_refused());
  AddProblems(report.warnings, *response.mutable_warnings(), kMaxListed);
  response.mutable_blockers()->Add(report.blockers.begin(), report.blockers.end());
  if (!report.failed_orphans.empty()) {
    response.add_blockers(fmt::format(
        "{} failed, and no kernel lists {} under `tests`: {}. Mend the failure. If a test has nothing "
        "to do with kernels, list it under `unrelated` in kernelgraph.yaml",
        Counted(report.failed_orphans.size(), "test"), report.failed_orphans.size() == 1 ? "it" : "them",
        ListOf(report.failed_orphans)));
  }
  response.mutable_changes()->Add(
      report.changes.begin(),
      report.changes.begin() + std::min<ptrdiff_t>(std::ssize(report.changes), kMaxListed));
  response.mutable_notes()->Add(report.notes.begin(), report.notes.end());
  response.set_orphan_names(report.orphans.size());
  for (const ontology::Orphan& orphan : report.orphans) {
    if (response.orphans_size() == kMaxListed) break;
    v1::GateResponse::Orphan& message = *response.add_orphans();
    message.set_name(orphan.name);
    message.set_rows(orphan.rows);
    message.set_first_document(orphan.first_file);
    message.set_nearest(orphan.nearest);
  }
}

void AddServerNotes(const QueryContext& context, ontology::Report& report) {
  const ProjectState& state = context.state();
  const ontology::Build* build = context.build();
  if (build != nullptr && build->commit != nullptr && !context.options().baseline &&
      context.flags().baseline.empty() && !build->IsMain())
    report.notes.emplace_back(
        "no baseline was found, since no ancestor was sent from main; lost tests and a weaker gate cannot "
        "show");
  if (build != nullptr && build->commit == nullptr && state.index.totals().has_main &&
      context.flags().baseline.empty())
    report.notes.emplace_back(
        "this build has no history, so it was not compared with main; gate it in a git checkout, or name a "
        "--baseline");
  if (context.options().scope.build.empty() && state.index.NewestBuild() != nullptr) {
    const std::string& newest = state.index.NewestBuild()->name;
    if (state.index.DeclarationsOf(newest).set == state.index.DeclarationsOf("").set) return;
    report.notes.push_back(
        fmt::format("these are the current declarations; the newest build has its own (see --build {})",
                    ontology::Abbreviated(newest)));
  }
}

std::vector<ontology::RecordedGate::Host> TallyByHost(std::span<const ontology::Cell> cells) {
  std::map<std::string_view, ontology::RecordedGate::Host> by_name;
  for (const ontology::Cell& cell : cells) {
    ontology::RecordedGate::Host& host = by_name[cell.host];
    if (!Blocks(cell.state)) continue;
    ++(cell.state == ontology::State::kFail ? host.failed : host.unproven);
    if (cell.blame == ontology::Blame::kNew) ++host.new_ones;
  }
  std::vector<ontology::RecordedGate::Host> hosts;
  hosts.reserve(by_name.size());
  for (const auto& [name, host] : by_name) hosts.emplace_back(host).name = name;
  return hosts;
}

absl::Status RecordGate(const Call& call, const v1::GateRequest& request, const JudgedGate& judged) {
  const QueryContext& context = judged.context;
  if (!request.record() || !request.page_token().empty() || judged.gate.partial() ||
      context.build() == nullptr || call.catalog.is_on_files())
    return absl::OkStatus();
  KG_RETURN_IF_ERROR(access::RequireRole(call.caller, v1::ROLE_INGEST));
  KG_RETURN_IF_ERROR(access::RequireHost(call.caller, "", "a verdict is of"));
  KG_ASSIGN_OR_RETURN(ProjectWriter* const writer, call.catalog.ForWriting(context.project_name()));
  return writer->Record(call.caller, context.build()->name,
                        {.flags = context.flags(),
                         .found_baseline = context.flags().baseline.empty() ? judged.gate.baseline() : "",
                         .blockers = judged.unfinished_jobs,
                         .verdict = static_cast<ontology::Verdict>(judged.gate.verdict() - 1),
                         .changes = {judged.gate.changes().begin(), judged.gate.changes().end()},
                         .hosts = TallyByHost(judged.cells),
                         .writer = request.writer()});
}

v1::GateResponse WithCells(JudgedGate judged, const v1::GateRequest& request) {
  std::erase_if(judged.cells, [&](const ontology::Cell& cell) {
    return !Allows(request.list_states(), ToProto(cell.state)) || !Allows(request.list_hosts(), cell.host);
  });
  if (!judged.gate.baseline().empty()) {
    const auto excused = std::ranges::find(judged.cells, ontology::Blame::kNone, &ontology::Cell::blame);
    std::ranges::stable_sort(judged.cells.begin(), excused, {}, &ontology::Cell::blame);
  }
  for (ontology::Cell& cell : judged.context.Page(judged.cells, request.page_size(), judged.gate))
    *judged.gate.add_cells() = ToProto(std::move(cell));
  return std::move(judged.gate);
}

}  // namespace

absl::StatusOr<JudgedGate> JudgeGate(Catalog& catalog, const v1::GateRequest& request) {
  const v1::Scope& scope = request.scope();
  if (!scope.has_build() && !scope.has_branch() && !scope.newest() && !scope.all())
    return InvalidArgument("`scope` has to name a build, a branch, `newest` or `all`");
  // Before the evidence, which then has the receipt of every job that counts as done.
  KG_ASSIGN_OR_RETURN(std::vector<std::string> unfinished, UnfinishedJobs(catalog, request));
  KG_ASSIGN_OR_RETURN(QueryContext context, QueryContext::Open(catalog, request));
  ontology::GateOptions options = context.options();
  if (const absl::Status own = context.CheckOwnSources(); !own.ok())
    options.blockers.push_back(MessageOf(own));
  std::ranges::copy(unfinished, std::back_inserter(options.blockers));
  KG_RETURN_IF_ERROR(RunPositiveControl());
  KG_ASSIGN_OR_RETURN(ontology::Report report, context.Judge(options));
  AddServerNotes(context, report);
  if (catalog.pool() != nullptr) ExplainLacks(*catalog.pool(), context, report);

  v1::GateResponse response;
  KG_RETURN_IF_ERROR(CompareWithBaseline(context, report, response));
  response.set_partial(options.IsPartial());
  if (options.baseline) response.set_baseline(options.baseline->build);
  response.set_changes_accepted(options.accept_changes || options.is_merged);
  response.set_verdict(ToProto(report.verdict));
  response.set_exit_code(ExitCodeOf(report));
  *response.mutable_scope() = scope;
  if (!options.scope.build.empty()) response.mutable_scope()->set_build(options.scope.build);
  AddCounts(report, response);
  AddRemarks(report, response);
  for (std::string& name : FamilyNames(*context.declarations())) response.add_known_families(std::move(name));
  KG_RETURN_IF_ERROR(context.status());
  return JudgedGate{std::move(context), std::move(response), std::move(report.cells), std::move(unfinished)};
}

absl::StatusOr<v1::GateResponse> Answer(Catalog& catalog, const v1::GateRequest& request) {
  KG_ASSIGN_OR_RETURN(JudgedGate judged, JudgeGate(catalog, request));
  return WithCells(std::move(judged), request);
}

absl::StatusOr<v1::GateResponse> AnswerCall(const Call& call, const v1::GateRequest& request) {
  KG_ASSIGN_OR_RETURN(JudgedGate judged, JudgeGate(call.catalog, request));
  if (const absl::Status recorded = RecordGate(call, request, judged); !recorded.ok())
    judged.gate.add_notes("this verdict was not recorded, so the dashboard and the badge may show another: " +
                          MessageOf(recorded));
  v1::GateResponse response = WithCells(std::move(judged), request);
  KG_ASSIGN_OR_RETURN(const std::string project, ProjectName(request.project()));
  const std::vector<std::string> projects = call.caller.Seen(call.catalog.ProjectNames());
  if (!projects.empty() && std::ranges::count(projects, project) == 0)
    response.add_notes("nothing was ever sent to this project; the server has " + ListOf(projects));
  return response;
}

absl::StatusOr<v1::ListMissingHostsResponse> Answer(Catalog& catalog,
                                                    const v1::ListMissingHostsRequest& request) {
  KG_RETURN_IF_ERROR(CheckLists(request));
  v1::GateRequest gate;
  gate.set_project(request.project());
  *gate.mutable_scope() = request.scope();
  *gate.mutable_kernels() = request.kernels();
  *gate.mutable_families() = request.families();
  gate.set_baseline(request.baseline());
  gate.set_page_token(request.page_token());
  KG_ASSIGN_OR_RETURN(const QueryContext context, QueryContext::Open(catalog, gate));
  KG_ASSIGN_OR_RETURN(ontology::Report report, context.Judge(context.options()));
  std::vector<ontology::Cell>& cells = report.cells;
  std::erase_if(cells, [&](const ontology::Cell& cell) {
    return !NeedsHost(cell.check) || !Blocks(cell.state) || cell.state == ontology::State::kFail ||
           !Allows(request.hosts(), cell.host);
  });
  std::ranges::sort(cells, {}, [](const ontology::Cell& cell) { return std::tie(cell.kernel, cell.host); });

  using Gap = v1::ListMissingHostsResponse::Gap;
  std::vector<Gap> gaps;
  for (const ontology::Cell& cell : cells) {
    if (gaps.empty() || gaps.back().kernel() != cell.kernel) gaps.emplace_back().set_kernel(cell.kernel);
    Gap& gap = gaps.back();
    if (cell.host.empty()) {
      gap.set_no_required_host(true);
    } else {
      *(cell.check == ontology::Check::kParity ? gap.add_parity_hosts() : gap.add_timing_hosts()) = cell.host;
    }
  }
  v1::ListMissingHostsResponse response;
  AddProblems(report.rejected, *response.mutable_refused());
  response.mutable_blockers()->Add(report.blockers.begin(), report.blockers.end());
  for (Gap& gap : context.Page(gaps, request.page_size(), response)) *response.add_gaps() = std::move(gap);
  return response;
}

}  // namespace kernelgraph::server
