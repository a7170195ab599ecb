// Writes each token's row into its slot of a cache. Two tokens with one slot would race.
#include <cstdint>

namespace engine {

// A block takes a token. `scale` may be null.
template <typename T>
__global__ void scatter_rows(T* __restrict__ cache, const T* __restrict__ rows, const int64_t* __restrict__ slots,
                             const float* __restrict__ scale, int width) {
  const int64_t token = blockIdx.x;
  const float factor = scale != nullptr ? scale[token] : 1;
  T* const target = cache + slots[token] * width;
  for (int i = threadIdx.x; i < width; i += blockDim.x) target[i] = rows[token * width + i] * factor;
}

}  // namespace engine
