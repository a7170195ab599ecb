// A project whose commits are made up.
#pragma once

#include "base/digest.h"
#include "ontology/formats/tracked_files.h"
#include "server/projects/stored_history.h"
#include "server/test_project.h"

namespace kernelgraph::server {

using Kind = ontology::Branch::Kind;
using Edits = std::map<std::string, std::string>;

inline std::string TwoKernels(std::string_view k = "", std::string_view project = "") {
  return fmt::format(
      "schema: kernelgraph/v1\nhosts: [h]\n{}\nkernels:\n  other: {{checks: [parity], tests: [Other.*], "
      "sources: [other.cc]}}\n"
      "  k: {{tests: [K.*], benchmarks: [B*], sources: [k.cc], {}}}\n",
      project, k);
}

inline std::vector<GivenFile> RunOf(int time_us = 100,
                                    const std::vector<std::string>& tests = {"K.a", "K.b", "Other.a"},
                                    const std::string& benchmark = "B/1") {
  return {Junit(tests), Benchmarks({{benchmark, time_us}})};
}

class History : public ::testing::Test {
 protected:
  // A child of the last commit. An empty edit changes the file to a text that it never had.
  std::string Commit(const Edits& edits = {{"k.cc", ""}}) {
    for (const auto& [path, text] : edits)
      tree_[path] = text.empty() ? fmt::format("// {}\n", NextRun()) : text;
    const int number = NextRun();
    commit_ = {Sha256(std::to_string(number)).substr(0, 40),
               commit_.sha.empty() ? std::vector<std::string>() : std::vector{commit_.sha}, "test", "",
               absl::FromUnixSeconds(number)};
    return commit_.sha;
  }

  absl::Status Send(const std::vector<GivenFile>& results, const ontology::Branch& branch,
                    const access::Caller& caller = access::Caller::Unrestricted()) {
    std::vector<std::string> paths = project_.Write(std::to_string(NextRun()), {tree_, results});
    for (const GivenRun& run : runs_) paths.push_back(project_.WriteRun(run, commit_.sha));
    Batch batch;
    for (const ontology::DocumentFile& file : Unwrap(ontology::FindDocuments(paths)).files)
      EXPECT_EQ(Outcome(batch.Add(Unwrap(file.Load()), "", file.host)), "ok");
    std::vector<ontology::TrackedFile> tracked;
    for (const auto& [path, text] : tree_) tracked.push_back({path, Sha256(text)});
    EXPECT_EQ(Outcome(batch.Add(DocumentOfTrackedFiles(tracked, functions_), "")), "ok");
    v1::IngestOptions options;
    options.set_build(commit_.sha);
    options.set_keep_going(true);
    options.set_replace_declarations(true);
    *options.add_commits() = ToProto(commit_);
    *options.mutable_branch() = ToProto(branch);
    return project_.writer().Ingest(caller, std::move(batch), options).status();
  }

  v1::GateResponse Record(const std::string& more = "",
                          const access::Caller& caller = access::Caller::Unrestricted()) {
    return Unwrap(
        AnswerCall({project_.catalog(), caller}, TestProject::Request(commit_.sha, "record: true " + more)));
  }

  v1::GateResponse OnMain(const std::vector<GivenFile>& results = RunOf(), const std::string& more = "") {
    EXPECT_EQ(Outcome(Send(results, {"main", Kind::kShownMain})), "ok");
    return Record(more);
  }

  v1::GateResponse InPullRequest(const std::vector<GivenFile>& results = RunOf(),
                                 const std::string& more = "") {
    EXPECT_EQ(Outcome(Send(results, {"topic", Kind::kPullRequest})), "ok");
    return Record(more);
  }

  // The exit code of each time, as commits on main.
  std::vector<int> Times(const std::vector<int>& times_us) {
    std::vector<int> codes;
    for (const int time : times_us) {
      Commit();
      codes.push_back(OnMain(RunOf(time)).exit_code());
    }
    return codes;
  }

  // Makes `k` a timed probe, or changes its source.
  std::string CommitProbe() {
    Edits edits = ProbedCheckout({{"timing", "{sizes: [{n: 8}]}"}}).tree;
    if (tree_.contains("k.cl")) edits = {{"k.cl", ""}};
    return Commit(edits);
  }

  std::string RevisionAt(const std::string& build) {
    const auto state = Unwrap(project_.catalog().StateOf("default"));
    return Unwrap(project_.catalog().sets().Get(state->index.DeclarationsOf(build).set))
        ->kernels.front()
        .revision;
  }

  // With a receipt in which it took `ratio` times as long as its source at the build `against`.
  v1::GateResponse ProbedOnMain(double ratio, const std::string& against) {
    OnMain({});
    const std::string timing = fmt::format(
        R"("oxide_us": {0}, "ptx_us": 1, "ratio_low": {0}, "ratio_high": {0}, "baseline_revision": "{1}")",
        ratio, against.empty() ? "" : RevisionAt(against));
    const std::string row = fmt::format(
        R"("revision": "{}", "findings": [], "case": "n=8", "register_budget": 1, "timing": {{{}}})",
        RevisionAt(commit_.sha), timing);
    Batch batch;
    EXPECT_EQ(Outcome(batch.Add({fmt::format("{}.json", NextRun()), Receipt(commit_.sha, row)}, "")), "ok");
    Unwrap(project_.writer().Ingest(access::Caller::Unrestricted(), std::move(batch), {}));
    return Record("checks: [CHECK_TIMING]");
  }

  TestProject project_;
  Edits tree_ = {{"kernelgraph.yaml", TwoKernels()}, {"k.cc", "k"}, {"other.cc", "other"}, {"flags", "-O2"}};
  std::vector<ontology::KernelFunction> functions_;
  std::vector<GivenRun> runs_;  // which are sent beside the results
  ontology::Commit commit_;
};

}  // namespace kernelgraph::server
