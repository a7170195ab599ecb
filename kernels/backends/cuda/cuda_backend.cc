#include "kernels/backends/cuda/cuda_backend.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/strings.h"
#include "kernels/backends/cuda/cuda_device.h"
#include "kernels/backends/cuda/targets.h"
#include "kernels/backends/cuda/toolkit.h"
#include "kernels/backends/shared/compile_cache.h"

namespace kernelgraph::kernels {
namespace {

// In CUDA C++, and in PTX.
constexpr std::string_view kCudaSharingWords =
    R"(__shared__|__sync(threads|warp)|__barrier_sync|cooperative_groups|\. ?shared\b|\bm?bar(rier)? ?\.)";

// Without the marks that start each line.
std::string FirstReport(std::string_view log) {
  constexpr size_t kShownLines = 6;
  std::vector<std::string_view> lines;
  for (std::string_view line : Split(log, '\n')) {
    line = Trim(line.substr(std::min(line.find_first_not_of('='), line.size())));
    if ((line.empty() && !lines.empty()) || lines.size() == kShownLines) break;
    if (!line.empty() && line != "COMPUTE-SANITIZER") lines.push_back(line);
  }
  return Join(lines, "\n");
}

SanitizerLog ReadSanitizerLog(FindingKind kind, const std::string& log) {
  // The tools count their own troubles among the errors, and those are no fault of the kernel's. A report
  // that names a thread is, unless it is a warning.
  static const RE2 accusation(
      R"(=== (Invalid __\w+__ |Out-of-range |Misaligned |Stack overflow|Barrier error|Warpgroup MMA sequence error|)"
      R"(Malloc/Free error|(Error|Warning|ERROR|WARNING): (Race reported|(\([\w ]+\) )?Potential \w+ hazard)|)"
      R"((Illegal|Invalid|Uninitialized|Cluster|Hardware|Trace/breakpoint)\b.*\n=+ +at .*\n=+ +by thread))");
  // Any other line may say that something went unchecked.
  static const RE2 clean(
      R"((=+( COMPUTE-SANITIZER)? *\n)*=+ )"
      R"((ERROR SUMMARY: 0 errors|RACECHECK SUMMARY: 0 hazards displayed \(0 errors, 0 warnings\))\s*)");
  // What it reports after this may be wrong either way.
  if (const size_t overflow = log.find("overflow of tracked cuda::barrier"); overflow != std::string::npos)
    return {.first_report = FirstReport(log.substr(log.rfind('\n', overflow) + 1)),
            .options_to_add = {"--num-cuda-barriers", "4096"}};
  return {.accusation = RE2::PartialMatch(log, accusation) ? std::optional(kind) : std::nullopt,
          .is_clean = RE2::FullMatch(log, clean),
          .first_report = FirstReport(log)};
}

// One tool of compute-sanitizer, whose reports are findings of one kind.
Sanitizer ComputeSanitizer(std::string_view tool, FindingKind kind) {
  const auto launcher = [tool](const std::filesystem::path& log) {
    std::vector<std::string> command = {FindComputeSanitizer().value_or("compute-sanitizer"), "--tool",
                                        std::string(tool), "--log-file", log};
    // The back end asks the driver some questions whose answer is an error.
    command.insert(command.end(),
                   {"--report-api-errors", "no", "--show-backtrace", "no", "--print-limit", "10"});
    return command;
  };
  const auto read_log = [kind](const std::string& log, const WrittenKernel& /*kernel*/) {
    return ReadSanitizerLog(kind, log);
  };
  return {tool, "compute-sanitizer", launcher, {"-lineinfo"}, read_log};
}

std::vector<FeatureCheck> CudaChecks() {
  using Check = FeatureCheck;
  constexpr std::string_view kInstallHeaders = "install the CUDA toolkit's headers, and set CUDA_HOME";
  return {
      {"float64", Check::Always{"the CUDA Math API, on double precision"}},
      {"float16", Check::Since{53}, "half arithmetic needs sm_53 or later",
       "convert to float, and compute in that"},
      {"bfloat16", Check::Since{80}, "native bfloat16 arithmetic needs sm_80 or later",
       "convert to float, and compute in that"},
      {"tensor-cores", Check::Since{70}, "tensor core instructions need sm_70 or later",
       "use a newer device"},
      {"float32-denormals",
       Check::DenormalProduct("__global__ void trial(const float* x, float* y) { y[0] = x[0] * x[1]; }"),
       Check::kFlushes, Check::kOtherDriver},
      {"float16-narrowing", Check::NarrowedProduct(R"(
       #include <cuda_fp16.h>
       __global__ void trial(const float* x, __half* y) { y[0] = __float2half_rn(x[0] * x[1]); })"),
       Check::kFusesNarrowing, "allow one ulp of half in the tolerance"},
      {"correctly-rounded-divide-sqrt", Check::Always{"nvrtc.h, on --prec-div and --prec-sqrt"}},
      {"nvrtc", Check::Compiles{"__global__ void trial() {}"}, "NVRTC cannot compile for this device",
       "install a CUDA toolkit that knows it, or give PTX or a cubin"},
      {"cuda-fp16-header", Check::Compiles{"#include <cuda_fp16.h>\n__global__ void trial(__half*) {}"},
       "NVRTC cannot compile cuda_fp16.h", kInstallHeaders},
      {"cuda-bf16-header",
       Check::Compiles{"#include <cuda_bf16.h>\n__global__ void trial(__nv_bfloat16*) {}"},
       "NVRTC cannot compile cuda_bf16.h", kInstallHeaders},
      {"nvcc", Check::Claimed{"nvcc", CapabilityKind::kHostToolchain},
       "host code, the standard library and nvcc's macros need nvcc, and none was found",
       "install the CUDA toolkit and set CUDA_HOME, or give a built `library`, PTX or a cubin"},
      {"compute-sanitizer", Check::Claimed{"compute-sanitizer", CapabilityKind::kHostToolchain},
       "compute-sanitizer was not found", "install it with the CUDA toolkit and set CUDA_HOME"},
  };
}

std::set<std::string_view> CudaNeeds(const WrittenKernel& kernel) {
  // Trials compile for the device's own architecture, which says nothing about another.
  if (IsPtxOrCubin(kernel.path) || std::ranges::any_of(kernel.options, NamesArchitecture)) return {};
  std::set<std::string_view> needs = {"nvrtc"};
  // Nor do they know of headers that the kernel brings, or finds in a folder of the host's.
  if (std::ranges::any_of(kernel.options, NamesHostPath)) return needs;
  const auto needs_from_toolkit = [&](ElementType type, std::string_view header) {
    const auto has_type = [&](const SignatureParameter& each) { return each.type.element() == type; };
    const auto mentions = [&](const auto& file) {
      return file.second.find(header) != std::string_view::npos;
    };
    const auto is_header = [&](const auto& file) { return file.first.ends_with(header); };
    return std::ranges::any_of(kernel.parameters, has_type) && std::ranges::any_of(kernel.files, mentions) &&
           std::ranges::none_of(kernel.files, is_header);
  };
  if (needs_from_toolkit(ElementType::kHalf, "cuda_fp16.h")) needs.insert("cuda-fp16-header");
  if (needs_from_toolkit(ElementType::kBfloat16, "cuda_bf16.h")) needs.insert("cuda-bf16-header");
  return needs;
}

// The manifest's names of these types are not CUDA's, or not always.
std::string WithCudaTypes(std::string arguments) {
  RE2::GlobalReplace(&arguments, R"((^|[^:\w])bfloat16\b)", R"(\1__nv_bfloat16)");
  RE2::GlobalReplace(&arguments, R"((^|[^:\w])half\b)", R"(\1__half)");
  return arguments;
}

}  // namespace

#ifndef KERNELGRAPH_WITH_CUDA
absl::StatusOr<std::unique_ptr<Device>> OpenCudaDevice(size_t /*index*/,
                                                       const std::filesystem::path& /*cache_folder*/) {
  return absl::UnavailableError("this program was built without the CUDA headers");
}

absl::StatusOr<std::unique_ptr<Device>> OpenCudaCompiler(std::string_view /*architecture*/,
                                                         const std::filesystem::path& cache_folder) {
  return OpenCudaDevice(0, cache_folder);
}
#endif

const BackendSpec& CudaBackend() {
  static const BackendSpec spec{
      .name = "cuda",
      .title = "CUDA",
      .is_default = true,
      .source_key = "cuda",
      .source_ending = ".cu",
      .takes_launch = true,
      .takes_libraries = true,
      .takes_python = true,
      .takes_tables = true,
      .joins_groups = true,
      .takes_architectures = true,
      .compilers = {"nvrtc", "nvcc"},
      .spell_template_arguments = WithCudaTypes,
      .open = OpenCudaDevice,
      .open_compiler = OpenCudaCompiler,
      .kept_variables =
          "CUDA_(HOME|PATH|VISIBLE_DEVICES|DEVICE_ORDER|MPS_PIPE_DIRECTORY)|"
          "KERNELGRAPH_(NVRTC|NVCC|SANITIZER|ALLOW_MPS)|NVCC_CCBIN",
      .has_streams = true,
      .has_separate_compiler = true,
      // An atomic sum of floats flushes whatever the options say.
      .flushing_words =
          R"(fast[_-]math|\bftz\b|\batomicAdd|\.approx\b|\b__(exp|log|pow|fdivide|sin|cos|tan)\w*f\b)",
      .checks = CudaChecks(),
      .why_not_elsewhere = "it belongs to CUDA",
      .remedy_elsewhere = FeatureCheck::kUseCuda,
      .needs_of = CudaNeeds,
      .sanitizers = {ComputeSanitizer("memcheck", FindingKind::kOutOfBounds),
                     ComputeSanitizer("racecheck", FindingKind::kRace),
                     ComputeSanitizer("synccheck", FindingKind::kRace)},
      .sharing_words = kCudaSharingWords};
  return spec;
}

}  // namespace kernelgraph::kernels
