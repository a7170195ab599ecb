// Compiling with NVRTC, which is loaded at run time.
#include <absl/cleanup/cleanup.h>
#include <nvrtc.h>
#include <re2/re2.h>

#include <algorithm>
#include <cstdlib>

#include "base/embedded_file.h"
#include "base/shared_library.h"
#include "base/status.h"
#include "kernels/backends/cuda/compiler.h"
#include "kernels/backends/cuda/toolkit.h"

namespace kernelgraph::kernels {

// standard_headers.h.in
std::span<const EmbeddedFile> NvrtcHeaders();

namespace {

// clang-format off
#define KG_NVRTC_FUNCTIONS(ENTRY)                                                                           \
  ENTRY(nvrtcVersion) ENTRY(nvrtcGetErrorString) ENTRY(nvrtcCreateProgram) ENTRY(nvrtcDestroyProgram)       \
  ENTRY(nvrtcAddNameExpression) ENTRY(nvrtcCompileProgram) ENTRY(nvrtcGetLoweredName)                       \
  ENTRY(nvrtcGetProgramLogSize) ENTRY(nvrtcGetProgramLog) ENTRY(nvrtcGetCUBINSize) ENTRY(nvrtcGetCUBIN)     \
  ENTRY(nvrtcGetPTXSize) ENTRY(nvrtcGetPTX)
// clang-format on

#define KG_NVRTC(function, ...) KG_RETURN_IF_ERROR(Check(function(__VA_ARGS__), #function))

std::vector<std::string> NvrtcNames() {
  if (const char* chosen = std::getenv("KERNELGRAPH_NVRTC")) return {chosen};
  const std::array<std::string, 3> files = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"};
  std::vector<std::string> names(files.begin(), files.end());
  for (const std::filesystem::path& toolkit : ToolkitFolders()) {
    for (const std::string& file : files)
      names.insert(names.end(), {toolkit / "lib64" / file, toolkit / "lib" / file});
  }
  return names;
}

// NVRTC asks the loader for its built-ins by name, which fails if their folder is not on its path.
void PreloadBuiltins(const std::filesystem::path& library, int major, int minor) {
  const std::string file = fmt::format("libnvrtc-builtins.so.{}.{}", major, minor);
  SharedLibrary::Open({library.parent_path() / file}).IgnoreError();
}

std::vector<std::string> ToolkitIncludeOptions(const std::filesystem::path& library) {
  std::vector<std::filesystem::path> toolkits = ToolkitFolders();
  toolkits.insert(toolkits.begin(), library.parent_path().parent_path());
  for (const std::filesystem::path& toolkit : toolkits) {
    std::error_code ignored;
    if (!exists(toolkit / "include/cuda_fp16.h", ignored)) continue;
    return {"-I" + (toolkit / "include").string(), "-I" + (toolkit / "include/cccl").string()};
  }
  return {};
}

struct NvrtcApi {
  KG_NVRTC_FUNCTIONS(KG_DECLARE_FUNCTION)

  std::vector<std::string> include_options;

  absl::Status Check(nvrtcResult result, std::string_view call) const {
    if (result == NVRTC_SUCCESS) return absl::OkStatus();
    return FailedPrecondition("{} failed with {}", call, nvrtcGetErrorString(result));
  }

  std::vector<std::string> OptionsFor(const KernelSource& source) const {
    std::vector<std::string> options = source.options;
    options.emplace_back("-I.");
    options.insert(options.end(), include_options.begin(), include_options.end());
    return options;
  }

  absl::StatusOr<LoadReport> ExplainFailure(nvrtcProgram program) const {
    size_t size = 0;
    KG_NVRTC(nvrtcGetProgramLogSize, program, &size);
    std::string log(size + 1, '\0');
    KG_NVRTC(nvrtcGetProgramLog, program, log.data());
    log.resize(log.find('\0'));
    // What this host's toolkit lacks is no fault of the kernel's.
    if (RE2::PartialMatch(log, R"(open source file "(cuda_(fp\d+|bf16|runtime|runtime_api|pipeline)\.h|)"
                               R"(cuda/(std/|atomic|barrier|pipeline)|crt/|nv/|mma\.h|cooperative_groups)|)"
                               R"(invalid value for --gpu-architecture)")) {
      return FailedPrecondition("this CUDA toolkit is incomplete or too old:\n{}", log);
    }
    std::string first_error;
    RE2::PartialMatch(log, R"((?m)^(.*)\(\d+\): (?:catastrophic )?error)", &first_error);
    const bool lacks_entry = first_error == "__nv_name_map";
    return LoadReport{lacks_entry ? LoadReport::Outcome::kNoEntryPoint : LoadReport::Outcome::kCompileError,
                      log};
  }

  absl::StatusOr<std::string> ImageOf(nvrtcProgram program) const {
    size_t size = 0;
    KG_NVRTC(nvrtcGetCUBINSize, program, &size);
    const bool is_cubin = size > 0;
    if (!is_cubin) KG_NVRTC(nvrtcGetPTXSize, program, &size);
    std::string bytes(size, '\0');
    if (is_cubin) {
      KG_NVRTC(nvrtcGetCUBIN, program, bytes.data());
    } else {
      KG_NVRTC(nvrtcGetPTX, program, bytes.data());
    }
    return bytes;
  }

  // See Toolchain::build.
  absl::StatusOr<std::string> Build(const KernelSource& source, std::string_view /*architecture*/,
                                    LoadReport& failure) const {
    const std::string text = fmt::format("#include \"{}\"\n{}\n", source.path, kTypeWitness);
    const std::string stand_in(NvrtcHeaders()[0].bytes);
    const std::string cuda_h = "#define KERNELGRAPH_CUDA_H\n" + stand_in;
    std::vector<const char*> headers(kStoodInFor.size());
    std::ranges::transform(kStoodInFor, headers.begin(), [&](std::string_view name) {
      return (name == "cuda.h" ? cuda_h : stand_in).c_str();
    });
    nvrtcProgram program = nullptr;
    KG_NVRTC(nvrtcCreateProgram, &program, text.c_str(), "kernelgraph_probe.cu",
             static_cast<int>(headers.size()), headers.data(), kStoodInFor.data());
    const absl::Cleanup destroy = [&] { nvrtcDestroyProgram(&program); };
    const std::array<std::string, 2> names = {source.entry, WitnessOf(source.entry)};
    for (const std::string& name : names) KG_NVRTC(nvrtcAddNameExpression, program, name.c_str());

    const std::vector<std::string> options = OptionsFor(source);
    std::vector<const char*> words(options.size());
    std::ranges::transform(options, words.begin(), &std::string::c_str);
    const nvrtcResult result = nvrtcCompileProgram(program, static_cast<int>(words.size()), words.data());
    if (result == NVRTC_ERROR_COMPILATION || result == NVRTC_ERROR_INVALID_OPTION) {
      KG_ASSIGN_OR_RETURN(failure, ExplainFailure(program));
      return "";
    }
    KG_RETURN_IF_ERROR(Check(result, "nvrtcCompileProgram"));
    std::string built;
    for (const std::string& name : names) {
      const char* symbol = nullptr;
      KG_NVRTC(nvrtcGetLoweredName, program, name.c_str(), &symbol);
      built.append(symbol).append("\n");
    }
    KG_ASSIGN_OR_RETURN(const std::string image, ImageOf(program));
    return built + image;
  }
};

}  // namespace

absl::StatusOr<Toolchain> OpenNvrtc() {
  KG_ASSIGN_OR_RETURN(const SharedLibrary library, SharedLibrary::Open(NvrtcNames()));
  NvrtcApi api;
  KG_NVRTC_FUNCTIONS(KG_LOAD_FUNCTION)
  int major = 0;
  int minor = 0;
  KG_RETURN_IF_ERROR(api.Check(api.nvrtcVersion(&major, &minor), "nvrtcVersion"));
  PreloadBuiltins(library.path(), major, minor);
  api.include_options = ToolkitIncludeOptions(library.path());
  // Only the file's name tells the patch level.
  return Toolchain{fmt::format("NVRTC {}.{} ({})", major, minor, library.path().filename().string()),
                   std::bind_front(&NvrtcApi::Build, std::move(api))};
}

}  // namespace kernelgraph::kernels
