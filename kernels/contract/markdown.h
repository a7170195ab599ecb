// Finding the YAML in a contract file.
#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>
#include <vector>

namespace kernelgraph::kernels {

struct YamlExcerpt {
  std::string text;
  int first_line = 1;
};

struct ContractExcerpts {
  YamlExcerpt front_matter;
  std::vector<YamlExcerpt> blocks;  // the fenced `fkc` ones
};

// `text` is decoded. A block outside a `## ` section, a second one in a section and a fence that is never
// closed are errors, since each could hide a kernel.
absl::StatusOr<ContractExcerpts> FindContractExcerpts(std::string_view file, std::string_view text);

}  // namespace kernelgraph::kernels
