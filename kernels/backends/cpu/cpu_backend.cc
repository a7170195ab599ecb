#include "kernels/backends/cpu/cpu_backend.h"

#include <absl/status/status.h>
#include <fmt/core.h>
#include <gnu/libc-version.h>
#include <re2/re2.h>
#include <sys/utsname.h>

#include <fstream>

#include "base/strings.h"
#include "kernels/backends/shared/host_memory.h"

namespace kernelgraph::kernels {
namespace {

// A library comes built, so there is no compiler to try.
std::vector<FeatureCheck> CpuChecks() {
  using Check = FeatureCheck;
  constexpr std::string_view kOtherCpu = "use a processor that has it";
  return {
      {"avx2", Check::Claimed{"avx2"}, "the processor does not report avx2", kOtherCpu},
      {"avx512", Check::Claimed{"avx512f"}, "the processor does not report avx512f", kOtherCpu},
      {"float16", Check::Claimed{"float16"}, "the processor has no half arithmetic", kOtherCpu},
      {"bfloat16", Check::Claimed{"bfloat16"}, "the processor has no bfloat16 arithmetic", kOtherCpu},
      {"float64", Check::Always{"IEEE 754"}},
      {"float32-denormals", Check::Always{"IEEE 754"}},
      {"correctly-rounded-divide-sqrt", Check::Always{"IEEE 754"}},
      {"float16-narrowing", Check::Never{}, "it is measured on a compiler, and a library comes built"},
  };
}

DeviceInfo DescribeCpu() {
  utsname system{};
  uname(&system);
  DeviceInfo info{.environment = {.device = system.machine,

                                  .driver = fmt::format("glibc {}", gnu_get_libc_version()),
                                  .compiler = "none"},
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
  CpuDevice() : HostMemoryDevice(DescribeCpu()) {}

  absl::StatusOr<LoadedKernel> Load(const KernelSource& source) override {
    return LoadLibrary(source, KernelOf);
  }
};

absl::StatusOr<std::unique_ptr<Device>> OpenCpuDevice(size_t index,
                                                      const std::filesystem::path& /*cache_folder*/) {
  if (index > 0) return absl::UnavailableError("all of a machine's processors are device 0");
  return std::make_unique<CpuDevice>();
}

}  // namespace

const BackendSpec& CpuBackend() {
  static const BackendSpec spec{
      .name = "cpu",
      .title = "CPU",
      .takes_libraries = true,
      .takes_python = true,
      .open = OpenCpuDevice,
      .checks = CpuChecks(),
      .why_not_elsewhere = "only a library for the cpu back end uses a processor's instructions",
      .remedy_elsewhere = "give the kernel a `library`, and run it on the cpu back end"};
  return spec;
}

}  // namespace kernelgraph::kernels
