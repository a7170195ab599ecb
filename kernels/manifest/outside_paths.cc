#include "kernels/manifest/outside_paths.h"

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

}  // namespace kernelgraph::kernels
