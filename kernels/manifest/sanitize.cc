#include "kernels/manifest/sanitize.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/status.h"
#include "base/strings.h"
#include "kernels/signature/tokens.h"

namespace kernelgraph::kernels {
namespace {

// A header of the toolchain, as CUB's are, may declare shared memory. These are known not to.
bool IsPlainHeader(const std::string& path) {
  static const RE2 plain(
      R"((cuda/std/)?(c?(std\w+|math|float|limits|assert|inttypes)(\.h)?|type_traits|utility|vector|algorithm)|)"
      R"((cuda(_runtime(_api)?|_[bf][fp]\d+)?|device_launch_parameters|math_constants|vector_types)\.h)");
  return RE2::FullMatch(path, plain);
}

bool HasUnseenCode(const WrittenKernel& kernel) {
  static const RE2 included_by_option("(^| )(-include|--pre-include)", RE2::Latin1);
  static const RE2 binary_or_computed_include(R"(\x00|#[ \t]*include[ \t]+\w)", RE2::Latin1);
  const auto is_seen = [&](const Include& include) {
    const std::filesystem::path name = std::filesystem::path(include.path).filename();
    return IsPlainHeader(include.path) || std::ranges::any_of(kernel.files, [&](const auto& file) {
             return std::filesystem::path(file.first).filename() == name;
           });
  };
  return RE2::PartialMatch(Join(kernel.options, " "), included_by_option) ||
         std::ranges::any_of(kernel.files, [&](const auto& file) {
           return RE2::PartialMatch(file.second, binary_or_computed_include) ||
                  !std::ranges::all_of(IncludesIn(file.second), is_seen);
         });
}

bool MayShareMemory(Backend backend, const WrittenKernel& kernel) {
  static const auto signs = [] {
    std::map<Backend, const RE2> all;
    // A macro may paste any word together.
    for (const Backend each : kBackends)
      all.try_emplace(each, fmt::format("# ?#|{}", SpecOf(each).sharing_words), RE2::Latin1);
    return all;
  }();
  const auto has_sign = [&](std::string_view text) { return RE2::PartialMatch(text, signs.at(backend)); };
  // To leave out the comments takes far longer than to search them too.
  const bool may_have_sign =
      std::ranges::any_of(kernel.options, has_sign) ||
      std::ranges::any_of(kernel.files, [&](const auto& file) { return has_sign(file.second); });
  return HasUnseenCode(kernel) || (may_have_sign && has_sign(kernel.Words()));
}

}  // namespace

absl::Status ReadSanitizers(const YamlNode& root, Manifest& manifest) {
  const YamlNode* node = root.Get("sanitize");
  if (node == nullptr) return absl::OkStatus();
  std::vector<std::string_view> tools;
  for (const auto& [backend, implementation] : manifest.implementations) {
    for (const Sanitizer& tool : SpecOf(backend).sanitizers) tools.push_back(tool.name);
  }
  const auto has_any = [](const BackendSpec& spec) { return !spec.sanitizers.empty(); };
  if (tools.empty())
    return node->ErrorHere("`sanitize` is for {} kernels only",
                           Join(BackendWords(&BackendSpec::title, has_any), " or "));
  if (node->Is(YamlNode::Type::kMap)) {
    KG_RETURN_IF_ERROR(node->ExpectKeys({"none"}));
    manifest.opts_out_of_sanitizers = true;
    return node->RequireText("none").status();
  }
  for (const YamlNode& item : node->AsItems()) {
    KG_ASSIGN_OR_RETURN(const std::string tool, item.AsText());
    if (tool == "none") return item.ErrorHere("to opt out takes a reason: `sanitize: {{none: REASON}}`");
    if (std::ranges::count(tools, tool) == 0) {
      return item.ErrorHere("{} is no tool of this kernel's back ends; did you mean `{}`?", Quoted(tool),
                            Nearest(tool, tools));
    }
    if (std::ranges::count(manifest.sanitizers, tool) == 0) manifest.sanitizers.push_back(tool);
  }
  return absl::OkStatus();
}

std::set<Backend> BackendsToSanitize(const Manifest& manifest) {
  std::set<Backend> backends;
  if (manifest.opts_out_of_sanitizers || manifest.is_python()) return backends;
  for (size_t index = 0; index < manifest.variant_count(); ++index) {
    const Manifest& variant = manifest.VariantAt(index);
    for (const auto& [backend, implementation] : variant.implementations) {
      for (const auto& [architecture, code] : implementation.codes) {
        if (SpecOf(backend).sanitizers.empty() || backends.contains(backend)) break;
        if (implementation.is_library ||
            MayShareMemory(backend, WrittenKernelOf(variant, code, manifest.files)))
          backends.insert(backend);
      }
    }
  }
  return backends;
}

}  // namespace kernelgraph::kernels
