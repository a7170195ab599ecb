#include "ontology/verdicts/resolve_family.h"

#include <algorithm>
#include <cstring>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace kernelgraph::ontology {
namespace {

uint32_t PortableWord(std::span<const uint32_t> tags, uint32_t mask) {
  uint32_t word = 0;
  for (size_t node = 0; node < tags.size(); ++node)
    word |= static_cast<uint32_t>((tags[node] & mask) != 0) << node;
  return word;
}

#if defined(__x86_64__)
// NOLINTBEGIN(portability-simd-intrinsics)

// The processor's own prefetcher stops at the end of each page.
void PrefetchAhead(const uint32_t* tags) {
  constexpr uintptr_t kBytesAhead = 4096;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the array, where no pointer may point.
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(tags) + kBytesAhead));
}

// All ones in the lane of each of eight nodes that is not of the family.
[[gnu::target("avx2")]] __m256i Misses(const uint32_t* tags, __m256i mask) {
  const __m256i loaded = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(tags));
  return _mm256_cmpeq_epi32(_mm256_and_si256(loaded, mask), _mm256_setzero_si256());
}

[[gnu::target("avx2")]] void Avx2Words(const uint32_t* tags, uint32_t mask, std::span<uint32_t> words) {
  const __m256i wanted = _mm256_set1_epi32(static_cast<int>(mask));
  // Packing works within each half of a register, which leaves the groups of four nodes interleaved.
  const __m256i in_order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
  for (uint32_t& word : words) {
    const __m256i low = _mm256_packs_epi32(Misses(tags, wanted), Misses(tags + 8, wanted));
    const __m256i high = _mm256_packs_epi32(Misses(tags + 16, wanted), Misses(tags + 24, wanted));
    const __m256i bytes = _mm256_permutevar8x32_epi32(_mm256_packs_epi16(low, high), in_order);
    word = ~static_cast<uint32_t>(_mm256_movemask_epi8(bytes));
    tags += kNodesPerWord;
  }
}

// The fewer instructions a cache line takes, the more lines the processor has under way.
[[gnu::target("avx512f")]] void Avx512Words(const uint32_t* tags, uint32_t mask, std::span<uint32_t> words) {
  const __m512i wanted = _mm512_set1_epi32(static_cast<int>(mask));
  char* const halves = reinterpret_cast<char*>(words.data());
  const size_t count = 2 * words.size();
#pragma GCC unroll 16
  for (size_t half = 0; half < count; ++half) {
    PrefetchAhead(tags + 16 * half);
    const __mmask16 members = _mm512_test_epi32_mask(wanted, _mm512_loadu_si512(tags + 16 * half));
    std::memcpy(halves + half * sizeof(members), &members, sizeof(members));
  }
}

// NOLINTEND(portability-simd-intrinsics)
#endif

}  // namespace

bool Supports(InstructionSet instructions) {
#if defined(__x86_64__)
  if (instructions == InstructionSet::kAvx2) return __builtin_cpu_supports("avx2");
  if (instructions == InstructionSet::kAvx512) return __builtin_cpu_supports("avx512f");
#endif
  return instructions == InstructionSet::kPortable;
}

InstructionSet WidestInstructionSet() {
  if (Supports(InstructionSet::kAvx512)) return InstructionSet::kAvx512;
  return Supports(InstructionSet::kAvx2) ? InstructionSet::kAvx2 : InstructionSet::kPortable;
}

void ResolveFamily(std::span<const uint32_t> tags, uint32_t mask, std::span<uint32_t> node_set,
                   InstructionSet instructions) {
  const size_t vectorized = instructions == InstructionSet::kPortable ? 0 : tags.size() / kNodesPerWord;
#if defined(__x86_64__)
  if (instructions == InstructionSet::kAvx2) Avx2Words(tags.data(), mask, node_set.first(vectorized));
  if (instructions == InstructionSet::kAvx512) Avx512Words(tags.data(), mask, node_set.first(vectorized));
#endif
  for (size_t word = vectorized; word < WordsFor(tags.size()); ++word) {
    const std::span<const uint32_t> rest = tags.subspan(word * kNodesPerWord);
    node_set[word] = PortableWord(rest.first(std::min(rest.size(), kNodesPerWord)), mask);
  }
}

}  // namespace kernelgraph::ontology
