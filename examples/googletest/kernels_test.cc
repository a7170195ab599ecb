#include <gtest/gtest.h>

#include "rms_norm.h"
#include "softmax.h"

TEST(RmsNormTest, ScalesToUnitSize) {
  std::vector<float> out(2);
  RmsNorm({-3, 3}, out);
  EXPECT_EQ(out, std::vector<float>({-1, 1}));
}

TEST(RmsNormTest, Fp8) { GTEST_SKIP() << "this device has no FP8"; }

TEST(SoftmaxTest, SharesEqually) {
  std::vector<float> x = {2, 2};
  Softmax(x);
  EXPECT_EQ(x, std::vector<float>({0.5, 0.5}));
}
