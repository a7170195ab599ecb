// A probe manifest, `NAME.probe.yaml`, read and checked. docs/probes.md describes the format.
//
// A Manifest is a plain value that holds every file it depends on, so a probe of it needs no
// checkout and runs exactly what its revision covers.
#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/yaml.h"
#include "kernels/backends/backends.h"
#include "kernels/backends/cuda/targets.h"
#include "kernels/manifest/expression.h"
#include "kernels/manifest/file_set.h"
#include "kernels/manifest/parameter.h"
#include "kernels/manifest/size_range.h"
#include "kernels/values/array.h"

namespace kernelgraph::kernels {

inline constexpr std::string_view kManifestSchema = "kernelgraph-probe/v1";
inline constexpr std::string_view kManifestSuffix = ".probe.yaml";
inline constexpr int64_t kDefaultMemoryLimitBytes = int64_t{2} << 30;

struct LaunchRule {
  // One to three axes, as many of each.
  std::vector<Expression> items;
  std::vector<Expression> group;
  Expression shared_bytes;
  std::vector<Expression> cluster;  // in groups, for as many axes; empty for none
  bool is_cooperative = false;
};

// What is compiled or loaded on devices of some architecture.
struct Code {
  std::string source;  // a path in Manifest::files
  std::vector<std::string> options;
  // Of a library: the paths of those beside it that it links to, each after all that it needs.
  std::vector<std::string> companions;
  std::string compiler;                    // empty for the back end's choice
  std::optional<CudaTarget> image_target;  // of PTX or a cubin
  bool creates_context = false;  // a library, in which it may launch what no event of ours waits for

  // False if it is made for other CUDA architectures alone.
  bool RunsOn(int architecture) const;
};

// A kernel for one back end.
struct Implementation {
  // By the least CUDA architecture that takes it: 90 for sm_90, and 0 for any. Never empty.
  std::map<int, Code> codes;
  std::string entry;
  // Its code is a built library, and `entry` a C function there, which does its own launching.
  bool is_library = false;
  LaunchRule launch;
  LibraryCalls calls;
  // Its one code then has the file that stands for it, or none if it is of an installed package.
  std::optional<PythonCallable> python;

  bool launches_itself() const { return is_library || python; }
  // For a DeviceInfo::architecture; null if all its codes need a later one.
  const Code* CodeFor(std::string_view architecture) const;
};

// A program and its arguments, run in the manifest's folder.
using CommandLine = std::vector<std::string>;

// The values of one variant, by name, in the manifest's order.
using Bindings = std::vector<std::pair<std::string, std::string>>;

using Implementations = std::map<Backend, Implementation>;

struct FixedCase {
  // What a case states for one parameter. Elements that are not listed take `rest`.
  struct Values {
    Array listed;
    Number rest = 0;
    std::map<size_t, Number> scattered;
  };

  Sizes sizes;
  // By the parameter's index. Expected values have the type that a reference would give them.
  std::map<size_t, Values> given;
  std::map<size_t, Values> expected;
};

struct TimingRule {
  std::vector<Sizes> sizes;    // those that are stated, and then their neighbours
  std::optional<Sizes> small;  // one of them, where none is stated
  bool cold_cache = false;
  Implementations baseline;  // perhaps for only some back ends, or none
  // If set, the baseline's paths are in these and not in Manifest::files. See baseline.h.
  std::optional<FileSet> baseline_files;
};

struct Manifest {
  std::string name;  // of its file, as given to ReadManifest()
  std::string kernel;
  // A SHA-256 over all that decides a probe's result.
  std::string revision;
  // Of the older manifest that is its timing baseline; otherwise empty. See baseline.h.
  std::string baseline_revision;
  std::string contract;  // "FILE#NAME" from the manifest's folder, or empty
  // It uses files of the host's that its revision does not cover.
  bool has_outside_sources = false;
  // The places of a draft that hold stand-ins. With any, it must not be probed.
  std::vector<Problem> todos;

  std::vector<std::string> hosts;
  std::vector<std::string> tags;
  std::vector<std::string> required_capabilities;
  std::vector<std::string> covers;  // kernel functions that it proves besides its entry points
  std::string safety_notes;
  int64_t min_work_items = 1;

  Implementations implementations;  // at least one
  // A path in `files`, or the command's text. Without one, every fixed case states what it expects,
  // and no other is run.
  std::optional<std::string> reference;
  CommandLine reference_command;  // empty for a reference in C, C++ or Python
  std::optional<PythonCallable> python_reference;
  CommandLine generator_command;                 // may be empty
  std::vector<std::string> folders_of_commands;  // in which their scripts find the project's modules
  std::vector<std::string> sanitizers;           // that `sanitize` names, of any of its back ends
  // Those on which it gets every sanitizer unasked: some variant may share memory, and it does not opt out.
  std::set<Backend> sanitized_backends;
  bool opts_out_of_sanitizers = false;
  std::vector<Parameter> parameters;
  std::vector<std::string> size_names;
  std::vector<SizeRange> size_ranges;
  std::vector<DerivedSize> derived;
  std::vector<Expression> where;
  Sizes allowed_sizes;                             // some that meet `where`, if there is one
  std::map<std::string, std::string> environment;  // of the kernel's process
  std::vector<FixedCase> cases;
  std::optional<TimingRule> timing;

  bool deterministic = false;
  absl::Duration deadline = absl::Seconds(10);            // of one launch
  int64_t memory_limit_bytes = kDefaultMemoryLimitBytes;  // of one case's buffers
  Problem sizes_place;                                    // for errors that no single size causes

  FileSet files;

  // With `variants`, the fields above describe the first, and the others follow here without files.
  Bindings bindings;
  std::vector<Manifest> other_variants;

  bool is_python() const { return implementations.begin()->second.python.has_value(); }
  size_t variant_count() const { return 1 + other_variants.size(); }
  // Its `files` may be empty.
  const Manifest& VariantAt(size_t index) const { return index == 0 ? *this : other_variants[index - 1]; }
  // "T=half BLOCK=256"; empty without `variants`.
  std::string variant_name() const;

  SizeNames names_of_sizes() const { return {size_names, derived}; }
  // Of the parameter of this name, or the first of such an entry; past the end if there is none.
  size_t IndexOf(std::string_view wanted) const;
  // As the manifest spells it; ToString() gives its text.
  Signature signature() const;
  // Those that a probe on the back end has to run under, whether they are named or not.
  std::vector<const Sanitizer*> SanitizersOn(Backend backend) const;
  bool Names(const Sanitizer& tool) const;
  bool HasBaseline(Backend backend) const { return timing && timing->baseline.contains(backend); }
  const FileSet& FilesOfBaseline() const {
    return timing && timing->baseline_files ? *timing->baseline_files : files;
  }
  // "rows=1 cols=33".
  std::string Describe(const Sizes& sizes, std::string_view separator = " ") const;
};

// An error that lists the TODOs of a draft, each with its line.
absl::Status CheckSettled(const Manifest& manifest);
// An InputError() if it has nothing for a back end that is asked for.
absl::Status CheckHasBackend(const Manifest& manifest, std::optional<Backend> backend);

// `code` is a source of the variant, and the result points into it and into `files`.
WrittenKernel WrittenKernelOf(const Manifest& variant, const Code& code, const FileSet& files);

// Reads a manifest from memory, and all its files through `fetch`. Any fault in them is an
// InputError(), which names the manifest as `name` and other files by their path from there.
absl::StatusOr<Manifest> ReadManifest(std::string_view name, std::string_view bytes, const FetchFile& fetch);

// Reads a manifest and its files from disk.
absl::StatusOr<Manifest> LoadManifest(const std::filesystem::path& path);

// A SHA-256 over a manifest's parsed content and its files. Comments, layout, quoting, the order of
// keys, `safety_notes`, `hosts` and `tags` do not enter it, nor how a text file was saved.
std::string RevisionOf(const YamlNode& manifest, const FileSet& files);

}  // namespace kernelgraph::kernels
