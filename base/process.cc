#include "base/process.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "base/child_process.h"
#include "base/status.h"

namespace kernelgraph {

absl::StatusOr<std::string> OutputOf(const std::vector<std::string>& command) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return absl::ErrnoToStatus(errno, "pipe");
  const auto child = ChildProcess::Start({.command = command, .output = ends[1]});
  close(ends[1]);

  std::string output;
  std::array<char, 4096> buffer{};
  while (true) {
    const ssize_t got = TEMP_FAILURE_RETRY(read(ends[0], buffer.data(), buffer.size()));
    if (got <= 0) break;
    output.append(buffer.data(), got);
  }
  close(ends[0]);
  KG_RETURN_IF_ERROR(child.status());
  if ((*child)->Wait() != 0) return Error(absl::StatusCode::kUnknown, "{} failed", command[0]);
  return output;
}

}  // namespace kernelgraph
