// The gate: is every selected kernel proven? Start reading here.
//
// It judges typed rows, never triples: the rows in scope are sorted out to their kernels (selection.h), each
// is read for a check (reading.h), readings decide cases (cases.h), cases and declarations decide cells
// (checks/), and the cells decide the verdict.
//
// Beside the cells and objections.h, these leave it unproven: a --kernel that matches nothing, one of
// --checks without a cell, an unknown family, a shape that targets nothing, a wrong EXPECTED_KERNELS, and no
// row that counts. Only `--checks reference` without a build needs no row, and contracts alone need a
// ledger's result. So does a named baseline that is empty or absent, has a refused file, or lacks results
// that it required.
#pragma once

#include "ontology/verdicts/gate_options.h"
#include "ontology/verdicts/report.h"

namespace kernelgraph::ontology {

// The ids of the kernels and contracts that are of the options' families.
absl::StatusOr<StringSet> SelectFamilies(const Declarations& declarations, const Evidence& evidence,
                                         const GateOptions& options);

// It is an error if a file that is needed cannot be read back.
absl::StatusOr<Report> Judge(const Declarations& declarations, const Evidence& evidence,
                             const GateOptions& options);

}  // namespace kernelgraph::ontology
