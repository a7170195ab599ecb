#include "cli/commands/target.h"

#include <cstdlib>

#include "base/environment.h"
#include "base/files.h"
#include "base/status.h"
#include "base/strings.h"
#include "ontology/tree/ci.h"
#include "ontology/tree/git.h"
#include "ontology/tree/tree.h"

namespace kernelgraph::cli {
namespace {

void FillFromEnvironment(std::string& value, const char* variable) {
  if (value.empty()) value = Trim(EnvironmentVariable(variable));
}

void SwitchOnFromEnvironment(bool& value, const char* variable) {
  const std::string setting = AsciiLower(Trim(EnvironmentVariable(variable)));
  value = value || setting == "1" || setting == "true" || setting == "yes" || setting == "on";
}

}  // namespace

Flag AddPaths(Command command, Target& target, const std::string& help) {
  command.Text("--assume-build", "SHA", target.assume_build, "The build of receipts that name none");
  return command.Rest("paths", "PATH", target.paths, help);
}

void AddConnectionFlags(Command command, Target& target) {
  command.Text("--server", "HOST:PORT", target.server, "The server to ask; by default $KERNELGRAPH_SERVER");
  command.Text("--token-file", "FILE", target.dial.token_file,
               "By default $KERNELGRAPH_TOKEN_FILE, or else the token in $KERNELGRAPH_TOKEN");
  command.Switch("--tls", target.dial.tls,
                 "Speak TLS, and trust this system's authorities; or KERNELGRAPH_TLS=1");
  command.Text("--tls-ca", "FILE", target.dial.ca_file,
               "Speak TLS, and trust only these; by default $KERNELGRAPH_TLS_CA");
  command.Switch("--plaintext", target.dial.plaintext,
                 "Send the token beyond loopback without TLS; or KERNELGRAPH_PLAINTEXT=1");
  command.AfterParsing([&target] {
    FillFromEnvironment(target.dial.token_file, "KERNELGRAPH_TOKEN_FILE");
    FillFromEnvironment(target.dial.secret, "KERNELGRAPH_TOKEN");
    // Probes and their references run in child processes.
    unsetenv("KERNELGRAPH_TOKEN");
    SwitchOnFromEnvironment(target.dial.plaintext, "KERNELGRAPH_PLAINTEXT");
    SwitchOnFromEnvironment(target.dial.tls, "KERNELGRAPH_TLS");
    FillFromEnvironment(target.dial.ca_file, "KERNELGRAPH_TLS_CA");
    target.store_was_named = target.has_store();
    if (target.data.empty()) FillFromEnvironment(target.server, "KERNELGRAPH_SERVER");
  });
}

void AddServerFlags(Command command, Target& target) {
  AddConnectionFlags(command, target);
  command.Text("--project", "NAME", target.project,
               "The server's project; by default $KERNELGRAPH_PROJECT, or that of kernelgraph.yaml");
  command
      .Number("--timeout", "SECONDS", target.timeout_seconds, 1, 86'400,
              "How long each request to the server or store may take")
      .ShowDefault();
  command.AfterParsing([&target] { FillFromEnvironment(target.project, "KERNELGRAPH_PROJECT"); });
}

void AddStoreFlags(Command command, Target& target) {
  AddServerFlags(command, target);
  command
      .Text("--data", "DIR", target.data,
            "Use a log in this folder, with no server; by default .kernelgraph, if the project has that")
      .Excludes(command.Find("--server"));
  command.AfterParsing([&target] {
    if (target.has_store() || !target.baseline_paths.empty()) return;
    const std::filesystem::path folder = ProjectRoot(target.paths) / kDefaultDataFolder;
    if (Exists(server::LogFileIn(folder))) target.data = folder;
  });
}

void AddLogFlags(Command command, server::LogLocation& location) {
  const auto folder = std::make_shared<std::string>();
  const Flag data =
      command.Text("--data", "DIR", *folder, "The folder of the log; by default " + location.folder.string());
  command
      .Text("--database", "URL", location.url,
            "Or postgres://USER@HOST/NAME, which replicas share; by default $KERNELGRAPH_DATABASE")
      .Excludes(data);
  command.AfterParsing([folder, &location] {
    if (!folder->empty()) {
      location.folder = *folder;
    } else {
      FillFromEnvironment(location.url, "KERNELGRAPH_DATABASE");
    }
  });
}

std::filesystem::path ProjectRoot(const std::vector<std::string>& paths) {
  const std::filesystem::path folder = ontology::FolderOf(paths);
  const std::optional<ontology::DocumentFile> settings = ontology::FindSettingsAbove(folder);
  return settings ? settings->root : folder;
}

absl::StatusOr<std::string> CurrentBuild(const std::filesystem::path& folder) {
  KG_ASSIGN_OR_RETURN(const std::optional<ontology::Git> git, ontology::Git::Open(folder));
  std::string build = git ? git->head() : ontology::ReadCiJob().sha;
  if (build.empty()) return NoBuildIsNamed();
  return build;
}

absl::Status NoBuildIsNamed() {
  return InvalidArgument("neither the CI environment nor git says which build this is; pass --build SHA");
}

absl::Status MakeIgnoredFolder(const std::filesystem::path& folder) {
  KG_RETURN_IF_ERROR(MakeFolder(folder));
  return Exists(folder / ".gitignore") ? absl::OkStatus() : ReplaceFile(folder / ".gitignore", "*\n");
}

}  // namespace kernelgraph::cli
