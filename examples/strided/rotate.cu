// Turns each pair of a row by its token's angle, as a rotary embedding does. `y` may be `x`.
__global__ void rotate_pairs(const float* x, float* y, const float* angles, int cols, int pitch) {
  const int row = blockIdx.y;
  const int col = 2 * (blockIdx.x * blockDim.x + threadIdx.x);
  if (col >= cols) return;
  const int at = row * pitch + col;
  const float first = x[at];
  const float second = x[at + 1];
  y[at] = first * cos(angles[row]) - second * sin(angles[row]);
  y[at + 1] = first * sin(angles[row]) + second * cos(angles[row]);
}
