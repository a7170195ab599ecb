// The index of builds and files.
#include "ontology/evidence/evidence.h"

#include <rapidcheck.h>

#include "ontology/formats/results/reader.h"
#include "support/status_matchers.h"

namespace kernelgraph::ontology {
namespace {

// A row is a name and a host, and whether it has a time.
using RowKey = std::tuple<int, bool, bool>;

std::shared_ptr<const EvidenceFile> FileOfRows(const FileId& id, const std::string& build,
                                               const std::set<RowKey>& rows) {
  Observations body;
  for (const auto& [name, host, is_timed] : rows) {
    body.origins.push_back(std::make_shared<Origin>(Origin{.host = host ? "g" : "h", .sha = build}));
    body.rows.push_back({.name = std::to_string(name), .origin = body.origins.back().get()});
    if (is_timed) body.rows.back().time_us = 1;
  }
  return std::make_shared<EvidenceFile>(EvidenceFile{{id, id, build}, std::move(body)});
}

using LatestIds = std::map<std::tuple<std::string, std::string, bool>, FileId>;

// Of each name and host, and again of those with a time.
LatestIds LatestIn(const EvidenceIndex& index, FileEntries files) {
  LatestIds latest;
  std::ranges::sort(files, {}, &FileEntry::place);
  for (const FileEntry* entry : files) {
    for (const Observation& row : index.RowsOf(*entry)->observations().rows) {
      latest[{row.name, row.origin->host, false}] = entry->id;
      latest[{row.name, row.origin->host, row.time_us.has_value()}] = entry->id;
    }
  }
  return latest;
}

LatestIds LatestBySeries(const EvidenceIndex& index) {
  FileEntries files;
  for (const std::string& host : index.Hosts())
    std::ranges::copy(index.LatestFiles(host), std::back_inserter(files));
  return LatestIn(index, files);
}

LatestIds LatestOfAllFiles(const EvidenceIndex& index) {
  FileEntries files;
  index.VisitBuilds(Order::kUp, [&](const Build& build) {
    std::ranges::copy(index.FilesOf(build.name), std::back_inserter(files));
    return true;
  });
  return LatestIn(index, files);
}

TEST(EvidenceIndex, FindsTheLatestRowsAndLeavesItsCopiesAlone) {
  EXPECT_TRUE(rc::check([] {
    EvidenceIndex index;
    std::vector<std::pair<EvidenceIndex, LatestIds>> copies;
    const auto rows =
        rc::gen::resize(12, rc::gen::container<std::set<RowKey>>(rc::gen::resize(
                                100, rc::gen::tuple(rc::gen::inRange(0, 12), rc::gen::arbitrary<bool>(),
                                                    rc::gen::arbitrary<bool>()))));
    for (int step = 0; step < 40; ++step) {
      index.Add(FileOfRows(std::to_string(step), std::to_string(*rc::gen::inRange(0, 5)), *rows));
      if (*rc::gen::inRange(0, 4) == 0)
        index.Retract(std::array{std::to_string(*rc::gen::inRange(0, step + 1))});
      copies.emplace_back(index, LatestOfAllFiles(index));
    }
    for (const auto& [copy, expected] : copies) RC_ASSERT(LatestBySeries(copy) == expected);
  }));
}

TEST(EvidenceIndex, LooksAtFewFilesForTheLatestRowsHoweverManyDiffer) {
  constexpr int kNames = 200;
  EvidenceIndex index;
  index.Add(FileOfRows("retired", "first", {{kNames, false, true}}));
  for (int lacking = 0; lacking < kNames; ++lacking) {
    std::set<RowKey> rows;
    for (int name = 0; name < kNames; ++name) {
      if (name != lacking) rows.emplace(name, false, true);
    }
    index.Add(FileOfRows(std::to_string(lacking), std::to_string(lacking), rows));
  }
  EXPECT_LE(index.LatestFiles("h").size(), 12);
  EXPECT_EQ(index.LatestFiles("h").back()->id, "retired");

  // What they had replaced is the latest again.
  std::vector<FileId> newer;
  for (int file = kNames / 2; file < kNames; ++file) newer.push_back(std::to_string(file));
  index.Retract(newer);
  EXPECT_EQ(LatestBySeries(index), LatestOfAllFiles(index));
}

TEST(EvidenceIndex, TakesAnExactNameBeforeAPrefix) {
  EvidenceIndex index;
  for (const char* build : {"12345", "1234", "abcde1", "abcde2"}) index.AddBuild(build);
  EXPECT_EQ(Unwrap(index.ResolveBuild("1234")), "1234");
  EXPECT_THAT(Outcome(index.ResolveBuild("abcde")), testing::HasSubstr("fits several"));
}

TEST(EvidenceIndex, KnowsWhereABuildsDeclarationsComeFrom) {
  using enum DeclarationOrigin;
  EvidenceIndex index;
  const auto of = [&](const char* build) {
    return std::pair(index.DeclarationsOf(build).set, index.DeclarationsOf(build).origin);
  };
  index.Bind("a", "1", /*is_whole_checkout=*/false);
  EXPECT_THAT(of("a"), testing::Pair("1", kPartialUpload));
  EXPECT_THAT(of("b"), testing::Pair("1", kLatestUpload));
  index.Bind("", "2", /*is_whole_checkout=*/true);
  index.Bind("a", "3", /*is_whole_checkout=*/true);
  EXPECT_THAT(of("a"), testing::Pair("3", kCheckout));
  EXPECT_THAT(of("b"), testing::Pair("2", kProjectDefault));
}

TEST(ResultFiles, AreNotPassedOverForTheirEncoding) {
  EXPECT_TRUE(LooksLikeResults("<testsuite name=\"caf\xe9\">"));
  EXPECT_TRUE(LooksLikeResults(std::string_view("<\0t\0e\0s\0t\0s\0u\0i\0t\0e\0", 20)));
  EXPECT_FALSE(LooksLikeResults(std::string_view("a,b\n1,\0\n", 8)));
  EXPECT_FALSE(LooksLikeResults("caf\xe9,price\n"));
}

}  // namespace
}  // namespace kernelgraph::ontology
