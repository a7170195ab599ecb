#include "cli/run/ctest_calls.h"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <set>

#include "base/files.h"
#include "ontology/formats/document.h"
#include "ontology/formats/results/formats.h"

namespace kernelgraph::cli {
namespace {

using ontology::MemberOf;
using ontology::TextOf;

// A string, or each string of a list.
std::vector<std::string> TextsIn(const JsonValue* value) {
  if (value == nullptr) return {};
  if (value->Is(JsonValue::Type::kString)) return {std::string(value->text())};
  std::vector<std::string> texts;
  for (const JsonValue& item : *value) texts.emplace_back(item.text());
  return texts;
}

class TestPresets {
 public:
  explicit TestPresets(const std::filesystem::path& folder) {
    Read(folder / "CMakeUserPresets.json");
    Read(folder / "CMakePresets.json");
  }

  // The preset's own, or else the first that it inherits. Null if there is none.
  const JsonValue* Setting(const std::string& name, std::string_view group, std::string_view key) const {
    std::vector<std::string> names = {name};
    std::set<std::string> seen;
    while (!names.empty()) {
      const auto preset = presets_.find(names.back());
      names.pop_back();
      if (preset == presets_.end() || !seen.insert(preset->first).second) continue;
      if (const JsonValue* found = MemberOf(preset->second->Get(group), key)) return found;
      const std::vector<std::string> parents = TextsIn(preset->second->Get("inherits"));
      names.insert(names.end(), parents.rbegin(), parents.rend());
    }
    return nullptr;
  }

 private:
  // CTest itself reports a file that is broken.
  void Read(const std::filesystem::path& path) {
    auto json = JsonDocument::Parse(path.native(), ReadFile(path, ontology::kMaxDocumentBytes).value_or(""));
    if (!json.ok() || files_.contains(path)) return;
    const JsonValue& root = (files_[path] = *std::move(json))->root();
    if (const JsonValue* listed = root.Get("testPresets")) {
      for (const JsonValue& preset : *listed) presets_.emplace(TextOf(&preset, "name"), &preset);
    }
    for (const std::string& included : TextsIn(root.Get("include"))) Read(Beside(path, included));
  }

  std::map<std::filesystem::path, std::unique_ptr<JsonDocument>> files_;
  std::map<std::string, const JsonValue*> presets_;
};

}  // namespace

std::string ValueOfFlag(const Call& call, const std::string& flag) {
  for (size_t at = 0; at < call.size(); ++at) {
    if (call[at] == flag && at + 1 < call.size()) return call[at + 1];
    if (call[at].starts_with(flag + '=')) return call[at].substr(flag.size() + 1);
  }
  return "";
}

std::vector<std::string> FlagsOfPreset(const Call& call, const std::filesystem::path& folder) {
  const std::string name = ValueOfFlag(call, "--preset");
  if (name.empty()) return {};
  const TestPresets presets(folder);
  std::vector<std::string> flags;
  if (const JsonValue* repeat = presets.Setting(name, "execution", "repeat"))
    flags = {"--repeat", TextOf(repeat, "mode") + ':' + TextOf(repeat, "count")};
  if (const JsonValue* jobs = presets.Setting(name, "execution", "jobs"))
    flags.push_back("-j" + std::string(jobs->text()));
  const JsonValue* stops = presets.Setting(name, "execution", "stopOnFailure");
  if (stops != nullptr && stops->text() == "true") flags.emplace_back("--stop-on-failure");
  return flags;
}

}  // namespace kernelgraph::cli
