// Oclgrind, which interprets an OpenCL kernel and watches each of its accesses.
//
// It takes no case of over 32 MiB, and of more than eight groups it runs the first and the last. Of a source
// that chooses its code by a device's macros, it checks the branch that its own compiler takes. Version 21.10
// lacks cl_khr_fp16 and sub-groups, and crashes on a vector that is put together from shorter ones. Its
// report of an uninitialized value only leaves a kernel unchecked if that has `shuffle`, `atomic_xchg`, or
// vectors of 3, 8 or 16.
//
// These reports are no findings:
// - Work items store the same value at one place.
// - A plain read gives the first guess for a later atomic_cmpxchg, or spares a later atomic_min or its like.
// - A kernel with atomics and a global fence orders its accesses to global memory by itself. Between groups,
//   a barrier with CLK_GLOBAL_MEM_FENCE counts as that fence. The text has to have that fence and then an
//   atomic after the one access, and an atomic before the other. Otherwise the kernel is unchecked.
// - An uninitialized value is copied into local memory, and no branch, address or global write depends on it.
#pragma once

#include "kernels/backends/shared/backend_spec.h"

namespace kernelgraph::kernels {

// The file that $KERNELGRAPH_OCLGRIND names, if that is set; else the first on PATH.
std::optional<std::filesystem::path> FindOclgrind();

// Whether it has started this probe's child. It is then the only device, and otherwise none.
bool IsUnderOclgrind();

// Macros to put before a source, for the built-in functions at which version 21.10 would give up.
std::string_view OclgrindPrelude();

Sanitizer Oclgrind();

}  // namespace kernelgraph::kernels
