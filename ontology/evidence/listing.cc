#include "ontology/evidence/listing.h"

#include <algorithm>
#include <map>
#include <span>

#include "base/wire.h"

namespace kernelgraph::ontology {
namespace {

struct HashedRow {
  uint64_t family = 0;  // so that the tests of a suite, which change together, lie together
  uint64_t name = 0;
  uint64_t all = 0;
  const Observation* row = nullptr;
};

HashedRow Hashed(const Observation& row) {
  HashedRow hashed{.name = StableHash(row.name), .row = &row};
  hashed.all = Combined(hashed.name, AspectsOf(row) << 1 | (row.time_us ? 1 : 0));
  if (row.test == nullptr) return hashed;
  const TestResult& test = *row.test;
  hashed.family = StableHash(test.family);
  const uint64_t outcome =
      static_cast<uint64_t>(test.status) << 2 | (test.is_module ? 2 : 0) | (test.flaky ? 1 : 0);
  hashed.all = Combined(Combined(Combined(hashed.all, hashed.family), StableHash(test.spelling)), outcome);
  return hashed;
}

ListedRow Listed(const Observation& row) {
  ListedRow listed{.has_time = row.time_us.has_value(), .aspects = static_cast<uint8_t>(AspectsOf(row))};
  if (row.test == nullptr) {
    listed.kernel = row.name;
    return listed;
  }
  const TestResult& test = *row.test;
  listed.test = std::make_shared<TestResult>(TestResult{.name = test.name,
                                                        .family = test.family,
                                                        .spelling = test.spelling,
                                                        .is_test = test.is_test,
                                                        .is_benchmark = test.is_benchmark,
                                                        .is_module = test.is_module,
                                                        .flaky = test.flaky,
                                                        .status = test.status});
  return listed;
}

uint64_t HashOfLaunches(const EvidenceFile& file) {
  if (file.record == nullptr) return 0;
  const Launches& launches = file.observations().launches;
  std::set<std::string> all = launches.observed;
  for (const FunctionLaunches& launch : launches.functions)
    all.insert(launch.name + '\n' + launch.backend + '\n' + launch.device);
  return StableHash(wire::Encode(all));
}

}  // namespace

uint64_t AspectsOf(const Observation& row) {
  const auto bit = [](Aspect aspect, bool has) { return has ? BitOf(aspect) : 0; };
  return bit(Aspect::kAny, true) | bit(Aspect::kParity, row.SpeaksToParity()) |
         bit(Aspect::kTiming, row.SpeaksToTiming()) | bit(Aspect::kRegisters, row.registers.has_value());
}

Chunk ChunkOf(std::span<const Observation* const> rows) {
  Chunk chunk;
  chunk.reserve(rows.size());
  for (const Observation* row : rows) chunk.push_back(Listed(*row));
  return chunk;
}

ListedFile ListRows(const EvidenceFile& file) {
  std::map<std::pair<std::string, Environment>, std::vector<HashedRow>> by_setting;
  // It may have no rows, and still tell of the host's drivers.
  if (file.record != nullptr) by_setting[{file.record->host, {}}];
  const Origin* origin = nullptr;
  std::vector<HashedRow>* rows = nullptr;
  for (const Observation& row : file.observations().rows) {
    if (origin != row.origin) {
      origin = row.origin;
      rows = origin->sha == file.build ? &by_setting[{origin->host, origin->environment}] : nullptr;
    }
    if (rows != nullptr) rows->push_back(Hashed(row));
  }

  constexpr uint64_t kRowsInAChunk = 64;  // on average
  ListedFile listed{{.launches = HashOfLaunches(file)}};
  for (const FunctionLaunches& launch : file.observations().launches.functions)
    listed.listing.launched.insert(launch.name);
  const std::string drivers = file.record == nullptr ? "" : wire::Encode(file.record->devices);
  for (auto& [setting, all] : by_setting) {
    std::ranges::sort(all, {}, [](const HashedRow& row) { return std::tie(row.family, row.name, row.all); });
    Listing::Part& part = listed.listing.parts.emplace_back(
        Listing::Part{setting.first, StableHash(wire::Encode(setting) + drivers)});
    uint64_t digest = 0;
    for (size_t first = 0, end = 1; end <= all.size(); ++end) {
      const HashedRow& last = all[end - 1];
      digest = Combined(digest, last.all);
      if (end < all.size() && (last.name % kRowsInAChunk != 0 || all[end].name == last.name)) continue;
      std::vector<const Observation*> own(end - first);
      std::ranges::transform(std::span(all).subspan(first, own.size()), own.begin(), &HashedRow::row);
      listed.chunks.push_back({digest, std::move(own)});
      part.chunks.push_back(std::exchange(digest, 0));
      first = end;
    }
  }
  return listed;
}

}  // namespace kernelgraph::ontology
