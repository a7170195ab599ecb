// A first kernelgraph.yaml, from the names in a team's result files or from its kernels' sources.
#pragma once

#include <span>
#include <string>

#include "ontology/declarations/kernel.h"
#include "ontology/formats/results/formats.h"

namespace kernelgraph::ontology {

struct SampleFile {
  std::string host;  // empty if the user named none
  ResultFile file;
};

struct SettingsDraft {
  std::string yaml;
  size_t kernels = 0;
  bool has_tests = false;
  bool has_benchmarks = false;
  // For the files that have neither a host nor a device; empty if there are none.
  std::string host_to_name;
};

// Suites and benchmarks whose names differ only in the usual affixes become one kernel. Skips are listed in
// comments, since to allow one is the user's decision. `fallback_host` serves files with no host or device.
SettingsDraft DraftSettings(std::span<const SampleFile> samples, const std::string& fallback_host);

// For a first gate with no list of kernels. `functions` are those of the tree, and `devices` this machine's.
std::string DraftInventory(std::span<const KernelFunction> functions, std::span<const Environment> devices,
                           const std::string& machine);

// The lines that set `repository` to the web page of a git remote, without its user or password. Empty if the
// remote is not on a forge.
std::string DraftRepository(const std::string& remote);

// "rms_norm" for RmsNormTest, Sizes/RmsNorm/0, tests.test_rms_norm and BM_RmsNorm<float>.
std::string GuessKernelName(const std::string& family);

}  // namespace kernelgraph::ontology
