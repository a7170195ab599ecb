// What a project admits, and what it then answers.
#include <future>

#include "server/queries/control.h"
#include "server/queries/queries.h"
#include "server/test_project.h"

namespace kernelgraph::server {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TestCheckout WithReceipt(const std::string& text) {
  return {{{"kernelgraph.yaml", SettingsOf("checks: [parity]")}, {"evidence/kernels/r.json", text}}};
}

void RetractFile(TestProject& project, const std::string& id) {
  v1::RetractRequest request;
  request.add_documents(id);
  request.set_reason("a test");
  EXPECT_THAT(Unwrap(project.writer().Retract(access::Caller::Unrestricted(), request)).retracted(),
              ElementsAre(id));
}

TEST(Admission, KnowsAFileByItsNameAndBytes) {
  TestProject project;
  const auto send = [&](const std::string& text) {
    return project.Send(WithReceipt(text), kBuildA).receipts(0);
  };
  EXPECT_EQ(send(Receipt(kBuildA)).document(), "evidence/kernels/r.json");
  const v1::StoredReceipts second = send(Receipt(kBuildA) + "\n");
  EXPECT_EQ(second.outcome(), v1::StoredReceipts::OUTCOME_ADDED);
  EXPECT_THAT(second.document(), testing::MatchesRegex("evidence/kernels/r.json@[0-9a-f]{12}"));
  RetractFile(project, second.document());
  project.Restart();
  EXPECT_EQ(send(Receipt(kBuildA)).outcome(), v1::StoredReceipts::OUTCOME_UNCHANGED);
  EXPECT_EQ(send(Receipt(kBuildA) + "\n").outcome(), v1::StoredReceipts::OUTCOME_RETRACTED);
}

TEST(Admission, BlocksAgainWhenAMendedFileBreaksOnceMore) {
  TestProject project;
  for (const auto& [text, exit_code] :
       {std::pair<std::string, int>("{", 2), {Receipt(kBuildA), 0}, {"{", 2}}) {
    project.Send(WithReceipt(text), kBuildA);
    EXPECT_EQ(project.Gate(kBuildA).exit_code(), exit_code);
  }
}

TEST(Builds, ThatAreOneShaInTwoSpellingsBlockEachOther) {
  TestProject project;
  const std::string abbreviated = kBuildA.substr(0, 7);
  for (const std::string& build : {abbreviated, kBuildA}) project.Send(WithReceipt(Receipt(build)), build);
  EXPECT_THAT(project.Gate(kBuildA).blockers(), ElementsAre(HasSubstr("under the abbreviated sha")));
  EXPECT_THAT(project.Gate(abbreviated).blockers(), ElementsAre(HasSubstr("under the full sha")));
}

// As a release with a more lenient reader would have left it.
void StoreUnreadable(TestProject& project, const std::string& build) {
  Log::Addition addition{.entry = {.project = "default"}, .blobs = {Blob::Of("{ no JSON")}};
  storage::Receipts& stored = *addition.entry.change.add_added();
  stored.set_name("old.json");
  stored.set_label("old.json");
  stored.set_build(build);
  stored.set_digest(addition.blobs.front().digest);
  ASSERT_EQ(Outcome(project.catalog().log()->Append(addition, absl::OkStatus)), "ok");
  project.Restart();
}

TEST(StoredFile, ThatCanNoLongerBeReadBlocksItsBuildAndNotTheServer) {
  TestProject project;
  for (const std::string& build : {kBuildA, kBuildB}) project.Send(WithReceipt(Receipt(build)), build);
  StoreUnreadable(project, kBuildA);
  EXPECT_THAT(project.Gate(kBuildA).blockers(),
              ElementsAre(HasSubstr("can no longer be read (old.json:1:3")));
  EXPECT_EQ(project.Gate(kBuildA).exit_code(), 2);
  EXPECT_EQ(project.Gate(kBuildB).exit_code(), 0);
  RetractFile(project, "old.json");
  EXPECT_EQ(project.Gate(kBuildA).exit_code(), 0);
}

TEST(StoredFile, ThatCanNoLongerBeReadBlocksTheBuildsThatMightReuseIt) {
  TestProject project;
  project.Send(ProbedCheckout(), kBuildB);
  StoreUnreadable(project, kBuildA);
  EXPECT_THAT(project.Gate(kBuildB).blockers(), testing::Contains(HasSubstr("can no longer be read")));
}

TEST(StoredFile, ThatIsGoneFailsTheCallThatNeedsIt) {
  TestProject project;
  project.Send(WithReceipt(Receipt(kBuildA)), kBuildA);
  project.RestartWithEmptyCache();
  const std::string digest = Blob::Of(Receipt(kBuildA)).digest;
  const auto remove = [&](Database& database) {
    return database.Run("DELETE FROM blobs WHERE digest = ?", {digest});
  };
  ASSERT_EQ(Outcome(project.catalog().log()->Write(remove)), "ok");
  EXPECT_EQ(Answer(project.catalog(), TestProject::Request(kBuildA)).status().code(),
            absl::StatusCode::kDataLoss);
}

// The log asks for the time in the middle of a write.
struct InterruptingClock : Clock {
  absl::Time Now() const override {
    if (const auto run = std::this_thread::get_id() == thread ? std::exchange(once, nullptr) : nullptr) run();
    return absl::Now();
  }

  std::thread::id thread = std::this_thread::get_id();
  mutable std::function<void()> once;
};

TEST(GetDocument, DoesNotWaitForAnIngest) {
  InterruptingClock clock;
  TestProject project(clock);
  project.Send(WithReceipt(Receipt(kBuildA)), kBuildA);
  v1::GetDocumentRequest request;
  request.set_document("evidence/kernels/r.json");
  std::future<absl::StatusOr<std::string>> bytes;
  clock.once = [&] {
    bytes = std::async(std::launch::async, [&] { return DocumentBytes(project.catalog(), request); });
    EXPECT_EQ(bytes.wait_for(std::chrono::minutes(1)), std::future_status::ready);
  };
  project.Send(WithReceipt(Receipt(kBuildB)), kBuildB);
  EXPECT_EQ(Unwrap(bytes.get()), Receipt(kBuildA));
}

TEST(Jobs, AreSharedOnlyByBuildsThatCouldReuseTheReceipt) {
  for (const auto& [options, is_shared] : {std::pair("", true), {"{opencl: [-I/opt/include]}", false}}) {
    TestProject project;
    std::set<uint64_t> jobs;
    for (const std::string& build : {kBuildA, kBuildB}) {
      project.Send(ProbedCheckout({{"options", options}}), build);
      v1::SubmitRequest request;
      *request.mutable_gate() = TestProject::Request(build);
      jobs.insert(Unwrap(SubmitJobs({project.catalog(), access::Caller::Unrestricted()}, request)).jobs(0));
    }
    EXPECT_EQ(jobs.size(), is_shared ? 1 : 2) << options;
  }
}

TEST(ReferenceCheck, DoesNotPassForAProbeWithoutOne) {
  const auto states = [](const TestCheckout& checkout) {
    TestProject project;
    project.Send(checkout, kBuildA);
    const v1::GateResponse gate = project.Gate(kBuildA, "checks: CHECK_REFERENCE");
    std::vector<v1::State> found;
    for (const v1::Cell& cell : gate.cells()) found.push_back(cell.state());
    return found;
  };
  EXPECT_THAT(states(ProbedCheckout()), ElementsAre(v1::STATE_PASS));
  TestCheckout without =
      ProbedCheckout({{"reference", ""}, {"cases", "[{sizes: {n: 1}, given: {x: [1]}, expect: {y: [1]}}]"}});
  EXPECT_THAT(states(without), testing::IsEmpty());
  without.tree["kernelgraph.yaml"] = SettingsOf("checks: [parity, reference]");
  EXPECT_THAT(states(without), ElementsAre(v1::STATE_MISSING));
}

TEST(PositiveControl, CatchesAJudgeThatMissesAFault) {
  EXPECT_EQ(Outcome(RunPositiveControl()), "ok");
  const auto blind_to = [](ontology::Check ignored) {
    return [=](const auto& declarations, const auto& evidence, ontology::GateOptions options) {
      options.checks = ontology::DefaultChecks();
      options.checks.erase(ignored);
      return Judge(declarations, evidence, options);
    };
  };
  EXPECT_THAT(Outcome(RunPositiveControl(blind_to(ontology::Check::kReference))),
              HasSubstr("without a reference"));
  EXPECT_THAT(Outcome(RunPositiveControl(blind_to(ontology::Check::kParity))), HasSubstr("below parity"));
  EXPECT_THAT(Outcome(RunPositiveControl([](auto&&...) { return ontology::Report(); })),
              HasSubstr("the sound twin"));
}

}  // namespace
}  // namespace kernelgraph::server
