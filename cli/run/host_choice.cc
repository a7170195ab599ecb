#include "cli/run/host_choice.h"

#include <algorithm>

#include "base/environment.h"
#include "base/status.h"
#include "base/strings.h"
#include "kernels/backends/backends.h"
#include "kernels/probe/survey.h"
#include "ontology/formats/declare.h"

namespace kernelgraph::cli {
namespace {

using ontology::Environment;
using ontology::HostClass;

bool IsOfDefaultBackend(const Environment& device) {
  const std::optional<kernels::Backend> backend = kernels::ParseBackend(device.backend);
  return backend && SpecOf(*backend).is_default;
}

bool IsInterpreter(const HostClass& host) {
  return kernels::ParseBackend(AsciiLower(host.backend)) == kernels::Backend::kInterpreter;
}

std::vector<Environment> DevicesFitting(const HostClass& host, std::span<const Environment> devices) {
  // Any machine will do, and the command brings its own Python.
  if (IsInterpreter(host)) return {{std::string(kernels::kInterpreterDevice), "interpreter", "none"}};
  // Of a back end that has no driver here, such as Vulkan, only the model can be asked for.
  const HostClass wanted{host.device, kernels::ParseBackend(AsciiLower(host.backend)) ? host.backend : ""};
  std::vector<Environment> fitting;
  std::ranges::copy_if(devices, std::back_inserter(fitting),
                       [&](const Environment& device) { return wanted.Fits(device); });
  // Every machine has a CPU, which speaks for a host only if nothing else does.
  if (std::ranges::any_of(fitting, IsOfDefaultBackend))
    std::erase_if(fitting, std::not_fn(IsOfDefaultBackend));
  if (wanted.backend != host.backend) {
    for (Environment& device : fitting) device.backend = AsciiLower(host.backend);
  }
  return fitting;
}

std::string DescribeDevices(std::span<const Environment> devices) {
  std::vector<std::string> names;
  for (const Environment& device : devices)
    names.push_back(fmt::format("{} ({})", Quoted(device.device), device.backend));
  return names.empty() ? "no device" : ListOf(names, 8);
}

absl::StatusOr<std::string> OnlyFittingHost(const std::map<std::string, HostClass>& hosts,
                                            std::span<const Environment> devices) {
  std::vector<std::string> fitting;
  for (const auto& [name, host] : hosts) {
    if (!host.device.empty() && !IsInterpreter(host) && !DevicesFitting(host, devices).empty())
      fitting.push_back(name);
  }
  const bool takes_interpreter = fitting.empty() || EnvironmentVariable("TRITON_INTERPRET") == "1";
  const auto interpreter =
      std::ranges::find_if(hosts, [](const auto& host) { return IsInterpreter(host.second); });
  if (takes_interpreter && interpreter != hosts.end()) return interpreter->first;
  if (fitting.size() == 1) return fitting.front();
  if (fitting.size() > 1)
    return InvalidArgument("this machine fits the hosts {}; choose one with --host NAME", ListOf(fitting));
  if (hosts.size() == 1) return hosts.begin()->first;
  return InvalidArgument(
      "no host's `device` fits this machine, which has {}; add one to kernelgraph.yaml, or pass --host NAME",
      DescribeDevices(devices));
}

}  // namespace

absl::StatusOr<std::vector<Environment>> DevicesOfThisMachine() {
  std::vector<Environment> devices;
  for (const kernels::Backend backend : kernels::kBackends) {
    if (SpecOf(backend).is_simulator) continue;
    for (const absl::StatusOr<kernels::DeviceInfo>& info : kernels::DescribeDevices(backend)) {
      // The command may need another device, or none.
      if (!info.ok()) continue;
      const Environment& seen = info->environment;
      const Environment device{std::string(Trim(seen.device)), seen.backend, std::string(Trim(seen.driver))};
      if (std::ranges::count(devices, device) == 0) devices.push_back(device);
    }
  }
  return devices;
}

absl::StatusOr<std::map<std::string, ontology::HostClass>> DeclaredHosts(const ontology::Checkout& checkout) {
  std::vector<ontology::Document> documents;
  for (const absl::StatusOr<ontology::Document>& document : checkout.declarations) {
    KG_RETURN_IF_ERROR(document.status());
    documents.push_back(*document);
  }
  const std::shared_ptr<const ontology::Declarations> declarations = Declare(documents);
  for (const Problem& problem : declarations->rejected) {
    if (std::ranges::count(ontology::kSettingsNames, problem.file) > 0)
      return InputError(problem.file, problem.position, problem.message);
  }
  std::map<std::string, ontology::HostClass> hosts = declarations->host_classes;
  for (const std::string& host : declarations->required_hosts.value_or(std::set<std::string>())) hosts[host];
  for (const ontology::Kernel& kernel : declarations->kernels) {
    for (const std::string& host : kernel.hosts) hosts[host];
  }
  return hosts;
}

absl::StatusOr<ChosenHost> ChooseHost(const std::map<std::string, HostClass>& hosts,
                                      const std::string& wanted, std::span<const Environment> devices,
                                      const std::string& machine) {
  std::string name(Trim(wanted));
  if (hosts.empty()) return ChosenHost{name.empty() ? machine : name, DevicesFitting({}, devices)};
  if (name.empty()) {
    KG_ASSIGN_OR_RETURN(name, OnlyFittingHost(hosts, devices));
  }
  const auto host = hosts.find(name);
  if (host == hosts.end()) {
    std::vector<std::string> names;
    names.reserve(hosts.size());
    for (const auto& [declared, host_class] : hosts) names.push_back(declared);
    return InvalidArgument("there is no host {}; the hosts are {}", Quoted(name), ListOf(names));
  }
  std::vector<Environment> fitting = DevicesFitting(host->second, devices);
  if (!fitting.empty()) return ChosenHost{name, std::move(fitting)};
  return InvalidArgument("the host {} is {}, and this machine has {}", name,
                         Quoted(Trim(host->second.device + " " + host->second.backend)),
                         DescribeDevices(devices));
}

}  // namespace kernelgraph::cli
