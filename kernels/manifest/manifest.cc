#include "kernels/manifest/manifest.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/digest.h"
#include "base/status.h"
#include "base/strings.h"

namespace kernelgraph::kernels {
namespace {

// With its length in front, so that no two sequences of texts read the same.
std::string Delimited(std::string_view text) { return fmt::format("{}:{}", text.size(), text); }

std::string CanonicalForm(const YamlNode& node, bool is_root) {
  if (node.Is(YamlNode::Type::kList)) {
    std::string form = "[";
    for (const YamlNode& item : node.children()) form += CanonicalForm(item, false);
    return form + "]";
  }
  if (!node.Is(YamlNode::Type::kMap)) return Delimited(Trim(node.text()));
  std::map<std::string_view, const YamlNode*> members;
  for (const YamlNode& value : node.children()) members[value.key()] = &value;
  if (is_root) {
    for (const std::string_view idle : {"safety_notes", "hosts", "tags"}) members.erase(idle);
  }
  std::string form = "{";
  for (const auto& [key, value] : members) form += Delimited(key) + CanonicalForm(*value, false);
  return form + "}";
}

}  // namespace

bool Code::RunsOn(int architecture) const {
  return image_target ? image_target->RunsOn(architecture)
                      : OptionsForDevice(options, architecture).has_value();
}

const Code* Implementation::CodeFor(std::string_view architecture) const {
  const int number = CudaArchitectureNumber(architecture).value_or(0);
  const auto later = codes.upper_bound(number);
  if (later == codes.begin()) return nullptr;
  // Code for sm_90a does not hold for later devices, though its key does. They take an earlier key's.
  for (auto code = std::prev(later); code->first < number; --code) {
    if (code->second.RunsOn(number)) return &code->second;
    if (code == codes.begin()) break;
  }
  return &std::prev(later)->second;
}

std::string Manifest::variant_name() const {
  std::vector<std::string> pairs;
  for (const auto& [variable, value] : bindings) pairs.push_back(fmt::format("{}={}", variable, value));
  return Join(pairs, " ");
}

size_t Manifest::IndexOf(std::string_view wanted) const {
  const auto is_it = [&](const Parameter& each) { return each.name == wanted || each.entry == wanted; };
  return std::ranges::find_if(parameters, is_it) - parameters.begin();
}

Signature Manifest::signature() const {
  Signature signature;
  for (const Parameter& parameter : parameters) {
    if (parameter.role != Role::kReferenceOnly && parameter.field == 0)
      signature.push_back({parameter.entry, parameter.type});
  }
  return signature;
}

std::vector<const Sanitizer*> Manifest::SanitizersOn(Backend backend) const {
  std::vector<const Sanitizer*> tools;
  for (const Sanitizer& tool : SpecOf(backend).sanitizers) {
    if (sanitized_backends.contains(backend) || Names(tool)) tools.push_back(&tool);
  }
  return tools;
}

bool Manifest::Names(const Sanitizer& tool) const { return std::ranges::count(sanitizers, tool.name) > 0; }

std::string Manifest::Describe(const Sizes& sizes, std::string_view separator) const {
  std::vector<std::string> pairs;
  pairs.reserve(sizes.size());
  for (size_t i = 0; i < sizes.size(); ++i) pairs.push_back(fmt::format("{}={}", size_names[i], sizes[i]));
  return Join(pairs, separator);
}

absl::Status CheckSettled(const Manifest& manifest) {
  if (manifest.todos.empty()) return absl::OkStatus();
  std::set<size_t> lines;
  for (const Problem& todo : manifest.todos) lines.insert(todo.position.line);
  const Problem& first = manifest.todos.front();
  return InputError(first.file, first.position, "{}; this is a draft, so settle its {} (line{} {})",
                    first.message, Counted(manifest.todos.size(), "TODO"), lines.size() > 1 ? "s" : "",
                    fmt::format("{}", fmt::join(lines, ", ")));
}

absl::Status CheckHasBackend(const Manifest& manifest, std::optional<Backend> backend) {
  if (!backend || manifest.implementations.contains(*backend)) return absl::OkStatus();
  if (manifest.is_python() || *backend == Backend::kInterpreter)
    return InputError(manifest.name, {}, "the kernel does not run on the back end {}", NameOf(*backend));
  return InputError(manifest.name, {}, "there is no `{}` {}", NameOf(*backend),
                    SpecOf(*backend).source_key.empty() ? "library" : "source");
}

WrittenKernel WrittenKernelOf(const Manifest& variant, const Code& code, const FileSet& files) {
  WrittenKernel kernel{variant.signature(), code.source, code.options};
  for (const std::string& path : files.Closure(code.source))
    kernel.files.insert(*files.contents().find(path));
  return kernel;
}

std::string RevisionOf(const YamlNode& manifest, const FileSet& files) {
  std::string form = CanonicalForm(manifest, true);
  for (const auto& [path, bytes] : files.contents()) form += Delimited(path) + Sha256(bytes);
  return Sha256(form);
}

}  // namespace kernelgraph::kernels
