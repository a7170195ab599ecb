// The capabilities that kernelgraph knows, and how each is decided on each back end.
//
// This is data. feature.cc does not compile unless every feature has a name and a check for every
// back end, and every check that can fail has its refusal.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <variant>

#include "kernels/backend.h"
#include "kernels/capability/capability.h"
#include "kernels/values/element_type.h"

namespace kernelgraph::kernels {

enum class Feature : uint8_t {
  kFloat64,
  kFloat16,
  kBfloat16,
  kTensorCores,
  kFloat32Denormals,
  kFloat16Narrowing,
  kRoundedDivideSqrt,
  kNvrtc,
  kCudaFp16Header,
  kCudaBf16Header,
  kNvcc,
  kComputeSanitizer,
  kAvx2,
  kAvx512,
  kCount,
};

// By Feature, as manifests and policies spell them.
inline constexpr auto kFeatureNames = std::to_array<std::string_view>(
    {"float64", "float16", "bfloat16", "tensor-cores", "float32-denormals", "float16-narrowing",
     "correctly-rounded-divide-sqrt", "nvrtc", "cuda-fp16-header", "cuda-bf16-header", "nvcc",
     "compute-sanitizer", "avx2", "avx512"});
static_assert(kFeatureNames.size() == static_cast<size_t>(Feature::kCount), "a feature has no name");

constexpr std::string_view NameOf(Feature feature) { return kFeatureNames[static_cast<size_t>(feature)]; }

// One way to learn whether a target has a feature. It has it if all its back end's checks pass.
struct FeatureCheck {
  // Every device of the back end has it, by the word of this document.
  struct Always {
    std::string_view document;
  };
  // The language rules it out.
  struct Never {};
  // The device lists this among DeviceInfo::claims.
  struct Claimed {
    std::string_view claim;
    CapabilityKind kind = CapabilityKind::kDeviceOptional;
  };
  // The device's architecture is at least this: 53 for sm_53.
  struct Since {
    int architecture;
  };
  // This source, with a kernel called `trial`, compiles.
  struct Compiles {
    std::string_view source;
  };
  // One work item of `trial(const Operand* x, Result* y)` leaves exactly `expected` in y[0].
  struct Computes {
    std::string_view source;
    ElementType operand;
    std::array<double, 2> x;
    ElementType result;
    double expected;
  };

  Feature feature;
  Backend backend;
  std::variant<Always, Never, Claimed, Since, Compiles, Computes> method;
  // The refusal.
  std::string_view why = {};
  std::string_view remedy = {};

  // What it says of a target that passes it, or does not. `target` names the device and toolchain.
  CapabilityRecord Record(bool passed, std::string_view target) const;
};

// Those of one feature stand in the order in which they are made; the first to fail is the last.
std::span<const FeatureCheck> FeatureChecks();

}  // namespace kernelgraph::kernels
