// A matrix of 4-bit weights times a vector. Each 32 weights share a scale, in a block of 18 bytes.
typedef struct {
  ushort scale;  // the bits of a half
  uchar pairs[16];
} block_q4;

// A work item takes a row.
__kernel void matvec_q4(__global const void* weights, __global const float* x, __global float* y, int rows, int cols) {
  const int row = get_global_id(0);
  if (row >= rows) return;
  __global const block_q4* block = (__global const block_q4*)weights + row * (cols / 32);
  float sum = 0;
  for (int start = 0; start < cols; start += 32, ++block) {
    float part = 0;
    for (int i = 0; i < 16; ++i)
      part += ((block->pairs[i] & 15) - 8) * x[start + i] + ((block->pairs[i] >> 4) - 8) * x[start + i + 16];
    sum += part * vload_half(0, (__global const half*)&block->scale);
  }
  y[row] = sum;
}
