#include "kernels/launches/injection_watch.h"

#include <fmt/format.h>

#include <csignal>

#include "base/proc_files.h"
#include "base/strings.h"
#include "kernels/launches/table_file.h"
#include "observers/launch_table.h"

namespace kernelgraph::kernels {

InjectionWatch::InjectionWatch(const std::filesystem::path& library, const std::filesystem::path& table) {
  const auto is_unobserved = [ours = fmt::format("{}={}", kInjectionVariable, library.string()),
                              observed = fmt::format("{}={}", observers::kCudaTableVariable, table.string())](
                                 const std::filesystem::path& process) {
    const std::string environment = TextOfProcFile(process / "environ");
    const std::vector<std::string_view> variables = Split(environment, '\0');
    return std::ranges::count(variables, observed) > 0 && std::ranges::count(variables, ours) == 0 &&
           TextOfProcFile(process / "maps").find("/libcuda.so") != std::string::npos;
  };
  // Signals are for the thread that waits for the command.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  thread_ = std::thread([this, is_unobserved, table] {
    // Starting the driver alone takes longer.
    while (!stop_.WaitForNotificationWithTimeout(absl::Milliseconds(100))) {
      if (std::ranges::any_of(FoldersOfDescendants(), is_unobserved))
        return NoteGap(table,
                       fmt::format("a process had its own {}, as under a profiler", kInjectionVariable));
    }
  });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

InjectionWatch::~InjectionWatch() {
  stop_.Notify();
  thread_.join();
}

}  // namespace kernelgraph::kernels
