#include "kernels/manifest/implementation.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/status.h"
#include "base/strings.h"
#include "kernels/backends/shared/compile_cache.h"
#include "kernels/manifest/library.h"
#include "kernels/manifest/python.h"
#include "kernels/signature/tokens.h"

namespace kernelgraph::kernels {
namespace {

constexpr auto kLibraryKeys = std::to_array<std::string_view>({"call", "setup", "teardown", "returns"});

// Cases are planned around a group's size. What launches itself tells none, so it gets the most common.
LaunchRule UsualLaunch() { return {{Expression(1)}, {Expression(256)}, Expression(0)}; }

absl::Status ExpectLibraryKeys(const YamlNode& node) {
  const std::vector<std::string> names = BackendWords(&BackendSpec::name, &BackendSpec::takes_libraries);
  return node.ExpectKeys(std::vector<std::string_view>(names.begin(), names.end()));
}

// What `key` says for one back end, in `node` or else in `root`; null if nothing.
absl::StatusOr<const YamlNode*> SettingFor(Backend backend, std::string_view key, const YamlNode& node,
                                           const YamlNode& root) {
  for (const YamlNode* owner : {&node, &root}) {
    const YamlNode* setting = owner->Get(key);
    if (setting != nullptr && (key == "options" || IsPerBackend(*setting))) {
      const bool of_library = std::ranges::count(kLibraryKeys, key) > 0;
      KG_RETURN_IF_ERROR(of_library ? ExpectLibraryKeys(*setting) : ExpectSourceKeys(*setting, {}));
      setting = setting->Get(of_library ? NameOf(backend) : SpecOf(backend).source_key);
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
    KG_ASSIGN_OR_RETURN(axes.emplace_back(), ReadExpression(axis, manifest.names_of_sizes()));
  }
  if (axes.empty() || axes.size() > 3) return node->ErrorHere("a launch has one to three axes");
  return axes;
}

absl::StatusOr<LaunchRule> ReadLaunch(const YamlNode& node, Backend backend, const Manifest& manifest) {
  KG_RETURN_IF_ERROR(node.ExpectKeys({"items", "group", "shared_bytes", "cluster", "cooperative"}));
  LaunchRule launch;
  KG_ASSIGN_OR_RETURN(launch.items, ReadAxes(node, "items", manifest));
  KG_ASSIGN_OR_RETURN(launch.group, ReadAxes(node, "group", manifest));
  if (node.Get("cluster") != nullptr) {
    KG_ASSIGN_OR_RETURN(launch.cluster, ReadAxes(node, "cluster", manifest));
  }
  if (const YamlNode* cooperative = node.Get("cooperative")) {
    KG_ASSIGN_OR_RETURN(launch.is_cooperative, cooperative->AsBoolean());
  }
  if ((launch.is_cooperative || !launch.cluster.empty()) && !SpecOf(backend).joins_groups) {
    return node.ErrorHere("{} has no cooperative or cluster launch; give `launch` for each back end",
                          SpecOf(backend).title);
  }
  const size_t axes = std::max({launch.items.size(), launch.group.size(), launch.cluster.size()});
  if (!launch.cluster.empty()) launch.cluster.resize(axes, Expression(1));
  launch.items.resize(axes, Expression(1));
  launch.group.resize(axes, Expression(1));
  if (const YamlNode* shared_bytes = node.Get("shared_bytes")) {
    KG_ASSIGN_OR_RETURN(launch.shared_bytes, ReadExpression(*shared_bytes, manifest.names_of_sizes()));
  }
  return launch;
}

absl::StatusOr<std::string> ReadEntry(const YamlNode& node, Backend backend) {
  KG_ASSIGN_OR_RETURN(std::string entry, node.AsText());
  if (!IsEntry(entry)) {
    return node.ErrorHere("{} cannot be the name of a function; give that as `entry`", Quoted(entry));
  }
  const std::string arguments = entry.substr(std::min(entry.find('<'), entry.size()));
  if (arguments.empty()) return entry;
  const auto spell = SpecOf(backend).spell_template_arguments;
  if (spell != nullptr) return entry.substr(0, entry.size() - arguments.size()) + spell(arguments);
  return node.ErrorHere(
      "only {} has templates; give `entry` for each back end",
      Join(BackendWords(&BackendSpec::title, &BackendSpec::spell_template_arguments), " or "));
}

using ByArchitecture = std::map<int, const YamlNode*>;

// On CUDA, a setting may be a map from `sm_80`, `sm_90` and `default`.
absl::StatusOr<ByArchitecture> ReadByArchitecture(const YamlNode* node, Backend backend) {
  if (node == nullptr) return ByArchitecture();
  if (!SpecOf(backend).takes_architectures || !node->Is(YamlNode::Type::kMap) || node->children().empty())
    return ByArchitecture{{0, node}};
  ByArchitecture settings;
  for (const YamlNode& setting : node->children()) {
    int least = 0;
    if (setting.key() != "default" && !RE2::FullMatch(setting.key(), R"(sm_([1-9]\d{1,2}))", &least)) {
      return setting.ErrorHere("expected `default` or an architecture such as `sm_90`, found {}",
                               Quoted(setting.key()));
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
  if (IsPtxOrCubin(code.source)) code.image_target = TargetOfImage(manifest.files.contents().at(code.source));
  return code;
}

absl::StatusOr<std::string> ReadCompiler(const YamlNode& root, Backend backend) {
  const YamlNode* node = root.Get("compiler");
  const std::vector<std::string_view>& compilers = SpecOf(backend).compilers;
  if (node == nullptr || compilers.empty()) return "";
  KG_ASSIGN_OR_RETURN(std::string name, node->AsText());
  if (std::ranges::count(compilers, name) > 0) return name;
  return node->ErrorHere("expected `{}`, found {}", Join(compilers, "` or `"), Quoted(name));
}

absl::StatusOr<Implementation> ReadFromSource(Backend backend, const YamlNode& node, const YamlNode& root,
                                              const FetchFile& fetch, Manifest& manifest) {
  const auto table = std::ranges::find_if(
      manifest.parameters, [](const Parameter& each) { return each.storage.buffers.has_value(); });
  if (table != manifest.parameters.end() && !SpecOf(backend).takes_tables)
    return table->storage.buffers->ErrorHere(
        fmt::format("counts a table of pointers, which {} cannot take", SpecOf(backend).title));
  Implementation implementation{.launch = UsualLaunch()};
  KG_ASSIGN_OR_RETURN(const YamlNode* entry, SettingFor(backend, "entry", node, root));
  KG_ASSIGN_OR_RETURN(implementation.entry,
                      ReadEntry(entry != nullptr ? *entry : *root.Get("kernel"), backend));

  KG_ASSIGN_OR_RETURN(const YamlNode* stated_options, SettingFor(backend, "options", node, root));
  KG_ASSIGN_OR_RETURN(const ByArchitecture options, ReadByArchitecture(stated_options, backend));

  if (SpecOf(backend).takes_launch) {
    KG_ASSIGN_OR_RETURN(const YamlNode* launch, SettingFor(backend, "launch", node, root));
    if (launch == nullptr) return node.ErrorHere("`launch` is missing for {}", NameOf(backend));
    KG_ASSIGN_OR_RETURN(implementation.launch, ReadLaunch(*launch, backend, manifest));
  }

  KG_ASSIGN_OR_RETURN(const ByArchitecture sources,
                      ReadByArchitecture(node.Get(SpecOf(backend).source_key), backend));
  ByArchitecture changes = sources;
  changes.insert(options.begin(), options.end());
  for (const auto& [least, unused] : changes) {
    const YamlNode* source = SettingAt(sources, least);
    if (source == nullptr) continue;
    KG_ASSIGN_OR_RETURN(implementation.codes[least],
                        ReadSourceCode(*source, SettingAt(options, least), fetch, manifest));
    KG_ASSIGN_OR_RETURN(implementation.codes[least].compiler, ReadCompiler(root, backend));
  }
  return implementation;
}

// Empty if the key is absent.
absl::StatusOr<std::string> ReadFunction(Backend backend, std::string_view key, const YamlNode& node,
                                         const YamlNode& root) {
  KG_ASSIGN_OR_RETURN(const YamlNode* setting, SettingFor(backend, key, node, root));
  if (setting == nullptr) return "";
  KG_ASSIGN_OR_RETURN(std::string name, setting->AsText());
  if (IsIdentifier(name)) return name;
  return setting->ErrorHere("{} cannot be the name of a C function", Quoted(name));
}

absl::StatusOr<LibraryCalls> ReadCalls(Backend backend, const YamlNode& node, const YamlNode& root,
                                       const Manifest& manifest) {
  LibraryCalls calls;
  KG_ASSIGN_OR_RETURN(calls.setup, ReadFunction(backend, "setup", node, root));
  KG_ASSIGN_OR_RETURN(calls.teardown, ReadFunction(backend, "teardown", node, root));
  KG_ASSIGN_OR_RETURN(const YamlNode* returns, SettingFor(backend, "returns", node, root));
  if (returns == nullptr) return calls;
  KG_ASSIGN_OR_RETURN(const std::string name, returns->AsText());
  calls.returns_status = name == "status";
  if (calls.returns_status) return calls;
  const auto output = std::ranges::find(manifest.parameters, name, &Parameter::name);
  if (output == manifest.parameters.end() || output->role != Role::kOutput || output->record != nullptr ||
      output->length.text() != "1" || output->is_nullable || !output->may_alias.empty() ||
      output->storage.buffers)
    return returns->ErrorHere("`returns` is `status`, or the name of a plain output with `length: 1`");
  calls.result = name;
  return calls;
}

// Without a `backend`, the file itself tells which it is for.
absl::Status AddLibrary(const YamlNode& file, std::optional<Backend> backend, const YamlNode& node,
                        const YamlNode& root, const FetchFile& fetch, Manifest& manifest,
                        Implementations& implementations) {
  Implementation implementation{.is_library = true, .launch = UsualLaunch()};
  KG_ASSIGN_OR_RETURN(const ByArchitecture names, ReadByArchitecture(&file, backend.value_or(Backend::kCpu)));
  for (const auto& [least, name] : names) {
    KG_ASSIGN_OR_RETURN(LibraryCode library, ReadLibrary(*name, fetch, manifest));
    if (!backend) backend = library.uses_cuda ? Backend::kCuda : Backend::kCpu;
    implementation.codes[least] = std::move(library.code);
  }
  KG_ASSIGN_OR_RETURN(implementation.entry, ReadFunction(*backend, "call", node, root));
  if (implementation.entry.empty()) return file.ErrorHere("`call` is missing: name the library's C function");
  KG_ASSIGN_OR_RETURN(implementation.calls, ReadCalls(*backend, node, root, manifest));
  if (implementations.emplace(*backend, std::move(implementation)).second) return absl::OkStatus();
  return file.ErrorHere("{} has a source already; give that or a library, or write two manifests",
                        SpecOf(*backend).title);
}

// To pass over one of these would be to prove another thing than the manifest says.
absl::Status RejectIdleKeys(const YamlNode& node, const Implementations& implementations) {
  const auto libraries =
      std::ranges::count_if(implementations, [](const auto& each) { return each.second.is_library; });
  for (const std::string_view key : kLibraryKeys) {
    if (const YamlNode* idle = node.Get(key); idle != nullptr && libraries == 0)
      return idle->ErrorHere("`{}` goes with a `library`{}", key,
                             key == "call" ? "; a source has an `entry`" : "");
  }
  const auto has_choice = [](const auto& each) {
    return !each.second.is_library && !SpecOf(each.first).compilers.empty();
  };
  if (const YamlNode* idle = node.Get("compiler");
      idle != nullptr && std::ranges::none_of(implementations, has_choice))
    return idle->ErrorHere("`compiler` goes with a `cuda` source");
  for (const std::string_view key : {"entry", "launch", "options"}) {
    if (const YamlNode* idle = node.Get(key); idle != nullptr && libraries == std::ssize(implementations))
      return idle->ErrorHere("a `library` takes no `{}`: it is built, and its `call` launches", key);
  }
  return absl::OkStatus();
}

absl::StatusOr<Implementations> ReadPython(const YamlNode& node, const YamlNode& root, const FetchFile& fetch,
                                           Manifest& manifest) {
  if (node.Get("python") == nullptr || root.Get("python") == nullptr)
    return node.ErrorHere("a kernel and its baseline have to be both `python`, or neither");
  std::vector<std::string> others = BackendWords(&BackendSpec::source_key);
  others.insert(others.end(), kLibraryKeys.begin(), kLibraryKeys.end());
  others.insert(others.end(),
                {"library", "entry", "launch", "options", "compiler", "sanitize", "min_work_items"});
  for (const std::string& key : others) {
    if (const YamlNode* idle = node.Get(key)) return idle->ErrorHere("a `python` kernel takes no `{}`", key);
  }
  KG_ASSIGN_OR_RETURN(Implementation function, ReadPythonFunction(node, fetch, manifest));
  if (&node == &root && manifest.reference == function.python->ToString())
    return node.Get("python")->ErrorHere("the kernel is its own `reference`, which would prove nothing");
  function.launch = UsualLaunch();
  KG_ASSIGN_OR_RETURN(const std::vector<Backend> backends, ReadPythonBackends(root));
  Implementations implementations;
  for (const Backend backend : backends) implementations[backend] = function;
  return implementations;
}

}  // namespace

absl::StatusOr<Implementations> ReadImplementations(const YamlNode& node, const YamlNode& root,
                                                    const FetchFile& fetch, Manifest& manifest) {
  if (node.Get("python") != nullptr || root.Get("python") != nullptr)
    return ReadPython(node, root, fetch, manifest);
  Implementations implementations;
  for (const Backend backend : kBackends) {
    const std::string_view key = SpecOf(backend).source_key;
    if (key.empty() || node.Get(key) == nullptr) continue;
    KG_ASSIGN_OR_RETURN(implementations[backend], ReadFromSource(backend, node, root, fetch, manifest));
  }
  const YamlNode* library = node.Get("library");
  if (library != nullptr && library->Is(YamlNode::Type::kMap)) {
    KG_RETURN_IF_ERROR(ExpectLibraryKeys(*library));
    for (const YamlNode& file : library->children())
      KG_RETURN_IF_ERROR(
          AddLibrary(file, ParseBackend(file.key()), node, root, fetch, manifest, implementations));
  } else if (library != nullptr) {
    KG_RETURN_IF_ERROR(AddLibrary(*library, std::nullopt, node, root, fetch, manifest, implementations));
  }
  if (implementations.empty()) {
    const std::vector<std::string> keys = BackendWords(&BackendSpec::source_key);
    return node.ErrorHere("no source is named: give `{}` or {}, a `library`, or `python`", Join(keys, "`, `"),
                          keys.size() == 2 ? "both" : "several");
  }
  KG_RETURN_IF_ERROR(RejectIdleKeys(node, implementations));
  return implementations;
}

absl::Status ExpectSourceKeys(const YamlNode& node, std::vector<std::string_view> others) {
  const std::vector<std::string> keys = BackendWords(&BackendSpec::source_key);
  others.insert(others.end(), keys.begin(), keys.end());
  return node.ExpectKeys(others);
}

bool IsEntry(const std::string& text) {
  return RE2::FullMatch(text, R"([A-Za-z_]\w*(?:::[A-Za-z_]\w*)* ?(<[\w\s:,<>*&()+-]*>)?)");
}

bool IsPerBackend(const YamlNode& node) {
  return std::ranges::any_of(node.children(), [](const YamlNode& child) {
    return !child.Is(YamlNode::Type::kNull) &&
           (ParseBackend(child.key()) || ParseBackend(child.key(), &BackendSpec::source_key));
  });
}

}  // namespace kernelgraph::kernels
