#include "kernels/probe/sanitizer.h"

#include <absl/synchronization/notification.h>
#include <re2/re2.h>

#include <algorithm>
#include <condition_variable>
#include <future>
#include <thread>

#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "kernels/capability/feature.h"
#include "kernels/manifest/shape.h"
#include "kernels/probe/huge_cases.h"
#include "kernels/probe/sanitizer_plan.h"

namespace kernelgraph::kernels {
namespace {

// The tools make a kernel tens to hundreds of times slower.
constexpr int kSanitizerSlowdown = 30;
// After the other cases, for a simulator that the kernel does not need.
constexpr absl::Duration kPatienceUnasked = absl::Seconds(10);
constexpr size_t kMaxSanitizerLogBytes = size_t{64} << 20;
// Of the probe's own cases: for a tool that is named, and where no cases can be made to measure.
constexpr size_t kCasesForNamedTool = 32;
constexpr size_t kCasesUnasked = 8;
// A simulator takes about a tenth of a second for a group, and 50 bytes for each byte of a buffer.
constexpr uint64_t kMostSimulatedGroups = 8;
constexpr uint64_t kMostSimulatedBytes = uint64_t{32} << 20;

// Spread evenly over the plan, with its largest. What the tools find seldom depends on values.
std::vector<Case> SpreadOver(const Manifest& manifest, std::span<const Case> cases, size_t count) {
  std::vector<Case> plain;
  std::ranges::copy_if(cases, std::back_inserter(plain),
                       [&](const Case& each) { return !each.IsAwkward() && !IsHuge(manifest, each.sizes); });
  if (plain.size() <= count) return plain;
  std::vector<Case> chosen(count);
  for (size_t i = 0; i < count; ++i) chosen[i] = plain[i * (plain.size() - 1) / (count - 1)];
  return chosen;
}

uint64_t BufferBytesOf(const Manifest& manifest, const Case& probe_case) {
  const std::vector<size_t> lengths =
      LengthsWithGapsAt(manifest, probe_case.sizes).value_or(std::vector<size_t>());
  uint64_t bytes = 0;
  for (size_t i = 0; i < lengths.size(); ++i) bytes += lengths[i] * SizeOf(manifest.parameters[i].element);
  return bytes;
}

absl::StatusOr<std::vector<Case>> CasesFor(const Sanitizer& tool, const KernelToSanitize& kernel,
                                           const WrittenKernel& written, const ProbeResult& result) {
  const Manifest& variant = kernel.bed.manifest;
  if (result.is_replay && !tool.is_simulator) return std::vector{kernel.planned[0]};
  std::vector<Case> cases;
  // A library or a Python function chooses its own launch.
  if (variant.reference && !kernel.bed.is_library) {
    KG_ASSIGN_OR_RETURN(cases, PlanSanitizerCases(variant, kernel.bed.launch, written.Words(), result.seed));
  }
  if (result.is_replay) {
    // Any other case may take a simulator hours, and cannot be one of its findings.
    const Case& replay = kernel.planned[0];
    const bool is_its_own = cases.empty() || std::ranges::count(cases, replay.sizes, &Case::sizes) > 0;
    cases.assign(is_its_own ? 1 : 0, replay);
  } else if (const bool takes_many = variant.Names(tool) && !tool.is_simulator; takes_many || cases.empty()) {
    std::ranges::copy(SpreadOver(variant, kernel.planned, takes_many ? kCasesForNamedTool : kCasesUnasked),
                      std::back_inserter(cases));
  }
  std::erase_if(cases, [&](const Case& each) {
    return IsHuge(variant, each.sizes) ||
           (tool.is_simulator && BufferBytesOf(variant, each) > kMostSimulatedBytes);
  });
  return cases;
}

// A child ends with the thread that started it. Here that thread does nothing else, so a request to stop ends
// the child even in the middle of a launch.
class StoppableChild {
 public:
  StoppableChild(const SandboxOptions& options, const std::stop_token& stop)
      : parent_([this, options](const std::stop_token& ended) { Keep(options, ended); }),
        on_stop_(stop, [this] { parent_.request_stop(); }) {}

  absl::StatusOr<std::unique_ptr<Sandbox>> Take() { return taken_.get(); }

 private:
  void Keep(const SandboxOptions& options, const std::stop_token& ended) {
    absl::StatusOr<std::unique_ptr<Sandbox>> sandbox = Sandbox::Start(options);
    // It has tied itself to this thread once it answers.
    if (const absl::Status up = sandbox.ok() ? (*sandbox)->Describe().status() : absl::OkStatus(); !up.ok())
      sandbox = up;
    started_.set_value(std::move(sandbox));
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait(lock, ended, [] { return false; });
  }

  std::promise<absl::StatusOr<std::unique_ptr<Sandbox>>> started_;
  std::future<absl::StatusOr<std::unique_ptr<Sandbox>>> taken_ = started_.get_future();
  std::jthread parent_;
  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace

// One tool's launches. It holds their arguments, since an oracle is for one thread.
class Sanitizing::ToolRun {
 public:
  using Outcome = absl::StatusOr<std::optional<Finding>>;

  ToolRun(const Sanitizer& tool, const KernelToSanitize& kernel)
      : tool_(tool),
        kernel_(kernel),
        written_(WrittenKernelOf(kernel.bed.manifest, kernel.code, kernel.manifest.files)) {}

  const Sanitizer& tool() const { return tool_; }

  absl::Status Start(const ProbeResult& result) {
    is_replay_ = result.is_replay;
    KG_ASSIGN_OR_RETURN(cases_, CasesFor(tool_, kernel_, written_, result));
    if (!tool_.is_simulator) return absl::OkStatus();
    for (const Case& probe_case : cases_) {
      KG_ASSIGN_OR_RETURN(staged_.emplace_back(), Stage(probe_case));
    }
    thread_ = std::jthread([this](const std::stop_token& stop) {
      try {
        outcome_ = Run(stop);
      } catch (const std::bad_alloc&) {
        outcome_ = absl::ResourceExhaustedError("this machine has too little memory");
      }
      ended_.Notify();
    });
    return absl::OkStatus();
  }

  Outcome Finish(absl::Duration patience) {
    if (thread_.joinable()) {
      if (!ended_.WaitForNotificationWithTimeout(patience)) thread_.request_stop();
      thread_.join();
      return outcome_;
    }
    kernel_.bed.device.Stop();
    return Run({});
  }

 private:
  absl::Duration deadline() const { return kSanitizerSlowdown * kernel_.bed.deadline; }

  absl::StatusOr<StageRequest> Stage(const Case& probe_case) const {
    KG_ASSIGN_OR_RETURN(const Inputs inputs, kernel_.bed.oracle.Draw(probe_case));
    return Staged(kernel_.bed.manifest, kernel_.bed.callee, probe_case, inputs);
  }

  absl::StatusOr<Geometry> GeometryOf(size_t index) const {
    return GeometryAt(kernel_.bed.manifest, kernel_.bed.launch, cases_[index].sizes);
  }

  Outcome Run(const std::stop_token& stop) const {
    if (cases_.empty() && !is_replay_) return absl::FailedPreconditionError("no case is small enough");
    const std::optional<std::string> for_few_groups =
        tool_.variable_for_few_groups != nullptr ? tool_.variable_for_few_groups(written_) : std::nullopt;
    std::map<std::vector<std::string>, std::vector<size_t>> by_variables;
    for (size_t index = 0; index < cases_.size(); ++index) {
      KG_ASSIGN_OR_RETURN(const Geometry geometry, GeometryOf(index));
      std::vector<std::string> variables = kernel_.options.more_variables;
      if (for_few_groups && geometry.Items() > kMostSimulatedGroups * geometry.ItemsInGroup())
        variables.push_back(*for_few_groups);
      by_variables[variables].push_back(index);
    }
    for (const auto& [variables, indices] : by_variables) {
      if (Outcome outcome = RunInOneChild(variables, indices, stop); !outcome.ok() || *outcome)
        return outcome;
    }
    return std::nullopt;
  }

  Outcome RunInOneChild(const std::vector<std::string>& variables, std::span<const size_t> indices,
                        const std::stop_token& stop,
                        const std::vector<std::string>& more_options = {}) const {
    SandboxOptions options = kernel_.options;
    options.scratch_folder /= tool_.name;
    KG_RETURN_IF_ERROR(MakeFolder(options.scratch_folder));
    const std::filesystem::path log_file = options.scratch_folder / "report";
    std::error_code ignored;
    remove(log_file, ignored);
    options.launcher = tool_.launcher(log_file);
    std::ranges::copy(more_options, std::back_inserter(options.launcher));
    options.more_variables = variables;
    if (tool_.is_simulator) options.device_index = 0;
    StoppableChild child(options, stop);
    KG_ASSIGN_OR_RETURN(const std::unique_ptr<Sandbox> device, child.Take());

    KG_RETURN_IF_ERROR(Load(*device));
    absl::Status launched;
    for (const size_t index : indices) {
      launched = Launch(*device, index);
      if (tool_.is_simulator) {
        Outcome outcome = Judge(ReadLog(log_file), launched, &cases_[index]);
        if (!outcome.ok() || *outcome || index == indices.back()) return outcome;
      }
      if (!launched.ok()) break;
    }
    device->Stop();
    const SanitizerLog log = ReadLog(log_file);
    if (more_options.empty() && !log.options_to_add.empty())
      return RunInOneChild(variables, indices, stop, log.options_to_add);
    return Judge(log, launched, nullptr);
  }

  absl::Status Load(Sandbox& device) const {
    LoadRequest load = kernel_.load;
    std::ranges::copy(tool_.compiler_options, std::back_inserter(load.source.options));
    KG_ASSIGN_OR_RETURN(const LoadReport report, device.Load(load));
    if (report.outcome == LoadReport::Outcome::kLoaded) return absl::OkStatus();
    std::string complaint = "no kernel came of it";
    RE2::PartialMatch(report.log, R"((?m)^(.*\berror\b.*)$)", &complaint);
    return FailedPrecondition("it cannot compile it: {}", complaint);
  }

  absl::Status Launch(Sandbox& device, size_t index) const {
    KG_ASSIGN_OR_RETURN(const Geometry geometry, GeometryOf(index));
    KG_ASSIGN_OR_RETURN(const StageRequest arguments,
                        staged_.empty() ? Stage(cases_[index]) : staged_[index]);
    KG_RETURN_IF_ERROR(device.Stage(arguments));
    RunRequest request{geometry, {Placement::Kind::kAtEnd}, 0, deadline()};
    for (uint64_t count = 1; request.configuration < count; ++request.configuration) {
      KG_ASSIGN_OR_RETURN(const RunReport report, device.Run(request));
      if (report.call.fault) return absl::Status(kCrashed, report.call.fault->message);
      count = report.call.configurations;
    }
    return absl::OkStatus();
  }

  SanitizerLog ReadLog(const std::filesystem::path& file) const {
    const absl::StatusOr<std::string> text = ReadFile(file, kMaxSanitizerLogBytes);
    return text.ok() ? tool_.read_log(*text, written_) : SanitizerLog{};
  }

  // `last` is the case that any report has to be of, if that is known.
  Outcome Judge(const SanitizerLog& log, const absl::Status& launched, const Case* last) const {
    if (log.accusation) {
      Finding finding{*log.accusation, fmt::format("{} reports: {}", tool_.name, log.first_report)};
      if (last == nullptr) return finding;
      finding.case_text = Describe(kernel_.bed.manifest, *last);
      finding.replay = ToReplay(kernel_.bed.manifest, *last);
      return finding;
    }
    if (launched.ok() && log.is_clean) return std::nullopt;
    std::string cause = IsKernelFault(launched) ? FindingFromFault(launched, deadline()).message
                        : launched.ok()         ? "it does not vouch for its run"
                                                : MessageOf(launched);
    // A simulator checks each access of the kernel's before it makes it.
    if (tool_.is_simulator && launched.code() == kCrashed) cause = "it crashed by a fault of its own";
    if (!log.is_clean && !log.first_report.empty()) cause += ": " + log.first_report;
    return absl::FailedPreconditionError(cause);
  }

  const Sanitizer& tool_;
  const KernelToSanitize& kernel_;
  const WrittenKernel written_;
  bool is_replay_ = false;
  std::vector<Case> cases_;
  std::vector<StageRequest> staged_;  // for the other thread
  Outcome outcome_;
  absl::Notification ended_;
  std::jthread thread_;
};

Sanitizing::Sanitizing(const KernelToSanitize& kernel) : kernel_(kernel) {}
Sanitizing::~Sanitizing() = default;

absl::StatusOr<std::unique_ptr<Sanitizing>> Sanitizing::Start(const KernelToSanitize& kernel,
                                                              const ProbeResult& result) {
  std::unique_ptr<Sanitizing> all(new Sanitizing(kernel));
  std::vector<const Sanitizer*> tools = kernel.manifest.SanitizersOn(result.backend);
  if (!tools.empty()) all->why_required_ = "the kernel may share memory within a group";
  // Guard bytes show no stray read, and the first tool of each back end does. A simulator also shows items
  // that race for global memory, which a CPU runs in turn.
  const auto& offered = SpecOf(result.backend).sanitizers;
  if (tools.empty() && !offered.empty() && !kernel.manifest.opts_out_of_sanitizers) {
    if (!result.device.guard_pages)
      all->why_required_ = "this device has no guard pages to show a stray read";
    if (!result.device.guard_pages || offered[0].is_simulator) tools.push_back(offered.data());
  }
  for (const Sanitizer* tool : tools) KG_RETURN_IF_ERROR(all->Add(*tool, result));
  return all;
}

absl::Status Sanitizing::Add(const Sanitizer& tool, const ProbeResult& result) {
  if (std::ranges::count(result.device.claims, tool.capability) == 0) {
    absent_ = &tool;
    return absl::OkStatus();
  }
  if (std::ranges::any_of(runs_, [&](const auto& run) { return &run->tool() == &tool; }))
    return absl::OkStatus();
  return runs_.emplace_back(std::make_unique<ToolRun>(tool, kernel_))->Start(result);
}

// Only its calls show what a Python function loads.
absl::Status Sanitizing::AddForPython(const ProbeResult& result) {
  const auto& offered = SpecOf(result.backend).sanitizers;
  if (!kernel_.manifest.is_python() || offered.empty() || kernel_.manifest.opts_out_of_sanitizers)
    return absl::OkStatus();
  KG_ASSIGN_OR_RETURN(const std::string library, kernel_.bed.device.LibraryWithKernels());
  if (library.empty()) return absl::OkStatus();
  why_required_ = fmt::format("the function loads {}, whose kernels may share memory", library);
  for (const Sanitizer& tool : offered) KG_RETURN_IF_ERROR(Add(tool, result));
  return absl::OkStatus();
}

absl::Status Sanitizing::Finish(ProbeResult& result) {
  KG_RETURN_IF_ERROR(AddForPython(result));
  const bool is_required = !why_required_.empty();
  if (absent_ != nullptr && is_required) {
    const FeatureCheck check = ChecksOf(result.backend, absent_->capability).at(0);
    result.why_unsanitized = fmt::format("{}, and {}; {}", why_required_, check.why, check.remedy);
    result.lacks_sanitizer = true;
  }
  for (const std::unique_ptr<ToolRun>& run : runs_) {
    const ToolRun::Outcome outcome = run->Finish(is_required ? absl::InfiniteDuration() : kPatienceUnasked);
    if (outcome.ok() && *outcome) {
      result.findings.push_back(**outcome);
      break;
    }
    if (!is_required) continue;
    const Sanitizer& tool = run->tool();
    if (outcome.ok()) {
      if (std::ranges::count(result.sanitized, tool.name) == 0) result.sanitized.emplace_back(tool.name);
      continue;
    }
    const std::string name = tool.name == tool.capability
                                 ? std::string(tool.name)
                                 : fmt::format("{}'s {}", tool.capability, tool.name);
    const std::string why =
        fmt::format("{} could not check the kernel: {}", name, MessageOf(outcome.status()));
    if (kernel_.manifest.Names(tool)) return absl::FailedPreconditionError(why);
    std::string line = AsUtf8(why);
    std::ranges::replace(line, '\n', ' ');
    if (!result.why_unsanitized)
      result.why_unsanitized = line + "; to do without it, state `sanitize: {none: REASON}`";
  }
  return absl::OkStatus();
}

}  // namespace kernelgraph::kernels
