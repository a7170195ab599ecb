#include "kernels/manifest/outside_sources.h"

#include <re2/re2.h>

namespace kernelgraph::kernels {

bool SpellsOutsidePath(std::string_view bytes) {
  // Only a script has paths without quotes. Elsewhere such a one is in a comment, or is a division.
  static const RE2 quoted(R"((?:^|[\x00"'])(~?/[\w.-]{2,}/[\w./+-]*|~/[\w./+-]+))", RE2::Latin1);
  static const RE2 bare(R"([\s"'=<]((?:~|\$HOME|/[\w.-]{2,})/[\w./+-]*))", RE2::Latin1);
  // An assertion has the path of its source.
  static const RE2 harmless(
      R"(^/(bin|dev|etc|lib|proc|run|sys|usr)/|\.(c|cc|cpp|cxx|cu|cuh|h|hh|hpp|inl|rs)$)", RE2::Latin1);
  const RE2& pattern = bytes.starts_with("#!") ? bare : quoted;
  re2::StringPiece rest(bytes.data(), bytes.size());
  for (re2::StringPiece path; RE2::FindAndConsume(&rest, pattern, &path);) {
    if (!RE2::PartialMatch(path, harmless)) return true;
  }
  return false;
}

bool IsOfToolchain(const std::string& header) {
  // C++'s own have no ending.
  static const RE2 known(
      R"(\w+|(cuda|cub|thrust|nv|crt|cooperative_groups|hip|CL|sys|bits|linux|ext)/.*|)"
      R"((std\w+|assert|complex|ctype|errno|fenv|float|inttypes|limits|math|tgmath|signal|string|time|)"
      R"(unistd|fcntl|pthread|omp|malloc|alloca|\w*intrin|arm_\w+|opencl-c|)"
      R"(cuda\w*|cu(blas|rand|fft|sparse|solver|Complex)\w*|cooperative_groups|mma|math_\w+|sm_\w+|)"
      R"((device|vector|driver|builtin|host|library)_\w+)\.h)");
  return RE2::FullMatch(header, known);
}

bool IsOfFramework(const std::string& module) {
  static const RE2 known(
      "torch|triton|numpy|pytest|kernelgraph(_probe)?|packaging|typing(_extensions)?|__future__|abc|argparse|"
      "array|ast|atexit|base64|bisect|builtins|cmath|collections|concurrent|contextlib|contextvars|copy|csv|"
      "ctypes|dataclasses|datetime|decimal|enum|errno|fnmatch|fractions|functools|gc|glob|gzip|hashlib|heapq|"
      "importlib|inspect|io|itertools|json|logging|math|mmap|multiprocessing|numbers|operator|os|pathlib|"
      "pickle|pkgutil|platform|pprint|queue|random|re|runpy|shutil|signal|site|statistics|string|struct|"
      "subprocess|sys|sysconfig|tempfile|textwrap|threading|time|traceback|types|unittest|uuid|warnings|"
      "weakref|zlib");
  return RE2::FullMatch(module, known);
}

}  // namespace kernelgraph::kernels
