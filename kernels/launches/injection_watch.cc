#include "kernels/launches/injection_watch.h"

#include <fmt/format.h>

#include <csignal>

#include "base/proc_files.h"
#include "kernels/launches/table_file.h"

namespace kernelgraph::kernels {

namespace {

bool Evades(const std::filesystem::path& process, const std::vector<std::string>& variables,
            const Injection& injection) {
  const auto loads_library = [&](std::string_view variable) {
    return variable.starts_with(injection.variable + '=') &&
           variable.find(injection.library.native()) != std::string_view::npos;
  };
  return std::ranges::count(variables, injection.table_variable + '=' + injection.table.native()) > 0 &&
         std::ranges::none_of(variables, loads_library) &&
         TextOfProcFile(process / "maps").find('/' + injection.driver) != std::string::npos;
}

}  // namespace

InjectionWatch::InjectionWatch(std::vector<Injection> injections) {
  // Signals are for the thread that waits for the command.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  thread_ = std::thread([this, open = std::move(injections)]() mutable {
    // Starting the driver alone takes longer.
    while (!open.empty() && !stop_.WaitForNotificationWithTimeout(absl::Milliseconds(100))) {
      for (const std::filesystem::path& process : FoldersOfDescendants()) {
        const std::vector<std::string> variables = WordsOfProcFile(process / "environ");
        std::erase_if(open, [&](const Injection& injection) {
          if (!Evades(process, variables, injection)) return false;
          NoteGap(injection.table,
                  fmt::format("a process had its own {}, as under a profiler", injection.variable));
          return true;
        });
      }
    }
  });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

InjectionWatch::~InjectionWatch() {
  stop_.Notify();
  thread_.join();
}

}  // namespace kernelgraph::kernels
