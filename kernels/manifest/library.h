// A manifest's `library`: a built file, and those beside it that it links to.
//
// Those are found by their sonames. No receipt is reused for another build if the library links to any other
// but the C, C++, OpenMP and CUDA runtimes and libraries, or if it has others beside it and its run path does
// not start with $ORIGIN. Where the host's loader would find a file that differs from the copy beside it, the
// probe cannot run. Where it finds none, as on a worker without the build folder, that copy is what is
// proven.
//
// A library that cannot be loaded is an error. An abort() or exit() during a call is a `crash`. A launch that
// fails in silence, as for want of code for the device, shows as `unwritten`.
#pragma once

#include "base/yaml.h"
#include "kernels/manifest/manifest.h"

namespace kernelgraph::kernels {

struct LibraryCode {
  Code code;
  bool uses_cuda = false;
};

// Adds the files to `manifest`, and marks it if the library links to more than those and a toolchain's.
absl::StatusOr<LibraryCode> ReadLibrary(const YamlNode& name, const FetchFile& fetch, Manifest& manifest);

struct SharedObject {
  std::string soname;               // may be empty
  std::vector<std::string> needed;  // the libraries that it links to
  std::string run_path;             // where it seeks those: folders, with `:` between
  bool has_cuda_code = false;
  bool creates_context = false;      // of CUDA's
  bool spells_outside_path = false;  // see outside_sources.h
};

// Of a 64-bit ELF file, whose bytes libelf may change. The error gives the cause alone.
absl::StatusOr<SharedObject> ParseSharedObject(std::string bytes);

// Whether it is one of the runtimes that this program has loaded itself, before any user's library.
bool IsCxxRuntime(std::string_view soname);

}  // namespace kernelgraph::kernels
