#include "ontology/formats/inventory.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/files.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "kernels/manifest/manifest.h"
#include "kernels/signature/definitions.h"
#include "ontology/declarations/path_pattern.h"
#include "ontology/formats/functions.h"

namespace kernelgraph::ontology {
namespace {

// Where a declaration tells the file, a function of the same name in another is not covered.
class Coverage {
 public:
  explicit Coverage(std::span<const Kernel> declared) {
    for (const Kernel& kernel : declared) {
      if (kernel.probe != nullptr) {
        AddProbe(*kernel.probe);
      } else if (kernel.resolved.affirmed) {
        for (const std::string& name : kernel.names)
          by_name_.insert({name, {index_, kernel.results.sources}});
        for (const std::string& entry : kernel.entries)
          by_name_.insert({entry, {index_, kernel.results.sources}});
      }
      ++index_;
    }
  }

  // The places of the kernels that do.
  std::set<size_t> Covering(const KernelFunction& function) const {
    const auto matches = [&](const std::string& pattern) {
      return MatchesSourcePath(pattern, function.file);
    };
    std::set<size_t> kernels;
    if (const size_t* probed = FindOrNull(compiled_, std::pair(function.file, function.name)))
      kernels.insert(*probed);
    for (auto [entry, last] = by_name_.equal_range(function.name); entry != last; ++entry) {
      const auto& [kernel, patterns] = entry->second;
      if (patterns.empty() || std::ranges::any_of(patterns, matches)) kernels.insert(kernel);
    }
    return kernels;
  }

 private:
  // A baseline is only timed, and so is not covered.
  void AddProbe(const kernels::Manifest& probe) {
    for (const std::string& name : probe.covers) AddAnywhere(name);
    for (size_t i = 0; i < probe.variant_count(); ++i) {
      for (const auto& [backend, implementation] : probe.VariantAt(i).implementations) {
        for (const auto& [architecture, code] : implementation.codes)
          AddCode(probe, implementation, code.source);
      }
    }
  }

  void AddCode(const kernels::Manifest& probe, const kernels::Implementation& implementation,
               const std::string& source) {
    // What a Python function launches shows only in its receipts.
    if (implementation.launches_itself()) return;
    if (kernels::IsPtxOrCubin(source)) return AddAnywhere(implementation.entry);
    const std::filesystem::path folder = std::filesystem::path(probe.name).parent_path();
    for (const std::string& path : probe.files.Closure(source))
      compiled_.emplace(
          std::pair((folder / path).lexically_normal(), kernels::Unqualified(implementation.entry)), index_);
  }

  void AddAnywhere(std::string_view name) {
    by_name_.insert({std::string(kernels::Unqualified(name)), {index_, {}}});
  }

  size_t index_ = 0;                                                // of the kernel that is being added
  std::map<std::pair<std::string, std::string>, size_t> compiled_;  // by file and name
  // With patterns of files; none fits any.
  std::multimap<std::string, std::pair<size_t, std::vector<std::string>>> by_name_;
};

}  // namespace

absl::StatusOr<std::vector<KernelFunction>> ForgottenFunctions(std::span<const KernelMention> patterns,
                                                               const SourceFiles& files,
                                                               std::span<Kernel> declared) {
  std::set<std::string> matched;
  for (const KernelMention& pattern : patterns) {
    const std::vector<std::string> paths = MatchingSources(pattern.name, files);
    matched.insert(paths.begin(), paths.end());
    if (paths.empty())
      return InputError(pattern.file, pattern.position,
                        fmt::format("no file matches {}", Quoted(pattern.name)));
  }
  const Coverage coverage(declared);
  std::vector<KernelFunction> forgotten;
  const auto add = [&](const KernelFunction& function, const std::string& path) {
    const std::set<size_t> covering = coverage.Covering({path, function.name});
    if (covering.empty()) forgotten.push_back(function);
    for (const size_t index : covering) declared[index].functions.push_back(function);
  };
  SourceFiles scripts;
  for (const std::string& path : matched) {
    KG_ASSIGN_OR_RETURN(const std::string text, kernels::DecodeSource(path, files.at(path)));
    KG_RETURN_IF_ERROR(ExpectNoNul(path, text));
    if (path.ends_with(".py")) {
      scripts[path] = text;
      continue;
    }
    const std::string backend = BackendOfSource(path, text);
    const std::map<std::string, size_t> overloaded = kernels::OverloadedKernelsIn(text);
    for (const std::string& name : kernels::KernelNamesIn(text))
      add({AsUtf8(path), AsUtf8(name), backend, overloaded.contains(name) ? overloaded.at(name) : 1}, path);
  }
  for (const KernelFunction& function : FunctionsOfSources(scripts)) add(function, function.file);
  return forgotten;
}

bool IsKernelSource(std::string_view path) {
  return std::ranges::any_of(std::array{".cu", ".cuh", ".cl", ".hip"},
                             [&](const char* ending) { return path.ends_with(ending); });
}

std::vector<KernelFunction> UndeclaredFunctions(std::vector<KernelFunction> functions,
                                                const Declarations& declarations) {
  const Coverage coverage(declarations.kernels);
  StringSet listed;
  for (const Kernel& kernel : declarations.kernels) {
    if (!kernel.results.sources.empty()) listed.insert(kernel.files.begin(), kernel.files.end());
    // A probe's baseline is only there to be timed against.
    if (kernel.probe == nullptr || !kernel.probe->timing) continue;
    for (const auto& [backend, baseline] : kernel.probe->timing->baseline) {
      for (const auto& [architecture, code] : baseline.codes) {
        std::erase_if(
            functions,
            [&, file = Beside(kernel.probe->name, code.source), name = kernels::Unqualified(baseline.entry)](
                const KernelFunction& function) { return function.file == file && function.name == name; });
      }
    }
  }
  std::erase_if(functions, [&](const KernelFunction& function) {
    return listed.contains(function.file) || !coverage.Covering(function).empty();
  });
  return functions;
}

Kernel ForgottenKernel(const KernelFunction& function) {
  Symbol symbol{.module = AsUtf8(function.file), .name = AsUtf8(function.name)};
  symbol.contract = symbol.Id();
  Kernel kernel = Kernel::Of(std::move(symbol));
  kernel.forgotten_in = AsUtf8(function.file);
  kernel.functions = {{kernel.forgotten_in, AsUtf8(function.name), function.backend, function.overloads}};
  kernel.checks = {Check::kParity};
  // So that no row can name it, nor be in doubt between it and a namesake.
  kernel.resolved = {};
  return kernel;
}

}  // namespace kernelgraph::ontology
