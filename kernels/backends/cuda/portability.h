// Whether NVRTC would compile the same program from a source as nvcc. The two know different macros, so an
// #if can take another branch, and they disagree on which type int64_t is. This needs no toolkit.
//
// No #if in the source or its own headers may depend on a macro such as __NVCC__, __CUDACC_RTC__, __GNUC__,
// M_PI or __has_include. __CUDA_ARCH__, CUDA_VERSION and the project's own macros are fine. When NVRTC steps
// in, int64_t is `long` as under nvcc, so a source that uses it cannot also include libcu++. The two still
// have their own overloads of the math functions, and their own paths through the toolkit's headers.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "kernels/backends/shared/device.h"

namespace kernelgraph::kernels {

// NVRTC has no standard library. One small header stands in for those that kernels often include.
inline constexpr auto kStoodInFor = std::to_array<const char*>(
    {"assert.h", "cassert", "float.h", "cfloat", "limits.h", "climits", "math.h", "cmath", "stddef.h",
     "cstddef", "stdint.h", "cstdint", "stdio.h", "cstdio", "cuda.h", "cuda_runtime.h"});

struct Portability {
  std::optional<std::string> doubt;  // why the programs may differ: "k.cu asks for `__NVCC__`, ..."
  bool includes_stand_in = false;
  bool names_int64 = false;  // or a type like it
};

// Reads the source and all that it includes, in every branch, from the working folder.
Portability PortabilityOf(const KernelSource& source);

// Whether a compiler, or a header that nvcc includes unasked or kStoodInFor lists, may define this macro.
bool MayBeOfToolchain(const std::string& name);

// Whether an #if finds this macro alike under both compilers.
bool IsAlikeInBoth(const std::string& name);

}  // namespace kernelgraph::kernels
