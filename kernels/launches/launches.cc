#include "kernels/launches/launches.h"

#include <re2/re2.h>

#include "base/environment.h"
#include "base/files.h"
#include "base/numbers.h"
#include "base/scratch.h"
#include "base/status.h"
#include "kernels/backends/cuda/toolkit.h"
#include "kernels/launches/injection_watch.h"
#include "kernels/launches/table_file.h"
#include "kernels/sandbox/sandbox.h"
#include "kernels/signature/symbol.h"
#include "observers/launch_table.h"

namespace kernelgraph::kernels {
namespace {

constexpr const char* kInjectionVariable = "CUDA_INJECTION64_PATH";

using VariableMap = std::map<std::string, std::string>;

// "first:second", without a colon that would stand for an empty name.
std::string ColonList(std::string_view first, std::string_view second) {
  return fmt::format("{}{}{}", first, first.empty() || second.empty() ? "" : ":", second);
}

absl::StatusOr<VariableMap> OpenClVariables(const std::filesystem::path& library) {
  // The first layer is nearest to the driver, and so sees what the user's own layers let through.
  const std::string layers = ColonList(library.string(), EnvironmentVariable("OPENCL_LAYERS"));
  return VariableMap{
      {"OPENCL_LAYERS", layers},
      {observers::kLayersVariable, layers},
      {"OCL_ICD_FILENAMES", ColonList(EnvironmentVariable("OCL_ICD_FILENAMES"), library.string())}};
}

absl::StatusOr<VariableMap> CudaVariables(const std::filesystem::path& library) {
  const char* const users = std::getenv(kInjectionVariable);
  if (users != nullptr && std::filesystem::path(users).filename() != library.filename())
    return FailedPrecondition("{} was set already", kInjectionVariable);
  VariableMap variables = {{kInjectionVariable, library}};
  // Without it, a process may still have its own, as PyTorch has.
  if (const auto cupti = FindCupti()) variables[observers::kCuptiVariable] = *cupti;
  return variables;
}

// How one back end is observed.
struct ObserverSpec {
  Backend backend;
  const char* table_variable;
  size_t table_bytes;
  absl::StatusOr<VariableMap> (*variables)(const std::filesystem::path& library);
  const char* if_never_loaded;
  const char* loading_variable;
  const char* driver;
};

constexpr std::array kObserverTable = {
    // The symbols of C++ templates are long.
    ObserverSpec{Backend::kCuda, observers::kCudaTableVariable, size_t{32} << 20, CudaVariables,
                 "the CUDA driver did not load the library that observes launches", kInjectionVariable,
                 "libcuda.so"},
    ObserverSpec{Backend::kOpenCl, observers::kOpenClTableVariable, size_t{8} << 20, OpenClVariables,
                 "the OpenCL loader did not load the layer that observes launches; ocl-icd does from 2.3 on",
                 "OPENCL_LAYERS", "libOpenCL.so"}};

struct PreparedObserver {
  const ObserverSpec* spec;
  std::filesystem::path library;
  std::filesystem::path table;
  VariableMap variables;  // all but the table's
};

std::filesystem::path ObserverFolder() {
  std::error_code ignored;
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  constexpr std::string_view kLibraries = "lib/kernelgraph";
  return Exists(folder / kLibraries) ? folder / kLibraries : folder.parent_path() / kLibraries;
}

absl::StatusOr<PreparedObserver> PrepareObserver(const ObserverSpec& spec,
                                                 const std::filesystem::path& libraries,
                                                 const std::filesystem::path& scratch) {
  const std::filesystem::path library =
      libraries / fmt::format("libkernelgraph_{}_observer.so", NameOf(spec.backend));
  if (!Exists(library)) return FailedPrecondition("{} is not installed", library.string());
  KG_ASSIGN_OR_RETURN(VariableMap variables, spec.variables(library));
  const std::filesystem::path table = scratch / fmt::format("{}.launches", NameOf(spec.backend));
  KG_RETURN_IF_ERROR(MakeTable(table, spec.table_bytes));
  NoteGap(EnvironmentVariable(spec.table_variable), "the command observed launches itself");
  return PreparedObserver{&spec, library, table, std::move(variables)};
}

// Whether a process on this machine that uses the back end is observed.
absl::Status TryObserver(const PreparedObserver& observer) {
  constexpr size_t kTrialTableBytes = size_t{64} << 10;
  KG_ASSIGN_OR_RETURN(const ScratchFolder scratch, ScratchFolder::Create());
  const std::filesystem::path table = scratch.path() / "launches";
  KG_RETURN_IF_ERROR(MakeTable(table, kTrialTableBytes));
  SandboxOptions options{
      .executable = "/proc/self/exe",
      .target = std::string(NameOf(observer.spec->backend)),
      .working_folder = scratch.path(),
      .scratch_folder = scratch.path(),
      .more_variables = {fmt::format("{}={}", observer.spec->table_variable, table.string())}};
  for (const auto& [name, value] : observer.variables)
    options.more_variables.push_back(fmt::format("{}={}", name, value));
  KG_ASSIGN_OR_RETURN(const auto sandbox, Sandbox::Start(std::move(options)));
  KG_RETURN_IF_ERROR(sandbox->Describe().status());
  const TableContents contents = ReadTable(table);
  if (!contents.gaps.empty()) return absl::UnavailableError(Join(contents.gaps, "; "));
  return contents.has_observed_process ? absl::OkStatus()
                                       : absl::UnavailableError(observer.spec->if_never_loaded);
}

// PoCL's name of a device holds the processor that it compiles for, and a probe's child may be given another
// one.
std::string AsProbesNameIt(std::string device, Backend backend) {
  static const RE2 processor("^(pthread|basic|cpu-minimal|cpu)-(?:[a-z0-9_]+-)+");
  constexpr std::string_view kSetting = "POCL_LLVM_CPU_NAME=";
  for (const std::string& variable : SpecOf(backend).more_variables) {
    if (variable.starts_with(kSetting))
      RE2::Replace(&device, processor, fmt::format(R"(\1-{}-)", variable.substr(kSetting.size())));
  }
  return device;
}

using LaunchCounts = std::map<std::tuple<std::string, Backend, std::string>, uint64_t>;

// As python/kernelgraph_runtime/launches.py writes them.
void ReadPythonLaunches(const std::filesystem::path& list, LaunchCounts& counts, ObservedLaunches& result) {
  const std::string text = ReadFile(list, size_t{256} << 20).value_or("");
  std::string why_not = text.empty() ? "only pytest shows what Triton's interpreter launches" : "";
  for (const std::string_view line : Lines(text)) {
    const std::vector<std::string_view> fields = Split(line, '\t');
    if (fields.size() == 2 && fields[0] == "gap") why_not = fields[1];
    if (fields.size() != 5 || fields[0] != "launch" || !ParseBackend(fields[1])) continue;
    counts[{std::string(fields[3]), *ParseBackend(fields[1]), std::string(fields[2])}] +=
        ParseInteger(fields[4]).value_or(0);
  }
  if (why_not.empty()) {
    result.observed.insert(Backend::kInterpreter);
  } else {
    result.why_not[Backend::kInterpreter] = why_not;
  }
}

}  // namespace

struct LaunchObserver::State {
  std::vector<PreparedObserver> observers;
  std::map<Backend, std::string> why_not;  // for the other back ends
  std::optional<InjectionWatch> watch;
  std::filesystem::path python_list;
};

absl::StatusOr<LaunchObserver> LaunchObserver::Create(const std::filesystem::path& scratch_folder,
                                                      const ObserverOptions& options) {
  KG_RETURN_IF_ERROR(MakeFolder(scratch_folder));
  // The command may change its working folder.
  std::error_code ignored;
  const std::filesystem::path scratch = absolute(scratch_folder, ignored);
  const std::filesystem::path libraries =
      options.libraries.empty() ? ObserverFolder() : absolute(options.libraries, ignored);
  auto state = std::make_shared<State>();
  state->python_list = scratch / "python.launches";
  std::vector<Injection> injections;
  for (const Backend backend : kBackends) {
    if (backend == Backend::kInterpreter) continue;
    const auto* const spec = std::ranges::find(kObserverTable, backend, &ObserverSpec::backend);
    absl::StatusOr<PreparedObserver> observer = spec != kObserverTable.end()
                                                    ? PrepareObserver(*spec, libraries, scratch)
                                                    : FailedPrecondition("no driver starts its kernels");
    if (!observer.ok()) {
      state->why_not[backend] = MessageOf(observer.status());
      continue;
    }
    injections.push_back(
        {spec->loading_variable, observer->library, spec->table_variable, observer->table, spec->driver});
    state->observers.push_back(*std::move(observer));
  }
  state->watch.emplace(std::move(injections));
  return LaunchObserver(std::move(state));
}

std::map<std::string, std::string> LaunchObserver::Variables() const {
  VariableMap variables = {{"KERNELGRAPH_PYTHON_LAUNCHES", state_->python_list}};
  for (const PreparedObserver& observer : state_->observers) {
    variables.insert(observer.variables.begin(), observer.variables.end());
    variables[observer.spec->table_variable] = observer.table;
  }
  return variables;
}

ObservedLaunches LaunchObserver::Collect() const {
  ObservedLaunches result{.why_not = state_->why_not};
  LaunchCounts counts;
  ReadPythonLaunches(state_->python_list, counts, result);
  for (const PreparedObserver& observer : state_->observers) {
    const Backend backend = observer.spec->backend;
    TableContents contents = ReadTable(observer.table);
    result.programs.merge(contents.programs);
    std::set<std::string> symbols;
    for (const auto& [key, count] : contents.counts) symbols.insert(key.first);
    const std::map<std::string, std::string> functions = FunctionsOfSymbols(symbols);
    for (const auto& [key, count] : contents.counts)
      counts[{functions.at(key.first), backend, AsProbesNameIt(key.second, backend)}] += count;
    if (contents.gaps.empty() && !contents.has_observed_process) {
      if (const absl::Status trial = TryObserver(observer); !trial.ok())
        contents.gaps.insert(MessageOf(trial));
    }
    if (contents.gaps.empty()) {
      result.observed.insert(backend);
    } else {
      result.why_not[backend] = Join(contents.gaps, "; ");
    }
  }
  for (const auto& [key, count] : counts) {
    const auto& [function, backend, device] = key;
    result.launches.push_back({function, backend, device, count});
  }
  return result;
}

}  // namespace kernelgraph::kernels
