// The table of back ends: the kinds of device that a kernel can be written for. Flags, the keys of a
// manifest, the capability survey and the sandbox all follow it.
#pragma once

#include "base/strings.h"
#include "kernels/backends/cpu/cpu_backend.h"
#include "kernels/backends/cuda/cuda_backend.h"
#include "kernels/backends/opencl/opencl_backend.h"
#include "kernels/backends/python/interpreter_backend.h"

namespace kernelgraph::kernels {

// In order of preference.
inline constexpr std::array kBackendTable = {CudaBackend, OpenClBackend, CpuBackend, InterpreterBackend};

// A row of the table.
enum class Backend : uint8_t { kCuda, kOpenCl, kCpu, kInterpreter };

inline constexpr auto kBackends = [] {
  std::array<Backend, kBackendTable.size()> all{};
  for (size_t row = 0; row < all.size(); ++row) all[row] = static_cast<Backend>(row);
  return all;
}();

inline const BackendSpec& SpecOf(Backend backend) { return kBackendTable[static_cast<size_t>(backend)](); }
inline std::string_view NameOf(Backend backend) { return SpecOf(backend).name; }

// One column of the table, such as the names.
using BackendColumn = std::string_view BackendSpec::*;

// The first back end that has `word` there.
inline std::optional<Backend> ParseBackend(std::string_view word, BackendColumn column = &BackendSpec::name) {
  for (const Backend backend : kBackends) {
    if (!word.empty() && SpecOf(backend).*column == word) return backend;
  }
  return std::nullopt;
}

// The words of a column, of all back ends that have one, or of `only` some.
inline std::vector<std::string> BackendWords(BackendColumn column = &BackendSpec::name,
                                             const std::function<bool(const BackendSpec&)>& only = nullptr) {
  std::vector<std::string> words;
  for (const Backend backend : kBackends) {
    const BackendSpec& spec = SpecOf(backend);
    if (!(spec.*column).empty() && (!only || only(spec))) words.emplace_back(spec.*column);
  }
  return words;
}

// "CUDA or OpenCL".
inline std::string DefaultBackendTitles() {
  return Join(BackendWords(&BackendSpec::title, &BackendSpec::is_default), " or ");
}

}  // namespace kernelgraph::kernels
