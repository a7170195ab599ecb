// Tells result files by their content, and reads them.
//
// The time of a result is:
// - Google Benchmark: the median `real_time` of its repetitions, or else its aggregate. Benchmarks that share
//   a name become `BM_Copy (1 of 2)` and so on, in the order of registration; a pattern matches with or
//   without that ending.
// - pytest-benchmark: the median of its rounds.
// - nvbench: the mean of the cold launches on the GPU.
// - FlashInfer-Bench: `latency_ms`. The reference's latency is no baseline.
// - llama.cpp: `time_us` of `perf` rows. `test` rows speak to parity, and `support` rows only become
//   kg:Support facts. A row names its back end (CUDA0 is cuda), and counts only on a host of that back end,
//   if the host declares one. Text printed before a row is the reason why it failed.
//
// A pass is in doubt if its file was given for two hosts, or shows that tests were lost: pytest could not
// collect a module or was interrupted, Catch2 crashed, CTest has a test NAME_NOT_BUILT, or llama.cpp failed
// to allocate. So is a time of 0 or NaN, with unbounded noise, or from --benchmark_dry_run. A pass is also in
// doubt if the same file came with an earlier build and other sources, but for llama.cpp's tests, whose
// honest runs write the same bytes.
#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <string_view>

#include "ontology/formats/results/formats.h"

namespace kernelgraph::ontology {

// "JUnit XML, ... and llama.cpp's CSV".
std::string ResultFormatTitles();

// Absent if the file is of no format that we know, and an error if it is of one but broken.
absl::StatusOr<std::optional<ResultFile>> ReadResults(const ResultText& input);
// The same, for a caller that has not decoded or parsed it. Any other file is an error.
absl::StatusOr<ResultFile> ReadResults(std::string_view file, std::string_view bytes);

bool HasResultEnding(std::string_view path);
// Whether it is worth reading among unrelated files. One that was cut off, or is not valid text, still is.
bool LooksLikeResults(std::string_view bytes);

}  // namespace kernelgraph::ontology
