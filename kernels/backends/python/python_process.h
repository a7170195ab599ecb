#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <memory>

#include "base/child_process.h"
#include "base/json.h"
#include "kernels/backends/python/python_device.h"

namespace kernelgraph::kernels {

// The process that imports and calls a kernel. It runs in the working folder, and shares our log.
class PythonProcess {
 public:
  static absl::StatusOr<std::unique_ptr<PythonProcess>> Start(const PythonDeviceOptions& options);
  PythonProcess(const PythonProcess&) = delete;
  ~PythonProcess();

  // Both are JSON. The errors are kRanPastDeadline, kCrashed if it ends, and FailedPrecondition for what it
  // says is not the kernel's fault.
  absl::StatusOr<std::unique_ptr<JsonDocument>> Ask(const std::string& request, absl::Duration deadline);

 private:
  PythonProcess(std::unique_ptr<ChildProcess> process, int channel)
      : process_(std::move(process)), channel_(channel) {}

  std::unique_ptr<ChildProcess> process_;
  int channel_;
};

}  // namespace kernelgraph::kernels
