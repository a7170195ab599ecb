#include "kernels/backends/opencl/opencl_device.h"

#include <algorithm>

#include "base/environment.h"
#include "base/strings.h"
#include "kernels/backends/opencl/api.h"
#include "kernels/backends/opencl/oclgrind.h"
#include "kernels/backends/opencl/program.h"
#include "kernels/backends/shared/host_memory.h"

namespace kernelgraph::kernels {
namespace {

struct OpenClSession {
  cl_device_id device = nullptr;
  Owned<cl_context> context;
  Owned<cl_command_queue> queue;
  bool is_cpu = false;
  bool is_simulated = IsUnderOclgrind();
};

// Memory of a device that cannot use the host's in place.
class OpenClMemory : public Memory {
 public:
  OpenClMemory(cl_command_queue queue, Owned<cl_mem> buffer, size_t size)
      : queue_(queue), buffer_(std::move(buffer)), size_(size) {}

  cl_mem buffer() const { return buffer_.get(); }
  size_t size() const override { return size_; }

  absl::Status Write(size_t offset, std::string_view bytes) override {
    if (bytes.empty()) return absl::OkStatus();
    KG_OPENCL(clEnqueueWriteBuffer, queue_, buffer(), CL_TRUE, offset, bytes.size(), bytes.data(), 0, nullptr,
              nullptr);
    return absl::OkStatus();
  }

  absl::Status Read(size_t offset, std::span<char> bytes) override {
    if (bytes.empty()) return absl::OkStatus();
    KG_OPENCL(clEnqueueReadBuffer, queue_, buffer(), CL_TRUE, offset, bytes.size(), bytes.data(), 0, nullptr,
              nullptr);
    return absl::OkStatus();
  }

 private:
  cl_command_queue queue_;
  Owned<cl_mem> buffer_;
  size_t size_;
};

// A buffer over part of `memory`. OpenCL has no empty one, so that gets a byte of its guard.
absl::StatusOr<Owned<cl_mem>> BufferOver(const OpenClSession& session, Memory& memory, size_t offset,
                                         size_t size) {
  const cl_buffer_region region{offset, std::max<size_t>(size, 1)};
  if (const auto* host = dynamic_cast<const HostMemory*>(&memory)) {
    return KG_OPENCL_CREATE(clCreateBuffer, session.context.get(), CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                            region.size, host->data() + offset);
  }
  return KG_OPENCL_CREATE(clCreateSubBuffer, static_cast<OpenClMemory&>(memory).buffer(), CL_MEM_READ_WRITE,
                          CL_BUFFER_CREATE_TYPE_REGION, &region);
}

class OpenClLaunch : public Launch {
 public:
  OpenClLaunch(const OpenClSession& session, cl_kernel kernel, const Geometry& geometry)
      : session_(session), kernel_(kernel), axes_(static_cast<cl_uint>(geometry.axes)) {
    for (size_t axis = 0; axis < geometry.axes; ++axis) {
      group_[axis] = geometry.group_size[axis];
      items_[axis] = geometry.groups[axis] * group_[axis];
    }
  }

  absl::Status Add(const Argument& argument) {
    arguments_.push_back(argument);
    buffers_.emplace_back();
    // What two buffers over one memory do is undefined, so arguments that alias share one.
    if (argument.memory == nullptr || FirstWith(argument.memory) + 1 < arguments_.size())
      return absl::OkStatus();
    KG_ASSIGN_OR_RETURN(buffers_.back(),
                        BufferOver(session_, *argument.memory, argument.offset, argument.size_bytes));
    if (!session_.is_simulated) return absl::OkStatus();
    // Oclgrind takes the host's memory for uninitialized until the whole buffer has been written.
    std::string bytes(std::max<size_t>(argument.size_bytes, 1), '\0');
    KG_RETURN_IF_ERROR(argument.memory->Read(argument.offset, bytes));
    KG_OPENCL(clEnqueueWriteBuffer, session_.queue.get(), buffers_.back().get(), CL_TRUE, 0, bytes.size(),
              bytes.data(), 0, nullptr, nullptr);
    return absl::OkStatus();
  }

  bool CallsHostCode() const override { return session_.is_simulated; }

  absl::StatusOr<absl::Duration> Run(int repeats, absl::Duration deadline) override {
    for (cl_uint i = 0; i < arguments_.size(); ++i) KG_RETURN_IF_ERROR(SetArgument(i));
    std::vector<Owned<cl_event>> events;
    for (int i = 0; i < repeats; ++i) {
      cl_event event = nullptr;
      KG_OPENCL(clEnqueueNDRangeKernel, session_.queue.get(), kernel_, axes_, nullptr, items_.data(),
                group_.data(), 0, nullptr, &event);
      events.emplace_back(event);
    }
    if (!session_.is_simulated) return AwaitCommands(session_.queue.get(), events, deadline, session_.is_cpu);
    // Oclgrind runs its queue within this call, and calls back only once an event is released.
    KG_OPENCL(clFlush, session_.queue.get());
    return absl::ZeroDuration();
  }

 private:
  size_t FirstWith(const Memory* memory) const {
    return std::ranges::find(arguments_, memory, &Argument::memory) - arguments_.begin();
  }

  absl::Status SetArgument(cl_uint index) const {
    const Argument& argument = arguments_[index];
    if (cl_mem buffer = buffers_[FirstWith(argument.memory)].get(); buffer != nullptr || argument.is_null) {
      KG_OPENCL(clSetKernelArg, kernel_, index, sizeof(cl_mem), &buffer);
    } else if (!argument.scalar.empty()) {
      KG_OPENCL(clSetKernelArg, kernel_, index, argument.scalar.size(), argument.scalar.data());
    } else {
      KG_OPENCL(clSetKernelArg, kernel_, index, std::max<size_t>(argument.size_bytes, 1), nullptr);
    }
    return absl::OkStatus();
  }

  const OpenClSession& session_;
  cl_kernel kernel_;
  cl_uint axes_;
  std::array<size_t, 3> items_{};
  std::array<size_t, 3> group_{};
  std::vector<Argument> arguments_;
  std::vector<Owned<cl_mem>> buffers_;  // null for what is not a buffer
};

Kernel KernelOfProgram(const OpenClSession& session, Owned<cl_kernel> owned) {
  return [&session, kernel = std::shared_ptr<_cl_kernel>(std::move(owned))](
             std::span<const Argument> arguments,
             const Geometry& geometry) -> absl::StatusOr<std::unique_ptr<Launch>> {
    auto launch = std::make_unique<OpenClLaunch>(session, kernel.get(), geometry);
    for (const Argument& argument : arguments) KG_RETURN_IF_ERROR(launch->Add(argument));
    return launch;
  };
}

class OpenClDevice : public Device {
 public:
  OpenClDevice(OpenClSession session, DeviceInfo info)
      : Device(std::move(info)), session_(std::move(session)) {}

  absl::StatusOr<LoadedKernel> Load(const KernelSource& source) override {
    KG_ASSIGN_OR_RETURN(BuiltOpenClKernel built,
                        BuildOpenClKernel(session_.context.get(), session_.device, source));
    LoadedKernel loaded{std::move(built.report)};
    if (built.kernel != nullptr) loaded.kernel = KernelOfProgram(session_, std::move(built.kernel));
    return loaded;
  }

  absl::StatusOr<std::unique_ptr<Memory>> Allocate(size_t least_bytes) override {
    if (info().guard_pages) return HostMemory::Map(least_bytes);
    KG_ASSIGN_OR_RETURN(Owned<cl_mem> buffer, KG_OPENCL_CREATE(clCreateBuffer, session_.context.get(),
                                                               CL_MEM_READ_WRITE, least_bytes, nullptr));
    return std::make_unique<OpenClMemory>(session_.queue.get(), std::move(buffer), least_bytes);
  }

  absl::StatusOr<absl::Duration> Copy(Memory& from, Memory& to, size_t bytes) override {
    KG_ASSIGN_OR_RETURN(const Owned<cl_mem> source, BufferOver(session_, from, 0, bytes));
    KG_ASSIGN_OR_RETURN(const Owned<cl_mem> target, BufferOver(session_, to, 0, bytes));
    cl_event event = nullptr;
    KG_OPENCL(clEnqueueCopyBuffer, session_.queue.get(), source.get(), target.get(), 0, 0, bytes, 0, nullptr,
              &event);
    const Owned<cl_event> owned(event);
    return AwaitCommands(session_.queue.get(), {&owned, 1}, absl::InfiniteDuration(), false);
  }

 private:
  OpenClSession session_;
};

std::vector<cl_device_id> ListOpenClDevices() {
  std::array<cl_platform_id, 16> platforms{};
  cl_uint platform_count = 0;
  if (OpenCl().clGetPlatformIDs(platforms.size(), platforms.data(), &platform_count) != CL_SUCCESS) return {};
  std::vector<cl_device_id> all;
  for (const cl_device_type type : {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_CPU}) {
    for (cl_platform_id platform :
         std::span(platforms).first(std::min<size_t>(platform_count, platforms.size()))) {
      // Where its ICD is registered, the simulator calls itself a GPU.
      const std::string name = KG_OPENCL_TEXT(clGetPlatformInfo, platform, CL_PLATFORM_NAME).value_or("");
      if ((name == "Oclgrind") != IsUnderOclgrind()) continue;
      std::array<cl_device_id, 64> devices{};
      cl_uint count = 0;
      if (OpenCl().clGetDeviceIDs(platform, type, devices.size(), devices.data(), &count) != CL_SUCCESS)
        continue;
      all.insert(all.end(), devices.begin(), devices.begin() + std::min<size_t>(count, devices.size()));
    }
  }
  return all;
}

// No query tells whether a driver keeps a copy of host memory that is off its alignment, so try it.
absl::StatusOr<bool> UsesHostMemoryInPlace(const OpenClSession& session) {
  // Only so does a buffer end where Oclgrind sees it end.
  if (session.is_simulated) return true;
  if (!session.is_cpu || EnvironmentVariable("KERNELGRAPH_OPENCL_BUFFERS") == "device") return false;
  KG_ASSIGN_OR_RETURN(const auto memory, HostMemory::Map(2));
  const absl::StatusOr<Owned<cl_mem>> buffer = BufferOver(session, *memory, 1, 1);
  if (!buffer.ok()) return false;
  const char mark = 'x';
  KG_OPENCL(clEnqueueWriteBuffer, session.queue.get(), buffer->get(), CL_TRUE, 0, 1, &mark, 0, nullptr,
            nullptr);
  char seen = 0;
  const bool written_through = std::exchange(memory->data()[1], 'y') == mark;
  KG_OPENCL(clEnqueueReadBuffer, session.queue.get(), buffer->get(), CL_TRUE, 0, 1, &seen, 0, nullptr,
            nullptr);
  return written_through && seen == 'y';
}

absl::StatusOr<std::vector<std::string>> ClaimsOf(cl_device_id device) {
  KG_ASSIGN_OR_RETURN(const std::string extensions,
                      KG_OPENCL_TEXT(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS));
  std::vector<std::string> claims = Words(extensions);
  cl_device_fp_config bits = 0;
  KG_OPENCL(clGetDeviceInfo, device, CL_DEVICE_SINGLE_FP_CONFIG, sizeof(bits), &bits, nullptr);
  if ((bits & CL_FP_DENORM) != 0) claims.emplace_back("CL_FP_DENORM");
  if ((bits & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0)
    claims.emplace_back("CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT");
  if (FindOclgrind()) claims.emplace_back("oclgrind");
  return claims;
}

absl::StatusOr<DeviceInfo> DescribeOpenCl(const OpenClSession& session) {
  DeviceInfo info;
  cl_platform_id platform = nullptr;
  KG_OPENCL(clGetDeviceInfo, session.device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr);
  KG_ASSIGN_OR_RETURN(const std::string name,
                      KG_OPENCL_TEXT(clGetDeviceInfo, session.device, CL_DEVICE_NAME));
  KG_ASSIGN_OR_RETURN(const std::string version,
                      KG_OPENCL_TEXT(clGetDeviceInfo, session.device, CL_DEVICE_VERSION));
  KG_ASSIGN_OR_RETURN(info.environment.driver,
                      KG_OPENCL_TEXT(clGetDeviceInfo, session.device, CL_DRIVER_VERSION));
  // The compiler is part of the platform.
  KG_ASSIGN_OR_RETURN(info.environment.compiler,
                      KG_OPENCL_TEXT(clGetPlatformInfo, platform, CL_PLATFORM_VERSION));
  KG_ASSIGN_OR_RETURN(info.guard_pages, UsesHostMemoryInPlace(session));
  KG_ASSIGN_OR_RETURN(info.claims, ClaimsOf(session.device));
  info.environment.device = Trim(name);
  info.architecture = version.substr(0, version.find(' ', sizeof("OpenCL")));
  return info;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Device>> OpenOpenClDevice(size_t index,
                                                         const std::filesystem::path& /*cache_folder*/) {
  KG_RETURN_IF_ERROR(LoadOpenCl());
  const std::vector<cl_device_id> devices = ListOpenClDevices();
  if (index >= devices.size()) {
    return Error(absl::StatusCode::kUnavailable, "the ICD loader lists {}",
                 Counted(devices.size(), "device"));
  }
  OpenClSession session{.device = devices[index]};
  cl_device_type type = 0;
  KG_OPENCL(clGetDeviceInfo, session.device, CL_DEVICE_TYPE, sizeof(type), &type, nullptr);
  session.is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0;
  KG_ASSIGN_OR_RETURN(session.context,
                      KG_OPENCL_CREATE(clCreateContext, nullptr, 1U, &session.device, nullptr, nullptr));
  KG_ASSIGN_OR_RETURN(session.queue, KG_OPENCL_CREATE(clCreateCommandQueue, session.context.get(),
                                                      session.device, CL_QUEUE_PROFILING_ENABLE));
  KG_ASSIGN_OR_RETURN(DeviceInfo info, DescribeOpenCl(session));
  return std::make_unique<OpenClDevice>(std::move(session), std::move(info));
}

}  // namespace kernelgraph::kernels
