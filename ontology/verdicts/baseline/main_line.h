// What the builds on main, up to some one, hold the next build to (see docs/builds.md).
//
// Each value follows from the one before and from one build, so a gate costs no more for a long history once
// its baseline's value is known. Values are immutable, and share most of their parts.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "ontology/declarations/declarations.h"
#include "ontology/evidence/evidence.h"
#include "ontology/verdicts/lineage.h"
#include "ontology/verdicts/past.h"

namespace kernelgraph::ontology {

struct MainLine {
  struct Step {
    const Build& build;
    // The build's, or others with the same BuildDeclarations::rules; and their digest.
    std::shared_ptr<const Declarations> declarations;
    std::string set;
    // May be null if the line has been through all of the build's ancestors under those rules.
    std::shared_ptr<const Lineage> lineage;
  };
  struct CaseList {
    std::shared_ptr<const PastCases> cases = std::make_shared<PastCases>();  // by row name, and then by name
    // A hash of results that would leave it as it is, and so need not be read; or 0.
    uint64_t source = 0;
  };

  MainLine After(const Step& step, const Evidence& evidence, const CheckoutDiff& diff) const;

  // The last build with a run on the host; empty if there is none.
  std::string LastRunOn(const std::string& host) const;
  MainLine WithRenames(const Renames& renames) const;

  // Of the last build; null before the first.
  std::shared_ptr<const Declarations> declarations;
  std::string set;    // their digest
  std::string rules;  // theirs, as in BuildDeclarations
  // By host and check, whichever kernels take them.
  std::map<std::pair<std::string, Check>, CaseList> cases;
  // By kernel and host: the last source whose timing passed.
  std::map<std::pair<std::string, std::string>, FormerSelf> probes;
  // Those of the first build that listed any; null before that.
  std::shared_ptr<const std::vector<Kernel>> undeclared;
  std::string set_of_undeclared;
  std::map<std::string, std::string> last_runs;  // builds, by host
  bool has_results = false;
};

}  // namespace kernelgraph::ontology
