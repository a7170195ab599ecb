// What keeps a gate's cost level as a project ages changes no verdict: results that replace older ones,
// checkpoints along main, and an index that lies in the database.
#include <random>

#include "base/digest.h"
#include "base/wire.h"
#include "ontology/verdicts/past.h"
#include "server/test_history.h"

namespace kernelgraph::server {
namespace {

using OldBuilds = History;
using testing::HasSubstr;

void RetractBuild(TestProject& project, const std::string& build) {
  v1::RetractRequest request;
  request.set_build(build);
  request.set_reason("a test");
  project.writer().Retract(access::Caller::Unrestricted(), request).IgnoreError();
}

TEST_F(OldBuilds, AFailureStandsBehindAnyNumberOfPassesWhileTheRowsReadStayLevel) {
  Commit();
  OnMain(RunOf(100, {"K.a", "K.b", "Other.a:fail"}));
  std::vector<uint64_t> rows;
  for (int build = 0; build < 40; ++build) {
    Commit();
    const v1::GateResponse gate = OnMain();
    ASSERT_EQ(gate.exit_code(), 1);
    rows.push_back(gate.stats().witnesses());
  }
  EXPECT_EQ(rows.back(), rows[12]);
  Commit({{"other.cc", ""}});
  EXPECT_EQ(OnMain().exit_code(), 0);
}

TEST_F(OldBuilds, ARefusedFileStandsAgainstThePassesThatReplacedThoseOfItsBuild) {
  Commit();
  ASSERT_EQ(
      OnMain({Junit({"K.a", "K.b", "Other.a"}), Benchmarks({{"B/1", 100}}), {"<testsuite"}}).exit_code(), 2);
  for (int build = 0; build < 25; ++build) {
    Commit({{"README.md", ""}});
    OnMain();
  }
  Commit({{"README.md", ""}});
  EXPECT_THAT(OnMain({}).blockers(), testing::Contains(HasSubstr("was refused")));
}

TEST_F(OldBuilds, OneThatHasOnlyARefusedFileBlocksReuseUntilItsHostRunsAgain) {
  const auto next = [&](const std::vector<GivenFile>& results) {
    Commit({{"README.md", ""}});
    return OnMain(results).exit_code();
  };
  ASSERT_EQ(next(RunOf()), 0);
  ASSERT_EQ(next({{"<testsuite"}}), 2);
  EXPECT_EQ(next({}), 2);
  EXPECT_EQ(next(RunOf()), 0);
  EXPECT_EQ(next({}), 0);
}

TEST(BuildsWithoutHistory, KeepARefusedFileAgainstThePassesThatReplacedTheirs) {
  TestProject project;
  const Edits tree = {{"kernelgraph.yaml", SettingsOf("checks: [parity], sources: [k.cc]")}, {"k.cc", "k"}};
  project.Ingest(project.Write(kBuildA, {tree, {Junit({"k.a"}), {"<testsuite"}}}), kBuildA);
  project.Send({tree, {Junit({"k.a"})}}, kBuildB);
  const std::string last(40, 'c');
  project.Send({tree}, last);
  EXPECT_THAT(project.Gate(last).blockers(), testing::Contains(HasSubstr("was refused")));
}

TEST_F(OldBuilds, APassIsReusedAtAnyAgeUntilItsFileChanges) {
  Commit();
  OnMain();
  for (int build = 0; build < 40; ++build) {
    Commit();
    ASSERT_EQ(OnMain(RunOf(100, {"K.a", "K.b"})).exit_code(), 0);
  }
  // In a build that leaves the ancestry later.
  Commit({{"other.cc", ""}});
  for (int build = 0; build < 30; ++build) {
    const v1::GateResponse gate = OnMain(RunOf(100, {"K.a", "K.b"}));
    ASSERT_EQ(gate.exit_code(), 2);
    ASSERT_THAT(gate.cells(0).reason(), HasSubstr("other.cc has changed"));
    Commit();
  }
}

TEST(BuildsWithoutHistory, FindAnOldFailureWhenARevertBringsItsRevisionBack) {
  TestProject project;
  int builds = 0;
  const auto gate = [&](const std::string& source, const std::string& test) {
    const std::string build = Sha256(std::to_string(++builds)).substr(0, 40);
    const TestCheckout checkout{
        {{"kernelgraph.yaml", SettingsOf("checks: [parity], sources: [k.cc]")}, {"k.cc", source}},
        {Junit({test})}};
    project.Ingest(project.Write(build, checkout), build);
    return project.Gate(build);
  };
  EXPECT_EQ(gate("old", "k.a:fail").exit_code(), 1);
  for (int build = 0; build < 20; ++build) ASSERT_EQ(gate("new", "k.a:fail").exit_code(), 1);
  for (int build = 0; build < 20; ++build) ASSERT_EQ(gate("newer", "k.a").stats().witnesses(), 1);
  EXPECT_EQ(gate("old", "k.a").exit_code(), 1);
  EXPECT_EQ(gate("new", "k.a").exit_code(), 1);
  EXPECT_EQ(gate("newer", "k.a").exit_code(), 0);
}

TEST_F(OldBuilds, LateFilesAndRetractionsGiveTheVerdictsOfALogThatIsReadAnew) {
  std::mt19937 random(7);
  const auto below = [&](size_t count) { return random() % count; };
  const auto some_results = [&] {
    const std::array<std::vector<std::string>, 4> tests = {{{"K.a", "K.b", "Other.a"},
                                                            {"K.a", "K.b", "Other.a"},
                                                            {"K.a", "K.c:skip"},
                                                            {"K.a", "K.b", "Other.a:fail"}}};
    return RunOf(80 + static_cast<int>(below(50)), tests[below(tests.size())]);
  };
  std::vector<std::pair<ontology::Commit, Edits>> commits;
  const auto answers = [&] {
    std::vector<std::string> all;
    std::transform(commits.rbegin(), commits.rend(), std::back_inserter(all),
                   [&](const auto& each) { return project_.Gate(each.first.sha).DebugString(); });
    return all;
  };
  for (int step = 1; step <= 60; ++step) {
    Commit({{std::array{"k.cc", "k.cc", "other.cc", "README.md"}[below(4)], ""}});
    OnMain(some_results());
    commits.emplace_back(commit_, tree_);
    if (below(4) == 0) RetractBuild(project_, commits[below(commits.size())].first.sha);
    if (below(4) == 0) {
      std::tie(commit_, tree_) = commits[below(commits.size())];
      OnMain(some_results());
      std::tie(commit_, tree_) = commits.back();
    }
    if (below(8) == 0) project_.Restart();
    if (step % 20 != 0) continue;
    const std::vector<std::string> kept = answers();
    project_.RestartWithoutIndex();
    ASSERT_EQ(kept, answers());
  }
}

TEST_F(OldBuilds, AGateAfterAStartReadsNoFileOfThem) {
  Times(std::vector(40, 100));
  project_.Restart();
  Commit();
  const v1::GateResponse expected = OnMain(RunOf(150));
  ASSERT_EQ(expected.exit_code(), 1);
  project_.Restart();
  const auto state = Unwrap(project_.catalog().StateOf("default"));
  for (uint64_t place = 1; place <= 16; ++place) {
    for (const ontology::FileEntry* file : state->index.FilesOf(state->index.BuildAt(place)->name)) {
      const auto remove = [&](Database& database) {
        return database.Run("DELETE FROM blobs WHERE digest = ?", {file->address.digest});
      };
      ASSERT_EQ(Outcome(project_.catalog().log()->Write(remove)), "ok");
    }
  }
  EXPECT_EQ(Record().DebugString(), expected.DebugString());
}

class FailingTables : public ontology::StoredTables {
 public:
  FailingTables(std::shared_ptr<const StoredTables> real, int reads) : real_(std::move(real)), left_(reads) {}

  absl::StatusOr<std::shared_ptr<const Page>> Read(const Range& range, Decoder decode) const override {
    if (left_-- == 0) return absl::UnavailableError("the database is away");
    return real_->Read(range, decode);
  }
  bool has_failed() const { return left_ < 0; }

 private:
  std::shared_ptr<const StoredTables> real_;
  mutable int left_;
};

TEST_F(OldBuilds, NoAnswerIsGivenWhenAnyLookupFails) {
  Times({100, 100, 100});
  Commit();
  OnMain(RunOf(150, {"K.a:fail"}));
  Catalog& catalog = project_.catalog();
  const auto ask = [&](auto request, const std::string& text) {
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &request));
    Project& project = *Unwrap(catalog.ForReading("default"));
    ProjectState state = *project.State();
    for (int reads = 0;; ++reads) {
      const auto tables = std::make_shared<FailingTables>(state.stored, reads);
      state.index = ontology::EvidenceIndex(tables);
      project.Publish(state);
      const absl::Status status = Answer(catalog, request).status();
      ASSERT_EQ(status.code(), tables->has_failed() ? absl::StatusCode::kUnavailable : absl::StatusCode::kOk)
          << request.GetTypeName() << " after " << reads << ": " << status;
      if (status.ok()) return;
    }
  };
  ask(v1::GateRequest(), "scope {branch: 'main'}");
  ask(v1::GateRequest(),
      fmt::format("scope {{build: '{}'}} baseline: '{}'", commit_.sha, commit_.parents[0].substr(0, 8)));
  ask(v1::GetMatrixRequest(), "gate {scope {newest: true}}");
  ask(v1::ListMissingHostsRequest(), "");
  ask(v1::ListCoverageRequest(), "");
  ask(v1::ListKernelsRequest(), "");
  ask(v1::ListBuildsRequest(), "");
  ask(v1::GetHistoryRequest(), "kernel: 'k'");
  ask(v1::ListBuildsRequest(), "branch: 'main'");
  ask(v1::GetHistoryRequest(), "kernel: 'k' along_branch: true");
  ask(v1::GetPulseRequest(), "");
  ask(v1::TraceFaultsRequest(), "kernel: 'k' gate {scope {newest: true}}");
  ask(v1::CompareBuildsRequest(), fmt::format("before: '{}' after: '{}'", commit_.parents[0], commit_.sha));
}

// A stored index would be misread. Raise kLogFormat, have its upgrade empty `records`, and then change this.
TEST(StoredRecords, KeepTheirLayout) {
  ontology::Build build;
  build.commit = std::make_shared<ontology::Commit>();
  build.gate = std::make_shared<ontology::RecordedGate>();
  build.branches.emplace_back();
  ontology::FileEntry file;
  file.record = std::make_shared<ontology::Run>();
  file.sites.emplace_back();
  file.rejected.emplace();
  ontology::PastCase past;
  past.times[""].last.runs.emplace_back();
  const std::vector<size_t> sizes = {
      wire::Encode(build).size(),
      wire::Encode(file).size(),
      wire::Encode(past).size(),
      wire::Encode(ontology::Totals()).size(),
      wire::Encode(ontology::ListedRow{std::make_shared<ontology::TestResult>()}).size(),
      wire::Encode(ontology::Listing{{{}}}).size(),
      wire::Encode(ontology::Ancestry::Step()).size()};
  EXPECT_THAT(sizes, testing::ElementsAre(128, 140, 49, 45, 25, 20, 11));
  EXPECT_EQ(ontology::StableHash("kernelgraph"), 7343850063616189909U);
}

}  // namespace
}  // namespace kernelgraph::server
