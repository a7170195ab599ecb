#include "base/files.h"
#include "base/quoting.h"
#include "base/scratch.h"
#include "kernels/backends/cuda/toolkit.h"
#include "kernels/draft/compile_commands.h"
#include "kernels/draft/drafts.h"
#include "kernels/manifests.h"

namespace kernelgraph::kernels {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::Not;

class DraftTest : public testing::Test {
 protected:
  std::string Write(const std::string& name, const std::string& text) {
    const std::filesystem::path path = scratch_.path() / name;
    create_directories(path.parent_path());
    EXPECT_EQ(Outcome(ReplaceFile(path, text)), "ok");
    return path;
  }

  // Each manifest with its reference after it, by the manifest's name.
  Texts DraftsOf(const Texts& files) {
    Texts sources;
    for (const auto& [name, text] : files) sources[Write(name, text)] = text;
    const Drafts drafts = Unwrap(DraftProbes(sources, {}));
    EXPECT_THAT(drafts.failures, testing::IsEmpty());
    EXPECT_EQ(drafts.why_as_written, "");
    Texts texts;
    for (const auto& [folder, draft] : drafts.by_folder)
      texts[draft.manifest_name] = draft.manifest + draft.reference;
    return texts;
  }

  ScratchFolder scratch_ = Unwrap(ScratchFolder::Create());
};

TEST_F(DraftTest, ResolvesTypedefsMacrosAndStructs) {
  const Texts drafts = DraftsOf({{"it's.cl", R"(
#define WIDTH 32
#define KERNEL(name) kernel void name##_f32
typedef float real;
typedef struct { ushort d; uchar qs[WIDTH / 2]; } block;
struct __attribute__((packed)) route { uchar to; float weight; };
KERNEL(mix)(global const block* a, constant struct route* b, global real* y, local uint4* tile,
            global void* raw, ulong step, float2 pair) {})"}});
  EXPECT_THAT(drafts.at("mix_f32.probe.yaml"),
              AllOf(HasSubstr("{name: qs, type: unsigned char, count: 16}"), HasSubstr("packed: [route]"),
                    HasSubstr("{name: a, type: const block*, length: TODO}"),
                    HasSubstr("{name: y, type: float*, length: TODO}"), HasSubstr("__local uint4*"),
                    HasSubstr("type: void*, holds: TODO"), HasSubstr("sizes: {step: TODO}"),
                    HasSubstr("value: [TODO, TODO]"), HasSubstr("} __attribute__((packed)) route;")));
}

TEST_F(DraftTest, LeavesWhatItCannotKnowAsATodo) {
  const Texts drafts = DraftsOf({{"a.cl", R"(
kernel void same(read_only image2d_t picture, global float* y) {}
#ifdef OTHER_DEVICE
kernel void hidden(global unknown* y, int n) {}
#endif)"},
                                 {"b.cl", "kernel void same(global int* y) {}"}});
  EXPECT_THAT(drafts, ElementsAre(Key("hidden.probe.yaml"), Key("same_of_a_cl.probe.yaml"),
                                  Key("same_of_b_cl.probe.yaml")));
  EXPECT_THAT(drafts.at("hidden.probe.yaml"), HasSubstr("{name: y, type: TODO}  # unknown*"));
  EXPECT_THAT(drafts.at("same_of_a_cl.probe.yaml"),
              AllOf(HasSubstr("entry: same\n"), HasSubstr("{name: picture, type: TODO}")));
}

TEST_F(DraftTest, FindsTheInstancesOfATemplateThroughItsWrappers) {
  if (!FindNvcc()) GTEST_SKIP() << "no CUDA toolkit";
  const Texts drafts = DraftsOf(
      {{"ops.cuh", R"(
#include <cuda_fp16.h>
namespace ops {
struct Options { const float* bias; int n; union { int i; float f; } either; };
template <typename T, int N, T (*F)(T)> __global__ void map(const T* x, T* y, Options options) {}
template <typename T> __global__ void unused(T* y) {}
template <typename T> __device__ T twice(T x) { return x + x; }
template <typename T> void launch(T* y) { map<T, 16 / sizeof(T), twice<T>><<<1, 1>>>(y, y, {}); }
})"},
       {"main.cu", "#include \"ops.cuh\"\nvoid f(half* a, float* b) { ops::launch(a); ops::launch(b); }"}});
  EXPECT_THAT(
      drafts.at("map.probe.yaml"),
      AllOf(HasSubstr("cuda: main.cu"), HasSubstr("entry: \"ops::map<half, 8, &ops::twice<half>>\""),
            HasSubstr("#   ops::map<float, 4, &ops::twice<float>>"), HasSubstr("type: const __half*"),
            HasSubstr("{name: bias, type: uint64_t, fill: TODO}"),
            HasSubstr("{name: n, type: int, value: TODO}"), HasSubstr("{name: either, type: record_0}"),
            HasSubstr("map_reference(const float* x, float* y, ops_Options options)")));
  EXPECT_THAT(drafts.at("unused.probe.yaml"), HasSubstr("entry: TODO"));
}

TEST_F(DraftTest, TakesTheOptionsOfTheNearestCommand) {
  Write("build/includes.rsp", "-I\"../with space\" -isystem=/opt/cutlass -isystem ../include");
  Write("build/compile_commands.json", R"([
    {"directory": ".", "file": "../other/b.cu", "arguments": ["nvcc", "-DOTHER"]},
    {"directory": ".", "file": "../src/a.cc", "command": "c++ -DHOST"},
    {"directory": ".", "file": "../src/a.cu", "command":
     "nvcc -D A=1 -DB=\\\"b\\\" --options-file includes.rsp -O3 -Xcompiler -DC --use_fast_math -std=c++20 -o a.o"}])");
  const auto commands = Unwrap(CompileCommands::Read(CompileCommands::Find(scratch_.path() / "src").value()));
  EXPECT_THAT(Unwrap(commands.OptionsFor(scratch_.path() / "src/header.cuh")),
              ElementsAre("-DA=1", "-DB=\"b\"", "-I../with space", "-I/opt/cutlass", "-I../include",
                          "--use_fast_math", "-std=c++20"));
  EXPECT_THAT(Unwrap(commands.OptionsFor(scratch_.path() / "src/a.cl")), testing::IsEmpty());
  EXPECT_THAT(Outcome(CompileCommands::Read(Write("bad.json", "[\n{\"file\": \"a.cu\"}]"))),
              HasSubstr("bad.json:2:1: expected `directory`"));
  EXPECT_THAT(ShellWords(R"( a\ b '' "c\"\d"e )"), ElementsAre("a b", "", "c\"\\de"));
}

TEST(Todo, LoadsAndIsNamedWithItsLine) {
  const Manifest manifest = Unwrap(
      ReadWith({{"sizes", "{n: TODO}"}, First("{name: TODO, type: const void*, holds: TODO, length: n}")}));
  ASSERT_EQ(manifest.todos.size(), 2);
  EXPECT_THAT(manifest.todos[0].ToString(), AllOf(HasSubstr("m.probe.yaml:5:"), Not(HasSubstr("holds"))));
  EXPECT_THAT(manifest.todos[1].ToString(), AllOf(HasSubstr("m.probe.yaml:6:"), HasSubstr("`holds`")));
}

}  // namespace
}  // namespace kernelgraph::kernels
