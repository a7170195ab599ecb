// Turns each pair of a row by its token's angle, as a rotary embedding does. `y` may be `x`.
__kernel void rotate_pairs(__global const float* x, __global float* y, __global const float* angles, int cols,
                           int pitch) {
  const int row = get_global_id(1);
  const int col = 2 * get_global_id(0);
  if (col >= cols) return;
  const int at = row * pitch + col;
  const float first = x[at];
  const float second = x[at + 1];
  y[at] = first * cos(angles[row]) - second * sin(angles[row]);
  y[at + 1] = first * sin(angles[row]) + second * cos(angles[row]);
}
