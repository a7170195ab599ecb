// What a server or a worker tells its operator: one line on standard error for each event. Thread-safe.
//
// Values may be anybody's text: they are escaped and cut short here. gRPC's own messages come out in the same
// format.
//
// An empty field is left out, and one of more than 1,000 bytes is cut. The messages, with their fields:
//
// - `request`, for a call that wrote or any request that failed: protocol, method, code, duration_ms,
//   project, error; for gRPC peer, and after a write sequence. Reads that succeed are only counted.
// - `opening the log`, `indexing the log`, `opened the log`: project; log, projects.
// - `cannot read a project`: project, error.
// - `renewed the certificate`: file. `keeping the last certificate`: error.
// - `the log cannot be read`, `the log can be read again`: error.
// - `a worker attends`, `a worker has left`: host, machine.
// - `job started`, `job ended`: job, project, kernel, device; at the end duration_ms, result, error.
// - `a device takes no more work`, `no contact with the server`: device, error.
// - `posted to the webhook`, `a post to the webhook was dropped`: error, and never the URL.
// - `stopping`: signal. `cutting off requests`: requests.
// - `cannot run`, before an exit with 3 or 4: error. As text, it is the usual error message.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace kernelgraph::server {

enum class EventFormat : uint8_t { kText, kJson };
enum class Severity : uint8_t { kInfo, kWarning, kError };

struct EventField {
  std::string_view name;                                       // a constant
  std::variant<std::string, int64_t, uint64_t, double> value;  // empty text is left out
};

// Once, before other threads start.
void StartEventLog(EventFormat format);

// `message` is a constant, so that events can be searched and counted by it.
void LogEvent(Severity severity, std::string_view message, const std::vector<EventField>& fields = {});

}  // namespace kernelgraph::server
