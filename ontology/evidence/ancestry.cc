#include "ontology/evidence/ancestry.h"

#include <algorithm>

#include "ontology/evidence/replacement.h"

namespace kernelgraph::ontology {

Ancestry::Step Ancestry::Step::Of(const Build& build, const EvidenceIndex& index) {
  Step step{build.place};
  const auto is_of_probe = [](const Site& site) { return !site.environment.probe.empty(); };
  for (const FileEntry* file : index.FilesOf(build.name)) {
    if (file->given_host && file->series != 0) step.results.push_back(file->place);
    step.is_kept |=
        file->rejected || (file->record != nullptr && file->record->flaw.lost_tests) ||
        (!file->given_host && file->has_revisions && !std::ranges::all_of(file->sites, is_of_probe));
  }
  return step;
}

void Ancestry::Thin(const EvidenceIndex& index) {
  // So that a report can say which file has made the evidence of a recent build stale.
  constexpr size_t kAlwaysKept = 20;
  Replacements replacements(index);
  StringSet seen;
  std::vector<Step> kept;
  std::vector<std::string> changed;
  for (Step& step : steps) {
    for (std::string& path : step.changed) {
      if (seen.insert(path).second) changed.push_back(std::move(path));
    }
    if (&step == &steps.front()) {
      for (const FilePlace file : step.results) replacements.TakeOwn(*index.FileAt(file));
    } else {
      std::erase_if(step.results,
                    [&](FilePlace file) { return replacements.Take(*index.FileAt(file)).rows.empty(); });
    }
    if (kept.size() >= kAlwaysKept && step.results.empty() && !step.is_kept) continue;
    step.changed = std::exchange(changed, {});
    kept.push_back(std::move(step));
  }
  steps = std::move(kept);
}

}  // namespace kernelgraph::ontology
