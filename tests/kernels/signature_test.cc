#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "base/wire.h"
#include "kernels/sandbox/messages.h"
#include "kernels/signature/definitions.h"

namespace kernelgraph::kernels {
namespace {

Signature Declared(const std::string& parameters) {
  return FindDefinitions("void f(" + parameters + ") {}").at(0).signature;
}

std::string Difference(const std::string& promised, const std::string& declared) {
  return FirstDifference(Declared(promised), Declared(declared)).value_or("none");
}

TEST(Signature, IgnoresWhatMakesNoDifferenceToACaller) {
  for (const char* declared :
       {"const uchar*x,uint n", "__global const unsigned char* restrict x, const unsigned int n",
        "char unsigned const* const __restrict__ x /* in, */, // count\n unsigned n",
        "__constant uchar* x __attribute__((aligned(4))), [[maybe_unused]] std::uint32_t n = 1",
        "const uint8_t x[], unsigned", "const uint8_t* __restrict__, unsigned int"}) {
    EXPECT_EQ(Difference("const uint8_t* x, uint32_t n", declared), "none") << declared;
  }
}

TEST(Signature, SaysWhatDiffers) {
  EXPECT_EQ(Difference("int m, int n", "int n, int m"), "parameter 1 is `int n`, not `int m`");
  EXPECT_EQ(Difference("int m, int n", "int m"), "it takes 1 parameter, not 2");
  for (const char* declared : {"const float x", "const float** x", "const double* x", "const int* x",
                               "const float4* x", "__local const float* x"}) {
    EXPECT_NE(Difference("const float* x", declared), "none") << declared;
  }
  EXPECT_EQ(Difference("const float* x", "float* x"), "none");
  EXPECT_NE(Difference("float* x", "const float* x"), "none");
  EXPECT_EQ(Difference("float* x", "float* const x"), "none");
}

TEST(Signature, ChecksOnlySizesWhereThatIsAllThatIsKnown) {
  const Signature promised = Declared("float* y, short n");
  EXPECT_EQ(FirstDifference(promised, {{.size_bytes = 8}, {.size_bytes = 2}}), std::nullopt);
  EXPECT_EQ(FirstDifference(promised, {{.size_bytes = 8}, {.size_bytes = 4}}),
            "parameter 2 is `4 bytes`, not `short n`");
}

TEST(Definitions, AreNotFoundInCommentsTextsMacrosOrPrototypes) {
  const std::vector<Definition> found = FindDefinitions(R"(
    /* __global__ void a(int n) {} */
    #define B __global__ void b(int n) \
      {}
    __global__ void c(int n);
    __device__ int helper(void) { if (1'000) { puts("void d(int n) {}"); } return '"'; }
    extern "C" __global__ void __launch_bounds__(256, 2) e(int n) {})");
  ASSERT_EQ(found.size(), 2);
  EXPECT_THAT(found[0], testing::FieldsAre("helper", testing::IsEmpty(), false, false));
  EXPECT_THAT(found[1], testing::FieldsAre("e", testing::SizeIs(1), true, false));
}

TEST(KernelNames, CountOverloadsThatAreCompiledTogether) {
  const std::string one = "__global__ void __launch_bounds__(64) k(float* x) { x[0] = 1; }\n";
  const auto count = [&](const std::string& layout) {
    return OverloadedKernelsIn(absl::StrReplaceAll(layout, {{"K", one}, {"|", "\n"}}))["k"];
  };
  EXPECT_EQ(count("K __global__ void k(int*); __global__ void other() {}"), 0);
  EXPECT_EQ(count("K namespace n { K } template <> __global__ void k<int>(int*) {}"), 3);
  EXPECT_EQ(count("#if A|K#elif B|K#else|K#endif|#ifndef A|K#endif"), 0);
  EXPECT_EQ(count("K#ifdef A|K#else|K K#endif"), 3);
  EXPECT_EQ(count("#ifndef GUARD|K#if 0|K#if A|K#endif|#else|K#endif|#endif"), 2);
  EXPECT_EQ(count("#endif|K#if A|K"), 2);
}

TEST(KernelNames, AreFoundHoweverTheyAreDeclared) {
  EXPECT_THAT(KernelNamesIn(R"(
    __global__ void declared_only(int*);
    // __global__ void in_a_comment() {}
    template <int W> __global__ std::enable_if_t<(W > 0) && Ok<W>::value> constrained(Pack<W>* p = Make(1)) {}
    template <> __global__ void special<float, 4>(float*) {}
    static __global__ BOUNDS(256) void __launch_bounds__(256, 2) bounded() noexcept(true) {}
    template <class T> __global__ auto trailing(T) -> void requires(sizeof(T) > 1) {}
    __global__ void PASTE(pasted, 2)(int) {}
    #define MAKE(name) \
      __global__ void name() {}
    #define __global__
    kernel void of_opencl() {}
    void host(Kernel kernel) { kernel<<<1, 1>>>(); if (true) {} })"),
              testing::UnorderedElementsAre("constrained", "special", "bounded", "trailing", "PASTE", "MAKE",
                                            "of_opencl"));
}

TEST(Signature, OfAKernelHasItsWholeNameWhateverTheLetters) {
  EXPECT_THAT(KernelNamesIn("// \xe9\n kernel void größe() {} kernel void a$k() {} kernel void $k() {}"
                            "kernel\u00a0void\u3000ék() {}\ufeff__global__ void\u200b k() {}"),
              testing::UnorderedElementsAre("größe", "a$k", "$k", "ék", "k"));
}

TEST(Signature, KnowsOnlyTheStandardScopesOfATypeName) {
  for (const char* type : {"const std::int64_t*", "::std::int64_t", "cuda::std::int64_t"})
    EXPECT_EQ(ParameterType::Parse(type).element(), ElementType::kInt64) << type;
  for (const char* type : {"mystd::int64_t", "ours::std::int64_t", "VECTOR std::int64_t"})
    EXPECT_EQ(ParameterType::Parse(type).element(), std::nullopt) << type;
}

TEST(Signature, FromAChildIsRefusedIfAFlagWasOverwritten) {
  std::string bytes = wire::Encode(ParameterType::Parse("local int*"));
  EXPECT_TRUE(wire::Decode<ParameterType>(bytes).has_value());
  bytes.back() = 7;
  EXPECT_FALSE(wire::Decode<ParameterType>(bytes).has_value());
}

}  // namespace
}  // namespace kernelgraph::kernels
