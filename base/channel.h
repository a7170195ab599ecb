// Frames, or lines of text, over the stream socket between a process and its child.
#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace kernelgraph {

struct Frame {
  uint64_t tag = 0;
  std::string body;
};

// False if the other end is gone. Safe in a signal handler.
bool SendFrame(int socket, uint64_t tag, std::string_view body);

// DeadlineExceeded if no whole frame comes in time, and DataLoss if the other end closes or
// announces more than `limit_bytes`.
absl::StatusOr<Frame> ReceiveFrame(int socket, absl::Duration timeout, uint64_t limit_bytes);

bool SendBytes(int socket, std::string_view bytes);

// Up to the next line feed, and cut off if it is long. The errors are those of ReceiveFrame().
absl::StatusOr<std::string> ReceiveLine(int socket, absl::Duration timeout);

}  // namespace kernelgraph
