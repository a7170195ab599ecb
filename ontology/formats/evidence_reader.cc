#include "ontology/formats/evidence_reader.h"

#include <absl/strings/ascii.h>

#include "base/problem.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "ontology/formats/apr/receipt_reader.h"
#include "ontology/formats/results/reader.h"
#include "ontology/formats/run_record.h"

namespace kernelgraph::ontology {

namespace {

// Copies may differ in their encodings and white space.
RunId RunIdOfText(std::string text) {
  size_t kept = 0;
  for (const char byte : text) {
    text[kept] = byte;
    kept += byte == ' ' || (byte >= '\t' && byte <= '\r') ? 0 : 1;
  }
  return RunIdOf(std::string_view(text).substr(0, kept));
}

Observations ObservationsOf(ResultFile&& file) {
  Observations all{.support = std::move(file.support),
                   .commit = file.commit,
                   .may_repeat = file.is_undated,
                   .ran = file.ran};
  std::map<Environment, const Origin*> origins;
  const Origin* origin = nullptr;
  all.rows.reserve(file.results.size());
  const auto results = std::make_shared<const std::vector<TestResult>>(std::move(file.results));
  for (const TestResult& result : *results) {
    if (origin == nullptr || origin->environment.device != result.device ||
        origin->environment.backend != result.backend) {
      const Environment environment{result.device, result.backend};
      const Origin*& known = origins[environment];
      if (known == nullptr)
        known = all.origins.emplace_back(std::make_shared<Origin>(Origin{.environment = environment})).get();
      origin = known;
    }
    if (result.time_us) all.may_repeat = false;
    all.rows.push_back({.name = result.name,
                        .time_us = result.time_us,
                        .origin = origin,
                        .test = {results, &result},
                        .rerun_rule = RerunRule::kCleanRunSettles});
  }
  return all;
}

absl::StatusOr<EvidenceFile> ReadRun(const Document& document) {
  KG_ASSIGN_OR_RETURN(RunRecord record, ReadRunRecord(document));
  const auto run = std::make_shared<const Run>(std::move(record.run));
  EvidenceFile file{{.id = document.name,
                     .name = document.name,
                     .given_host = run->host,
                     .run = RunIdOfText(DecodeText(document.name, document.bytes).value_or("")),
                     .record = run}};
  file.warnings = record.results.warnings;
  Observations observations = ObservationsOf(std::move(record.results));
  observations.launches = std::move(record.launches);
  for (const auto& origin : observations.origins) {
    origin->machine = run->machine;
    if (!run->devices.empty() && origin->environment == Environment())
      origin->environment = run->devices.front();
  }
  file.body = std::move(observations);
  return file;
}

}  // namespace

absl::StatusOr<EvidenceFile> ReadEvidence(const Document& document, std::string_view assumed_build,
                                          const std::string& host) {
  KG_RETURN_IF_ERROR(CheckName(document.name));
  if (IsLedgerName(document.name)) return ReadLedger(document);
  if (IsRunRecord(document.name, document.bytes)) return ReadRun(document);
  const absl::Status name_is_known = KindOf(document.name).status();
  const auto parsed = JsonDocument::Parse(document.name, document.bytes);
  const JsonDocument* const json = parsed.ok() ? parsed->get() : nullptr;
  const auto has = [&](std::string_view key) { return json != nullptr && json->root().Find(key) != nullptr; };
  if (name_is_known.ok() && (has("schema") || has("rows") || has("receipts")))
    return ReadReceipts(document.name, *json, assumed_build);

  KG_ASSIGN_OR_RETURN(std::string text, DecodeText(document.name, document.bytes));
  KG_ASSIGN_OR_RETURN(std::optional<ResultFile> results, ReadResults({document.name, text, json}));
  if (results) {
    EvidenceFile file{{.id = document.name,
                       .name = document.name,
                       .given_host = host,
                       .run = RunIdOfText(std::move(text))}};
    file.warnings = results->warnings;
    Observations observations = ObservationsOf(*std::move(results));
    if (const std::string* changed = FindOrNull(document.dependencies, std::string(kChangedSinceName))) {
      for (const std::string_view path : Split(*changed, '\0'))
        observations.placement.changed_since.emplace_back(path);
    }
    file.body = std::move(observations);
    return file;
  }
  if (name_is_known.ok() || HasResultEnding(document.name))
    KG_RETURN_IF_ERROR(ExpectNoNul(document.name, text));
  if (json == nullptr && (name_is_known.ok() || LooksLikeResults(document.bytes))) return parsed.status();
  if (Trim(document.bytes).empty())
    return InvalidArgument(
        "is empty, and so not a document; did its program crash, or a filter match nothing?");
  if (!name_is_known.ok())
    return InvalidArgument("{}; and result files: {}", MessageOf(name_is_known), ResultFormatTitles());
  Problem problem = Problem::From(ReadReceipts(document.name, *json, assumed_build).status(), document.name);
  return InputError(problem.file, problem.position,
                    fmt::format("{}, or a result file: {}", problem.message, ResultFormatTitles()));
}

}  // namespace kernelgraph::ontology
