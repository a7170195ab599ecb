// The local files that sources `#include` or import, and those that these do.
//
// The compiler's search path is not known, so a name that is not beside its file stands for every file whose
// path ends so. That may be too many, which only costs a test run; too few would be a false pass.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "ontology/formats/sources.h"

namespace kernelgraph::ontology {

struct IncludeGraph {
  struct File {
    std::string digest;  // DigestOfSource(); the text of a file that is only included stays on its machine
    std::set<std::string> includes;
    std::set<std::string> links;  // see links.h
  };

  // From the bytes of Serialized().
  static IncludeGraph Parse(std::string_view bytes);
  std::string Serialized() const;

  // By path. Empty if no source includes or links to a local file.
  std::map<std::string, File> files;
};

struct IncludeSearch {
  std::filesystem::path root;
  // The paths of all files that may be included.
  std::function<std::vector<std::string>()> list_files;
  // Whether a file that exists counts. One that the build generates differs from machine to machine.
  std::function<bool(const std::string& path)> counts;
  // Rather too few than too many: none that stands under an #if, or whose name may be another file's.
  bool only_certain = false;
};

IncludeGraph FollowIncludes(const SourceFiles& sources, const IncludeSearch& search);

}  // namespace kernelgraph::ontology
