#include "base/numbers.h"
#include "base/status.h"
#include "base/strings.h"
#include "cli/commands/client.h"
#include "cli/commands/commands.h"
#include "ontology/evidence/build_name.h"
#include "server/log/timestamps.h"

namespace kernelgraph::cli {
namespace {

struct Pruning {
  Target target;
  std::string before;
  bool dry_run = false;
};

Outcome Prune(const Pruning& pruning) {
  v1::PruneRequest request;
  KG_RETURN_IF_ERROR(ParseMoment(pruning.before, *request.mutable_before()));
  request.set_dry_run(pruning.dry_run);
  KG_ASSIGN_OR_RETURN(const Client client, Client::OfStore(pruning.target));
  KG_ASSIGN_OR_RETURN(const v1::PruneResponse response,
                      client.Call(&v1::IngestService::Stub::Prune, request));
  const std::string_view verb = pruning.dry_run ? "Would prune" : "Pruned";
  uint64_t files = 0;
  for (const v1::PruneResponse::Build& build : response.pruned()) {
    files += build.removed_files();
    PrintLine({fmt::format("{} {} of {}: {}{}", verb, ontology::Abbreviated(build.build()),
                           absl::FormatTime("%Y-%m-%d", server::FromProto(build.time()), absl::UTCTimeZone()),
                           Counted(build.removed_files(), "file"),
                           build.kept_files() == 0 ? ""
                                                   : fmt::format(", and not {} on which a verdict may rest",
                                                                 build.kept_files()))});
  }
  for (const v1::PruneResponse::Spared& build : response.spared())
    PrintLine({fmt::format("Kept {}, since {}", ontology::Abbreviated(build.build()), build.reason())});
  PrintLine({fmt::format(
      "{} {} and {}{}", verb, Counted(response.pruned_size(), "build"), Counted(files, "file"),
      pruning.dry_run ? "; nothing was removed."
                      : fmt::format(", which freed {} bytes.", WithThousands(response.freed_bytes())))});
  return ExitCode::kOk;
}

}  // namespace

void AddPrune(Command program) {
  const Command command = program.AddCommand("prune", "Remove old builds that are not on main");
  Pruning& pruning = command.Runs(Prune);
  command
      .Text("--before", "DATE", pruning.before,
            "Those that were last sent or gated before then: 2027-01-31, 2027-01-31T14:00:00Z, or 720h ago "
            "as 720h")
      .Required();
  command.Switch("--dry-run", pruning.dry_run, "Only list them");
  AddStoreFlags(command, pruning.target);
}

}  // namespace kernelgraph::cli
