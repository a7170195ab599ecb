// A tree of documents of every kind, from its bytes to the gate's verdict and the graph. Files under `base/`
// are the results of a baseline.
//
// Beyond not crashing, it asserts that nothing passes without a row on its host, nothing is proven with a
// file refused, and drafted settings can be read. An error has a cause and a place inside its file.
#include <algorithm>

#include "base/string_map.h"
#include "fuzz/graphs.h"
#include "ontology/facts/build_graph.h"
#include "ontology/facts/validation.h"
#include "ontology/formats/declare.h"
#include "ontology/formats/draft.h"
#include "ontology/formats/evidence_reader.h"
#include "ontology/formats/placement.h"
#include "ontology/formats/settings.h"
#include "ontology/verdicts/gate.h"

namespace kernelgraph::fuzz {
namespace {

struct Tree {
  std::shared_ptr<const ontology::Declarations> declarations;
  ontology::SharedFiles files;
  ontology::GateOptions options;
};

std::shared_ptr<const ontology::Declarations> DeclareAll(const Files& files) {
  Files sources = files;
  std::erase_if(sources, [](const auto& file) { return ontology::KindOf(file.first).ok(); });
  std::vector<ontology::Document> documents;
  for (const auto& [name, bytes] : files) {
    if (ontology::IsDeclaration(name)) documents.push_back({name, bytes, sources});
  }
  return ontology::Declare(documents);
}

Tree ReadTree(const Files& files) {
  Tree tree{DeclareAll(files)};
  tree.options.apply_shapes = ontology::ApplyShapes;
  tree.options.today = absl::CivilDay(2030);
  for (const auto& [name, bytes] : files) {
    if (ontology::IsDeclaration(name) || name.starts_with("src/")) continue;
    const std::string build = name.starts_with("base/") ? "b0" : "b1";
    if (build == "b0") tree.options.baseline = {build, tree.declarations};
    auto file = ontology::ReadEvidence({name, bytes}, build, "h");
    if (file.ok() && file->given_host) {
      ontology::RowOwners owners(*tree.declarations);
      const absl::Status placed =
          PlaceResults(*file, {build, /*has_checkout=*/true}, *tree.declarations, owners);
      if (!placed.ok()) file = placed;
    }
    if (file.ok()) {
      tree.files.push_back(std::make_shared<ontology::EvidenceFile>(*std::move(file)));
    } else {
      tree.options.rejected.push_back(Problem::From(file.status(), name));
    }
  }
  if (tree.options.baseline) tree.options.scope = {ontology::Scope::Kind::kBuild, "b1"};
  return tree;
}

ontology::EvidenceIndex IndexOf(const ontology::SharedFiles& files) {
  ontology::EvidenceIndex index;
  for (const char* build : {"b0", "b1"}) index.AddBuild(build);
  for (const auto& file : files) index.Add(file);
  return index;
}

// Whether a row on the cell's host has a number, or a test, that could prove its check.
bool IsBacked(const ontology::Cell& cell, const ontology::SharedFiles& files) {
  const auto backs = [&](const ontology::Observation& row) {
    if (row.origin->host != cell.host) return false;
    if (row.test != nullptr) return row.test->status == ontology::TestStatus::kPassed;
    return cell.check == ontology::Check::kParity ? row.SpeaksToParity() : row.SpeaksToTiming();
  };
  return std::ranges::any_of(
      files, [&](const auto& file) { return std::ranges::any_of(file->observations().rows, backs); });
}

void CheckReport(const ontology::Report& report, const Tree& tree, std::string_view input) {
  for (const Problem& problem : report.rejected) RequirePlace(problem, input);
  for (const Problem& problem : report.warnings) RequirePlace(problem, input);
  const bool is_proven = report.verdict == ontology::Verdict::kProven;
  Require(!is_proven || (report.rejected.empty() && !report.cells.empty()),
          "a proof has all files, and cells");
  for (const ontology::Cell& cell : report.cells) {
    Require(!Blocks(cell.state) || (!is_proven && !cell.reason.empty()), "a cell blocks, and says why",
            cell.kernel);
    Require(cell.state != ontology::State::kPass || !NeedsHost(cell.check) || IsBacked(cell, tree.files),
            "nothing passes unmeasured", cell.kernel + ": " + cell.reason);
  }
}

void CheckDraft(const ontology::EvidenceFile& file) {
  ontology::SampleFile sample{"h"};
  for (const ontology::Observation& row : file.observations().rows) sample.file.results.push_back(*row.test);
  const ontology::SettingsDraft draft = ontology::DraftSettings({&sample, 1}, "h");
  if (draft.kernels == 0) return;
  const absl::Status read = ontology::ReadSettings({"kernelgraph.yaml", draft.yaml}).status();
  Require(read.ok(), "drafted settings can be read", MessageOf(read) + "\n" + draft.yaml);
}

}  // namespace

void Fuzz(std::string_view input) {
  Tree tree = ReadTree(FilesIn(input));
  const ontology::EvidenceIndex index = IndexOf(tree.files);
  const ontology::Evidence evidence(index);
  // Each input gets one of the scopes, and some get the slower checks.
  const size_t choice = input.size();
  if (!tree.options.baseline)
    tree.options.scope = {static_cast<ontology::Scope::Kind>(choice % 3), choice % 3 == 1 ? "b1" : ""};
  tree.options.undeclared = choice % 2 == 0;
  CheckReport(*Judge(*tree.declarations, evidence, tree.options), tree, input);
  for (const auto& file : tree.files) {
    if (file->given_host) CheckDraft(*file);
  }
  if (choice % 5 == 0)
    RequireWritable(*GraphOfBuild(*tree.declarations, evidence, tree.options), graph::Syntax::kNTriples);
}

}  // namespace kernelgraph::fuzz
