// What stands against a build outside the rows that count for it: files that the gate does not see, and what
// other builds say against the results that it reuses.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "ontology/verdicts/gate_options.h"
#include "ontology/verdicts/selection.h"

namespace kernelgraph::ontology {

// A file that was rejected earlier, of the build or its baseline, blocks the gate until one of its name and
// host is stored or it is retracted: it may have been the one with the failure. So does one that is filed
// under an abbreviation of the build's sha, or the other way round, as it is nearly certain to be the
// build's.
std::vector<std::string> BlockersOfUnseenFiles(const Declarations& declarations, const Evidence& evidence,
                                               const GateOptions& options);

// A test program that crashes leaves the file of the last run where it was. This marks the rows of a file
// that came before with other sources of their kernel, or that is older than a file which that depends on.
Selection MarkLeftOvers(const Declarations& declarations, const Evidence& evidence, const Scope& scope,
                        Selection selection);

// A build's passes are not to be reused without what stood against them there: a file that was rejected, or a
// failure that came without its checkout. `counted` are the result files with the kernel's rows on the host.
std::set<std::string> ObjectionsToReuse(const Evidence& evidence, const Kernel& kernel,
                                        const std::string& host, const std::string& build,
                                        const Evidence::Files& counted);

// A run that was cut short may have lost the very tests that would fail, while other runs fill every pattern.
// So it blocks until it is made good. `relied_on` has the builds and hosts whose results the gate has used.
// `runs` are those in scope.
std::vector<std::string> BlockersOfCutShortRuns(
    const Evidence& evidence, const Evidence::Files& runs, const Scope& scope,
    const std::set<std::pair<std::string, std::string>>& relied_on);

// GoogleTest's shards say how many they are, so a lost one shows even if all its tests are new.
std::vector<std::string> BlockersOfLostShards(const Evidence::Files& runs, const Scope& scope,
                                              const std::set<std::pair<std::string, std::string>>& relied_on);

}  // namespace kernelgraph::ontology
