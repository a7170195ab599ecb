// Receipts of schema apr-kernel-receipt/v1, in its three layouts (see docs/documents.md).
//
//   |                    | Layout 1        | Layout 2              | Layout 3                   |
//   | Rows               | rows            | receipts              | rows, with `kernel` on top |
//   | The file's build   | sha             | The first row's sha   | sha, or --assume-build     |
//   | Rows inherit       | No              | Yes                   | Yes                        |
//   | Cosine similarity  | parity.cos      | parity.cos_min        | oxide_vs_f64_cos           |
//   | Largest difference | parity.maxdiff  | parity.maxdiff_max    | oxide_vs_f64_maxdiff       |
//   | Microseconds       | timing.oxide_us | timing.oxide_us       | oxide_us                   |
//   | The baseline's     | timing.ptx_us   | timing.handptx_us     | builder_us                 |
//   | Registers          | register_budget | register_budget.oxide | register_budget            |
//
// A number is found under any layout's name, and if under several, the worst counts. In every layout, the
// environment, `revision`, `findings` and the doubts may stand at the top for all rows.
//
// Rarer fields of a row:
// - `kernel` may be `module::name`, and `sha` may be in any case of letters. `cc` is the compute capability.
// - The environment may stand in an object `environment`, and also has `probe`. `gpu` stands for `device`,
//   and `ptxas_version` for `compiler`. A `driver` may be "VERSION, DEVICE".
// - A producer fails a check by `"pass": false`, a `status` of "FAIL" or "error", `"parity": "FAIL"`, or
//   `findings`. On the row or the file, that fails all that was measured, unless a check or row takes the
//   blame.
// - `timing.baseline_revision` is the earlier revision that it was timed against. `authoring` is free text.
//
// Any field may be absent, and a number may stand for text. Bare NaN and Infinity are read, and never pass. A
// file is refused if it has another schema, names no build, or has a key twice in one object.
#pragma once

#include <absl/status/statusor.h>

#include <string_view>

#include "base/json.h"
#include "ontology/evidence/file.h"

namespace kernelgraph::ontology {

// `assumed_build` stands in if the file names no build; with neither, the file is rejected. The id
// is the name.
absl::StatusOr<EvidenceFile> ReadReceipts(const std::string& name, const JsonDocument& json,
                                          std::string_view assumed_build);

}  // namespace kernelgraph::ontology
