// The CUDA driver calls that the back end makes, loaded at run time.
#pragma once

#include <absl/status/status.h>
#include <cuda.h>

#include <functional>
#include <memory>
#include <type_traits>

#include "base/shared_library.h"
#include "base/status.h"

// The headers of CUDA 12.8 and later name a version that older drivers lack. Every driver has the
// first one, whose parameters are the same.
#undef cuEventElapsedTime
// NOLINTNEXTLINE(readability-identifier-naming,readability-redundant-declaration)
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end);

namespace kernelgraph::kernels {

// clang-format off
#define KG_CUDA_FUNCTIONS(ENTRY)                                                                            \
  ENTRY(cuInit) ENTRY(cuDriverGetVersion) ENTRY(cuGetErrorName) ENTRY(cuDeviceGet) ENTRY(cuDeviceGetName)   \
  ENTRY(cuDeviceGetAttribute) ENTRY(cuDevicePrimaryCtxRetain) ENTRY(cuCtxSetCurrent) ENTRY(cuCtxSynchronize) \
  ENTRY(cuModuleLoadDataEx) ENTRY(cuModuleUnload) ENTRY(cuModuleGetFunction)                                \
  ENTRY(cuModuleGetFunctionCount) ENTRY(cuModuleEnumerateFunctions) ENTRY(cuFuncGetName)                    \
  ENTRY(cuFuncGetAttribute) ENTRY(cuFuncSetAttribute) ENTRY(cuFuncGetParamInfo) ENTRY(cuLaunchKernel)       \
  ENTRY(cuMemGetAllocationGranularity) ENTRY(cuMemAddressReserve) ENTRY(cuMemAddressFree)                   \
  ENTRY(cuMemCreate) ENTRY(cuMemRelease) ENTRY(cuMemMap) ENTRY(cuMemUnmap) ENTRY(cuMemSetAccess)            \
  ENTRY(cuMemcpyHtoD) ENTRY(cuMemcpyDtoH) ENTRY(cuMemcpyDtoDAsync) ENTRY(cuStreamCreate)                    \
  ENTRY(cuStreamDestroy) ENTRY(cuStreamSynchronize) ENTRY(cuStreamBeginCapture) ENTRY(cuStreamEndCapture)   \
  ENTRY(cuGraphInstantiateWithFlags) ENTRY(cuGraphLaunch) ENTRY(cuGraphDestroy) ENTRY(cuGraphExecDestroy)   \
  ENTRY(cuEventCreate) ENTRY(cuEventDestroy) ENTRY(cuEventRecord) ENTRY(cuEventQuery)                       \
  ENTRY(cuEventElapsedTime) ENTRY(cuMemAlloc) ENTRY(cuMemFree) ENTRY(cuLaunchKernelEx)
// clang-format on

struct CudaApi {
  KG_CUDA_FUNCTIONS(KG_DECLARE_FUNCTION)

  // These may be null: cuCtxRecordEvent() and cuCtxWaitEvent() came with CUDA 12.5.
  CUresult (*record_context)(CUcontext, CUevent) = nullptr;
  CUresult (*make_context_wait)(CUcontext, CUevent) = nullptr;
  CUresult (*device_uuid)(CUuuid*, CUdevice) = nullptr;
};

// Loads and starts the driver, and gives the path of its library, whose name ends in its version.
// Unavailable only if this machine has no driver or no GPU. `on_found` is called before the slow part.
absl::StatusOr<std::filesystem::path> StartCuda(const std::function<void()>& on_found);
// Under MPS, a fault of one client is reported to all. After this, none is blamed on the kernel.
void DistrustFaults();
// Only after StartCuda() has succeeded.
const CudaApi& Cuda();

// Names the call and the result in its error. A fault of the device, which any call after a launch
// may be the first to report, gets the code that blames the kernel.
absl::Status CudaStatus(CUresult result, std::string_view call);

#define KG_CUDA(function, ...) KG_RETURN_IF_ERROR(CudaStatus(Cuda().function(__VA_ARGS__), #function))

struct CudaRelease {
  void operator()(CUmodule module) const { Cuda().cuModuleUnload(module); }
  void operator()(CUstream stream) const { Cuda().cuStreamDestroy(stream); }
  void operator()(CUevent event) const { Cuda().cuEventDestroy(event); }
  void operator()(CUgraph graph) const { Cuda().cuGraphDestroy(graph); }
  void operator()(CUgraphExec graph) const { Cuda().cuGraphExecDestroy(graph); }
};

template <typename Handle>
using CudaOwned = std::unique_ptr<std::remove_pointer_t<Handle>, CudaRelease>;

}  // namespace kernelgraph::kernels
