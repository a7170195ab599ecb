#include <benchmark/benchmark.h>

#include "rms_norm.h"
#include "softmax.h"

void BM_RmsNorm(benchmark::State& state) {
  const std::vector<float> x(state.range(0), 1);
  std::vector<float> out(x.size());
  for (auto _ : state) {
    RmsNorm(x, out);
    benchmark::ClobberMemory();
  }
}
BENCHMARK(BM_RmsNorm)->Arg(4096);

void BM_Softmax(benchmark::State& state) {
  std::vector<float> x(state.range(0), 1);
  for (auto _ : state) {
    Softmax(x);
    benchmark::ClobberMemory();
  }
}
BENCHMARK(BM_Softmax)->Arg(4096);
