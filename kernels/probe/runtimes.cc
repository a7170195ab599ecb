#include "kernels/probe/runtimes.h"

#include <dlfcn.h>
#include <re2/re2.h>
#include <sys/auxv.h>

#include <map>

#include "base/child_process.h"
#include "base/shared_library.h"
#include "base/status.h"
#include "kernels/manifest/library.h"

namespace kernelgraph::kernels {
namespace {

// As ldd gives it, by asking the loader. None of the library's code runs.
std::string ListDependencies(const std::filesystem::path& library) {
  Dl_info loader{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the system tells the address as a number.
  if (dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &loader) == 0) return "";
  return OutputOf({loader.dli_fname, library}, std::vector<std::string>{"LD_TRACE_LOADED_OBJECTS=1"})
      .value_or("");
}

bool IsOurs(const std::string& soname, const std::string& path) {
  const absl::StatusOr<SharedLibrary> ours = SharedLibrary::Open({soname});
  std::error_code ignored;
  return ours.ok() && equivalent(ours->path(), path, ignored);
}

}  // namespace

bool LacksNewerRuntime(const absl::Status& status) {
  return RE2::PartialMatch(MessageOf(status), R"(version .(GLIBCXX|CXXABI|GCC)_\S+ not found)");
}

std::vector<std::string> OwnRuntimesOf(const KernelSource& library, const std::filesystem::path& folder) {
  std::string listing = ListDependencies(folder / library.path);
  for (const std::string& companion : library.companions) listing += ListDependencies(folder / companion);
  std::map<std::string, std::string> by_soname;
  re2::StringPiece rest(listing);
  for (std::string soname, path; RE2::FindAndConsume(&rest, R"((\S+) => (/.*) \(0x)", &soname, &path);) {
    if (IsCxxRuntime(soname) && !IsOurs(soname, path)) by_soname.try_emplace(soname, path);
  }
  std::vector<std::string> paths;
  paths.reserve(by_soname.size());
  for (auto& [soname, path] : by_soname) paths.push_back(std::move(path));
  return paths;
}

}  // namespace kernelgraph::kernels
