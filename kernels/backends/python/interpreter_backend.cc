#include "kernels/backends/python/interpreter_backend.h"

#include <algorithm>

#include "base/status.h"
#include "kernels/backends/python/python_device.h"
#include "kernels/python/installation.h"

namespace kernelgraph::kernels {
namespace {

constexpr std::string_view kTritonProduct = R"(
import triton
import triton.language as tl

@triton.jit
def product(x, y):
    tl.store(y, (tl.load(x) * tl.load(x + 1)).to(y.dtype.element_ty))

def trial(x, y):
    product[(1,)](x, y)
)";

std::vector<FeatureCheck> InterpreterChecks() {
  using Check = FeatureCheck;
  using enum ElementType;
  constexpr std::string_view kUseGpu = "probe those variants on a GPU";
  return {
      {"float64", Check::Always{"NumPy"}},
      {"float16", Check::Always{"NumPy"}},
      {"float16-narrowing", Check::Always{"NumPy"}},
      {"float32-denormals", Check::Always{"NumPy"}},
      {"correctly-rounded-divide-sqrt", Check::Always{"NumPy"}},
      {"bfloat16", Check::Computes{kTritonProduct, kBfloat16, {1.5, 2.5}, kBfloat16, 3.75},
       "the interpreter multiplies bfloat16 wrongly", kUseGpu},
      {"bfloat16", Check::Computes{kTritonProduct, kFloat, {1 + 0x3p-9, 1}, kBfloat16, 1 + 0x1p-7},
       "the interpreter does not round to the nearest bfloat16", kUseGpu},
      // The nearest has the next exponent.
      {"float8-narrowing", Check::Computes{kTritonProduct, kFloat, {1.96875, 1}, kFp8E4m3, 2},
       "the interpreter narrows to 8-bit floats wrongly", kUseGpu},
      {"float8-narrowing", Check::Computes{kTritonProduct, kFloat, {1.0625, 1}, kFp8E4m3, 1},
       "the interpreter does not round ties to even in 8-bit floats", kUseGpu},
  };
}

std::set<std::string_view> InterpreterNeeds(const WrittenKernel& kernel) {
  std::set<std::string_view> needs;
  for (const SignatureParameter& parameter : kernel.parameters) {
    const std::optional<ElementType> element = parameter.type.element();
    if (element == ElementType::kBfloat16) needs.insert("bfloat16");
    if (element && IsByteFloat(*element)) needs.insert("float8-narrowing");
  }
  return needs;
}

absl::StatusOr<std::unique_ptr<Device>> OpenInterpreter(size_t index,
                                                        const std::filesystem::path& /*cache_folder*/) {
  if (index > 0) return absl::UnavailableError("there is only one");
  const std::string versions = PythonVersions();
  if (versions.find("PyTorch") == std::string::npos || versions.find("Triton") == std::string::npos) {
    return Error(
        absl::StatusCode::kUnavailable,
        "`{}` lacks PyTorch or Triton; install them, or set KERNELGRAPH_PYTHON to a Python that has them",
        PythonProgram());
  }
  return OpenPythonDevice({"interpreter"}, {.environment = {.device = std::string(kInterpreterDevice),
                                                            .driver = "none",
                                                            .compiler = "none",
                                                            .python = versions},
                                            .architecture = "interpreter",
                                            .guard_pages = true});
}

}  // namespace

const BackendSpec& InterpreterBackend() {
  static const BackendSpec spec{.name = "interpreter",
                                .title = "Triton's interpreter",
                                .source_ending = ".py",
                                .takes_python = true,
                                .is_simulator = true,
                                .open = OpenInterpreter,
                                .kept_variables =
                                    "KERNELGRAPH_PYTHON|PYTHON(PATH|HOME|USERBASE)|PYENV_VERSION|VIRTUAL_ENV|"
                                    "CONDA_PREFIX|TRITON_\\w+_PATH",
                                .checks = InterpreterChecks(),
                                .why_not_elsewhere = "it is measured only in Triton's interpreter",
                                .remedy_elsewhere = "leave it out of `requires`",
                                .needs_of = InterpreterNeeds};
  return spec;
}

}  // namespace kernelgraph::kernels
