#include "kernels/probe/sanitizer.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/files.h"
#include "base/status.h"
#include "base/strings.h"
#include "kernels/cuda/toolkit.h"
#include "kernels/manifest/shape.h"
#include "kernels/probe/huge_cases.h"

namespace kernelgraph::kernels {
namespace {

// The tools make a kernel tens to hundreds of times slower.
constexpr size_t kSanitizedCases = 32;
constexpr int kSanitizerSlowdown = 30;
constexpr size_t kMaxSanitizerLogBytes = size_t{64} << 20;
constexpr size_t kShownReportLines = 6;

// Spread evenly over the plan, with its largest. What the tools find seldom depends on values.
std::vector<Case> CasesToSanitize(const Manifest& manifest, std::span<const Case> cases) {
  std::vector<Case> plain;
  std::ranges::copy_if(cases, std::back_inserter(plain), [&](const Case& each) {
    return cases.size() == 1 || (!each.IsAwkward() && !IsHuge(manifest, each.sizes));
  });
  if (plain.size() <= kSanitizedCases) return plain;
  std::vector<Case> chosen(kSanitizedCases);
  for (size_t i = 0; i < chosen.size(); ++i) chosen[i] = plain[i * (plain.size() - 1) / (chosen.size() - 1)];
  return chosen;
}

absl::Status LaunchEach(const TestBed& bed, Sandbox& device, const LoadRequest& load,
                        std::span<const Case> cases) {
  if (cases.empty()) return absl::FailedPreconditionError("no case is small enough");
  KG_ASSIGN_OR_RETURN(const LoadReport report, device.Load(load));
  if (report.outcome != LoadReport::Outcome::kLoaded)
    return absl::InternalError("the kernel compiled only once");
  for (const Case& probe_case : cases) {
    KG_ASSIGN_OR_RETURN(const Geometry geometry, GeometryAt(bed.manifest, bed.launch, probe_case.sizes));
    KG_ASSIGN_OR_RETURN(const Inputs inputs, bed.oracle.Draw(probe_case));
    KG_RETURN_IF_ERROR(device.Stage(Staged(bed.manifest, bed.callee, inputs, probe_case.draw)));
    KG_RETURN_IF_ERROR(
        device.Run({geometry, {Placement::Kind::kAtEnd}, 0, kSanitizerSlowdown * bed.deadline}).status());
  }
  return absl::OkStatus();
}

// The first report of a log, without the marks that start each line.
std::string FirstReport(std::string_view log) {
  std::vector<std::string_view> lines;
  for (std::string_view line : Split(log, '\n')) {
    line = Trim(line.substr(std::min(line.find_first_not_of('='), line.size())));
    if ((line.empty() && !lines.empty()) || lines.size() == kShownReportLines) break;
    if (!line.empty() && line != "COMPUTE-SANITIZER") lines.push_back(line);
  }
  return Join(lines, "\n");
}

// The tools count their own troubles among the errors, and those are no fault of the kernel's.
bool AccusesKernel(const std::string& log) {
  return RE2::PartialMatch(log,
                           R"(=== (Invalid __\w+__ |Out-of-range |Misaligned |Stack overflow|Barrier error|)"
                           R"((Error|Warning): (Race reported|(\([\w ]+\) )?Potential \w+ hazard)))");
}

}  // namespace

absl::StatusOr<std::optional<Finding>> Sanitize(const std::string& tool, const TestBed& bed, LoadRequest load,
                                                SandboxOptions options, std::span<const Case> cases) {
  const std::filesystem::path log_file = options.scratch_folder / (tool + ".report");
  std::error_code ignored;
  remove(log_file, ignored);
  // The back end asks the driver some questions whose answer is an error.
  options.launcher = {FindComputeSanitizer().value_or("compute-sanitizer"),
                      "--tool",
                      tool,
                      "--log-file",
                      log_file,
                      "--report-api-errors",
                      "no",
                      "--show-backtrace",
                      "no",
                      "--print-limit",
                      "10"};
  load.source.options.emplace_back("-lineinfo");
  KG_ASSIGN_OR_RETURN(const std::unique_ptr<Sandbox> device, Sandbox::Start(std::move(options)));
  const absl::Status launched = LaunchEach(bed, *device, load, CasesToSanitize(bed.manifest, cases));
  device->Stop();

  const std::string log = ReadFile(log_file, kMaxSanitizerLogBytes).value_or("");
  if (AccusesKernel(log)) {
    return Finding{tool == "memcheck" ? FindingKind::kOutOfBounds : FindingKind::kRace,
                   fmt::format("{} reports: {}", tool, FirstReport(log))};
  }
  if (launched.ok() && RE2::PartialMatch(log, R"(ERROR SUMMARY: 0 errors|RACECHECK SUMMARY: 0 hazards)") &&
      !RE2::PartialMatch(log, "=== (Internal Sanitizer )?Error")) {
    return std::nullopt;
  }
  const std::string cause = IsKernelFault(launched)
                                ? FindingFromFault(launched, kSanitizerSlowdown * bed.deadline).message
                            : launched.ok() ? "its report has no clean summary"
                                            : MessageOf(launched);
  return Error(absl::StatusCode::kFailedPrecondition,
               "compute-sanitizer's {} could not check the kernel: {}\n{}", tool, cause, FirstReport(log));
}

}  // namespace kernelgraph::kernels
