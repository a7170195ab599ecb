// A probe's receipt. docs/probes.md has the main fields, and these are the rest:
// - `environment` has `device`, `backend`, `driver`, `compiler` and `probe`.
// - A parity row has `details` (`finding`, `message`, `case`, `replay`), `phases_ms`, `limits` (with
//   `guard_pages`), and `parity` (`cos` and `maxdiff`, where defined). Where they apply it has `variants`,
//   `sanitized`, `why_unsanitized`, `lacks_sanitizer` and `huge_cases` (`case`, `tried`, `reason`).
// - A timing row's `case` is its variant and sizes. Its `timing` also has `overhead_us`, `samples`,
//   `stopped`, `buffer_bytes`, and with --bandwidth `copy_us`. On a shared GPU the row has
//   `foreign_gpu_procs`.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "kernels/manifest/manifest.h"
#include "kernels/probe/result.h"

namespace kernelgraph::kernels {

struct Probed {
  const Manifest& manifest;
  const ProbeResult& result;
};

// An `apr-kernel-receipt/v1` document with, for each probe, a parity row and a row for each timing.
// The row of a replay names no host, so that no gate counts it.
// A probe that is unsupported has no rows.
std::string WriteReceipt(std::span<const Probed> probes, std::string_view build_sha, std::string_view host);

inline std::string WriteReceipt(const Manifest& manifest, const ProbeResult& result,
                                std::string_view build_sha, std::string_view host) {
  const Probed probed{manifest, result};
  return WriteReceipt({&probed, 1}, build_sha, host);
}

// It ends in a digest, which keeps a later run from replacing this one's evidence.
std::string ReceiptFileName(std::string_view kernel, std::string_view host, std::string_view receipt);

// A shell command that shows the finding again.
std::string ReplayCommand(const Manifest& manifest, const ProbeResult& result, const Finding& finding);

}  // namespace kernelgraph::kernels
