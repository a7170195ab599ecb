#include "kernels/cpu/cpu_device.h"

#include <gnu/libc-version.h>
#include <re2/re2.h>
#include <sys/utsname.h>

#include <fstream>

#include "base/status.h"
#include "base/strings.h"
#include "kernels/device/host_memory.h"
#include "kernels/device/library_function.h"
#include "kernels/device/stopwatch.h"

namespace kernelgraph::kernels {
namespace {

class CpuLaunch : public Launch {
 public:
  CpuLaunch(const LibraryFunction& function, std::span<const Argument> arguments)
      : function_(function), arguments_(PackedArguments::Of<HostMemory>(arguments, nullptr)) {}

  absl::StatusOr<absl::Duration> Run(int repeats, absl::Duration /*deadline*/) override {
    const Stopwatch stopwatch;
    for (int i = 0; i < repeats; ++i) function_.Call(arguments_);
    return stopwatch.Elapsed();
  }

  absl::StatusOr<absl::Duration> TimeNothing(int repeats) override {
    const Stopwatch stopwatch;
    for (int i = 0; i < repeats; ++i) function_.CallNothing(arguments_);
    return stopwatch.Elapsed();
  }

  bool CallsHostCode() const override { return true; }

 private:
  const LibraryFunction& function_;
  PackedArguments arguments_;
};

class CpuKernel : public Kernel {
 public:
  explicit CpuKernel(std::unique_ptr<LibraryFunction> function) : function_(std::move(function)) {}

  absl::StatusOr<std::unique_ptr<Launch>> Bind(std::span<const Argument> arguments,
                                               const Geometry& /*geometry*/) override {
    return std::make_unique<CpuLaunch>(*function_, arguments);
  }

 private:
  std::unique_ptr<LibraryFunction> function_;
};

DeviceInfo DescribeCpu() {
  utsname system{};
  uname(&system);
  DeviceInfo info{.environment = {.device = system.machine,
                                  .backend = std::string(NameOf(Backend::kCpu)),
                                  .driver = fmt::format("glibc {}", gnu_get_libc_version()),
                                  .compiler = "none",
                                  .probe = std::string(kProbeVersion)},
                  .architecture = system.machine,
                  .guard_pages = true};
  std::ifstream table("/proc/cpuinfo");
  // A blank line ends the first processor's entry.
  for (std::string line, value; std::getline(table, line) && !line.empty();) {
    if (RE2::FullMatch(line, R"(model name\s*: (.+))", &value)) info.environment.device = Trim(value);
    if (RE2::FullMatch(line, R"(CPU part\s*: (.+))", &value)) info.environment.device += " part " + value;
    if (!RE2::FullMatch(line, R"((?:flags|Features)\s*: (.+))", &value)) continue;
    for (const std::string_view flag : Split(value, ' ')) {
      info.claims.emplace_back(flag);
      if (flag == "avx512_fp16" || flag == "asimdhp") info.claims.emplace_back("float16");
      if (flag == "avx512_bf16" || flag == "bf16") info.claims.emplace_back("bfloat16");
    }
  }
  return info;
}

class CpuDevice : public HostMemoryDevice {
 public:
  const DeviceInfo& info() const override { return info_; }

  absl::StatusOr<LoadedKernel> Load(const KernelSource& source) override {
    KG_ASSIGN_OR_RETURN(std::unique_ptr<LibraryFunction> function, LibraryFunction::Open(source));
    if (function == nullptr) return LoadedKernel{{LoadReport::Outcome::kNoEntryPoint}};
    return LoadedKernel{{}, std::make_unique<CpuKernel>(std::move(function))};
  }

 private:
  DeviceInfo info_ = DescribeCpu();
};

}  // namespace

absl::StatusOr<std::unique_ptr<Device>> OpenCpuDevice(size_t index) {
  if (index > 0) return absl::UnavailableError("all of a machine's processors are device 0");
  return std::make_unique<CpuDevice>();
}

}  // namespace kernelgraph::kernels
