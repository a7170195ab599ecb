// The interface of a back end: memory, compiling and launching, and nothing that could be shared.
//
// A Device lives in a probe's child process, on one thread, and outlives all that it makes.
#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/backends/shared/finding.h"
#include "kernels/environment.h"
#include "kernels/python/callable.h"
#include "kernels/signature/signature.h"

namespace kernelgraph::kernels {

// The codes with which a launch blames the kernel. After one of them the device is of no more use.
// Any other error means that the probe could not run.
inline constexpr absl::StatusCode kRanPastDeadline = absl::StatusCode::kDeadlineExceeded;
inline constexpr absl::StatusCode kTouchedUnmappedPage = absl::StatusCode::kOutOfRange;
inline constexpr absl::StatusCode kCrashed = absl::StatusCode::kAborted;

inline bool IsKernelFault(const absl::Status& status) {
  return status.code() == kRanPastDeadline || status.code() == kTouchedUnmappedPage ||
         status.code() == kCrashed;
}

// From opening a device that is there but cannot be used, as when it is taken. Later ones may be fine.
// Unavailable means that there is no such device, and Internal that the driver is of no use.
inline constexpr absl::StatusCode kDeviceIsUnusable = absl::StatusCode::kResourceExhausted;

// Whole pages of device memory, between unmapped ones if the device has guard pages.
class Memory {
 public:
  virtual ~Memory() = default;

  virtual size_t size() const = 0;
  // As a kernel sees it; 0 where the device does not tell.
  virtual uint64_t address() const { return 0; }
  // Both are complete when they return.
  virtual absl::Status Write(size_t offset, std::string_view bytes) = 0;
  virtual absl::Status Read(size_t offset, std::span<char> bytes) = 0;
};

// The extent of one launch.
struct Geometry {
  uint64_t axes = 1;
  std::array<uint64_t, 3> groups = {1, 1, 1};
  std::array<uint64_t, 3> group_size = {1, 1, 1};
  uint64_t shared_bytes = 0;
  std::array<uint64_t, 3> cluster{};  // in groups; 0 for an axis that the launch says nothing of
  bool is_cooperative = false;

  uint64_t ItemsInGroup() const { return group_size[0] * group_size[1] * group_size[2]; }
  // 0 without a cluster launch.
  uint64_t GroupsInCluster() const {
    return cluster[0] * std::max<uint64_t>(cluster[1], 1) * std::max<uint64_t>(cluster[2], 1);
  }
  uint64_t Items() const { return groups[0] * groups[1] * groups[2] * ItemsInGroup(); }
};

// What a Python function sees of an argument, beside its bytes.
struct ArgumentForm {
  std::string name;
  ElementType element = ElementType::kFloat;
  std::vector<uint64_t> shape;
  std::vector<uint64_t> strides;  // in elements
  bool has_shape = false;         // if not, a tensor of as many elements may be returned for it
  Passing passing = Passing::kArgument;
  std::string gradient_of;
};

// A scalar, a buffer, a null pointer, or (with only a size) OpenCL local memory.
struct Argument {
  std::string_view scalar;
  Memory* memory = nullptr;
  size_t offset = 0;  // a multiple of 4,096 on a device without guard pages
  size_t size_bytes = 0;
  bool is_null = false;
  const ArgumentForm* form = nullptr;
  std::string_view poison;  // an element that has not been written
};

// For a kernel that allocates or tunes by itself.
struct CallOptions {
  uint8_t round = 0;
  // Whether what it allocates lies right after an unmapped page, or before one.
  bool is_at_start = false;
  bool is_at_end = false;
  uint64_t configuration = 0;  // of those that an autotuner has
};

struct CallReport {
  std::optional<Finding> fault;  // that left no results, but a device that is still of use
  uint64_t configurations = 1;
  std::string configuration;          // "in the configuration TILE=64 of `matmul`"
  std::vector<std::string> launched;  // Triton's kernels, as FILE::NAME
};

// A kernel with its arguments, whose memory and scalars have to outlive it.
class Launch {
 public:
  virtual ~Launch() = default;

  // Runs it `repeats` times and waits. Gives the time of them all, by the device's clock.
  virtual absl::StatusOr<absl::Duration> Run(int repeats, absl::Duration deadline) = 0;
  // Runs it once, to see what it computes.
  virtual absl::StatusOr<CallReport> RunGuarded(const CallOptions& /*options*/, absl::Duration deadline) {
    const absl::Status status = Run(1, deadline).status();
    return status.ok() ? absl::StatusOr<CallReport>(CallReport()) : status;
  }
  // As Run(), with whatever more it takes to keep the host's delays out of the time.
  virtual absl::StatusOr<absl::Duration> Time(int repeats, absl::Duration deadline) {
    return Run(repeats, deadline);
  }
  // What Time() would give for a kernel that does nothing. Zero if the clock sees only kernels.
  virtual absl::StatusOr<absl::Duration> TimeNothing(int /*repeats*/) { return absl::ZeroDuration(); }
  // Whether it runs the user's code on the calling thread, and so cannot keep its own deadline.
  virtual bool CallsHostCode() const { return false; }
};

// Binds a loaded kernel to arguments. It has to outlive the launch.
using Kernel =
    std::function<absl::StatusOr<std::unique_ptr<Launch>>(std::span<const Argument>, const Geometry&)>;

// What a manifest says of a library's functions beside the one that it calls. Each may be empty.
struct LibraryCalls {
  std::string setup;
  std::string teardown;
  bool returns_status = false;
  std::string result;  // the output that the function returns
};

struct KernelSource {
  std::string path;  // from the working folder
  std::string entry;
  std::vector<std::string> options;
  // Of the source and all that it includes; it keys the caches.
  std::string digest;
  Signature promised;
  // `path` is a built library, to be loaded after its `companions`, and `entry` a C function there.
  bool is_library = false;
  std::vector<std::string> companions;
  std::string compiler;  // one of BackendSpec::compilers, or empty for the back end's choice
  LibraryCalls calls;
  std::optional<PythonCallable> python;  // in place of all else
};

struct LoadReport {
  enum class Outcome : uint8_t { kLoaded, kCompileError, kNoEntryPoint, kNeedsNvcc, kNeedsOtherDevice };

  Outcome outcome = Outcome::kLoaded;
  std::string log;
  // As compiled, with typedefs and macros resolved. Names are empty where the compiler tells none.
  Signature declared;
  int registers = 0;        // 0 if the device does not tell
  std::string compiler;     // that was used, with its version, if the back end has several
  bool has_triton = false;  // importing it has defined Triton kernels
};

struct LoadedKernel {
  LoadReport report;
  Kernel kernel;  // null unless loaded
  // Of a library, and null where its manifest names none. The first two do nothing a second time.
  std::function<void()> setup;
  std::function<void()> teardown;
  // The bytes that the last call returned. It is kCrashed if any call has returned a status other than 0.
  std::function<absl::StatusOr<std::string>()> result;
};

class Device {
 public:
  explicit Device(DeviceInfo info) : info_(std::move(info)) {}
  virtual ~Device() = default;

  // The sandbox adds the names of the back end and of the probe's version.
  const DeviceInfo& info() const { return info_; }
  virtual absl::StatusOr<LoadedKernel> Load(const KernelSource& source) = 0;
  virtual absl::StatusOr<std::unique_ptr<Memory>> Allocate(size_t least_bytes) = 0;
  // Copies on the device, and gives the time that this took by its clock.
  virtual absl::StatusOr<absl::Duration> Copy(Memory& from, Memory& to, size_t bytes) = 0;
  // How many processes that are not the probe's use the device now; 0 if it does not tell.
  virtual int OtherProcesses() { return 0; }
  // A library that a Python function has loaded so far and that can launch CUDA kernels, other than those of
  // PyTorch and Triton. Empty if there is none.
  virtual absl::StatusOr<std::string> LibraryWithKernels() { return ""; }
  // Lets its own processes end in good order, which a sanitizer has to see. Nothing is asked of it
  // afterwards.
  virtual void End() {}

 private:
  DeviceInfo info_;
};

}  // namespace kernelgraph::kernels
