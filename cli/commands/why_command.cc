#include "base/numbers.h"
#include "base/status.h"
#include "base/strings.h"
#include "cli/commands/client.h"
#include "cli/commands/commands.h"
#include "cli/commands/gate_flags.h"
#include "cli/reports/contract_report.h"
#include "cli/reports/gate_report.h"
#include "cli/reports/names.h"
#include "cli/reports/trace_report.h"
#include "ontology/evidence/build_name.h"

namespace kernelgraph::cli {
namespace {

struct WhyFlags {
  std::string kernel;
  GateFlags flags;
};

void PrintDeclaration(const v1::GetHistoryResponse& history) {
  const v1::Kernel& kernel = history.kernel();
  PrintLine({{kernel.id(), Tone::kStrong},
             history.declared() ? "" : " is not declared; only orphan rows have this name"});
  const v1::Contract& contract = kernel.contract();
  if (kernel.is_contract()) return PrintContract(contract);
  PrintFields({{"hosts", Join(kernel.required_hosts(), ", ")},
               {"entries", Join(kernel.entries(), ", ")},
               {"tests", Join(kernel.tests(), ", ")},
               {"benchmarks", Join(kernel.benchmarks(), ", ")},
               {"sources", Join(kernel.sources(), ", ")},
               {"revision", kernel.revision()},
               {"contract", kernel.has_contract() ? contract.id() + " at " + contract.revision() : ""},
               {"limits", fmt::format("cos at least {}, maxdiff under {}, at most {}x the baseline",
                                      FormatDouble(kernel.min_cos()), FormatDouble(kernel.maxdiff_limit()),
                                      FormatDouble(kernel.max_ratio()))}});
}

void PrintKernelCells(const v1::GateResponse& report, const std::string& id) {
  std::vector<Line> rows;
  for (const v1::Cell& cell : report.cells()) {
    if (cell.kernel() == id)
      rows.push_back({PhraseOf(cell.state()), NameOf(cell.check()), cell.host(), cell.reason()});
  }
  PrintHeading(report.scope().has_build() ? "Cells at build " + ontology::Abbreviated(report.scope().build())
                                          : "Cells");
  PrintTable(rows);
}

void PrintRow(const v1::GetHistoryResponse::Entry& entry) {
  const v1::Row& row = entry.row();
  const std::string about =
      JoinNonEmpty({row.host(), "build " + ontology::Abbreviated(entry.build()), row.environment().device(),
                    Join(row.entries(), " "), row.case_name()},
                   ", ");
  PrintLine({fmt::format("  {} row {}", entry.document(), entry.row_index()), {"  " + about, Tone::kFaint}});
  if (!entry.counts()) PrintLine({"    ", {"does not count: " + entry.objection(), Tone::kDoubtful}});
  if (entry.has_parity())
    PrintLine({"    parity ", PhraseOf(entry.parity().state()), ": " + entry.parity().reason()});
  if (entry.has_timing())
    PrintLine({"    timing ", PhraseOf(entry.timing().state()), ": " + entry.timing().reason()});
}

// Rows that count and do not pass come first, then others that count; each kind newest first.
void PrintRows(const v1::GetHistoryResponse& history, size_t limit) {
  std::vector<const v1::GetHistoryResponse::Entry*> entries;
  for (const v1::GetHistoryResponse::Entry& entry : history.entries()) entries.push_back(&entry);
  std::ranges::stable_sort(entries, {}, [](const v1::GetHistoryResponse::Entry* entry) {
    const v1::State parity = entry->has_parity() ? entry->parity().state() : v1::STATE_PASS;
    const v1::State timing = entry->has_timing() ? entry->timing().state() : v1::STATE_PASS;
    return std::pair(!entry->counts(), entry->counts() ? std::min(parity, timing) : v1::STATE_PASS);
  });
  entries.resize(std::min(entries.size(), limit));
  PrintHeading(fmt::format("Rows ({})", WithThousands(history.total_entries())));
  for (const v1::GetHistoryResponse::Entry* entry : entries) PrintRow(*entry);
  PrintCutTable({}, limit, history.total_entries() - entries.size());
  if (history.builds_left_out() == 0) return;
  PrintLine(
      {{fmt::format("  Rows of {} are left out; --build SHA lists those of one and of the builds before it.",
                    Counted(history.builds_left_out(), "other build")),
        Tone::kFaint}});
}

std::vector<std::string> StoreFlagsOf(const Target& target) {
  std::vector<std::string> words;
  if (!target.server.empty()) words = {"--server", target.server};
  if (!target.project.empty()) words.insert(words.end(), {"--project", target.project});
  return words;
}

absl::StatusOr<v1::TraceFaultsResponse> TracesOf(const Client& client, const v1::GateRequest& gate,
                                                 const v1::GateResponse& report) {
  if (client.is_on_files() || !report.scope().has_build() ||
      std::ranges::none_of(report.cells(), Blocks, &v1::Cell::state))
    return v1::TraceFaultsResponse();
  v1::TraceFaultsRequest request;
  *request.mutable_gate() = gate;
  *request.mutable_gate()->mutable_scope() = report.scope();
  request.set_kernel(gate.kernels(0));
  return client.Call(&v1::QueryService::Stub::TraceFaults, request);
}

Outcome Why(const WhyFlags& why) {
  const auto& [kernel, flags] = why;
  KG_ASSIGN_OR_RETURN(v1::GateRequest request, GateRequestFor(flags));
  KG_ASSIGN_OR_RETURN(const Client client, Client::ForReading(flags.target));
  v1::GetHistoryRequest asked;
  asked.set_kernel(kernel);
  *asked.mutable_scope() = client.ScopeOf(flags.target, flags.fresh);
  constexpr size_t kRowsFetched = 10'000;
  const absl::StatusOr<v1::GetHistoryResponse> history =
      client.CallForPages(&v1::QueryService::Stub::GetHistory, asked,
                          &v1::GetHistoryResponse::mutable_entries, flags.all ? SIZE_MAX : kRowsFetched);

  *request.mutable_scope() = asked.scope();
  request.add_kernels(history.ok() ? history->kernel().id() : kernel);
  request.set_undeclared(history.ok() && !history->declared());
  KG_ASSIGN_OR_RETURN(v1::GateResponse report, client.Gate(request));
  if (!history.ok()) {
    // The kernel may be in one of these.
    PrintProblems(report.refused());
    return history.status();
  }

  KG_ASSIGN_OR_RETURN(const v1::TraceFaultsResponse traces, TracesOf(client, request, report));
  PrintDeclaration(*history);
  PrintRejectedFiles(report);
  PrintKernelCells(report, history->kernel().id());
  PrintTraces(traces, StoreFlagsOf(flags.target));
  (history->kernel().is_contract() ? PrintVerifications : PrintRows)(*history, ListLimit(flags.all));
  PrintNextSteps(report, flags.text_options());
  return report.refused().empty() ? ExitCode::kOk : ExitCode::kBadInput;
}

}  // namespace

void AddWhy(Command program) {
  const Command command = program.AddCommand("why", "Show one kernel's evidence, and what to do next");
  auto& [kernel, flags] = command.Runs(Why);
  command.Text("kernel", "KERNEL", kernel, "Its id or name").Required();
  AddGateFlags(command, flags);
  AddBaselineFiles(command, flags.target);
}

}  // namespace kernelgraph::cli
