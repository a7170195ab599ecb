#include "kernels/capability/feature.h"

#include <algorithm>

namespace kernelgraph::kernels {
namespace {

using Always = FeatureCheck::Always;
using Never = FeatureCheck::Never;
using Claimed = FeatureCheck::Claimed;
using Since = FeatureCheck::Since;
using Compiles = FeatureCheck::Compiles;
using Computes = FeatureCheck::Computes;

constexpr std::string_view kUseCuda = "give the kernel a `cuda` source, and run it on a CUDA device";
constexpr std::string_view kInstallHeaders = "install the CUDA toolkit's headers, and set CUDA_HOME";
constexpr std::string_view kUseCpu = "give the kernel a `library`, and run it on the cpu back end";
constexpr std::string_view kOtherCpu = "use a processor that has it";
constexpr std::string_view kOnlyOfCpus =
    "only a library for the cpu back end uses a processor's instructions";
constexpr std::string_view kOnlyOfCuda = "it belongs to CUDA";
constexpr std::string_view kOtherDriver = "try another version of the driver or compiler";

// The square of 1 + 2^-52 needs all 53 bits of its operands.
constexpr Computes FullDoubleProduct(std::string_view source) {
  return {source, ElementType::kDouble, {1 + 0x1p-52, 1 + 0x1p-52}, ElementType::kDouble, 1 + 0x1p-51};
}

// Half of the least normal float.
constexpr Computes DenormalProduct(std::string_view source) {
  return {source, ElementType::kFloat, {0x1p-126, 0.5}, ElementType::kFloat, 0x1p-127};
}

// The exact product is just above 1 + 2^-11, the midpoint of two halves. As a float it is that
// midpoint, which narrows to 1; fused with the narrowing, it goes up.
constexpr Computes NarrowedProduct(std::string_view source) {
  return {source, ElementType::kFloat, {1 + 0x1p-23, 1 + 0x1p-11 - 0x1p-23}, ElementType::kHalf, 1};
}

constexpr std::string_view kFlushes = "a denormal float product is flushed to zero";
constexpr std::string_view kFusesNarrowing = "the compiler fuses a float multiply into the narrowing to half";

constexpr auto kFeatureChecks = std::to_array<FeatureCheck>({
    {Feature::kFloat64, Backend::kCuda, Always{"the CUDA Math API, on double precision"}},
    {Feature::kFloat64, Backend::kOpenCl, Claimed{"cl_khr_fp64"}, "the device does not report cl_khr_fp64",
     "use float, or a device with double precision"},
    {Feature::kFloat64, Backend::kOpenCl, FullDoubleProduct(R"(
       #pragma OPENCL EXTENSION cl_khr_fp64 : enable
       __kernel void trial(__global const double* x, __global double* y) { y[0] = x[0] * x[1]; })"),
     "a product of doubles does not have double precision", kOtherDriver},

    {Feature::kFloat16, Backend::kCuda, Since{53}, "half arithmetic needs sm_53 or later",
     "convert to float, and compute in that"},
    {Feature::kFloat16, Backend::kOpenCl, Claimed{"cl_khr_fp16"}, "the device does not report cl_khr_fp16",
     "keep halves in buffers, and use vload_half and vstore_half"},

    {Feature::kBfloat16, Backend::kCuda, Since{80}, "native bfloat16 arithmetic needs sm_80 or later",
     "convert to float, and compute in that"},
    {Feature::kBfloat16, Backend::kOpenCl, Never{}, "OpenCL C has no bfloat16 type",
     "pass the bits as ushort, and compute in float"},

    {Feature::kTensorCores, Backend::kCuda, Since{70}, "tensor core instructions need sm_70 or later",
     "use a newer device"},
    {Feature::kTensorCores, Backend::kOpenCl, Never{}, "OpenCL C has no tensor core operations", kUseCuda},

    {Feature::kFloat32Denormals, Backend::kCuda,
     DenormalProduct("__global__ void trial(const float* x, float* y) { y[0] = x[0] * x[1]; }"), kFlushes,
     kOtherDriver},
    {Feature::kFloat32Denormals, Backend::kOpenCl, Claimed{"CL_FP_DENORM"},
     "the device does not report CL_FP_DENORM for float", "scale the values into the normal range"},
    {Feature::kFloat32Denormals, Backend::kOpenCl,
     DenormalProduct(
         "__kernel void trial(__global const float* x, __global float* y) { y[0] = x[0] * x[1]; }"),
     kFlushes, kOtherDriver},

    {Feature::kFloat16Narrowing, Backend::kCuda, NarrowedProduct(R"(
       #include <cuda_fp16.h>
       __global__ void trial(const float* x, __half* y) { y[0] = __float2half_rn(x[0] * x[1]); })"),
     kFusesNarrowing, "allow one ulp of half in the tolerance"},
    {Feature::kFloat16Narrowing, Backend::kOpenCl, NarrowedProduct(R"(
       __kernel void trial(__global const float* x, __global half* y) {
         vstore_half_rte(x[0] * x[1], 0, y);
       })"),
     kFusesNarrowing, "allow one ulp of half in the tolerance"},

    {Feature::kRoundedDivideSqrt, Backend::kCuda, Always{"nvrtc.h, on --prec-div and --prec-sqrt"}},
    {Feature::kRoundedDivideSqrt, Backend::kOpenCl,
     Claimed{"CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT", CapabilityKind::kFlagLegality},
     "the device does not report CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, whatever flags its compiler accepts",
     "drop -cl-fp32-correctly-rounded-divide-sqrt, and allow for 3 ulps"},

    {Feature::kNvrtc, Backend::kCuda, Compiles{"__global__ void trial() {}"},
     "NVRTC cannot compile for this device", "install a CUDA toolkit that knows it, or give PTX or a cubin"},
    {Feature::kNvrtc, Backend::kOpenCl, Never{}, "NVRTC compiles only for CUDA", kUseCuda},

    {Feature::kCudaFp16Header, Backend::kCuda,
     Compiles{"#include <cuda_fp16.h>\n__global__ void trial(__half*) {}"},
     "NVRTC cannot compile cuda_fp16.h", kInstallHeaders},
    {Feature::kCudaFp16Header, Backend::kOpenCl, Never{}, "cuda_fp16.h is not OpenCL C", kUseCuda},

    {Feature::kCudaBf16Header, Backend::kCuda,
     Compiles{"#include <cuda_bf16.h>\n__global__ void trial(__nv_bfloat16*) {}"},
     "NVRTC cannot compile cuda_bf16.h", kInstallHeaders},
    {Feature::kCudaBf16Header, Backend::kOpenCl, Never{}, "cuda_bf16.h is not OpenCL C", kUseCuda},

    {Feature::kNvcc, Backend::kCuda, Claimed{"nvcc", CapabilityKind::kHostToolchain},
     "host code and the standard library need nvcc, and none was found",
     "install the CUDA toolkit and set CUDA_HOME, or give a built `library`, PTX or a cubin"},
    {Feature::kNvcc, Backend::kOpenCl, Never{}, "nvcc compiles only for CUDA", kUseCuda},

    {Feature::kComputeSanitizer, Backend::kCuda, Claimed{"compute-sanitizer", CapabilityKind::kHostToolchain},
     "compute-sanitizer was not found",
     "install it with the CUDA toolkit and set CUDA_HOME, or drop `sanitize`"},
    {Feature::kComputeSanitizer, Backend::kOpenCl, Never{}, "compute-sanitizer checks only CUDA", kUseCuda},

    {Feature::kAvx2, Backend::kCuda, Never{}, kOnlyOfCpus, kUseCpu},
    {Feature::kAvx2, Backend::kOpenCl, Never{}, kOnlyOfCpus, kUseCpu},
    {Feature::kAvx512, Backend::kCuda, Never{}, kOnlyOfCpus, kUseCpu},
    {Feature::kAvx512, Backend::kOpenCl, Never{}, kOnlyOfCpus, kUseCpu},

    // A library comes built, so there is no compiler to try.
    {Feature::kAvx2, Backend::kCpu, Claimed{"avx2"}, "the processor does not report avx2", kOtherCpu},
    {Feature::kAvx512, Backend::kCpu, Claimed{"avx512f"}, "the processor does not report avx512f", kOtherCpu},
    {Feature::kFloat16, Backend::kCpu, Claimed{"float16"}, "the processor has no half arithmetic", kOtherCpu},
    {Feature::kBfloat16, Backend::kCpu, Claimed{"bfloat16"}, "the processor has no bfloat16 arithmetic",
     kOtherCpu},
    {Feature::kFloat64, Backend::kCpu, Always{"IEEE 754"}},
    {Feature::kFloat32Denormals, Backend::kCpu, Always{"IEEE 754"}},
    {Feature::kRoundedDivideSqrt, Backend::kCpu, Always{"IEEE 754"}},
    {Feature::kFloat16Narrowing, Backend::kCpu, Never{},
     "it is measured on a compiler, and a library comes built"},
    {Feature::kTensorCores, Backend::kCpu, Never{}, kOnlyOfCuda, kUseCuda},
    {Feature::kNvrtc, Backend::kCpu, Never{}, kOnlyOfCuda, kUseCuda},
    {Feature::kCudaFp16Header, Backend::kCpu, Never{}, kOnlyOfCuda, kUseCuda},
    {Feature::kCudaBf16Header, Backend::kCpu, Never{}, kOnlyOfCuda, kUseCuda},
    {Feature::kNvcc, Backend::kCpu, Never{}, kOnlyOfCuda, kUseCuda},
    {Feature::kComputeSanitizer, Backend::kCpu, Never{}, kOnlyOfCuda, kUseCuda},
});

constexpr bool ChecksEveryFeature(Backend backend) {
  std::array<bool, kFeatureNames.size()> is_checked{};
  for (const FeatureCheck& check : kFeatureChecks)
    is_checked[static_cast<size_t>(check.feature)] |= check.backend == backend;
  return std::ranges::count(is_checked, false) == 0;
}

constexpr bool HasItsRefusal(const FeatureCheck& check) {
  return std::holds_alternative<Always>(check.method) || !check.why.empty();
}

static_assert(std::ranges::all_of(kBackends, ChecksEveryFeature), "a back end has no check for a feature");
static_assert(std::ranges::all_of(kFeatureChecks, HasItsRefusal), "a check that can fail does not say why");

// What kind of record a method gives, and on what evidence.
struct Grounds {
  CapabilityKind kind;
  EvidenceKind evidence;
  std::string provenance;
};

struct GroundsOfMethod {
  std::string target;

  Grounds operator()(const Always& always) const {
    return {CapabilityKind::kBackendStructural, EvidenceKind::kQuoted, std::string(always.document)};
  }
  Grounds operator()(const Never& /*never*/) const {
    return {CapabilityKind::kBackendStructural, EvidenceKind::kByConstruction, "the back end's language"};
  }
  Grounds operator()(const Claimed& claimed) const { return {claimed.kind, EvidenceKind::kMeasured, target}; }
  Grounds operator()(const Since& /*since*/) const {
    return {CapabilityKind::kDeviceOptional, EvidenceKind::kQuoted, "the CUDA headers, for " + target};
  }
  Grounds operator()(const Compiles& /*compiles*/) const {
    return {CapabilityKind::kHostToolchain, EvidenceKind::kMeasured, target};
  }
  Grounds operator()(const Computes& /*computes*/) const {
    return {CapabilityKind::kToolchainSemantic, EvidenceKind::kMeasured, target};
  }
};

}  // namespace

CapabilityRecord FeatureCheck::Record(bool passed, std::string_view target) const {
  Grounds grounds = std::visit(GroundsOfMethod{std::string(target)}, method);
  return {.name = std::string(NameOf(feature)),
          .kind = grounds.kind,
          .available = passed,
          .why = std::string(passed ? "" : why),
          .evidence = grounds.evidence,
          .provenance = std::move(grounds.provenance),
          .remedy = std::string(passed ? "" : remedy)};
}

std::span<const FeatureCheck> FeatureChecks() { return kFeatureChecks; }

}  // namespace kernelgraph::kernels
