#include "server/ops/events.h"

#include <absl/time/clock.h>
#include <fmt/format.h>
#include <grpc/support/log.h>

#include <array>
#include <cstdio>

#include "base/json_writer.h"
#include "base/strings.h"
#include "base/text.h"
#include "base/token_text.h"

namespace kernelgraph::server {
namespace {

EventFormat event_format = EventFormat::kText;

std::string Loggable(std::string_view text) {
  // A client may have put its token into a path or a parameter.
  if (ContainsSecret(text)) return "(left out, since it holds a token)";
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

}  // namespace

void StartEventLog(EventFormat format) {
  event_format = format;
  gpr_set_log_function([](gpr_log_func_args* said) {
    LogEvent(said->severity == GPR_LOG_SEVERITY_ERROR ? Severity::kWarning : Severity::kInfo, "gRPC says",
             {{"detail", said->message}});
  });
}

void LogEvent(Severity severity, std::string_view message, const std::vector<EventField>& fields) {
  constexpr std::array kLevels = {"info", "warning", "error"};
  const char* const level = kLevels.at(static_cast<size_t>(severity));
  const bool is_json = event_format == EventFormat::kJson;
  const std::string time = absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone());
  std::string line =
      is_json ? fmt::format(R"({{"time":"{}","level":"{}","message":{})", time, level, AsJsonString(message))
              : fmt::format("{} {} {}", time, level, message);
  for (const auto& [name, value] : fields) {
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
  // One call, so that the lines of two threads do not mix.
  std::fputs(line.c_str(), stderr);
}

}  // namespace kernelgraph::server
