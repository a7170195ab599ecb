#include "base/files.h"
#include "base/quoting.h"
#include "base/status.h"
#include "base/strings.h"
#include "cli/commands/commands.h"
#include "cli/commands/target.h"
#include "cli/reports/terminal.h"
#include "cli/run/host_choice.h"
#include "kernels/backends/backends.h"
#include "kernels/capability/capability.h"
#include "kernels/draft/drafts.h"
#include "kernels/machine.h"
#include "kernels/manifest/file_set.h"
#include "ontology/formats/draft.h"
#include "ontology/formats/functions.h"
#include "ontology/formats/results/reader.h"
#include "ontology/tree/checkout.h"
#include "ontology/tree/tree.h"

namespace kernelgraph::cli {
namespace {

struct InitFlags {
  Target target;
  std::string entry;
  std::string compile_commands;
  bool print = false;
};

absl::Status CheckAbsent(const std::string& path) {
  return Exists(path) ? InvalidArgument("{} exists, so nothing was written", path) : absl::OkStatus();
}

// Files as they are named, and those under folders.
absl::StatusOr<ontology::SourceFiles> ReadKernelSources(const std::vector<std::string>& paths) {
  ontology::SourceFiles sources;
  for (const std::string& path : paths) {
    if (std::error_code ignored; !std::filesystem::is_directory(path, ignored)) {
      KG_ASSIGN_OR_RETURN(sources[path], ReadInput(path, path, kernels::kMaxSourceBytes));
      continue;
    }
    KG_ASSIGN_OR_RETURN(ontology::SourceFiles found, ontology::FindOwnSources(path));
    for (auto& [name, bytes] : found) {
      if (kernels::BackendOfSource(name))
        sources[(std::filesystem::path(path) / name).lexically_normal()] = std::move(bytes);
    }
  }
  return sources;
}

Outcome InitProbes(const ontology::SourceFiles& sources, const InitFlags& flags) {
  KG_ASSIGN_OR_RETURN(const kernels::Drafts drafts,
                      kernels::DraftProbes(sources, {flags.entry, flags.compile_commands}));
  std::vector<absl::Status> troubles = drafts.failures;
  std::vector<std::string> written;
  for (const auto& [folder, draft] : drafts.by_folder) {
    const std::string manifest = folder / draft.manifest_name;
    const std::string reference = folder / draft.reference_name;
    if (const absl::Status absent = CheckAbsent(Exists(manifest) ? manifest : reference); !absent.ok()) {
      troubles.push_back(absent);
      continue;
    }
    KG_RETURN_IF_ERROR(ReplaceFile(manifest, draft.manifest));
    KG_RETURN_IF_ERROR(ReplaceFile(reference, draft.reference));
    PrintLine({fmt::format("Wrote {} and {}.", manifest, reference)});
    written.push_back(manifest);
  }
  if (written.empty() && troubles.size() == 1) return troubles[0];
  for (const absl::Status& trouble : troubles) PrintLine({{MessageOf(trouble), Tone::kDoubtful}});
  if (written.empty()) return InvalidArgument("no draft was written");
  if (!drafts.why_as_written.empty()) {
    PrintLine(
        {{"Typedefs, macros and templates were left unresolved: " + drafts.why_as_written, Tone::kDoubtful}});
  }
  PrintLine({"Settle each TODO, and then run"});
  PrintLine({"  kernelgraph probe " + ShellWord(written[0])});
  return drafts.failures.empty() ? ExitCode::kOk : ExitCode::kBadInput;
}

absl::StatusOr<std::vector<ontology::SampleFile>> ReadSamples(const Target& target) {
  KG_ASSIGN_OR_RETURN(const ontology::FoundDocuments found, ontology::FindDocuments(target.paths));
  std::vector<ontology::SampleFile> samples;
  for (const ontology::DocumentFile& file : found.files) {
    KG_ASSIGN_OR_RETURN(const std::string bytes,
                        ReadInput(file.name, file.path, ontology::kMaxDocumentBytes));
    KG_ASSIGN_OR_RETURN(ontology::ResultFile results, ontology::ReadResults(file.name, bytes));
    samples.push_back({file.host.empty() ? target.host : file.host, std::move(results)});
  }
  return samples;
}

absl::Status WriteSettings(const std::string& yaml) {
  for (const char* name : ontology::kSettingsNames) {
    if (const absl::Status absent = CheckAbsent(name); !absent.ok())
      return InvalidArgument("{}; --print shows the draft", MessageOf(absent));
  }
  return ReplaceFile("kernelgraph.yaml", yaml);
}

std::string RepositoryOfThisFolder() {
  const std::optional<ontology::Git> git = ontology::Git::Open(".").value_or(std::nullopt);
  return ontology::DraftRepository(git ? git->Run({"config", "remote.origin.url"}).value_or("") : "");
}

Outcome InitInventory(bool print) {
  KG_ASSIGN_OR_RETURN(const ontology::SourceFiles sources, ontology::FindOwnSources("."));
  const std::vector<ontology::KernelFunction> functions = ontology::FunctionsOfSources(sources);
  if (functions.empty()) {
    return InvalidArgument(
        "no *.cu, *.cuh, *.cl, *.hip or *.py here defines a kernel, so nothing was written; "
        "name a kernel's source, or result files");
  }
  KG_ASSIGN_OR_RETURN(const std::vector<ontology::Environment> devices, DevicesOfThisMachine());
  const std::string yaml =
      DraftInventory(functions, devices, kernels::MachineName()) + RepositoryOfThisFolder();
  if (print) {
    PrintRaw(yaml);
    return ExitCode::kOk;
  }
  KG_RETURN_IF_ERROR(WriteSettings(yaml));
  PrintLine({fmt::format("Wrote kernelgraph.yaml, with an inventory of {}. Now run your tests, and the gate:",
                         Counted(functions.size(), "kernel function"))});
  PrintLine({"  kernelgraph run -- COMMAND"});
  PrintLine({"  kernelgraph gate ."});
  return ExitCode::kOk;
}

Outcome InitSettings(std::span<const ontology::SampleFile> samples, const Target& target, bool print) {
  ontology::SettingsDraft draft = ontology::DraftSettings(samples, kernels::MachineName());
  draft.yaml += RepositoryOfThisFolder();
  if (draft.kernels == 0)
    return InvalidArgument("these files have no test or benchmark, so nothing was written");
  if (print) {
    PrintRaw(draft.yaml);
    return ExitCode::kOk;
  }
  KG_RETURN_IF_ERROR(WriteSettings(draft.yaml));
  std::string command = "  kernelgraph gate .";
  for (const std::string& path : target.paths) command += " " + ShellWord(path);
  if (const std::string& host = target.host.empty() ? draft.host_to_name : target.host; !host.empty())
    command += " --host " + ShellWord(host);
  if (draft.has_benchmarks)
    command +=
        draft.has_tests ? " --checks parity" : " --baseline-files OLD_CHECKOUT --baseline-files OLD_RESULTS";
  PrintLine({fmt::format("Wrote kernelgraph.yaml with {}. Settle what it marks TODO, and then run",
                         Counted(draft.kernels, "kernel"))});
  PrintLine({command});
  return ExitCode::kOk;
}

// Probes from kernels' sources, or kernelgraph.yaml from result files or from the kernels here.
Outcome Init(const InitFlags& flags) {
  const auto& [target, entry, compile_commands, print] = flags;
  const bool is_for_probes = !entry.empty() || !compile_commands.empty();
  absl::Status no_sources =
      InvalidArgument("--entry and --compile-commands are for kernels' sources; name those");
  if (target.paths.empty()) {
    if (is_for_probes) return no_sources;
    return target.host.empty() ? InitInventory(print)
                               : InvalidArgument("--host is for result files; name those");
  }
  // A folder stands for its result files if it has any.
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(target.paths.front(), ignored);
  const bool is_source = !is_folder && kernels::BackendOfSource(target.paths.front());
  const auto samples = is_source ? std::vector<ontology::SampleFile>() : ReadSamples(target);
  if (is_source || (is_folder && (!samples.ok() || samples->empty()))) {
    KG_ASSIGN_OR_RETURN(const ontology::SourceFiles sources, ReadKernelSources(target.paths));
    if (!sources.empty()) {
      if (print || !target.host.empty())
        return InvalidArgument("--print and --host are not for kernels' sources");
      return InitProbes(sources, flags);
    }
  }
  if (is_for_probes) return no_sources;
  KG_RETURN_IF_ERROR(samples.status());
  return InitSettings(*samples, target, print);
}

}  // namespace

void AddInit(Command program) {
  const Command command = program.AddCommand(
      "init", "Write a first kernelgraph.yaml, or a probe's manifest for a kernel's source");
  auto& [target, entry, compile_commands, print] = command.Runs(Init);
  command
      .Rest("paths", "PATH", target.paths,
            "Files of .cu, .cuh, .cl or .py, or their folder; or result files, each perhaps as HOST=PATH; "
            "with none, an inventory of this folder's kernels")
      .TextOnly();
  command.Text("--host", "NAME", target.host, "The host of result files that name none");
  command.Switch("--print", print, "Print the draft of kernelgraph.yaml, and write nothing");
  command.Text("--entry", "NAME", entry, "Draft only this kernel");
  command.Text("--compile-commands", "FILE", compile_commands,
               "The build's compile_commands.json; by default the nearest to each source");
}

}  // namespace kernelgraph::cli
