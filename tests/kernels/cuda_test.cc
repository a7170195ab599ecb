// NVRTC needs no GPU, so all but the last test run wherever the toolkit is.
#include "base/digest.h"
#include "base/files.h"
#include "base/scratch.h"
#include "kernels/backends/cuda/compiler.h"
#include "kernels/builtin/builtin.h"
#include "kernels/probe/staging.h"
#include "kernels/probe/survey.h"
#include "kernels/signature/symbol.h"
#include "support/shared_data.h"
#include "support/status_matchers.h"

namespace kernelgraph::kernels {
namespace {

#ifdef KERNELGRAPH_WITH_CUDA

namespace fs = std::filesystem;

class NvrtcTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!nvrtc_.ok()) GTEST_SKIP() << "no NVRTC: " << nvrtc_.status();
    fs::current_path(scratch_.path());
  }

  void TearDown() override { fs::current_path(home_); }

  CudaImage Compile(const std::string& text, const std::string& entry,
                    std::vector<std::string> options = {}) {
    EXPECT_EQ(Outcome(ReplaceFile("k.cu", text)), "ok");
    return Unwrap(
        nvrtc_->Compile({"k.cu", entry, std::move(options), Sha256(text)}, "sm_90", scratch_.path()));
  }

  void ExpectCompiles(const Manifest& variant, std::set<fs::path>& compiled) {
    for (const Implementations& each :
         {variant.implementations, variant.timing.value_or(TimingRule{}).baseline}) {
      if (!each.contains(Backend::kCuda) || variant.is_python()) continue;
      const Implementation& kernel = each.at(Backend::kCuda);
      const Code& code = *kernel.CodeFor("sm_90");
      compiled.insert((fs::path(variant.name).parent_path() / code.source).lexically_normal());
      // NVRTC is much the quicker.
      const KernelSource source{code.source, kernel.entry, code.options};
      LoadReport report = Unwrap(CudaCompiler(std::nullopt).Compile(source, "sm_90", "")).report;
      if (report.outcome == LoadReport::Outcome::kNeedsNvcc)
        report = Unwrap(compiler_.Compile(source, "sm_90", "")).report;
      if (report.outcome == LoadReport::Outcome::kNeedsNvcc) {
        lacked_nvcc_ = true;
        continue;
      }
      EXPECT_EQ(report.outcome, LoadReport::Outcome::kLoaded) << variant.name << report.log;
      EXPECT_EQ(FirstDifference(Callee::Of(variant, false, false).SignatureIn(variant), report.declared),
                std::nullopt)
          << variant.name;
    }
  }

  // Compiles each CUDA kernel and baseline of the manifests, and sees that no .cu is left out.
  void ExpectAllCompile(const fs::path& tree) {
    std::set<fs::path> sources;
    std::set<fs::path> compiled;
    for (const fs::path& path : fs::recursive_directory_iterator(tree)) {
      // A whole program has no manifest, and the benchmark's library is built by its script.
      if (path.extension() == ".cu" && !path.string().ends_with("bench/timing/streams.cu") &&
          Unwrap(ReadFile(path, kMaxYamlBytes)).find("int main(") == std::string::npos)
        sources.insert(path);
      if (!path.string().ends_with(kManifestSuffix)) continue;
      // A library has to be built first.
      if (Unwrap(ReadFile(path, kMaxYamlBytes)).find("\nlibrary:") != std::string::npos) continue;
      const Manifest manifest = Unwrap(LoadManifest(path));
      fs::current_path(path.parent_path());
      for (size_t i = 0; i < manifest.variant_count(); ++i) ExpectCompiles(manifest.VariantAt(i), compiled);
    }
    EXPECT_EQ(compiled, sources);
    compiled_count_ += compiled.size();
  }

  size_t compiled_count() const { return compiled_count_; }
  bool lacked_nvcc() const { return lacked_nvcc_; }
  const CudaCompiler& compiler() const { return compiler_; }

 private:
  size_t compiled_count_ = 0;
  bool lacked_nvcc_ = false;
  CudaCompiler compiler_;
  fs::path home_ = fs::current_path();
  ScratchFolder scratch_ = Unwrap(ScratchFolder::Create());
  absl::StatusOr<Toolchain> nvrtc_ = OpenNvrtc();
};

TEST_F(NvrtcTest, CompilesEveryKernelOfTheProject) {
  for (const char* folder : {"bench", "examples", "kernels", "tests"})
    ExpectAllCompile(fs::path(KERNELGRAPH_SOURCE) / folder);
  EXPECT_GE(compiled_count(), 10);
  if (lacked_nvcc()) GTEST_SKIP() << "some kernels need nvcc";
}

TEST_F(NvrtcTest, CompilesEveryKernelOfTheZoo) {
  SKIP_WITHOUT_SHARED_DATA();
  ExpectAllCompile(SharedData() / "zoo");
  EXPECT_GT(compiled_count(), 0);
}

TEST_F(NvrtcTest, TellsTheTypesAsCompiled) {
  const CudaImage image = Compile(R"(
    #include <cfloat>
    #include <cmath>
    #include <cstdint>
    #include <cuda_fp16.h>
    #include <cuda_runtime.h>
    #include <cuda/std/cstdint>
    #include <cooperative_groups.h>
    typedef ELEMENT real;
    namespace ops {
    __global__ void k(const real* __restrict__ x, half* y, const std::size_t n, int8_t b) {
      constexpr float kLow = -INFINITY;
      y[n] = fmaxf(kLow, b > 0 ? NAN : FLT_MAX);
      if (n < SIZE_MAX && !std::isnan(x[0])) y[0] = std::exp(std::abs(float(M_PI_2)));
    }
    })",
                                  "ops::k", {"-DELEMENT=double"});
  EXPECT_EQ(ToString(image.report.declared), "const double*, __half*, unsigned long, signed char")
      << image.report.log;
  EXPECT_THAT(Demangled(image.symbol), testing::StartsWith("ops::k("));
  EXPECT_THAT(image.bytes, testing::StartsWith("\177ELF"));
}

TEST_F(NvrtcTest, LeavesASourceItsOwnNames) {
  const std::string text =
      "#define INFINITY 1\ntypedef unsigned long long uint64_t;\n__global__ void k(uint64_t* y) {}";
  EXPECT_EQ(ToString(Compile(text, "k").report.declared), "unsigned long long*");
}

TEST_F(NvrtcTest, TellsAFaultySourceFromAnAbsentEntryPoint) {
  const LoadReport faulty = Compile("\n__global__ void k(int* y) { *y = absent; }", "k").report;
  EXPECT_EQ(faulty.outcome, LoadReport::Outcome::kCompileError);
  EXPECT_THAT(faulty.log, testing::HasSubstr("k.cu(2)"));
  EXPECT_EQ(Compile("__global__ void k(int* y) {}", "k", {"--no-such-flag"}).report.outcome,
            LoadReport::Outcome::kCompileError);
  for (const char* text : {"__global__ void other(int* y) {}", "__device__ void k(int* y) {}"}) {
    const LoadReport report = Compile(text, "k").report;
    EXPECT_EQ(report.outcome, LoadReport::Outcome::kNoEntryPoint) << text << report.log;
  }
}

TEST_F(NvrtcTest, LeavesHostCodeToNvcc) {
  if (!compiler().has_nvcc()) GTEST_SKIP() << "no nvcc";
  const std::string text = R"(#include <limits>
    namespace {
    template <typename T, int N> static __global__ void k(T* y) { *y = N + SUM; }
    }
    extern "C" __global__ void plain(bool* y) {}
    __device__ void helper(int* y) {}
    int main() { return std::numeric_limits<int>::digits; })";
  EXPECT_EQ(Outcome(ReplaceFile("k.cu", text)), "ok");
  const auto compile = [&](const std::string& entry, const std::string& option) {
    return Unwrap(compiler().Compile({"k.cu", entry, {option}, Sha256(text)}, "sm_90", "."));
  };
  const CudaImage image = compile("k<short, 3>", "-DSUM=1");
  EXPECT_EQ(ToString(image.report.declared), "short*") << image.report.log;
  EXPECT_THAT(Demangled(image.symbol), testing::HasSubstr("k<short, 3>("));
  EXPECT_THAT(image.bytes, testing::AllOf(testing::StartsWith("\177ELF"), testing::HasSubstr(image.symbol)));
  EXPECT_EQ(compile("plain", "-DSUM=1").symbol, "plain");
  EXPECT_EQ(compile("helper", "-DSUM=1").report.outcome, LoadReport::Outcome::kNoEntryPoint);
  EXPECT_EQ(compile("absent", "-DSUM=1").report.outcome, LoadReport::Outcome::kNoEntryPoint);
  const LoadReport faulty = compile("k<short, 3>", "-DSUM=mistyped").report;
  EXPECT_EQ(faulty.outcome, LoadReport::Outcome::kCompileError);
  EXPECT_THAT(faulty.log, testing::HasSubstr("k.cu(3)"));
}

TEST_F(NvrtcTest, CachesByContentAndSurvivesADamagedEntry) {
  const auto entries = [] { return std::vector<fs::path>(fs::directory_iterator("compiled"), {}); };
  const std::string text = "__global__ void k(int* y) { *y = VALUE; }";
  const std::string bytes = Compile(text, "k", {"-DVALUE=1"}).bytes;
  const fs::path entry = entries().at(0);
  fs::create_hard_link(entry, "first");
  EXPECT_EQ(Compile(text, "k", {"-DVALUE=1"}).bytes, bytes);
  EXPECT_TRUE(fs::equivalent(entry, "first")) << "it was compiled and stored again";
  fs::resize_file(entry, 200);
  EXPECT_EQ(Compile(text, "k", {"-DVALUE=1"}).bytes, bytes);
  EXPECT_NE(Compile(text, "k", {"-DVALUE=2"}).bytes, bytes);
  EXPECT_NE(Compile("__global__ void k(int* y) {}", "k", {"-DVALUE=1"}).bytes, bytes);
  EXPECT_EQ(entries().size(), 3);
}

#else

TEST(NvrtcTest, CompilesEveryKernel) { GTEST_SKIP() << "built without the CUDA headers"; }

#endif

TEST(Gpu, PassesTheBuiltinKernels) {
  const absl::StatusOr<DeviceInfo> device = DescribeDevice(Backend::kCuda);
  if (absl::IsUnavailable(device.status())) GTEST_SKIP() << device.status().message();
  for (const std::string_view name : kBuiltinKernels) {
    const ProbeResult result = Unwrap(RunProbe(Unwrap(BuiltinManifest(name)), {.backend = Backend::kCuda}));
    EXPECT_EQ(result.verdict(), ProbeVerdict::kProven) << name;
    EXPECT_GT(result.registers, 0);
  }
}

}  // namespace
}  // namespace kernelgraph::kernels
