#include "kernels/backends/cuda/cuda_launch.h"

#include <algorithm>

#include "kernels/backends/shared/packed_arguments.h"

namespace kernelgraph::kernels {
namespace {

using Enqueue = TimedStream::Enqueue;

// Ample for the host to enqueue a graph or a launch, and for one call of a wrapper that makes a few, with its
// join.
constexpr absl::Duration kDelayForLaunch = absl::Microseconds(100);
constexpr absl::Duration kDelayForCall = absl::Microseconds(40);

// Some launches in a row, kept as a graph from one sample to the next.
class RepeatedLaunch {
 public:
  RepeatedLaunch(TimedStream& stream, Enqueue once) : stream_(stream), once_(std::move(once)) {}

  absl::StatusOr<absl::Duration> Time(int repeats, absl::Duration deadline) {
    KG_RETURN_IF_ERROR(stream_.LoadOwnKernels());
    if (repeats > 1 && repeats != graph_repeats_) KG_RETURN_IF_ERROR(Capture(repeats));
    const Enqueue graph = [&] {
      return CudaStatus(Cuda().cuGraphLaunch(graph_.get(), stream_.get()), "cuGraphLaunch");
    };
    KG_RETURN_IF_ERROR(stream_.EnqueueDelay(kDelayForLaunch));
    return stream_.Time(repeats > 1 ? graph : once_, deadline);
  }

 private:
  absl::Status Capture(int repeats) {
    KG_CUDA(cuStreamBeginCapture, stream_.get(), CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    for (int i = 0; i < repeats; ++i) KG_RETURN_IF_ERROR(once_());
    CUgraph captured = nullptr;
    KG_CUDA(cuStreamEndCapture, stream_.get(), &captured);
    const CudaOwned<CUgraph> graph(captured);
    CUgraphExec instance = nullptr;
    KG_CUDA(cuGraphInstantiateWithFlags, &instance, graph.get(), 0);
    graph_.reset(instance);
    graph_repeats_ = repeats;
    return absl::OkStatus();
  }

  TimedStream& stream_;
  Enqueue once_;
  CudaOwned<CUgraphExec> graph_;
  int graph_repeats_ = 0;
};

absl::StatusOr<absl::Duration> TimeInTurn(const TimedStream& stream, const Enqueue& once, int repeats,
                                          absl::Duration deadline) {
  const auto all = [&] {
    for (int i = 0; i < repeats; ++i) KG_RETURN_IF_ERROR(once());
    return absl::OkStatus();
  };
  return stream.Time(all, deadline);
}

std::vector<CUlaunchAttribute> AttributesOf(const Geometry& geometry) {
  std::vector<CUlaunchAttribute> attributes;
  if (geometry.is_cooperative)
    attributes.push_back({.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value = {.cooperative = 1}});
  if (geometry.GroupsInCluster() > 0) {
    const auto along = [&](size_t axis) {
      return static_cast<unsigned>(std::max<uint64_t>(geometry.cluster[axis], 1));
    };
    attributes.push_back({.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                          .value = {.clusterDim = {along(0), along(1), along(2)}}});
  }
  return attributes;
}

class ModuleLaunch : public Launch {
 public:
  ModuleLaunch(TimedStream& stream, CUfunction function, std::span<const Argument> arguments,
               const Geometry& geometry)
      : stream_(stream), function_(function), geometry_(geometry), arguments_(arguments, nullptr) {}

  absl::StatusOr<absl::Duration> Run(int repeats, absl::Duration deadline) override {
    return TimeInTurn(
        stream_, [this] { return EnqueueOnce(); }, repeats, deadline);
  }

  absl::StatusOr<absl::Duration> Time(int repeats, absl::Duration deadline) override {
    return kernel_.Time(repeats, deadline);
  }

  absl::StatusOr<absl::Duration> TimeNothing(int repeats) override {
    return nothing_.Time(repeats, absl::InfiniteDuration());
  }

 private:
  absl::Status EnqueueOnce() {
    const auto grid = [&](size_t axis) { return static_cast<unsigned>(geometry_.groups[axis]); };
    const auto block = [&](size_t axis) { return static_cast<unsigned>(geometry_.group_size[axis]); };
    const auto shared_bytes = static_cast<unsigned>(geometry_.shared_bytes);
    std::vector<CUlaunchAttribute> attributes = AttributesOf(geometry_);
    if (attributes.empty()) {
      KG_CUDA(cuLaunchKernel, function_, grid(0), grid(1), grid(2), block(0), block(1), block(2),
              shared_bytes, stream_.get(), arguments_.pointers(), nullptr);
      return absl::OkStatus();
    }
    const CUlaunchConfig config{
        grid(0),  grid(1),      grid(2),       block(0),          block(1),
        block(2), shared_bytes, stream_.get(), attributes.data(), static_cast<unsigned>(attributes.size())};
    KG_CUDA(cuLaunchKernelEx, &config, function_, arguments_.pointers(), nullptr);
    return absl::OkStatus();
  }

  TimedStream& stream_;
  CUfunction function_;
  Geometry geometry_;
  PackedArguments arguments_;
  RepeatedLaunch kernel_{stream_, [this] { return EnqueueOnce(); }};
  RepeatedLaunch nothing_{stream_, [this] { return stream_.EnqueueEmptyKernel(); }};
};

class WrapperLaunch : public Launch {
 public:
  WrapperLaunch(TimedStream& stream, const LibraryFunction& function, std::span<const Argument> arguments)
      : stream_(stream), function_(function), arguments_(arguments, stream.get()) {}

  absl::StatusOr<absl::Duration> Run(int repeats, absl::Duration deadline) override {
    KG_ASSIGN_OR_RETURN(const absl::Duration time,
                        TimeInTurn(
                            stream_, [this] { return Call(); }, repeats, deadline));
    // It may have streams of its own.
    KG_RETURN_IF_ERROR(CudaStatus(Cuda().cuCtxSynchronize(), "cuCtxSynchronize"));
    return time;
  }

  absl::StatusOr<absl::Duration> Time(int repeats, absl::Duration deadline) override {
    return TimeOnAllStreams([this] { return Call(); }, repeats, deadline);
  }

  absl::StatusOr<absl::Duration> TimeNothing(int repeats) override {
    return TimeOnAllStreams([this] { return stream_.EnqueueEmptyKernel(); }, repeats,
                            absl::InfiniteDuration());
  }

  bool CallsHostCode() const override { return true; }

 private:
  absl::Status Call() {
    function_.call(arguments_.pointers());
    return absl::OkStatus();
  }

  // Work on a stream of the library's own can neither start during the delay, nor outlast its call.
  absl::StatusOr<absl::Duration> TimeOnAllStreams(const Enqueue& once, int repeats, absl::Duration deadline) {
    KG_RETURN_IF_ERROR(stream_.LoadOwnKernels());
    if (TimedStream::JoinsOnDevice())
      KG_RETURN_IF_ERROR(stream_.EnqueueDelay(kDelayForLaunch + repeats * kDelayForCall));
    KG_RETURN_IF_ERROR(stream_.JoinOtherStreams());
    const auto joined = [&] {
      KG_RETURN_IF_ERROR(once());
      return stream_.JoinOtherStreams();
    };
    return TimeInTurn(stream_, joined, repeats, deadline);
  }

  TimedStream& stream_;
  const LibraryFunction& function_;
  PackedArguments arguments_;
};

absl::Status CheckLimit(CUdevice device, int attribute, uint64_t wanted, std::string_view what) {
  int limit = 0;
  KG_CUDA(cuDeviceGetAttribute, &limit, static_cast<CUdevice_attribute>(attribute), device);
  if (wanted <= static_cast<uint64_t>(limit)) return absl::OkStatus();
  return FailedPrecondition("the launch has {} {}, and the device allows {}", wanted, what, limit);
}

// The driver would say only that a value is invalid.
absl::Status CheckLimits(CUdevice device, CUfunction function, const Geometry& geometry) {
  for (int axis = 0; axis < 3; ++axis) {
    KG_RETURN_IF_ERROR(CheckLimit(device, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis, geometry.groups[axis],
                                  fmt::format("groups along {}", "xyz"[axis])));
    KG_RETURN_IF_ERROR(CheckLimit(device, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis,
                                  geometry.group_size[axis],
                                  fmt::format("items in a group along {}", "xyz"[axis])));
  }
  KG_RETURN_IF_ERROR(CheckLimit(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
                                geometry.shared_bytes, "bytes of shared memory"));
  int most_items = 0;
  KG_CUDA(cuFuncGetAttribute, &most_items, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
  if (geometry.ItemsInGroup() <= static_cast<uint64_t>(most_items)) return absl::OkStatus();
  return FailedPrecondition(
      "the launch has {} items in a group, and the kernel's registers or launch bounds allow {}",
      geometry.ItemsInGroup(), most_items);
}

}  // namespace

Kernel KernelOfModule(CUdevice device, TimedStream& stream, CudaOwned<CUmodule> module, CUfunction function) {
  // The function lasts as long as its module.
  return [device, &stream, function, module = std::shared_ptr<CUmod_st>(std::move(module))](
             std::span<const Argument> arguments,
             const Geometry& geometry) -> absl::StatusOr<std::unique_ptr<Launch>> {
    KG_RETURN_IF_ERROR(CheckLimits(device, function, geometry));
    // Past 48 KiB, static shared memory included, a function has to opt in.
    int allowed_bytes = 0;
    KG_CUDA(cuFuncGetAttribute, &allowed_bytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function);
    if (static_cast<int>(geometry.shared_bytes) > allowed_bytes) {
      KG_CUDA(cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
              static_cast<int>(geometry.shared_bytes));
    }
    constexpr uint64_t kLargestPortableCluster = 8;
    if (geometry.GroupsInCluster() > kLargestPortableCluster)
      KG_CUDA(cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
    return std::make_unique<ModuleLaunch>(stream, function, arguments, geometry);
  };
}

Kernel KernelOfLibrary(TimedStream& stream, LibraryFunction function) {
  return [&stream, function = std::move(function)](std::span<const Argument> arguments,
                                                   const Geometry& /*geometry*/) {
    return std::make_unique<WrapperLaunch>(stream, function, arguments);
  };
}

}  // namespace kernelgraph::kernels
