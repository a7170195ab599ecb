#include "ontology/declarations/declarations.h"
#include "ontology/declarations/vocabulary.h"
#include "ontology/formats/apr/rust_source.h"
#include "ontology/formats/declare.h"
#include "ontology/formats/evidence_reader.h"
#include "support/status_matchers.h"

namespace kernelgraph::ontology {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

absl::StatusOr<EvidenceFile> ReadBody(std::string_view body, std::string_view assumed_build = "") {
  return ReadEvidence({"r.json", fmt::format("{{\"schema\": \"apr-kernel-receipt/v1\",\n{}}}", body)},
                      assumed_build);
}

std::string FirstRefusal(const std::vector<Document>& documents) {
  const auto declarations = Declare(documents);
  return declarations->rejected.empty() ? "ok" : declarations->rejected.front().ToString();
}

std::string SettingsRefusal(const std::string& body) {
  return FirstRefusal({{"kernelgraph.yaml", "schema: kernelgraph/v1\n" + body}});
}

TEST(Receipts, OfTheFirstLayoutInheritNothing) {
  const EvidenceFile file = Unwrap(ReadBody(
      R"("sha": "AB", "host": "top", "rows": [{"kernel": 7, "cc": 8.90}, {"cc": 89, "sha": "aB"}])"));
  EXPECT_EQ(file.observations().rows[0].name, "7");
  EXPECT_EQ(file.observations().rows[0].origin->host, "");
  EXPECT_EQ(file.observations().rows[0].origin->cc, "8.9");
  EXPECT_EQ(file.observations().rows[1].origin->cc, "89");
  EXPECT_FALSE((RowRef{&file, &file.observations().rows[0]}.is_witness()));
  EXPECT_TRUE((RowRef{&file, &file.observations().rows[1]}.is_witness()));
}

TEST(Receipts, OfTheSecondLayoutHaveTheirFirstRowsSha) {
  const EvidenceFile file = Unwrap(ReadBody(R"("kernel": "k", "entries": ["a", "b"], "receipts": [
      {"sha": "1", "entry": "a", "parity": {"cos_min": 1, "maxdiff_max": 0e38}, "register_budget": {"oxide": 30},
       "timing": {"oxide_us": 1, "handptx_us": 2}, "driver": "595.1, NVIDIA GB10"}, {"sha": "2"}])"));
  EXPECT_EQ(file.build, "1");
  const Observation& row = file.observations().rows[0];
  EXPECT_EQ(row.name, "k");
  EXPECT_EQ(row.maxdiff, 0.0);
  EXPECT_EQ(row.baseline_us, 2.0);
  EXPECT_EQ(row.registers, 30);
  EXPECT_THAT(row.detail().entries, ElementsAre("a"));
  EXPECT_EQ(row.origin->environment, (Environment{.device = "NVIDIA GB10", .driver = "595.1"}));
  EXPECT_FALSE((RowRef{&file, &file.observations().rows[1]}.is_witness()));
}

TEST(Receipts, OfTheThirdLayoutNeedABuildFromSomewhere) {
  const std::string body =
      R"("kernel": "k", "host": "h", "parity": "FAIL", "rows": [{"oxide_us": 1, "builder_us": 2, "parity": "PASS"}])";
  EXPECT_THAT(Outcome(ReadBody(body)), StartsWith("r.json:1:1: names no build"));
  for (const auto& read : {ReadBody(body, "C0"), ReadBody(body + R"(, "sha": "c0")", "other")}) {
    ASSERT_EQ(Outcome(read), "ok");
    EXPECT_EQ(read->build, "c0");
    EXPECT_TRUE((RowRef{&*read, read->observations().rows.data()}.is_witness()));
    EXPECT_EQ(read->observations().rows[0].origin->host, "h");
    EXPECT_TRUE(read->observations().rows[0].detail().parity.producer_failed);
  }
}

TEST(Receipts, WarnOfNumbersThatAreNone) {
  const EvidenceFile file =
      Unwrap(ReadBody(R"("sha": "1", "rows": [{"parity": {"cos": "1"}, "register_budget": -1},
      {"register_budget": 2.5}, {"register_budget": "8"}])"));
  EXPECT_EQ(file.observations().rows[0].cos, std::nullopt);
  for (const Observation& row : file.observations().rows) EXPECT_EQ(row.registers, std::nullopt);
  EXPECT_EQ(file.warnings.at(1).ToString(),
            R"(r.json:2:41: expected a number for "cos", found a string; it is left out)");
  EXPECT_THAT(file.warnings.back().message, HasSubstr("(and 1 more)"));
}

TEST(Receipts, AreRefusedWhereRowsCouldBeLost) {
  EXPECT_THAT(Outcome(ReadBody(R"("sha": "1", "rows": {})")), StartsWith("r.json:2:21: expected an array"));
  EXPECT_THAT(Outcome(ReadBody(R"("sha": "1", "rows": [[]])")),
              StartsWith("r.json:2:22: expected an object"));
  EXPECT_THAT(Outcome(ReadBody(R"("sha": "1", "rows": [], "receipts": [])")), HasSubstr("not both"));
  EXPECT_THAT(Outcome(ReadBody(R"("receipts": [{"sha": "1", "schema": "v2"}])")),
              HasSubstr("the schema is \"v2\""));
  EXPECT_EQ(Unwrap(ReadBody(R"("sha": "1")")).observations().rows.size(), 0);
}

TEST(RustSource, IsJudgedByTheModuleAlone) {
  const auto scan = [](std::string_view source) {
    const RustSafety safety = ScanRustModule(source, "gpu::m", {"k"});
    const auto spell = [](std::optional<bool> known) { return known ? (*known ? 'y' : 'n') : '?'; };
    return std::string{spell(safety.unsafe_free), spell(safety.bounds_checked)};
  };
  EXPECT_EQ(scan("mod m { fn k() {} } fn main() { unsafe { x.get_unchecked(0) } }"), "yy");
  EXPECT_EQ(scan(R"(mod m { /* a /* b */ unsafe */ "unsafe\" " r#"unsafe"x"# not_unsafe } // unsafe)"), "yy");
  EXPECT_EQ(scan(R"(mod m { fn k<'a>(x: &'a u8) { '}'; '"'; '\''; "}"; unsafe {} } })"), "ny");
  EXPECT_EQ(scan(R"(mod m { r"\"; x.get_unchecked_mut(0) })"), "yn");
  EXPECT_EQ(scan("mod m {} mod other { mod m { unsafe {} } }"), "ny");
  EXPECT_EQ(scan("fn k() { unsafe {} }"), "ny");
  const std::string macros =
      "macro_rules! at { ($x:expr) => { unsafe { raw!($x) } } } macro_rules! raw (() => "
      "(x.get_unchecked(at!())));";
  EXPECT_EQ(scan(macros + "mod m { fn k() { at!(x); } }"), "nn");
  EXPECT_EQ(scan(macros + "mod m { fn k() { assert!(at); } }"), "yy");
  EXPECT_EQ(scan("mod m { mod inner; unsafe {} }"), "n?");
  for (const char* unknown :
       {"", "mod m;", "fn other() {}", "mod m { /* }", "mod m { {", "mod m { include!(\"a\"); }"}) {
    EXPECT_EQ(scan(unknown), "??") << unknown;
  }
}

TEST(Settings, NameThePlaceOfEachMistake) {
  EXPECT_THAT(SettingsRefusal("host: [a]"),
              StartsWith("kernelgraph.yaml:2:1: unknown key \"host\"; did you mean `hosts`?"));
  EXPECT_THAT(SettingsRefusal("thresholds: {cos: 99.99}"), StartsWith("kernelgraph.yaml:2:19: "));
  EXPECT_THAT(SettingsRefusal("thresholds: {ratio: .nan}"), HasSubstr("expected a number"));
  EXPECT_THAT(SettingsRefusal("kernels: {k: {checks: []}}"), HasSubstr("`checks` is empty"));
  EXPECT_THAT(SettingsRefusal("kernels: {k: {checks: [speed]}}"), HasSubstr("unknown check"));
  EXPECT_THAT(SettingsRefusal("kernels: {k: {not_applicable: [{hosts: h}]}}"),
              HasSubstr("`reason` is missing"));
  EXPECT_THAT(SettingsRefusal("kernels: {k: {not_applicable: [{hosts: h, reason: r, fallback: j}]}}"),
              HasSubstr("no kernel matches \"j\""));
  EXPECT_THAT(SettingsRefusal("waivers: [{kernel: k, reason: r}]"), HasSubstr("`expires` is missing"));
  EXPECT_THAT(SettingsRefusal("waivers: [{kernel: k, reason: r, expires: 2027-02-31}]"),
              HasSubstr("expected a date"));
  EXPECT_THAT(SettingsRefusal("waivers: [{kernel: k, host: , reason: r, expires: 2027-02-01}]"),
              HasSubstr("expected text for `host`"));
  EXPECT_THAT(SettingsRefusal("shapes: [policy.ttl]"), HasSubstr("2:10: the tree has no shapes file"));
  EXPECT_THAT(SettingsRefusal("shapes: [../policy.ttl]"), HasSubstr("inside the tree"));
  EXPECT_THAT(SettingsRefusal("max_registers:"), HasSubstr("a whole number above 0"));
}

TEST(Declarations, AddUpAndNeverGuessAKernel) {
  const Document first = {
      "a/kernel.json",
      R"({"schema": "apr-kernel/v1", "kernel": "k", "module": "m", "required_hosts": ["own"]})"};
  const Document second = {"b/kernel.json", R"({"schema": "apr-kernel/v1", "kernel": "k", "module": "n"})"};
  const auto with_entry = [](const std::string& key) {
    return Document{
        "kernelgraph.yaml",
        fmt::format("schema: kernelgraph/v1\nhosts: [a]\nkernels: {{'{}': {{hosts: [more]}}}}", key)};
  };
  const auto declarations =
      Declare(std::vector{first, second, with_entry("m::k"), Document{"REQUIRED_HOSTS", "b"}});
  ASSERT_EQ(declarations->kernels.size(), 2);
  EXPECT_THAT(declarations->HostsOf(declarations->kernels[0]), ElementsAre("more", "own"));
  EXPECT_THAT(declarations->HostsOf(declarations->kernels[1]), ElementsAre("a", "b"));
  EXPECT_THAT(FirstRefusal({first, second, with_entry("k")}),
              HasSubstr("fits several kernels; write m::k or n::k"));
  EXPECT_THAT(FirstRefusal({first, {"c/kernel.json", first.bytes}}),
              HasSubstr("is declared in a/kernel.json too"));
}

TEST(Declarations, RejectASymbolThatIsAContract) {
  const auto typed = [](std::string_view type) { return fmt::format("\n<a:x> a <{}> .", kOnt(type)); };
  EXPECT_THAT(FirstRefusal({{"a.ttl", typed("Symbol")}, {"b.ttl", typed("Contract")}}),
              testing::MatchesRegex("b.ttl:2:[0-9]+: <a:x> is both an ont:Symbol and an ont:Contract"));
}

TEST(Declarations, KeepTheBlankNodesOfEachFileApart) {
  const std::string text = "_:n <a:p> <a:o> .";
  EXPECT_EQ(Declare(std::vector<Document>{{"a.nt", text}, {"b.nt", text}})->graph.graph().size(), 2);
}

TEST(Vocabulary, EncodesIdsAndReadsThemBack) {
  const std::string iri = InstanceIri("symbol", "m::k<é> #1%");
  EXPECT_EQ(iri, "https://ont.paiml.dev/v1alpha1/symbol/m::k%3C%C3%A9%3E%20%231%25");
  EXPECT_EQ(SymbolId(iri), "m::k<é> #1%");
}

}  // namespace
}  // namespace kernelgraph::ontology
