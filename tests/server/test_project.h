// Small checkouts and result files, and a project in this process that judges them.
#pragma once

#include <google/protobuf/text_format.h>

#include <fstream>

#include "base/scratch.h"
#include "base/strings.h"
#include "ontology/formats/run_record.h"
#include "ontology/tree/tree.h"
#include "server/queries/queries.h"
#include "support/status_matchers.h"

namespace kernelgraph::server {

inline const std::string kBuildA(40, 'a');
inline const std::string kBuildB(40, 'b');
inline const std::string kBuildC(40, 'c');

// As with real tools, no two runs have the same text.
inline int NextRun() {
  static int runs = 0;
  return ++runs;
}

// Each test is "SUITE.NAME", and may end in ":fail", ":skip" or ":xfail".
inline std::string Junit(const std::vector<std::string>& tests) {
  const std::map<std::string_view, std::string_view> children = {
      {"fail", R"(<failure message="1 != 2"/>)"},
      {"skip", R"(<skipped message="no FP8"/>)"},
      {"xfail", R"(<skipped type="pytest.xfail"/>)"}};
  std::string text = fmt::format("<testsuites><testsuite name=\"run\" time=\"{}\">\n", NextRun());
  for (const std::string& test : tests) {
    const std::vector<std::string_view> parts = Split(test, ':');
    const std::vector<std::string_view> name = Split(parts[0], '.');
    text += fmt::format("<testcase classname=\"{}\" name=\"{}\">{}</testcase>\n", name[0], name[1],
                        parts.size() == 1 ? "" : children.at(parts[1]));
  }
  return text + "</testsuite></testsuites>\n";
}

// Google Benchmark's JSON. A time of 0 is an error.
inline std::string Benchmarks(const std::vector<std::pair<std::string, int>>& times_us) {
  std::vector<std::string> rows;
  rows.reserve(times_us.size());
  for (const auto& [name, time] : times_us) {
    rows.push_back(fmt::format(R"({{"name": "{}", "real_time": {}, "time_unit": "us"{}}})", name, time,
                               time > 0 ? "" : R"(, "error_occurred": true, "error_message": "no memory")"));
  }
  return fmt::format(R"({{"context": {{"date": {}}}, "benchmarks": [{}]}})", NextRun(), Join(rows, ","));
}

// One row of the kernel k on the host h.
inline std::string Receipt(const std::string& build,
                           std::string_view fields = R"("parity": {"cos": 1, "maxdiff": 0})") {
  return fmt::format(
      R"({{"schema": "apr-kernel-receipt/v1", "kernel": "k", "host": "h", "sha": "{}", "receipts": [{{{}}}]}})",
      build, fields);
}

// With the kernel k, whose entry has the keys in `kernel`.
inline std::string SettingsOf(std::string_view kernel, std::string_view project = "hosts: [h]") {
  return fmt::format("schema: kernelgraph/v1\nkernels: {{k: {{{}}}}}\n{}\n", kernel, project);
}

struct GivenFile {
  // NOLINTNEXTLINE(google-explicit-constructor): tables list most files by their text alone.
  GivenFile(std::string its_text, std::string its_host = "h")
      : text(std::move(its_text)), host(std::move(its_host)) {}

  std::string text;
  std::string host;  // may be empty
};

struct GivenRun {
  std::vector<std::string> tests = {"k.a"};
  std::vector<std::string> launched = {"k"};
  ontology::RunEnd end;
  std::string name;
  std::string shard;
  std::string device = "GPU";  // of the launches
  std::string driver = "1";
  std::string backend = "opencl";
  bool is_observed = true;
  std::string command = "./tests";
  std::map<std::string, std::string> variables;
};

struct TestCheckout {
  std::map<std::string, std::string> tree;  // by path
  std::vector<GivenFile> results;
};

class TestProject {
 public:
  explicit TestProject(const Clock& clock = Clock::System()) : clock_(clock) { Restart(); }

  Catalog& catalog() { return *catalog_; }

  void Restart(const CacheOptions& cache = {}) {
    catalog_.reset();
    catalog_ = Unwrap(Catalog::Open({folder_.path() / "log"}, absl::Seconds(15), cache, clock_));
  }

  // Afterwards nothing is in memory, and each file and record has to be read back.
  void RestartWithEmptyCache() { Restart({.bytes = 0}); }

  // As after a restore: the index is made again from the log alone.
  void RestartWithoutIndex() {
    catalog_.reset();
    EXPECT_EQ(Outcome(Unwrap(OpenSqlite(LogFileIn(folder_.path() / "log")))->Run("DELETE FROM records")),
              "ok");
    Restart();
  }

  // Returns the arguments that name it all.
  std::vector<std::string> Write(const std::string& name, const TestCheckout& checkout) const {
    const std::filesystem::path root = folder_.path() / name;
    const auto write = [&](const std::string& path, const std::string& text) {
      create_directories((root / path).parent_path());
      std::ofstream(root / path) << text;
      return (root / path).string();
    };
    std::vector<std::string> paths = {root};
    for (const auto& [path, text] : checkout.tree) write(path, text);
    for (const auto& [text, host] : checkout.results)
      paths.push_back((host.empty() ? "" : host + "=") +
                      write(fmt::format("{}{}.out", name, paths.size() - 1), text));
    return paths;
  }

  // Returns its folder.
  std::string WriteRun(const GivenRun& given, const std::string& build) const {
    const absl::Time now = absl::FromUnixSeconds(NextRun());
    ontology::Run run{.name = given.name,
                      .command = {given.command},
                      .variables = given.variables,
                      .build = build,
                      .host = "h",
                      .devices = {{"GPU", given.backend, given.driver}},
                      .started = now,
                      .ended = now,
                      .end = given.end};
    if (!given.shard.empty()) run.variables["GTEST_SHARD_INDEX"] = given.shard;
    ontology::Launches launches{.unobserved = {{given.backend, "no layers"}}};
    if (given.is_observed) launches = {.observed = {given.backend}};
    for (const std::string& function : given.launched)
      launches.functions.push_back({function, given.backend, given.device, 2});
    std::map<std::string, std::string> files;
    if (!given.tests.empty()) files["1.xml"] = Junit(given.tests);
    return Unwrap(WriteRunFolder(WriteRunRecord(run, launches, files), folder_.path()));
  }

  // As `gate` sends them.
  v1::IngestResponse Ingest(const std::vector<std::string>& paths, const std::string& build,
                            const std::string& host = "") {
    const ontology::FoundDocuments found = Unwrap(ontology::FindDocuments(paths));
    Batch batch;
    for (const ontology::DocumentFile& file : found.files)
      EXPECT_EQ(Outcome(batch.Add(Unwrap(file.Load()), "", file.host.empty() ? host : file.host)), "ok");
    v1::IngestOptions options;
    options.set_build(build);
    options.set_keep_going(true);
    options.set_replace_declarations(found.has_whole_set);
    return Unwrap(writer().Ingest(access::Caller::Unrestricted(), std::move(batch), options));
  }

  v1::IngestResponse Send(const TestCheckout& checkout, const std::string& build) {
    return Ingest(Write(build.substr(0, 1), checkout), build);
  }

  const std::filesystem::path& folder() const { return folder_.path(); }
  ProjectWriter& writer() { return *Unwrap(catalog_->ForWriting("default")); }

  // `more` has further fields of the request.
  static v1::GateRequest Request(const std::string& build, const std::string& more = "") {
    v1::GateRequest request;
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(more, &request)) << more;
    request.mutable_scope()->set_build(build);
    return request;
  }

  v1::GateResponse Gate(const std::string& build, const std::string& more = "") {
    return Unwrap(Answer(*catalog_, Request(build, more)));
  }

 private:
  const Clock& clock_;
  const ScratchFolder folder_ = Unwrap(ScratchFolder::Create());
  std::unique_ptr<Catalog> catalog_;
};

// Of the kernel k, which copies its input. `more` has further keys of its manifest, or others in their place.
inline TestCheckout ProbedCheckout(const std::map<std::string, std::string>& more = {}) {
  std::map<std::string, std::string> keys = more;
  keys.insert({{"schema", "kernelgraph-probe/v1"},
               {"kernel", "k"},
               {"opencl", "k.cl"},
               {"reference", "k.c"},
               {"sizes", "{n: 1..100}"},
               {"launch", "{items: n, group: 1}"},
               {"params", "[{name: x, type: const float*, length: n}, {name: y, type: float*, length: n}]"}});
  std::string manifest;
  for (const auto& [key, value] : keys) manifest += value.empty() ? "" : fmt::format("{}: {}\n", key, value);
  return {{{"kernelgraph.yaml", "schema: kernelgraph/v1\nhosts: [h]"},
           {"k.probe.yaml", manifest},
           {"k.cl", ""},
           {"k.cu", ""},
           {"k.c", ""},
           {"other.c", ""},
           {"fast.cl", "// fast"},
           {"slow.cl", "// slow"}}};
}

}  // namespace kernelgraph::server
