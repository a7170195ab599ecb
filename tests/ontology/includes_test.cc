#include "ontology/formats/includes.h"

#include <gmock/gmock.h>

#include <fstream>

#include "base/scratch.h"
#include "ontology/declarations/dependencies.h"
#include "ontology/formats/tracked_files.h"
#include "support/status_matchers.h"

namespace kernelgraph::ontology {
namespace {

using ::testing::ElementsAre;

// What the first file includes, directly or not, in a tree of all.
std::vector<std::string> IncludedBy(const std::vector<std::pair<std::string, std::string>>& tree,
                                    bool only_certain = false) {
  const ScratchFolder folder = Unwrap(ScratchFolder::Create());
  std::vector<std::string> paths;
  for (const auto& [path, text] : tree) {
    create_directories((folder.path() / path).parent_path());
    std::ofstream(folder.path() / path) << text;
    paths.push_back(path);
  }
  const IncludeSearch search{folder.path(), [&] { return paths; },
                             [](const std::string& /*path*/) { return true; }, only_certain};
  std::vector<std::string> included;
  for (const auto& [path, file] :
       IncludeGraph::Parse(FollowIncludes({tree.front()}, search).Serialized()).files) {
    if (path != tree.front().first) included.push_back(path);
  }
  return included;
}

TEST(Includes, AreFoundBesideTheirFileOrElseAnywhere) {
  EXPECT_THAT(IncludedBy({{"src/k.cu",
                           "#include \"a.h\"\r\n#if 0\n#  include <ops/b.h>\n#endif\n// #include "
                           "\"c.h\"\n#include <vector>"},
                          {"src/a.h", "#include \"../deep.h\""},
                          {"deep.h", "#include \"src/a.h\""},
                          {"other/a.h", ""},
                          {"include/ops/b.h", ""},
                          {"include/drops/b.h", ""},
                          {"src/c.h", ""}}),
              ElementsAre("deep.h", "include/ops/b.h", "src/a.h"));
}

TEST(Includes, FollowPythonsImports) {
  EXPECT_THAT(
      IncludedBy({{"src/ops/k.py",
                   "import torch, lib.math as m\nfrom . import (\n  a,  # first (of two)\n  b)\nif x: from "
                   "..util import c\n"},
                  {"src/ops/a.py", ""},
                  {"src/ops/b/__init__.py", ""},
                  {"src/ops/unused.py", ""},
                  {"src/util.py", ""},
                  {"src/lib/__init__.py", ""},
                  {"src/lib/math.py", ""}}),
      ElementsAre("src/lib/__init__.py", "src/lib/math.py", "src/ops/a.py", "src/ops/b/__init__.py",
                  "src/util.py"));
}

TEST(Includes, FollowModulesThatPythonLoadsByName) {
  const auto with = [](const std::string& source) {
    return IncludedBy({{"ops/k.py", source}, {"ops/fast/a.py", ""}, {"lib/b.py", ""}, {"lib/c.py", ""}});
  };
  EXPECT_THAT(with("importlib.import_module('lib.b'); import_module(f'ops.fast.{name}')"),
              ElementsAre("lib/b.py", "ops/fast/a.py"));
  EXPECT_THAT(with("runpy.run_path(ROOT / 'lib/c.py')"), ElementsAre("lib/c.py", "ops/fast/a.py"));
  EXPECT_THAT(with("print('lib.b')  # not by import_module"), ElementsAre());
}

TEST(Includes, AreCertainUnlessConditionalOrAmbiguous) {
  EXPECT_THAT(
      IncludedBy(
          {{"k.cu",
            "#include \"a.h\"\n#ifdef X\n#include \"b.h\"\n#endif\n#include \"c.h\"\n#include <ops/e.h>"},
           {"a.h", "#ifndef A_H\n#define A_H\n#if 0\n#include \"b.h\"\n#endif\n#include \"d.h\"\n#endif"},
           {"b.h", ""},
           {"x/c.h", ""},
           {"x/ops/e.h", ""},
           {"y/ops/e.h", ""},
           {"include/d.h", ""}},
          /*only_certain=*/true),
      ElementsAre("a.h", "include/d.h"));
}

TEST(TrackedFiles, TellWhatWasAddedChangedOrRemoved) {
  Document before =
      DocumentOfTrackedFiles(std::vector<TrackedFile>{{"gone", "1"}, {"new\nline", "1"}, {"same", "1"}}, {});
  Document after =
      DocumentOfTrackedFiles(std::vector<TrackedFile>{{"added", "1"}, {"new\nline", "2"}, {"same", "1"}}, {});
  for (const auto& [name, bytes] : before.dependencies) after.dependencies[name];
  std::vector<std::string> paths;
  for (const auto& [name, bytes] : after.dependencies)
    AddChangedPaths(before.dependencies[name], bytes, paths);
  EXPECT_THAT(paths, ::testing::UnorderedElementsAre("added", "gone", "new\nline"));
}

TEST(UnrelatedFiles, AreDocumentationAndWhatTheSettingsAdd) {
  const std::vector<std::string> patterns = {"web/**", "*.png"};
  for (const char* path :
       {"README.md", "src/notes.rst", "docs/conf.py", "LICENSES/MIT.txt", "web/a/b.js", "a/logo.png"})
    EXPECT_TRUE(IsUnrelatedFile(patterns, path)) << path;
  for (const char* path : {"CMakeLists.txt", "src/docs/table.h", "src/web/a.js", "vendor/"})
    EXPECT_FALSE(IsUnrelatedFile(patterns, path)) << path;
}

TEST(Renames, FitWholeNamesOrTheirFamilies) {
  const Renames renames = {{"BM_Norm", "BM_Rms"}, {"a.b", "c"}};
  EXPECT_EQ(Renamed(renames, "BM_Norm/8/real_time"), "BM_Rms/8/real_time");
  EXPECT_EQ(Renamed(renames, "a.b.test"), "c.test");
  for (const char* name : {"BM_Normal/8", "x.a.b", "", "."}) EXPECT_EQ(Renamed(renames, name), name);
}

}  // namespace
}  // namespace kernelgraph::ontology
