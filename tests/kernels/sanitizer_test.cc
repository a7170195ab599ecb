// Which kernels run under a sanitizer, on which cases, and what Oclgrind may hold against them.
#include "kernels/manifests.h"
#include "kernels/opencl_fixture.h"
#include "kernels/probe/sanitizer_plan.h"

namespace kernelgraph::kernels {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

bool IsSanitizedUnasked(const std::string& file, const std::string& source, Texts changes = {}) {
  const bool is_opencl = file.ends_with(".cl");
  changes.insert({{"opencl", is_opencl ? file : ""}, {"cuda", is_opencl ? "" : file}});
  const Manifest manifest = Unwrap(ReadWith(
      changes, {{file, source}, {"sync.h", "#define SYNC barrier(1); __syncthreads()"}, {"plain.h", ""}}));
  return !manifest.SanitizersOn(is_opencl ? Backend::kOpenCl : Backend::kCuda).empty();
}

TEST(SanitizersTest, RunWhereMemoryMayBeShared) {
  for (const char* source : {"__local int a;", "void f(local int* a);", "work_group_barrier(1);",
                             "#include \"sync.h\"\n", "#include HEADER\n", "#define J(a, b) a##b\n"})
    EXPECT_TRUE(IsSanitizedUnasked("k.cl", source)) << source;
  for (const char* source : {"extern __shared__ int a[];", "#include \"sync.h\"\n",
                             "#include <cub/cub.cuh>\n", R"(asm("bar.sync 0;");)"})
    EXPECT_TRUE(IsSanitizedUnasked("k.cu", source)) << source;
  EXPECT_TRUE(IsSanitizedUnasked("k.cl", "SPACE int a;", {{"options", "{opencl: [-DSPACE=__local]}"}}));
  EXPECT_TRUE(IsSanitizedUnasked("k.ptx", ".shared .b8 a[4];"));
  EXPECT_TRUE(IsSanitizedUnasked("k.cubin", std::string("ELF\0", 4)));
}

TEST(SanitizersTest, DoNotRunElsewhere) {
  EXPECT_FALSE(IsSanitizedUnasked("k.cl", "// no local barrier\n#include \"plain.h\"\nget_local_id(0);"));
  EXPECT_FALSE(IsSanitizedUnasked("k.cu", "#include <cuda_bf16.h>\n#include <cstdint>\nint shared;"));
  EXPECT_FALSE(IsSanitizedUnasked("k.ptx", "ld.global.f32 %f1, [%rd1];"));
  EXPECT_FALSE(IsSanitizedUnasked("k.cl", "__local int a;", {{"sanitize", "{none: it uses sub-groups}"}}));
}

TEST(SanitizersTest, AreDeclinedOnlyWithAReason) {
  for (const char* value : {"none", "{none: ''}", "{}", "{none: slow, more: 1}"})
    EXPECT_THAT(Outcome(ReadWith({{"sanitize", value}}).status()), HasSubstr("m.probe.yaml:8:")) << value;
}

std::vector<Sizes> SanitizedSizes(const std::string& sizes, const std::string& length,
                                  const std::string& launch, const std::string& words) {
  const Manifest manifest =
      Unwrap(ReadWith({{"sizes", sizes},
                       {"launch", launch},
                       First("{name: x, type: const float*, length: " + length + "}")}));
  std::vector<Sizes> all;
  for (const Case& each :
       Unwrap(PlanSanitizerCases(manifest, manifest.implementations.at(Backend::kOpenCl).launch, words, 1)))
    all.push_back(each.sizes);
  return all;
}

TEST(SanitizerPlanTest, HasAPartialGroupAndRoundsOfEachLoop) {
  const std::string rows = "{items: n * 128, group: 128}";
  EXPECT_THAT(SanitizedSizes("{n: 1..99, c: 1..9999}", "n * c", rows, "n 128"),
              ElementsAre(Sizes{2, 19}, Sizes{1, 261}));
  EXPECT_THAT(SanitizedSizes("{n: 1..99, c: 1..9999}", "n * c", rows, "n 2048").back(), ElementsAre(1, 2053));
  EXPECT_THAT(SanitizedSizes("{n: 1..99, c: 1..9999}", "n * c", rows, "n float4").back(),
              ElementsAre(1, 1029));
  EXPECT_THAT(
      SanitizedSizes("{n: 1..256, k: 1..256}", "n * k", "{items: 'ceil_div(n, 16) * 256', group: 256}", "16"),
      ElementsAre(Sizes{25, 5}, Sizes{16, 36}));
}

TEST(SanitizerPlanTest, OutgrowsAGridThatStrides) {
  EXPECT_THAT(SanitizedSizes("{n: 1..99999}", "n", "{items: 'min(n, 640)', group: 64}", "64"),
              ElementsAre(Sizes{97}, Sizes{1300}, Sizes{64}));
}

// Each kernel copies x to y, so that only the sanitizer can find fault with it.
class OclgrindTest : public OpenClFixture {
 protected:
  void SetUp() override {
    OpenClFixture::SetUp();
    if (std::ranges::count(info_.claims, "oclgrind") == 0) GTEST_SKIP() << "Oclgrind is not installed";
  }

  ProbeResult Probe(const std::string& body) {
    const std::string source = fmt::format(R"(
      kernel void k(global const int* x, global int* y, global int* work, int n) {{
        {}
        const int t = get_local_id(0), i = get_global_id(0);
        if (i < n) y[i] = x[i];
        {}
      }})",
                                           locals_, body);
    const Texts changes = {
        {"sizes", "{n: [9, 16]}"},
        {"launch", "{items: n, group: 8}"},
        {"params",
         "[{name: x, type: const int*, length: n}, {name: y, type: int*, length: n},"
         " {name: work, type: int*, length: 32, scratch: true, fill: zero}, {name: n, type: int}]"}};
    const std::string reference =
        "void k_reference(const int* x, int* y, int* work, int n) { while (n--) y[n] = x[n]; }";
    return Unwrap(RunProbe(Unwrap(ReadWith(changes, {{"k.cl", source}, {"k.c", reference}})), options_));
  }

  std::string Verdict(const std::string& body) {
    const ProbeResult result = Probe(body);
    if (!result.findings.empty()) return std::string(NameOf(result.findings[0].kind));
    return result.why_unsanitized.value_or(Join(result.sanitized, ""));
  }

  std::string locals_ = "local int part[8];";
};

TEST_F(OclgrindTest, FindsWhatChangesNoResult) {
  EXPECT_EQ(Verdict("part[t] = 1; work[i] = part[7 - t];"), "race");
  EXPECT_EQ(Verdict("if (t < 7) part[t] = 1; barrier(CLK_LOCAL_MEM_FENCE); work[i] = part[7 - t];"),
            "uninitialized");
  EXPECT_EQ(Verdict("part[t + 1] = 1;"), "out-of-bounds");
  EXPECT_EQ(Verdict("part[t] = 0; barrier(CLK_LOCAL_MEM_FENCE);\natomic_max(part, t);\nwork[i] = part[0];"),
            "race");
}

TEST_F(OclgrindTest, AlsoSeesAKernelThatSharesNoMemoryIfItCan) {
  locals_.clear();
  EXPECT_EQ(Verdict("work[get_group_id(0)] += t;"), "race");
  EXPECT_EQ(Verdict("atomic_add(work + get_group_id(0), t);"), "");
  EXPECT_EQ(Verdict("work[i] = __builtin_popcount(t);"), "");
}

TEST_F(OclgrindTest, IsNoDeviceWhereItsDriverIsRegistered) {
  const std::string driver = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";
  if (!Exists(driver)) GTEST_SKIP() << "this is not Debian's Oclgrind";
  BeforeEachChild("export OCL_ICD_VENDORS=" + driver);
  EXPECT_THAT(Outcome(DescribeDevice(Backend::kOpenCl, options_).status()), HasSubstr("lists 0 devices"));
}

TEST_F(OclgrindTest, LetsSoundHabitsPass) {
  EXPECT_EQ(Verdict(R"(
    local int flag, garbage[8], rows[2][4];
    flag = 1;
    part[t] = garbage[t];
    rows[0][t] = t;
    float cosine;
    work[i] = sincos((float)t, &cosine) + cosine;
    for (int old = work[16]; atomic_cmpxchg(work + 16, old, old + 1) != old;) old = work[16];
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (atomic_inc(work + 17) == 15) work[18] = work[0] + work[15];)"),
            "oclgrind");
}

TEST_F(OclgrindTest, DoesNotVouchForAFenceInTheWrongPlace) {
  const std::string write = "work[i] = 1;\n";
  const std::string fence = "mem_fence(CLK_GLOBAL_MEM_FENCE);\n";
  const std::string count = "const int ticket = atomic_inc(work + 17);\n";
  const std::string read = "if (ticket == 15) work[18] = work[0] + work[15];\n";
  EXPECT_EQ(Verdict(write + fence + count + read), "oclgrind");
  const std::array misplaced = {fence + write + count + read, write + count + fence + read,
                                write + "/* " + fence + "*/" + count + read + fence};
  for (const std::string& body : misplaced)
    EXPECT_THAT(Verdict(body), HasSubstr("no global fence and atomic stand between")) << body;
}

TEST_F(OclgrindTest, FollowsALockAndAFenceInAMacro) {
  EXPECT_EQ(Verdict(R"(
    #define FENCE() mem_fence(CLK_GLOBAL_MEM_FENCE)
    #define UNLOCK() FENCE(); atomic_xchg(work + 17, 0)
    if (t == 0) {
      while (atomic_cmpxchg(work + 17, 0, 1) != 0) {}
      FENCE();
      work[0] += 1;
      work[1] = work[0];
      UNLOCK();
    })"),
            "oclgrind");
}

TEST_F(OclgrindTest, LeavesUncheckedWhatItCannotRun) {
  EXPECT_THAT(Verdict("work[i] = __builtin_popcount(t);"), HasSubstr("could not check"));
  EXPECT_THAT(Verdict("vstore16(((int16)(t)).sfedcba9876543210 * 0, 0, work);"),
              testing::AnyOf("oclgrind", HasSubstr("could not check")));
}

}  // namespace
}  // namespace kernelgraph::kernels
