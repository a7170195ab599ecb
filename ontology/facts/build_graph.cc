#include "ontology/facts/build_graph.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include "base/status.h"
#include "ontology/declarations/vocabulary.h"
#include "ontology/facts/description.h"
#include "ontology/facts/fact_graph.h"
#include "ontology/verdicts/gate.h"
#include "ontology/verdicts/selection.h"

namespace kernelgraph::ontology {
namespace {

// With these, rules about a host's rows need no join, and so fit in SHACL Core.
void LinkWitnesses(Description& described, Check check, std::span<const CountedRow> rows,
                   graph::Transaction& transaction) {
  const auto iri = [&](std::string_view text) { return transaction.Intern(graph::Term::Iri(text)); };
  for (const RowRef& ref : rows) {
    const graph::TermId witness = iri(WitnessIri(ref));
    described.Link("witness", witness);
    const Observation& row = ref.row();
    const bool is_comparable = row.time_us && row.baseline_us > 0 && !row.detail().gpu_shared &&
                               row.detail().baseline_revision.empty();
    if (check == Check::kTiming && is_comparable)
      transaction.Add({witness, iri(kKg("ratio")), transaction.Intern(*row.time_us / *row.baseline_us)});
  }
}

// Empty for a cell that does not block.
std::string_view WordFor(Blame blame) {
  constexpr std::array<std::string_view, 4> kNames = {"", "new", "flaky", "inherited"};
  return kNames.at(static_cast<size_t>(blame));
}

}  // namespace

std::string CellId(const std::string& build, const Cell& cell) {
  return fmt::format("{}#{}#{}#{}", build, cell.kernel, NameOf(cell.check), cell.host);
}

absl::StatusOr<graph::Snapshot> GraphOfBuild(const Declarations& declarations, const Evidence& evidence,
                                             const GateOptions& options) {
  KG_ASSIGN_OR_RETURN(const Report report, Judge(declarations, evidence, options));
  return GraphOfCells(declarations, evidence, options, report.cells);
}

absl::StatusOr<graph::Snapshot> GraphOfCells(const Declarations& declarations, const Evidence& evidence,
                                             const GateOptions& options, std::span<const Cell> cells) {
  const RowFilter filter(declarations, evidence, options.scope);
  const Selection selection = SelectRows(declarations, filter);
  FactGraph facts(declarations);
  for (size_t kernel = 0; kernel < selection.declared.size(); ++kernel) {
    for (const RowRef mismatch : selection.declared[kernel].mismatches) facts.AddRow(kernel, mismatch);
    for (const auto& [host, rows] : selection.declared[kernel].by_host) {
      for (const RowRef& witness : rows) facts.AddRow(kernel, witness);
    }
  }
  for (const EvidenceFile* file : selection.support_files) facts.AddSupport(*file);
  for (const EvidenceFile* run : selection.runs) {
    const auto counts = [&](const Kernel& kernel) { return Counts(filter.EligibilityOfRun(kernel, *run)); };
    if (run->build == options.scope.build || std::ranges::any_of(declarations.kernels, counts))
      facts.AddRun(*run);
  }
  for (const EvidenceFile* ledger : evidence.FilesOf("")) facts.AddFile(*ledger);

  graph::Transaction transaction(facts.Commit());
  const std::string& build = options.scope.build;
  for (const Cell& cell : cells) {
    Description described(transaction, "cell", CellId(build, cell));
    described.Type("Cell");
    if (const Declared* declared = declarations.WithId(cell.kernel))
      described.Link("kernel", transaction.Intern(TermOfNode(declared->node)));
    if (const std::optional<size_t> index = declarations.IndexOf(cell.kernel); index && NeedsHost(cell.check))
      LinkWitnesses(described, cell.check, selection.declared[*index].On(cell.host), transaction);
    described.Text("build", build);
    described.Text("host", cell.host);
    described.Text("check", NameOf(cell.check));
    described.Text("state", NameOf(cell.state));
    described.Text("reason", cell.reason);
    described.Text("blame", WordFor(cell.blame));
  }
  KG_RETURN_IF_ERROR(evidence.status());
  return WithHostFacts(std::move(transaction).Commit(), declarations, options.scope.devices);
}

graph::Snapshot WithHostFacts(graph::Snapshot base, const Declarations& declarations,
                              const HostDevices& devices) {
  std::set<std::string> hosts;
  for (const Kernel& kernel : declarations.kernels)
    hosts.insert(declarations.HostsOf(kernel).begin(), declarations.HostsOf(kernel).end());

  graph::Transaction transaction(std::move(base));
  for (const auto& [host, reported] : devices) {
    for (size_t index = 0; index < reported.size() && hosts.contains(host); ++index) {
      const auto& [environment, capabilities] = reported[index];
      Description device(transaction, "device", fmt::format("{}#{}", host, index));
      device.Type("Device");
      device.Text("host", host);
      device.Text("device", environment.device);
      device.Text("backend", environment.backend);
      device.Text("driver", environment.driver);
      for (const kernels::CapabilityRecord& record : capabilities) {
        Description capability(transaction, "capability",
                               fmt::format("{}#{}#{}#{}", host, index, record.name, NameOf(record.kind)));
        device.Link("capability", capability.subject());
        capability.Text("name", record.name);
        capability.Text("kind", NameOf(record.kind));
        capability.Truth("available", record.available);
        capability.Text("evidence", NameOf(record.evidence));
        capability.Text("provenance", record.provenance);
        capability.Text("reason", record.why);
        capability.Text("remedy", record.remedy);
      }
    }
  }
  return std::move(transaction).Commit();
}

}  // namespace kernelgraph::ontology
