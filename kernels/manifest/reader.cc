// From YAML to a Manifest. The files beside this one read its larger parts.
#include <re2/re2.h>

#include <algorithm>

#include "base/files.h"
#include "base/status.h"
#include "base/strings.h"
#include "kernels/manifest/command.h"
#include "kernels/manifest/fixed_case.h"
#include "kernels/manifest/implementation.h"
#include "kernels/manifest/linked_contract.h"
#include "kernels/manifest/manifest.h"
#include "kernels/manifest/outside_sources.h"
#include "kernels/manifest/parameter_list.h"
#include "kernels/manifest/sanitize.h"
#include "kernels/manifest/shape.h"
#include "kernels/manifest/todo.h"
#include "kernels/manifest/variants.h"
#include "kernels/manifest/where.h"
#include "kernels/signature/tokens.h"

namespace kernelgraph::kernels {
namespace {

constexpr size_t kMaxSizes = 16;
constexpr size_t kMaxDerivedSizes = 64;
constexpr size_t kMaxConditions = 32;
constexpr double kMaxDeadlineSeconds = 86'400;

// Inside {...} or [...], YAML cuts `min(a, b)` at its comma, and what follows would only puzzle.
absl::Status RejectCutCalls(const YamlNode& node) {
  if (node.key() == "safety_notes" || node.key() == "options" || node.key() == "tags" ||
      node.key() == "command" || node.key() == "env")
    return absl::OkStatus();
  if (std::ranges::count(node.text(), '(') > std::ranges::count(node.text(), ')')) {
    return node.ErrorHere(
        "{} lacks a `)`; inside {{...}} or [...] YAML splits at commas, so the value needs quotes",
        Quoted(node.text()));
  }
  for (const YamlNode& child : node.children()) KG_RETURN_IF_ERROR(RejectCutCalls(child));
  return absl::OkStatus();
}

absl::Status CheckTopLevel(const YamlNode& root) {
  KG_RETURN_IF_ERROR(root.ExpectSchema(kManifestSchema));
  KG_RETURN_IF_ERROR(RejectCutCalls(root));
  return ExpectSourceKeys(
      root,
      {"contract",  "schema",   "kernel",         "entry",         "reference", "sizes",        "params",
       "launch",    "timing",   "min_work_items", "safety_notes",  "options",   "compiler",     "requires",
       "tolerance", "deadline", "memory_limit",   "deterministic", "cases",     "hosts",        "tags",
       "library",   "call",     "variants",       "generator",     "sanitize",  "covers",       "derived",
       "where",     "records",  "packed",         "setup",         "teardown",  "returns",      "env",
       "python",    "imports",  "files",          "backends",      "gradients", "may_overwrite"});
}

absl::Status ReadFacts(const YamlNode& root, Manifest& manifest) {
  KG_ASSIGN_OR_RETURN(manifest.kernel, root.RequireText("kernel"));
  KG_ASSIGN_OR_RETURN(manifest.hosts, root.GetTexts("hosts"));
  KG_ASSIGN_OR_RETURN(manifest.tags, root.GetTexts("tags"));
  KG_ASSIGN_OR_RETURN(manifest.covers, root.GetTexts("covers"));
  KG_ASSIGN_OR_RETURN(manifest.required_capabilities, root.GetTexts("requires"));
  if (const YamlNode* notes = root.Get("safety_notes")) {
    if (!notes->Is(YamlNode::Type::kScalar)) return notes->ErrorHere("expected text for `safety_notes`");
    manifest.safety_notes = Trim(notes->text());
  }
  return absl::OkStatus();
}

absl::Status ReadLimits(const YamlNode& root, Manifest& manifest) {
  if (const YamlNode* node = root.Get("min_work_items")) {
    KG_ASSIGN_OR_RETURN(const int64_t items, ReadSize(*node));
    manifest.min_work_items = std::max<int64_t>(items, 1);
  }
  if (const YamlNode* node = root.Get("deadline")) {
    KG_ASSIGN_OR_RETURN(const double seconds, node->AsNumber());
    if (seconds <= 0 || seconds > kMaxDeadlineSeconds) {
      return node->ErrorHere("`deadline` is in seconds, above 0 and at most a day");
    }
    manifest.deadline = absl::Seconds(seconds);
  }
  if (const YamlNode* node = root.Get("memory_limit")) {
    const Number bytes = ParseNumber(Trim(node->text())).value_or(0);
    if (!(bytes >= 1 && bytes <= 0x1p48))
      return node->ErrorHere("`memory_limit` is in bytes, from 1 to 2^48");
    manifest.memory_limit_bytes = static_cast<int64_t>(bytes);
  }
  if (const YamlNode* node = root.Get("deterministic")) {
    KG_ASSIGN_OR_RETURN(manifest.deterministic, node->AsBoolean());
  }
  return absl::OkStatus();
}

// Without `sizes`, a size takes the values that the fixed cases give it.
absl::StatusOr<std::map<std::string, std::vector<int64_t>>> SizesOfCases(const YamlNode* cases) {
  std::map<std::string, std::vector<int64_t>> values;
  for (const YamlNode& fixed : cases != nullptr ? cases->children() : std::span<const YamlNode>()) {
    const YamlNode* sizes = fixed.Get("sizes");
    if (sizes == nullptr) continue;
    KG_RETURN_IF_ERROR(sizes->ExpectMap());
    for (const YamlNode& size : sizes->children()) {
      if (!IsIdentifier(size.key())) return size.ErrorHere("a size's name has to be a C identifier");
      KG_ASSIGN_OR_RETURN(values[size.key()].emplace_back(), ReadSize(size));
    }
  }
  return values;
}

absl::Status ReadSizeRanges(const YamlNode& root, Manifest& manifest) {
  const YamlNode* sizes = root.Get("sizes");
  const YamlNode& place = sizes != nullptr ? *sizes : root;
  manifest.sizes_place = place.ProblemHere("");
  if (sizes != nullptr) {
    KG_RETURN_IF_ERROR(sizes->ExpectMap());
    for (const YamlNode& size : sizes->children()) {
      if (!IsIdentifier(size.key())) return size.ErrorHere("a size's name has to be a C identifier");
      manifest.size_names.push_back(size.key());
      KG_ASSIGN_OR_RETURN(manifest.size_ranges.emplace_back(), SizeRange::Read(size));
    }
  } else {
    KG_ASSIGN_OR_RETURN(const auto values_by_name, SizesOfCases(root.Get("cases")));
    for (const auto& [name, values] : values_by_name) {
      manifest.size_names.push_back(name);
      manifest.size_ranges.push_back(SizeRange::Of(values));
    }
  }
  if (manifest.size_names.size() > kMaxSizes) return place.ErrorHere("more than {} sizes", kMaxSizes);
  return absl::OkStatus();
}

absl::Status ReadDerivedSizes(const YamlNode& root, Manifest& manifest) {
  const YamlNode* derived = root.Get("derived");
  if (derived == nullptr) return absl::OkStatus();
  KG_RETURN_IF_ERROR(derived->ExpectMap());
  if (derived->children().size() > kMaxDerivedSizes)
    return derived->ErrorHere("more than {} derived sizes", kMaxDerivedSizes);
  for (const YamlNode& size : derived->children()) {
    if (!IsIdentifier(size.key())) return size.ErrorHere("a size's name has to be a C identifier");
    if (manifest.names_of_sizes().Has(size.key()))
      return size.ErrorHere("`{}` is a size already", size.key());
    KG_ASSIGN_OR_RETURN(Expression value, ReadExpression(size, manifest.names_of_sizes()));
    manifest.derived.push_back({size.key(), std::make_shared<Expression>(std::move(value))});
  }
  return absl::OkStatus();
}

absl::Status ReadWhere(const YamlNode& root, Manifest& manifest) {
  const YamlNode* where = root.Get("where");
  if (where == nullptr || where->AsItems().empty()) return absl::OkStatus();
  if (where->AsItems().size() > kMaxConditions)
    return where->ErrorHere("more than {} conditions", kMaxConditions);
  for (const YamlNode& item : where->AsItems()) {
    KG_ASSIGN_OR_RETURN(manifest.where.emplace_back(),
                        ReadExpression(item, manifest.names_of_sizes(), Expression::Type::kCondition));
  }
  KG_ASSIGN_OR_RETURN(manifest.allowed_sizes, FindAllowedSizes(manifest));
  return absl::OkStatus();
}

absl::Status ReadEnvironment(const YamlNode& root, Manifest& manifest) {
  const YamlNode* variables = root.Get("env");
  if (variables == nullptr) return absl::OkStatus();
  KG_RETURN_IF_ERROR(variables->ExpectMap());
  for (const YamlNode& variable : variables->children()) {
    const std::string& name = variable.key();
    const std::string& value = variable.text();
    if (!IsIdentifier(name) || !variable.children().empty() || value.find('\0') != std::string::npos)
      return variable.ErrorHere("expected a variable's name and its text, as in {MODE: fast}");
    // A receipt would name another device than the one that ran, or a sanitizer that did not look.
    if (RE2::FullMatch(
            name,
            R"((KERNELGRAPH|OCLGRIND|OCL_ICD|NV_SANITIZER)_\w+|\w+_DEVICES|CUDA_DEVICE_ORDER|HOME|TMPDIR|PATH)"))
      return variable.ErrorHere("`{}` is for the probe's host to set, and not for a manifest", name);
    manifest.has_outside_sources |= RE2::PartialMatch(value, R"((^|[\s=:,]|-\w+)/\S)");
    manifest.environment[name] = value;
  }
  return absl::OkStatus();
}

absl::Status ReadCases(const YamlNode& root, const FetchFile& fetch, Manifest& manifest) {
  if (const YamlNode* cases = root.Get("cases")) {
    KG_RETURN_IF_ERROR(cases->ExpectList());
    for (const YamlNode& node : cases->children()) {
      KG_ASSIGN_OR_RETURN(FixedCase fixed, ReadFixedCase(node, fetch, manifest));
      manifest.cases.push_back(std::move(fixed));
    }
  }
  if (manifest.reference || !manifest.cases.empty()) return absl::OkStatus();
  return root.ErrorHere("`reference` is missing; only `cases` that all have `expect` can do without one");
}

// A kernel that is fast only at round sizes, or only at large ones, must not pass for fast.
void AddTimedNeighbours(const Manifest& manifest, bool lists_sizes, TimingRule& timing) {
  const auto add = [&](const Sizes& sizes) {
    const bool is_new = std::ranges::count(timing.sizes, sizes) == 0;
    if (is_new) timing.sizes.push_back(sizes);
    return is_new;
  };
  for (const Sizes& stated : std::vector(timing.sizes)) add(UnroundSizesNear(manifest, stated));
  if (const Sizes small = SmallSizes(manifest); !lists_sizes && add(small)) timing.small = small;
}

absl::StatusOr<TimingRule> ReadTiming(const YamlNode& node, const YamlNode& root, const FetchFile& fetch,
                                      Manifest& manifest) {
  KG_RETURN_IF_ERROR(node.ExpectKeys({"sizes", "baseline", "cache"}));
  TimingRule timing;
  if (const YamlNode* list = node.Get("sizes")) {
    for (const YamlNode& item : list->AsItems()) {
      KG_ASSIGN_OR_RETURN(const Sizes sizes, ReadSizes(item, manifest));
      if (std::ranges::count(timing.sizes, sizes) == 0) timing.sizes.push_back(sizes);
    }
  }
  const bool lists_sizes = !timing.sizes.empty();
  if (!lists_sizes) timing.sizes.push_back(HighestSizes(manifest));
  if (manifest.reference) AddTimedNeighbours(manifest, lists_sizes, timing);
  for (const Sizes& sizes : timing.sizes) {
    if (manifest.reference || std::ranges::count(manifest.cases, sizes, &FixedCase::sizes) > 0) continue;
    return node.ErrorHere("without a `reference`, timing at {} needs a fixed case of those sizes",
                          manifest.Describe(sizes));
  }
  if (const YamlNode* cache = node.Get("cache")) {
    timing.cold_cache = cache->text() == "cold";
    if (!timing.cold_cache && cache->text() != "warm") return cache->ErrorHere("expected `warm` or `cold`");
    if (timing.cold_cache && manifest.is_python())
      return cache->ErrorHere("a `python` kernel is timed with a warm cache");
  }
  if (const YamlNode* baseline = node.Get("baseline")) {
    KG_RETURN_IF_ERROR(ExpectSourceKeys(*baseline, {"entry", "launch", "options", "library", "call", "setup",
                                                    "teardown", "python", "imports", "files"}));
    KG_ASSIGN_OR_RETURN(timing.baseline, ReadImplementations(*baseline, root, fetch, manifest));
  }
  return timing;
}

// Finds most faults of arithmetic, and sizes past the memory limit, before anything is compiled.
absl::Status CheckExtremes(const Manifest& manifest) {
  if (!manifest.todos.empty()) return absl::OkStatus();
  std::vector<Sizes> extremes;
  if (manifest.reference) extremes = {LowestSizes(manifest), HighestSizes(manifest)};
  if (manifest.timing)
    extremes.insert(extremes.end(), manifest.timing->sizes.begin(), manifest.timing->sizes.end());
  for (const Sizes& sizes : extremes) {
    KG_RETURN_IF_ERROR(LengthsAt(manifest, sizes).status());
    for (const auto& [backend, implementation] : manifest.implementations) {
      KG_RETURN_IF_ERROR(GeometryAt(manifest, implementation.launch, sizes).status());
    }
  }
  return absl::OkStatus();
}

absl::Status ReadVariant(const YamlNode& root, const FetchFile& fetch, Manifest& manifest,
                         LinkedContract& contract) {
  KG_RETURN_IF_ERROR(ReadFacts(root, manifest));
  KG_RETURN_IF_ERROR(ReadLimits(root, manifest));
  KG_ASSIGN_OR_RETURN(contract, LinkedContract::Read(root, fetch, manifest));
  KG_RETURN_IF_ERROR(ReadSizeRanges(root, manifest));
  KG_RETURN_IF_ERROR(ReadDerivedSizes(root, manifest));
  KG_RETURN_IF_ERROR(ReadWhere(root, manifest));
  KG_RETURN_IF_ERROR(ReadEnvironment(root, manifest));
  KG_RETURN_IF_ERROR(ReadReferenceAndGenerator(root, fetch, manifest));
  KG_RETURN_IF_ERROR(ReadParameters(root, contract, manifest));
  KG_ASSIGN_OR_RETURN(manifest.implementations, ReadImplementations(root, root, fetch, manifest));
  KG_RETURN_IF_ERROR(ReadSanitizers(root, manifest));
  KG_RETURN_IF_ERROR(ReadCases(root, fetch, manifest));
  if (const YamlNode* timing = root.Get("timing")) {
    KG_ASSIGN_OR_RETURN(manifest.timing, ReadTiming(*timing, root, fetch, manifest));
  }
  return CheckExtremes(manifest);
}

}  // namespace

absl::StatusOr<Manifest> ReadManifest(std::string_view name, std::string_view bytes, const FetchFile& fetch) {
  KG_ASSIGN_OR_RETURN(const YamlNode written, YamlNode::Parse(name, bytes));
  KG_RETURN_IF_ERROR(CheckTopLevel(written));
  std::vector<Problem> todos;
  const YamlNode root = WithStandIns(written, todos);
  KG_ASSIGN_OR_RETURN(const std::vector<Bindings> all_bindings, ReadVariants(root));
  std::vector<Manifest> variants;
  std::vector<LinkedContract> contracts;
  FileSet files;
  bool has_outside_sources = false;
  for (const Bindings& bindings : all_bindings) {
    KG_ASSIGN_OR_RETURN(const YamlNode text, ManifestOfVariant(root, bindings));
    Manifest& variant =
        variants.emplace_back(Manifest{.name = std::string(name), .todos = todos, .bindings = bindings});
    std::swap(files, variant.files);
    KG_RETURN_IF_ERROR(ReadVariant(text, fetch, variant, contracts.emplace_back()));
    std::swap(files, variant.files);
    has_outside_sources |= variant.has_outside_sources;
  }
  Manifest manifest = std::move(variants.front());
  manifest.other_variants.assign(std::move_iterator(variants.begin() + 1),
                                 std::move_iterator(variants.end()));
  manifest.files = std::move(files);
  manifest.has_outside_sources = has_outside_sources || manifest.files.uses_installed() ||
                                 std::ranges::any_of(manifest.files.contents(), [](const auto& file) {
                                   return file.second.find('\0') == std::string::npos &&
                                          !IsPtxOrCubin(file.first) && SpellsOutsidePath(file.second);
                                 });
  manifest.sanitized_backends = BackendsToSanitize(manifest);
  manifest.revision = RevisionOf(written, manifest.files);
  for (const LinkedContract& contract : contracts)
    manifest.revision = contract.RevisionOver(manifest.revision);
  return manifest;
}

absl::StatusOr<Manifest> LoadManifest(const std::filesystem::path& path) {
  KG_ASSIGN_OR_RETURN(const std::string bytes, ReadInput(path.string(), path, kMaxYamlBytes));
  return ReadManifest(path.string(), bytes, FilesBeside(path));
}

}  // namespace kernelgraph::kernels
