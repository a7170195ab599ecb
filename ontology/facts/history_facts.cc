#include "ontology/facts/history_facts.h"

#include <fmt/core.h>

#include "base/status.h"
#include "graph/sparql/values/value.h"
#include "ontology/evidence/build_name.h"

namespace kernelgraph::ontology {
namespace {

graph::TermId Instance(std::string_view kind, std::string_view id, graph::Transaction& transaction) {
  return transaction.Intern(graph::Term::Iri(InstanceIri(kind, id)));
}

graph::TermId DateTimeOf(absl::Time time, graph::Transaction& transaction) {
  return transaction.Intern(graph::Term::Literal(
      absl::FormatTime("%E4Y-%m-%dT%H:%M:%E*SZ", time, absl::UTCTimeZone()), graph::sparql::kXsdDateTime));
}

void LinkAgent(Description& described, std::string_view property, const std::string& name,
               graph::Transaction& transaction) {
  if (name.empty()) return;
  Description agent(transaction, "agent", name);
  agent.Type(kProv, "Agent");
  agent.Text("name", name);
  described.Link(kProv, property, agent.subject());
}

void DescribeFlags(const RecordedGate::Flags& flags, Description& gate) {
  if (!flags.baseline.empty()) gate.Text("flag", "--baseline " + flags.baseline);
  if (flags.accept_changes) gate.Text("flag", "--accept-changes");
  if (flags.fresh) gate.Text("flag", "--fresh");
  if (flags.undeclared) gate.Text("flag", "--undeclared");
  if (!flags.default_host.empty()) gate.Text("flag", "--host " + flags.default_host);
  for (const auto& [name, bytes] : flags.shapes) gate.Text("flag", "--shapes " + name);
}

Description DescribeHistory(const Build& build, const EvidenceIndex& index, graph::Transaction& transaction) {
  Description described(transaction, "build", build.name);
  described.Type("Build");
  described.Type(kProv, "Entity");
  described.Text("build", build.name);
  // A project without history has the same graph on a server as on files.
  if (build.commit == nullptr) return described;
  if (build.gate != nullptr) described.Link("gate", DescribeGate(build.name, *build.gate, transaction));
  const graph::TermId commit = DescribeCommit(*build.commit, transaction);
  described.Link(kProv, "wasDerivedFrom", commit);
  if (IsScratch(build.name)) return described;
  described.Link("commit", commit);
  described.Truth("onMain", index.IsOnMain(build.name));
  for (const Branch& branch : build.branches) described.Text("branch", branch.name);
  return described;
}

}  // namespace

std::string_view NameOf(Verdict verdict) {
  constexpr std::array<std::string_view, 3> kNames = {"proven", "failed", "unproven"};
  return kNames.at(static_cast<size_t>(verdict));
}

graph::TermId DescribeCommit(const Commit& commit, graph::Transaction& transaction) {
  Description described(transaction, "commit", commit.sha);
  described.Type("Commit");
  described.Type(kProv, "Entity");
  described.Text("sha", commit.sha);
  described.Text("author", commit.author);
  described.Text("subject", commit.subject);
  described.Link(kProv, "generatedAtTime", DateTimeOf(commit.time, transaction));
  LinkAgent(described, "wasAttributedTo", commit.author, transaction);
  if (!commit.parents.empty())
    described.Link("firstParent", Instance("commit", commit.parents.front(), transaction));
  for (const std::string& parent : commit.parents)
    described.Link(kProv, "wasDerivedFrom", Instance("commit", parent, transaction));
  return described.subject();
}

graph::TermId DescribeGate(const std::string& build, const RecordedGate& gate,
                           graph::Transaction& transaction) {
  Description described(transaction, "gate", std::to_string(gate.sequence));
  described.Type("Gate");
  described.Type(kProv, "Activity");
  described.Text("build", build);
  described.Link(kProv, "used", Instance("build", build, transaction));
  described.Text("recordedVerdict", NameOf(gate.verdict));
  const std::string& named = gate.flags.baseline;
  described.Text("baseline", named.empty() || named == "none" ? gate.found_baseline : named);
  DescribeFlags(gate.flags, described);
  for (const std::string& change : gate.changes) {
    described.Text("change", change);
    if (gate.flags.accept_changes) described.Text("accepted", change);
  }
  described.Link(kProv, "endedAtTime", DateTimeOf(gate.time, transaction));
  described.Text("writer", gate.writer);
  described.Text("token", gate.token);
  LinkAgent(described, "wasAssociatedWith", gate.writer, transaction);
  return described.subject();
}

Description DescribeBuild(const std::string& name, const EvidenceIndex& index,
                          graph::Transaction& transaction) {
  const Build* build = index.BuildCalled(name);
  return DescribeHistory(build == nullptr ? Build{name} : *build, index, transaction);
}

void DescribeWaivers(const std::string& name, const Declarations& declarations, absl::CivilDay today,
                     graph::Transaction& transaction) {
  static const std::string kDate = std::string(graph::kXsdNamespace) + "date";
  Description build(transaction, "build", name);
  size_t number = 0;
  for (const Waiver& waiver : declarations.waivers) {
    Description described(transaction, "waiver", fmt::format("{}#{}", name, number++));
    build.Link("waiver", described.subject());
    described.Type("Waiver");
    if (const Declared* declared = declarations.WithId(waiver.kernel))
      described.Link("waives", transaction.Intern(TermOfNode(declared->node)));
    described.Text("host", waiver.host);
    described.Text("covers", waiver.Extent());
    described.Text("reason", waiver.reason);
    described.Link("expires",
                   transaction.Intern(graph::Term::Literal(absl::FormatCivilTime(waiver.expires), kDate)));
    described.Truth("inForce", today <= waiver.expires);
  }
}

absl::StatusOr<graph::Snapshot> WithHistory(graph::Snapshot base, const EvidenceIndex& index) {
  graph::Transaction transaction(std::move(base));
  index.VisitCommits([&](const Commit& commit) {
    // On files, only the time of the checkout's commit is known.
    if (!commit.author.empty() || !commit.subject.empty() || !commit.parents.empty())
      DescribeCommit(commit, transaction);
  });
  index.VisitBuilds(Order::kUp, [&](const Build& build) {
    if (build.commit != nullptr) DescribeHistory(build, index, transaction);
    return true;
  });
  KG_RETURN_IF_ERROR(index.status());
  return std::move(transaction).Commit();
}

}  // namespace kernelgraph::ontology
