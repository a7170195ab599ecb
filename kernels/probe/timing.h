// How a kernel is timed. sampling.h says when to stop.
//
// Times come from the device's events. A sample has up to 64 launches, on CUDA in one captured graph; a
// library gets plain calls. A sample is a single launch under `cache: cold`, and for a kernel that reads and
// writes an integer buffer or has a workspace with `scratch: reset`.
//
// On CUDA a sample is queued behind a delay on the device, which keeps the host's share out, and an empty
// kernel is timed the same way for `overhead_us`. Work of less than a tenth of that counts as the tenth. On
// `cpu` the same is done for the cost of a call. The small size that is timed by default keeps its overhead.
//
// The launches of a sample share their values, so a timing that would pass is taken again in 16 pairs of
// single launches. If those are above the limit, the row has their times and stops with `time-budget`. The
// baseline's outputs are checked too, unless it is the kernel's own earlier revision.
//
// A library's work on any stream of the primary context is awaited and timed. On a driver for CUDA 12.4 the
// host does that waiting, so its delays are timed too. Work that a thread finishes after the call has
// returned is a finding.
#pragma once

#include "kernels/probe/probe.h"
#include "kernels/probe/trial.h"

namespace kernelgraph::kernels {

// Times the kernel at each of the manifest's timing sizes, and adds to the result's timings; or to
// its findings, if the kernel faults or its timed results are wrong. `baseline` is the launch of what is
// loaded in that slot, or null. A baseline that does either is an error.
absl::Status MeasureTimings(const TestBed& bed, const LaunchRule* baseline, const ProbeOptions& options,
                            ProbeResult& result);

}  // namespace kernelgraph::kernels
