// Gives a result file what it does not say itself: its build, its hosts, and the revisions that it measured.
//
// That is decided once, when the file comes in, and stored with it; a replay only applies it again.
//
// A file that names several device models is always split by the hosts' `device` patterns. A file with no
// host is refused, and so is one with a device that fits two hosts.
#pragma once

#include <string>

#include "ontology/declarations/declarations.h"
#include "ontology/declarations/owners.h"
#include "ontology/evidence/file.h"

namespace kernelgraph::ontology {

struct Circumstances {
  std::string build;  // as the user named it; may be empty
  // Whether the declarations came with the file, from the checkout that it measured.
  bool has_checkout = false;
  // The build that a run has to be of; if empty, any. On files, `build` is only a label.
  std::string build_of_runs;
};

// `file` is as ReadEvidence() left it. It is an error if no build is known, if none of its rows would have a
// host, or if a device fits several hosts.
absl::Status PlaceResults(EvidenceFile& file, const Circumstances& circumstances,
                          const Declarations& declarations, RowOwners& owners);

// Gives the rows their hosts and build, as was decided earlier. The file has its given host.
void ApplyPlacement(EvidenceFile& file, const std::string& build, Placement placement);

// If the build is a scratch build, and the receipts name its commit, they become its own: uncommitted changes
// never speak for a commit.
void MoveToScratch(EvidenceFile& file, const std::string& build);

}  // namespace kernelgraph::ontology
