#include "kernels/draft/python_drafts.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/strings.h"
#include "base/yaml.h"
#include "kernels/manifest/manifest.h"
#include "kernels/python/source.h"

namespace kernelgraph::kernels {
namespace {

bool Uses(const PythonBlock& block, const std::string& name) {
  return block.name != name &&
         RE2::PartialMatch(block.code, RE2(fmt::format(R"(\b{}\b)", name), RE2::Latin1));
}

// As they are written: "eps: float = 1e-6". Those after a `*` cannot be passed in order.
std::vector<std::string> ArgumentsOf(const PythonBlock& block, bool is_class) {
  std::string rest;
  RE2::PartialMatch(block.code, is_class ? R"(def forward\s*\((.*))" : R"(def \w+\s*\((.*))", &rest);
  std::vector<std::string> arguments(1);
  int depth = 0;
  for (const char letter : rest) {
    depth += (letter == '(' || letter == '[' ? 1 : 0) - (letter == ')' || letter == ']' ? 1 : 0);
    if (depth < 0 || (letter == '*' && Trim(arguments.back()).empty())) break;
    if (depth == 0 && letter == ',') {
      arguments.emplace_back();
    } else {
      arguments.back() += letter;
    }
  }
  std::erase_if(arguments,
                [](const std::string& each) { return RE2::FullMatch(each, R"(\s*(ctx\b.*|/)?\s*)"); });
  return arguments;
}

std::string ParameterLine(const std::string& name, const std::string& argument) {
  std::string annotation;
  std::string value;
  RE2::PartialMatch(argument, R"(:\s*(int|float|bool)\b)", &annotation);
  RE2::PartialMatch(argument, R"(=\s*(True|False|-?[\d.][\d.e-]*)\s*$)", &value);
  if (annotation.empty() && value.empty())
    return fmt::format("  - {{name: {}, type: const float*, shape: [TODO]}}\n", name);
  if (annotation.empty())
    annotation = value == "True" || value == "False" ? "bool"
                 : RE2::PartialMatch(value, "[.e]")  ? "float"
                                                     : "int";
  if (annotation == "bool" && !value.empty()) value = value == "True" ? "1" : "0";
  return fmt::format("  - {{name: {}, type: {}, value: {}}}\n", name, annotation,
                     value.empty() ? "TODO" : value);
}

Draft DraftOf(const std::string& file_name, const PythonBlock& block) {
  const bool is_class = RE2::PartialMatch(block.code, "(?m)^class ");
  std::vector<std::string> names;
  std::string parameters;
  for (const std::string& argument : ArgumentsOf(block, is_class)) {
    RE2::PartialMatch(argument, R"((\w+))", &names.emplace_back());
    parameters += ParameterLine(names.back(), argument);
  }
  Draft draft{.manifest_name = block.name + std::string(kManifestSuffix),
              .reference_name = block.name + "_reference.py"};
  draft.manifest = fmt::format(
      "schema: {}\nkernel: {}\npython: {}\nreference: {{python: {}}}\n"
      "sizes: {{n: TODO}}  # name each size and give its range, as in {{rows: 1..64, cols: 1..4096}}\n"
      "params:\n{}  - {{name: result, type: float*, shape: [TODO], returned: true}}\n"
      "gradients: []  # the inputs whose backward pass is to be checked\n",
      kManifestSchema, YamlScalar(block.name),
      YamlScalar(fmt::format("{}:{}{}", file_name, block.name, is_class ? ".apply" : "")),
      YamlScalar(draft.reference_name + ":reference"), parameters);
  draft.reference = fmt::format(
      "def reference({}):\n    \"\"\"What {} computes, in plain PyTorch. Its tensors are float64, on the "
      "CPU.\"\"\"\n"
      "    raise NotImplementedError(\"TODO: write the reference\")\n",
      Join(names, ", "), block.name);
  return draft;
}

}  // namespace

std::vector<Draft> DraftPythonProbes(const std::string& file_name, std::string_view source,
                                     const std::set<std::string>& kernels, const std::string& entry) {
  std::vector<PythonBlock> blocks = BlocksOf(CodeOfPython(source));
  std::erase_if(blocks, [&](const PythonBlock& block) {
    return block.name.empty() || kernels.contains(block.name) ||
           RE2::PartialMatch(block.code, R"((?m)^@[\w.]*\bjit\b|^class \w+\s*(:|\(\s*[\w.]*Module\b))");
  });
  std::vector<std::string> launching(kernels.begin(), kernels.end());
  std::vector<const PythonBlock*> wrappers;
  for (size_t next = 0; next < launching.size(); ++next) {
    for (const PythonBlock& block : blocks) {
      if (std::ranges::count(wrappers, &block) > 0 || block.code.find(launching[next]) == std::string::npos ||
          !Uses(block, launching[next]))
        continue;
      wrappers.push_back(&block);
      launching.push_back(block.name);
    }
  }
  std::vector<Draft> drafts;
  for (const PythonBlock& block : blocks) {
    const auto uses_it = [&](const PythonBlock* other) { return Uses(*other, block.name); };
    const bool is_outermost =
        std::ranges::count(wrappers, &block) > 0 && std::ranges::none_of(wrappers, uses_it);
    if (entry.empty() ? is_outermost : entry == block.name) drafts.push_back(DraftOf(file_name, block));
  }
  return drafts;
}

}  // namespace kernelgraph::kernels
