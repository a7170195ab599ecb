#include <gmock/gmock.h>

#include "base/files.h"
#include "base/scratch.h"
#include "base/status.h"
#include "kernels/draft/drafts.h"
#include "kernels/manifest/layout.h"
#include "kernels/probe/plan.h"
#include "kernels/python/source.h"
#include "manifests.h"

namespace kernelgraph::kernels {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;

std::string PythonManifest(Texts changes) {
  changes.insert(
      {{"opencl", ""},
       {"launch", ""},
       {"python", "k.py:f"},
       {"params",
        "[{name: x, type: const float*, shape: [n, 2], layouts: [contiguous, transposed, sliced]}, "
        "{name: y, type: float*, shape: [n], returned: true}]"}});
  return ManifestWith(changes);
}

absl::StatusOr<Manifest> ReadPythonWith(const Texts& changes) {
  return ReadText(PythonManifest(changes), {{"k.py", ""}});
}

TEST(PythonManifest, HasOutsideSourcesIfItRunsAnInstalledPackage) {
  const auto by_source = [](const std::string& source) {
    return Unwrap(ReadText(PythonManifest({}), {{"k.py", source}, {"own.py", ""}, {"space/part.py", ""}}))
        .has_outside_sources;
  };
  for (const char* source : {"import flash_attn", "def f():\n  from liger_kernel.ops import x",
                             "importlib.import_module('vllm._C')"})
    EXPECT_TRUE(by_source(source)) << source;
  for (const char* source : {"import os.path, shlex, tomllib, torch, triton.language as tl", "import own",
                             "from space import part", "from . import own", "# import scipy"})
    EXPECT_FALSE(by_source(source)) << source;
  for (const char* function : {"'liger_kernel.ops:f'", "torch.ops.engine.f"})
    EXPECT_TRUE(Unwrap(ReadPythonWith({{"python", function}})).has_outside_sources) << function;
  EXPECT_FALSE(
      Unwrap(ReadPythonWith({{"python", "torch.ops.engine.f"}, {"imports", "[k.py]"}})).has_outside_sources);
}

TEST(PythonSource, HasNoImportsInCommentsOrStrings) {
  EXPECT_THAT(
      ImportsIn(
          "'''\nimport a\n'''\nimport b, c.d as e  # import f\nimportant = '#'; from . import (g,\n h)\n"),
      ElementsAre("b", "c.d", ".", ".g", ".h"));
}

TEST(PythonSource, HasTheTritonKernelsThatAreLaunchedOrExported) {
  const auto found =
      TritonKernelsIn({{"a.py", R"(
import triton as tr
from triton import cdiv, jit as compiled
from b import store_tile
"""
@triton.jit
def in_a_string(x): pass
"""
@tr.autotune(configs=[
], key=[])
@tr.jit(do_not_specialize=["n"])
def tuned(x,
n):
    if n == 0:
        return
    store_tile(x)
    both(x)
@compiled
def both(x):
    """Does not return x."""
@triton.jit
def gives_a_value(x):
    return x
@numba.jit
def of_numba(x):
    pass
def wrapper(x):
    @triton.jit
    def inner(x):
        pass
    both[(1,)](x)
    return x
late = triton.jit(plain)
)"},
                       {"b.py", "import triton\n@triton.jit\ndef store_tile(x):\n    pass\n"}});
  EXPECT_THAT(found, ElementsAre(testing::Pair("a.py", ElementsAre("both", "inner", "plain", "tuned"))));
}

TEST(PythonSource, AKernelMayBeNamedLikeWhatItCalls) {
  const auto found = TritonKernelsIn(
      {{"a.py", "import triton\n@triton.jit\ndef exp(x):\n    y = tl.exp(x).exp()\n    util.put(exp)\n"},
       {"p/util.py", "import triton\n@triton.jit\ndef put(x):\n    pass\n"}});
  EXPECT_THAT(found, ElementsAre(testing::Pair("a.py", ElementsAre("exp"))));
}

TEST(PythonSource, AnOpenBracketHidesNoKernel) {
  EXPECT_THAT(TritonKernelsIn({{"a.py", "import triton\nx = [\n@triton.jit\ndef k(x):\n    pass\n"}}),
              ElementsAre(testing::Pair("a.py", ElementsAre("k"))));
}

TEST(PythonManifests, GiveTheBackwardPassViewsByDefault) {
  const Manifest manifest = Unwrap(ReadPythonWith({{"gradients", "[x]"}}));
  EXPECT_THAT(manifest.parameters[manifest.IndexOf("grad_y")].views, testing::Contains(View::kSliced));
}

TEST(PythonManifests, GainAParameterForEachGradient) {
  std::vector<std::string> added;
  for (const Parameter& each : Unwrap(ReadPythonWith({{"gradients", "[x]"}})).parameters)
    added.push_back(fmt::format("{} {} {}", each.name, NameOf(each.passing), each.IsCompared()));
  EXPECT_THAT(added, ElementsAre("x argument false", "y returned true", "grad_y upstream false",
                                 "grad_x gradient true"));
}

TEST(PythonManifests, AreRefusedWithTheCause) {
  for (const auto& [change, cause] : std::initializer_list<std::pair<Texts::value_type, const char*>>{
           {{"python", "k.py"}, "expected FILE.py:FUNCTION"},
           {{"python", "absent.py:f"}, "does not exist"},
           {{"reference", R"({python: "k.py:f"})"}, "its own `reference`"},
           {{"reference", "k.py:g"}, R"(is written {python: "k.py:g"})"},
           {{"gradients", "[y]"}, "no `const` tensor of floats"},
           {{"may_overwrite", "[y]"}, "neither an input nor"},
           {{"backends", "[opencl]"}, "expected some of cuda, cpu, interpreter"},
           {{"launch", "{items: n, group: 1}"}, "takes no `launch`"},
           {{"timing", "{baseline: {opencl: k.cl}}"}, "both `python`, or neither"},
           {First("{name: x, type: const float*, length: n, returned: true}"), "is an output"},
           {First("{name: x, type: const float*, length: n, layouts: [strided]}"),
            "expected one of contiguous"},
           {First("{name: x, type: const float**, length: n, count: 2}"), "tensors and numbers"}})
    EXPECT_THAT(MessageOf(ReadPythonWith({change}).status()), HasSubstr(cause));
  EXPECT_THAT(MessageOf(ReadWith({{"gradients", "[x]"}}).status()), HasSubstr("goes with a `python` kernel"));
}

TEST(PythonManifests, HaveCasesInEveryLayoutThatReplay) {
  const Manifest manifest = Unwrap(ReadPythonWith({}));
  std::map<View, std::vector<size_t>> strides;
  for (const Case& each : Unwrap(PlanCases(manifest, manifest.implementations.begin()->second.launch, 1))) {
    EXPECT_EQ(Unwrap(ParseReplay(manifest, ToReplay(manifest, each))).views, each.views);
    const View view = each.ViewOf(manifest.parameters[0], 0);
    const auto axes = Unwrap(Layout::AxesOf(manifest.parameters[0], {7}, view));
    strides[view] = {axes[0].stride, axes[1].stride};
  }
  EXPECT_EQ(strides, (decltype(strides){
                         {View::kContiguous, {2, 1}}, {View::kTransposed, {1, 7}}, {View::kSliced, {5, 1}}}));
}

class PythonProjectTest : public testing::Test {
 protected:
  Manifest Load(const std::string& place, const Texts& changes, Texts files) {
    files.insert(
        {{"kernelgraph.yaml", ""}, {place + "/k.c", ""}, {place + "/m.probe.yaml", PythonManifest(changes)}});
    for (const auto& [path, text] : files) {
      EXPECT_TRUE(MakeFolder((scratch_.path() / path).parent_path()).ok());
      EXPECT_TRUE(ReplaceFile(scratch_.path() / path, text).ok());
    }
    return Unwrap(LoadManifest(scratch_.path() / place / "m.probe.yaml"));
  }

  ScratchFolder scratch_ = Unwrap(ScratchFolder::Create());
};

TEST_F(PythonProjectTest, DataThatAModuleLooksForBesideItselfIsItsOwn) {
  const Manifest manifest = Load(".", {{"python", "pkg.ops:f"}},
                                 {{"pkg/__init__.py", ""},
                                  {"pkg/ops.py", "P = Path(__file__).parent / f'tuned/{name}.json'\n"},
                                  {"pkg/tuned/h100.json", "{}"},
                                  {"pkg/notes.txt", ""},
                                  {"receipt.json", "{}"}});
  EXPECT_THAT(manifest.files.contents(),
              ElementsAre(Key("k.c"), Key("pkg/__init__.py"), Key("pkg/ops.py"), Key("pkg/tuned/h100.json")));
}

TEST_F(PythonProjectTest, TheRevisionCoversWhatIsImportedAndNothingElse) {
  Texts files = {{"src/pkg/__init__.py", ""},
                 {"src/pkg/ops.py", "from . import _C\ndef f():\n    from pkg.deep.table import T\n"},
                 {"src/pkg/_C.abi3.so", ""},
                 {"src/pkg/deep/table.py", ""},
                 {"src/pkg/unused.py", ""},
                 {"build/lib/pkg/ops.py", ""}};
  const Texts by_module = {{"python", "pkg.ops:f"}};
  const Manifest first = Load("probes", by_module, files);
  EXPECT_THAT(first.files.contents(),
              ElementsAre(Key("../src/pkg/_C.abi3.so"), Key("../src/pkg/__init__.py"),
                          Key("../src/pkg/deep/table.py"), Key("../src/pkg/ops.py"), Key("k.c")));
  EXPECT_THAT(first.implementations.begin()->second.python->first_folders, ElementsAre("../src"));
  files["src/pkg/unused.py"] = "X = 1";
  EXPECT_EQ(Load("probes", by_module, files).revision, first.revision);
  files["src/pkg/deep/table.py"] = "T = 1";
  EXPECT_NE(Load("probes", by_module, files).revision, first.revision);
}

TEST_F(PythonProjectTest, AModuleIsFoundHoweverItGotOnThePath) {
  const Manifest manifest = Load("a", {{"reference", "{command: python3 r.py}"}},
                                 {{"a/k.py", "import importlib\nimportlib.import_module('plugin')"},
                                  {"a/r.py", "import sys\nsys.path.insert(0, '../lib')\nimport helper"},
                                  {"lib/helper.py", ""},
                                  {"tools/plugin.py", ""}});
  EXPECT_THAT(manifest.files.contents(),
              ElementsAre(Key("../lib/helper.py"), Key("../tools/plugin.py"), Key("k.py"), Key("r.py")));
}

TEST_F(PythonProjectTest, TheCopyKeepsTheNamesOfPackagesAboveTheManifest) {
  const Manifest manifest = Load("pkg/ops", {},
                                 {{"pkg/__init__.py", ""},
                                  {"pkg/ops/__init__.py", ""},
                                  {"pkg/ops/k.py", "import pkg.util"},
                                  {"pkg/util.py", ""}});
  const std::filesystem::path copy = Unwrap(manifest.files.WriteUnder(scratch_.path() / "copy"));
  EXPECT_TRUE(Exists(copy / "../../pkg/util.py"));
}

TEST(PythonDrafts, AreOfTheOutermostFunctionsThatLaunch) {
  const Drafts drafts = Unwrap(DraftProbes({{"ops/norm.py", R"(
import triton
@triton.jit
def kernel(x): pass
def _launch(x): kernel[(1,)](x)
def norm(x: Tensor, dim: int, eps=1e-6, *, out=None): return _launch(x)
class Norm(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x): return _launch(x)
def other(x): pass
)"}},
                                           {}));
  ASSERT_EQ(drafts.by_folder.size(), 2);
  EXPECT_THAT(
      drafts.by_folder[0].second.manifest,
      HasSubstr("{name: x, type: const float*, shape: [TODO]}\n  - {name: dim, type: int, value: TODO}\n"
                "  - {name: eps, type: float, value: 1e-6}\n  - {name: result,"));
  EXPECT_THAT(drafts.by_folder[1].second.manifest, HasSubstr("norm.py:Norm.apply"));
}

}  // namespace
}  // namespace kernelgraph::kernels
