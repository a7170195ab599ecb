// Writes each token's row into its slot of a cache. Two tokens with one slot would race.
//
// A group takes a token. `scale` may be null.
__kernel void scatter_rows(__global float* cache, __global const float* rows, __global const long* slots,
                           __global const float* scale, int width) {
  const long token = get_group_id(0);
  const float factor = scale != 0 ? scale[token] : 1;
  __global float* const target = cache + slots[token] * width;
  for (int i = get_local_id(0); i < width; i += get_local_size(0)) target[i] = rows[token * width + i] * factor;
}
