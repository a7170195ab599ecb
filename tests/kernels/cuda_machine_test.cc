// What is wrong with a machine is not held against a kernel, and does not let another pass in its place.
#include "kernels/fake_driver_fixture.h"
#include "kernels/manifest/library.h"
#include "kernels/probe/receipt.h"
#include "kernels/probe/survey.h"

namespace kernelgraph::kernels {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class CudaMachineTest : public FakeDriverTest {
 protected:
  // Its error, why it was refused, or its findings.
  static std::string EndOf(const absl::StatusOr<ProbeResult>& result) {
    if (!result.ok()) return "error: " + MessageOf(result.status());
    return result->why_unsupported ? "refused: " + *result->why_unsupported : FindingsOf(result);
  }

  static std::string ReceiptOf(const ProbeResult& result) {
    return WriteReceipt(Unwrap(ReadWith({{"cuda", "k.ptx"}}, {{"k.ptx", ""}})), result, "0", "rack");
  }

  std::string ScratchLibraries() const {
    return fmt::format("LD_LIBRARY_PATH='{}':$LD_LIBRARY_PATH ", scratch_.path().string());
  }

  const std::string source_ =
      "using byte = unsigned char;\n__global__ void add_u8(const byte* a, const byte* b, byte* sum, unsigned "
      "n) {}";
};

TEST_F(CudaMachineTest, TurnsToOpenClOnlyWhereThereIsNoGpu) {
  const auto probe_on = [&](const std::string& machine) {
    SetMachine(machine);
    return ProbeAddition("k.cu", source_, {{"opencl", "k.cl"}});
  };
  EXPECT_EQ(EndOf(probe_on("FAKE_CUDA_RETAIN_0=46")),
            "error: cuda device 0 cannot be used: cuDevicePrimaryCtxRetain failed with fake error 46");
  EXPECT_THAT(EndOf(probe_on("FAKE_CUDA_INIT=803")),
              ContainsRegex("error: .*cuInit failed with fake error 803"));
  if (Unwrap(DescribeDevice(Backend::kCuda)).environment.compiler.starts_with("NVRTC")) {
    for (const std::string code : {"200", "222"})
      EXPECT_THAT(EndOf(probe_on("FAKE_CUDA_LOAD=" + code)), ContainsRegex("error: .*is it older"));
  }
  BuildLibrary("libcuda.so.1", "int cuInit() { return getenv(\"NONE\") ? 100 : 0; }");
  EXPECT_THAT(EndOf(probe_on(ScratchLibraries())), ContainsRegex("error: .*too old"));
  for (const std::string& machine : {ScratchLibraries() + "NONE=1", std::string("FAKE_CUDA_INIT=34")}) {
    const absl::StatusOr<ProbeResult> result = probe_on(machine);
    EXPECT_TRUE(result.ok() ? result->backend == Backend::kOpenCl : absl::IsUnavailable(result.status()))
        << EndOf(result);
  }
}

TEST_F(CudaMachineTest, ListsTheDevicesAfterOneThatIsFull) {
  const auto which_open = [&](const std::string& machine) {
    SetMachine("FAKE_CUDA_DEVICES=3 " + machine);
    std::vector<bool> open;
    for (const absl::StatusOr<DeviceInfo>& info : DescribeDevices(Backend::kCuda, options_))
      open.push_back(info.ok());
    return open;
  };
  EXPECT_THAT(which_open("FAKE_CUDA_RETAIN_0=2 FAKE_CUDA_RETAIN_2=46"),
              testing::ElementsAre(false, true, false));
  EXPECT_THAT(which_open("FAKE_CUDA_INIT=2"), testing::ElementsAre(false));
  EXPECT_THAT(which_open("FAKE_CUDA_INIT=100"), testing::IsEmpty());
}

TEST_F(CudaMachineTest, DoesNotBlameTheKernelForALaunchThatTheDeviceCannotTake) {
  const auto launched = [&](const std::string& keys) {
    return EndOf(ProbeAddition("k.cu", source_, {{"launch", "{items: n, " + keys + "}"}}));
  };
  EXPECT_EQ(launched("group: 64, cluster: 4, cooperative: true"), "");
  EXPECT_THAT(launched("group: 1, cooperative: true"), testing::StartsWith("error: "));
  SetMachine("FAKE_CUDA_SM=80");
  EXPECT_THAT(launched("group: 64, cluster: 4"), testing::StartsWith("refused: "));
}

TEST_F(CudaMachineTest, SaysWhichCompilerProvedIt) {
  const ProbeResult result = Unwrap(ProbeAddition("k.cu", source_, {{"compiler", "nvrtc"}}));
  if (result.why_unsupported) GTEST_SKIP() << *result.why_unsupported;
  EXPECT_THAT(ReceiptOf(result), ContainsRegex(R"("compiled_by": ?"NVRTC 1)"));
  if (result.device.environment.compiler.find("nvcc") == std::string::npos) GTEST_SKIP() << "no nvcc";
  EXPECT_THAT(ReceiptOf(Unwrap(ProbeAddition("k.cu", source_))), ContainsRegex(R"("compiled_by": ?"nvcc 1)"));
}

TEST_F(CudaMachineTest, RefusesCodeForAnotherDevice) {
  const auto probe_for = [&](const std::string& target) {
    return EndOf(ProbeAddition("k.ptx", ".version 8.8\n.target " + target));
  };
  EXPECT_EQ(probe_for("sm_80"), "");
  EXPECT_EQ(probe_for("sm_90a"), "");
  EXPECT_THAT(probe_for("sm_100"),
              ContainsRegex("refused: .*the device is sm_90, and the code is for compute_100"));
  SetMachine("FAKE_CUDA_SM=100");
  EXPECT_THAT(probe_for("sm_90a"), HasSubstr("refused: "));
  SetMachine("FAKE_CUDA_LOAD=209");
  EXPECT_THAT(EndOf(ProbeAddition("k.cubin", "sound")), HasSubstr("refused: "));
}

TEST_F(CudaMachineTest, NamesTheLimitThatALaunchExceeds) {
  const auto launch = [&](const std::string& rule) {
    return EndOf(ProbeAddition("k.ptx", "sound", {{"sizes", "{n: 70000}"}, {"launch", rule}}));
  };
  EXPECT_THAT(launch("{items: [1, n], group: 1}"),
              ContainsRegex("error: .*70000 groups along y, and the device allows 65535.*n=70000"));
  EXPECT_THAT(launch("{items: n, group: 1024}"), HasSubstr("launch bounds allow 512"));
  EXPECT_THAT(launch("{items: n, group: 64, shared_bytes: 4 * n}"),
              HasSubstr("280000 bytes of shared memory"));
}

TEST_F(CudaMachineTest, ProvesNothingWithoutGuardPagesUnlessASanitizerStandsIn) {
  SetMachine("FAKE_CUDA_MAPS_PAGES=0");
  const std::filesystem::path tool = scratch_.path() / "sanitizer";
  setenv("KERNELGRAPH_SANITIZER", tool.c_str(), 1);
  const ProbeResult unwatched = Unwrap(ProbeAddition("k.ptx", "sound"));
  EXPECT_FALSE(unwatched.device.guard_pages);
  EXPECT_EQ(unwatched.verdict(), ProbeVerdict::kUnproven);
  EXPECT_THAT(unwatched.why_unsanitized.value_or(""), HasSubstr("no guard pages"));
  EXPECT_EQ(Unwrap(ProbeAddition("k.ptx", "sound", {{"sanitize", "{none: no tool}"}})).verdict(),
            ProbeVerdict::kProven);

  WriteProgram(tool, R"(log=$4; shift 10; "$@"; echo '=== ERROR SUMMARY: 0 errors' >$log)");
  const ProbeResult watched = Unwrap(ProbeAddition("k.ptx", "sound"));
  EXPECT_EQ(watched.verdict(), ProbeVerdict::kProven);
  EXPECT_THAT(watched.sanitized, testing::ElementsAre("memcheck"));
}

TEST_F(CudaMachineTest, TellsALibraryThatMayOpenAFileBesideItsSource) {
  const auto is_outside = [&](const std::string& body) {
    return Unwrap(ParseSharedObject(
                      BuildLibrary("k.so", "#include <stdio.h>\nvoid f(char* name) {" + body + "}")))
        .spells_outside_path;
  };
  EXPECT_TRUE(is_outside(R"(sprintf(name, "%.*s/table", 9, __FILE__); fopen(name, "r");)"));
  EXPECT_FALSE(is_outside("puts(__FILE__);"));
  EXPECT_FALSE(is_outside(R"(fopen("table", "r");)"));
}

TEST_F(CudaMachineTest, RefusesToTimeALibraryThatCreatesAContext) {
  const std::string library = BuildLibrary("k.so", R"(
    int cuCtxCreate_v2() __attribute__((weak));
    void add(unsigned char* a, unsigned char* b, unsigned char* sum, unsigned n) {
      if (cuCtxCreate_v2) cuCtxCreate_v2();
      while (n--) sum[n] = a[n] + b[n];
    })");
  Texts keys = {{"cuda", ""}, {"entry", ""}, {"launch", ""}, {"library", "k.so"}, {"call", "add"}};
  EXPECT_EQ(EndOf(ProbeAddition("k.so", library, keys)), "");
  keys["timing"] = "{sizes: [{n: 64}]}";
  EXPECT_THAT(EndOf(ProbeAddition("k.so", library, keys)), HasSubstr("k.so calls cuCtxCreate"));
}

TEST_F(CudaMachineTest, ProbesUnderMpsOnlyIfToldToAndThenBlamesNoFaultOnTheKernel) {
  SetMachine("FAKE_CUDA_MPS=1");
  EXPECT_THAT(EndOf(ProbeAddition("k.ptx", "sound")), ContainsRegex("error: .*KERNELGRAPH_ALLOW_MPS"));
  setenv("KERNELGRAPH_ALLOW_MPS", "1", 1);
  EXPECT_EQ(EndOf(ProbeAddition("k.ptx", "sound")), "");
  EXPECT_THAT(EndOf(ProbeAddition("k.ptx", "overrun")), ContainsRegex("error: .*another client's fault"));
  unsetenv("KERNELGRAPH_ALLOW_MPS");
}

TEST_F(CudaMachineTest, DoubtsTimesThatWereTakenBesideAnotherProcess) {
  BuildLibrary("libnvidia-ml.so.1", R"(
    #include <stdlib.h>
    int nvmlInit_v2() { return 0; }
    int nvmlDeviceGetHandleByUUID(char* uuid) { return strcmp(uuid, "GPU-30313233-3435-3637-3839-6162636465ff"); }
    int nvmlDeviceGetComputeRunningProcesses_v3(void* device, unsigned* count, unsigned (*processes)[6]) {
      static int calls;
      processes[0][0] = getenv("IN_CONTAINER") ? 1 << 30 : getpid();
      processes[1][0] = 1;
      *count = getenv("OTHER_AT") && atoi(getenv("OTHER_AT")) == ++calls ? 2 : 1;
      return 0;
    })");
  const auto probe_on = [&](const std::string& machine, const std::string& baseline_items = "n") {
    SetMachine(ScratchLibraries() + machine);
    return Unwrap(ProbeAddition(
        "k.ptx", "sound",
        {{"launch", "{items: 2 * n, group: 64}"},
         {"timing",
          fmt::format("{{sizes: [{{n: 640}}], baseline: {{cuda: k.ptx, launch: {{items: {}, group: 64}}}}}}",
                      baseline_items)}}));
  };
  const ProbeResult alone = probe_on("");
  EXPECT_EQ(alone.verdict(), ProbeVerdict::kFailed);
  EXPECT_THAT(ReceiptOf(alone), testing::Not(HasSubstr("foreign_gpu_procs")));
  EXPECT_EQ(probe_on("IN_CONTAINER=1").other_processes, 0);
  EXPECT_EQ(probe_on("OTHER_AT=1").verdict(), ProbeVerdict::kUnproven);
  const ProbeResult shared = probe_on("OTHER_AT=2 IN_CONTAINER=1", "3 * n");
  EXPECT_EQ(shared.verdict(), ProbeVerdict::kUnproven);
  EXPECT_THAT(ReceiptOf(shared), ContainsRegex(R"("foreign_gpu_procs": ?1)"));
}

class CudaLibraryTest : public CudaMachineTest {
 protected:
  // Its function runs `more`, in which Add(stream, groups) launches the kernel, after one launch of its own.
  absl::StatusOr<ProbeResult> ProbeLibrary(const std::string& more, Texts changes) {
    const std::string text = R"(
      static void *function, *side;
      #define Add(stream, groups) cuLaunchKernel(function, groups, 1, 1, 64, 1, 1, 0, stream, arguments, 0L)
      void add(void* a, void* b, void* sum, unsigned n, void* stream) {
        void* arguments[] = {&a, &b, &sum, &n};
        int is_first = !function;
        if (is_first) cuModuleLoadDataEx(&function, "sound", 0, 0L, 0L), cuStreamCreate(&side, 1);
        Add(stream, (n + 63) / 64);)";
    changes.insert({{"cuda", ""}, {"entry", ""}, {"launch", ""}, {"library", "k.so"}, {"call", "add"}});
    return ProbeAddition("k.so", BuildLibrary("k.so", text + more + "}"), changes);
  }
};

TEST_F(CudaLibraryTest, TimesWorkOnAStreamOfItsOwn) {
  for (const char* machine : {"", "LD_LIBRARY_PATH='" KERNELGRAPH_FAKE_CUDA "/12.4'"}) {
    SetMachine(machine);
    const ProbeResult result = Unwrap(ProbeLibrary("Add(side, 100);", {{"timing", "{sizes: [{n: 640}]}"}}));
    ASSERT_THAT(result.timings, testing::Not(testing::IsEmpty()));
    EXPECT_NEAR(result.timings[0].time_us, 65, 0.01) << machine;
  }
}

TEST_F(CudaLibraryTest, EarnsNoPassByBeingFastOnlyOnRepeatedValues) {
  const auto timing_if = [&](const std::string& condition) {
    const std::string more = R"(
      static char last[640], now[640];
      cuMemcpyDtoH_v2(now, a, n < 640 ? n : 640);
      if (memcmp(now, last, 640) && )" +
                             condition + R"() Add(stream, 100);
      memcpy(last, now, 640);)";
    const std::string timing = "{sizes: [{n: 640}], baseline: {library: k.so, call: plain}}";
    return Unwrap(ProbeLibrary(more + R"(}
      void plain(void* a, void* b, void* sum, unsigned n, void* stream) {
        void* arguments[] = {&a, &b, &sum, &n};
        if (!function) cuModuleLoadDataEx(&function, "sound", 0, 0L, 0L);
        Add(stream, 20);)",
                               {{"timing", timing}}))
        .timings.at(0);
  };
  EXPECT_EQ(timing_if("0").stopped, StopReason::kWithinLimit);
  const Timing remembering = timing_if("1");
  EXPECT_EQ(remembering.stopped, StopReason::kTimeBudget);
  EXPECT_GT(remembering.time_us, 65);
}

TEST_F(CudaLibraryTest, AllowsOnlyTheFirstCallMoreTime) {
  const Texts hasty = {{"deadline", "0.3"}, {"sizes", "{n: 64}"}};
  EXPECT_EQ(EndOf(ProbeLibrary("if (is_first) usleep(500000);", hasty)), "");
  EXPECT_EQ(EndOf(ProbeLibrary("if (!is_first) usleep(500000);", hasty)), "timeout");
}

TEST(ComputeSanitizerLog, IsCleanOnlyIfWholeAndAccusesOnlyOnAReport) {
  const Sanitizer& tool = SpecOf(Backend::kCuda).sanitizers.at(0);
  const std::string clean = "ERROR SUMMARY: 0 errors";
  const std::string overflow =
      "Warning: Detected overflow of tracked cuda::barrier structures. Results might be incorrect.\n";
  for (const auto& [lines, expected] : std::vector<std::pair<std::string, std::string>>{
           {clean, "clean"},
           {"RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)", "clean"},
           {"", "unchecked"},
           {"ERROR SUMMARY: 0", "unchecked"},
           {"RACECHECK SUMMARY: 0 hazards displayed (", "unchecked"},
           {"RACECHECK SUMMARY: 0 hazards displayed (2 errors, 0 warnings)", "unchecked"},
           {clean + "\nInval", "unchecked"},
           {"Error: process didn't terminate successfully\n" + clean, "unchecked"},
           {"Warning: Maximum number of hazards reached\n" + clean, "unchecked"},
           {overflow + clean, "unchecked"},
           {overflow + "Barrier error detected. Missing init.", "unchecked"},
           {"Warpgroup MMA sequence error detected", "accused"},
           {"Malloc/Free error encountered : Double free", "accused"},
           {"Illegal instruction\n    at k+0x10\n    by thread (0,0,0) in block (0,0,0)", "accused"}}) {
    std::string text = "========= COMPUTE-SANITIZER\n";
    for (const std::string_view line : Split(lines, '\n')) text += fmt::format("========= {}\n", line);
    const SanitizerLog log = tool.read_log(text, {});
    EXPECT_EQ(log.is_clean ? "clean" : log.accusation ? "accused" : "unchecked", expected) << lines;
  }
}

}  // namespace
}  // namespace kernelgraph::kernels
