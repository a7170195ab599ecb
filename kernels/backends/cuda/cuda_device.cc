#include "kernels/backends/cuda/cuda_device.h"

#include <re2/re2.h>

#include <future>

#include "base/environment.h"
#include "base/files.h"
#include "base/strings.h"
#include "kernels/backends/cuda/compiler.h"
#include "kernels/backends/cuda/cuda_launch.h"
#include "kernels/backends/cuda/cuda_memory.h"
#include "kernels/backends/cuda/nvml.h"
#include "kernels/backends/cuda/targets.h"
#include "kernels/backends/cuda/toolkit.h"
#include "kernels/signature/symbol.h"

namespace kernelgraph::kernels {
namespace {

constexpr size_t kMaxImageBytes = size_t{256} << 20;

// Null if the image is at fault or is for another device, which `report` then says.
absl::StatusOr<CudaOwned<CUmodule>> LoadModule(const std::string& image, const std::string& architecture,
                                               LoadReport& report) {
  const std::optional<CudaTarget> target = TargetOfImage(image);
  const auto refuse = [&] {
    report.outcome = LoadReport::Outcome::kNeedsOtherDevice;
    report.log = fmt::format("the device is {}, and the code is for {}", architecture,
                             target ? target->name() : "others");
    return nullptr;
  };
  // The driver would call such PTX invalid.
  if (target && !target->RunsOn(CudaArchitectureNumber(architecture).value_or(0))) return refuse();

  std::array<char, 8192> buffer{};
  std::array<CUjit_option, 2> options = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the API passes a number in place of a pointer.
  std::array<void*, 2> values = {buffer.data(), reinterpret_cast<void*>(buffer.size() - 1)};
  CUmodule module = nullptr;
  const CUresult result =
      Cuda().cuModuleLoadDataEx(&module, image.c_str(), options.size(), options.data(), values.data());
  if (result == CUDA_SUCCESS) return CudaOwned<CUmodule>(module);
  if (result == CUDA_ERROR_NO_BINARY_FOR_GPU) return refuse();
  absl::Status status = CudaStatus(result, "cuModuleLoadDataEx");
  const bool is_invalid = result == CUDA_ERROR_INVALID_PTX || result == CUDA_ERROR_INVALID_IMAGE;
  if (!is_invalid && result != CUDA_ERROR_UNSUPPORTED_PTX_VERSION) return status;
  report.log = fmt::format("{}\n{}", MessageOf(status), buffer.data());
  // No compiler writes a cubin that is wrong in itself.
  const bool is_too_new =
      !is_invalid || (target && !target->is_ptx) || RE2::PartialMatch(report.log, "Unsupported .version");
  if (is_too_new || !report.compiler.empty()) {
    return Error(absl::StatusCode::kUnimplemented, "the driver refuses what {} made; is it older? {}",
                 report.compiler.empty() ? "the compiler" : report.compiler, Trim(report.log));
  }
  report.outcome = LoadReport::Outcome::kCompileError;
  return nullptr;
}

std::string WithoutSpaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

// By its symbol, or else by the C++ name of exactly one function. Null if there is none.
absl::StatusOr<CUfunction> FindFunction(CUmodule module, const std::string& name) {
  CUfunction found = nullptr;
  const CUresult result = Cuda().cuModuleGetFunction(&found, module, name.c_str());
  if (result != CUDA_ERROR_NOT_FOUND) {
    KG_RETURN_IF_ERROR(CudaStatus(result, "cuModuleGetFunction"));
    return found;
  }
  unsigned count = 0;
  KG_CUDA(cuModuleGetFunctionCount, &count, module);
  std::vector<CUfunction> functions(count);
  if (count > 0) KG_CUDA(cuModuleEnumerateFunctions, functions.data(), count, module);
  std::vector<std::string> symbols;
  for (CUfunction function : functions) {
    const char* symbol = nullptr;
    KG_CUDA(cuFuncGetName, &symbol, function);
    // A template's name comes after its return type.
    const std::string plain = WithoutSpaces(Demangled(symbol));
    const std::string wanted = WithoutSpaces(name) + "(";
    if (plain.starts_with(name.ends_with('>') ? "void" + wanted : wanted)) symbols.emplace_back(symbol);
  }
  if (symbols.size() != 1) return nullptr;
  // An enumerated function may not be loaded yet; one that is asked for by name is.
  KG_CUDA(cuModuleGetFunction, &found, module, symbols[0].c_str());
  return found;
}

absl::StatusOr<Signature> ParameterSizes(CUfunction function) {
  Signature signature;
  while (true) {
    size_t offset = 0;
    size_t size = 0;
    const CUresult result = Cuda().cuFuncGetParamInfo(function, signature.size(), &offset, &size);
    if (result == CUDA_ERROR_INVALID_VALUE) return signature;  // past the last
    KG_RETURN_IF_ERROR(CudaStatus(result, "cuFuncGetParamInfo"));
    signature.push_back({.size_bytes = size});
  }
}

bool IsUnderMps(CUdevice device) {
  int enabled = 0;
  return Cuda().cuDeviceGetAttribute(&enabled, CU_DEVICE_ATTRIBUTE_MPS_ENABLED, device) == CUDA_SUCCESS &&
         enabled != 0;
}

class CudaDevice : public Device {
 public:
  CudaDevice(CUdevice device, TimedStream stream, DeviceInfo info, std::filesystem::path cache_folder,
             CudaCompiler compiler)
      : Device(std::move(info)),
        device_(device),
        stream_(std::move(stream)),
        cache_folder_(std::move(cache_folder)),
        compiler_(std::move(compiler)) {}

  absl::StatusOr<LoadedKernel> Load(const KernelSource& source) override {
    if (source.is_library) return LoadLibrary(source, std::bind_front(KernelOfLibrary, std::ref(stream_)));
    const bool is_prebuilt = IsPtxOrCubin(source.path);
    KG_ASSIGN_OR_RETURN(CudaImage image, is_prebuilt
                                             ? ReadImage(source)
                                             : compiler_.Compile(source, info().architecture, cache_folder_));
    LoadReport& report = image.report;
    if (report.outcome != LoadReport::Outcome::kLoaded) return LoadedKernel{report};
    KG_ASSIGN_OR_RETURN(CudaOwned<CUmodule> module, LoadModule(image.bytes, info().architecture, report));
    if (module == nullptr) return LoadedKernel{report};
    KG_ASSIGN_OR_RETURN(CUfunction function, FindFunction(module.get(), image.symbol));
    if (function == nullptr) return LoadedKernel{{LoadReport::Outcome::kNoEntryPoint}};
    if (is_prebuilt) {
      KG_ASSIGN_OR_RETURN(report.declared, ParameterSizes(function));
    }
    KG_CUDA(cuFuncGetAttribute, &report.registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function);
    return LoadedKernel{report, KernelOfModule(device_, stream_, std::move(module), function)};
  }

  absl::StatusOr<std::unique_ptr<Memory>> Allocate(size_t least_bytes) override {
    return info().guard_pages ? CudaMemory::Map(device_, least_bytes)
                              : CudaMemory::AllocatePlain(least_bytes);
  }

  absl::StatusOr<absl::Duration> Copy(Memory& from, Memory& to, size_t bytes) override {
    const auto enqueue = [&] {
      KG_CUDA(cuMemcpyDtoDAsync, static_cast<CudaMemory&>(to).address(),
              static_cast<CudaMemory&>(from).address(), bytes, stream_.get());
      return absl::OkStatus();
    };
    return stream_.Time(enqueue, absl::InfiniteDuration());
  }

  int OtherProcesses() override {
    // Other clients cannot be told from the server.
    if (IsUnderMps(device_)) return 1;
    CUuuid uuid{};
    if (Cuda().device_uuid == nullptr || Cuda().device_uuid(&uuid, device_) != CUDA_SUCCESS) return 0;
    return CountOtherProcesses({uuid.bytes, sizeof(uuid.bytes)});
  }

 private:
  static absl::StatusOr<CudaImage> ReadImage(const KernelSource& source) {
    KG_ASSIGN_OR_RETURN(std::string bytes, ReadFile(source.path, kMaxImageBytes));
    return CudaImage{.symbol = source.entry, .bytes = std::move(bytes)};
  }

  CUdevice device_;
  TimedStream stream_;

  std::filesystem::path cache_folder_;
  CudaCompiler compiler_;
};

// It loads nothing that could be launched.
class CudaCompilerAlone : public Device {
 public:
  CudaCompilerAlone(std::string_view architecture, std::filesystem::path cache_folder)
      : Device({.architecture = std::string(architecture)}), cache_folder_(std::move(cache_folder)) {}

  absl::StatusOr<LoadedKernel> Load(const KernelSource& source) override {
    if (source.is_library) return LoadLibrary(source, [](const LibraryFunction&) { return nullptr; });
    if (IsPtxOrCubin(source.path))
      return LoadedKernel{
          {LoadReport::Outcome::kNeedsOtherDevice, "only a GPU's driver can load PTX or a cubin"}};
    KG_ASSIGN_OR_RETURN(CudaImage image, compiler_.Compile(source, info().architecture, cache_folder_));
    return LoadedKernel{std::move(image.report)};
  }

  absl::StatusOr<std::unique_ptr<Memory>> Allocate(size_t /*least_bytes*/) override { return NoDevice(); }
  absl::StatusOr<absl::Duration> Copy(Memory& /*from*/, Memory& /*to*/, size_t /*bytes*/) override {
    return NoDevice();
  }

 private:
  static absl::Status NoDevice() { return absl::InternalError("a compiler has no memory"); }

  std::filesystem::path cache_folder_;
  CudaCompiler compiler_;
};

absl::StatusOr<DeviceInfo> DescribeCuda(CUdevice device, const std::filesystem::path& library) {
  std::array<char, 256> name{};
  int major = 0;
  int minor = 0;
  int api_version = 0;
  int maps_pages = 0;
  KG_CUDA(cuDeviceGetName, name.data(), name.size() - 1, device);
  KG_CUDA(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  KG_CUDA(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
  KG_CUDA(cuDeviceGetAttribute, &maps_pages, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, device);
  KG_CUDA(cuDriverGetVersion, &api_version);
  std::string driver = fmt::format("CUDA {}.{}", api_version / 1000, api_version % 1000 / 10);
  // The API tells only its own version, which many releases of the driver share.
  if (std::string release;
      RE2::PartialMatch(library.filename().string(), R"(\.so\.(\d+\.[\d.]+)$)", &release)) {
    driver = fmt::format("{} ({})", release, driver);
  }
  return DeviceInfo{.environment = {.device = name.data(), .driver = driver},
                    .architecture = fmt::format("sm_{}{}", major, minor),
                    .guard_pages = maps_pages != 0};
}

absl::StatusOr<TimedStream> TakeDevice(CUdevice device) {
  if (IsUnderMps(device)) {
    if (EnvironmentVariable("KERNELGRAPH_ALLOW_MPS") != "1") {
      return absl::FailedPreconditionError(
          "it is shared through MPS, where a kernel's fault ends every client's work; turn MPS off, or set "
          "KERNELGRAPH_ALLOW_MPS=1");
    }
    DistrustFaults();
  }
  // The context lasts as long as the process.
  CUcontext context = nullptr;
  KG_CUDA(cuDevicePrimaryCtxRetain, &context, device);
  KG_CUDA(cuCtxSetCurrent, context);
  return TimedStream::Create(context);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Device>> OpenCudaCompiler(std::string_view architecture,
                                                         const std::filesystem::path& cache_folder) {
  if (!OpenNvrtc().ok() && !FindNvcc())
    return absl::UnavailableError("neither nvcc nor NVRTC was found; set CUDA_HOME");
  return std::make_unique<CudaCompilerAlone>(architecture, cache_folder);
}

absl::StatusOr<std::unique_ptr<Device>> OpenCudaDevice(size_t index,
                                                       const std::filesystem::path& cache_folder) {
  // The driver takes a quarter of a second to start.
  std::future<CudaCompiler> found;
  KG_ASSIGN_OR_RETURN(const std::filesystem::path library, StartCuda([&] {
                        found = std::async(std::launch::async, [] { return CudaCompiler(); });
                      }));
  CUdevice device = 0;
  const CUresult result = Cuda().cuDeviceGet(&device, static_cast<int>(index));
  if (result == CUDA_ERROR_INVALID_DEVICE)
    return Error(absl::StatusCode::kUnavailable, "the driver has no GPU {}", index);
  if (result != CUDA_SUCCESS) return absl::InternalError(MessageOf(CudaStatus(result, "cuDeviceGet")));
  KG_ASSIGN_OR_RETURN(DeviceInfo info, DescribeCuda(device, library));
  KG_ASSIGN_OR_RETURN(TimedStream stream, TakeDevice(device));
  CudaCompiler compiler = found.get();
  info.environment.compiler = compiler.version();
  if (compiler.has_nvcc()) info.claims.emplace_back("nvcc");
  if (FindComputeSanitizer()) info.claims.emplace_back("compute-sanitizer");
  return std::make_unique<CudaDevice>(device, std::move(stream), std::move(info), cache_folder,
                                      std::move(compiler));
}

}  // namespace kernelgraph::kernels
