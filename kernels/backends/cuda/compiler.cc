#include "kernels/backends/cuda/compiler.h"

#include <re2/re2.h>

#include <cstdlib>

#include "base/status.h"
#include "base/strings.h"
#include "kernels/backends/cuda/targets.h"
#include "kernels/backends/shared/compile_cache.h"
#include "kernels/signature/definitions.h"
#include "kernels/signature/symbol.h"

namespace kernelgraph::kernels {
namespace {

// NVRTC's complaints about what it lacks: headers of the host's, host code, the runtime API, options of
// nvcc's, and the C library. Its log shows the offending line, with the brackets of an #include.
bool ShowsLimitOfNvrtc(const std::string& log, const Portability& portability) {
  if (RE2::PartialMatch(
          log,
          R"re(open source file ".*\n\s*#\s*include\s*<|JIT mode|<<<|unrecognized option (-O|-X|-gencode|-g |)re"
          R"re(-ccbin|-isystem|--?(expt-|extended-lambda|compiler-|ptxas-|forward-|threads|Werror))|)re"
          R"re(namespace "std" has no member|\bstd::|declared implicitly|redeclaration of type name "\w+_t")re"))
    return true;
  re2::StringPiece rest(log);
  for (std::string name; RE2::FindAndConsume(&rest, R"re((?:identifier|no member) "(\w+)")re", &name);) {
    // nvcc includes much of the C library unasked.
    if (portability.includes_stand_in || MayBeOfToolchain(name) ||
        RE2::FullMatch(name, R"(\w+_t|u(short|int|long))"))
      return true;
  }
  return false;
}

bool IsBuilt(const absl::StatusOr<CudaImage>& image) {
  return image.ok() && image->report.outcome == LoadReport::Outcome::kLoaded;
}

// From "void kernelgraph_witness<kernelgraph_sizes<4ul, 4ul>, void (*)(float const*, int)>()".
absl::StatusOr<Signature> WitnessedSignature(const std::string& witness) {
  std::string sizes;
  std::string types;
  if (!RE2::PartialMatch(Demangled(witness), R"(kernelgraph_sizes<([^>]*)>.*?\(\*\)(\(.*\)).*>\(\)$)", &sizes,
                         &types)) {
    return Error(absl::StatusCode::kInternal, "cannot read the parameter types in {}", witness);
  }
  const std::vector<Definition> definitions = FindDefinitions("entry" + types + "{}");
  Signature signature = definitions.empty() ? Signature() : definitions[0].signature;
  re2::StringPiece rest(sizes);
  for (SignatureParameter& parameter : signature)
    RE2::FindAndConsume(&rest, R"((\d+))", &parameter.type.record_bytes);
  return signature;
}

}  // namespace

absl::StatusOr<CudaImage> Toolchain::Compile(const KernelSource& source, std::string_view architecture,
                                             const std::filesystem::path& cache_folder) const {
  KernelSource targeted = source;
  const auto options = OptionsForDevice(source.options, CudaArchitectureNumber(architecture).value_or(0));
  if (!options) {
    return CudaImage{{LoadReport::Outcome::kNeedsOtherDevice,
                      fmt::format("the device is {}, and `{}` makes no code that runs on it", architecture,
                                  Join(source.options, " "))}};
  }
  targeted.options = *options;
  const CacheEntry cached(cache_folder, version + std::string(kTypeWitness), targeted);
  CudaImage image;
  std::optional<std::string> built = cached.Load();
  if (!built) {
    KG_ASSIGN_OR_RETURN(built, build(targeted, architecture, image.report));
    if (image.report.outcome == LoadReport::Outcome::kLoaded) cached.Store(*built);
  }
  image.report.compiler = version;
  if (image.report.outcome != LoadReport::Outcome::kLoaded) return image;
  const size_t first_end = built->find('\n');
  const size_t second_end = built->find('\n', first_end + 1);
  image.symbol = built->substr(0, first_end);
  image.bytes = built->substr(second_end + 1);
  KG_ASSIGN_OR_RETURN(image.report.declared,
                      WitnessedSignature(built->substr(first_end + 1, second_end - first_end - 1)));
  return image;
}

std::string CudaCompiler::version() const {
  return (nvrtc_.ok() ? nvrtc_->version : "no NVRTC") + (nvcc_ ? ", " + nvcc_->version : "");
}

absl::StatusOr<CudaImage> CudaCompiler::Compile(const KernelSource& source, std::string_view architecture,
                                                const std::filesystem::path& cache_folder) const {
  if (source.compiler == "nvrtc") return CompileWithNvrtc(source, architecture, cache_folder);
  if (!nvcc_) {
    if (source.compiler == "nvcc")
      return CudaImage{{LoadReport::Outcome::kNeedsNvcc, "the manifest asks for it"}};
    return CompileInPlaceOfNvcc(source, PortabilityOf(source), architecture, cache_folder);
  }
  absl::StatusOr<CudaImage> by_nvcc = nvcc_->Compile(source, architecture, cache_folder);
  const bool is_rejected = by_nvcc.ok() && by_nvcc->report.outcome == LoadReport::Outcome::kCompileError;
  if (source.compiler == "nvcc" || !(is_rejected || absl::IsFailedPrecondition(by_nvcc.status())))
    return by_nvcc;

  // What only NVRTC takes was written for it, unless it builds by grace of our header.
  const Portability portability = PortabilityOf(source);
  if (is_rejected && portability.includes_stand_in && !by_nvcc->report.log.starts_with("nvcc fatal"))
    return by_nvcc;
  absl::StatusOr<CudaImage> by_nvrtc = CompileInPlaceOfNvcc(source, portability, architecture, cache_folder);
  return IsBuilt(by_nvrtc) ? std::move(by_nvrtc) : std::move(by_nvcc);
}

absl::StatusOr<CudaImage> CudaCompiler::CompileWithNvrtc(const KernelSource& source,
                                                         std::string_view architecture,
                                                         const std::filesystem::path& cache_folder) const {
  if (nvrtc_.ok()) return nvrtc_->Compile(source, architecture, cache_folder);
  return FailedPrecondition("a .cu file needs NVRTC; set CUDA_HOME or KERNELGRAPH_NVRTC ({})",
                            MessageOf(nvrtc_.status()));
}

absl::StatusOr<CudaImage> CudaCompiler::CompileInPlaceOfNvcc(
    KernelSource source, const Portability& portability, std::string_view architecture,
    const std::filesystem::path& cache_folder) const {
  if (portability.doubt) return CudaImage{{LoadReport::Outcome::kNeedsNvcc, *portability.doubt}};
  if (portability.names_int64) source.options.emplace_back("-DKERNELGRAPH_INT64=long");
  KG_ASSIGN_OR_RETURN(CudaImage image, CompileWithNvrtc(source, architecture, cache_folder));
  LoadReport& report = image.report;
  if (report.outcome == LoadReport::Outcome::kCompileError && ShowsLimitOfNvrtc(report.log, portability))
    report = {LoadReport::Outcome::kNeedsNvcc, fmt::format("NVRTC says {}", Trim(report.log))};
  return image;
}

}  // namespace kernelgraph::kernels
