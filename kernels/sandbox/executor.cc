#include "kernels/sandbox/executor.h"

#include <absl/status/statusor.h>

#include <algorithm>
#include <filesystem>
#include <initializer_list>
#include <string>

#include "base/status.h"
#include "base/strings.h"
#include "kernels/sandbox/fault_handler.h"
#include "kernels/sandbox/float_mode.h"
#include "kernels/values/random.h"

namespace kernelgraph::kernels {
namespace {

// A copy to or from a GPU costs some ten microseconds however short it is, and most cases are small.
// These move a small buffer and its guards in one.
// Reads parts of one span of a memory, which has to outlive it and stay as it is.
class SpanReader {
 public:
  static absl::StatusOr<SpanReader> Of(Memory& memory, size_t begin, size_t end);

  // As Memory::Read(), within the span.
  absl::Status Read(size_t offset, std::span<char> bytes) const;

 private:
  SpanReader(Memory& memory, size_t begin) : memory_(&memory), begin_(begin) {}

  Memory* memory_;
  size_t begin_;
  std::string copy_;  // empty if the span is large
};

// Up to this size, one more copy on the host is cheaper than one more transfer.
constexpr size_t kSmallSpanBytes = size_t{96} << 10;

// Writes each piece right after the one before.
absl::Status WriteInOrder(Memory& memory, size_t offset, std::initializer_list<std::string_view> pieces) {
  size_t total = 0;
  for (const std::string_view piece : pieces) total += piece.size();
  if (total <= kSmallSpanBytes) return memory.Write(offset, Join(pieces, ""));
  for (const std::string_view piece : pieces) {
    KG_RETURN_IF_ERROR(memory.Write(offset, piece));
    offset += piece.size();
  }
  return absl::OkStatus();
}

absl::StatusOr<SpanReader> SpanReader::Of(Memory& memory, size_t begin, size_t end) {
  SpanReader reader(memory, begin);
  if (end - begin > kSmallSpanBytes) return reader;
  reader.copy_.resize(end - begin);
  KG_RETURN_IF_ERROR(memory.Read(begin, reader.copy_));
  return reader;
}

absl::Status SpanReader::Read(size_t offset, std::span<char> bytes) const {
  if (copy_.empty()) return memory_->Read(offset, bytes);
  copy_.copy(bytes.data(), bytes.size(), offset - begin_);
  return absl::OkStatus();
}

using ArgumentKind = StagedArgument::Kind;

// Also the most alignment that a manifest can promise, or a device ask for.
constexpr size_t kGuardBytes = 4096;
// Copied to push a kernel's data out of the caches: with both ends, twice the largest in a GPU.
constexpr size_t kEvictionBytes = size_t{128} << 20;

// They differ by buffer and round, so that copying one guard over another shows, and reading one
// makes repeats disagree. Bit 6 is set so that, read as floats, they are too large to go unnoticed.
std::string_view GuardBytes(size_t argument, int round) {
  static const std::string bytes = [] {
    std::string drawn(2 * kGuardBytes, '\0');
    Random random(0);
    for (char& byte : drawn) byte = static_cast<char>(random.Bits() | 0x40);
    return drawn;
  }();
  return std::string_view(bytes).substr((2 * argument + round) * sizeof(double) % kGuardBytes, kGuardBytes);
}

size_t OffsetFor(const Placement& placement, size_t index, const StagedArgument& buffer,
                 const Memory& memory) {
  if (placement.kind == Placement::Kind::kAtStart) return 0;
  if (placement.kind == Placement::Kind::kAtEnd) {
    return (memory.size() - buffer.size_bytes()) / buffer.alignment_bytes * buffer.alignment_bytes;
  }
  const bool is_skewed = placement.kind == Placement::Kind::kSkewed && placement.skewed_argument == index;
  return kGuardBytes + (is_skewed ? buffer.alignment_bytes : 0);
}

struct Guard {
  size_t offset;
  std::string_view bytes;
};

// Before and after the buffer; one that would lie on unmapped pages is cut short.
std::array<Guard, 2> GuardsOf(const Argument& buffer, std::string_view bytes) {
  const size_t before = std::min(buffer.offset, bytes.size());
  const size_t end = buffer.offset + buffer.size_bytes;
  return {{{buffer.offset - before, bytes.substr(0, before)},
           {end, bytes.substr(0, buffer.memory->size() - end)}}};
}

std::string Poisoned(const StagedArgument& buffer, int round) {
  std::string bytes = buffer.poison[round];
  bytes.reserve(buffer.size_bytes());
  while (!bytes.empty() && bytes.size() < buffer.size_bytes())
    bytes.append(bytes, 0, buffer.size_bytes() - bytes.size());
  bytes.resize(buffer.size_bytes());
  return bytes;
}

// Gives the first that does not hold the filler, and sets all to zero.
std::optional<size_t> ClearGaps(const StagedArgument& buffer, int round, std::string& content) {
  std::optional<size_t> changed;
  const size_t size = buffer.element_bytes;
  for (size_t i = 0; i < buffer.gaps.size(); ++i) {
    if (buffer.gaps[i] == 0) continue;
    if (!changed && content.compare(i * size, size, buffer.gap_filler[round]) != 0) changed = i;
    content.replace(i * size, size, size, '\0');
  }
  return changed;
}

std::optional<size_t> FirstChange(std::string_view before, std::string_view after) {
  if (before == after) return std::nullopt;
  return std::ranges::mismatch(before, after).in1 - before.begin();
}

absl::Duration AlarmFor(const Launch& launch, absl::Duration deadline) {
  return launch.CallsHostCode() ? deadline : absl::InfiniteDuration();
}

// Compilers search the working folder whatever their options say, so only another working folder
// keeps two versions of a header apart.
absl::StatusOr<LoadedKernel> LoadInFolder(Device& device, const LoadRequest& request) {
  if (request.folder.empty()) return device.Load(request.source);
  std::error_code error;
  const std::filesystem::path usual = std::filesystem::current_path(error);
  if (!error) std::filesystem::current_path(request.folder, error);
  if (error) return absl::ErrnoToStatus(error.value(), "chdir");
  absl::StatusOr<LoadedKernel> loaded = device.Load(request.source);
  std::filesystem::current_path(usual, error);
  if (error) return absl::ErrnoToStatus(error.value(), "chdir");
  return loaded;
}

}  // namespace

absl::StatusOr<DeviceInfo> Executor::Serve(DescribeRequest /*request*/) { return device_->info(); }

absl::StatusOr<LoadReport> Executor::Serve(const LoadRequest& request) {
  timed_launches_ = {};
  const FloatMode mode;
  KG_ASSIGN_OR_RETURN(LoadedKernel loaded, LoadInFolder(*device_, request));
  // One that is linked with -ffast-math may set the flags as it is loaded.
  if (request.source.is_library) changed_float_mode_ = mode.Restore();
  was_called_[static_cast<size_t>(request.slot)] = false;
  return (kernels_[static_cast<size_t>(request.slot)] = std::move(loaded)).report;
}

absl::StatusOr<std::monostate> Executor::Serve(StageRequest request) {
  timed_launches_ = {};
  last_outputs_.clear();
  WatchForFaults({});
  staged_ = std::move(request.arguments);
  memories_.resize(staged_.size());
  for (size_t i = 0; i < staged_.size(); ++i) {
    const size_t bytes = staged_[i].size_bytes() + 3 * kGuardBytes;
    if (!staged_[i].IsBuffer() || (memories_[i] != nullptr && memories_[i]->size() >= bytes)) continue;
    placed_.clear();
    KG_RETURN_IF_ERROR(Reserve(memories_[i], bytes));
  }
  return std::monostate();
}

absl::StatusOr<RunReport> Executor::Serve(const RunRequest& request) {
  timed_launches_ = {};
  KG_RETURN_IF_ERROR(Place(request.placement, request.round, request.follows));
  KG_ASSIGN_OR_RETURN(guarded_launch_, Bind(Slot::kKernel, request.geometry, request.deadline));
  CallReport call;
  {
    const Alarm alarm(AlarmFor(*guarded_launch_, request.deadline));
    const FloatMode mode;
    const Placement::Kind kind = request.placement.kind;
    KG_ASSIGN_OR_RETURN(call,
                        guarded_launch_->RunGuarded({request.round, kind == Placement::Kind::kAtStart,
                                                     kind == Placement::Kind::kAtEnd, request.configuration},
                                                    request.deadline));
    if (guarded_launch_->CallsHostCode()) changed_float_mode_ |= mode.Restore();
  }
  guarded_launch_.reset();
  if (call.fault) return RunReport{.call = std::move(call)};
  KG_RETURN_IF_ERROR(TakeResult(Slot::kKernel));
  RunReport report{.changed_float_mode = std::exchange(changed_float_mode_, false),
                   .outputs = std::vector<std::string>(staged_.size()),
                   .call = std::move(call)};
  for (size_t i = 0; i < staged_.size(); ++i) {
    if (staged_[i].IsBuffer()) KG_RETURN_IF_ERROR(Inspect(i, request.round, report));
  }
  if (!request.reports_outputs || report.outputs == last_outputs_) {
    report.outputs.clear();
  } else {
    last_outputs_ = report.outputs;
  }
  return report;
}

absl::StatusOr<SampleReport> Executor::Serve(const SampleRequest& request) {
  if (!timed_launches_[0] && !timed_launches_[1]) KG_RETURN_IF_ERROR(Place({}, 0));
  const auto slot = static_cast<size_t>(request.slot);
  if (timed_launches_[slot] == nullptr) {
    KG_ASSIGN_OR_RETURN(timed_launches_[slot], Bind(request.slot, request.geometry, request.deadline));
  }
  Launch& launch = *timed_launches_[slot];
  const int together = request.one_by_one ? 1 : request.repeats;
  SampleReport report;
  for (int done = 0; done < request.repeats; done += together) {
    if (!request.of_nothing) KG_RETURN_IF_ERROR(Refill(request.slot, request.values));
    if (request.cold_cache) KG_RETURN_IF_ERROR(Serve(CopyRequest{kEvictionBytes}).status());
    const Alarm alarm(request.of_nothing ? absl::InfiniteDuration() : AlarmFor(launch, request.deadline));
    KG_ASSIGN_OR_RETURN(const absl::Duration time, request.of_nothing
                                                       ? launch.TimeNothing(together)
                                                       : launch.Time(together, request.deadline));
    report.time += time;
  }
  KG_RETURN_IF_ERROR(TakeResult(request.slot));
  if (request.values == SampleRequest::Values::kNew) return report;
  report.outputs.resize(staged_.size());
  for (size_t i = 0; i < staged_.size(); ++i) {
    if (staged_[i].kind != ArgumentKind::kOutput) continue;
    report.outputs[i].resize(placed_[i].size_bytes);
    KG_RETURN_IF_ERROR(placed_[i].memory->Read(placed_[i].offset, report.outputs[i]));
  }
  return report;
}

absl::StatusOr<std::unique_ptr<Launch>> Executor::Bind(Slot slot, const Geometry& geometry,
                                                       absl::Duration deadline) {
  const LoadedKernel& loaded = kernels_[static_cast<size_t>(slot)];
  if (!std::exchange(was_called_[static_cast<size_t>(slot)], true) && loaded.setup) {
    const Alarm alarm(deadline);
    const FloatMode mode;
    loaded.setup();
    changed_float_mode_ |= mode.Restore();
  }
  std::vector<Argument> passed;
  for (size_t i = 0; i < staged_.size(); ++i) {
    if (staged_[i].route == StagedArgument::Route::kPassed) passed.push_back(placed_[i]);
  }
  return loaded.kernel(passed, geometry);
}

absl::Status Executor::TakeResult(Slot slot) {
  const LoadedKernel& loaded = kernels_[static_cast<size_t>(slot)];
  if (!loaded.result) return absl::OkStatus();
  KG_ASSIGN_OR_RETURN(const std::string bytes, loaded.result());
  for (size_t i = 0; i < staged_.size(); ++i) {
    if (staged_[i].route == StagedArgument::Route::kReturned)
      return placed_[i].memory->Write(placed_[i].offset, bytes);
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> Executor::Serve(TeardownRequest request) {
  const auto slot = static_cast<size_t>(request.slot);
  if (!was_called_[slot] || !kernels_[slot].teardown) return false;
  const Alarm alarm(request.deadline);
  kernels_[slot].teardown();
  return true;
}

absl::Status Executor::Refill(Slot slot, SampleRequest::Values values) {
  using Values = SampleRequest::Values;
  const bool other_leads = values == Values::kNew ? mixtures_.UpTo(1) == 0 : values == Values::kOther;
  for (size_t i = 0; i < staged_.size(); ++i) {
    const StagedArgument& staged = staged_[i];
    if (!staged.IsBuffer() || (staged.IsReadOnly() && staged.other_bytes.empty())) continue;
    std::string_view head = staged.bytes;
    std::string_view tail = staged.other_bytes.empty() ? staged.bytes : staged.other_bytes;
    if (other_leads) std::swap(head, tail);
    // Cut at another place each time, so that no kernel can have seen these values.
    const size_t cut = values == Values::kNew && staged.is_mixable && !head.empty()
                           ? mixtures_.UpTo(staged.length) * staged.element_bytes
                           : head.size();
    KG_RETURN_IF_ERROR(placed_[i].memory->Write(placed_[i].offset, head.substr(0, cut)));
    KG_RETURN_IF_ERROR(placed_[i].memory->Write(placed_[i].offset + cut, tail.substr(cut)));
    if (values == Values::kNew || staged.kind != ArgumentKind::kOutput || !staged.bytes.empty()) continue;
    // Or a launch that does nothing could pass with the results of another. A plain baseline often adds into
    // an output that its caller has cleared.
    if (slot == Slot::kBaseline) {
      KG_RETURN_IF_ERROR(placed_[i].memory->Write(placed_[i].offset, std::string(staged.size_bytes(), '\0')));
    } else if (values == Values::kStaged) {
      KG_RETURN_IF_ERROR(placed_[i].memory->Write(placed_[i].offset, Poisoned(staged, 0)));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<absl::Duration> Executor::Serve(CopyRequest request) {
  for (std::unique_ptr<Memory>& end : copy_ends_) {
    if (end != nullptr && end->size() >= request.bytes) continue;
    KG_RETURN_IF_ERROR(Reserve(end, request.bytes));
    // Pages that were never written may all be one page of zeros.
    KG_RETURN_IF_ERROR(end->Write(0, std::string(request.bytes, 'x')));
  }
  return device_->Copy(*copy_ends_[0], *copy_ends_[1], request.bytes);
}

absl::Status Executor::Reserve(std::unique_ptr<Memory>& memory, size_t bytes) {
  if (memory != nullptr && memory->size() >= bytes) return absl::OkStatus();
  memory.reset();
  KG_ASSIGN_OR_RETURN(memory, device_->Allocate(bytes));
  return absl::OkStatus();
}

std::string_view Executor::ContentOf(size_t index, int round, std::string& room) const {
  const StagedArgument& staged = staged_[index];
  if (!staged.bytes.empty() && staged.gaps.empty()) return staged.bytes;
  room = staged.bytes.empty() ? Poisoned(staged, round) : staged.bytes;
  const auto set = [&](size_t element, std::string_view bytes) {
    room.replace(element * staged.element_bytes, bytes.size(), bytes);
  };
  for (size_t i = 0; i < staged.gaps.size(); ++i) {
    if (staged.gaps[i] != 0) set(i, staged.gap_filler[round]);
  }
  for (size_t i = 0; i < staged.targets.size(); ++i) {
    const Argument& target = placed_[staged.targets[i]];
    const uint64_t address = target.memory->address() + target.offset;
    set(i, {reinterpret_cast<const char*>(&address), sizeof(address)});
  }
  return room;
}

absl::Status Executor::Place(const Placement& placement, int round, bool follows) {
  const std::vector<Argument> last = std::exchange(placed_, std::vector<Argument>(staged_.size()));
  for (size_t i = 0; i < staged_.size(); ++i) {
    const size_t own = staged_[i].kind == ArgumentKind::kAlias ? staged_[i].targets[0] : i;
    const StagedArgument& staged = staged_[own];
    Argument& argument = placed_[i];
    argument.size_bytes = staged.size_bytes();
    if (staged.kind == ArgumentKind::kScalar) argument.scalar = staged.bytes;
    argument.form = &staged_[i].form;
    argument.poison = staged.poison[round];
    argument.is_null = staged.kind == ArgumentKind::kNull;
    if (!staged.IsBuffer()) continue;
    argument.memory = memories_[own].get();
    argument.offset = OffsetFor(placement, own, staged, *argument.memory);
  }
  std::vector<WatchedBuffer> watched;
  for (size_t i = 0; i < staged_.size(); ++i) {
    const StagedArgument& staged = staged_[i];
    if (!staged.IsBuffer()) continue;
    const Argument& argument = placed_[i];
    Memory& memory = *argument.memory;
    const auto [before, after] = GuardsOf(argument, GuardBytes(i, round));
    std::string room;
    const std::string_view content = ContentOf(i, round, room);
    // A workspace of another size may have another layout, and so needs its fill.
    if (follows && staged.carries_over && i < last.size() && last[i].offset == argument.offset &&
        (staged.bytes.empty() || last[i].size_bytes == argument.size_bytes)) {
      const size_t kept = std::min(last[i].size_bytes, argument.size_bytes);
      KG_RETURN_IF_ERROR(memory.Write(before.offset, before.bytes));
      KG_RETURN_IF_ERROR(WriteInOrder(memory, argument.offset + kept, {content.substr(kept), after.bytes}));
    } else {
      KG_RETURN_IF_ERROR(WriteInOrder(memory, before.offset, {before.bytes, content, after.bytes}));
    }
    if (const auto* host = dynamic_cast<const HostMemory*>(&memory)) {
      watched.push_back({i, host, argument.offset, staged.element_bytes});
    }
  }
  WatchForFaults(std::move(watched));
  return absl::OkStatus();
}

absl::Status Executor::Inspect(size_t index, int round, RunReport& report) {
  const StagedArgument& staged = staged_[index];
  const Argument& buffer = placed_[index];
  const auto element_bytes = static_cast<int64_t>(staged.element_bytes);
  const std::array<Guard, 2> guards = GuardsOf(buffer, GuardBytes(index, round));
  KG_ASSIGN_OR_RETURN(const SpanReader reader, SpanReader::Of(*buffer.memory, guards[0].offset,
                                                              guards[1].offset + guards[1].bytes.size()));
  for (const Guard& guard : guards) {
    read_back_.resize(guard.bytes.size());
    KG_RETURN_IF_ERROR(reader.Read(guard.offset, read_back_));
    if (const std::optional<size_t> at = FirstChange(guard.bytes, read_back_)) {
      const auto distance = static_cast<int64_t>(guard.offset + *at - buffer.offset);
      report.overruns.push_back(
          {index, (distance < 0 ? distance - element_bytes + 1 : distance) / element_bytes});
    }
  }
  if (staged.kind == ArgumentKind::kScratch && staged.gaps.empty()) return absl::OkStatus();
  std::string& content = staged.kind == ArgumentKind::kOutput ? report.outputs[index] : read_back_;
  content.resize(buffer.size_bytes);
  KG_RETURN_IF_ERROR(reader.Read(buffer.offset, content));
  std::string room;
  if (!staged.IsReadOnly()) {
    if (const std::optional<size_t> at = ClearGaps(staged, round, content))
      report.changed_gaps.push_back({index, static_cast<int64_t>(*at)});
  } else if (const std::optional<size_t> at = FirstChange(ContentOf(index, round, room), content)) {
    report.modified_inputs.push_back({index, static_cast<int64_t>(*at) / element_bytes});
  }
  return absl::OkStatus();
}

}  // namespace kernelgraph::kernels
