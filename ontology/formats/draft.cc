#include "ontology/formats/draft.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/strings.h"
#include "base/yaml.h"
#include "ontology/declarations/result_rules.h"

namespace kernelgraph::ontology {
namespace {

// In lower case; both RmsNorm and RMSNorm have two.
std::vector<std::string> WordsIn(std::string_view name) {
  std::vector<std::string> words(1);
  for (size_t i = 0; i < name.size(); ++i) {
    const bool starts_word =
        i > 0 && absl::ascii_isupper(name[i]) &&
        (absl::ascii_islower(name[i - 1]) || (i + 1 < name.size() && absl::ascii_islower(name[i + 1])));
    if (starts_word || !absl::ascii_isalnum(name[i])) words.emplace_back();
    if (absl::ascii_isalnum(name[i])) words.back() += absl::ascii_tolower(name[i]);
  }
  std::erase(words, "");
  return words;
}

std::string HostNameOf(const std::string& device) {
  std::vector<std::string> words = WordsIn(AsciiLower(device));
  std::erase_if(words, [](const std::string& word) { return word == "nvidia" || word == "geforce"; });
  return words.empty() ? "gpu" : Join(words, "-");
}

std::string YamlList(const std::set<std::string>& texts) {
  std::vector<std::string> items(texts.size());
  std::ranges::transform(texts, items.begin(), YamlScalar);
  return "[" + Join(items, ", ") + "]";
}

struct DraftedKernel {
  std::set<std::string> tests;
  std::set<std::string> benchmarks;
  // Names, by reason and key.
  std::map<std::pair<std::string, std::string_view>, std::set<std::string>> skips;

  void Add(const TestResult& result) {
    const std::string family = EscapeGlob(result.family);
    const std::string pattern =
        result.name.starts_with(result.family + ".") || result.is_module ? family + ".*" : family;
    if (result.is_test) tests.insert(pattern);
    if (result.is_benchmark) benchmarks.insert(pattern);
    if (result.status != TestStatus::kSkipped && result.status != TestStatus::kDisabled &&
        result.status != TestStatus::kExpectedFailure)
      return;
    const std::string reason = result.message.empty() ? std::string(NameOf(result.status)) : result.message;
    skips[{reason, result.is_test ? "tests" : "benchmarks"}].insert(EscapeGlob(result.name));
  }

  std::string Yaml(const std::string& name) const {
    std::string yaml = fmt::format("  {}:\n    checks: [{}]\n", YamlScalar(name),
                                   tests.empty()        ? "timing"
                                   : benchmarks.empty() ? "parity"
                                                        : "parity, timing");
    if (!tests.empty()) yaml += fmt::format("    tests: {}\n", YamlList(tests));
    if (!benchmarks.empty()) yaml += fmt::format("    benchmarks: {}\n", YamlList(benchmarks));
    if (!skips.empty())
      yaml +=
          "    # TODO: these did not run, and leave the kernel unproven. Mend them, or allow them:\n    # "
          "allow_skip:\n";
    for (const auto& [kind, names] : skips)
      yaml += fmt::format("    #   - {{{}: {}, reason: {}}}\n", kind.second, YamlList(names),
                          YamlScalar(kind.first));
    return yaml;
  }
};

// The device of each host; empty where any will do.
std::map<std::string, std::string> DraftHosts(std::span<const SampleFile> samples,
                                              const std::string& fallback_host, SettingsDraft& draft) {
  std::map<std::string, std::string> hosts;
  std::set<std::string> unclaimed;
  bool needs_fallback = false;
  for (const auto& [host, file] : samples) {
    std::set<std::string> devices;
    for (const TestResult& result : file.results) devices.insert(result.device);
    devices.erase("");
    if (host.empty() || devices.size() > 1) {
      unclaimed.insert(devices.begin(), devices.end());
      needs_fallback = needs_fallback || (devices.empty() && !file.results.empty());
    } else if (std::string& device = hosts[host]; !devices.empty()) {
      device = *devices.begin();
    }
  }
  for (const auto& [host, device] : hosts) unclaimed.erase(device);
  for (const std::string& device : unclaimed) hosts.emplace(HostNameOf(device), device);
  if (needs_fallback && hosts.empty()) hosts[fallback_host];
  if (needs_fallback) draft.host_to_name = hosts.begin()->first;
  return hosts;
}

}  // namespace

std::string GuessKernelName(const std::string& family) {
  // The last part that is no index: a class or module, or a suite after its instantiation's name.
  const std::string stem = family.substr(0, family.find_first_of("<("));
  std::string_view part = stem;
  for (const std::string_view piece : Split(stem, stem.find('/') == std::string::npos ? '.' : '/')) {
    if (!std::ranges::all_of(piece, absl::ascii_isdigit)) part = piece;
  }
  std::vector<std::string> words = WordsIn(part);
  const std::set<std::string> affixes = {"bench",   "benchmark", "benchmarks", "bm",
                                         "fixture", "suite",     "test",       "tests"};
  while (words.size() > 1 && affixes.contains(words.back())) words.pop_back();
  while (words.size() > 1 && affixes.contains(words.front())) words.erase(words.begin());
  return words.empty() ? "kernel" : Join(words, "_");
}

std::string DraftInventory(std::span<const KernelFunction> functions, std::span<const Environment> devices,
                           const std::string& machine) {
  // Whole folders, so that a kernel which is added later is asked for too.
  std::set<std::string> patterns;
  std::set<std::string> backends;
  for (const auto& [file, name, backend, overloads] : functions) {
    const size_t slash = file.find('/');
    const std::string folder = slash == std::string::npos ? "" : EscapeGlob(file.substr(0, slash)) + "/**/";
    patterns.insert(folder + '*' + file.substr(file.rfind('.')));
    backends.insert(backend);
  }
  const auto device = std::ranges::find_if(devices, [&](const Environment& each) {
    return std::ranges::any_of(functions,
                               [&](const KernelFunction& function) { return function.RunsOn(each.backend); });
  });
  const bool is_all_triton = backends == std::set{std::string(KernelFunction::kTriton)};
  const std::string host = device == devices.end()
                               ? is_all_triton ? "interpreter: {backend: interpreter}  # it runs tests under "
                                                 "TRITON_INTERPRET=1, and is no GPU"
                                               : YamlScalar(machine) + ": {}"
                               : fmt::format("{}: {{device: {}}}", YamlScalar(HostNameOf(device->device)),
                                             YamlScalar(EscapeGlob(device->device)));
  return fmt::format(
      "schema: kernelgraph/v1\n\n# This machine. Add every other host that you ship to.\nhosts:\n  {}\n\n"
      "# Each kernel function in these files has to be launched by a run whose tests all pass.\ninventory: "
      "{}\n",
      host, YamlList(patterns));
}

std::string DraftRepository(const std::string& remote) {
  static const RE2 web(R"((https?://)(?:[^/]*@)?([\w.:-]+/[\w./~-]+?)(?:\.git)?/?\s*)");
  static const RE2 ssh(R"((?:ssh://\w+@([\w.-]+)(?::\d+)?/|\w+@([\w.-]+):)(\w[\w./-]*?)(?:\.git)?/?\s*)");
  std::string start;
  std::string host;
  std::string path;
  if (RE2::FullMatch(remote, ssh, &start, &host, &path)) {
    start = fmt::format("https://{}{}/", start, host);
  } else if (!RE2::FullMatch(remote, web, &start, &path)) {
    return "";
  }
  return fmt::format("\n# The dashboard links to commits here.\nrepository: {}{}\n", start, path);
}

SettingsDraft DraftSettings(std::span<const SampleFile> samples, const std::string& fallback_host) {
  SettingsDraft draft;
  std::map<std::string, DraftedKernel> kernels;
  for (const SampleFile& sample : samples) {
    for (const TestResult& result : sample.file.results) {
      kernels[GuessKernelName(result.family)].Add(result);
      draft.has_tests = draft.has_tests || result.is_test;
      draft.has_benchmarks = draft.has_benchmarks || result.is_benchmark;
    }
  }
  draft.kernels = kernels.size();
  draft.yaml = "schema: kernelgraph/v1\n\n# TODO: list every host that you ship to.\nhosts:\n";
  for (const auto& [host, device] : DraftHosts(samples, fallback_host, draft))
    draft.yaml += fmt::format("  {}: {{{}}}\n", YamlScalar(host),
                              device.empty() ? "" : "device: " + YamlScalar(EscapeGlob(device)));
  draft.yaml +=
      "\n# TODO: drop what is no kernel. To have results count for later builds, list each kernel's files\n"
      "# and those of its tests, as in `sources: [\"csrc/norm*.cu\", \"tests/norm_test.cc\"]`.\nkernels:\n";
  for (const auto& [name, kernel] : kernels) draft.yaml += kernel.Yaml(name);
  return draft;
}

}  // namespace kernelgraph::ontology
