#include "ontology/formats/links.h"

#include <gmock/gmock.h>

#include <fstream>

#include "base/scratch.h"
#include "ontology/formats/sources.h"
#include "ontology/tree/tree.h"
#include "support/status_matchers.h"

namespace kernelgraph::ontology {
namespace {

// Whether the kernel of a.cu depends on all files of the kernel of b.cu, in a tree with these files.
bool ATiesToB(SourceFiles tree) {
  tree.insert({{"b.cu", "int reduce(int) {}"}, {"b_table.inc", ""}, {"both.cc", ""}});
  tree["kernelgraph.yaml"] =
      "schema: kernelgraph/v1\nunrelated: {files: [demo.cc]}\n"
      "kernels: {a: {sources: [a.cu, both.cc]}, b: {sources: [b.cu, 'b_*', both.cc]}}";
  const ScratchFolder folder = Unwrap(ScratchFolder::Create());
  for (const auto& [path, text] : tree) std::ofstream(folder.path() / path) << text;
  const Document document =
      Unwrap(DocumentFile{"kernelgraph.yaml", folder.path() / "kernelgraph.yaml", folder.path()}.Load());
  Declarations declarations;
  for (const KernelSettings& kernel : Unwrap(ReadSettings(document)).kernels)
    declarations.kernels.emplace_back().results = kernel.results;
  AssignSources(document.dependencies, declarations);
  return declarations.kernels.front().files.contains("b_table.inc");
}

bool ATiesToB(const std::string& a, const std::string& b) { return ATiesToB({{"a.cu", a}, {"b.cu", b}}); }

TEST(Links, LeadToAKernelThatASourceCalls) {
  const std::string caller = "#include \"ops.h\"\nvoid fused() { if (ops::reduce<float>(1) > 0) {} }";
  for (const char* callee : {"namespace ops { template <class T = int> int reduce(T x) { return x; } }",
                             "extern \"C\" { __attribute__((cold)) std::pair<int, int> reduce(int) {} }",
                             "struct S { int a; };\nint Ops::reduce(int x) const noexcept { return x; }"})
    EXPECT_TRUE(ATiesToB(caller, callee)) << callee;
  for (const char* other :
       {"static int reduce(int) {}", "namespace { int reduce(int) {} }",
        "int reduce(int); int sum() { return reduce(1); }", "struct S { int reduce() {} };"})
    EXPECT_FALSE(ATiesToB(caller, other)) << other;
  const std::string namesake = "namespace b { int run() {} }";
  EXPECT_TRUE(ATiesToB("namespace a { int run() { return b::run(); } }", namesake));
  EXPECT_FALSE(ATiesToB("namespace a { int run() { return run(); } }", namesake));
  EXPECT_FALSE(ATiesToB("namespace a { static int run() { return run(); } }", namesake));
  EXPECT_FALSE(
      ATiesToB({{"a.cu", "void fused() {}"}, {"both.cc", "TEST(Ops, All) { fused(); reduce(1); }"}}));
}

TEST(Links, FindADefinitionHoweverItIsWritten) {
  for (const char* callee :
       {"#ifdef W\nint other(long n) {\n#else\nint other(int n) {\n#endif\n}\nint Reduce(int) {}",
        "#ifdef W\nint Reduce(int n)\n#else\nint other(int n)\n#endif\n{}",
        "Instantiate(int)\ndecltype(1) Reduce(int) {}",
        "template <int N = 1 << 4, enable_if_t<(N < 8), int> = 0> int Reduce(int) {}",
        "template <> int Reduce<int>(int) {}", "template int Reduce<int>(int);",
        "template <class T> int Reduce<Gpu, T>::operator()(T) {}", "int GEMM(int) {}",
        "int Gemm::run(int) {}", "namespace ops { inline namespace v1 { int go(int) {} } }",
        "int go(int) {}"})
    EXPECT_TRUE(ATiesToB("int Fused::run() { Reduce<int>(GEMM(gemm->run(ops::go(1)))); }\nint Fused::go() {}",
                         callee))
        << callee;
  EXPECT_TRUE(ATiesToB(
      {{"a.cu", "int f() { return sum<float>(1); }"}, {"b_impl.cuh", "template <class T> int sum(T) {}"}}));
  EXPECT_FALSE(
      ATiesToB("int f() { return BLOCK + decltype(1)(); }", "const int BLOCK = 1; decltype(1) g() {}"));
}

TEST(Links, TellAUseFromAVariableOfThatName) {
  for (const char* use :
       {"int reduce(int n) { return n * reduce(); }", "#define SUM reduce(1)",
        "void f() { if (sizeof(struct H)) { return reduce(1); } }",
        "template <class T> int operator+(T, T) { return reduce(1); }", "void f(V v) { v.reduce = reduce; }",
        "static int reduce(float* x) { return reduce(1); }", "Op table[] = {&reduce};",
        "using ops::reduce; auto* op = &reduce;", "auto pick() { return reduce; }",
        "void f() { apply(1, reduce); }"})
    EXPECT_TRUE(ATiesToB({{"a.cu", use}})) << use;
  for (const char* other : {"int reduce(int);", "void f(const int* reduce) { g(reduce, reduce[0]); }",
                            "void f() { bool reduce = true; g(reduce); }",
                            "int f(S* s) { return s->reduce + 1; }", "struct S { int reduce(int); };"})
    EXPECT_FALSE(ATiesToB({{"a.cu", other}})) << other;
}

TEST(Links, LeadThroughFilesOfNoKernel) {
  const auto ties = [](const std::string& bridge, const std::string& path = "bridge.cc") {
    return ATiesToB({{"a.cu", "#include \"seen.h\"\nvoid fused() { dispatch(); }"},
                     {"far.c", "int far(void) { return reduce(1); }"},
                     {"table.c", "const struct Op ops[] = {{\"reduce\", reduce}};"},
                     {"plan.h", "struct Plan : Base { int Run() override { return far(); } };"},
                     {path, bridge}});
  };
  for (const char* bridge :
       {"void dispatch() { reduce(1); }",
        "static void step() { far(); }\nvoid dispatch(Options o = {}) { step(); }",
        "#define GO far()\nvoid dispatch() { GO; }",
        "extern const struct Op ops[];\nvoid dispatch() { ops[0].run(); }",
        "void dispatch() { Plan plan; Start(plan); }", "dispatch::dispatch() : n{0}, m{1} { far(); }",
        "int dispatch::operator()(int n) { return far(); }"}) {
    EXPECT_TRUE(ties(bridge)) << bridge;
    EXPECT_FALSE(ties(bridge, "demo.cc")) << bridge;
  }
  for (const char* path : {"bridge.cu", "both.cc"})
    EXPECT_TRUE(ties("void dispatch() { far(); }", path)) << path;
  EXPECT_FALSE(ties("void dispatch() { log(); }\nvoid other() { reduce(1); }", "bridge.cu"));
  EXPECT_FALSE(ties("static void dispatch() { reduce(1); }"));
  EXPECT_TRUE(ties("static inline void dispatch() { far(); }", "seen.h"));
  EXPECT_FALSE(ties("static inline void dispatch() { far(); }", "unseen.h"));
  EXPECT_FALSE(ties("void dispatch();\nint reduce(int);", "seen.h"));
}

TEST(Links, OfAFileOfTestsForBothTieNeither) {
  EXPECT_FALSE(ATiesToB({{"a.cu", "void fused() {}"},
                         {"bridge.cc", "void dispatch() { fused(); reduce(1); }"},
                         {"both.cc", "TEST(Ops, All) { dispatch(); }"}}));
}

}  // namespace
}  // namespace kernelgraph::ontology
