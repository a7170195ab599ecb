#include "solutions.h"

#include <algorithm>
#include <pugixml.hpp>

#include "base/json.h"
#include "base/strings.h"
#include "graph/reader.h"
#include "run_query.h"
#include "support/status_matchers.h"

namespace kernelgraph::graph::sparql {
namespace {

void Require(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

std::string SpellParts(std::string_view kind, std::string_view value, std::string_view datatype,
                       std::string_view language) {
  if (kind == "uri") return FullSpelling(Term::Iri(value));
  return FullSpelling(kind == "bnode" ? Term::Blank(value)
                                      : Term{TermKind::kLiteral, value, datatype, language});
}

Solutions ReadXml(const std::string& text) {
  pugi::xml_document document;
  EXPECT_TRUE(document.load_string(text.c_str(), pugi::parse_default | pugi::parse_ws_pcdata_single));
  const pugi::xml_node root = document.child("sparql");
  Solutions solutions;
  if (!root.child("boolean").empty()) solutions.answer = root.child("boolean").text().as_bool();
  for (const auto& variable : root.child("head").children("variable")) {
    solutions.variables.insert(variable.attribute("name").value());
  }
  for (const auto& result : root.child("results").children("result")) {
    Solution& row = solutions.rows.emplace_back();
    for (const auto& binding : result.children("binding")) {
      const pugi::xml_node term = binding.first_child();
      row[binding.attribute("name").value()] =
          SpellParts(term.name(), term.child_value(), term.attribute("datatype").value(),
                     term.attribute("xml:lang").value());
    }
  }
  return solutions;
}

Solutions ReadJson(const std::string& text) {
  const auto document = Unwrap(JsonDocument::Parse("results", text));
  if (const JsonValue* answer = document->root().Find("boolean")) return {.answer = answer->text() == "true"};
  Solutions solutions;
  for (const JsonValue& variable : *document->root().Find("head")->Find("vars")) {
    solutions.variables.emplace(variable.text());
  }
  for (const JsonValue& result : *document->root().Find("results")->Find("bindings")) {
    Solution& row = solutions.rows.emplace_back();
    for (const JsonValue& term : result) {
      const auto member = [&](std::string_view key) {
        return term.Find(key) == nullptr ? "" : term.Find(key)->text();
      };
      row[std::string(term.key())] =
          SpellParts(member("type"), member("value"), member("datatype"), member("xml:lang"));
    }
  }
  return solutions;
}

std::string ReadTurtleTerm(std::string_view field) {
  std::string spelling;
  Require(ReadRdf("tsv", fmt::format("<urn:s> <urn:p> {} .", field), {}, [&](const Statement& statement) {
    spelling = FullSpelling(statement.object);
    return absl::OkStatus();
  }));
  return spelling;
}

// Quotes stay in a field, so that ours have to stand where the suite's do.
std::vector<std::string> FieldsOf(std::string_view line, char separator) {
  std::vector<std::string> fields(1);
  for (const char c : line.substr(0, line.find('\r'))) {
    if (c == separator && (separator == '\t' || std::ranges::count(fields.back(), '"') % 2 == 0)) {
      fields.emplace_back();
    } else {
      fields.back() += c;
    }
  }
  return fields;
}

Solutions ReadLines(const std::string& text, char separator) {
  const std::vector<std::string_view> lines = Split(text, '\n');
  std::vector<std::string> names = FieldsOf(lines[0], separator);
  for (std::string& name : names) name.erase(0, separator == '\t' ? 1 : 0);
  Solutions solutions{{names.begin(), names.end()}};
  for (size_t line = 1; line + 1 < lines.size(); ++line) {
    Solution& row = solutions.rows.emplace_back();
    const std::vector<std::string> fields = FieldsOf(lines[line], separator);
    for (size_t i = 0; i < fields.size(); ++i) {
      if (!fields[i].empty()) row[names.at(i)] = separator == '\t' ? ReadTurtleTerm(fields[i]) : fields[i];
    }
  }
  return solutions;
}

using BlankPairs = std::set<std::pair<std::string, std::string>>;

bool Unify(const Solution& left, const Solution& right, BlankPairs& pairs) {
  return std::ranges::equal(left, right, [&](const auto& a, const auto& b) {
    if (a.first != b.first || !a.second.starts_with("_:") || !b.second.starts_with("_:")) return a == b;
    pairs.emplace(a.second, b.second);
    return std::ranges::all_of(
        pairs, [&](const auto& pair) { return (pair.first == a.second) == (pair.second == b.second); });
  });
}

bool MatchRest(std::span<const Solution> left, std::span<Solution> right, const BlankPairs& pairs,
               bool in_order) {
  if (left.empty()) return true;
  std::set<Solution> tried;
  for (size_t i = 0; i < (in_order ? 1 : right.size()); ++i) {
    BlankPairs more = pairs;
    if (!Unify(left[0], right[i], more) || !tried.insert(right[i]).second) continue;
    std::swap(right[0], right[i]);
    if (MatchRest(left.subspan(1), right.subspan(1), more, in_order)) return true;
    std::swap(right[0], right[i]);
  }
  return false;
}

}  // namespace

std::string FullSpelling(const Term& term) {
  if (term.kind == TermKind::kIri) return fmt::format("<{}>", term.value);
  if (term.kind == TermKind::kBlank) return fmt::format("_:{}", term.value);
  if (!term.language.empty()) return fmt::format("\"{}\"@{}", term.value, AsciiLower(term.language));
  if (term.datatype.empty() || term.datatype == kXsdString) return fmt::format("\"{}\"", term.value);
  return fmt::format("\"{}\"^^<{}>", term.value, term.datatype);
}

std::string TextOf(const Result& result, ResultFormat format) {
  Require(CheckWritable(result, format));
  std::string text;
  Require(WriteResult(result, {format}, [&](std::string_view piece) {
    text += piece;
    return absl::OkStatus();
  }));
  return text;
}

Solutions ReadSolutions(const std::string& text, ResultFormat format) {
  if (format == ResultFormat::kXml) return ReadXml(text);
  if (format == ResultFormat::kJson) return ReadJson(text);
  return ReadLines(text, format == ResultFormat::kTsv ? '\t' : ',');
}

Solutions ReadResultSet(const Snapshot& graph) {
  const auto objects = [&](TermId subject, std::string_view name) {
    const std::string iri = fmt::format("http://www.w3.org/2001/sw/DataAccess/tests/result-set#{}", name);
    std::vector<TermId> found;
    if (const TermId predicate = graph.terms().Find(Term::Iri(iri))) {
      graph.graph().Match({subject, predicate, {}}, [&](Triple triple) { found.push_back(triple.object); });
    }
    return found;
  };
  Solutions solutions;
  for (const TermId answer : objects({}, "boolean"))
    solutions.answer = graph.terms().ValueOf(answer) == "true";
  for (const TermId name : objects({}, "resultVariable"))
    solutions.variables.insert(graph.terms().ValueOf(name));
  std::vector<TermId> rows = objects({}, "solution");
  std::ranges::sort(rows, {}, [&](TermId row) { return objects(row, "index"); });
  for (const TermId solution : rows) {
    Solution& row = solutions.rows.emplace_back();
    for (const TermId binding : objects(solution, "binding")) {
      std::string scratch;
      row[graph.terms().ValueOf(objects(binding, "variable").at(0))] =
          FullSpelling(graph.terms().View(objects(binding, "value").at(0), scratch));
    }
  }
  return solutions;
}

bool SameRows(std::vector<Solution> left, std::vector<Solution> right, bool in_order) {
  return left.size() == right.size() && MatchRest(left, right, {}, in_order);
}

std::string Ask(const Snapshot& snapshot, std::string_view query, const RunOptions& options) {
  const absl::StatusOr<Query> parsed = ParseQuery(query, {.prefixes = kTestPrefixes});
  if (!parsed.ok()) return Outcome(parsed);
  const absl::StatusOr<Result> result = RunQuery(*parsed, snapshot, options);
  if (!result.ok()) return Outcome(result);
  return TextOf(*result, GivesTriples(result->form) ? ResultFormat::kNTriples : ResultFormat::kTsv);
}

}  // namespace kernelgraph::graph::sparql
