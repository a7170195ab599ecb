#include "kernels/draft/drafts.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/parallel.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "kernels/draft/compile_commands.h"
#include "kernels/draft/python_drafts.h"
#include "kernels/draft/reflection.h"
#include "kernels/python/source.h"
#include "kernels/signature/definitions.h"
#include "kernels/signature/tokens.h"

namespace kernelgraph::kernels {
namespace {

namespace fs = std::filesystem;

struct Unit {
  fs::path named;  // as the user has it
  Backend backend;
  std::string text;
  std::vector<std::string> options;
  std::optional<absl::StatusOr<std::vector<SourceKernel>>> reflected;
};

// By absolute path.
using Units = std::map<fs::path, Unit>;

absl::StatusOr<Units> ReadUnits(const std::map<std::string, std::string>& sources,
                                const DraftOptions& options) {
  Units units;
  std::map<fs::path, CompileCommands> builds;
  for (const auto& [name, bytes] : sources) {
    const std::optional<Backend> backend = BackendOfSource(name);
    if (!backend) return InputError(name, {}, "expected a .cu, .cuh or .cl file");
    const fs::path path = fs::absolute(name).lexically_normal();
    Unit& unit = units[path] = Unit{name, *backend};
    KG_ASSIGN_OR_RETURN(unit.text, DecodeSource(name, bytes));
    KG_RETURN_IF_ERROR(ExpectNoNul(name, unit.text));
    const std::optional<fs::path> file = options.compile_commands.empty()
                                             ? CompileCommands::Find(path.parent_path())
                                             : fs::absolute(options.compile_commands).lexically_normal();
    if (!file) continue;
    if (!builds.contains(*file)) {
      KG_ASSIGN_OR_RETURN(builds[*file], CompileCommands::Read(*file));
    }
    KG_ASSIGN_OR_RETURN(unit.options, builds[*file].OptionsFor(path));
  }
  return units;
}

void Reflect(Units& units, absl::FunctionRef<bool(const Unit&)> is_wanted) {
  std::vector<Units::value_type*> wanted;
  for (Units::value_type& each : units) {
    if (!each.second.reflected && is_wanted(each.second)) wanted.push_back(&each);
  }
  ParallelFor(wanted.size(), [&](size_t i) {
    auto& [path, unit] = *wanted[i];
    unit.reflected = ReflectKernels(path, unit.text, unit.backend, unit.options);
  });
}

// Of each kernel the best account: a compiler's of its own file, or of one that includes it, or else its
// text.
std::vector<SourceKernel> KernelsOf(const Units& units, std::string_view entry) {
  std::vector<SourceKernel> kernels;
  std::set<std::pair<fs::path, std::string>> seen;
  const auto add = [&](const SourceKernel& kernel) {
    if (units.contains(kernel.file) && (entry.empty() || kernel.name == Unqualified(entry)) &&
        seen.emplace(kernel.file, kernel.name).second)
      kernels.push_back(kernel);
  };
  for (const bool is_own : {true, false}) {
    for (const auto& [path, unit] : units) {
      if (!unit.reflected || !unit.reflected->ok()) continue;
      for (const SourceKernel& kernel : **unit.reflected) {
        if ((kernel.file == path) == is_own) add(kernel);
      }
    }
  }
  for (const auto& [path, unit] : units) std::ranges::for_each(KernelsAsWritten(path, unit.text), add);
  return kernels;
}

// Its own, unless another kernel in that folder has it too.
std::string ProbeName(const SourceKernel& kernel, std::span<const SourceKernel> all) {
  const bool is_shared =
      std::ranges::count_if(all, [&](const SourceKernel& other) {
        return other.name == kernel.name && other.unit.parent_path() == kernel.unit.parent_path();
      }) > 1;
  if (!is_shared) return kernel.name;
  std::string name = fmt::format("{}_of_{}", kernel.name, kernel.file.filename().string());
  RE2::GlobalReplace(&name, R"(\W)", "_");
  return name;
}

absl::Status DraftPython(const std::map<std::string, std::string>& sources, const DraftOptions& options,
                         Drafts& drafts) {
  std::map<std::string, std::string> texts;
  for (const auto& [path, bytes] : sources) {
    if (!path.ends_with(".py")) continue;
    KG_ASSIGN_OR_RETURN(texts[path], DecodeSource(path, bytes));
  }
  std::set<std::string> kernels;
  for (auto& [path, names] : TritonKernelsIn({texts.begin(), texts.end()})) kernels.merge(names);
  for (const auto& [path, text] : texts) {
    for (Draft& draft : DraftPythonProbes(fs::path(path).filename(), text, kernels, options.entry))
      drafts.by_folder.emplace_back(fs::path(path).parent_path(), std::move(draft));
  }
  return absl::OkStatus();
}

}  // namespace

std::optional<Backend> BackendOfSource(const fs::path& path) {
  const std::string ending = AsciiLower(path.extension().string());
  return ParseBackend(ending == ".cuh" ? ".cu" : ending, &BackendSpec::source_ending);
}

std::vector<SourceKernel> KernelsAsWritten(const fs::path& file, std::string_view text) {
  std::vector<SourceKernel> kernels;
  for (const Definition& definition : FindDefinitions(text)) {
    if (!definition.is_kernel) continue;
    SourceKernel& kernel = kernels.emplace_back(SourceKernel{definition.name, file, file});
    if (!definition.is_template) kernel.entries = {definition.name};
    for (const auto& [name, type, size_bytes] : definition.signature) {
      const bool is_known =
          !type.is_record() && type.pointer_depth <= 2 && (type.is_pointer() || !type.is_void());
      kernel.parameters.push_back({name, type, is_known});
    }
  }
  return kernels;
}

absl::StatusOr<Drafts> DraftProbes(std::map<std::string, std::string> sources, const DraftOptions& options) {
  const std::string place = sources.size() == 1 ? sources.begin()->first : Counted(sources.size(), "source");
  Drafts drafts;
  KG_RETURN_IF_ERROR(DraftPython(sources, options, drafts));
  if (std::erase_if(sources, [](const auto& source) { return source.first.ends_with(".py"); }) > 0 &&
      sources.empty()) {
    if (!drafts.by_folder.empty()) return drafts;
    if (!options.entry.empty())
      return InvalidArgument("{}: no function is called {}", place, Quoted(options.entry));
    return InvalidArgument("{}: no function here launches a Triton kernel; name one with --entry", place);
  }
  KG_ASSIGN_OR_RETURN(Units units, ReadUnits(sources, options));
  Reflect(units, [&](const Unit& unit) { return units.size() == 1 || !KernelNamesIn(unit.text).empty(); });
  // A template in a header has its instances in the sources that include it.
  std::set<fs::path> headers;
  for (const SourceKernel& kernel : KernelsOf(units, options.entry)) {
    if (kernel.entries.empty()) headers.insert(kernel.file.filename());
  }
  Reflect(units, [&](const Unit& unit) {
    return std::ranges::any_of(IncludesIn(unit.text), [&](const Include& include) {
      return headers.contains(fs::path(include.path).filename());
    });
  });

  for (const auto& [path, unit] : units) {
    if (unit.reflected && !unit.reflected->ok()) drafts.why_as_written = MessageOf(unit.reflected->status());
  }
  const std::vector<SourceKernel> kernels = KernelsOf(units, options.entry);
  for (SourceKernel kernel : kernels) {
    const Unit& unit = units.at(kernel.unit);
    const DraftRequest request{kernel, ProbeName(kernel, kernels), unit.backend, unit.options,
                               units.at(kernel.file).text};
    kernel.unit = unit.named;
    absl::StatusOr<Draft> draft = DraftProbe(request, FilesBeside(unit.named));
    if (draft.ok()) {
      drafts.by_folder.emplace_back(unit.named.parent_path(), *std::move(draft));
    } else {
      drafts.failures.push_back(
          InvalidArgument("`{}` has no draft: {}", kernel.name, MessageOf(draft.status())));
    }
  }
  if (!kernels.empty() || !drafts.by_folder.empty()) return drafts;
  std::vector<std::string> names;
  for (const SourceKernel& kernel : KernelsOf(units, "")) names.push_back(kernel.name);
  if (names.empty()) return InvalidArgument("{}: no __global__ or __kernel function is defined here", place);
  return InvalidArgument("{}: no kernel is called {}; --entry takes {}", place, Quoted(options.entry),
                         ListOf(names, 20));
}

}  // namespace kernelgraph::kernels
