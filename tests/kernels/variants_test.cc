#include "kernels/capability/capability.h"
#include "kernels/manifest/baseline.h"
#include "kernels/manifests.h"

namespace kernelgraph::kernels {
namespace {

using testing::HasSubstr;

Texts Templated(Texts changes) {
  changes.insert(
      {{"opencl", ""},
       {"cuda", "k.cl"},
       {"entry", "ops::k<T, N>"},
       {"variants", "{T: [bfloat16, double], N: [32, 64]}"},
       {"params", "[{name: T, type: const T*, length: next_pow2(n)}, {name: y, type: T*, shape: [n, N]}]"},
       {"options", "{cuda: {sm_90: [\"-DNAME=k_${T}\"]}}"},
       {"launch", "{items: n, group: N}"}});
  return changes;
}

TEST(Variants, AreEveryCombinationWithItsValuesPutIn) {
  const Manifest manifest = Unwrap(ReadWith(Templated({})));
  ASSERT_EQ(manifest.variant_count(), 4);
  const Manifest& second = manifest.VariantAt(1);
  const Implementation& kernel = second.implementations.at(Backend::kCuda);
  EXPECT_EQ(second.variant_name(), "T=bfloat16 N=64");
  EXPECT_EQ(kernel.entry, "ops::k<__nv_bfloat16, 64>");
  EXPECT_EQ(ToString(second.signature()), "const bfloat16* T, bfloat16* y");
  EXPECT_EQ(Unwrap(second.parameters[0].length.Evaluate({33})), 64);
  EXPECT_EQ(Unwrap(second.parameters[1].length.Evaluate({3})), 192);
  EXPECT_EQ(Unwrap(kernel.launch.group[0].Evaluate({1})), 64);
  EXPECT_THAT(kernel.CodeFor("sm_100")->options, testing::ElementsAre("-DNAME=k_bfloat16"));
  EXPECT_THAT(kernel.CodeFor("sm_89")->options, testing::IsEmpty());
  EXPECT_THAT(RequirementsOf(manifest, Backend::kCuda), testing::Contains("float64"));
}

TEST(Variants, MayBeListed) {
  EXPECT_EQ(
      Unwrap(ReadWith(Templated({{"variants", "[{T: half, N: [1, 2]}, {T: float, N: 4}]"}}))).variant_count(),
      3);
}

TEST(Variants, AreEachTimedAgainstTheirOwnOlderSelf) {
  const auto timed = [](const std::string& variants) {
    return Unwrap(ReadWith(Templated({{"variants", variants}, {"timing", "{cache: warm}"}})));
  };
  const Manifest older = timed("{N: 1, T: [float, half]}");
  const Manifest against = Unwrap(WithBaselineFrom(timed("{T: [half, float], N: 1}"), older));
  EXPECT_EQ(against.VariantAt(1).timing->baseline.at(Backend::kCuda).entry, "ops::k<float, 1>");
  EXPECT_THAT(Outcome(WithBaselineFrom(timed("{T: [half, double], N: 1}"), older).status()),
              HasSubstr("it had no variant T=double N=1"));
}

TEST(NewerKeys, RejectWhatWouldProveLessThanItSays) {
  const std::vector<std::pair<Texts, std::string>> faults = {
      {{{"variants", "{T: half, N: 1, U: [1, 2]}"}}, "`U` stands in no"},
      {{{"variants", "{T: half, N: 1, U: [1, 2]}"}, {"opencl", "k.cl"}, {"entry", "{cuda: k<U>, opencl: k}"}},
       "`options` for opencl"},
      {{{"variants", "{T: half, N: 1, U: [1, 2]}"}, {"timing", "{baseline: {cuda: k.cl, entry: k<U>}}"}},
       "`options` for cuda"},
      {{{"variants", "{T: [], N: 1}"}}, "`T` has no values"},
      {{{"variants", "[]"}}, "variants is empty"},
      {{{"variants", "{n: [1]}"}}, "name of a size too"},
      {{{"variants", "{T: [half, flaot], N: 1}"}}, "unknown type \"const flaot*\""},
      {{{"variants", "{T: [a, b, c, d, e, f, g, h, i], N: [1, 2, 3, 4, 5, 6, 7, 8]}"}},
       "more than 64 variants"},
      {{{"cuda", "{sm90: k.cl}"}}, "such as `sm_90`"},
      {{{"opencl", "k.cl"}}, "only CUDA has templates"},
      {{{"call", "k"}}, "`call` goes with a `library`"},
      {{{"library", "k.c"}, {"call", "k"}}, "is not a 64-bit shared library"},
      {{{"sanitize", "[memchek]"}}, "did you mean `memcheck`"},
      {{{"reference", "k.py"}}, "write {command: python3 k.py}"},
      {{{"reference", "{command: python3 absent.py}"}}, "\"absent.py\" does not exist"},
      {{{"generator", "{command: cat | sort}"}}, "no shell reads a command"},
  };
  for (const auto& [changes, message] : faults)
    EXPECT_THAT(Outcome(ReadWith(Templated(changes)).status()), HasSubstr(message));
}

TEST(Commands, BringTheirFilesIntoTheRevision) {
  const auto read = [](const std::string& script, const std::string& module) {
    return Unwrap(ReadWith({{"reference", "{command: python3 -u r.py, files: [m.py]}"}},
                           {{"r.py", script}, {"m.py", module}}));
  };
  EXPECT_NE(read("a\n", "b\n").revision, read("c\n", "b\n").revision);
  EXPECT_NE(read("a\n", "b\n").revision, read("a\n", "c\n").revision);
  EXPECT_EQ(read("a\n", "b\n").revision, read("\xEF\xBB\xBF"
                                              "a\r\n",
                                              "b\r\n")
                                             .revision);
  for (const char* script :
       {"open('/data/t.npy')", "p = \"~/t.npy\"", "#!/bin/sh\ncat /data/t", "#!/bin/sh\n. $HOME/t"})
    EXPECT_TRUE(read("", script).has_outside_sources) << script;
  for (const char* script : {"", "open('/dev/null')", "x = a /bb/ c  # 'https://example.com/a/b'",
                             "'%s/t/u' % folder", "#!/usr/bin/env sh\necho $0/in/x.npy 2>/dev/null"})
    EXPECT_FALSE(read("", script).has_outside_sources) << script;
  const auto by_include = [](const std::string& header) {
    return Unwrap(ReadWith({}, {{"k.cl", "#include " + header}, {"own.h", ""}})).has_outside_sources;
  };
  for (const char* header : {"<cutlass/gemm/gemm.h>", "\"mkl.h\""}) EXPECT_TRUE(by_include(header)) << header;
  for (const char* header : {"\"own.h\"", "<cuda_fp16.h>", "<cub/cub.cuh>", "<cstdint>", "<immintrin.h>"})
    EXPECT_FALSE(by_include(header)) << header;
  const auto by_option = [](const std::string& option) {
    return Unwrap(ReadWith({{"options", "{opencl: ['" + option + "']}"}})).has_outside_sources;
  };
  for (const char* option :
       {"-I/opt", "-DX=1 -I /opt", "-DX=1 -I/opt", "-isystem /opt", "-isystem/opt", "-DH=</opt/h.h>",
        "-I//opt", "-I/über", "-I /@work", "-I / -DX", "--include-path=/"})
    EXPECT_TRUE(by_option(option)) << option;
  for (const char* option : {"-Ia/b", "-Iinclude/a", "-I a/b", "-DX=1/2", "-DX=(1 / 2)"})
    EXPECT_FALSE(by_option(option)) << option;
  EXPECT_TRUE(Unwrap(ReadWith({{"reference", "{command: python3 /opt/r.py}"}})).has_outside_sources);
  const auto is_outside = [](const std::string& word) {
    return Unwrap(ReadWith({{"reference", "{command: [python3, r.py, '" + word + "']}"}}, {{"r.py", ""}}))
        .has_outside_sources;
  };
  for (const char* word : {"--table=/a", "X=/a", "-I/a", "X=a:/b", "X=~/a", "--table=../a", "open(\"/a\")"})
    EXPECT_TRUE(is_outside(word)) << word;
  for (const char* word : {"--table=a/b", "X=./a", "a/b", "-u"}) EXPECT_FALSE(is_outside(word)) << word;
  const auto by_command = [](const std::string& command) {
    return Unwrap(ReadWith({{"reference", "{command: " + command + "}"}}, {{"r.py", ""}}))
        .has_outside_sources;
  };
  for (const char* command :
       {"python3 -I r.py", "env X=1 python3.12 -uE r.py", "Rscript r.py", "sh r.py", "python3 -c pass"})
    EXPECT_TRUE(by_command(command)) << command;
  for (const char* command : {"python3 -u r.py -I", "env X=1 python3 r.py", "./r.py"})
    EXPECT_FALSE(by_command(command)) << command;
}

}  // namespace
}  // namespace kernelgraph::kernels
