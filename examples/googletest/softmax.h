#pragma once

#include <cmath>
#include <vector>

inline void Softmax(std::vector<float>& x) {
  double sum = 0;
  for (const float value : x) sum += std::exp(value);
  for (float& value : x) value = static_cast<float>(std::exp(value) / sum);
}
