#include "ontology/formats/settings.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "base/files.h"
#include "base/numbers.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/yaml.h"

namespace kernelgraph::ontology {
namespace {

// Reads each child of `map[key]`, which is of the given type if it is there.
template <typename Item>
absl::StatusOr<std::vector<Item>> ReadEach(const YamlNode& map, std::string_view key, YamlNode::Type type,
                                           absl::StatusOr<Item> (*read)(const YamlNode&)) {
  std::vector<Item> items;
  const YamlNode* parent = map.Get(key);
  if (parent == nullptr) return items;
  KG_RETURN_IF_ERROR(type == YamlNode::Type::kMap ? parent->ExpectMap() : parent->ExpectList());
  for (const YamlNode& child : parent->children()) {
    KG_ASSIGN_OR_RETURN(items.emplace_back(), read(child));
  }
  return items;
}

absl::StatusOr<KernelMention> Mention(const YamlNode& place, std::string_view name) {
  if (Trim(name).empty()) return place.ErrorHere("expected a kernel's name");
  const Problem here = place.ProblemHere("");
  return KernelMention{std::string(Trim(name)), here.file, here.position};
}

absl::StatusOr<Check> ReadCheck(const YamlNode& place, std::string_view name) {
  absl::StatusOr<Check> check = ParseCheck(Trim(name));
  return check.ok() ? check : place.ErrorHere(MessageOf(check.status()));
}

absl::StatusOr<ThresholdOverrides> ReadThresholds(const YamlNode& parent) {
  const YamlNode* map = parent.Get("thresholds");
  if (map == nullptr) return ThresholdOverrides();
  KG_RETURN_IF_ERROR(map->ExpectKeys({"cos", "maxdiff", "ratio"}));
  ThresholdOverrides thresholds;
  for (const YamlNode& value : map->children()) {
    KG_ASSIGN_OR_RETURN(const double number, value.AsNumber());
    if (value.key() == "cos") {
      if (std::abs(number) > 1) return value.ErrorHere("`cos` has to be from -1 to 1");
      thresholds.cos = number;
    } else if (value.key() == "maxdiff") {
      if (number < 0) return value.ErrorHere("`maxdiff` cannot be negative");
      thresholds.maxdiff = number;
    } else {
      if (number <= 0) return value.ErrorHere("`ratio` has to be above 0");
      thresholds.ratio = number;
    }
  }
  return thresholds;
}

absl::StatusOr<std::optional<uint32_t>> ReadMaxRegisters(const YamlNode& parent) {
  // Not by Get(): a limit that was left blank must not pass for none.
  const YamlNode* node = parent.Find("max_registers");
  if (node == nullptr) return std::nullopt;
  const int64_t limit = ParseInteger(Trim(node->text())).value_or(0);
  if (limit < 1 || limit > UINT32_MAX)
    return node->ErrorHere("`max_registers` has to be a whole number above 0");
  return static_cast<uint32_t>(limit);
}

absl::StatusOr<std::vector<Settings::ShapeFile>> ReadShapeNames(const YamlNode& root,
                                                                const std::string& file) {
  std::vector<Settings::ShapeFile> files;
  const YamlNode* list = root.Get("shapes");
  for (const YamlNode& item : list == nullptr ? std::span<const YamlNode>() : list->AsItems()) {
    KG_ASSIGN_OR_RETURN(const std::string path, item.AsText());
    const std::string name = Beside(file, path);
    if (KindOf(name).value_or(DocumentKind::kSettings) != DocumentKind::kRdf)
      return item.ErrorHere(
          fmt::format("expected a .ttl or .nt file inside the tree, found {}", Quoted(path)));
    if (std::ranges::count(files, name, &Settings::ShapeFile::name) == 0)
      files.push_back({name, item.ProblemHere("").position});
  }
  return files;
}

absl::StatusOr<std::map<std::string, HostClass>> ReadHosts(const YamlNode& root) {
  std::map<std::string, HostClass> hosts;
  const YamlNode* node = root.Get("hosts");
  if (node == nullptr || !node->Is(YamlNode::Type::kMap)) {
    KG_ASSIGN_OR_RETURN(const std::vector<std::string> names, root.GetTexts("hosts"));
    for (const std::string& name : names) hosts[name];
    return hosts;
  }
  for (const YamlNode& entry : node->children()) {
    if (Trim(entry.key()).empty()) return entry.ErrorHere("expected a host's name");
    KG_RETURN_IF_ERROR(entry.ExpectKeys({"device", "backend"}));
    HostClass& host = hosts[std::string(Trim(entry.key()))];
    KG_ASSIGN_OR_RETURN(host.device, entry.GetText("device"));
    KG_ASSIGN_OR_RETURN(host.backend, entry.GetText("backend"));
  }
  return hosts;
}

absl::StatusOr<KernelSettings::NotApplicableRule> ReadNotApplicable(const YamlNode& node) {
  KG_RETURN_IF_ERROR(node.ExpectKeys({"hosts", "reason", "fallback"}));
  KernelSettings::NotApplicableRule rule;
  KG_ASSIGN_OR_RETURN(rule.hosts, node.GetTexts("hosts"));
  if (rule.hosts.empty()) return node.ErrorHere("`hosts` is missing");
  KG_ASSIGN_OR_RETURN(rule.reason, node.RequireText("reason"));
  if (const YamlNode* fallback = node.Get("fallback")) {
    KG_ASSIGN_OR_RETURN(rule.fallback, Mention(*fallback, fallback->text()));
  }
  return rule;
}

absl::StatusOr<KernelSettings> ReadKernelEntry(const YamlNode& node) {
  KG_RETURN_IF_ERROR(
      node.ExpectKeys({"checks", "hosts", "tags", "thresholds", "not_applicable", "max_registers", "sources",
                       "tests", "benchmarks", "allow_skip", "accepted_slowdowns"}));
  KernelSettings kernel;
  KG_ASSIGN_OR_RETURN(kernel.kernel, Mention(node, node.key()));
  if (const YamlNode* checks = node.Get("checks")) {
    KG_ASSIGN_OR_RETURN(const std::vector<std::string> names, checks->AsTexts());
    if (names.empty())
      return checks->ErrorHere("`checks` is empty, so nothing of this kernel would be proven");
    kernel.checks.emplace();
    for (const std::string& name : names) {
      KG_ASSIGN_OR_RETURN(const Check check, ReadCheck(*checks, name));
      if (check == Check::kClaims)
        return checks->ErrorHere("only a contract has `claims`, by its `precision`");
      kernel.checks->insert(check);
    }
  }
  KG_ASSIGN_OR_RETURN(kernel.hosts, node.GetTexts("hosts"));
  KG_ASSIGN_OR_RETURN(kernel.tags, node.GetTexts("tags"));
  kernel.has_only_tags = node.children().size() == (node.Get("tags") == nullptr ? 0 : 1);
  KG_ASSIGN_OR_RETURN(kernel.max_registers, ReadMaxRegisters(node));
  KG_ASSIGN_OR_RETURN(kernel.thresholds, ReadThresholds(node));
  KG_ASSIGN_OR_RETURN(kernel.results, ReadResultRules(node));
  KG_ASSIGN_OR_RETURN(kernel.not_applicable,
                      ReadEach(node, "not_applicable", YamlNode::Type::kList, ReadNotApplicable));
  return kernel;
}

absl::StatusOr<WaiverSettings> ReadWaiver(const YamlNode& node) {
  KG_RETURN_IF_ERROR(node.ExpectKeys({"kernel", "host", "check", "tests", "reason", "expires"}));
  Waiver waiver;
  KG_ASSIGN_OR_RETURN(const YamlNode* kernel, node.Require("kernel"));
  KG_ASSIGN_OR_RETURN(const KernelMention mention, Mention(*kernel, kernel->text()));
  // An absent host or check covers all, so one that was left blank must not pass for absent.
  for (const YamlNode& value : node.children()) {
    if (value.key() == "host") {
      KG_ASSIGN_OR_RETURN(waiver.host, value.AsText());
    } else if (value.key() == "check") {
      KG_ASSIGN_OR_RETURN(waiver.check, ReadCheck(value, value.text()));
    }
  }
  KG_ASSIGN_OR_RETURN(waiver.tests, ReadPatterns(node, "tests"));
  KG_ASSIGN_OR_RETURN(waiver.reason, node.RequireText("reason"));
  KG_ASSIGN_OR_RETURN(const std::string day, node.RequireText("expires"));
  // The parser alone would turn February 31 into a day of March.
  if (!absl::ParseCivilTime(day, &waiver.expires) || absl::FormatCivilTime(waiver.expires) != day) {
    return node.Get("expires")->ErrorHere(
        fmt::format("expected a date as YYYY-MM-DD, found {}", Quoted(day)));
  }
  return WaiverSettings{mention, waiver};
}

absl::Status ReadHistoryKeys(const YamlNode& root, Settings& settings) {
  KG_ASSIGN_OR_RETURN(settings.main_branches, TextsIfListed(root, "main_branch"));
  KG_ASSIGN_OR_RETURN(settings.repository_url, root.GetText("repository"));
  // It becomes a link that every reader of the dashboard sees.
  if (root.Get("repository") != nullptr &&
      !RE2::FullMatch(std::string(settings.repository_url), R"((https?://[^\s@?#]+?)(?:\.git)?/?)",
                      &settings.repository_url))
    return root.Get("repository")
        ->ErrorHere("expected the web address of the repository, without a password");
  if (const YamlNode* unrelated = root.Get("unrelated")) {
    KG_RETURN_IF_ERROR(unrelated->ExpectKeys({"files", "tests"}));
    KG_ASSIGN_OR_RETURN(settings.unrelated_files, unrelated->GetTexts("files"));
    KG_ASSIGN_OR_RETURN(const std::vector<std::string> tests, unrelated->GetTexts("tests"));
    settings.unrelated_tests = NamePatterns(tests.begin(), tests.end());
  }
  const YamlNode* renamed = root.Get("renamed");
  if (renamed == nullptr) return absl::OkStatus();
  KG_RETURN_IF_ERROR(renamed->ExpectMap());
  for (const YamlNode& entry : renamed->children()) {
    KG_ASSIGN_OR_RETURN(settings.renamed[std::string(Trim(entry.key()))], entry.AsText());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Settings> ReadSettings(const Document& document) {
  KG_ASSIGN_OR_RETURN(const YamlNode root, YamlNode::Parse(document.name, document.bytes));
  KG_RETURN_IF_ERROR(root.ExpectSchema("kernelgraph/v1"));
  KG_RETURN_IF_ERROR(
      root.ExpectKeys({"schema", "project", "hosts", "thresholds", "kernels", "waivers", "max_registers",
                       "shapes", "inventory", "main_branch", "unrelated", "renamed", "repository"}));
  Settings settings;
  KG_ASSIGN_OR_RETURN(settings.project, root.GetText("project"));
  KG_ASSIGN_OR_RETURN(settings.hosts, ReadHosts(root));
  KG_ASSIGN_OR_RETURN(settings.thresholds, ReadThresholds(root));
  KG_ASSIGN_OR_RETURN(settings.kernels, ReadEach(root, "kernels", YamlNode::Type::kMap, ReadKernelEntry));
  // Each is tried on every cell that blocks.
  constexpr size_t kMaxWaivers = 10'000;
  if (const YamlNode* waivers = root.Get("waivers");
      waivers != nullptr && waivers->children().size() > kMaxWaivers)
    return waivers->ErrorHere(fmt::format("has more than {}", Counted(kMaxWaivers, "waiver")));
  KG_ASSIGN_OR_RETURN(settings.waivers, ReadEach(root, "waivers", YamlNode::Type::kList, ReadWaiver));
  KG_ASSIGN_OR_RETURN(settings.max_registers, ReadMaxRegisters(root));
  KG_ASSIGN_OR_RETURN(settings.shapes, ReadShapeNames(root, document.name));
  KG_RETURN_IF_ERROR(ReadHistoryKeys(root, settings));
  if (const YamlNode* inventory = root.Get("inventory")) {
    for (const YamlNode& item : inventory->AsItems()) {
      KG_ASSIGN_OR_RETURN(const std::string pattern, item.AsText());
      KG_ASSIGN_OR_RETURN(settings.inventory.emplace_back(), Mention(item, pattern));
    }
  }
  return settings;
}

}  // namespace kernelgraph::ontology
