#include "kernels/backends/python/python_device.h"

#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <map>

#include "base/status.h"
#include "base/strings.h"
#include "kernels/backends/cuda/nvml.h"
#include "kernels/backends/python/python_process.h"
#include "kernels/values/array.h"

namespace kernelgraph::kernels {
namespace {

// The sandbox gives up at five minutes, and at two past a launch's deadline.
constexpr absl::Duration kImportTimeout = absl::Seconds(280);
// Any call may compile, for sizes or an alignment that none had before.
constexpr absl::Duration kCompileSlack = absl::Seconds(110);
// The interpreter gives up by itself at the deadline, but only between two programs.
constexpr int kInterpreterPatience = 3;

// Python keeps a copy of it between unmapped pages, which on a GPU have 2 MiB.
class SharedMemory : public Memory {
 public:
  static absl::StatusOr<std::unique_ptr<Memory>> Create(size_t least_bytes, int64_t number) {
    const size_t size = std::bit_ceil(std::max(least_bytes, size_t{2} << 20));
    std::unique_ptr<SharedMemory> memory(new SharedMemory(size, number));
    if (memory->file_ < 0 || ftruncate(memory->file_, static_cast<off_t>(size)) != 0)
      return Error(absl::StatusCode::kResourceExhausted, "cannot allocate {}", Counted(size, "byte"));
    memory->data_ = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, memory->file_, 0);
    if (memory->data_ == MAP_FAILED) return absl::ErrnoToStatus(errno, "mmap");
    return memory;
  }
  SharedMemory(const SharedMemory&) = delete;
  ~SharedMemory() override {
    if (data_ != MAP_FAILED) munmap(data_, size_);
    close(file_);
  }

  size_t size() const override { return size_; }
  absl::Status Write(size_t offset, std::string_view bytes) override {
    std::ranges::copy(bytes, static_cast<char*>(data_) + offset);
    return absl::OkStatus();
  }
  absl::Status Read(size_t offset, std::span<char> bytes) override {
    std::copy_n(static_cast<char*>(data_) + offset, bytes.size(), bytes.data());
    return absl::OkStatus();
  }

  void WriteTo(JsonWriter& json) const {
    json.Key("memory").Integer(number_).Key("file").String(fmt::format("/proc/{}/fd/{}", getpid(), file_));
  }

 private:
  SharedMemory(size_t size, int64_t number) : size_(size), number_(number) {}

  size_t size_;
  int64_t number_;
  int file_ = memfd_create("kernelgraph", MFD_CLOEXEC);
  void* data_ = MAP_FAILED;
};

template <typename Numbers>
void WriteIntegers(JsonWriter& json, std::string_view key, const Numbers& numbers) {
  json.Key(key).BeginArray();
  for (const auto number : numbers) json.Integer(static_cast<int64_t>(number));
  json.EndArray();
}

void WriteArgument(JsonWriter& json, const Argument& argument) {
  const ArgumentForm& form = *argument.form;
  json.BeginObject().Key("name").String(form.name).Key("type").String(NameOf(form.element));
  json.Key("passing").String(NameOf(form.passing)).Key("of").String(form.gradient_of);
  if (argument.memory != nullptr) {
    static_cast<const SharedMemory*>(argument.memory)->WriteTo(json);
    json.Key("offset")
        .Integer(static_cast<int64_t>(argument.offset))
        .Key("has_shape")
        .Boolean(form.has_shape);
    WriteIntegers(json, "shape", form.shape);
    WriteIntegers(json, "strides", form.strides);
    WriteIntegers(json, "poison", std::vector<uint8_t>(argument.poison.begin(), argument.poison.end()));
  } else if (argument.is_null) {
    json.Key("value").Raw("null");
  } else if (const Array value = Array::FromBytes(form.element, std::string(argument.scalar));
             IsFloat(form.element)) {
    // As text, since JSON does not tell 2.0 from 2.
    json.Key("value").String(fmt::format("{}", value.At(0)));
  } else if (form.element == ElementType::kBool) {
    json.Key("value").Boolean(value.At(0) != 0);
  } else {
    json.Key("value").Raw(fmt::format("{:.0f}", value.Exact(0)));
  }
  json.EndObject();
}

class PythonLaunch : public Launch {
 public:
  PythonLaunch(PythonProcess& process, int64_t function, bool is_interpreted,
               std::span<const Argument> arguments)
      : process_(process),
        function_(function),
        is_interpreted_(is_interpreted),
        arguments_(arguments.begin(), arguments.end()) {}

  absl::StatusOr<CallReport> RunGuarded(const CallOptions& options, absl::Duration deadline) override {
    KG_ASSIGN_OR_RETURN(const auto reply, Call(options, Mode::kGuarded, deadline));
    const JsonValue& root = reply->root();
    CallReport report{.fault = FaultIn(root)};
    if (root.Get("launched") == nullptr ||
        (root.Get("is_last") != nullptr && root.Get("is_last")->text() == "true"))
      return StatusOf(report.fault);
    report.configurations = static_cast<uint64_t>(root.Get("configurations")->number());
    report.configuration = root.Get("configuration")->text();
    for (const JsonValue& name : *root.Get("launched")) report.launched.emplace_back(name.text());
    return report;
  }

  absl::StatusOr<absl::Duration> Run(int repeats, absl::Duration deadline) override {
    return Repeat(Mode::kTimed, repeats, deadline);
  }
  absl::StatusOr<absl::Duration> TimeNothing(int repeats) override {
    return Repeat(Mode::kOfNothing, repeats, absl::ZeroDuration());
  }

 private:
  enum class Mode : uint8_t { kGuarded, kTimed, kOfNothing };

  static std::optional<Finding> FaultIn(const JsonValue& reply) {
    if (reply.Get("finding") == nullptr) return std::nullopt;
    return Finding{ParseFindingKind(reply.Get("finding")->text()).value_or(FindingKind::kCrash),
                   std::string(reply.Get("message")->text())};
  }

  static absl::Status StatusOf(const std::optional<Finding>& fault) {
    if (!fault) return absl::InternalError("Python's reply says nothing");
    return {fault->kind == FindingKind::kOutOfBounds ? kTouchedUnmappedPage : kCrashed, fault->message};
  }

  absl::StatusOr<absl::Duration> Repeat(Mode mode, int repeats, absl::Duration deadline) {
    absl::Duration time;
    for (int i = 0; i < repeats; ++i) {
      KG_ASSIGN_OR_RETURN(const auto reply, Call({}, mode, deadline));
      if (reply->root().Get("seconds") == nullptr) return StatusOf(FaultIn(reply->root()));
      time += absl::Seconds(reply->root().Get("seconds")->number());
    }
    return time;
  }

  absl::StatusOr<std::unique_ptr<JsonDocument>> Call(const CallOptions& options, Mode mode,
                                                     absl::Duration deadline) {
    JsonWriter json;
    json.BeginObject().Key("function").Integer(function_).Key("round").Integer(options.round);
    json.Key("edge").String(options.is_at_start ? "start" : options.is_at_end ? "end" : "");
    json.Key("configuration").Integer(static_cast<int64_t>(options.configuration));
    json.Key("is_timed")
        .Boolean(mode != Mode::kGuarded)
        .Key("is_of_nothing")
        .Boolean(mode == Mode::kOfNothing);
    json.Key("deadline").Number(absl::ToDoubleSeconds(deadline)).Key("arguments").BeginArray();
    for (const Argument& argument : arguments_) WriteArgument(json, argument);
    return process_.Ask(json.EndArray().EndObject().Finish(),
                        is_interpreted_ ? std::min(kInterpreterPatience * deadline + absl::Seconds(5),
                                                   deadline + kCompileSlack)
                                        : deadline + kCompileSlack);
  }

  PythonProcess& process_;
  int64_t function_;
  bool is_interpreted_;
  std::vector<Argument> arguments_;
};

class PythonDevice : public Device {
 public:
  PythonDevice(PythonDeviceOptions options, DeviceInfo info)
      : Device(std::move(info)), options_(std::move(options)) {}

  absl::StatusOr<LoadedKernel> Load(const KernelSource& source) override {
    // An older version, which is loaded from another folder, has modules of the same names.
    std::error_code ignored;
    std::unique_ptr<PythonProcess>& process = processes_[std::filesystem::current_path(ignored)];
    if (process == nullptr) {
      KG_ASSIGN_OR_RETURN(process, PythonProcess::Start(options_));
    }
    JsonWriter json;
    source.python->WriteTo(json.BeginObject().Key("load"));
    const auto reply = process->Ask(json.EndObject().Finish(), kImportTimeout);
    if (!reply.ok())
      return FailedPrecondition("{} cannot be loaded: {}", source.python->ToString(),
                                MessageOf(reply.status()));
    const JsonValue& root = (*reply)->root();
    uuid_.clear();
    for (const JsonValue& byte : *root.Get("uuid"))
      uuid_ += static_cast<char>(static_cast<uint8_t>(byte.number()));
    return LoadedKernel{{.has_triton = root.Get("has_triton")->text() == "true"},
                        [&own = *process, function = static_cast<int64_t>(root.Get("function")->number()),
                         is_interpreted = options_.backend == "interpreter"](
                            std::span<const Argument> arguments, const Geometry& /*geometry*/) {
                          return std::make_unique<PythonLaunch>(own, function, is_interpreted, arguments);
                        }};
  }

  absl::StatusOr<std::unique_ptr<Memory>> Allocate(size_t least_bytes) override {
    return SharedMemory::Create(least_bytes, ++memories_);
  }

  absl::StatusOr<absl::Duration> Copy(Memory& /*from*/, Memory& /*to*/, size_t /*bytes*/) override {
    return absl::FailedPreconditionError(
        "a Python kernel is timed neither with a cold cache nor against a copy");
  }

  int OtherProcesses() override { return uuid_.empty() ? 0 : CountOtherProcesses(uuid_); }

  absl::StatusOr<std::string> LibraryWithKernels() override {
    std::error_code ignored;
    const auto kernels = processes_.find(std::filesystem::current_path(ignored));
    if (kernels == processes_.end()) return "";
    KG_ASSIGN_OR_RETURN(const auto reply, kernels->second->Ask(R"({"libraries": true})", kImportTimeout));
    return std::string(reply->root().Get("library")->text());
  }

  void End() override { processes_.clear(); }

 private:
  PythonDeviceOptions options_;
  std::map<std::filesystem::path, std::unique_ptr<PythonProcess>> processes_;  // by working folder
  std::string uuid_;
  int64_t memories_ = 0;
};

}  // namespace

std::unique_ptr<Device> OpenPythonDevice(PythonDeviceOptions options, DeviceInfo info) {
  return std::make_unique<PythonDevice>(std::move(options), std::move(info));
}

}  // namespace kernelgraph::kernels
