#include <cmath>
#include <cstdio>
#include <map>

#include "base/files.h"
#include "base/numbers.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "cli/commands/client.h"
#include "cli/commands/commands.h"
#include "cli/reports/names.h"
#include "graph/iri.h"
#include "graph/sparql/parser.h"
#include "kernelgraph/v1/sparql.grpc.pb.h"
#include "ontology/declarations/vocabulary.h"
#include "server/sparql/endpoint.h"
#include "server/sparql/graph_names.h"

namespace kernelgraph::cli {
namespace {

// Exactly one of `text` and `file` has the query. The target's build becomes its default graph.
struct QueryFlags {
  Target target;
  std::string text;
  std::string file;  // "-" is the standard input
  std::string format = "table";
  bool explain = false;
};

// A table is held whole, to align its columns.
constexpr size_t kMostTableRows = 10'000;

absl::StatusOr<std::string> QueryBytes(const QueryFlags& flags) {
  if (flags.file.empty()) return flags.text;
  if (flags.file == "-") {
    // One byte too many is enough for the parser to reject it.
    std::string bytes(graph::sparql::kMaxQueryBytes + 1, '\0');
    bytes.resize(std::fread(bytes.data(), 1, bytes.size(), stdin));
    return bytes;
  }
  return ReadInput(flags.file, flags.file, graph::sparql::kMaxQueryBytes);
}

absl::StatusOr<v1::QueryRequest> RequestFor(const QueryFlags& flags) {
  if (flags.text.empty() == flags.file.empty())
    return InvalidArgument("give the query by either -e TEXT or -f FILE");
  v1::QueryRequest request;
  request.set_name(flags.file.empty() || flags.file == "-" ? "query" : Printable(flags.file));
  KG_ASSIGN_OR_RETURN(const std::string bytes, QueryBytes(flags));
  KG_ASSIGN_OR_RETURN(*request.mutable_query(), DecodeText(request.name(), bytes));

  const std::map<std::string, v1::QueryRequest::Format> formats = {
      {"table", v1::QueryRequest::FORMAT_UNSPECIFIED}, {"json", v1::QueryRequest::FORMAT_JSON},
      {"xml", v1::QueryRequest::FORMAT_XML},           {"csv", v1::QueryRequest::FORMAT_CSV},
      {"tsv", v1::QueryRequest::FORMAT_TSV},           {"turtle", v1::QueryRequest::FORMAT_TURTLE},
      {"ntriples", v1::QueryRequest::FORMAT_NTRIPLES}};
  request.set_format(formats.at(flags.format));
  request.set_explain(flags.explain);
  request.mutable_timeout()->set_seconds(flags.target.timeout_seconds);
  return request;
}

// For people: a string without its quotes, and an IRI by its prefix.
Phrase Shown(const v1::RdfTerm& term) {
  if (term.has_blank_node()) return "_:" + term.blank_node();
  if (term.has_literal())
    return term.language().empty() ? term.literal() : term.literal() + "@" + term.language();
  const std::string name = graph::PrefixedName(term.iri(), ontology::kQueryPrefixes);
  return name.empty() ? term.iri() : name;
}

class ResultPrinter {
 public:
  explicit ResultPrinter(bool for_people) : for_people_(for_people) {}

  absl::Status Take(const v1::QueryResponse& piece) {
    PrintProblems(piece.refused());
    for (const std::string& warning : piece.warnings()) PrintError("warning: " + warning);
    has_rejected_files_ |= !piece.refused().empty();
    if (piece.has_answer()) PrintLine({piece.answer() ? "true" : "false"});
    is_table_ &= !piece.has_answer() && piece.text().empty();
    for (const std::string& variable : piece.variables()) table_[0].emplace_back(variable, Tone::kStrong);
    for (const v1::QueryResponse::Row& row : piece.rows()) {
      if (++rows_ > kMostTableRows) continue;
      std::ranges::transform(row.terms(), std::back_inserter(table_.emplace_back()), Shown);
    }
    for (const v1::QueryResponse::PlanStep& step : piece.plan()) {
      const auto estimate = static_cast<uint64_t>(std::min(std::ceil(step.estimated_rows()), 1e19));
      plan_.push_back({fmt::format("{:>9}", WithThousands(estimate)),
                       fmt::format("{:>9}", WithThousands(step.actual_rows())),
                       std::string(size_t{2} * step.depth(), ' ') + step.description()});
    }
    PrintText(piece.text());
    return FlushOutput();
  }

  ExitCode Finish(bool explained) {
    if (explained) {
      plan_.insert(plan_.begin(),
                   {{"estimated", Tone::kStrong}, {"     rows", Tone::kStrong}, {"step", Tone::kStrong}});
      PrintTable(plan_);
    } else if (for_people_ && is_table_) {
      PrintTable(table_);
      const std::string cut =
          fmt::format("; the first {} are shown, and --format tsv gives all", WithThousands(kMostTableRows));
      PrintLine({{Counted(rows_, "row") + (rows_ > kMostTableRows ? cut : ""), Tone::kFaint}});
    }
    return has_rejected_files_ ? ExitCode::kBadInput : ExitCode::kOk;
  }

 private:
  // Turtle that nobody asked for by name is read by a person, so it may not steer the terminal.
  void PrintText(std::string_view text) {
    if (!for_people_) return PrintRaw(text);
    open_line_ += text;
    std::vector<std::string_view> lines = Split(open_line_, '\n');
    for (size_t i = 0; i + 1 < lines.size(); ++i) {
      const size_t indent = std::min(lines[i].find_first_not_of('\t'), lines[i].size());
      PrintLine({std::string(4 * indent, ' ').append(lines[i].substr(indent))});
    }
    open_line_ = std::string(lines.back());
  }

  bool for_people_;
  bool is_table_ = true;
  bool has_rejected_files_ = false;
  std::vector<Line> table_{1};
  size_t rows_ = 0;
  std::vector<Line> plan_;
  std::string open_line_;
};

Outcome Query(const QueryFlags& flags) {
  KG_ASSIGN_OR_RETURN(v1::QueryRequest request, RequestFor(flags));
  // Before the files are read, which takes far longer.
  KG_RETURN_IF_ERROR(server::ParseSparql(request.query(), request.name()).status());
  KG_ASSIGN_OR_RETURN(const Client client, Client::ForReading(flags.target));
  if (!flags.target.build.empty())
    request.add_default_graphs(server::BuildGraphIri(client.BuildCalled(flags.target.build)));
  ResultPrinter printer(request.format() == v1::QueryRequest::FORMAT_UNSPECIFIED);
  const absl::Status done =
      client.Stream(&v1::SparqlService::Stub::Query, request,
                    [&](const v1::QueryResponse& piece) { return printer.Take(piece); });
  // An unknown function is the query's fault, not the server's.
  if (absl::IsUnimplemented(done)) return absl::InvalidArgumentError(done.message());
  KG_RETURN_IF_ERROR(done);
  return printer.Finish(flags.explain);
}

}  // namespace

void AddQuery(Command program) {
  const Command command = program.AddCommand("query", "Ask the graph a question in SPARQL");
  QueryFlags& flags = command.Runs(Query);
  AddPaths(command, flags.target, "Folders and files; by default what is stored, or else the current folder");
  command.Text("-e", "TEXT", flags.text, "The query");
  command.Text("-f", "FILE", flags.file, "A file with the query; - is the standard input");
  command.Text("--build", "SHA", flags.target.build, "Ask only this build's graph, which has its cells");
  command.Choice("--format", flags.format, {"table", "tsv", "csv", "json", "xml", "turtle", "ntriples"},
                 "The last two are for CONSTRUCT and DESCRIBE");
  command.Switch("--explain", flags.explain, "Print the plan, with estimated and actual rows");
  AddStoreFlags(command, flags.target);
}

}  // namespace kernelgraph::cli
