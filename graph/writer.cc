#include "graph/writer.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <array>

#include "base/status.h"
#include "base/string_map.h"
#include "graph/model.h"
#include "graph/serd_output.h"

namespace kernelgraph::graph {
namespace {

// In the order of their lines in N-Triples, where `>` closes an IRI and a space a label.
std::vector<TermId> SortedSubjects(const Dictionary& terms, const Graph& graph) {
  absl::flat_hash_set<TermId> seen;
  std::vector<std::pair<std::string_view, TermId>> subjects;
  std::string scratch;
  graph.Match({}, [&](Triple triple) {
    if (seen.insert(triple.subject).second) {
      subjects.emplace_back(terms.View(triple.subject, scratch).value, triple.subject);
    }
  });
  std::sort(subjects.begin(), subjects.end(), [](const auto& a, const auto& b) {
    if (a.second.kind() != b.second.kind()) return a.second.kind() < b.second.kind();
    const size_t shared = std::min(a.first.size(), b.first.size());
    if (const int order = a.first.substr(0, shared).compare(b.first.substr(0, shared))) return order < 0;
    const auto next = [&](const auto& subject) -> unsigned char {
      if (shared < subject.first.size()) return subject.first[shared];
      return subject.second.kind() == TermKind::kIri ? '>' : ' ';
    };
    return next(a) < next(b);
  });
  std::vector<TermId> ids(subjects.size());
  std::ranges::transform(subjects, ids.begin(), [](const auto& subject) { return subject.second; });
  return ids;
}

// Gives triples as statements and as lines of N-Triples.
class TripleSpeller {
 public:
  explicit TripleSpeller(const Dictionary& terms) : terms_(terms) {}

  // Lives until the next call.
  Statement StatementOf(Triple triple) {
    return {terms_.View(triple.subject, scratch_), terms_.View(triple.predicate, scratch_),
            terms_.View(triple.object, scratch_)};
  }

  std::vector<std::pair<std::string, Triple>> SortedLines(const Graph& graph, TermId subject) {
    std::vector<std::pair<std::string, Triple>> lines;
    graph.Match({.subject = subject}, [&](Triple triple) {
      output_.Write(StatementOf(triple));
      lines.emplace_back(output_.text(), triple);
      output_.text().clear();
    });
    std::sort(lines.begin(), lines.end());
    return lines;
  }

 private:
  const Dictionary& terms_;
  std::string scratch_;  // only an object can be a number
  SerdOutput output_{Syntax::kNTriples, {}};
};

bool HasBlankNode(Triple triple) {
  return triple.subject.kind() == TermKind::kBlank || triple.object.kind() == TermKind::kBlank;
}

// Sord drops blank nodes that hold each other in a ring, and nests without limit.
bool CanNest(const Dictionary& terms, const Graph& graph) {
  absl::flat_hash_map<TermId, TermId> holder;  // none if the node has several, and so is not nested
  bool sound = true;
  TripleSpeller speller(terms);
  graph.Match({}, [&](Triple triple) {
    if (!HasBlankNode(triple)) return;
    const Statement statement = speller.StatementOf(triple);
    const Term& object = statement.object;
    sound = sound && Model::CanHold(object) && !SerdOutput::WouldBeMisspelled(statement);
    if (object.kind == TermKind::kBlank && !holder.emplace(triple.object, triple.subject).second) {
      holder[triple.object] = {};
    }
  });
  return sound && std::ranges::all_of(holder, [&](const auto& entry) {
           const TermId* above = &entry.second;
           for (size_t depth = 0; above != nullptr && depth < kMaxRdfDepth; ++depth)
             above = FindOrNull(holder, *above);
           return above == nullptr;
         });
}

}  // namespace

absl::Status FlushIfFull(std::string& text, const TextSink& sink) {
  constexpr size_t kPieceBytes = size_t{256} << 10;
  return text.size() < kPieceBytes ? absl::OkStatus() : sink(std::exchange(text, {}));
}

absl::Status WriteNTriples(const Dictionary& terms, const Graph& graph, const TextSink& sink) {
  TripleSpeller speller(terms);
  std::string text;
  for (const TermId subject : SortedSubjects(terms, graph)) {
    for (const auto& [line, triple] : speller.SortedLines(graph, subject)) {
      KG_RETURN_IF_ERROR(FlushIfFull(text.append(line), sink));
    }
  }
  return sink(text);
}

absl::Status WriteTurtle(const Dictionary& terms, const Graph& graph, std::span<const Prefix> prefixes,
                         const TextSink& sink) {
  // Only what can nest goes through Sord, which would take several times the store's memory.
  const bool nest = CanNest(terms, graph);
  Model nested;
  TripleSpeller speller(terms);
  SerdOutput output(Syntax::kTurtle, prefixes);
  for (const TermId subject : SortedSubjects(terms, graph)) {
    for (const auto& [line, triple] : speller.SortedLines(graph, subject)) {
      if (nest && HasBlankNode(triple)) {
        nested.Add(speller.StatementOf(triple));
      } else {
        output.Write(speller.StatementOf(triple));
        KG_RETURN_IF_ERROR(FlushIfFull(output.text(), sink));
      }
    }
  }
  nested.WriteNested(output);
  output.Finish();
  return sink(output.text());
}

}  // namespace kernelgraph::graph
