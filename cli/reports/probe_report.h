#pragma once

#include "kernels/manifest/manifest.h"
#include "kernels/probe/compile_check.h"
#include "kernels/probe/result.h"

namespace kernelgraph::cli {

// One probe for people: a line with its verdict, then each finding with its replay, and each timing.
void PrintProbe(const kernels::Manifest& manifest, const kernels::ProbeResult& result);

void PrintCompileCheck(const kernels::Manifest& manifest, const kernels::CompileCheck& check);

}  // namespace kernelgraph::cli
