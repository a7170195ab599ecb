#include "cli/commands/unsent_runs.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/quoting.h"
#include "base/status.h"
#include "ontology/declarations/result_rules.h"
#include "ontology/formats/run_record.h"
#include "ontology/tree/tree.h"

namespace kernelgraph::cli {
namespace {

// Each store has its own, or a run could be deleted without having reached the one that it was for.
std::filesystem::path UnsentFolder(const Target& target) {
  const std::filesystem::path root = ProjectRoot(target.paths);
  std::error_code ignored;
  const std::string data =
      target.data.empty() ? "" : relative(absolute(std::filesystem::path(target.data)) / ".", root, ignored);
  const std::string store = fmt::format("{} {} {}", target.server, data, target.project);
  return root / kDefaultDataFolder / "unsent" / Sha256(store).substr(0, 8);
}

}  // namespace

absl::StatusOr<std::filesystem::path> KeepUnsent(const Target& target, const ontology::Document& record) {
  KG_RETURN_IF_ERROR(MakeIgnoredFolder(ProjectRoot(target.paths) / kDefaultDataFolder));
  return WriteRunFolder(record, UnsentFolder(target));
}

StartedRun::StartedRun(ontology::Run run, const Target& target, const std::filesystem::path& out) {
  const std::filesystem::path data = ProjectRoot(target.paths) / kDefaultDataFolder;
  if (out.empty() && !Exists(data)) made_ = data;
  run.ended = run.started;
  run.end.incomplete = "`kernelgraph run` was killed, or is still running";
  const ontology::Document record = WriteRunRecord(run, {}, {});
  folder_ = (out.empty() ? KeepUnsent(target, record) : WriteRunFolder(record, out)).value_or("");
}

StartedRun::~StartedRun() {
  std::error_code ignored;
  remove_all(folder_, ignored);
  // Each of these fails if another run has put something there.
  if (!made_.empty() && remove(folder_.parent_path(), ignored) && remove(made_ / "unsent", ignored) &&
      !Exists(server::LogFileIn(made_)) && remove(made_ / ".gitignore", ignored))
    remove(made_, ignored);
}

absl::Status SendUnsentRuns(const Target& target, const Client& client) {
  const std::string pattern =
      fmt::format("{}/*/{}", ontology::EscapeGlob(UnsentFolder(target).native()), ontology::kRunRecordName);
  for (const std::string& record : ExpandPattern(pattern)) {
    const absl::StatusOr<server::Upload> upload = server::Upload::Of({.paths = {record}});
    const absl::Status sent = upload.ok() ? client.Ingest(*upload, {}).status() : upload.status();
    const std::filesystem::path folder = std::filesystem::path(record).parent_path();
    // Its `run` may have ended meanwhile.
    if (!sent.ok() && Exists(record)) {
      return Error(sent.code(), "the earlier run in {} has to be stored first, or deleted: {}",
                   ShellWord(folder.native()), MessageOf(sent));
    }
    std::error_code ignored;
    remove_all(folder, ignored);
  }
  return absl::OkStatus();
}

}  // namespace kernelgraph::cli
