// From the rows that count for one kernel on one host to a ruling on parity or timing.
//
// Rows are grouped into cases: one revision or build, environment, entry and shape. One failing row
// fails parity for good. A timing case goes by the majority of the documents that measured it, a tie
// failing, so that reruns can overturn one noisy result.
#pragma once

#include <optional>
#include <span>

#include "ontology/verdicts/report.h"
#include "ontology/verdicts/selection.h"

namespace kernelgraph::ontology {

inline constexpr std::string_view kQualifyNames = "Have the receipts name such kernels as module::name.";
inline constexpr std::string_view kSpeedUp =
    "Speed up the slow kernels. If it was noise, measure again: timing goes by the majority of runs.";

inline constexpr std::string_view kMeasureAgain =
    "Measure the inconclusive cases again, without the doubt that is named.";
inline constexpr std::string_view kReportRegisters =
    R"(Have the receipts report each kernel's "register_budget".)";
inline constexpr std::string_view kFlakySuffix = "; flaky: one case has both passed and failed";

// Absent if no row speaks to the check.
std::optional<Ruling> RuleOnCases(Check check, const Kernel& kernel, std::span<const CountedRow> rows);

// Absent if the rows measure every entry that the kernel declares.
std::optional<Ruling> RuleOnEntries(const Kernel& kernel, std::span<const CountedRow> rows);

}  // namespace kernelgraph::ontology
