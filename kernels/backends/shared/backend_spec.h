// All that the rest of kernelgraph knows of one back end. backends.h has the table of them.
#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "kernels/backends/shared/device.h"
#include "kernels/backends/shared/feature_check.h"
#include "kernels/backends/shared/finding.h"

namespace kernelgraph::kernels {

// A kernel's source, as its manifest has it.
struct WrittenKernel {
  Signature parameters;
  std::string_view path;
  std::span<const std::string> options;
  std::map<std::string_view, std::string_view> files;  // the source and all that it includes, by path

  // The tokens of its options and files with a space after each, and no comments.
  std::string Words() const;
};

// What a sanitizer wrote of one run. It neither accuses nor is clean if it had troubles of its own, or
// did not finish.
struct SanitizerLog {
  std::optional<FindingKind> accusation;
  bool is_clean = false;
  std::string first_report;
  std::vector<std::string> options_to_add;  // with which another run may succeed
};

// A way to run a case under a tool that sees what changes no result, such as a race that did not strike.
struct Sanitizer {
  std::string_view name;        // in a manifest's `sanitize`
  std::string_view capability;  // that a host needs for it, which is the name of its program
  // The command that runs the probe's child, whose own command follows it.
  std::function<std::vector<std::string>(const std::filesystem::path& log)> launcher;
  std::vector<std::string> compiler_options;
  std::function<SanitizerLog(const std::string& log, const WrittenKernel& kernel)> read_log;

  // It interprets the kernel and leaves the device alone. So it can run beside the other cases, and can
  // afford only a few groups. Its log is complete after each launch.
  bool is_simulator = false;
  // The "NAME=value" with which it runs only the first and the last group, if the kernel allows that.
  std::optional<std::string> (*variable_for_few_groups)(const WrittenKernel& kernel) = nullptr;
};

struct BackendSpec {
  std::string_view name;   // in flags, settings and receipts: "opencl"
  std::string_view title;  // in messages: "OpenCL"
  // Whether a worker takes it unasked. One that every machine has would go on in place of a failed GPU.
  bool is_default = false;

  // In a manifest.
  std::string_view source_key;     // empty if it takes no sources
  std::string_view source_ending;  // ".cl"
  bool takes_launch = false;       // a source needs a `launch`
  bool takes_libraries = false;
  bool takes_python = false;
  // It is slow, repeats itself exactly and checks every access by itself. Its times mean nothing.
  bool is_simulator = false;
  bool takes_local_pointers = false;
  bool takes_tables = false;         // of pointers, in a source
  bool joins_groups = false;         // in a cluster or a cooperative launch
  bool takes_architectures = false;  // a setting may be a map from `sm_90` and the like
  // What `compiler` may name, if there is a choice. The first is the quickest, and compiles the checks.
  std::vector<std::string_view> compilers;
  // Turns the `<half, 4>` of an `entry` into the language's words. Null if that has no templates.
  std::string (*spell_template_arguments)(std::string arguments) = nullptr;

  // In a probe's child. See kDeviceIsUnusable for its errors.
  absl::StatusOr<std::unique_ptr<Device>> (*open)(size_t index,
                                                  const std::filesystem::path& cache_folder) = nullptr;
  // A device that only compiles, for an architecture. Null where compiling takes a real one.
  absl::StatusOr<std::unique_ptr<Device>> (*open_compiler)(
      std::string_view architecture, const std::filesystem::path& cache_folder) = nullptr;
  std::string_view kept_variables;  // a regular expression for the names of those that a child inherits
  std::vector<std::string> more_variables;  // "NAME=value"
  bool has_streams = false;                 // a library is given one, and is timed by its work on the device
  // Its compiler is installed apart from its driver, and Device::Load() tells by FailedPrecondition that
  // some of it is missing.
  bool has_separate_compiler = false;

  // A source has to keep subnormal floats if its device makes this claim, or none is needed, and if neither
  // its options nor its text match this regular expression.
  std::string_view subnormal_claim;
  std::string_view flushing_words;

  // Those of one capability are made in this order, up to the first that fails.
  std::vector<FeatureCheck> checks;
  // What other back ends say of a capability that only this one can have.
  std::string_view why_not_elsewhere;
  std::string_view remedy_elsewhere;
  // The capabilities that a source cannot do without. A wrong guess would turn away a kernel that works.
  std::set<std::string_view> (*needs_of)(const WrittenKernel& kernel) = nullptr;

  // All run unasked on a kernel in which `sharing_words` finds a sign of a barrier, or of memory that a group
  // shares. That is a regular expression, for a source and for its WrittenKernel::Words().
  std::vector<Sanitizer> sanitizers;
  std::string_view sharing_words;
};

}  // namespace kernelgraph::kernels
