// A matrix of 4-bit weights times a vector. Each 32 weights share a scale, in a block of 18 bytes.
#include <cuda_fp16.h>

struct block_q4 {
  half scale;
  unsigned char pairs[16];
};

// A thread takes a row.
__global__ void matvec_q4(const void* weights, const float* x, float* y, int rows, int cols) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  const block_q4* block = static_cast<const block_q4*>(weights) + row * (cols / 32);
  float sum = 0;
  for (int start = 0; start < cols; start += 32, ++block) {
    float part = 0;
    for (int i = 0; i < 16; ++i)
      part += ((block->pairs[i] & 15) - 8) * x[start + i] + ((block->pairs[i] >> 4) - 8) * x[start + i + 16];
    sum += part * __half2float(block->scale);
  }
  y[row] = sum;
}
