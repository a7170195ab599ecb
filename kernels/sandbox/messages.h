// What a probe asks of its child process, and the answers. Each request names its Reply.
#pragma once

#include <absl/time/time.h>

#include <array>
#include <string>
#include <variant>
#include <vector>

#include "kernels/backends/shared/device.h"

namespace kernelgraph::kernels {

enum class Slot : uint8_t { kKernel, kBaseline };

struct DescribeRequest {
  using Reply = DeviceInfo;
};

struct LoadRequest {
  using Reply = LoadReport;

  Slot slot = Slot::kKernel;
  KernelSource source;
  std::string folder;  // if not empty, the working folder while it is compiled
};

// Its elements are numbers, whole records, or the pointers of a table.
struct StagedArgument {
  enum class Kind : uint8_t { kScalar, kNull, kLocal, kAlias, kInput, kKept, kOutput, kScratch };
  // A buffer of a table is only pointed to, and a library's result is written for it.
  enum class Route : uint8_t { kPassed, kInTable, kReturned };

  Kind kind = Kind::kScalar;
  Route route = Route::kPassed;
  std::string name;
  uint64_t element_bytes = 1;
  uint64_t length = 0;
  uint64_t alignment_bytes = 1;
  // What it holds before a launch. A buffer without these holds the round's poison in each element.
  std::string bytes;
  std::array<std::string, 2> poison;
  // Empty, or a byte for each element that tells whether strides skip it. Those hold the round's filler, and
  // are zeros in a report.
  std::string gaps;
  std::array<std::string, 2> gap_filler;
  // The arguments to which a table points, or the one that an alias is.
  std::vector<uint64_t> targets;
  bool carries_over = false;  // see RunRequest::follows
  // Other values for timed launches, or empty. If `is_mixable`, any mixture of the two will do.
  std::string other_bytes;
  bool is_mixable = false;
  ArgumentForm form;

  bool IsBuffer() const { return kind >= Kind::kInput; }
  bool IsReadOnly() const { return kind == Kind::kInput || kind == Kind::kKept; }
  uint64_t size_bytes() const { return length * element_bytes; }
};

// Sets the arguments of the launches that follow.
struct StageRequest {
  using Reply = std::monostate;

  std::vector<StagedArgument> arguments;
};

// Where buffers lie in their pages. Guard bytes fill what is left on either side.
struct Placement {
  enum class Kind : uint8_t {
    kAtStart,  // each right after an unmapped page
    kAtEnd,    // each as close before one as its alignment allows
    kPadded,   // each away from both, and aligned for anything
    kSkewed,   // as kPadded, but one has no more alignment than is promised
  };

  Kind kind = Kind::kPadded;
  uint64_t skewed_argument = 0;
};

struct Damage {
  uint64_t argument = 0;
  int64_t element = 0;  // negative before the buffer
};

struct RunReport {
  std::vector<Damage> overruns;
  std::vector<Damage> modified_inputs;
  std::vector<Damage> changed_gaps;
  bool changed_float_mode = false;  // of the calling thread
  // By argument, and empty for what is not an output. There are none if all are as after the last
  // launch with these arguments.
  std::vector<std::string> outputs;
  CallReport call;  // with a fault, all else is empty
};

// One guarded launch of the kernel.
struct RunRequest {
  using Reply = RunReport;

  Geometry geometry;
  Placement placement;
  uint8_t round = 0;  // 0 or 1; picks the poison and the guard bytes
  absl::Duration deadline;
  // A buffer that carries over keeps what the last launch left at its address.
  bool follows = false;
  bool reports_outputs = true;
  uint64_t configuration = 0;
};

struct SampleReport {
  absl::Duration time;
  std::vector<std::string> outputs;  // as RunReport's, if the sample was to be checked
};

// The time of `repeats` launches.
struct SampleRequest {
  using Reply = SampleReport;

  // A sample that is checked has one of the two staged sets of values as it is. Any other has new ones.
  enum class Values : uint8_t { kNew, kStaged, kOther };

  Slot slot = Slot::kKernel;
  Geometry geometry;
  int repeats = 1;
  bool cold_cache = false;
  absl::Duration deadline;
  bool of_nothing = false;  // see Launch::TimeNothing()
  Values values = Values::kNew;
  bool one_by_one = false;  // each launch is timed by itself, and gets new values
};

// The time of a copy on the device.
struct CopyRequest {
  using Reply = absl::Duration;

  uint64_t bytes = 0;
};

// See Device::OtherProcesses().
struct OtherProcessesRequest {
  using Reply = int;
};

// See Device::LibraryWithKernels().
struct LibraryWithKernelsRequest {
  using Reply = std::string;
};

// Calls a library's teardown, if it has one and has been called. The reply tells whether it did.
struct TeardownRequest {
  using Reply = bool;

  Slot slot = Slot::kKernel;
  absl::Duration deadline;
};

using Request = std::variant<DescribeRequest, LoadRequest, StageRequest, RunRequest, SampleRequest,
                             CopyRequest, OtherProcessesRequest, LibraryWithKernelsRequest, TeardownRequest>;

// A request's frame has its index in Request as the tag. A reply's has an absl::StatusCode, and unless that
// is kOk its body is the message; or it has this, and its body is a SignalReport.
inline constexpr uint64_t kSignalTag = 1000;

// The last words of a child that got a fatal signal.
struct SignalReport {
  int signal = 0;
  int code = 0;
  bool lacks_instruction = false;
  bool near_buffer = false;  // if so, `where` tells of which
  Damage where;
};

}  // namespace kernelgraph::kernels
