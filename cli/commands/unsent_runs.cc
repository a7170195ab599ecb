#include "cli/commands/unsent_runs.h"

#include "base/files.h"
#include "base/status.h"
#include "cli/commands/client.h"
#include "ontology/declarations/result_rules.h"
#include "ontology/evidence/build_name.h"
#include "ontology/formats/run_record.h"
#include "ontology/tree/tree.h"

namespace kernelgraph::cli {
namespace {

constexpr std::string_view kUnsentFolder = "unsent";

bool IsOfBuild(const std::filesystem::path& record, const std::string& build) {
  const auto json = JsonDocument::Parse("", ReadFile(record, ontology::kMaxDocumentBytes).value_or(""));
  return json.ok() && ontology::TextOf(&(*json)->root(), "build") == ontology::NormalBuild(build);
}

}  // namespace

absl::StatusOr<std::filesystem::path> KeepUnsent(const std::filesystem::path& root,
                                                 const ontology::Document& record) {
  KG_RETURN_IF_ERROR(MakeIgnoredFolder(root / kDefaultDataFolder));
  return WriteRunFolder(record, root / kDefaultDataFolder / kUnsentFolder);
}

StartedRun::StartedRun(ontology::Run run, const std::filesystem::path& root,
                       const std::filesystem::path& out) {
  if (!Exists(root / kDefaultDataFolder) && out.empty()) made_ = root / kDefaultDataFolder;
  run.ended = run.started;
  run.end.incomplete = "`kernelgraph run` was killed, or is still running";
  const ontology::Document record = WriteRunRecord(run, {}, {});
  folder_ = (out.empty() ? KeepUnsent(root, record) : WriteRunFolder(record, out)).value_or("");
}

StartedRun::~StartedRun() {
  std::error_code ignored;
  remove_all(folder_, ignored);
  // Each of these fails if another run has put something there.
  if (!made_.empty() && remove(made_ / kUnsentFolder, ignored) && !Exists(server::LogFileIn(made_)) &&
      remove(made_ / ".gitignore", ignored))
    remove(made_, ignored);
}

absl::StatusOr<server::Upload> UploadWithUnsentRuns(const Target& target) {
  server::LocalFiles files = FilesOf(target, "sending");
  KG_ASSIGN_OR_RETURN(server::Upload upload, server::Upload::Of(files));
  // A path with nothing in it is a mistake, which has to show.
  if (upload.empty() && !target.paths.empty()) return upload;
  const std::filesystem::path folder = ProjectRoot(target.paths) / kDefaultDataFolder / kUnsentFolder;
  for (std::string& record : ExpandPattern(
           fmt::format("{}/*/{}", ontology::EscapeGlob(folder.native()), ontology::kRunRecordName))) {
    if (IsOfBuild(record, upload.checkout().build)) files.paths.push_back(std::move(record));
  }
  if (files.paths.size() == target.paths.size()) return upload;
  return server::Upload::Of(std::move(files));
}

}  // namespace kernelgraph::cli
