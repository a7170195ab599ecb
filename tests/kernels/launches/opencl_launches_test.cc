// The layer under the real loader and driver, and what all observers share.
#include "kernels/launches/observed_command.h"
#include "kernels/probe/survey.h"
#include "kernels/signature/symbol.h"

namespace kernelgraph::kernels {
namespace {

TEST(FunctionOfSymbolTest, SpellsItAsTheSourceDoes) {
  const std::map<std::string, std::string> functions = {
      {"triton_poi_fused_0", "triton_poi_fused_0"},
      {"_Z6add_u8PKhS0_Phj", "add_u8"},
      {"_ZN3ops5scaleI6__halfLi4EEEvPT_", "ops::scale<half, 4>"},
      {"_Z1kI7__half2Lj8ELm16ELb1EEvv", "k<__half2, 8, 16, true>"},
      {"_Z1kI4PairIj3BoxIfEEEvPFvT_E", "k<Pair<unsigned int, Box<float>>>"},
      {"_ZN3ops41_GLOBAL__N__0a1b2c3d_4_a_cu_0a1b2c3d_12344fillEPf", "ops::fill"},
      {"__nv_static_25__0a1b2c3d_4_a_cu_0a1b2c3d__Z4fillPf", "fill"},
      {"_Z1kIfENSt9enable_ifIXgtstT_Li2EEvE4typeEPS1_", "k<float>"},
      {"_Z4eachIZ4mainEUliE_EvT_", "each<main::{lambda(int)#1}>"},
      {"_Znot_mangled", "_Znot_mangled"}};
  for (const auto& [symbol, function] : functions) EXPECT_EQ(FunctionOfSymbol(symbol), function);
}

TEST(FunctionOfSymbolTest, KeepsTheParametersOfOverloads) {
  std::vector<std::string> functions;
  for (const auto& [symbol, function] :
       FunctionsOfSymbols({"_Z1aP6__half", "_Z1aPf", "_Z1bIfEvPT_i", "_Z1bIiEvPT_i", "_Z1cIfEvPT_",
                           "_Z1cIiEvPT_i", "_ZN1n1aEPf"}))
    functions.push_back(function);
  EXPECT_THAT(functions, testing::ElementsAre("a(half*)", "a(float*)", "b<float>", "b<int>",
                                              "c<float>(float*)", "c<int>(int*, int)", "n::a"));
}

TEST(FunctionOfSymbolTest, CountsOnlyDefinitionsThatHaveToDiffer) {
  EXPECT_EQ(FewestDefinitionsOf({"k", "k(float*)", "k(half*)"}), 2);
  EXPECT_EQ(FewestDefinitionsOf({"k", "n::k", "k<int>"}), 3);
  EXPECT_EQ(FewestDefinitionsOf({"k<int>(int, void (*)(int, int))", "k<P<int, int>>(P<int, int>, int)"}), 1);
  EXPECT_EQ(FewestDefinitionsOf({"k<1>()", "k<2>(int)"}), 2);
  EXPECT_EQ(FewestDefinitionsOf({"k<int>(int)", "k<int, int>(int, int)"}), 1);
}

using ObserverTest = ObservedCommand;

TEST_F(ObserverTest, LibrariesNeedOnlyTheCLibrary) {
  const std::string script = "readelf --dynamic " KERNELGRAPH_OBSERVERS
                             R"(/*.so | sed -n 's/.*NEEDED.*\[\(.*\)]/\1/p' | grep -v ^ld- | uniq)";
  EXPECT_EQ(Unwrap(OutputOf({"sh", "-c", script})), "libc.so.6\n");
}

TEST_F(ObserverTest, SaysThatItsLibrariesAreMissing) {
  options_.libraries = scratch_.path();
  EXPECT_THAT(Observer().Variables(), testing::ElementsAre(testing::Key("KERNELGRAPH_PYTHON_LAUNCHES")));
  const ObservedLaunches seen = Observe("true");
  EXPECT_THAT(seen.observed, testing::IsEmpty());
  EXPECT_THAT(StateOf(seen, Backend::kOpenCl), testing::EndsWith("opencl_observer.so is not installed"));
}

class OpenClLaunchesTest : public ObservedCommand {
 protected:
  void SetUp() override {
    const absl::StatusOr<DeviceInfo> info = DescribeDevice(Backend::kOpenCl, {.cache_folder = ""});
    if (absl::IsUnavailable(info.status())) GTEST_SKIP() << info.status();
    device_ = Unwrap(info).environment.device;
    Set("program", KERNELGRAPH_OPENCL_PROGRAM);
  }

  LaunchCount Launched(const std::string& function, uint64_t count) const {
    return {function, Backend::kOpenCl, device_, count};
  }

  std::string StateAfter(const std::string& script) { return StateOf(Observe(script), Backend::kOpenCl); }

  std::string device_;
};

TEST_F(OpenClLaunchesTest, CountsWhatAllThreadsAndProcessesLaunchUntilTheyAreKilled) {
  const ObservedLaunches seen = Observe(
      "cd /; $program second=2 first=1 & $program threads=500 task exec second=5 kill first=1 || wait");
  EXPECT_THAT(seen.launches, testing::ElementsAre(Launched("first", 2002), Launched("second", 7)));
  EXPECT_EQ(StateOf(seen, Backend::kOpenCl), "observed");
}

TEST_F(OpenClLaunchesTest, TellsApartKernelsThatGetTheSameHandle) {
  EXPECT_THAT(Observe("$program $(yes first=1 second=2 | head -n 50)").launches,
              testing::ElementsAre(Launched("first", 50), Launched("second", 100)));
}

TEST_F(OpenClLaunchesTest, DoesNotCountWhatDidNotRun) {
  const ObservedLaunches seen = Observe("$program refused empty second=0");
  EXPECT_THAT(seen.launches, testing::IsEmpty());
  EXPECT_EQ(StateOf(seen, Backend::kOpenCl), "observed");
}

TEST_F(OpenClLaunchesTest, TakesSilenceAsNoLaunchOnlyWhereOneWouldHaveShown) {
  EXPECT_EQ(StateAfter("true"), "observed");
  Set("OCL_ICD_VENDORS", "/nowhere");
  EXPECT_THAT(StateAfter("true"), testing::StartsWith("no opencl device"));
}

TEST_F(OpenClLaunchesTest, NoticesThatTheLoaderPassesOverTheLayer) {
  options_.libraries = scratch_.path();
  std::filesystem::copy(KERNELGRAPH_OTHER_LAYER, scratch_.path() / "libkernelgraph_opencl_observer.so");
  EXPECT_THAT(StateAfter("$program first=1"),
              testing::StartsWith("the OpenCL loader did not load the layer"));
}

TEST_F(OpenClLaunchesTest, NoticesOneProcessWhoseLoaderHasNoLayers) {
  // All that such a loader does with our library is to open it.
  EXPECT_EQ(StateAfter("$program first=1; LD_PRELOAD=${OCL_ICD_FILENAMES##*:} /bin/true"),
            "a process used an OpenCL loader that does not support layers");
}

TEST_F(OpenClLaunchesTest, NoticesAProcessThatHasLostTheLayer) {
  const LaunchObserver observer = Observer();
  const auto process =
      Unwrap(ChildProcess::Start({Under(observer, "OPENCL_LAYERS= exec $program first=2000000000")}));
  const absl::Time deadline = absl::Now() + absl::Minutes(1);
  const auto state = [&] { return StateOf(observer.Collect(), Backend::kOpenCl); };
  while (state() == "observed" && absl::Now() < deadline) {
  }
  EXPECT_THAT(state(), testing::HasSubstr("its own OPENCL_LAYERS"));
}

TEST_F(OpenClLaunchesTest, KeepsTheUsersLayersInAChildToo) {
  Set("OPENCL_LAYERS", KERNELGRAPH_OTHER_LAYER);
  EXPECT_THAT(Observe("$program first=1 exec first=1").launches, testing::ElementsAre(Launched("first", 2)));
  EXPECT_EQ(output_, "the user's layer\nthe user's layer\n");
}

TEST_F(OpenClLaunchesTest, DoesNotVouchForCommandBuffers) {
  EXPECT_THAT(StateAfter("$program buffer"), testing::HasSubstr("command buffer"));
}

TEST_F(OpenClLaunchesTest, LeavesTheCommandAloneIfItsCountsAreLost) {
  EXPECT_THAT(StateAfter("rm $KERNELGRAPH_OPENCL_LAUNCHES; $program first=1"), testing::HasSubstr("removed"));
  EXPECT_THAT(StateAfter("yes | head -c 40000 1<>$KERNELGRAPH_OPENCL_LAUNCHES; $program first=1"),
              testing::HasSubstr("overwrote"));
}

TEST_F(OpenClLaunchesTest, KnowsThatAnObserverInsideTheCommandTakesItsLaunches) {
  const LaunchObserver outer = Observer();
  Set("KERNELGRAPH_OPENCL_LAUNCHES", outer.Variables().at("KERNELGRAPH_OPENCL_LAUNCHES").c_str());
  Unwrap(LaunchObserver::Create(scratch_.path() / "inner", options_));
  EXPECT_EQ(StateOf(outer.Collect(), Backend::kOpenCl), "the command observed launches itself");
}

}  // namespace
}  // namespace kernelgraph::kernels
