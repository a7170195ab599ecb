#include "kernels/cuda/compiler.h"

#include <re2/re2.h>

#include "base/status.h"

namespace kernelgraph::kernels {
namespace {

// NVRTC's complaints about what it lacks: headers of the host's, host code, the runtime API, and options
// of nvcc's. Its log shows the offending line, with the brackets of an #include.
bool ShowsLimitOfNvrtc(const std::string& log) {
  return RE2::PartialMatch(
      log,
      R"re(open source file ".*\n\s*#\s*include\s*<|JIT mode|<<<|identifier "cuda[A-Z]\w*" is undefined|)re"
      R"re(namespace "std" has no member|unrecognized option (-O|-X|-gencode|--?expt-|--?extended-lambda))re");
}

}  // namespace

std::string CudaCompiler::version() const {
  return (nvrtc_.ok() ? (*nvrtc_)->version() : "no NVRTC") + (nvcc_ ? ", " + nvcc_->version() : "");
}

absl::StatusOr<CudaImage> CudaCompiler::Compile(const KernelSource& source, std::string_view architecture,
                                                const std::filesystem::path& cache_folder) const {
  if (!nvrtc_.ok()) {
    return Error(absl::StatusCode::kFailedPrecondition,
                 "a .cu file needs NVRTC; set CUDA_HOME or KERNELGRAPH_NVRTC ({})",
                 MessageOf(nvrtc_.status()));
  }
  // NVRTC may read CUB for a second before it gives up.
  const CacheEntry went_to_nvcc(cache_folder, fmt::format("choice of {} {}", version(), architecture),
                                source);
  if (nvcc_ && went_to_nvcc.Load()) return nvcc_->Compile(source, architecture, cache_folder);

  KG_ASSIGN_OR_RETURN(CudaImage by_nvrtc, (*nvrtc_)->Compile(source, architecture, cache_folder));
  if (by_nvrtc.report.outcome != LoadReport::Outcome::kCompileError) return by_nvrtc;
  const bool needs_nvcc = ShowsLimitOfNvrtc(by_nvrtc.report.log);
  if (!nvcc_) {
    if (needs_nvcc) by_nvrtc.report.outcome = LoadReport::Outcome::kNeedsNvcc;
    return by_nvrtc;
  }
  absl::StatusOr<CudaImage> by_nvcc = nvcc_->Compile(source, architecture, cache_folder);
  const bool is_built = by_nvcc.ok() && by_nvcc->report.outcome == LoadReport::Outcome::kLoaded;
  if (is_built) went_to_nvcc.Store("");
  return is_built || needs_nvcc ? std::move(by_nvcc) : std::move(by_nvrtc);
}

}  // namespace kernelgraph::kernels
