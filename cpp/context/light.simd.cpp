// Weighing candidate lights, and undoing one.
#include "context/kernels.hpp"
#include "simd/vec.hpp"

namespace huelex::HUELEX_ISA {
namespace {

// A channel this high may have been clipped. It was then at least as bright as it reads, so after
// a gain it is not allowed to fall below both of the others: a blown white stays white.
constexpr float kClipped = 254;

HUELEX_INLINE void restore_clipped(const F32 (&raw)[3], F32 (&v)[3]) {
  const F32 floor = min(v[1], max(v[0], v[2]));
  v[0] = raw[0] >= kClipped ? max(v[0], floor) : v[0];
  v[2] = raw[2] >= kClipped ? max(v[2], floor) : v[2];
}

HUELEX_INLINE void unpack(U32 word, F32 (&raw)[3]) {
  for (int c = 0; c < 3; ++c) raw[c] = to_float(word >> 8 * c & 255);
}

void apply(const Gains& given, Words& words, std::size_t count) {
  const Gains gains = given;
  for (std::size_t i = 0; i < count; i += kLanes) {
    U32 word = load<U32>(words.at + i);
    F32 raw[3], v[3];
    unpack(word, raw);
    for (int c = 0; c < 3; ++c) {
      const F32 toe = raw[c] * gains.toe[c];
      const F32 curve = fma(raw[c], gains.curve[c], kCurveOffset * (gains.curve[c] - 1));
      v[c] = gains.toe[c] > 1 ? min(toe, curve) : max(toe, curve);
    }
    restore_clipped(raw, v);
    word &= 0xff000000;
    for (int c = 0; c < 3; ++c) word |= (U32)round_to_int(min(v[c], splat(255))) << 8 * c;
    store(words.at + i, word);
  }
}

// Held above a quarter, the result is a normal float. Darker pixels count for nothing anyway.
HUELEX_INLINE F32 power_32(F32 x) {
  x = max(x, splat(0.25f));
  for (int k = 0; k < 5; ++k) x *= x;
  return x;
}

void add_whiteness(const Words& words, std::size_t count, const float (*gains)[2],
                   std::size_t lights, float* dimmest, float* brightest) {
  constexpr float kUnit = 1 / (255 + kCurveOffset);
  for (std::size_t k = 0; k < lights; ++k) {
    const float gain[]{gains[k][0] * kUnit, kUnit, gains[k][1] * kUnit};
    F32 low{}, high{};
    for (std::size_t i = 0; i < count; i += kLanes) {
      F32 raw[3], v[3];
      unpack(load<U32>(words.at + i), raw);
      for (int c = 0; c < 3; ++c) v[c] = fma(raw[c], gain[c], kCurveOffset * gain[c]);
      restore_clipped(raw, v);
      low += power_32(min(v[0], min(v[1], v[2])));
      high += power_32(max(v[0], max(v[1], v[2])));
    }
    dimmest[k] += reduce_sum(low);
    brightest[k] += reduce_sum(high);
  }
}

}  // namespace

const LightKernels light_kernels_table{apply, add_whiteness};

}  // namespace huelex::HUELEX_ISA
