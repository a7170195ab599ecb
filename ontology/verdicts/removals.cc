#include "ontology/verdicts/removals.h"

#include <algorithm>

namespace kernelgraph::ontology {

RunTally TallyOf(const EvidenceIndex& index, const std::string& build, const std::string& host) {
  std::set<std::pair<RunTally::value_type, std::string>> distinct;
  std::set<RunTally::value_type> unsound;
  for (const auto& file : index.FilesOf(build)) {
    const Run* run = file->record.get();
    if (run == nullptr || run->host != host) continue;
    RunTally::value_type task(run->Title(), run->variables);
    if (run->is_sound()) {
      distinct.emplace(std::move(task), run->tests_digest);
    } else {
      unsound.insert(std::move(task));
    }
  }
  RunTally tally;
  for (const auto& [task, tests] : distinct) tally.insert(task);
  // One that was cut short has fewer tests than its repeat.
  for (const RunTally::value_type& task : unsound) {
    if (!tally.contains(task)) tally.insert(task);
  }
  return tally;
}

const std::shared_ptr<const RunTally>& RunTallies::Beside(const EvidenceFile& run) {
  std::shared_ptr<const RunTally>& known = known_[&run];
  if (known != nullptr) return known;
  RunTally tally = TallyOf(index_, run.build, run.record->host);
  std::erase_if(tally, [title = run.record->Title()](const auto& task) { return task.first != title; });
  return known = std::make_shared<RunTally>(std::move(tally));
}

std::shared_ptr<const RunTally> RunTallies::Behind(const Case& each) {
  std::shared_ptr<const RunTally> all;
  for (const Reading& reading : each.readings()) {
    if (reading.ref().file->record == nullptr) return nullptr;
    const std::shared_ptr<const RunTally>& own = Beside(*reading.ref().file);
    if (all == nullptr || *all == *own) {
      all = own;
      continue;
    }
    RunTally both;
    std::ranges::set_union(*all, *own, std::inserter(both, both.end()));
    all = std::make_shared<RunTally>(std::move(both));
  }
  return all;
}

bool HasRunAgain(const RunTally& before, const EvidenceIndex& index, const std::string& build,
                 const std::string& host) {
  for (const auto& file : index.FilesOf(build)) {
    const Run* run = file->record.get();
    if (run != nullptr && run->host == host && !run->is_sound() &&
        std::ranges::count(before, run->Title(), &RunTally::value_type::first) > 0)
      return false;
  }
  return std::ranges::includes(TallyOf(index, build, host), before);
}

}  // namespace kernelgraph::ontology
