#include <algorithm>

#include "base/child_process.h"
#include "base/environment.h"
#include "base/status.h"
#include "base/strings.h"
#include "cli/commands/client.h"
#include "cli/commands/commands.h"
#include "cli/run/host_choice.h"
#include "kernels/machine.h"
#include "kernels/probe/survey.h"

namespace kernelgraph::cli {
namespace {

// What is `lacking` narrows what this machine can do. What is `broken` is set up, and does not work.
class Checkup {
 public:
  void Has(const std::string& what, const std::string& about) {
    rows_.push_back({{"ok", Tone::kGood}, what, about});
  }
  void Lacks(const std::string& what, const std::string& why, const std::string& remedy) {
    Add({"lacking", Tone::kDoubtful}, what, why, remedy);
  }
  void Breaks(const std::string& what, const absl::Status& why, const std::string& remedy) {
    is_broken_ = true;
    Add({"broken", Tone::kBad}, what, std::string(FirstLine(MessageOf(why))), remedy);
  }

  void Print() const { PrintTable(rows_); }
  bool is_broken() const { return is_broken_; }

 private:
  void Add(Phrase state, const std::string& what, const std::string& why, const std::string& remedy) {
    rows_.push_back({std::move(state), what, why});
    if (!remedy.empty()) rows_.push_back({"", "", {"-> " + remedy, Tone::kFaint}});
  }

  std::vector<Line> rows_;
  bool is_broken_ = false;
};

std::string HowToGet(kernels::Backend backend) {
  if (backend == kernels::Backend::kCuda)
    return "for CUDA kernels, use a machine with an NVIDIA GPU and its driver";
  if (backend == kernels::Backend::kOpenCl)
    return "for OpenCL kernels, install your GPU's OpenCL driver, or pocl-opencl-icd to use the CPU";
  return "for Triton kernels, `pip install torch triton`, or set KERNELGRAPH_PYTHON to a Python that has "
         "them";
}

// A device's compilers and checkers are among its capabilities.
void CheckToolsOf(const kernels::SurveyedDevice& device, Checkup& checkup) {
  for (const kernels::CapabilityRecord& record : device.records) {
    if (record.kind != kernels::CapabilityKind::kHostToolchain) continue;
    if (record.available) {
      checkup.Has(record.name, "it works on this device");
    } else {
      checkup.Lacks(record.name, record.why, record.remedy);
    }
  }
}

void CheckDevices(Checkup& checkup) {
  for (const kernels::Backend backend : kernels::kBackends) {
    const std::string name(NameOf(backend));
    kernels::ProbeOptions options;
    const std::vector<absl::StatusOr<kernels::DeviceInfo>> devices =
        kernels::DescribeDevices(backend, options);
    if (devices.empty()) checkup.Lacks(name, "there is no device", HowToGet(backend));
    for (const absl::StatusOr<kernels::DeviceInfo>& info : devices) {
      if (info.ok()) {
        const auto& about = info->environment;
        checkup.Has(name, JoinNonEmpty({about.device,
                                        about.driver == "none" ? about.python : "driver " + about.driver},
                                       ", "));
        CheckToolsOf(kernels::SurveyDevice(backend, *info, options), checkup);
      } else {
        checkup.Breaks(name, info.status(), "repair or reinstall its driver");
      }
      ++options.device_index;
    }
  }
}

void CheckProgram(const std::string& what, std::vector<std::string> command, const std::string& remedy,
                  Checkup& checkup) {
  command.emplace_back("--version");
  const absl::StatusOr<std::string> said = OutputOf(command);
  if (said.ok()) return checkup.Has(what, std::string(FirstLine(*said)));
  checkup.Lacks(what, fmt::format("{} does not run", Quoted(command.front())), remedy);
}

void CheckPrograms(Checkup& checkup) {
  CheckProgram("git", {"git"}, "install git, which tells builds apart and finds the baseline", checkup);
  for (const auto& [language, variable, usual] : {std::tuple("C", "CC", "cc"), {"C++", "CXX", "c++"}}) {
    const std::vector<std::string> named = Words(EnvironmentVariable(variable));
    CheckProgram(
        fmt::format("{} compiler", language), named.empty() ? std::vector<std::string>{usual} : named,
        fmt::format("for references in {}, install gcc or clang, or set {}", language, variable), checkup);
  }
}

void CheckHost(const std::map<std::string, ontology::HostClass>& hosts, const std::string& wanted,
               Checkup& checkup) {
  const auto devices = DevicesOfThisMachine();
  const auto host =
      devices.ok() ? ChooseHost(hosts, wanted, *devices, kernels::MachineName()) : devices.status();
  if (host.ok()) return checkup.Has("host", "this machine stands for " + host->name);
  checkup.Lacks("host", MessageOf(host.status()),
                "to run tests here, declare this machine under `hosts`, or pass --host");
}

void CheckProject(const Target& target, Checkup& checkup) {
  const auto upload = server::Upload::Of({.paths = {ProjectRoot({})}});
  const auto hosts = upload.ok() ? DeclaredHosts(upload->checkout()) : upload.status();
  if (!hosts.ok()) return checkup.Breaks("project", hosts.status(), "mend that, and run doctor again");
  const ontology::Checkout& checkout = upload->checkout();
  if (checkout.declarations.empty())
    return checkup.Lacks("project", "this folder declares no kernel",
                         "run `kernelgraph init` in your checkout");
  checkup.Has("project", Counted(hosts->size(), "host") + " declared");
  if (!checkout.git) {
    checkup.Lacks("history", "this is no git checkout with a commit",
                  "commit, or name each build with --build");
  } else if (checkout.git->is_shallow()) {
    checkup.Lacks("history", "the clone is shallow, so the baseline may be no ancestor",
                  "run `git fetch --unshallow`");
  }
  CheckHost(*hosts, target.host, checkup);
}

void CheckServer(const Target& target, Checkup& checkup) {
  if (target.server.empty())
    return checkup.Has("server", "none is set, so results stay in the project's .kernelgraph");
  const absl::StatusOr<Client> client = Client::OfStore(target);
  const auto listed = client.ok()
                          ? client->CallForPages(&v1::JobService::Stub::ListWorkers, v1::ListWorkersRequest(),
                                                 &v1::ListWorkersResponse::mutable_workers)
                          : client.status();
  if (absl::IsUnauthenticated(listed.status()) || absl::IsPermissionDenied(listed.status()))
    return checkup.Breaks(
        "token", listed.status(),
        "set KERNELGRAPH_TOKEN; an admin makes one with `kernelgraph token create NAME --role read,ingest`");
  if (!listed.ok())
    return checkup.Breaks("server", listed.status(),
                          "start it with `kernelgraph serve`, or mend its address or TLS");
  checkup.Has("server", target.server + " answers, and lets this caller read");
  const auto online = std::ranges::count_if(listed->workers(), &v1::Worker::online);
  if (online > 0) return checkup.Has("workers", fmt::format("{} online", online));
  checkup.Lacks("workers", "none is online",
                "to probe on other machines, start `kernelgraph worker` on each");
}

Outcome Doctor(const Target& target) {
  Checkup checkup;
  CheckDevices(checkup);
  CheckPrograms(checkup);
  CheckProject(target, checkup);
  CheckServer(target, checkup);
  checkup.Print();
  return checkup.is_broken() ? ExitCode::kCouldNotRun : ExitCode::kOk;
}

}  // namespace

void AddDoctor(Command program) {
  const Command command =
      program.AddCommand("doctor", "Say what this machine has and lacks, and how to get what it lacks");
  Target& target = command.Runs(Doctor);
  command.Text("--host", "NAME", target.host, "The host that this machine should stand for");
  AddServerFlags(command, target);
}

}  // namespace kernelgraph::cli
