// What a worker does with one device, without the network. For one thread.
//
// With a lock file, a worker's own devices take turns too. A job that has waited 5 seconds for the lock goes
// back to the queue.
#pragma once

#include <functional>
#include <string>

#include "kernelgraph/v1/worker.pb.h"
#include "kernels/probe/probe.h"

namespace kernelgraph::server {

class JobRunner {
 public:
  // `options` name the device. Waiting for `lock_file` ends when `is_stopping`.
  JobRunner(kernels::ProbeOptions options, std::string lock_file, std::function<bool()> is_stopping)
      : options_(std::move(options)),
        lock_file_(std::move(lock_file)),
        is_stopping_(std::move(is_stopping)) {}

  // Probes the built-in kernels, and sets fault() if they do not pass. An error is the lock's.
  absl::Status ProveDevice();

  // After a crash or an error the device is proven again; if that fails, so did the machine and not
  // the kernel. The job is returned if the lock stays taken for a few seconds.
  v1::CompleteRequest Run(const v1::LeaseResponse& assignment);

  // Returns when the lock is free, or it is time to stop.
  void AwaitLock() const;

  // Why the device must take no more work; empty while it is sound.
  const std::string& fault() const { return fault_; }

 private:
  void RunBuiltins();
  void Probe(const v1::LeaseResponse& assignment, v1::CompleteRequest& outcome);

  kernels::ProbeOptions options_;
  std::string lock_file_;
  std::function<bool()> is_stopping_;
  std::string fault_;
};

}  // namespace kernelgraph::server
