// How a back end learns whether a device has a capability. docs/capabilities.md lists them.
//
// To add a capability, give it checks in the *_backend.cc files. If only one back end can have it, the others
// need none. A test fails until it is settled on each back end, and each check that can fail says why.
//
// Trials use the compiler's default options, and NVRTC on CUDA. A probe runs only those that its kernel
// needs. They are cached by environment beside compiled kernels. One that does not compile or could not be
// run is tried again the next time, and a probe whose trial could not be run exits with 4.
#pragma once

#include <array>
#include <variant>

#include "kernels/values/element_type.h"

namespace kernelgraph::kernels {

enum class CapabilityKind : uint8_t {
  kBackendStructural,
  kDeviceOptional,
  kHostToolchain,
  kToolchainSemantic,
  kPolicy,
  kFlagLegality,
};

// A device has a capability if all of its back end's checks of that name pass.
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

  // The square of 1 + 2^-52 needs all 53 bits of its operands.
  static constexpr Computes FullDoubleProduct(std::string_view source) {
    return {source, ElementType::kDouble, {1 + 0x1p-52, 1 + 0x1p-52}, ElementType::kDouble, 1 + 0x1p-51};
  }

  // Half of the least normal float.
  static constexpr Computes DenormalProduct(std::string_view source) {
    return {source, ElementType::kFloat, {0x1p-126, 0.5}, ElementType::kFloat, 0x1p-127};
  }

  // The exact product is just above 1 + 2^-11, the midpoint of two halves. As a float it is that
  // midpoint, which narrows to 1; fused with the narrowing, it goes up.
  static constexpr Computes NarrowedProduct(std::string_view source) {
    return {source, ElementType::kFloat, {1 + 0x1p-23, 1 + 0x1p-11 - 0x1p-23}, ElementType::kHalf, 1};
  }

  static constexpr std::string_view kFlushes = "a denormal float product is flushed to zero";
  static constexpr std::string_view kFusesNarrowing =
      "the compiler fuses a float multiply into the narrowing to half";
  static constexpr std::string_view kOtherDriver = "try another version of the driver or compiler";
  static constexpr std::string_view kUseCuda = "give the kernel a `cuda` source, and run it on a CUDA device";

  std::string_view feature;  // as manifests and policies spell it
  std::variant<Always, Never, Claimed, Since, Compiles, Computes> method;
  // What is said of a device that fails it.
  std::string_view why;
  std::string_view remedy;

  template <typename Method>
  bool Is() const {
    return std::holds_alternative<Method>(method);
  }
};

}  // namespace kernelgraph::kernels
