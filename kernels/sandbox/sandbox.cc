#include "kernels/sandbox/sandbox.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/channel.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/wire.h"
#include "kernels/backends/backends.h"
#include "kernels/backends/shared/stopwatch.h"
#include "kernels/sandbox/messages.h"

namespace kernelgraph::kernels {
namespace {

// For opening a device, compiling, and moving buffers.
constexpr absl::Duration kSetUpTimeout = absl::Minutes(5);
// The child keeps a launch's deadline itself. This is for a driver that hangs, or compiles late.
constexpr absl::Duration kLaunchSlack = absl::Minutes(2);
// For a library's first call where no driver compiles for it. A call that never ends costs this much.
constexpr absl::Duration kFirstCallSlackOnHost = absl::Minutes(1);
// For a launcher to write its report.
constexpr absl::Duration kLauncherPatience = absl::Seconds(30);
// In a reply, beside a case's outputs.
constexpr int64_t kMaxLogBytes = int64_t{64} << 20;

// More than a compiler writes for one kernel.
constexpr uintmax_t kLeastRoomBytes = uintmax_t{16} << 20;

bool IsFull(const std::filesystem::path& folder) {
  std::error_code error;
  const std::filesystem::space_info disk = space(folder, error);
  // Some file systems tell no size.
  return !error && disk.capacity > 0 && disk.available < kLeastRoomBytes;
}

absl::Status OverwrittenReply() {
  return absl::Status(kCrashed, "the memory of the probe's child was overwritten");
}

}  // namespace

absl::StatusOr<std::unique_ptr<Sandbox>> Sandbox::Start(SandboxOptions options) {
  // The child has another working folder. A cache that cannot be written is no cache.
  std::error_code error;
  options.cache_folder = absolute(options.cache_folder, error);
  create_directories(options.cache_folder, error);
  if (access(options.cache_folder.c_str(), W_OK) != 0 || IsFull(options.cache_folder))
    options.cache_folder.clear();
  std::unique_ptr<Sandbox> sandbox(new Sandbox(std::move(options)));
  KG_RETURN_IF_ERROR(sandbox->Spawn());
  return sandbox;
}

Sandbox::~Sandbox() { Stop(); }

absl::Status Sandbox::Spawn() {
  for (auto& [slot, first] : first_calls_) first.is_done = false;
  KG_ASSIGN_OR_RETURN(
      child_,
      ConfinedChild::Start(options_, {options_.target, std::to_string(options_.device_index),
                                      std::to_string(options_.memory_bytes()), options_.cache_folder}));
  return absl::OkStatus();
}

int Sandbox::Stop() {
  if (child_ == nullptr) return 0;
  const int outcome = child_->Stop(options_.launcher.empty() ? absl::ZeroDuration() : kLauncherPatience);
  end_of_log_ = child_->EndOfLog();
  child_.reset();
  return outcome;
}

template <typename Message>
absl::StatusOr<typename Message::Reply> Sandbox::Call(const Message& request, absl::Duration timeout) {
  if (child_ == nullptr) return absl::InternalError("the probe's child has ended");
  // If this fails the child is gone, and what it said last is still to be read.
  SendFrame(child_->channel(), Request(Message{}).index(), wire::Encode(request));
  const absl::StatusOr<Frame> frame =
      ReceiveFrame(child_->channel(), timeout, options_.case_bytes + kMaxLogBytes);
  if (frame.ok() && frame->tag == static_cast<uint64_t>(absl::StatusCode::kOk)) {
    if (auto reply = wire::Decode<typename Message::Reply>(frame->body)) return *std::move(reply);
  }
  const int outcome = Stop();
  if (!frame.ok()) return frame.status().code() == kRanPastDeadline ? frame.status() : ExplainDeath(outcome);
  if (frame->tag == kSignalTag) {
    const std::optional<SignalReport> report = wire::Decode<SignalReport>(frame->body);
    return report ? ExplainSignal(*report) : OverwrittenReply();
  }
  if (frame->tag == 0 || frame->tag > static_cast<uint64_t>(absl::StatusCode::kUnauthenticated))
    return OverwrittenReply();
  const auto code = static_cast<absl::StatusCode>(frame->tag);
  // Python has said why it ended only in the log.
  return absl::Status(code, frame->body.starts_with("Python ") ? frame->body + end_of_log_ : frame->body);
}

template <typename Message>
absl::StatusOr<typename Message::Reply> Sandbox::CallWithoutLaunch(const Message& request) {
  auto reply = Call(request, kSetUpTimeout);
  if (!IsKernelFault(reply.status())) return reply;
  return Error(absl::StatusCode::kInternal, "the {} child failed outside a launch: {}", options_.target,
               MessageOf(reply.status()));
}

template <typename Message>
absl::StatusOr<typename Message::Reply> Sandbox::CallWithLaunch(Message request, Slot slot) {
  FirstCall& first = first_calls_[slot];
  const bool is_first = !std::exchange(first.is_done, true);
  if (is_first) request.deadline += first.slack;
  const Stopwatch stopwatch;
  auto reply = Call(request, request.deadline + kLaunchSlack);
  // Later children go by what the first needed, or each case that hangs would cost the whole slack.
  constexpr int kLeeway = 4;
  if (is_first && reply.ok()) first.slack = std::min(first.slack, kLeeway * stopwatch.Elapsed());
  if (is_first && reply.status().code() == kRanPastDeadline) first.slack = absl::ZeroDuration();
  return reply;
}

absl::Status Sandbox::ExplainSignal(const SignalReport& report) const {
  if (report.near_buffer && report.where.argument < staged_.size()) {
    const StagedShape& buffer = staged_[report.where.argument];
    return Error(kTouchedUnmappedPage, "touched {}[{}], but `{}` has {}", buffer.name, report.where.element,
                 buffer.name, Counted(buffer.length, "element"));
  }
  if (report.lacks_instruction) {
    return FailedPrecondition(
        "this processor lacks a vector instruction that the code uses; name its set under `requires`, as in "
        "[avx512], or build the code for this processor");
  }
  if (report.signal == SIGILL) return absl::Status(kCrashed, "ran an illegal instruction");
  if (report.signal == SIGBUS || report.code == SI_KERNEL) {
    return absl::Status(kCrashed, "an access was misaligned, or to an impossible address");
  }
  return absl::Status(kCrashed, "touched memory far from any buffer");
}

absl::Status Sandbox::ExplainDeath(int outcome) const {
  const int signal = WIFSIGNALED(outcome) ? WTERMSIG(outcome) : 0;
  // Only these come from an instruction. A kill is the system's.
  if (signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE || signal == SIGTRAP) {
    return absl::Status(kCrashed, HowItEnded(outcome));
  }
  // An abort or an exit is a driver's, unless there is a wrapper, whose checks end in those.
  const bool has_wrapper =
      std::ranges::any_of(loaded_, [](const LoadRequest& load) { return load.source.is_library; });
  if (has_wrapper && (signal == 0 || signal == SIGABRT))
    return absl::Status(kCrashed, HowItEnded(outcome) + end_of_log_);
  return Error(absl::StatusCode::kInternal, "the {} child {}{}", options_.target, HowItEnded(outcome),
               end_of_log_);
}

absl::StatusOr<DeviceInfo> Sandbox::Describe() {
  KG_ASSIGN_OR_RETURN(DeviceInfo info, CallWithoutLaunch(DescribeRequest{}));
  info.environment.backend = options_.target;
  info.environment.probe = kProbeVersion;
  return info;
}

absl::StatusOr<LoadReport> Sandbox::Load(const LoadRequest& request) {
  // The kernel's baseline goes with it.
  std::erase_if(loaded_, [&](const LoadRequest& load) { return load.slot >= request.slot; });
  KG_RETURN_IF_ERROR(Restart());
  loaded_.push_back(request);
  const std::optional<Backend> backend = ParseBackend(options_.target);
  const absl::Duration slack =
      backend && SpecOf(*backend).has_streams ? kSetUpTimeout : kFirstCallSlackOnHost;
  first_calls_[request.slot] = {request.source.is_library ? slack : absl::ZeroDuration()};
  KG_ASSIGN_OR_RETURN(LoadReport report, CallWithoutLaunch(request));
  // A compiler that cannot write its files says only that the source does not compile.
  for (const std::filesystem::path& folder : {options_.scratch_folder, options_.cache_folder}) {
    if (report.outcome == LoadReport::Outcome::kCompileError && IsFull(folder))
      return Error(kDeviceIsUnusable, "the disk of {} is too full to compile on", folder.string());
  }
  return report;
}

absl::Status Sandbox::Restart() {
  if (child_ != nullptr) return absl::OkStatus();
  KG_RETURN_IF_ERROR(Spawn());
  for (const LoadRequest& load : loaded_) {
    KG_ASSIGN_OR_RETURN(const LoadReport report, CallWithoutLaunch(load));
    if (report.outcome != LoadReport::Outcome::kLoaded)
      return absl::InternalError("the kernel compiled only once");
  }
  return absl::OkStatus();
}

absl::Status Sandbox::Stage(const StageRequest& request) {
  KG_RETURN_IF_ERROR(Restart());
  staged_.clear();
  has_outputs_ = false;
  for (const StagedArgument& argument : request.arguments) {
    const bool is_output = argument.kind == StagedArgument::Kind::kOutput;
    staged_.push_back({argument.name, argument.length, is_output ? argument.size_bytes() : 0});
  }
  return CallWithoutLaunch(request).status();
}

bool Sandbox::OutputsFit(const std::vector<std::string>& outputs) const {
  return std::ranges::equal(outputs, staged_, {}, &std::string::size, &StagedShape::output_bytes);
}

absl::StatusOr<RunReport> Sandbox::Run(const RunRequest& request) {
  KG_ASSIGN_OR_RETURN(RunReport report, CallWithLaunch(request, Slot::kKernel));
  if (report.call.fault) return RunReport{.call = std::move(report.call)};
  const auto is_staged = [&](const Damage& damage) { return damage.argument < staged_.size(); };
  const bool outputs_fit =
      (report.outputs.empty() && (has_outputs_ || !request.reports_outputs)) || OutputsFit(report.outputs);
  if (!outputs_fit || !std::ranges::all_of(report.overruns, is_staged) ||
      !std::ranges::all_of(report.modified_inputs, is_staged) ||
      !std::ranges::all_of(report.changed_gaps, is_staged)) {
    Stop();
    return OverwrittenReply();
  }
  has_outputs_ |= request.reports_outputs;
  return report;
}

absl::StatusOr<SampleReport> Sandbox::Sample(const SampleRequest& request) {
  KG_ASSIGN_OR_RETURN(SampleReport report, CallWithLaunch(request, request.slot));
  if (request.values == SampleRequest::Values::kNew || OutputsFit(report.outputs)) return report;
  Stop();
  return OverwrittenReply();
}

absl::StatusOr<bool> Sandbox::TearDown(Slot slot, absl::Duration deadline) {
  return child_ == nullptr ? false : Call(TeardownRequest{slot, deadline}, deadline + kLaunchSlack);
}

void Sandbox::Preload(std::span<const std::string> libraries) {
  Stop();
  options_.preloaded.insert(options_.preloaded.end(), libraries.begin(), libraries.end());
}

absl::StatusOr<int> Sandbox::OtherProcesses() {
  KG_RETURN_IF_ERROR(Restart());
  return CallWithoutLaunch(OtherProcessesRequest{});
}

absl::StatusOr<std::string> Sandbox::LibraryWithKernels() {
  KG_RETURN_IF_ERROR(Restart());
  return CallWithoutLaunch(LibraryWithKernelsRequest{});
}

absl::StatusOr<absl::Duration> Sandbox::TimeCopy(uint64_t bytes) {
  return CallWithoutLaunch(CopyRequest{bytes});
}

}  // namespace kernelgraph::kernels
