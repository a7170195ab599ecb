// A layer of the OpenCL ICD loader (cl_loader_layers) that counts the kernels that a process enqueues.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <dlfcn.h>

#include <cstdlib>

#include "observers/launch_table.h"

namespace kernelgraph::observers {
namespace {

constexpr std::string_view kNoLayers = "a process used an OpenCL loader that does not support layers";
constexpr std::string_view kUsedCommandBuffer = "a process launched kernels from an OpenCL command buffer";

constinit LaunchTable table;
cl_icd_dispatch below;
cl_icd_dispatch layer;

// The answer of a clGet...Info() call. Empty if it fails.
class InfoText {
 public:
  template <typename Query, typename Object>
  InfoText(Query query, Object object, cl_uint what) {
    size_t bytes = 0;
    cl_int code = query(object, what, short_text_.size(), short_text_.data(), &bytes);
    if (code != CL_SUCCESS && query(object, what, 0, nullptr, &bytes) == CL_SUCCESS) {
      long_text_ = static_cast<char*>(std::malloc(bytes));
      if (long_text_ != nullptr) code = query(object, what, bytes, long_text_, nullptr);
    }
    const char* const text = long_text_ != nullptr ? long_text_ : short_text_.data();
    if (code == CL_SUCCESS) view_ = {text, strnlen(text, bytes)};
  }
  InfoText(const InfoText&) = delete;
  ~InfoText() { std::free(long_text_); }

  std::string_view view() const { return view_; }

 private:
  std::array<char, 256> short_text_;
  char* long_text_ = nullptr;
  std::string_view view_;
};

LaunchTable::Counter& CounterOf(cl_command_queue queue, cl_kernel kernel) {
  cl_device_id device = nullptr;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): the answer is a handle.
  below.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(device), &device, nullptr);
  const InfoText function(below.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
  const InfoText model(below.clGetDeviceInfo, device, CL_DEVICE_NAME);
  if (function.view().empty() || model.view().empty())
    return table.CounterOf(
        {LaunchTable::Kind::kGap, "the OpenCL driver did not name a kernel or its device"});
  return table.CounterOfLaunches(function.view(), model.view());
}

// Asking for the names takes a sixth as long as a launch on PoCL, so each thread remembers its counters. It
// forgets them at any release, after which a handle may stand for another object.
std::atomic<uint64_t> releases;

void CountLaunch(cl_command_queue queue, cl_kernel kernel) {
  struct Known {
    cl_command_queue queue;
    cl_kernel kernel;
    uint64_t releases;
    LaunchTable::Counter* counter;
  };
  static thread_local std::array<Known, 61> all_known;
  Known& known = all_known[(reinterpret_cast<uintptr_t>(queue) + reinterpret_cast<uintptr_t>(kernel)) %
                           all_known.size()];
  if (const uint64_t now = releases; known.queue != queue || known.kernel != kernel || known.releases != now)
    known = {queue, kernel, now, &CounterOf(queue, kernel)};
  ++*known.counter;
}

cl_int ReleaseKernel(cl_kernel kernel) {
  ++releases;
  return below.clReleaseKernel(kernel);
}

cl_int ReleaseQueue(cl_command_queue queue) {
  ++releases;
  return below.clReleaseCommandQueue(queue);
}

cl_int EnqueueRange(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t* offset,
                    const size_t* items, const size_t* group, cl_uint wait_count, const cl_event* waits,
                    cl_event* event) {
  const cl_int code =
      below.clEnqueueNDRangeKernel(queue, kernel, axes, offset, items, group, wait_count, waits, event);
  // Since OpenCL 2.1 an empty range succeeds, and runs nothing.
  if (code == CL_SUCCESS && items != nullptr && std::count(items, items + axes, size_t{0}) == 0)
    CountLaunch(queue, kernel);
  return code;
}

cl_int EnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count, const cl_event* waits,
                   cl_event* event) {
  const cl_int code = below.clEnqueueTask(queue, kernel, wait_count, waits, event);
  if (code == CL_SUCCESS) CountLaunch(queue, kernel);
  return code;
}

// The calls that fill a command buffer pass no layer, and their parameters differ between drafts of
// cl_khr_command_buffer. Those of the call that enqueues one do not.
using EnqueueBufferCall = cl_int (*)(cl_uint, cl_command_queue*, void*, cl_uint, const cl_event*, cl_event*);
std::atomic<void*> drivers_enqueue_buffer;

cl_int EnqueueBuffer(cl_uint queue_count, cl_command_queue* queues, void* buffer, cl_uint wait_count,
                     const cl_event* waits, cl_event* event) {
  table.NoteGap(kUsedCommandBuffer);
  return reinterpret_cast<EnqueueBufferCall>(drivers_enqueue_buffer.load())(queue_count, queues, buffer,
                                                                            wait_count, waits, event);
}

void* FindExtension(cl_platform_id platform, const char* name) {
  void* const found = below.clGetExtensionFunctionAddressForPlatform(platform, name);
  if (found == nullptr || std::strcmp(name, "clEnqueueCommandBufferKHR") != 0) return found;
  void* known = nullptr;
  if (drivers_enqueue_buffer.compare_exchange_strong(known, found) || known == found)
    return reinterpret_cast<void*>(EnqueueBuffer);
  table.NoteGap("a process may have used the command buffers of two OpenCL drivers");
  return found;
}

// ocl-icd cuts OPENCL_LAYERS at its first colon, in place, so a child would get this layer and not the
// user's.
void RestoreLayers() {
  const char* const whole = std::getenv(kLayersVariable);
  const char* const left = std::getenv("OPENCL_LAYERS");
  if (whole != nullptr && left != nullptr && std::string_view(whole).starts_with(left) &&
      whole[std::strlen(left)] == ':') {
    setenv("OPENCL_LAYERS", whole, 1);
  }
}

// Khronos's loader also opens this library as one of OCL_ICD_FILENAMES, finds no driver in it and goes on. So
// one without layers shows itself, even if it is linked statically. Start() takes the note back.
[[gnu::constructor]] void NoteLoader() {
  table.Open(std::getenv(kOpenClTableVariable));
  table.NoteGap(kNoLayers);
}

// A loader that was unloaded and loaded again would start this layer twice, as two loaders do.
void KeepLoader() {
  Dl_info loader;
  if (dladdr(reinterpret_cast<void*>(below.clGetPlatformIDs), &loader) != 0)
    dlopen(loader.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

// An older loader has fewer entries.
cl_int Start(const cl_icd_dispatch& target, cl_uint& entries) {
  constexpr size_t kNeededBytes =
      offsetof(cl_icd_dispatch, clGetExtensionFunctionAddressForPlatform) + sizeof(void*);
  const size_t bytes = std::min(entries * sizeof(void*), sizeof(cl_icd_dispatch));
  if (bytes < kNeededBytes) return CL_INVALID_VALUE;
  static std::atomic<bool> has_started;
  if (has_started.exchange(true)) {
    table.NoteGap("a process used two OpenCL loaders");
    return CL_INVALID_OPERATION;
  }
  entries = static_cast<cl_uint>(bytes / sizeof(void*));
  std::memcpy(&below, &target, bytes);
  layer = below;
  layer.clEnqueueNDRangeKernel = EnqueueRange;
  layer.clEnqueueTask = EnqueueTask;
  layer.clReleaseKernel = ReleaseKernel;
  layer.clReleaseCommandQueue = ReleaseQueue;
  layer.clGetExtensionFunctionAddressForPlatform = FindExtension;
  RestoreLayers();
  KeepLoader();
  table.NoteStart();
  --table.CounterOf({LaunchTable::Kind::kGap, kNoLayers});
  return CL_SUCCESS;
}

}  // namespace
}  // namespace kernelgraph::observers

// NOLINTBEGIN(readability-identifier-naming): the names are those of cl_layer.h.
[[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                                     void* param_value, size_t* param_value_size_ret) {
  constexpr cl_layer_api_version kVersion = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION || (param_value != nullptr && param_value_size < sizeof(kVersion)))
    return CL_INVALID_VALUE;
  if (param_value != nullptr) std::memcpy(param_value, &kVersion, sizeof(kVersion));
  if (param_value_size_ret != nullptr) *param_value_size_ret = sizeof(kVersion);
  return CL_SUCCESS;
}

[[gnu::visibility("default")]] cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                                                  cl_uint* num_entries_ret,
                                                  const cl_icd_dispatch** layer_dispatch_ret) {
  *num_entries_ret = num_entries;
  *layer_dispatch_ret = &kernelgraph::observers::layer;
  return kernelgraph::observers::Start(*target_dispatch, *num_entries_ret);
}
// NOLINTEND(readability-identifier-naming)
