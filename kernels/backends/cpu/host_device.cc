#include "kernels/backends/cpu/host_device.h"

#include "base/child_process.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/scratch.h"
#include "base/shared_library.h"
#include "base/status.h"
#include "base/strings.h"
#include "kernels/backends/shared/compile_cache.h"
#include "kernels/backends/shared/host_memory.h"

namespace kernelgraph::kernels {
namespace {

constexpr size_t kMaxCompiledBytes = size_t{256} << 20;

// What the compiler made of a parameter's base type; the generated source has the same layout.
struct CompiledType {
  int size_bytes;
  int is_float;
  int is_signed;
};

// Includes the user's source, and exports a uniform way to call it and to learn its types.
std::string CallerSource(const KernelSource& source) {
  std::vector<std::string> arguments;
  std::string types;
  for (const auto& [name, type, size_bytes] : source.promised) {
    arguments.push_back(fmt::format("*({} const*)arguments[{}]", type.ToString(), arguments.size()));
    if (type.element() || type.is_void()) {
      types += "{0, 0, 0}, ";
    } else if (type.record_bytes > 0) {
      types += fmt::format("{{sizeof({}), 0, 0}}, ", type.base);
    } else {
      types += fmt::format("{{sizeof({0}), ({0})0.5 != 0, ({0})-1 < 0}}, ", type.base);
    }
  }
  return fmt::format(R"(#include "{}"
#ifdef __cplusplus
extern "C" {{
#endif
int kernelgraph_types[][3] = {{{}{{0, 0, 0}}}};
void kernelgraph_call(void** arguments) {{ {}({}); }}
#ifdef __cplusplus
}}
#endif
)",
                     source.path, types, source.entry, Join(arguments, ", "));
}

Signature Resolved(Signature signature, const CompiledType* compiled) {
  for (SignatureParameter& parameter : signature) {
    const auto [size_bytes, is_float, is_signed] = *compiled++;
    if (size_bytes == 0) continue;
    if (parameter.type.record_bytes > 0) {
      parameter.type.record_bytes = size_bytes;
    } else if (is_float == 0) {
      parameter.type.base = fmt::format("{}int{}_t", is_signed != 0 ? "" : "u", 8 * size_bytes);
    } else if (size_bytes == sizeof(float) || size_bytes == sizeof(double)) {
      parameter.type.base = size_bytes == sizeof(float) ? "float" : "double";
    }
  }
  return signature;
}

// The compiler's command, which may be several words: `ccache gcc`.
std::vector<std::string> HostCompiler(bool is_c) {
  std::vector<std::string> command = Words(EnvironmentVariable(is_c ? "CC" : "CXX"));
  if (command.empty()) command.emplace_back(is_c ? "cc" : "c++");
  return command;
}

class HostDevice : public HostMemoryDevice {
 public:
  explicit HostDevice(std::filesystem::path cache_folder)
      : HostMemoryDevice({.guard_pages = true}), cache_folder_(std::move(cache_folder)) {}

  absl::StatusOr<LoadedKernel> Load(const KernelSource& source) override {
    KG_ASSIGN_OR_RETURN(const ScratchFolder scratch, ScratchFolder::Create());
    const std::filesystem::path compiled = scratch.path() / "reference.so";
    KG_ASSIGN_OR_RETURN(const std::optional<std::string> complaint, Compile(source, compiled));
    if (complaint) return LoadedKernel{{LoadReport::Outcome::kCompileError, *complaint}};

    KG_ASSIGN_OR_RETURN(const SharedLibrary library, SharedLibrary::Open({compiled}));
    void (*function)(void**) = nullptr;
    const CompiledType* types = nullptr;
    KG_RETURN_IF_ERROR(library.Require("kernelgraph_call", function));
    KG_RETURN_IF_ERROR(library.Require("kernelgraph_types", types));
    return LoadedKernel{{.declared = Resolved(source.promised, types)}, KernelOf({.call = function})};
  }

 private:
  // Gives the compiler's complaint, if it has one.
  absl::StatusOr<std::optional<std::string>> Compile(const KernelSource& source,
                                                     const std::filesystem::path& output) const {
    const bool is_c = source.path.ends_with(".c");
    std::vector<std::string> command = HostCompiler(is_c);
    std::vector<std::string> version_command = command;
    version_command.emplace_back("--version");
    const absl::StatusOr<std::string> version = OutputOf(version_command);
    if (!version.ok()) {
      return FailedPrecondition("the reference needs a compiler: install `{}`, or set {}", command[0],
                                is_c ? "CC" : "CXX");
    }
    const CacheEntry cached(cache_folder_, Join(command, " ") + *version + CallerSource(source), source);
    if (const std::optional<std::string> bytes = cached.Load()) {
      KG_RETURN_IF_ERROR(ReplaceFile(output, *bytes));
      return std::nullopt;
    }

    const std::filesystem::path caller = output.parent_path() / (is_c ? "call.c" : "call.cc");
    const std::filesystem::path log = output.parent_path() / "log";
    KG_RETURN_IF_ERROR(ReplaceFile(caller, CallerSource(source)));
    // Arithmetic as it is written, with integers that wrap as a device's do. -Bsymbolic keeps the
    // reference's own functions from being taken for those of this program's libraries.
    command.insert(command.end(), {is_c ? "-std=gnu17" : "-std=gnu++2a", "-O2", "-ffp-contract=off",
                                   "-fwrapv", "-fno-strict-aliasing", "-fsigned-char", "-fPIC", "-shared",
                                   "-I.", "-Wl,-z,defs,-Bsymbolic", caller, "-o", output, "-lm"});
    if (auto complaint = ComplaintOf(command, log); !complaint.ok() || *complaint) return complaint;
    KG_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(output, kMaxCompiledBytes));
    cached.Store(bytes);
    return std::nullopt;
  }

  std::filesystem::path cache_folder_;
};

}  // namespace

std::unique_ptr<Device> OpenHostDevice(std::filesystem::path cache_folder) {
  return std::make_unique<HostDevice>(std::move(cache_folder));
}

}  // namespace kernelgraph::kernels
