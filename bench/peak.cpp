// Prints one core's multiply-adds a second in float32 and in 8 bits, with no memory traffic.
#include <algorithm>
#include <chrono>
#include <cstdio>

#include "simd/dot.hpp"

using namespace huelex::HUELEX_ISA;

// Keeps the compiler from merging or dropping steps.
template <class V>
HUELEX_INLINE void hide(V& value) {
#if defined(__aarch64__)
  asm volatile("" : "+w"(value));
#else
  asm volatile("" : "+v"(value));
#endif
}

template <class V, class Step>
double rate(Step step) {
  constexpr int kSums = 12, kRounds = 200000;
  double best = 0;
  for (int attempt = 0; attempt < 50; ++attempt) {
    V sums[kSums] = {}, x = {};
    const auto start = std::chrono::steady_clock::now();
    for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 12
      for (int i = 0; i < kSums; ++i) {
        V sum = sums[i];
        sum = step(sum, x);
        hide(sum);
        hide(x);
        sums[i] = sum;
      }
    }
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    best = std::max(best, 1.0 * kSums * kRounds / spent.count());
  }
  return best;
}

int main() {
  std::printf("%g %g\n", kLanes * rate<F32>([](F32 sum, F32 x) { return fma(x, x, sum); }),
              kBytes * rate<I32>([](I32 sum, I32 x) { return dot4(sum, x, x); }));
}
