#include "server/ops/events.h"

#include <absl/time/time.h>
#include <grpc/support/log.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <span>

#include "base/json_writer.h"
#include "base/strings.h"
#include "base/text.h"
#include "server/access/secret.h"

namespace kernelgraph::server {
namespace {

// spdlog has no fields, but formats a message on the thread that logs it.
thread_local std::span<const EventField> fields_of_event;

std::string Loggable(std::string_view text) {
  // A client may have put its token into a path or a parameter.
  if (access::ContainsSecret(text)) return "(left out, since it holds a token)";
  return Shortened(text, 1000);
}

std::string AsJsonString(std::string_view text) {
  std::string quoted = JsonWriter().String(text).Finish();
  quoted.pop_back();
  return quoted;
}

// In quotes if it could be taken for more than one value.
std::string AsWord(std::string_view text) {
  std::string printable = Printable(text);
  return printable.find_first_of(" \"=") == std::string::npos ? printable : AsJsonString(printable);
}

class EventFormatter final : public spdlog::formatter {
 public:
  explicit EventFormatter(EventFormat format) : format_(format) {}

  void format(const spdlog::details::log_msg& event, spdlog::memory_buf_t& out) override {
    const bool is_json = format_ == EventFormat::kJson;
    const std::string time =
        absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::FromChrono(event.time), absl::UTCTimeZone());
    const auto level = spdlog::level::to_string_view(event.level);
    const std::string message = Loggable({event.payload.data(), event.payload.size()});
    std::string line = is_json ? fmt::format(R"({{"time":"{}","level":"{}","message":{})", time, level,
                                             AsJsonString(message))
                               : fmt::format("{} {} {}", time, level, Printable(message));
    for (const auto& [name, value] : fields_of_event) {
      std::string shown;
      if (const std::string* text = std::get_if<std::string>(&value)) {
        if (text->empty()) continue;
        shown = is_json ? AsJsonString(Loggable(*text)) : AsWord(Loggable(*text));
      } else {
        shown = std::visit([](const auto& number) { return fmt::to_string(number); }, value);
      }
      line += is_json ? fmt::format(R"(,"{}":{})", name, shown) : fmt::format(" {}={}", name, shown);
    }
    line += is_json ? "}\n" : "\n";
    out.append(line);
  }

  std::unique_ptr<formatter> clone() const override { return std::make_unique<EventFormatter>(format_); }

 private:
  EventFormat format_;
};

}  // namespace

void StartEventLog(EventFormat format) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("kernelgraph"));
  spdlog::set_formatter(std::make_unique<EventFormatter>(format));
  gpr_set_log_function([](gpr_log_func_args* said) {
    LogEvent(said->severity == GPR_LOG_SEVERITY_ERROR ? Severity::kWarning : Severity::kInfo, "gRPC says",
             {{"detail", said->message}});
  });
}

void LogEvent(Severity severity, std::string_view message, const std::vector<EventField>& fields) {
  constexpr std::array kLevels = {spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  fields_of_event = fields;
  spdlog::log(kLevels.at(static_cast<size_t>(severity)), "{}", message);
  fields_of_event = {};
}

}  // namespace kernelgraph::server
