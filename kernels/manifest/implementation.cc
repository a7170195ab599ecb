#include "kernels/manifest/implementation.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/status.h"
#include "base/strings.h"
#include "kernels/device/compile_cache.h"
#include "kernels/manifest/library.h"
#include "kernels/signature/tokens.h"

namespace kernelgraph::kernels {
namespace {

// Cases are planned around a group's size. A library tells none, so it gets the most common.
constexpr int64_t kUsualGroup = 256;

// What `key` says for one back end, in `node` or else in `root`; null if nothing.
absl::StatusOr<const YamlNode*> SettingFor(Backend backend, std::string_view key, const YamlNode& node,
                                           const YamlNode& root) {
  for (const YamlNode* owner : {&node, &root}) {
    const YamlNode* setting = owner->Get(key);
    if (setting != nullptr && (key == "options" || IsPerBackend(*setting))) {
      KG_RETURN_IF_ERROR(setting->ExpectKeys({"cuda", key == "call" ? "cpu" : "opencl"}));
      setting = setting->Get(NameOf(backend));
    }
    if (setting != nullptr) return setting;
  }
  return nullptr;
}

absl::StatusOr<std::vector<Expression>> ReadAxes(const YamlNode& launch, std::string_view key,
                                                 const Manifest& manifest) {
  KG_ASSIGN_OR_RETURN(const YamlNode* node, launch.Require(key));
  std::vector<Expression> axes;
  for (const YamlNode& axis : node->AsItems()) {
    KG_ASSIGN_OR_RETURN(axes.emplace_back(), ReadExpression(axis, manifest.size_names));
  }
  if (axes.empty() || axes.size() > 3) return node->ErrorHere("a launch has one to three axes");
  return axes;
}

absl::StatusOr<LaunchRule> ReadLaunch(const YamlNode& node, const Manifest& manifest) {
  KG_RETURN_IF_ERROR(node.ExpectKeys({"items", "group", "shared_bytes"}));
  LaunchRule launch;
  KG_ASSIGN_OR_RETURN(launch.items, ReadAxes(node, "items", manifest));
  KG_ASSIGN_OR_RETURN(launch.group, ReadAxes(node, "group", manifest));
  const size_t axes = std::max(launch.items.size(), launch.group.size());
  launch.items.resize(axes, Expression(1));
  launch.group.resize(axes, Expression(1));
  if (const YamlNode* shared_bytes = node.Get("shared_bytes")) {
    KG_ASSIGN_OR_RETURN(launch.shared_bytes, ReadExpression(*shared_bytes, manifest.size_names));
  }
  return launch;
}

absl::StatusOr<std::string> ReadEntry(const YamlNode& node, Backend backend) {
  KG_ASSIGN_OR_RETURN(std::string entry, node.AsText());
  std::string arguments;
  const bool is_name =
      RE2::FullMatch(entry, R"([A-Za-z_]\w*(?:::[A-Za-z_]\w*)* ?(<[\w\s:,<>*&()+-]*>)?)", &arguments);
  if (!is_name) {
    return node.ErrorHere(
        fmt::format("{} cannot be the name of a function; give that as `entry`", Quoted(entry)));
  }
  if (!arguments.empty() && backend != Backend::kCuda)
    return node.ErrorHere("only CUDA has templates; give `entry` for each back end");
  // The manifest's names of these types are not CUDA's, or not always.
  entry.resize(entry.size() - arguments.size());
  RE2::GlobalReplace(&arguments, R"((^|[^:\w])bfloat16\b)", R"(\1__nv_bfloat16)");
  RE2::GlobalReplace(&arguments, R"((^|[^:\w])half\b)", R"(\1__half)");
  return entry + arguments;
}

using ByArchitecture = std::map<int, const YamlNode*>;

// On CUDA, a setting may be a map from `sm_80`, `sm_90` and `default`.
absl::StatusOr<ByArchitecture> ReadByArchitecture(const YamlNode* node, Backend backend) {
  if (node == nullptr) return ByArchitecture();
  if (backend != Backend::kCuda || !node->Is(YamlNode::Type::kMap) || node->children().empty())
    return ByArchitecture{{0, node}};
  ByArchitecture settings;
  for (const YamlNode& setting : node->children()) {
    int least = 0;
    if (setting.key() != "default" && !RE2::FullMatch(setting.key(), R"(sm_([1-9]\d{1,2}))", &least)) {
      return setting.ErrorHere(fmt::format("expected `default` or an architecture such as `sm_90`, found {}",
                                           Quoted(setting.key())));
    }
    settings[least] = &setting;
  }
  return settings;
}

// The setting of the latest architecture up to this one, or null.
const YamlNode* SettingAt(const ByArchitecture& settings, int architecture) {
  const auto later = settings.upper_bound(architecture);
  return later == settings.begin() ? nullptr : std::prev(later)->second;
}

absl::StatusOr<Code> ReadSourceCode(const YamlNode& source, const YamlNode* options, const FetchFile& fetch,
                                    Manifest& manifest) {
  Code code;
  if (options != nullptr) {
    KG_ASSIGN_OR_RETURN(code.options, options->AsTexts());
  }
  manifest.has_outside_sources |= std::ranges::any_of(code.options, NamesHostPath);
  KG_ASSIGN_OR_RETURN(code.source, Trim(source.text()).ends_with(".cubin")
                                       ? manifest.files.AddBinary(source, fetch)
                                       : manifest.files.AddSource(source, code.options, fetch));
  return code;
}

absl::StatusOr<Implementation> ReadFromSource(Backend backend, const YamlNode& node, const YamlNode& root,
                                              const FetchFile& fetch, Manifest& manifest) {
  Implementation implementation;
  KG_ASSIGN_OR_RETURN(const YamlNode* entry, SettingFor(backend, "entry", node, root));
  KG_ASSIGN_OR_RETURN(implementation.entry,
                      ReadEntry(entry != nullptr ? *entry : *root.Get("kernel"), backend));

  KG_ASSIGN_OR_RETURN(const YamlNode* stated_options, SettingFor(backend, "options", node, root));
  KG_ASSIGN_OR_RETURN(const ByArchitecture options, ReadByArchitecture(stated_options, backend));

  KG_ASSIGN_OR_RETURN(const YamlNode* launch, SettingFor(backend, "launch", node, root));
  if (launch == nullptr) return node.ErrorHere(fmt::format("`launch` is missing for {}", NameOf(backend)));
  KG_ASSIGN_OR_RETURN(implementation.launch, ReadLaunch(*launch, manifest));

  KG_ASSIGN_OR_RETURN(const ByArchitecture sources, ReadByArchitecture(node.Get(NameOf(backend)), backend));
  ByArchitecture changes = sources;
  changes.insert(options.begin(), options.end());
  for (const auto& [least, unused] : changes) {
    const YamlNode* source = SettingAt(sources, least);
    if (source == nullptr) continue;
    KG_ASSIGN_OR_RETURN(implementation.codes[least],
                        ReadSourceCode(*source, SettingAt(options, least), fetch, manifest));
  }
  return implementation;
}

// Without a `backend`, the file itself tells which it is for.
absl::Status AddLibrary(const YamlNode& file, std::optional<Backend> backend, const YamlNode& node,
                        const YamlNode& root, const FetchFile& fetch, Manifest& manifest,
                        Implementations& implementations) {
  Implementation implementation{.is_library = true,
                                .launch = {{Expression(1)}, {Expression(kUsualGroup)}, Expression(0)}};
  KG_ASSIGN_OR_RETURN(const ByArchitecture names, ReadByArchitecture(&file, backend.value_or(Backend::kCpu)));
  for (const auto& [least, name] : names) {
    KG_ASSIGN_OR_RETURN(LibraryCode library, ReadLibrary(*name, fetch, manifest));
    if (!backend) backend = library.uses_cuda ? Backend::kCuda : Backend::kCpu;
    implementation.codes[least] = std::move(library.code);
  }
  KG_ASSIGN_OR_RETURN(const YamlNode* call, SettingFor(*backend, "call", node, root));
  if (call == nullptr) return file.ErrorHere("`call` is missing: name the library's C function");
  KG_ASSIGN_OR_RETURN(implementation.entry, call->AsText());
  if (!IsIdentifier(implementation.entry))
    return call->ErrorHere(
        fmt::format("{} cannot be the name of a C function", Quoted(implementation.entry)));
  if (implementations.emplace(*backend, std::move(implementation)).second) return absl::OkStatus();
  return file.ErrorHere("CUDA has a source already; give that or a library, or write two manifests");
}

// To pass over one of these would be to prove another thing than the manifest says.
absl::Status RefuseIdleKeys(const YamlNode& node, const Implementations& implementations) {
  const auto libraries =
      std::ranges::count_if(implementations, [](const auto& each) { return each.second.is_library; });
  if (const YamlNode* call = node.Get("call"); call != nullptr && libraries == 0)
    return call->ErrorHere("`call` goes with a `library`; a source has an `entry`");
  for (const std::string_view key : {"entry", "launch", "options"}) {
    if (const YamlNode* idle = node.Get(key); idle != nullptr && libraries == std::ssize(implementations))
      return idle->ErrorHere(
          fmt::format("a `library` takes no `{}`: it is built, and its `call` launches", key));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Implementations> ReadImplementations(const YamlNode& node, const YamlNode& root,
                                                    const FetchFile& fetch, Manifest& manifest) {
  Implementations implementations;
  for (const Backend backend : {Backend::kCuda, Backend::kOpenCl}) {
    if (node.Get(NameOf(backend)) == nullptr) continue;
    KG_ASSIGN_OR_RETURN(implementations[backend], ReadFromSource(backend, node, root, fetch, manifest));
  }
  const YamlNode* library = node.Get("library");
  if (library != nullptr && library->Is(YamlNode::Type::kMap)) {
    KG_RETURN_IF_ERROR(library->ExpectKeys({"cuda", "cpu"}));
    for (const YamlNode& file : library->children())
      KG_RETURN_IF_ERROR(
          AddLibrary(file, ParseBackend(file.key()), node, root, fetch, manifest, implementations));
  } else if (library != nullptr) {
    KG_RETURN_IF_ERROR(AddLibrary(*library, std::nullopt, node, root, fetch, manifest, implementations));
  }
  if (implementations.empty())
    return node.ErrorHere("no source is named: give `cuda`, `opencl` or both, or a `library`");
  KG_RETURN_IF_ERROR(RefuseIdleKeys(node, implementations));
  return implementations;
}

bool IsPerBackend(const YamlNode& node) {
  return std::ranges::any_of(kBackends,
                             [&](Backend backend) { return node.Get(NameOf(backend)) != nullptr; });
}

}  // namespace kernelgraph::kernels
