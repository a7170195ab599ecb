// A tool such as nsys takes CUDA_INJECTION64_PATH for itself, and a script may set OPENCL_LAYERS. Our library
// is then never loaded and cannot say so, so this looks for such processes from outside.
#pragma once

#include <absl/synchronization/notification.h>

#include <filesystem>
#include <string>
#include <thread>
#include <vector>

namespace kernelgraph::kernels {

// How a driver is made to load our library.
struct Injection {
  std::string variable;
  std::filesystem::path library;
  std::string table_variable;
  std::filesystem::path table;
  std::string driver;  // how its file's name starts
};

// While it lasts, a thread looks at all descendants of this process ten times a second. It notes a gap in an
// injection's table if one has loaded the driver, and was started with that table but without the library.
class InjectionWatch {
 public:
  explicit InjectionWatch(std::vector<Injection> injections);
  InjectionWatch(const InjectionWatch&) = delete;
  ~InjectionWatch();

 private:
  absl::Notification stop_;
  std::thread thread_;
};

}  // namespace kernelgraph::kernels
