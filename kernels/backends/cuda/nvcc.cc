// Compiling with nvcc, which is run as a program.
#include <re2/re2.h>

#include <algorithm>

#include "base/child_process.h"
#include "base/files.h"
#include "base/scratch.h"
#include "base/status.h"
#include "base/strings.h"
#include "kernels/backends/cuda/compiler.h"
#include "kernels/backends/cuda/toolkit.h"

namespace kernelgraph::kernels {
namespace {

constexpr size_t kMaxNvccFileBytes = size_t{256} << 20;

// To take a kernel's address instantiates it, and puts its symbol into the PTX beside a name of ours.
std::string TextAround(const KernelSource& source) {
  return fmt::format(R"(#include "{0}"
{1}
#line 1 "kernelgraph_entry"
__device__ void* kernelgraph_symbols[] = {{(void*)&{2}, (void*)&{3}}};
)",
                     source.path, kTypeWitness, source.entry, WitnessOf(source.entry));
}

absl::StatusOr<LoadReport> ExplainNvccFailure(const std::string& log) {
  // What this host's toolkit lacks is no fault of the kernel's.
  if (RE2::PartialMatch(
          log,
          R"(error: ((cub|thrust|cuda|nv|crt)/\S+|cuda_(fp\d+|bf16)\.h): No such file|Unsupported gpu architecture)"))
    return FailedPrecondition("this CUDA toolkit is incomplete or too old:\n{}", log);
  // Nor is a step that was killed, or ran out of room. Lines that quote the source are indented.
  if (Trim(log).empty() ||
      RE2::PartialMatch(log,
                        R"((?m)^(Killed|\S.*(died due to signal|signal terminated program|[Oo]ut of memory|)"
                        R"(allocate memory|[Mm]emory allocation failure|bad_alloc|No space left)))"))
    return Error(absl::StatusCode::kInternal, "nvcc did not finish: {}", Trim(log));
  std::string first_error;
  RE2::PartialMatch(log, R"((?m)^(.*)\(\d+\): error)", &first_error);
  const bool lacks_entry = first_error == "kernelgraph_entry";
  return LoadReport{lacks_entry ? LoadReport::Outcome::kNoEntryPoint : LoadReport::Outcome::kCompileError,
                    log};
}

// The PTX on the way to the cubin, whose name depends on the options.
absl::StatusOr<std::string> KeptPtx(const std::filesystem::path& folder) {
  std::error_code ignored;
  for (const auto& file : std::filesystem::directory_iterator(folder, ignored)) {
    if (file.path().extension() == ".ptx") return ReadFile(file.path(), kMaxNvccFileBytes);
  }
  return absl::FailedPreconditionError("nvcc made no PTX with these options");
}

// Gives its complaint, if it has one.
absl::StatusOr<std::optional<std::string>> RunNvcc(const std::filesystem::path& program,
                                                   std::string_view text, std::vector<std::string> options,
                                                   const std::filesystem::path& folder) {
  const std::filesystem::path input = folder / "kernelgraph_probe.cu";
  KG_RETURN_IF_ERROR(ReplaceFile(input, text));
  const bool is_virtual =
      !options.empty() && RE2::PartialMatch(options.back(), R"((^-arch|code)=compute_\w+$)");
  options.insert(options.begin(), program);
  options.insert(options.end(), {"-I.", is_virtual ? "-ptx" : "-cubin", "--keep", "--keep-dir", folder, input,
                                 "-o", folder / "image"});
  return ComplaintOf(options, folder / "log");
}

absl::StatusOr<std::string> BuildWithNvcc(const std::filesystem::path& program, std::string_view version,
                                          const KernelSource& source, std::string_view architecture,
                                          LoadReport& failure) {
  KG_ASSIGN_OR_RETURN(const ScratchFolder scratch, ScratchFolder::Create());
  KG_ASSIGN_OR_RETURN(const std::optional<std::string> log,
                      RunNvcc(program, TextAround(source), source.options, scratch.path()));
  if (log) {
    // It also fails without a host compiler that it likes, and on a device that it does not know.
    KG_ASSIGN_OR_RETURN(const std::optional<std::string> trouble,
                        RunNvcc(program, "", {fmt::format("-arch={}", architecture)}, scratch.path()));
    if (trouble) return FailedPrecondition("{} compiles nothing here: {}", version, Trim(*trouble));
    KG_ASSIGN_OR_RETURN(failure, ExplainNvccFailure(*log));
    return "";
  }
  KG_ASSIGN_OR_RETURN(const std::string image, ReadFile(scratch.path() / "image", kMaxNvccFileBytes));
  KG_ASSIGN_OR_RETURN(const std::string ptx, image.starts_with("\177ELF") ? KeptPtx(scratch.path()) : image);
  std::string entry;
  std::string witness;
  if (!RE2::PartialMatch(ptx, R"(kernelgraph_symbols\[\d+\] = \{([\w$]+), ([\w$]+)\})", &entry, &witness) ||
      ptx.find(".entry " + entry + "(") == std::string::npos) {
    failure.outcome = LoadReport::Outcome::kNoEntryPoint;
    return "";
  }
  return fmt::format("{}\n{}\n{}", entry, witness, image);
}

}  // namespace

std::optional<Toolchain> OpenNvcc() {
  const std::optional<std::filesystem::path> program = FindNvcc();
  std::string release;
  if (!program ||
      !RE2::PartialMatch(OutputOf({*program, "--version"}).value_or(""), R"(, V(\d[\d.]*))", &release))
    return std::nullopt;
  const std::string version = "nvcc " + release;
  return Toolchain{version, std::bind_front(BuildWithNvcc, *program, version)};
}

}  // namespace kernelgraph::kernels
