// What compute-sanitizer wrote of one run.
#pragma once

#include <string>

namespace kernelgraph::kernels {

// Neither flag is set if the tool had troubles of its own, or did not finish.
struct SanitizerLog {
  bool accuses_kernel = false;
  bool is_clean = false;
  std::string first_report;  // without the marks that start each line
};

SanitizerLog ReadSanitizerLog(const std::string& log);

}  // namespace kernelgraph::kernels
