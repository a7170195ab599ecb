#include "kernels/manifest/python.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/status.h"
#include "base/strings.h"
#include "kernels/manifest/python_files.h"

namespace kernelgraph::kernels {
namespace {

constexpr std::string_view kDottedName = R"([\pL_][\pL\pN_]*(?:\.[\pL_][\pL\pN_]*)*)";

absl::StatusOr<std::string> AddPythonFile(const YamlNode& node, const std::string& path,
                                          const FetchFile& fetch, FileSet& files) {
  return files.AddBinary(node.Rewritten([&](const YamlNode& /*same*/) { return path; }), fetch);
}

absl::StatusOr<PythonCallable> ReadCallable(const YamlNode& node, const FetchFile& fetch, FileSet& files) {
  KG_ASSIGN_OR_RETURN(const std::string text, node.AsText());
  PythonCallable callable;
  if (RE2::FullMatch(text, fmt::format(R"((.+\.py)::?({}))", kDottedName), &callable.file, &callable.name)) {
    KG_ASSIGN_OR_RETURN(callable.file, AddPythonFile(node, callable.file, fetch, files));
    return callable;
  }
  if (RE2::FullMatch(text, fmt::format("({0}):({0})", kDottedName), &callable.module, &callable.name) ||
      RE2::FullMatch(text, fmt::format(R"((torch)\.({}))", kDottedName), &callable.module, &callable.name))
    return callable;
  return node.ErrorHere("expected FILE.py:FUNCTION, MODULE:FUNCTION or torch.ops.NAMESPACE.NAME, found {}",
                        Quoted(text));
}

absl::Status CheckSuitsKernel(const YamlNode& params, const Manifest& manifest, bool is_python) {
  for (const YamlNode& node : params.children()) {
    for (const char* key : {"returned", "layouts"}) {
      if (const YamlNode* idle = node.Get(key); idle != nullptr && !is_python)
        return idle->ErrorHere("`{}` goes with a `python` kernel", key);
    }
    const Parameter& parameter = manifest.parameters[manifest.IndexOf(Trim(node.Get("name")->text()))];
    if (is_python && (parameter.record != nullptr || parameter.storage.buffers || parameter.type.is_local))
      return node.ErrorHere("a `python` kernel takes tensors and numbers, and `{}` is neither",
                            parameter.entry);
  }
  return absl::OkStatus();
}

// A buffer of the same shape and type as `of`.
absl::Status AddGradient(const YamlNode& place, Parameter of, Passing passing, Manifest& manifest) {
  const bool is_upstream = passing == Passing::kUpstream;
  Parameter gradient{.name = "grad_" + of.name,
                     .entry = "grad_" + of.name,
                     .type = of.type,
                     .element = of.element,
                     .role = is_upstream ? Role::kInput : Role::kOutput,
                     .storage = {std::move(of.storage.axes)},
                     .length = of.length,
                     .shape = std::move(of.shape),
                     .alignment_bytes = of.alignment_bytes,
                     .passing = passing,
                     .gradient_of = of.name};
  gradient.type.is_const = is_upstream;
  if (is_upstream) {
    // Awkward values in it would only multiply those of the inputs past any type's range.
    gradient.fills = {{Fill::Kind::kNormal}};
    // Autograd picks this layout, and no caller can promise one.
    gradient.views = std::move(of.views);
    if (gradient.views.empty() && !gradient.storage.axes.empty()) {
      gradient.views = {View::kContiguous, View::kSliced};
      if (gradient.storage.axes.size() > 1) gradient.views.push_back(View::kTransposed);
    }
  }
  if (manifest.IndexOf(gradient.name) < manifest.parameters.size())
    return place.ErrorHere("the gradient of `{}` is called `{}`, and that name is taken", of.name,
                           gradient.name);
  manifest.parameters.push_back(std::move(gradient));
  return absl::OkStatus();
}

absl::Status AddGradients(const YamlNode& list, Manifest& manifest) {
  const size_t stated = manifest.parameters.size();
  for (size_t i = 0; i < stated; ++i) {
    if (manifest.parameters[i].passing != Passing::kReturned || !IsFloat(manifest.parameters[i].element))
      continue;
    KG_RETURN_IF_ERROR(AddGradient(list, manifest.parameters[i], Passing::kUpstream, manifest));
    manifest.parameters[i].views.clear();
  }
  if (manifest.parameters.size() == stated)
    return list.ErrorHere("`gradients` needs an output of floats that is `returned`");
  for (const YamlNode& item : list.AsItems()) {
    KG_ASSIGN_OR_RETURN(const std::string name, item.AsText());
    const size_t index = manifest.IndexOf(name);
    if (index >= stated || manifest.parameters[index].role != Role::kInput ||
        !IsFloat(manifest.parameters[index].element))
      return item.ErrorHere("{} is no `const` tensor of floats among the `params`", Quoted(name));
    KG_RETURN_IF_ERROR(AddGradient(item, manifest.parameters[index], Passing::kGradient, manifest));
  }
  return absl::OkStatus();
}

absl::Status MarkOverwritten(const YamlNode& list, Manifest& manifest) {
  for (const YamlNode& item : list.AsItems()) {
    KG_ASSIGN_OR_RETURN(const std::string name, item.AsText());
    const size_t index = manifest.IndexOf(name);
    if (index == manifest.parameters.size() || manifest.parameters[index].role != Role::kInput)
      return item.ErrorHere("{} is neither an input nor the gradient of an output", Quoted(name));
    manifest.parameters[index].may_be_overwritten = true;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Implementation> ReadPythonFunction(const YamlNode& owner, const FetchFile& fetch,
                                                  Manifest& manifest) {
  const YamlNode& node = *owner.Get("python");
  KG_ASSIGN_OR_RETURN(PythonCallable callable, ReadCallable(node, fetch, manifest.files));
  if (const YamlNode* imports = owner.Get("imports")) {
    for (const YamlNode& item : imports->AsItems()) {
      KG_ASSIGN_OR_RETURN(std::string name, item.AsText());
      if (name.ends_with(".py")) {
        KG_ASSIGN_OR_RETURN(name, manifest.files.AddBinary(item, fetch));
      } else if (!RE2::FullMatch(name, std::string(kDottedName))) {
        return item.ErrorHere("expected a module or a file of *.py, found {}", Quoted(name));
      }
      callable.imports.push_back(std::move(name));
    }
  }
  KG_ASSIGN_OR_RETURN(const std::vector<std::string> listed, AddListedFiles(owner, fetch, manifest.files));
  KG_ASSIGN_OR_RETURN(const std::string source,
                      AddImportedFiles(callable, listed, node, fetch, manifest.files));
  Implementation function;
  function.codes[0].source = source;
  function.entry = callable.name;
  function.python = std::move(callable);
  return function;
}

absl::StatusOr<std::vector<Backend>> ReadPythonBackends(const YamlNode& root) {
  const std::vector<std::string> able = BackendWords(&BackendSpec::name, &BackendSpec::takes_python);
  KG_ASSIGN_OR_RETURN(const std::vector<std::string> named, root.GetTexts("backends"));
  std::vector<Backend> backends;
  for (const std::string& name : named.empty() ? able : named) {
    if (std::ranges::count(able, name) == 0)
      return root.Get("backends")->ErrorHere("expected some of {}, found {}", Join(able, ", "), Quoted(name));
    backends.push_back(*ParseBackend(name));
  }
  return backends;
}

absl::Status CompletePythonParameters(const YamlNode& root, Manifest& manifest) {
  const bool is_python = root.Get("python") != nullptr;
  KG_RETURN_IF_ERROR(CheckSuitsKernel(*root.Get("params"), manifest, is_python));
  for (const char* key : {"gradients", "may_overwrite", "imports", "files", "backends"}) {
    if (const YamlNode* idle = root.Get(key); idle != nullptr && !is_python)
      return idle->ErrorHere("`{}` goes with a `python` kernel", key);
  }
  if (const YamlNode* list = root.Get("gradients");
      list != nullptr && !list->AsItems().empty() && manifest.todos.empty())
    KG_RETURN_IF_ERROR(AddGradients(*list, manifest));
  for (const Parameter& parameter : manifest.parameters) {
    if (parameter.passing == Passing::kReturned && !parameter.views.empty())
      return parameter.length.ErrorHere(
          "is of an output, whose `layouts` are those of its gradient; add `gradients`");
  }
  const YamlNode* overwritten = root.Get("may_overwrite");
  return overwritten == nullptr ? absl::OkStatus() : MarkOverwritten(*overwritten, manifest);
}

}  // namespace kernelgraph::kernels
