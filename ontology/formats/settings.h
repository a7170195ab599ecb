// `kernelgraph.yaml`, as it is written: names of kernels are not yet looked up.
#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/problem.h"
#include "ontology/declarations/declarations.h"
#include "ontology/formats/document.h"

namespace kernelgraph::ontology {

struct ThresholdOverrides {
  std::optional<double> cos;
  std::optional<double> maxdiff;
  std::optional<double> ratio;

  Thresholds Over(Thresholds base) const {
    return {cos.value_or(base.cos), maxdiff.value_or(base.maxdiff), ratio.value_or(base.ratio)};
  }
};

struct KernelMention {
  std::string name;
  std::string file;
  Position position;
};

struct KernelSettings {
  struct NotApplicableRule {
    std::vector<std::string> hosts;
    std::string reason;
    std::optional<KernelMention> fallback;
  };

  KernelMention kernel;
  std::optional<std::set<Check>> checks;
  std::vector<std::string> hosts;
  std::vector<std::string> tags;
  ThresholdOverrides thresholds;
  std::vector<NotApplicableRule> not_applicable;
  std::optional<uint32_t> max_registers;
  bool has_only_tags = false;
  ResultRules results;
};

struct WaiverSettings {
  KernelMention kernel;
  Waiver waiver;  // without its kernel
};

struct Settings {
  struct ShapeFile {
    std::string name;  // of a document
    Position position;
  };

  std::string project;  // empty if not set
  std::map<std::string, HostClass> hosts;
  ThresholdOverrides thresholds;
  std::vector<KernelSettings> kernels;
  std::vector<WaiverSettings> waivers;
  std::optional<uint32_t> max_registers;
  std::vector<ShapeFile> shapes;
  std::vector<KernelMention> inventory;  // patterns
  std::vector<std::string> main_branches;
  std::string repository_url;
  std::vector<std::string> unrelated_files;
  NamePatterns unrelated_tests;
  Renames renamed;
};

absl::StatusOr<Settings> ReadSettings(const Document& document);

}  // namespace kernelgraph::ontology
