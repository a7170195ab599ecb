#include "server/projects/stored_history.h"

#include <algorithm>

#include "base/status.h"
#include "base/strings.h"
#include "ontology/evidence/build_name.h"
#include "server/log/timestamps.h"

namespace kernelgraph::server {
namespace {

absl::Status CheckCommit(const v1::Commit& commit) {
  constexpr size_t kLongestText = 1000;
  constexpr int kMostParents = 1000;
  if (!ontology::IsFullSha(commit.sha()) || !std::ranges::all_of(commit.parents(), ontology::IsFullSha))
    return InvalidArgument("the commit {} and its parents have to be full shas in lower case",
                           Quoted(commit.sha()));
  if (std::max(commit.author().size(), commit.subject().size()) > kLongestText ||
      commit.parents_size() > kMostParents)
    return InvalidArgument("the commit {} has an author or subject of more than {}, or more than {}",
                           commit.sha(), Counted(kLongestText, "byte"), Counted(kMostParents, "parent"));
  return absl::OkStatus();
}

}  // namespace

ontology::RecordedGate GateOf(const LogEntry& entry) {
  const storage::Gate& stored = entry.change.gate();
  ontology::RecordedGate gate{.flags = {stored.named_baseline(), stored.accept_changes(), stored.fresh(),
                                        stored.undeclared(), stored.default_host()},
                              .found_baseline = stored.found_baseline(),
                              .blockers = {stored.blockers().begin(), stored.blockers().end()},
                              .verdict = static_cast<ontology::Verdict>(stored.verdict() - 1),
                              .changes = {stored.changes().begin(), stored.changes().end()},
                              .sequence = entry.sequence,
                              .time = entry.time,
                              .writer = entry.writer,
                              .token = entry.token};
  for (const storage::Gate::File& file : stored.shapes()) gate.flags.shapes[file.name()] = file.content();
  for (const storage::Gate::Host& host : stored.hosts())
    gate.hosts.push_back({host.name(), host.failed(), host.unproven(), host.new_ones()});
  return gate;
}

v1::Commit ToProto(const ontology::Commit& commit) {
  v1::Commit message;
  message.set_sha(commit.sha);
  message.mutable_parents()->Add(commit.parents.begin(), commit.parents.end());
  message.set_author(commit.author);
  message.set_subject(commit.subject);
  *message.mutable_time() = ToProto(commit.time);
  return message;
}

v1::Branch ToProto(const ontology::Branch& branch) {
  v1::Branch message;
  message.set_name(branch.name);
  message.set_target(branch.target);
  message.set_kind(branch.awaits_acceptance ? v1::Branch::KIND_OTHER
                                            : static_cast<v1::Branch::Kind>(branch.kind));
  return message;
}

absl::Status AddNewCommits(const v1::IngestOptions& options, const ontology::EvidenceIndex& index,
                           storage::Change& change) {
  // A Timestamp ends with the year 9999.
  constexpr int64_t kLastSecond = 253'402'300'799;
  for (const v1::Commit& commit : options.commits()) {
    KG_RETURN_IF_ERROR(CheckCommit(commit));
    if (index.FindCommit(commit.sha()) != nullptr) continue;
    storage::Commit& stored = *change.add_commits();
    stored.set_sha(commit.sha());
    *stored.mutable_parents() = commit.parents();
    stored.set_author(commit.author());
    stored.set_subject(commit.subject());
    stored.set_unix_seconds(std::clamp<int64_t>(commit.time().seconds(), 0, kLastSecond));
  }
  return absl::OkStatus();
}

storage::Gate ToStored(const std::string& build, const ontology::RecordedGate& gate) {
  storage::Gate stored;
  stored.set_build(build);
  stored.set_verdict(static_cast<int>(gate.verdict) + 1);
  stored.set_named_baseline(gate.flags.baseline);
  stored.set_found_baseline(gate.found_baseline);
  stored.set_accept_changes(gate.flags.accept_changes);
  stored.set_fresh(gate.flags.fresh);
  stored.set_undeclared(gate.flags.undeclared);
  stored.set_default_host(gate.flags.default_host);
  for (const auto& [name, content] : gate.flags.shapes) {
    storage::Gate::File& file = *stored.add_shapes();
    file.set_name(name);
    file.set_content(content);
  }
  for (const auto& [name, failed, unproven, new_ones] : gate.hosts) {
    storage::Gate::Host& host = *stored.add_hosts();
    host.set_name(name);
    host.set_failed(failed);
    host.set_unproven(unproven);
    host.set_new_ones(new_ones);
  }
  stored.mutable_blockers()->Add(gate.blockers.begin(), gate.blockers.end());
  stored.mutable_changes()->Add(gate.changes.begin(), gate.changes.end());
  return stored;
}

void ApplyHistory(const LogEntry& entry, ontology::EvidenceIndex& index) {
  const storage::Change& change = entry.change;
  for (const storage::Commit& commit : change.commits()) {
    index.AddCommit({commit.sha(),
                     {commit.parents().begin(), commit.parents().end()},
                     commit.author(),
                     commit.subject(),
                     absl::FromUnixSeconds(commit.unix_seconds())});
  }
  if (const storage::Placing& placing = change.placing(); change.has_placing())
    index.Place(placing.build(), {placing.branch(), static_cast<ontology::Branch::Kind>(placing.kind()),
                                  placing.awaits_acceptance(), placing.target()});
  if (change.has_gate()) index.Record(change.gate().build(), GateOf(entry));
}

}  // namespace kernelgraph::server
