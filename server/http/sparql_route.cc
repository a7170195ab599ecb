// The query operation of the SPARQL 1.1 Protocol.
#include <array>

#include "base/numbers.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "graph/sparql/result_writer.h"
#include "ontology/declarations/vocabulary.h"
#include "server/http/route.h"
#include "server/http/routes.h"
#include "server/sparql/endpoint.h"

namespace kernelgraph::server::http {
namespace {

using graph::sparql::ResultFormat;

struct Offer {
  std::string_view name;  // for `format=`
  std::string_view media_type;
  ResultFormat format;
};

// In the order of our own liking.
constexpr auto kOffers = std::to_array<Offer>({
    {"json", "application/sparql-results+json", ResultFormat::kJson},
    {"xml", "application/sparql-results+xml", ResultFormat::kXml},
    {"csv", "text/csv", ResultFormat::kCsv},
    {"tsv", "text/tab-separated-values", ResultFormat::kTsv},
    {"json", "application/json", ResultFormat::kJson},
    {"xml", "application/xml", ResultFormat::kXml},
    {"turtle", "text/turtle", ResultFormat::kTurtle},
    {"ntriples", "application/n-triples", ResultFormat::kNTriples},
    {"xml", "application/rdf+xml", ResultFormat::kRdfXml},
});

// Null if none is acceptable. Clients add `format=` by habit, so one that does not suit is passed over.
const Offer* ChooseOffer(graph::sparql::Form form, std::string_view name, std::string_view accept) {
  const Offer* best = nullptr;
  double highest = 0;
  for (const Offer& offer : kOffers) {
    if (!Suits(offer.format, form)) continue;
    if (name == offer.name || name == offer.media_type) return &offer;
    const double preference = Preference(accept, offer.media_type);
    if (preference > highest) std::tie(best, highest) = std::pair(&offer, preference);
  }
  return best;
}

Response NotAcceptable(graph::sparql::Form form) {
  std::vector<std::string_view> types;
  for (const Offer& offer : kOffers) {
    if (Suits(offer.format, form)) types.push_back(offer.media_type);
  }
  return TextResponse(406, "this query's result is available as " + Join(types, ", "));
}

std::vector<std::string> AllOf(const Parameters& parameters, const std::string& name) {
  std::vector<std::string> values;
  for (auto [entry, end] = parameters.equal_range(name); entry != end; ++entry)
    values.push_back(entry->second);
  return values;
}

// The parameters of the URL and of the body. None if the body is of a type that the protocol lacks.
std::optional<Parameters> ProtocolParameters(const Request& request) {
  Parameters parameters = request.parameters;
  if (request.method != "POST") return parameters;
  const std::string type = MediaTypeOf(request.Header("content-type"));
  if (type == "application/x-www-form-urlencoded") {
    parameters.merge(ParseParameters(request.body));
  } else if (type == "application/sparql-query" || type == "application/sparql-update") {
    parameters.emplace(type.substr(type.find('-') + 1), request.body);
  } else {
    return std::nullopt;
  }
  return parameters;
}

absl::StatusOr<SparqlRequest> ReadSparqlRequest(const Request& given) {
  if (given.parameters.contains("update"))
    return InvalidArgument("updates are not supported: the graph can only be read");
  if (given.parameters.count("query") != 1) return InvalidArgument("expected exactly one parameter `query`");
  SparqlRequest request{
      .project = given.Parameter("project"),
      .dataset = {AllOf(given.parameters, "default-graph-uri"), AllOf(given.parameters, "named-graph-uri")},
      .client_left = given.client_left};
  // A form sends the fields that were left empty too.
  std::erase(request.dataset.from, "");
  std::erase(request.dataset.from_named, "");
  if (const std::string timeout = given.Parameter("timeout"); !timeout.empty()) {
    const double seconds = ParseDouble(timeout).value_or(0);
    if (!(seconds > 0)) return InvalidArgument("expected `timeout` in seconds, found {}", Quoted(timeout));
    request.timeout = absl::Seconds(seconds);
  }
  KG_ASSIGN_OR_RETURN(request.query, ParseSparql(given.Parameter("query"), {}));
  return request;
}

Response Deliver(SparqlAnswer answer, const Offer& offer) {
  Response response{.content_type = std::string(offer.media_type), .headers = {{"Vary", "Accept"}}};
  if (offer.media_type.starts_with("text/")) response.content_type += "; charset=utf-8";
  if (!answer.rejected.empty())
    response.headers["Kernelgraph-Refused-Files"] = std::to_string(answer.rejected.size());
  if (!answer.result.warnings.empty())
    response.headers["Kernelgraph-Warning"] = Printable(Join(answer.result.warnings, ". "));
  const auto result = std::make_shared<const graph::sparql::Result>(std::move(answer.result));
  const graph::sparql::WriteOptions options{offer.format, ontology::kPrefixes};

  // A short answer goes out with its header, in one packet.
  constexpr size_t kShortBytes = 1 << 20;
  const absl::Status whole = WriteResult(*result, options, [&](std::string_view text) {
    return response.body.append(text).size() <= kShortBytes ? absl::OkStatus() : absl::OutOfRangeError("");
  });
  if (whole.ok()) return response;
  response.body.clear();
  response.stream = [result, options](const Write& write) {
    const auto send = [&](std::string_view text) {
      return write(text) ? absl::OkStatus() : absl::CancelledError("the client has left");
    };
    return WriteResult(*result, options, send).ok();
  };
  return response;
}

// SPARQL 1.1 Service Description. The endpoint is given as this document's own address, whatever proxy it
// came by.
constexpr std::string_view kDescription = R"(@prefix sd: <http://www.w3.org/ns/sparql-service-description#> .
@prefix format: <http://www.w3.org/ns/formats/> .

[] a sd:Service ;
    sd:endpoint <> ;
    sd:supportedLanguage sd:SPARQL11Query ;
    sd:resultFormat format:SPARQL_Results_JSON, format:SPARQL_Results_XML, format:SPARQL_Results_CSV,
        format:SPARQL_Results_TSV, format:Turtle, format:N-Triples, format:RDF_XML .
)";

Response AnswerSparql(SparqlEndpoint& endpoint, const Request& raw) {
  // With any other parameter, the query was more likely forgotten or misspelt.
  if (raw.method == "GET" && raw.parameters.size() == raw.parameters.count("project"))
    return {.content_type = "text/turtle; charset=utf-8", .body = std::string(kDescription)};
  std::optional<Parameters> parameters = ProtocolParameters(raw);
  if (!parameters) {
    return TextResponse(415, "expected application/sparql-query or application/x-www-form-urlencoded");
  }
  const Request given{.parameters = *std::move(parameters), .client_left = raw.client_left};
  absl::StatusOr<SparqlRequest> request = ReadSparqlRequest(given);
  if (!request.ok()) return ErrorResponse(request.status());
  const Offer* offer = ChooseOffer(request->query.form, given.Parameter("format"), raw.Header("accept"));
  if (offer == nullptr) return NotAcceptable(request->query.form);

  absl::StatusOr<SparqlAnswer> answer = endpoint.Run(raw.caller, *std::move(request));
  if (!answer.ok()) {
    Response error = ErrorResponse(answer.status());
    // The same query would fail again, so a client must not be told to retry.
    if (absl::IsResourceExhausted(answer.status())) error.status = 422;
    return error;
  }
  const absl::Status writable = CheckWritable(answer->result, offer->format);
  if (!writable.ok()) return TextResponse(406, MessageOf(writable));
  return Deliver(*std::move(answer), *offer);
}

}  // namespace

void AddSparqlRoute(SparqlEndpoint& endpoint, Routes& routes) {
  routes.push_back(
      {.path = "/sparql",
       .audience = Audience::kReader,
       .takes_post = true,
       .takes_basic = true,
       .is_cross_origin = true,
       .summary = "Answers a query by the SPARQL 1.1 Protocol",
       .handle = [&endpoint](const Request& request) { return AnswerSparql(endpoint, request); }});
}

}  // namespace kernelgraph::server::http
