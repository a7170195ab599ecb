// Which kernels the processes of a command launch. docs/launches.md says how they are observed.
#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "kernels/backends/backends.h"

namespace kernelgraph::kernels {

struct LaunchCount {
  // As FunctionsOfSymbols() spells it: "ops::scale<half, 4>".
  std::string function;
  Backend backend;
  std::string device;  // the model, as the back end's device description names it
  uint64_t count;

  bool operator==(const LaunchCount&) const = default;
};

// Each back end is either in `observed` or in `why_not`. One of the latter may still have some launches.
struct ObservedLaunches {
  std::vector<LaunchCount> launches;         // sorted by function, back end and device
  std::set<Backend> observed;                // where silence means that there was no launch
  std::map<Backend, std::string> why_not;    // why launches could not be observed, or not all of them
  std::set<std::filesystem::path> programs;  // that used a driver, with their libraries
};

struct ObserverOptions {
  // The folder of the observers' libraries. By default it is found from where this program is.
  std::filesystem::path libraries;
};

// Observes one command, which has to be a child of this process.
class LaunchObserver {
 public:
  // Keeps its files in `scratch_folder`, which has to outlast it. What cannot be observed is no error.
  static absl::StatusOr<LaunchObserver> Create(const std::filesystem::path& scratch_folder,
                                               const ObserverOptions& options = {});

  // To set for the command. They keep what the user had set, such as other OPENCL_LAYERS.
  std::map<std::string, std::string> Variables() const;

  // For after the command has ended, however it ended. If no process used a back end, this opens its device
  // in a probe's child (sandbox/child.h), to learn whether a launch would have shown.
  ObservedLaunches Collect() const;

 private:
  struct State;

  explicit LaunchObserver(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace kernelgraph::kernels
