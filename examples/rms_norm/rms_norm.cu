// An RMS norm as inference engines write them: one template for all types, a block reduction from CUB,
// and a host wrapper that picks wide loads where it may.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <cstdint>
#include <cub/block/block_reduce.cuh>

namespace engine {

constexpr int kThreads = 256;

template <typename T, int Width>
struct alignas(sizeof(T) * Width) Pack {
  T values[Width];
};

// A block takes a row. `hidden` is a multiple of Width, and all pointers are aligned for a Pack.
template <typename T, int Width>
__global__ void rms_norm_kernel(T* __restrict__ out, const T* __restrict__ input, const T* __restrict__ weight,
                                float epsilon, int hidden) {
  using Wide = Pack<T, Width>;
  using BlockReduce = cub::BlockReduce<float, kThreads>;
  __shared__ typename BlockReduce::TempStorage storage;
  __shared__ float scale;
  const int64_t start = int64_t{blockIdx.x} * hidden;
  const Wide* row = reinterpret_cast<const Wide*>(input + start);

  float squares = 0;
  for (int i = threadIdx.x; i < hidden / Width; i += kThreads) {
    const Wide x = row[i];
    for (const T value : x.values) squares += float(value) * float(value);
  }
  squares = BlockReduce(storage).Sum(squares);
  if (threadIdx.x == 0) scale = rsqrtf(squares / hidden + epsilon);
  __syncthreads();

  for (int i = threadIdx.x; i < hidden / Width; i += kThreads) {
    Wide x = row[i];
    const Wide w = reinterpret_cast<const Wide*>(weight)[i];
    for (int lane = 0; lane < Width; ++lane) x.values[lane] = T(float(x.values[lane]) * scale * float(w.values[lane]));
    reinterpret_cast<Wide*>(out + start)[i] = x;
  }
}

template <typename T>
void rms_norm(T* out, const T* input, const T* weight, float epsilon, int rows, int hidden, cudaStream_t stream) {
  constexpr int kWidth = 16 / sizeof(T);
  const auto is_aligned = [](const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer) % 16 == 0; };
  const std::initializer_list<const void*> pointers = {out, input, weight};
  if (hidden % kWidth == 0 && std::all_of(pointers.begin(), pointers.end(), is_aligned)) {
    rms_norm_kernel<T, kWidth><<<rows, kThreads, 0, stream>>>(out, input, weight, epsilon, hidden);
  } else {
    rms_norm_kernel<T, 1><<<rows, kThreads, 0, stream>>>(out, input, weight, epsilon, hidden);
  }
}

}  // namespace engine

extern "C" void rms_norm_half(half* out, const half* input, const half* weight, float epsilon, int rows, int hidden,
                              cudaStream_t stream) {
  engine::rms_norm(out, input, weight, epsilon, rows, hidden, stream);
}

extern "C" void rms_norm_bfloat16(nv_bfloat16* out, const nv_bfloat16* input, const nv_bfloat16* weight,
                                  float epsilon, int rows, int hidden, cudaStream_t stream) {
  engine::rms_norm(out, input, weight, epsilon, rows, hidden, stream);
}
