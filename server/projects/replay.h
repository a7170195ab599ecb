// How the log's entries get into a project's index. One thread at a time may do these to a project, and after
// an error its readers see what they saw before.
#pragma once

#include "server/projects/project.h"

namespace kernelgraph::server {

// An entry, with the files that it added, and the set that it bound if there is one.
void ApplyEntry(const LogEntry& entry, const ontology::SharedFiles& files, const storage::DeclarationSet& set,
                ontology::EvidenceIndex& index);

// Shows readers a moment that has come after theirs.
void Advance(Project& project, const std::shared_ptr<const StoredIndex>& stored);

// Shows readers all that the log has. Whoever wrote an entry has indexed it too, but for those of an upgraded
// or restored log: for them, `indexes` lets it write, a few at a time, so that a kill loses little.
absl::Status FollowLog(Log& log, Project& project, bool indexes = true);

}  // namespace kernelgraph::server
