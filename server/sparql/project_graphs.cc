#include "server/sparql/project_graphs.h"

#include <algorithm>

#include "base/numbers.h"
#include "base/status.h"
#include "graph/sparql/values/value.h"
#include "ontology/declarations/vocabulary.h"
#include "ontology/facts/build_graph.h"
#include "ontology/facts/history_facts.h"
#include "server/projects/default_graph.h"
#include "server/projects/stored_history.h"
#include "server/queries/queries.h"

namespace kernelgraph::server {
namespace {

// The two have dictionaries of their own.
void CopyInto(graph::Transaction& transaction, const std::string& name, const graph::Snapshot& source) {
  const graph::TermId graph = transaction.Intern(graph::Term::Iri(name));
  std::vector<graph::TermId> copies(source.terms().size());
  std::string scratch;
  const auto copy = [&](graph::TermId id) {
    if (id.is_number()) return id;
    if (!copies[id.index()]) copies[id.index()] = transaction.Intern(source.terms().View(id, scratch));
    return copies[id.index()];
  };
  source.graph().Match({}, [&](graph::Triple triple) {
    transaction.Add(graph::Triple{copy(triple.subject), copy(triple.predicate), copy(triple.object)}, graph);
  });
}

size_t NamedTriples(const graph::Snapshot& snapshot) {
  size_t triples = 0;
  for (const auto& [name, graph] : snapshot.graphs()) triples += name ? graph.size() : 0;
  return triples;
}

void DescribeEntry(const LogEntry& entry, graph::Transaction& transaction) {
  using graph::Term;
  using ontology::kKg;
  const std::string sequence = std::to_string(entry.sequence);
  const std::string subject = ontology::InstanceIri("entry", sequence);
  const auto add = [&](std::string_view name, std::string_view text, std::string_view datatype = {}) {
    if (!text.empty())
      transaction.Add({Term::Iri(subject), Term::Iri(kKg(name)), Term::Literal(text, datatype)});
  };
  transaction.Add({Term::Iri(subject), Term::Iri(graph::kRdfType), Term::Iri(kKg("LogEntry"))});
  add("sequence", sequence, graph::kXsdInteger);
  add("time", absl::FormatTime("%Y-%m-%dT%H:%M:%E*SZ", entry.time, absl::UTCTimeZone()),
      graph::sparql::kXsdDateTime);
  add("writer", entry.writer);
  add("token", entry.token);
  for (const storage::Receipts& receipts : entry.change.added()) {
    add("added", receipts.label());
    add("build", receipts.build());
  }
  for (const std::string& label : entry.change.retraction().labels()) add("retracted", label);
  for (const std::string& build : entry.change.pruning().builds()) add("pruned", build);
  add("reason", entry.change.retraction().reason());
  add("declarations", entry.change.binding().set_digest());
  add("build", entry.change.binding().build());
  add("build", entry.change.placing().build());
  if (!entry.change.has_gate()) return;
  const std::string& gated = entry.change.gate().build();
  add("build", gated);
  ontology::Description(transaction, "entry", sequence)
      .Link("gate", DescribeGate(gated, GateOf(entry), transaction));
}

}  // namespace

absl::StatusOr<std::shared_ptr<const ProjectGraphs::Graphs>> ProjectGraphs::With(
    Project& project, const ProjectState& state, const WantedGraphs& wanted, graph::sparql::Budget& budget) {
  KG_ASSIGN_OR_RETURN(ontology::HostDevices devices, catalog_.Devices(project_));
  const Moment now{state.sequence, std::move(devices), catalog_.clock().Today()};
  const std::string key = "graphs " + project_;
  std::shared_ptr<const Made> last = project.cache().Get<const Made>(key);
  if (last != nullptr && (last->moment != now || last->has_traces != wanted.traces ||
                          (wanted.reads_default && !last->has_default) ||
                          (wanted.exactly && !std::ranges::includes(wanted.names, last->names)))) {
    last = nullptr;
  }
  if (last != nullptr && std::ranges::includes(last->names, wanted.names)) return last;

  // Graphs that earlier queries asked for may take half the room.
  Made made{{}, now, {}, wanted.traces, wanted.reads_default};
  if (last != nullptr && NamedTriples(last->snapshot) < kMaxNamedTriples / 2) {
    made = *last;
  } else if (wanted.reads_default) {
    KG_ASSIGN_OR_RETURN(made.snapshot, MakeDefault(project, state, now.devices));
  }
  graph::Transaction transaction(made.snapshot);
  size_t triples = 0;
  size_t builds = 0;
  for (const std::string& name : wanted.names) {
    if (!made.names.insert(name).second) continue;
    KG_ASSIGN_OR_RETURN(const graph::Snapshot named, MakeNamed(name, wanted.traces, made.rejected[name]));
    triples += named.graph().size();
    // Builds are much alike, so the first few tell whether all would fit.
    constexpr size_t kSample = 3;
    if ((++builds == kSample ? triples / kSample * wanted.names.size() : triples) > kMaxNamedTriples) {
      return Error(absl::StatusCode::kResourceExhausted,
                   "the query's {} named graphs would hold more than {} triples; choose some with FROM NAMED",
                   wanted.names.size(), WithThousands(kMaxNamedTriples));
    }
    if (!budget.Spend(named.graph().size())) return budget.status();
    CopyInto(transaction, name, named);
  }
  made.snapshot = std::move(transaction).Commit();
  auto whole = std::make_shared<const Made>(std::move(made));
  project.cache().Put(key, whole, BytesOf(whole->snapshot));
  return whole;
}

absl::StatusOr<graph::Snapshot> ProjectGraphs::MakeDefault(Project& project, const ProjectState& state,
                                                           const ontology::HostDevices& devices) {
  KG_ASSIGN_OR_RETURN(graph::Snapshot snapshot, project.Graph(catalog_.sets()));
  KG_ASSIGN_OR_RETURN(const auto declarations, catalog_.sets().Get(state.index.DeclarationsOf("").set));
  return WithHistory(WithHostFacts(std::move(snapshot), *declarations, devices), state.index);
}

absl::StatusOr<graph::Snapshot> ProjectGraphs::MakeNamed(const std::string& name, bool with_traces,
                                                         std::vector<Problem>& rejected) {
  if (name == kLogGraphIri) return GraphOfLog(catalog_, project_);
  if (name == kHistoryGraphIri) {
    KG_ASSIGN_OR_RETURN(const auto state, catalog_.StateOf(project_));
    return WithHistory({}, state->index);
  }
  v1::GateRequest gate;
  gate.set_project(project_);
  v1::Scope& scope = *gate.mutable_scope();
  scope.set_newest(true);
  if (name != kLatestGraphIri) {
    scope.set_build(ontology::PercentDecoded(name.substr(kBuildGraphPrefix.size())));
  } else if (catalog_.is_on_files()) {
    // As `status` has it: files come in no order, so none of their builds is the newest.
    scope.set_all(true);
  }
  KG_ASSIGN_OR_RETURN(const JudgedGate judged, JudgeGate(catalog_, gate));
  rejected = judged.context.RejectedFiles();
  return GraphOf(judged, with_traces);
}

absl::StatusOr<graph::Snapshot> GraphOfLog(const Catalog& catalog, const std::string& project) {
  // An entry may be far larger than what the graph says of it.
  constexpr int64_t kEntriesAtOnce = 256;
  graph::Transaction transaction;
  for (uint64_t after = 0;;) {
    KG_ASSIGN_OR_RETURN(const std::vector<LogEntry> entries, catalog.Entries(project, after, kEntriesAtOnce));
    for (const LogEntry& entry : entries) DescribeEntry(entry, transaction);
    if (std::ssize(entries) < kEntriesAtOnce) break;
    after = entries.back().sequence;
  }
  return std::move(transaction).Commit();
}

}  // namespace kernelgraph::server
