// The W3C SHACL suites, from their manifests. A report has to be the expected graph, blank nodes aside.
#include "base/files.h"
#include "graph/shacl/validator.h"
#include "graph/triples.h"
#include "support/shared_data.h"
#include "support/status_matchers.h"

namespace kernelgraph::graph::shacl {
namespace {

constexpr std::string_view kSuiteBase = "urn:suite:/";

std::string SuiteBytes(std::string_view iri) {
  return Unwrap(ReadFile(SharedData() / "corpus/w3c/shacl" / iri.substr(kSuiteBase.size()), SIZE_MAX));
}

class SuiteFile {
 public:
  explicit SuiteFile(const std::string& iri) : snapshot_(Unwrap(Load(SuiteBytes(iri), {.base_iri = iri}))) {}

  const Snapshot& snapshot() const { return snapshot_; }
  std::string Text(TermId id) const { return snapshot_.terms().ValueOf(id); }

  // By the end of the predicate's IRI; of any subject if none is given.
  std::vector<Triple> With(std::string_view ending, TermId subject = {}) const {
    std::vector<Triple> found;
    snapshot_.graph().Match({.subject = subject}, [&](Triple triple) {
      if (Text(triple.predicate).ends_with(ending)) found.push_back(triple);
    });
    return found;
  }

 private:
  Snapshot snapshot_;
};

// A report's tree as text, with the blank nodes that it only names reduced to `[]`.
std::string ReportText(const Snapshot& snapshot, TermId node, bool with_messages) {
  std::multiset<std::string> lines;
  std::string scratch;
  snapshot.graph().Match({.subject = node}, [&](Triple triple) {
    const std::string predicate = snapshot.terms().ValueOf(triple.predicate);
    if (predicate.ends_with("#resultMessage") && !with_messages) return;
    const bool only_names = predicate.ends_with("#focusNode") || predicate.ends_with("#value") ||
                            predicate.find("#source") != std::string::npos;
    std::string object = Spell(snapshot.terms().View(triple.object, scratch));
    if (triple.object.kind() == TermKind::kBlank)
      object = only_names ? "[]" : ReportText(snapshot, triple.object, with_messages);
    lines.insert(predicate + " " + object + "\n");
  });
  std::string text = "[\n";
  for (const std::string& line : lines) text += line;
  return text + "]";
}

struct SuiteRun {
  size_t passed = 0;
  std::vector<std::string> refused;  // the messages, where the suite expects a report

  void RunManifest(const std::string& iri) {
    const SuiteFile manifest(iri);
    for (const Triple include : manifest.With("test-manifest#include"))
      RunManifest(manifest.Text(include.object));
    for (const Triple action : manifest.With("test-manifest#action")) {
      SCOPED_TRACE(manifest.Text(action.subject));
      RunTest(manifest, action.object, manifest.With("test-manifest#result", action.subject).at(0).object);
    }
  }

  void RunTest(const SuiteFile& manifest, TermId action, TermId expected) {
    const std::string shapes_iri = manifest.Text(manifest.With("#shapesGraph", action).at(0).object);
    const std::string bytes = SuiteBytes(shapes_iri);
    const auto shapes = Shapes::Read(std::array{ShapesFile{"shapes.ttl", bytes, {.base_iri = shapes_iri}}});
    if (manifest.Text(expected).ends_with("#Failure")) {
      EXPECT_THAT(Outcome(shapes), testing::ContainsRegex("^shapes.ttl:[0-9]+:[0-9]+: ."));
      ++passed;
      return;
    }
    if (!shapes.ok()) {
      refused.push_back(Outcome(shapes));
      return;
    }
    const SuiteFile data(manifest.Text(manifest.With("#dataGraph", action).at(0).object));
    const Snapshot report = Unwrap(Validate(**shapes, data.snapshot())).ToGraph();
    const auto iri = [&](std::string_view text) { return report.terms().Find(Term::Iri(text)); };
    const TermId root =
        report.graph().Subjects(iri(kRdfType), iri(std::string(kSh) + "ValidationReport")).at(0);
    // As the suite has it, messages count only where it expects some.
    const bool with_messages = !manifest.With("#resultMessage").empty();
    EXPECT_EQ(ReportText(report, root, with_messages),
              ReportText(manifest.snapshot(), expected, with_messages));
    ++passed;
  }
};

SuiteRun RunSuite(std::string_view folder) {
  SuiteRun run;
  run.RunManifest(fmt::format("{}{}/manifest.ttl", kSuiteBase, folder));
  return run;
}

TEST(W3cShacl, Core) {
  SKIP_WITHOUT_SHARED_DATA();
  const SuiteRun run = RunSuite("core");
  EXPECT_THAT(run.refused, testing::IsEmpty());
  EXPECT_EQ(run.passed, 98);
}

TEST(W3cShacl, SparqlConstraints) {
  SKIP_WITHOUT_SHARED_DATA();
  EXPECT_EQ(RunSuite("sparql/node").passed, 4);
  EXPECT_EQ(RunSuite("sparql/property").passed, 1);
}

TEST(W3cShacl, PreBindingButForTheShapesGraph) {
  SKIP_WITHOUT_SHARED_DATA();
  const SuiteRun run = RunSuite("sparql/pre-binding");
  EXPECT_EQ(run.passed, 13);
  EXPECT_THAT(run.refused, testing::ElementsAre(testing::HasSubstr("$shapesGraph is not supported")));
}

TEST(W3cShacl, ComponentsOfOnesOwnAreRefusedByName) {
  SKIP_WITHOUT_SHARED_DATA();
  const SuiteRun run = RunSuite("sparql/component");
  EXPECT_THAT(
      run.refused,
      testing::AllOf(testing::SizeIs(3), testing::Each(testing::HasSubstr("sh:parameter is not supported"))));
}

}  // namespace
}  // namespace kernelgraph::graph::shacl
