// A device in a child process. A device fault ruins a CUDA context, and CPU drivers run kernels in
// the caller's address space, so neither a driver nor a user's code is ever loaded into this one.
#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kernels/sandbox/confined.h"
#include "kernels/sandbox/messages.h"

namespace kernelgraph::kernels {

// Use it from one thread, which has to outlive it: the child ends with the thread that started it.
//
// Any error ends the child. Load() or Stage() then starts another, and loads into it what had been loaded.
// Only Run(), Sample() and TearDown() return errors for which IsKernelFault() holds.
class Sandbox {
 public:
  // Returns while the child is still opening its device.
  static absl::StatusOr<std::unique_ptr<Sandbox>> Start(SandboxOptions options);
  ~Sandbox();

  absl::StatusOr<DeviceInfo> Describe();
  absl::StatusOr<LoadReport> Load(const LoadRequest& request);
  absl::Status Stage(const StageRequest& request);
  // The report's indices and sizes have been checked against what was staged.
  absl::StatusOr<RunReport> Run(const RunRequest& request);
  absl::StatusOr<SampleReport> Sample(const SampleRequest& request);
  absl::StatusOr<absl::Duration> TimeCopy(uint64_t bytes);
  absl::StatusOr<int> OtherProcesses();
  absl::StatusOr<std::string> LibraryWithKernels();
  // Calls the library's teardown, and gives whether there was one to call. The child is then of no more use.
  absl::StatusOr<bool> TearDown(Slot slot, absl::Duration deadline);

  bool is_running() const { return child_ != nullptr; }
  const SandboxOptions& options() const { return options_; }
  // Ends the child. Later ones load these libraries before any other.
  void Preload(std::span<const std::string> libraries);
  // Ends the child, and so frees the device. Gives its status as waitpid() does.
  int Stop();

 private:
  struct StagedShape {
    std::string name;
    uint64_t length;
    uint64_t output_bytes;
  };

  // A library's first call in a process may load modules, compile PTX, make handles and tune.
  struct FirstCall {
    absl::Duration slack;
    bool is_done = false;  // in this child
  };

  explicit Sandbox(SandboxOptions options) : options_(std::move(options)) {}

  bool OutputsFit(const std::vector<std::string>& outputs) const;
  absl::Status Spawn();
  absl::Status Restart();
  template <typename Message>
  absl::StatusOr<typename Message::Reply> Call(const Message& request, absl::Duration timeout);
  template <typename Message>
  absl::StatusOr<typename Message::Reply> CallWithoutLaunch(const Message& request);
  template <typename Message>
  absl::StatusOr<typename Message::Reply> CallWithLaunch(Message request, Slot slot);
  absl::Status ExplainSignal(const SignalReport& report) const;
  absl::Status ExplainDeath(int outcome) const;

  SandboxOptions options_;
  std::unique_ptr<ConfinedChild> child_;  // null after an error
  std::string end_of_log_;                // of the child before
  std::vector<LoadRequest> loaded_;
  std::map<Slot, FirstCall> first_calls_;
  std::vector<StagedShape> staged_;
  bool has_outputs_ = false;  // of the staged arguments
};

}  // namespace kernelgraph::kernels
