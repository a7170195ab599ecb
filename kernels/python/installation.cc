#include "kernels/python/installation.h"

#include "base/child_process.h"
#include "base/embedded_file.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/status.h"
#include "base/strings.h"

namespace kernelgraph::kernels {

std::span<const EmbeddedFile> PythonRuntime();
std::span<const EmbeddedFile> PythonHelpers();

namespace {

absl::Status WriteModules(std::span<const EmbeddedFile> modules, const std::filesystem::path& folder) {
  KG_RETURN_IF_ERROR(MakeFolder(folder));
  for (const auto& [name, bytes] : modules)
    KG_RETURN_IF_ERROR(ReplaceFile(folder / std::filesystem::path(name).filename(), bytes));
  return absl::OkStatus();
}

}  // namespace

std::string PythonProgram() {
  const std::string chosen = EnvironmentVariable("KERNELGRAPH_PYTHON");
  return chosen.empty() ? "python3" : chosen;
}

std::string PythonVersions() {
  // A build for AMD or a nightly one brings Triton under another name.
  constexpr const char* kScript = R"(
import sys
del sys.path[0]
from importlib.metadata import distributions
found = ["Python " + sys.version.split()[0]]
for title, names in [("PyTorch", ["torch"]), ("Triton", ["triton", "pytorch_triton", "pytorch_triton_rocm"])]:
    found += [title + " " + each.version for name in names for each in distributions(name=name)][:1]
print(", ".join(found))
)";
  return std::string(Trim(OutputOf({PythonProgram(), "-c", kScript}).value_or("")));
}

std::vector<std::string> RuntimeCommand(std::string_view module, std::vector<std::string> arguments) {
  // Not by -m, which would let a file in the working folder hide one of Python's own modules.
  arguments.insert(
      arguments.begin(),
      {PythonProgram(), "-c",
       fmt::format("import sys; del sys.path[0]; from kernelgraph_runtime.{} import main; main()", module)});
  return arguments;
}

absl::Status WriteRuntime(const std::filesystem::path& folder) {
  return WriteModules(PythonRuntime(), folder / "kernelgraph_runtime");
}

absl::StatusOr<std::string> WriteProbeHelpers(const std::filesystem::path& folder,
                                              const std::vector<std::string>& more_folders) {
  KG_RETURN_IF_ERROR(WriteModules(PythonHelpers(), folder));
  KG_RETURN_IF_ERROR(WriteRuntime(folder));
  std::vector<std::string> folders = {folder, EnvironmentVariable("PYTHONPATH")};
  folders.insert(folders.end(), more_folders.begin(), more_folders.end());
  std::erase(folders, "");
  return "PYTHONPATH=" + Join(folders, ":");
}

absl::StatusOr<std::set<std::filesystem::path>> ImportsNotedIn(const std::filesystem::path& folder) {
  constexpr size_t kMaxListBytes = size_t{64} << 20;
  std::set<std::filesystem::path> paths;
  if (!Exists(folder / "imports")) return paths;
  const absl::StatusOr<std::string> list = ReadFile(folder / "imports", kMaxListBytes);
  if (!list.ok()) return FailedPrecondition("the list of Python's imports: {}", MessageOf(list.status()));
  for (const std::string_view path : Split(*list, '\0')) {
    if (!path.empty()) paths.emplace(path);
  }
  return paths;
}

}  // namespace kernelgraph::kernels
