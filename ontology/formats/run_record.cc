#include "ontology/formats/run_record.h"

#include <algorithm>
#include <cmath>

#include "base/digest.h"
#include "base/json_writer.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "kernels/signature/definitions.h"
#include "ontology/evidence/build_name.h"
#include "ontology/formats/limits.h"
#include "ontology/formats/results/reader.h"

namespace kernelgraph::ontology {
namespace {

constexpr std::string_view kRunSchema = "kernelgraph-run/v1";

void WriteTextMap(JsonWriter& json, std::string_view key, const std::map<std::string, std::string>& texts) {
  json.Key(key).BeginObject();
  for (const auto& [name, text] : texts) json.Key(name).String(text);
  json.EndObject();
}

void WriteRunEnd(JsonWriter& json, const RunEnd& end) {
  json.Key("end").BeginObject().Key("exit_code").Integer(end.exit_code).Key("signal").Integer(end.signal);
  json.Key("cancelled_by").Integer(end.cancelled_by).Key("sources_changed").Boolean(end.sources_changed);
  json.Key("failure_exit_codes").BeginArray();
  for (const int code : end.failure_exit_codes) json.Integer(code);
  json.EndArray().Key("hiding_flags").Strings(end.hiding_flags);
  json.Key("stopping_flags").Strings(end.stopping_flags).Key("incomplete").String(end.incomplete);
  json.Key("outdated").String(end.outdated).EndObject();
}

void WriteLaunches(JsonWriter& json, const Launches& launches) {
  WriteTextMap(json.Key("observed").Strings(launches.observed), "unobserved", launches.unobserved);
  json.Key("launches").BeginArray();
  for (const auto& [function, backend, device, count, name] : launches.functions) {
    json.BeginObject().Key("function").String(function).Key("backend").String(backend);
    json.Key("device").String(device).Key("count").Integer(static_cast<int64_t>(count)).EndObject();
  }
  json.EndArray();
}

// Every member is required: a default in place of a lost one could be a pass. After the first error, which
// status() keeps, what it gives is of no use.
class RecordFields {
 public:
  using Type = JsonValue::Type;

  explicit RecordFields(const JsonDocument& json) : json_(json) {}

  const absl::Status& status() const { return status_; }
  void Require(bool holds, const JsonValue& value, std::string_view expected) {
    if (!holds && status_.ok()) status_ = json_.ErrorAt(value, fmt::format("expected {}", expected));
  }

  const JsonValue& Member(const JsonValue& object, std::string_view key) {
    const JsonValue* member = object.Find(key);
    if (member == nullptr) Require(false, object, "an object with " + Quoted(key));
    return member == nullptr ? object : *member;
  }
  const JsonValue& Member(const JsonValue& object, std::string_view key, Type type,
                          std::string_view expected) {
    const JsonValue& member = Member(object, key);
    Require(member.Is(type), member, expected);
    return member;
  }
  const JsonValue& List(const JsonValue& object, std::string_view key) {
    return Member(object, key, Type::kArray, "a list");
  }

  std::string Text(const JsonValue& value) {
    Require(value.Is(Type::kString), value, "a string");
    return AsUtf8(value.text());
  }
  std::string Text(const JsonValue& object, std::string_view key) { return Text(Member(object, key)); }
  std::string Name(const JsonValue& object, std::string_view key) {
    const std::string text = Text(object, key);
    Require(!Trim(text).empty(), Member(object, key), "a name");
    return std::string(Trim(text));
  }
  std::vector<std::string> Texts(const JsonValue& object, std::string_view key) {
    std::vector<std::string> texts;
    for (const JsonValue& item : List(object, key)) texts.push_back(Text(item));
    return texts;
  }
  std::map<std::string, std::string> TextMap(const JsonValue& object, std::string_view key) {
    std::map<std::string, std::string> texts;
    for (const JsonValue& member : Member(object, key, Type::kObject, "an object"))
      texts[AsUtf8(member.key())] = Text(member);
    return texts;
  }

  uint64_t Count(const JsonValue& value, double least, double most) {
    const double number = value.Is(Type::kNumber) ? value.number() : NAN;
    const bool fits = number >= least && number <= most && number == std::floor(number);
    if (!fits) Require(false, value, fmt::format("a whole number from {:.0f} to {:.0f}", least, most));
    return fits ? static_cast<uint64_t>(number) : 0;
  }
  int Code(const JsonValue& value) { return static_cast<int>(Count(value, 0, 255)); }

  absl::Time Time(const JsonValue& object, std::string_view key) {
    absl::Time time;
    Require(absl::ParseTime(absl::RFC3339_full, Text(object, key), &time, nullptr), Member(object, key),
            "a time such as 2027-01-31T12:00:00Z");
    return time;
  }

 private:
  const JsonDocument& json_;
  absl::Status status_;
};

RunEnd RunEndIn(RecordFields& fields, const JsonValue& object) {
  RunEnd end{
      .exit_code = fields.Code(fields.Member(object, "exit_code")),
      .signal = fields.Code(fields.Member(object, "signal")),
      .cancelled_by = fields.Code(fields.Member(object, "cancelled_by")),
      .sources_changed =
          fields.Member(object, "sources_changed", JsonValue::Type::kBoolean, "true or false").text() ==
          "true",
      .hiding_flags = fields.Texts(object, "hiding_flags"),
      .stopping_flags = fields.Texts(object, "stopping_flags"),
      .incomplete = fields.Text(object, "incomplete"),
      .outdated = fields.Text(object, "outdated")};
  for (const JsonValue& code : fields.List(object, "failure_exit_codes"))
    end.failure_exit_codes.insert(fields.Code(code));
  return end;
}

Run RunIn(RecordFields& fields, const JsonValue& root) {
  Run run{.name = fields.Text(root, "name"),
          .command = fields.Texts(root, "command"),
          .variables = fields.TextMap(root, "variables"),
          .build = NormalBuild(fields.Name(root, "build")),
          .host = fields.Name(root, "host"),
          .machine = fields.Text(root, "machine"),
          .started = fields.Time(root, "started"),
          .ended = fields.Time(root, "ended"),
          .end = RunEndIn(fields, fields.Member(root, "end"))};
  for (const JsonValue& device : fields.List(root, "devices")) {
    run.devices.push_back(
        {fields.Text(device, "device"), fields.Name(device, "backend"), fields.Text(device, "driver")});
  }
  return run;
}

Launches LaunchesIn(RecordFields& fields, const JsonValue& root) {
  constexpr double kMostLaunches = 1e15;
  Launches launches{.unobserved = fields.TextMap(root, "unobserved")};
  for (std::string& backend : fields.Texts(root, "observed")) launches.observed.insert(std::move(backend));
  for (const JsonValue& each : fields.List(root, "launches")) {
    launches.functions.push_back({fields.Text(each, "function"), fields.Name(each, "backend"),
                                  fields.Text(each, "device"),
                                  fields.Count(fields.Member(each, "count"), 1, kMostLaunches)});
    launches.functions.back().name = kernels::Unqualified(launches.functions.back().function);
  }
  std::ranges::stable_sort(launches.functions, {}, &FunctionLaunches::name);
  return launches;
}

absl::Status CheckFilesOfRun(const Document& document, const JsonDocument& json, const JsonValue& listed) {
  for (const JsonValue& digest : listed) {
    const auto file = document.dependencies.find(std::string(digest.key()));
    if (file == document.dependencies.end())
      return json.ErrorAt(digest, fmt::format("the run's file {} is not beside it", Quoted(digest.key())));
    if (Sha256(file->second) != digest.text())
      return json.ErrorAt(digest, fmt::format("{} is not the file that the run wrote", Quoted(digest.key())));
  }
  for (const auto& [name, bytes] : document.dependencies) {
    if (listed.Find(name) == nullptr)
      return json.ErrorAt(listed, fmt::format("{} lies beside it, but is not of this run", Quoted(name)));
  }
  return absl::OkStatus();
}

void WarnOfUnobserved(const std::string& name, RunRecord& record) {
  for (const auto& [backend, why] : record.launches.unobserved) {
    if (std::ranges::count(record.run.devices, backend, &Environment::backend) == 0) continue;
    record.results.warnings.push_back(
        {name,
         {},
         fmt::format(
             "its tests may not have launched their kernels, since launches were not observed ({}: {})",
             backend, why)});
  }
}

absl::Status AddResultsOfRun(const Document& document, RunRecord& record) {
  const std::string folder = document.name.substr(0, document.name.size() - kRunRecordName.size());
  ResultFile& all = record.results;
  for (const auto& [name, bytes] : document.dependencies) {
    absl::StatusOr<ResultFile> file = ReadResults(folder + name, bytes);
    if (!file.ok()) {
      if (record.run.end.incomplete.empty())
        record.run.end.incomplete = Problem::From(file.status(), folder + name).ToString();
      continue;
    }
    KG_RETURN_IF_ERROR(CheckRowCount(all.results.size() + file->results.size()));
    std::ranges::move(file->results, std::back_inserter(all.results));
    std::ranges::move(file->support, std::back_inserter(all.support));
    // One program of many may well have had nothing to run.
    if (!file->results.empty()) std::ranges::move(file->warnings, std::back_inserter(all.warnings));
    if (!file->commit.empty()) all.commit = file->commit;
  }
  return absl::OkStatus();
}

}  // namespace

bool IsRunRecord(std::string_view name, std::string_view bytes) {
  if (name.substr(name.rfind('/') + 1) != kRunRecordName) return false;
  const std::string_view kind = kRunSchema.substr(0, kRunSchema.find('/'));
  return Mentions(DecodeText(name, bytes).value_or(std::string(bytes)), fmt::format("\"{}", kind));
}

Document WriteRunRecord(const Run& run, const Launches& launches, std::map<std::string, std::string> files) {
  const auto spell = [](absl::Time time) {
    return absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", time, absl::UTCTimeZone());
  };
  JsonWriter json;
  json.BeginObject().Key("schema").String(kRunSchema).Key("name").String(run.name);
  WriteTextMap(json.Key("command").Strings(run.command), "variables", run.variables);
  json.Key("build").String(run.build).Key("host").String(run.host).Key("machine").String(run.machine);
  json.Key("devices").BeginArray();
  for (const Environment& device : run.devices) {
    json.BeginObject().Key("device").String(device.device).Key("backend").String(device.backend);
    json.Key("driver").String(device.driver).EndObject();
  }
  json.EndArray().Key("started").String(spell(run.started)).Key("ended").String(spell(run.ended));
  WriteRunEnd(json, run.end);
  json.Key("files").BeginObject();
  for (const auto& [name, bytes] : files) json.Key(name).String(Sha256(bytes));
  WriteLaunches(json.EndObject(), launches);
  std::string bytes = json.EndObject().Finish();
  std::string name = fmt::format("run-{}/{}", Sha256(bytes).substr(0, 12), kRunRecordName);
  return {std::move(name), std::move(bytes), std::move(files)};
}

absl::StatusOr<RunRecord> ReadRunRecord(const Document& document) {
  KG_ASSIGN_OR_RETURN(const auto json, JsonDocument::Parse(document.name, document.bytes));
  const JsonValue& root = json->root();
  RecordFields fields(*json);
  fields.Require(fields.Text(root, "schema") == kRunSchema, fields.Member(root, "schema"),
                 fmt::format("the schema {}; did a newer kernelgraph write this?", kRunSchema));
  RunRecord record{RunIn(fields, root), LaunchesIn(fields, root)};
  const JsonValue& listed = fields.Member(root, "files", JsonValue::Type::kObject, "an object");
  KG_RETURN_IF_ERROR(fields.status());
  KG_RETURN_IF_ERROR(CheckFilesOfRun(document, *json, listed));
  KG_RETURN_IF_ERROR(AddResultsOfRun(document, record));

  Run& run = record.run;
  std::vector<TestResult>& results = record.results.results;
  run.has_results = !results.empty();
  std::set<std::string_view> names;
  for (const TestResult& result : results) names.insert(result.name);
  run.tests_digest = Sha256(Join(names, "\n"));
  run.flaw = FlawOf(run.end, std::ranges::any_of(results, [](const TestResult& result) {
                      return result.status >= TestStatus::kFailed;
                    }));
  if (!run.has_results && !run.flaw.lost_tests)
    record.results.warnings.push_back({document.name, {}, "this run has no results"});
  if (std::ranges::any_of(results, &TestResult::is_test)) WarnOfUnobserved(document.name, record);
  if (run.flaw.reason.empty()) return record;
  const std::string doubt = "its run " + run.flaw.reason;
  for (TestResult& result : results) {
    // The failure of an old program may be the very one that this build mends.
    if (!run.end.outdated.empty() && result.status >= TestStatus::kRetried)
      result.status = TestStatus::kPassed;
    // A skip stays one, since it may be allowed.
    if (result.status == TestStatus::kPassed) result.Worsen(TestStatus::kDoubtful, doubt);
  }
  return record;
}

}  // namespace kernelgraph::ontology
