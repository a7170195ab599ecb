#include "ontology/evidence/replacement.h"

#include <algorithm>

namespace kernelgraph::ontology {

const Replacements::SortedChunk& Replacements::Sorted(uint64_t chunk) {
  std::unique_ptr<SortedChunk>& sorted = chunks_[chunk];
  if (sorted != nullptr) return *sorted;
  sorted = std::make_unique<SortedChunk>();
  const Chunk& rows = index_.ChunkAt(chunk);
  for (const ListedRow& row : rows) {
    const TestResult& test = *row.test;
    if (sorted->cases.empty() || sorted->cases.back().rows.front().name() != test.name)
      sorted->cases.push_back({{&row, 0}, StableHash(test.name)});
    Case& each = sorted->cases.back();
    each.rows = {each.rows.data(), each.rows.size() + 1};
    const bool passed = test.status == TestStatus::kPassed;
    // The spelling of a parameter may hold an address, and so differ in each run.
    each.outcome += Combined(passed ? each.name : StableHash(test.Shown()),
                             static_cast<uint64_t>(test.status) << 16 | row.aspects << 8 |
                                 (row.has_time ? 4 : 0) | (test.is_module ? 2 : 0) | (test.flaky ? 1 : 0));
    each.has_time |= row.has_time;
    each.passed &= passed;
  }
  const std::vector<size_t> only = {0};
  const auto* lanes = lanes_of_ ? &lanes_of_(chunk) : nullptr;
  for (const Case& each : sorted->cases) {
    for (const ListedRow& row : each.rows) {
      for (const size_t lane : lanes == nullptr ? only : (*lanes)[&row - rows.data()]) {
        const auto known = std::ranges::find(sorted->lanes, lane, &Lane::lane);
        Lane& own = known == sorted->lanes.end() ? sorted->lanes.emplace_back(Lane{lane}) : *known;
        own.has_time |= each.has_time;
        own.has_others |= !each.has_time;
        own.cases.push_back(&each);
      }
    }
  }
  return *sorted;
}

bool Replacements::See(uint64_t key, bool has_time, const FileEntry& file) {
  Sightings& seen = seen_[key];
  const auto build = static_cast<uint32_t>(file.place.build);
  if (std::exchange(seen.last_build, build) != build) ++seen.builds;
  return seen.builds <= (has_time ? kBuildsThatTime : 1);
}

std::vector<Replacements::NewLane> Replacements::NewLanes(const FileEntry& file, CountsFor counts_for) {
  const Listing& listing = index_.ListingOf(file);
  // Neither kind of file is sure to count, so each replaces only its own kind.
  const uint64_t kind =
      (file.may_be_left_over ? 1 : 0) | (index_.IsOlderThanItsCommit(file, file.ran) ? 2 : 0);
  std::vector<NewLane> lanes;
  for (const Listing::Part& part : listing.parts) {
    for (const uint64_t chunk : part.chunks) {
      for (const Lane& lane : Sorted(chunk).lanes) {
        if (!counts_for(lane.lane)) continue;
        // A run stops counting when a kernel that it launched changes, and must not take a result along.
        const uint64_t of_passes = Combined(part.setting ^ listing.launches, lane.lane << 2 | kind);
        const uint64_t of_others =
            Combined(of_passes, file.record != nullptr && file.has_failure ? file.stamps : 0);
        if (See(of_others ^ chunk, lane.has_time, file))
          lanes.push_back({&lane, &file, of_passes, of_others});
      }
    }
  }
  return lanes;
}

void Replacements::SeeCases(const NewLane& lane, std::vector<const Case*>& kept) {
  std::ranges::copy_if(lane.lane->cases, std::back_inserter(kept), [&](const Case* each) {
    return See((each->passed ? lane.of_passes : lane.of_others) ^ each->outcome, each->has_time, *lane.file);
  });
}

void Replacements::TakeOwn(const FileEntry& file, CountsFor counts_for) {
  std::vector<const Case*> kept;
  for (const NewLane& lane : NewLanes(file, counts_for))
    lane.lane->has_time ? SeeCases(lane, kept) : put_off_.push_back(lane);
}

Replacements::Rest Replacements::Take(const FileEntry& file, CountsFor counts_for) {
  std::vector<const Case*> kept;
  std::vector<const Case*> own;
  for (const NewLane& lane : NewLanes(file, counts_for)) {
    if (lane.lane->has_others) {
      for (const NewLane& first : std::exchange(put_off_, {})) SeeCases(first, own);
    }
    SeeCases(lane, kept);
  }
  Rest rest{{&file}};
  if (!kept.empty()) NameRows(std::move(kept), rest);
  return rest;
}

void Replacements::NameRows(std::vector<const Case*> kept, Rest& rest) {
  std::vector<uint64_t>& names = rest.part.names;
  for (const Case* each : kept) {
    for (const ListedRow& row : each->rows) rest.rows.push_back(&row);
  }
  if (!lanes_of_ && rest.rows.size() == rest.part.entry->rows) return;
  // Times go by the file, or each changed kernel would make another part of it, which no cache has.
  const bool has_time = std::ranges::any_of(kept, &Case::has_time);
  for (const Case* each : kept) names.push_back(each->name);
  size_t cases = 0;
  for (const Listing::Part& part : index_.ListingOf(*rest.part.entry).parts) {
    for (const uint64_t chunk : part.chunks) {
      for (const Case& each : Sorted(chunk).cases) {
        ++cases;
        if (has_time && each.has_time) names.push_back(each.name);
      }
    }
  }
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  if (names.size() == cases) names.clear();
}

}  // namespace kernelgraph::ontology
