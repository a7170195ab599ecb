// Blocks of 32 signed bytes with one scale each, back to floats, as CPU inference libraries do it.
#include <immintrin.h>
#include <stdint.h>

enum { kBlock = 32, kLanes = 8 };

static __m256 scaled_lanes(const int8_t* quants, float scale) {
  const __m256i wide = _mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i*)quants));
  return _mm256_mul_ps(_mm256_cvtepi32_ps(wide), _mm256_set1_ps(scale));
}

void dequantize_q8(const int8_t* quants, const float* scales, float* out, int64_t n) {
  int64_t i = 0;
  if ((uintptr_t)out % sizeof(__m256) == 0) {
    for (; i + kLanes <= n; i += kLanes) _mm256_store_ps(out + i, scaled_lanes(quants + i, scales[i / kBlock]));
  }
  for (; i < n; ++i) out[i] = quants[i] * scales[i / kBlock];
}
