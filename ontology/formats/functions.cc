#include "ontology/formats/functions.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <filesystem>

#include "base/string_map.h"
#include "base/text.h"
#include "kernels/backends/backends.h"
#include "kernels/manifest/file_set.h"
#include "kernels/python/source.h"
#include "kernels/signature/definitions.h"
#include "ontology/formats/inventory.h"

namespace kernelgraph::ontology {

std::string BackendOfSource(std::string_view path, std::string_view text) {
  using kernels::Backend;
  if (path.ends_with(".hip")) return "hip";
  if (path.ends_with(".py")) return std::string(KernelFunction::kTriton);
  const bool is_cuda = text.find("__global__") != std::string_view::npos;
  return std::string(NameOf(kernels::ParseBackend(std::filesystem::path(path).extension().native(),
                                                  &kernels::BackendSpec::source_ending)
                                .value_or(is_cuda ? Backend::kCuda : Backend::kOpenCl)));
}

bool IsOfCFamily(const std::string& path) {
  static const StringSet endings = {".h", ".hh", ".hpp", ".hxx", ".inc", ".inl"};
  return IsKernelSource(path) || IsCompiled(path) ||
         endings.contains(std::filesystem::path(path).extension().native());
}

bool IsCompiled(const std::string& path) {
  static const StringSet endings = {".c", ".cc", ".cpp", ".cxx", ".cu", ".hip"};
  return endings.contains(std::filesystem::path(path).extension().native());
}

std::vector<KernelFunction> FunctionsOfSource(const std::string& path, const std::string& bytes) {
  if (path.ends_with(".py")) return FunctionsOfSources({{path, bytes}});
  if (!IsOfCFamily(path)) return {};
  const std::string text = kernels::DecodeSource(path, bytes).value_or(bytes);
  const auto has = [&](std::string_view word) { return text.find(word) != std::string::npos; };
  if (!has("__global__") && !has("__kernel") && !(IsKernelSource(path) && has("kernel"))) return {};

  StringSet defined;
  for (const kernels::Definition& definition : kernels::FindDefinitions(text)) {
    // A name in capitals is most likely given by -D.
    if (definition.is_kernel && std::ranges::any_of(definition.name, absl::ascii_islower))
      defined.insert(definition.name);
  }
  std::set<std::string> names;
  for (const std::string& name : kernels::KernelNamesIn(text))
    names.insert(defined.contains(name) ? name : "");
  std::vector<KernelFunction> functions;
  functions.reserve(names.size());
  const std::string backend = BackendOfSource(path, text);
  for (const std::string& name : names) functions.push_back({AsUtf8(path), AsUtf8(name), backend});
  return functions;
}

std::vector<KernelFunction> FunctionsOfSources(const std::map<std::string, std::string>& files) {
  std::vector<KernelFunction> functions;
  std::map<std::string, std::string> scripts;
  for (const auto& [path, bytes] : files) {
    if (path.ends_with(".py")) {
      scripts[path] = kernels::DecodeSource(path, bytes).value_or(bytes);
    } else {
      std::ranges::move(FunctionsOfSource(path, bytes), std::back_inserter(functions));
    }
  }
  for (const auto& [path, names] : kernels::TritonKernelsIn({scripts.begin(), scripts.end()})) {
    for (const std::string& name : names)
      functions.push_back({AsUtf8(path), AsUtf8(name), BackendOfSource(path, "")});
  }
  return functions;
}

}  // namespace kernelgraph::ontology
