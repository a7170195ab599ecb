#include "server/sparql/endpoint.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/status.h"
#include "base/strings.h"
#include "graph/iri.h"
#include "graph/reader.h"
#include "graph/sparql/mistakes.h"
#include "graph/sparql/parser.h"
#include "graph/sparql/query.h"
#include "graph/store.h"
#include "ontology/declarations/vocabulary.h"
#include "ontology/verdicts/report.h"
#include "server/access/rules.h"
#include "server/sparql/graph_names.h"
#include "server/sparql/project_graphs.h"

namespace kernelgraph::server {
namespace {

constexpr size_t kMostWarnings = 10;

// Empty unless it is a plain name in one of our namespaces, as a class or a property has.
std::string ShortName(std::string_view iri) {
  constexpr std::array<graph::Prefix, 4> kOurs = {ontology::kKg, ontology::kKern, ontology::kSym,
                                                  ontology::kOnt};
  const std::string name = graph::PrefixedName(iri, kOurs);
  const std::string local = name.substr(name.find(':') + 1);
  return local.empty() || local.find_first_of("/:#") != std::string::npos ? "" : name;
}

const std::set<std::string>& KnownNames() {
  static const std::set<std::string> kKnown = [] {
    std::set<std::string> known = {ShortName(kLatestGraphIri), ShortName(kLogGraphIri),
                                   ShortName(kHistoryGraphIri)};
    for (const EmbeddedFile& file : ontology::VocabularyFiles()) {
      graph::ReadRdf(file.name, file.bytes, {}, [&](const graph::Statement& statement) {
        known.insert(ShortName(statement.subject.value));
        return absl::OkStatus();
      }).IgnoreError();
    }
    return known;
  }();
  return kKnown;
}

// Some properties have one of a few words.
void WarnOfWords(const graph::sparql::Query& query, std::set<std::string>& warnings) {
  const auto names_up_to = []<typename Enum>(Enum last) {
    std::vector<std::string_view> names;
    for (int value = 0; value <= static_cast<int>(last); ++value)
      names.push_back(NameOf(static_cast<Enum>(value)));
    return names;
  };
  const std::vector<std::string_view> verdicts = {"proven", "failed", "unproven"};
  const std::map<std::string_view, std::vector<std::string_view>> words = {
      {"state", names_up_to(ontology::State::kPass)},
      {"check", names_up_to(ontology::Check::kPolicy)},
      {"outcome", names_up_to(ontology::TestStatus::kError)},
      {"blame", {"new", "flaky", "inherited"}},
      {"verdict", verdicts},
      {"recordedVerdict", verdicts}};
  for (const auto& [property, known] : words) {
    for (const std::string& word : StringsAskedOf(query, ontology::kKg(property))) {
      if (std::ranges::count(known, word) > 0 || warnings.size() >= kMostWarnings) continue;
      warnings.insert(fmt::format("kg:{} is never {}; the nearest is {}", property, Quoted(word),
                                  Quoted(Nearest(AsciiLower(word.substr(0, 64)), known))));
    }
  }
}

// Warnings about a valid query whose empty answer would be read as "nothing has failed".
std::vector<std::string> QueryWarnings(const graph::sparql::Query& query, const WantedGraphs& wanted,
                                       const graph::Snapshot& snapshot,
                                       const ontology::Declarations& declarations) {
  const bool sees_cells = wanted.names.size() > wanted.names.count(std::string(kLogGraphIri)) +
                                                    wanted.names.count(std::string(kHistoryGraphIri));
  std::set<std::string> warnings;
  for (const graph::sparql::OwnedTerm& term : query.constants) {
    const std::string name = term.kind == graph::TermKind::kIri ? ShortName(term.value) : "";
    if (name.empty() || warnings.size() == kMostWarnings) continue;
    if (!sees_cells &&
        (name == "kg:state" || name == "kg:Cell" || name == "kg:verdict" || name == "kg:blame")) {
      warnings.insert(
          "the default graph has no cells; for verdicts add FROM kg:latest, or FROM kg:build:SHA");
    } else if (!KnownNames().contains(name) && !snapshot.terms().Find(term.view())) {
      const std::vector<std::string_view> known(KnownNames().begin(), KnownNames().end());
      warnings.insert(fmt::format("neither the graph nor the vocabulary has {}; the nearest is {}",
                                  Quoted(name), Nearest(name.substr(0, 64), known)));
    }
  }
  WarnOfWords(query, warnings);
  for (std::string& warning : WarningsOfVariables(query)) warnings.insert(std::move(warning));
  if (declarations.kernels.empty() && declarations.contracts.empty() &&
      !snapshot.graph().relations().contains(snapshot.terms().Find(graph::Term::Iri(graph::kRdfType))))
    warnings.insert("the project declares no kernel");
  return {warnings.begin(), warnings.end()};
}

// A result holds each term once, but its text has the term in every row.
absl::Status CheckTextSize(const graph::sparql::Result& result, int64_t most_mib,
                           graph::sparql::Budget& budget) {
  uint64_t bytes = 0;
  std::string scratch;
  for (const std::vector<graph::TermId>& column : result.columns) {
    for (const graph::TermId id : column) {
      if (!budget.Spend()) return budget.status();
      if (!id || id.is_number()) continue;
      const graph::Term term = result.terms->View(id, scratch);
      bytes += term.value.size() + term.datatype.size() + term.language.size();
    }
  }
  if (bytes >> 20 < static_cast<uint64_t>(most_mib)) return absl::OkStatus();
  return Error(absl::StatusCode::kResourceExhausted,
               "the result has more than {} MiB of text; narrow the query", most_mib);
}

}  // namespace

absl::StatusOr<graph::sparql::Query> ParseSparql(std::string_view text, std::string_view name) {
  return graph::sparql::ParseQuery(
      text, {.file = name.empty() ? "query" : name, .prefixes = ontology::kQueryPrefixes});
}

SparqlEndpoint::SparqlEndpoint(Catalog& catalog, QueryLimits limits)
    : catalog_(catalog), limits_(limits), pool_(2 * (limits.memory_mib << 20)) {}

absl::StatusOr<SparqlAnswer> SparqlEndpoint::Run(const access::Caller& caller, SparqlRequest request) {
  KG_RETURN_IF_ERROR(access::RequireProject(caller, request.project));
  KG_ASSIGN_OR_RETURN(const std::string project, ProjectName(request.project));
  KG_ASSIGN_OR_RETURN(Project* const current, catalog_.ForReading(project));
  const std::shared_ptr<const ProjectState> state = current->State();
  // Another server may have made the first project just now.
  if (state->sequence == 0) KG_RETURN_IF_ERROR(catalog_.CatchUp());
  // In a misspelt project, or the default one where that is not used, nothing would ever have failed.
  const std::vector<std::string> projects = caller.Seen(catalog_.ProjectNames());
  if (state->sequence == 0 && (!projects.empty() || project != *ProjectName(""))) {
    return Error(absl::StatusCode::kNotFound, "the server has no project {}{}", Quoted(project),
                 projects.empty() ? "" : ", only " + ListOf(projects));
  }
  graph::sparql::Budget budget({.time = absl::ToChronoMilliseconds(std::min(request.timeout, limits_.time)),
                                .memory_bytes = static_cast<uint64_t>(limits_.memory_mib) << 20,
                                .pool = &pool_,
                                .cancelled = request.client_left});
  if (!request.dataset.empty()) request.query.dataset = request.dataset;
  KG_ASSIGN_OR_RETURN(const WantedGraphs wanted, ResolveGraphs(request.query, state->index));
  KG_ASSIGN_OR_RETURN(const auto graphs,
                      ProjectGraphs(catalog_, project).With(*current, *state, wanted, budget));
  const graph::Snapshot& snapshot = graphs->snapshot;
  KG_ASSIGN_OR_RETURN(const auto prepared,
                      graph::sparql::PreparedQuery::Prepare(request.query, snapshot, {}, budget));

  SparqlAnswer answer{.rejected = state->rejected};
  KG_ASSIGN_OR_RETURN(answer.result, prepared->Run({}));
  KG_RETURN_IF_ERROR(CheckTextSize(answer.result, 2 * limits_.memory_mib, budget));
  KG_ASSIGN_OR_RETURN(const auto declarations, catalog_.sets().Get(state->index.DeclarationsOf("").set));
  std::ranges::move(QueryWarnings(request.query, wanted, snapshot, *declarations),
                    std::back_inserter(answer.result.warnings));
  if (request.explain) answer.result.plan = prepared->Explain(ontology::kQueryPrefixes);
  KG_RETURN_IF_ERROR(state->index.status());
  answer.rejected.insert(answer.rejected.begin(), declarations->rejected.begin(),
                         declarations->rejected.end());
  StringSet said;
  for (const Problem& problem : answer.rejected) said.insert(problem.ToString());
  // A query of whichever builds there are does not fail for good because one of them is broken.
  for (const std::string& name : wanted.spelt_out) {
    std::ranges::copy_if(graphs->rejected.at(name), std::back_inserter(answer.rejected),
                         [&](const Problem& problem) { return said.insert(problem.ToString()).second; });
  }
  return answer;
}

}  // namespace kernelgraph::server
