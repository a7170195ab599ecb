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

bool MayOpenBesideSource(std::string_view constants, std::string_view symbols) {
  static const RE2 opens(
      R"(\x00(__)?(dl|f|fre|p)?open(at)?(64)?(_2)?\x00|basic_(filebuf|i?fstream)|\x00cuModuleLoad\x00)",
      RE2::Latin1);
  static const RE2 source(R"((?:^|\x00)(/[^\x00]+\.(?:c|cc|cpp|cxx|cu|cuh|h|hh|hpp|inl|rs))\x00)",
                          RE2::Latin1);
  if (!RE2::PartialMatch({symbols.data(), symbols.size()}, opens)) return false;
  re2::StringPiece rest(constants.data(), constants.size());
  for (re2::StringPiece path; RE2::FindAndConsume(&rest, source, &path);) {
    if (!path.starts_with("/usr/")) return true;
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
  constexpr std::string_view kKnown =
      " torch triton numpy pytest kernelgraph kernelgraph_probe packaging typing_extensions "
      // From sys.stdlib_module_names.
      "__future__ _thread abc argparse array ast asyncio atexit base64 bdb binascii bisect builtins bz2 "
      "cProfile calendar cmath cmd code codecs codeop collections colorsys compileall concurrent "
      "configparser contextlib contextvars copy copyreg crypt csv ctypes curses dataclasses datetime "
      "dbm decimal difflib dis distutils doctest email encodings enum errno faulthandler fcntl filecmp "
      "fileinput fnmatch fractions ftplib functools gc getopt getpass gettext glob graphlib grp gzip "
      "hashlib heapq hmac html http imaplib imghdr imp importlib inspect io ipaddress itertools json "
      "keyword linecache locale logging lzma mailbox marshal math mimetypes mmap modulefinder "
      "multiprocessing netrc numbers opcode operator optparse os pathlib pdb pickle pickletools pipes "
      "pkgutil platform plistlib poplib posix posixpath pprint profile pstats pty pwd py_compile pyclbr "
      "pydoc pyexpat queue quopri random re readline reprlib resource rlcompleter runpy sched secrets "
      "select selectors shelve shlex shutil signal site smtplib socket socketserver sqlite3 ssl stat "
      "statistics string stringprep struct subprocess symtable sys sysconfig syslog tabnanny tarfile "
      "tempfile termios textwrap threading time timeit tkinter token tokenize tomllib trace traceback "
      "tracemalloc tty types typing unicodedata unittest urllib uuid venv warnings wave weakref "
      "webbrowser wsgiref xml xmlrpc zipapp zipfile zipimport zlib zoneinfo ";
  return kKnown.find(' ' + module + ' ') != std::string_view::npos;
}

}  // namespace kernelgraph::kernels
