#pragma once

#include <array>
#include <memory>
#include <vector>

#include "kernels/backends/shared/device.h"
#include "kernels/sandbox/messages.h"
#include "kernels/values/random.h"

namespace kernelgraph::kernels {

// Carries out requests on any device: lays buffers between their guards, launches, and looks at
// what the launch touched. It judges no values; that is done out of the kernel's reach.
class Executor {
 public:
  explicit Executor(std::unique_ptr<Device> device) : device_(std::move(device)) {}

  absl::StatusOr<DeviceInfo> Serve(DescribeRequest request);
  absl::StatusOr<LoadReport> Serve(const LoadRequest& request);
  absl::StatusOr<std::monostate> Serve(StageRequest request);
  absl::StatusOr<RunReport> Serve(const RunRequest& request);
  absl::StatusOr<SampleReport> Serve(const SampleRequest& request);
  absl::StatusOr<absl::Duration> Serve(CopyRequest request);
  absl::StatusOr<bool> Serve(TeardownRequest request);
  absl::StatusOr<int> Serve(OtherProcessesRequest /*request*/) { return device_->OtherProcesses(); }
  absl::StatusOr<std::string> Serve(LibraryWithKernelsRequest /*request*/) {
    return device_->LibraryWithKernels();
  }
  void End() { device_->End(); }

 private:
  absl::Status Reserve(std::unique_ptr<Memory>& memory, size_t bytes);
  // Sets `placed_`, and writes the buffers and their guards.
  absl::Status Place(const Placement& placement, int round, bool follows = false);
  // What a buffer holds before a launch. It lives as long as `room` and the staged arguments.
  std::string_view ContentOf(size_t index, int round, std::string& room) const;
  // Runs the library's setup, if that is due, and binds the kernel to `placed_`.
  absl::StatusOr<std::unique_ptr<Launch>> Bind(Slot slot, const Geometry& geometry, absl::Duration deadline);
  absl::Status TakeResult(Slot slot);
  absl::Status Inspect(size_t index, int round, RunReport& report);
  // Writes the values of the next timed launch.
  absl::Status Refill(Slot slot, SampleRequest::Values values);

  std::unique_ptr<Device> device_;
  std::array<LoadedKernel, 2> kernels_;  // by Slot
  std::array<bool, 2> was_called_{};
  std::vector<StagedArgument> staged_;
  std::vector<std::unique_ptr<Memory>> memories_;  // by argument; kept from case to case
  std::array<std::unique_ptr<Memory>, 2> copy_ends_;
  std::vector<Argument> placed_;
  std::array<std::unique_ptr<Launch>, 2> timed_launches_;  // by Slot; bound to `placed_`
  // Kept if it fails: releasing what a stuck launch holds could wait for ever.
  std::unique_ptr<Launch> guarded_launch_;
  std::vector<std::string> last_outputs_;
  std::string read_back_;
  bool changed_float_mode_ = false;  // by a library, since the last report
  Random mixtures_{0};
};

}  // namespace kernelgraph::kernels
