#include "ontology/formats/apr/receipt_reader.h"

#include <cmath>

#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "kernels/backends/shared/finding.h"
#include "kernels/environment.h"
#include "ontology/evidence/build_name.h"
#include "ontology/formats/apr/receipt_values.h"
#include "ontology/formats/limits.h"

namespace kernelgraph::ontology {
namespace {

using JsonType = JsonValue::Type;

enum class Layout : uint8_t {
  kRows,      // 1: each row is complete
  kReceipts,  // 2: `receipts`, which take what they lack from the top
  kFlat,      // 3: flat rows, which do so too
};

// The names of one number in the three layouts. All are looked for in any layout, since a failing
// number under an unexpected name must not go unseen.
struct Spellings {
  std::string_view group;
  std::string_view nested;
  std::string_view in_receipts;
  std::string_view flat;
  // Larger is worse. If several names have a number, the worst counts.
  double (*badness)(double);
};

constexpr Spellings kCos = {"parity", "cos", "cos_min", "oxide_vs_f64_cos", [](double cos) { return -cos; }};
constexpr Spellings kMaxdiff = {"parity", "maxdiff", "maxdiff_max", "oxide_vs_f64_maxdiff",
                                [](double difference) { return std::abs(difference); }};
constexpr Spellings kTime = {"timing", "oxide_us", "oxide_us", "oxide_us", [](double time) { return time; }};
constexpr Spellings kBaseline = {"timing", "ptx_us", "handptx_us", "builder_us",
                                 [](double time) { return -time; }};

class ReceiptReader {
 public:
  ReceiptReader(const JsonDocument& json, EvidenceFile& file)
      : json_(json), top_(json.root()), file_(file), body_(file.body.emplace<Observations>()) {}

  absl::Status Read(std::string_view assumed_build) {
    KG_RETURN_IF_ERROR(ExpectSchema(json_, top_, kernels::kReceiptSchema));
    KG_ASSIGN_OR_RETURN(const JsonValue* rows, FindRows());
    if (layout_ == Layout::kReceipts && rows->size() > 0) row_ = &*rows->begin();
    file_.build = NormalBuild(Text(Field("sha")));
    if (file_.build.empty()) {
      file_.build = NormalBuild(assumed_build);
      file_.build_assumed = true;
    }
    if (file_.build.empty()) {
      return json_.ErrorAt(*row_, R"(names no build; add a "sha", or pass --assume-build SHA)");
    }
    if (rows == nullptr || rows->size() == 0) {
      file_.warnings.push_back(json_.ProblemAt(top_, R"(has no "rows")"));
      return absl::OkStatus();
    }

    KG_RETURN_IF_ERROR(Placed(CheckRowCount(rows->size()), *rows));
    text_bytes_ = rows->size() * SearchedOnTop();
    parity_failed_on_top_ = FailedOnTopOnly(*rows, "parity");
    timing_failed_on_top_ = FailedOnTopOnly(*rows, "timing");
    failed_on_top_ = SaysFailed(&top_) && !SaysFailed(top_.Get("parity")) && !SaysFailed(top_.Get("timing"));
    for (const JsonValue& row : *rows) {
      failed_on_top_ = failed_on_top_ && !SaysFailed(&row) && !SaysFailed(row.Get("parity")) &&
                       !SaysFailed(row.Get("timing"));
    }
    body_.rows.reserve(rows->size());
    for (const JsonValue& row : *rows) {
      KG_RETURN_IF_ERROR(ReadRow(row));
      KG_RETURN_IF_ERROR(Placed(CheckRowText(text_bytes_), row));
    }
    if (unlisted_warnings_ > 0)
      file_.warnings.back().message += fmt::format(" (and {} more)", unlisted_warnings_);
    return absl::OkStatus();
  }

 private:
  absl::Status Placed(const absl::Status& status, const JsonValue& place) const {
    return status.ok() ? status : json_.ErrorAt(place, MessageOf(status));
  }

  // Each row searches these keys, so they count as text that it takes from the top.
  size_t SearchedOnTop() const {
    size_t keys = top_.size();
    for (const std::string_view group : {"parity", "timing", "environment", "register_budget"}) {
      if (const JsonValue* value = top_.Get(group)) keys += value->size();
    }
    return keys;
  }

  std::string Charged(std::string text) {
    text_bytes_ += text.size();
    return text;
  }

  absl::StatusOr<const JsonValue*> FindRows() {
    const JsonValue* rows = top_.Get("rows");
    if (const JsonValue* receipts = top_.Get("receipts")) {
      if (rows != nullptr) return json_.ErrorAt(*receipts, R"(expected "rows" or "receipts", not both)");
      layout_ = Layout::kReceipts;
      rows = receipts;
    }
    if (rows == nullptr) return nullptr;
    if (!rows->Is(JsonType::kArray)) {
      return json_.ErrorAt(
          *rows, fmt::format(R"(expected an array for "{}", found {})", rows->key(), rows->TypeName()));
    }
    if (layout_ == Layout::kRows && top_.Get("kernel") != nullptr) {
      bool flat = top_.Get("sha") == nullptr;
      for (const JsonValue& row : *rows)
        flat = flat || row.Find(kCos.flat) != nullptr || row.Find(kTime.flat) != nullptr;
      if (flat) layout_ = Layout::kFlat;
    }
    return rows;
  }

  // A file that calls itself failed, while none of its rows does, is believed of them all.
  bool FailedOnTopOnly(const JsonValue& rows, std::string_view check) const {
    if (!SaysFailed(top_.Get(check))) return false;
    for (const JsonValue& row : rows) {
      if (SaysFailed(row.Get(check))) return false;
    }
    return true;
  }

  // Inlined, so that the test for an absent key is on a constant.
  [[gnu::always_inline]] const JsonValue* Field(std::string_view key) const {
    const JsonValue* value = row_->Get(key);
    return value != nullptr || layout_ == Layout::kRows ? value : top_.Get(key);
  }

  void Warn(const JsonValue& place, const std::string& message) {
    // Finding a place reads the file from its start.
    constexpr size_t kListed = 3;
    if (file_.warnings.size() == kListed) {
      ++unlisted_warnings_;
      return;
    }
    file_.warnings.push_back(json_.ProblemAt(place, message));
  }

  void WarnOfType(const JsonValue& value, std::string_view expected) {
    const std::string found(value.Is(JsonType::kNumber) ? value.text() : value.TypeName());
    Warn(value,
         fmt::format(R"(expected {} for "{}", found {}; it is left out)", expected, value.key(), found));
  }

  // Whatever wrote the row, sizes that it says were left out are no pass.
  void NoteUntriedSizes(ObservationDetail& detail) {
    const JsonValue* cases = row_->Get("huge_cases");
    if (cases == nullptr || !cases->Is(JsonType::kArray)) return;
    for (const JsonValue& each : *cases) {
      if (each.Get("reason") == nullptr) continue;
      detail.findings->emplace_back(NameOf(kernels::FindingKind::kUntried));
      detail.first_finding = fmt::format(": {} was not tried", FirstLine(Text(each.Get("case"))));
      return;
    }
  }

  std::string Text(const JsonValue* value) {
    if (value == nullptr) return "";
    if (value->Is(JsonType::kString) || value->Is(JsonType::kNumber)) return Charged(ScalarText(*value));
    WarnOfType(*value, "text");
    return "";
  }

  // For text that is compared with a declaration's, where a stray space would make the row not count.
  std::string Name(const JsonValue* value) { return value == nullptr ? "" : std::string(Trim(Text(value))); }

  std::vector<std::string> Texts(const JsonValue& value) {
    if (!value.Is(JsonType::kArray)) return {Charged(CaseText(value))};
    text_bytes_ += value.size() * sizeof(std::string);
    std::vector<std::string> texts;
    for (const JsonValue& item : value) texts.push_back(Charged(CaseText(item)));
    return texts;
  }

  std::optional<double> Number(const JsonValue* value, Remarks& remarks) {
    if (value == nullptr) return std::nullopt;
    if (value->Is(JsonType::kNumber)) return value->number();
    WarnOfType(*value, "a number");
    remarks.unreadable = true;
    return std::nullopt;
  }

  std::optional<double> NumberIn(const JsonValue& object, const Spellings& names, Remarks& remarks) {
    std::optional<double> worst = Number(object.Find(names.flat), remarks);
    const JsonValue* group = object.Get(names.group);
    if (group == nullptr) return worst;
    const auto consider = [&](std::string_view name) {
      const std::optional<double> number = Number(group->Find(name), remarks);
      if (number && (!worst || std::isnan(*number) || names.badness(*number) > names.badness(*worst)))
        worst = number;
    };
    consider(names.nested);
    if (names.in_receipts != names.nested) consider(names.in_receipts);
    return worst;
  }

  // The two numbers of a check. A result that is there but makes no sense must not pass for silence.
  std::pair<std::optional<double>, std::optional<double>> Numbers(const Spellings& first,
                                                                  const Spellings& second, Remarks& remarks) {
    std::pair numbers(NumberIn(*row_, first, remarks), NumberIn(*row_, second, remarks));
    const JsonValue* group = row_->Get(first.group);
    const bool says_something = group != nullptr && (group->size() > 0 || !group->text().empty());
    if (says_something && !numbers.first && !numbers.second && !remarks.unreadable && !SaysFailed(group) &&
        !SaysPassed(group)) {
      WarnOfType(*group, fmt::format(R"(an object with "{}" and "{}")", first.nested, second.nested));
      remarks.unreadable = true;
    }
    if (layout_ == Layout::kRows || remarks.unreadable) return numbers;
    if (!numbers.first) numbers.first = NumberIn(top_, first, remarks);
    if (!numbers.second) numbers.second = NumberIn(top_, second, remarks);
    return numbers;
  }

  std::optional<uint32_t> Registers(ObservationDetail& detail) {
    const JsonValue* value = Field("register_budget");
    if (value != nullptr && layout_ != Layout::kRows && value->Is(JsonType::kObject))
      value = value->Get("oxide");
    if (value == nullptr) return std::nullopt;
    const double count = value->Is(JsonType::kNumber) ? value->number() : -1;
    if (count >= 0 && count <= UINT32_MAX && count == std::floor(count)) return static_cast<uint32_t>(count);
    WarnOfType(*value, "a count");
    detail.registers_unreadable = true;
    return std::nullopt;
  }

  Environment ReadEnvironment(const std::string& ptxas_version) {
    const auto part_in = [](const JsonValue& object, std::string_view key) {
      const JsonValue* stated = object.Get("environment");
      const JsonValue* value = stated == nullptr ? nullptr : stated->Get(key);
      if (value == nullptr) value = object.Get(key);
      return value == nullptr && key == "device" ? object.Get("gpu") : value;
    };
    const auto part = [&](std::string_view key) {
      const JsonValue* value = part_in(*row_, key);
      return Name(value != nullptr ? value : part_in(top_, key));
    };
    Environment environment{part("device"), part("backend"), part("driver"), part("compiler"), part("probe")};
    if (!environment.probe.empty()) environment.python = part("python");
    if (environment.compiler.empty()) environment.compiler = ptxas_version;
    // nvidia-smi gives "595.91.07, NVIDIA GeForce RTX 4090".
    if (const size_t comma = environment.driver.find(',');
        environment.device.empty() && comma != std::string::npos) {
      environment.device = Trim(std::string_view(environment.driver).substr(comma + 1));
      environment.driver.resize(comma);
    }
    return environment;
  }

  // Whether the row differs from the last only in its kernel and numbers, as most do.
  bool IsLikeLastRow() const {
    if (last_row_ == nullptr || last_row_->size() != row_->size()) return false;
    JsonValue::Iterator last = last_row_->begin();
    for (const JsonValue& member : *row_) {
      const std::string_view key = member.key();
      if (key != (*last).key()) return false;
      const bool may_differ =
          key == "kernel" || key == "parity" || key == "timing" || key == "register_budget";
      const bool is_text = member.Is(JsonType::kString) && (*last).Is(JsonType::kString);
      if (!may_differ && !(is_text && member.text() == (*last).text())) return false;
      ++last;
    }
    return true;
  }

  const Origin* ReadOrigin() {
    Origin origin{Name(Field("host")), Text(Field("cc")), NormalBuild(Text(Field("sha"))),
                  Text(Field("ptxas_version")), Text(Field("authoring"))};
    if (origin.sha.empty() && file_.build_assumed) origin.sha = file_.build;
    origin.machine = Name(Caveat("machine"));
    origin.device_index = Name(Caveat("device_index"));
    origin.environment = ReadEnvironment(origin.ptxas_version);
    if (body_.origins.empty() || *body_.origins.back() != origin) {
      body_.origins.push_back(std::make_shared<Origin>(std::move(origin)));
    }
    return body_.origins.back().get();
  }

  // Of a doubt or a revision, the top of any layout speaks for the rows that are silent.
  const JsonValue* Caveat(std::string_view key) const {
    const JsonValue* value = row_->Get(key);
    return value != nullptr ? value : top_.Get(key);
  }

  void ReadDetail(ObservationDetail& detail) {
    for (const std::string_view key : {"entry", "entries"}) {
      // A row's own entry is not widened by a list of all at the top.
      const bool names_its_own = row_->Get("entry") != nullptr || row_->Get("entries") != nullptr;
      if (const JsonValue* value = names_its_own ? row_->Get(key) : Field(key)) {
        for (std::string& entry : Texts(*value)) detail.entries.insert(std::move(entry));
      }
    }
    for (const std::string_view key : {"case", "shape"}) {
      const JsonValue* value = Field(key);
      if (value != nullptr)
        detail.case_name += (detail.case_name.empty() ? "" : " ") + Charged(CaseText(*value));
    }
    detail.revision = Name(Caveat("revision"));
    if (const JsonValue* findings = Caveat("findings")) detail.findings = Texts(*findings);
    if (detail.findings && detail.findings->empty()) NoteUntriedSizes(detail);
    if (const JsonValue* details = row_->Get("details"); details != nullptr && details->size() > 0) {
      const auto part = [&](std::string_view before, std::string_view key) {
        const JsonValue* value = (*details->begin()).Get(key);
        if (value != nullptr && !value->text().empty())
          detail.first_finding.append(before).append(FirstLine(value->text()));
      };
      part(": ", "message");
      part(" at ", "case");
      part("; replay: ", "replay");
    }
    if (const JsonValue* tools = row_->Get("sanitized")) detail.sanitized = Texts(*tools);
    if (const JsonValue* functions = row_->Get("launched"); functions != nullptr && detail.findings)
      detail.launched = Texts(*functions);
    detail.why_unsanitized = Text(row_->Get("why_unsanitized"));
    detail.lacks_sanitizer = SaysAny(row_->Get("lacks_sanitizer"));
    detail.tree_dirty = SaysAny(Caveat("tree_dirty_paths"));
    detail.gpu_shared = SaysAny(Caveat("foreign_gpu_procs"));
  }

  absl::Status ReadRow(const JsonValue& value) {
    if (!value.Is(JsonType::kObject)) {
      return json_.ErrorAt(value, fmt::format("expected an object for a row, found {}", value.TypeName()));
    }
    if (value.Get("schema") != nullptr)
      KG_RETURN_IF_ERROR(ExpectSchema(json_, value, kernels::kReceiptSchema));
    row_ = &value;
    Observation& row = body_.rows.emplace_back();
    row.name = Name(Field("kernel"));
    const bool is_like_last = IsLikeLastRow();
    row.origin = is_like_last ? body_.origins.back().get() : ReadOrigin();
    last_row_ = row_;

    ObservationDetail detail;
    row.registers = Registers(detail);
    if (!is_like_last || last_had_detail_) ReadDetail(detail);
    std::tie(row.cos, row.maxdiff) = Numbers(kCos, kMaxdiff, detail.parity);
    std::tie(row.time_us, row.baseline_us) = Numbers(kTime, kBaseline, detail.timing);
    const JsonValue* timing = Field("timing");
    if (timing != nullptr) {
      detail.baseline_revision = Name(timing->Get("baseline_revision"));
      detail.ratio_low = Number(timing->Find("ratio_low"), detail.timing);
      detail.ratio_high = Number(timing->Find("ratio_high"), detail.timing);
    }
    detail.parity.producer_failed = parity_failed_on_top_ || SaysFailed(Field("parity"));
    detail.timing.producer_failed = timing_failed_on_top_ || SaysFailed(timing);
    // A failure that blames neither check is believed of all that the row measured.
    if ((failed_on_top_ || SaysFailed(&value)) && !detail.parity.producer_failed &&
        !detail.timing.producer_failed) {
      detail.timing.producer_failed = row.SpeaksToTiming();
      detail.parity.producer_failed = row.SpeaksToParity() || !row.SpeaksToTiming();
    }

    if (!detail.revision.empty()) body_.revisions.insert(detail.revision);
    last_had_detail_ = detail != row.detail();
    if (last_had_detail_) row.rare = std::make_shared<ObservationDetail>(std::move(detail));
    return absl::OkStatus();
  }

  const JsonDocument& json_;
  const JsonValue& top_;
  EvidenceFile& file_;
  Observations& body_;
  const JsonValue* row_ = &top_;
  const JsonValue* last_row_ = nullptr;
  Layout layout_ = Layout::kRows;
  bool last_had_detail_ = false;
  bool failed_on_top_ = false;
  bool parity_failed_on_top_ = false;
  bool timing_failed_on_top_ = false;
  size_t unlisted_warnings_ = 0;
  size_t text_bytes_ = 0;
};

}  // namespace

absl::StatusOr<EvidenceFile> ReadReceipts(const std::string& name, const JsonDocument& json,
                                          std::string_view assumed_build) {
  EvidenceFile file{{name, name}};
  KG_RETURN_IF_ERROR(ReceiptReader(json, file).Read(assumed_build));
  file.run = RunOfRows(file.observations().rows);
  return file;
}

}  // namespace kernelgraph::ontology
