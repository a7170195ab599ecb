#pragma once

#include <cmath>
#include <vector>

inline float RootMeanSquare(const std::vector<float>& x) {
  double sum = 0;
  for (const float value : x) sum += value * value;
  return static_cast<float>(std::sqrt(sum / static_cast<double>(x.size())));
}

inline void RmsNorm(const std::vector<float>& x, std::vector<float>& out) {
  const float rms = RootMeanSquare(x);
  for (size_t i = 0; i < x.size(); ++i) out[i] = x[i] / rms;
}
