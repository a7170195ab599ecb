// Stands in for libcuda.so.1, so that the CUDA back end's own logic runs without a GPU. It follows the
// driver API's documentation, and so proves nothing about a real driver.
//
// Whatever is loaded, the one kernel is add_u8, beside the probe's own. An image that says "overrun" or
// "endless" has that fault. Variables named FAKE_CUDA_* say what kind of machine it is; see Setting().
#include <cuda.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#undef cuEventElapsedTime

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
// NOLINTBEGIN(bugprone-reserved-identifier): the names are those of cuda.h.
struct CUmod_st {
  std::string image;
};
struct CUevent_st {
  double milliseconds = 0;
};
struct CUgraph_st {
  std::vector<std::function<void()>> launches;
};
struct CUgraphExec_st : CUgraph_st {};

namespace {

constexpr size_t kPageBytes = size_t{2} << 20;
constexpr float kLaunchMilliseconds = 1e-3F;
constexpr const char* kSymbol = "_Z6add_u8PKhS0_Phj";

struct Pages {
  std::vector<uint8_t> bytes;
  bool accessible = false;
};

std::map<CUdeviceptr, Pages, std::greater<>> mapped;
CUdeviceptr next_address = kPageBytes;
CUresult sticky = CUDA_SUCCESS;
double clock_milliseconds = 0;
// A stream that is made non-blocking has a clock of its own.
double side_milliseconds = 0;
auto* const side_stream = reinterpret_cast<CUstream>(&side_milliseconds);
std::optional<CUgraph_st> capture;

int Setting(const std::string& name, int otherwise) {
  const char* const value = std::getenv(("FAKE_CUDA_" + name).c_str());
  return value != nullptr ? std::stoi(value) : otherwise;
}

CUresult ResultOf(const std::string& name) { return static_cast<CUresult>(Setting(name, CUDA_SUCCESS)); }

CUresult Require(bool condition) { return condition ? sticky : CUDA_ERROR_INVALID_VALUE; }

uint8_t* Resolve(CUdeviceptr address, size_t size) {
  const auto found = mapped.lower_bound(address);
  if (found == mapped.end() || !found->second.accessible) return nullptr;
  auto& [start, pages] = *found;
  return address + size <= start + pages.bytes.size() ? &pages.bytes[address - start] : nullptr;
}

CUresult CopyBytes(void* to, const void* from, size_t size) {
  if (to != nullptr && from != nullptr) std::memcpy(to, from, size);
  return Require(to != nullptr && from != nullptr);
}

bool IsProbesOwn(const CUmod_st& module) {
  return module.image.find("kernelgraph_delay") != std::string::npos;
}

void AddBytes(const std::string& image, std::array<CUdeviceptr, 3> buffers, size_t count, size_t threads,
              double* clock) {
  if (image.find("endless") != std::string::npos) sticky = CUDA_ERROR_NOT_READY;
  if (image.find("overrun") != std::string::npos && Resolve(buffers[0] + count, 1) == nullptr) {
    sticky = CUDA_ERROR_ILLEGAL_ADDRESS;
  }
  const auto at = [&](size_t buffer) { return Resolve(buffers[buffer], count); };
  std::transform(at(0), at(0) + std::min(count, threads), at(1), at(2), std::plus<>());
  *clock += static_cast<float>(threads) * 1e-5F + kLaunchMilliseconds;
}

template <typename Target, typename Value>
CUresult Give(Target* target, const Value& value) {
  *target = value;
  return CUDA_SUCCESS;
}

template <typename Object>
CUresult Destroy(Object* object) {
  delete object;
  return CUDA_SUCCESS;
}

}  // namespace

extern "C" {

#ifdef KERNELGRAPH_WITH_TOOLS
// launches/fake_driver_tools.cc has this, and the export tables.
CUresult LoadInjectedTool();
#else
CUresult LoadInjectedTool() { return CUDA_SUCCESS; }
// NVRTC asks for this.
CUresult cuGetExportTable(const void**, const CUuuid*) { return CUDA_ERROR_NOT_SUPPORTED; }
#endif
CUresult cuInit(unsigned flags) {
  return flags != 0 ? CUDA_ERROR_INVALID_VALUE : std::max(ResultOf("INIT"), LoadInjectedTool());
}
CUresult cuDriverGetVersion(int* version) { return Give(version, 13000); }
CUresult cuGetErrorName(CUresult result, const char** name) {
  static std::string text;
  text = "fake error " + std::to_string(result);
  return Give(name, text.c_str());
}
CUresult cuDeviceGet(CUdevice* device, int index) {
  return index < Setting("DEVICES", 1) ? Give(device, index) : CUDA_ERROR_INVALID_DEVICE;
}
CUresult cuDeviceGetName(char* name, int, CUdevice device) {
  return device == 0 ? CopyBytes(name, "Fake", 5) : CopyBytes(name, "Other", 6);
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
  static std::map<CUdevice_attribute, int> values = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, Setting("SM", 90) / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, Setting("SM", 90) % 10},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, INT32_MAX},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 65535},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 65535},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 232448},
      {CU_DEVICE_ATTRIBUTE_MPS_ENABLED, Setting("MPS", 0)},
      {CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, Setting("MAPS_PAGES", 1)}};
  return Give(value, values[which]);
}
CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice) {
  return CopyBytes(uuid, "0123456789abcde\xff", sizeof(*uuid));
}
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  *context = nullptr;
  return ResultOf("RETAIN_" + std::to_string(device));
}
CUresult cuCtxSetCurrent(CUcontext) { return sticky; }
CUresult cuCtxSynchronize() {
  clock_milliseconds = side_milliseconds = std::max(clock_milliseconds, side_milliseconds);
  return sticky;
}
#ifndef KERNELGRAPH_CUDA_12_4
CUresult cuCtxRecordEvent(CUcontext, CUevent event) {
  return Give(&event->milliseconds, std::max(clock_milliseconds, side_milliseconds));
}
CUresult cuCtxWaitEvent(CUcontext, CUevent event) {
  for (double* clock : {&clock_milliseconds, &side_milliseconds})
    *clock = std::max(*clock, event->milliseconds);
  return sticky;
}
#endif

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned, CUjit_option*, void**) {
  const std::string text = static_cast<const char*>(image);
  if (ResultOf("LOAD") != CUDA_SUCCESS) return ResultOf("LOAD");
  return text.starts_with("invalid") ? CUDA_ERROR_INVALID_PTX : Give(module, new CUmod_st{text});
}
CUresult cuModuleUnload(CUmodule module) { return Destroy(module); }
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return std::strcmp(name, kSymbol) == 0 || IsProbesOwn(*module)
             ? Give(function, reinterpret_cast<CUfunction>(module))
             : CUDA_ERROR_NOT_FOUND;
}
CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule) { return Give(count, 1U); }
CUresult cuModuleEnumerateFunctions(CUfunction* functions, unsigned, CUmodule module) {
  return cuModuleGetFunction(functions, module, kSymbol);
}
CUresult cuFuncGetName(const char** name, CUfunction) { return Give(name, kSymbol); }
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction) {
  if (which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) return Give(value, 512);
  return Give(value, which == CU_FUNC_ATTRIBUTE_NUM_REGS ? 12 : 0);
}
CUresult cuFuncSetAttribute(CUfunction, CUfunction_attribute, int) { return sticky; }
CUresult cuFuncGetParamInfo(CUfunction, size_t index, size_t* offset, size_t* size) {
  *offset = 8 * index;
  *size = index < 3 ? 8 : 4;
  return Require(index < 4);
}

CUresult cuMemGetAllocationGranularity(size_t* bytes, const CUmemAllocationProp*,
                                       CUmemAllocationGranularity_flags) {
  return Setting("MAPS_PAGES", 1) != 0 ? Give(bytes, kPageBytes) : CUDA_ERROR_NOT_SUPPORTED;
}
CUresult cuMemAddressReserve(CUdeviceptr* address, size_t size, size_t, CUdeviceptr, unsigned long long) {
  *address = (next_address += size) - size;
  return Require(size % kPageBytes == 0);
}
CUresult cuMemAddressFree(CUdeviceptr, size_t) { return sticky; }
CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t size, const CUmemAllocationProp*,
                     unsigned long long) {
  *handle = size;
  return Require(size > 0 && size % kPageBytes == 0);
}
CUresult cuMemRelease(CUmemGenericAllocationHandle) { return sticky; }
CUresult cuMemMap(CUdeviceptr address, size_t size, size_t, CUmemGenericAllocationHandle handle,
                  unsigned long long) {
  mapped[address].bytes.resize(size);
  return Require(address % kPageBytes == 0 && size == handle);
}
CUresult cuMemUnmap(CUdeviceptr address, size_t) { return Require(mapped.erase(address) == 1); }
CUresult cuMemSetAccess(CUdeviceptr address, size_t, const CUmemAccessDesc* access, size_t) {
  return Give(&mapped.at(address).accessible, access->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
}
CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  *address = (next_address += size) - size;
  return Give(&mapped[*address], Pages{std::vector<uint8_t>(size), true});
}
CUresult cuMemFree(CUdeviceptr address) { return Require(mapped.erase(address) == 1); }
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t size) {
  return CopyBytes(Resolve(to, size), from, size);
}
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t size) {
  return CopyBytes(to, Resolve(from, size), size);
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream) {
  return CopyBytes(Resolve(to, size), Resolve(from, size), size);
}

CUresult cuLaunchKernel(CUfunction function, unsigned groups, unsigned, unsigned, unsigned group_size,
                        unsigned, unsigned, unsigned, CUstream stream, void** arguments, void**) {
  const auto buffer = [&](size_t index) { return *static_cast<CUdeviceptr*>(arguments[index]); };
  const CUmod_st& module = *reinterpret_cast<CUmodule>(function);
  std::function<void()> launch = [] { clock_milliseconds += kLaunchMilliseconds; };
  if (!IsProbesOwn(module)) {
    launch = std::bind_front(AddBytes, module.image, std::array{buffer(0), buffer(1), buffer(2)},
                             *static_cast<uint32_t*>(arguments[3]), groups * group_size,
                             stream == side_stream ? &side_milliseconds : &clock_milliseconds);
  }
  if (capture) {
    capture->launches.emplace_back(launch);
  } else {
    launch();
  }
  return groups * group_size > 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments, void** extra) {
  for (const CUlaunchAttribute& attribute : std::span(config->attrs, config->numAttrs)) {
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION &&
        config->gridDimX % attribute.value.clusterDim.x != 0)
      return CUDA_ERROR_INVALID_CLUSTER_SIZE;
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && config->gridDimX > 132)
      return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
  }
  return cuLaunchKernel(function, config->gridDimX, config->gridDimY, config->gridDimZ, config->blockDimX,
                        config->blockDimY, config->blockDimZ, config->sharedMemBytes, config->hStream,
                        arguments, extra);
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return Give(stream, flags == CU_STREAM_NON_BLOCKING ? side_stream : nullptr);
}
CUresult cuStreamDestroy(CUstream) { return sticky; }
CUresult cuStreamSynchronize(CUstream) { return Require(!capture); }
CUresult cuStreamBeginCapture(CUstream, CUstreamCaptureMode) { return Give(&capture, CUgraph_st()); }
CUresult cuStreamEndCapture(CUstream, CUgraph* graph) {
  *graph = new CUgraph_st(capture.value());
  return Give(&capture, std::nullopt);
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec* instance, CUgraph graph, unsigned long long) {
  return Give(instance, new CUgraphExec_st{*graph});
}
CUresult cuGraphLaunch(CUgraphExec instance, CUstream) {
  for (const auto& launch : instance->launches) launch();
  return CUDA_SUCCESS;
}
CUresult cuGraphDestroy(CUgraph graph) { return Destroy(graph); }
CUresult cuGraphExecDestroy(CUgraphExec instance) { return Destroy(instance); }

CUresult cuEventCreate(CUevent* event, unsigned) { return Give(event, new CUevent_st); }
CUresult cuEventDestroy(CUevent event) { return Destroy(event); }
CUresult cuEventRecord(CUevent event, CUstream) { return Give(&event->milliseconds, clock_milliseconds); }
CUresult cuEventQuery(CUevent) { return sticky; }
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return Give(milliseconds, static_cast<float>(end->milliseconds - start->milliseconds));
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
