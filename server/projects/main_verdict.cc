#include "server/projects/main_verdict.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "base/json_writer.h"
#include "ontology/evidence/build_name.h"
#include "ontology/evidence/history.h"
#include "ontology/facts/history_facts.h"
#include "server/ops/webhook.h"

namespace kernelgraph::server {
namespace {

const ontology::Build* ShownIfGated(const ontology::EvidenceIndex& index) {
  const ontology::Build* build = NewestOn(index, "");
  return build != nullptr && build->gate != nullptr && build->commit != nullptr ? build : nullptr;
}

}  // namespace

std::optional<std::string> NewsOfMain(const std::string& project, const ontology::EvidenceIndex& before,
                                      const ontology::EvidenceIndex& after) {
  const ontology::Build* now = ShownIfGated(after);
  if (now == nullptr) return std::nullopt;
  const ontology::Build* then = ShownIfGated(before);
  if (!before.status().ok() || !after.status().ok()) return std::nullopt;
  if (now->gate->verdict == (then == nullptr ? ontology::Verdict::kProven : then->gate->verdict))
    return std::nullopt;

  const std::string_view verdict = NameOf(now->gate->verdict);
  const std::string previous(then == nullptr ? "" : NameOf(then->gate->verdict));
  const std::string& branch = std::ranges::max_element(now->branches, {}, &ontology::Branch::kind)->name;
  const ontology::Commit& commit = *now->commit;
  JsonWriter json;
  json.BeginObject().Key("text").String(fmt::format(
      "{}: {} is {}{} at {} by {}: {}", ChatText(project), ChatText(branch),
      absl::AsciiStrToUpper(std::string(verdict)), previous.empty() ? "" : " (it was " + previous + ")",
      ontology::Abbreviated(now->name), ChatText(commit.author), ChatText(commit.subject)));
  json.Key("project").String(project).Key("branch").String(branch).Key("build").String(now->name);
  json.Key("verdict").String(verdict).Key("previous_verdict");
  previous.empty() ? json.Raw("null") : json.String(previous);
  return json.Key("author").String(commit.author).Key("subject").String(commit.subject).EndObject().Finish();
}

}  // namespace kernelgraph::server
