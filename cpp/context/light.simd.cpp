// Undoing a light: a gain for each linear channel, applied to sRGB levels.
#include "context/light.hpp"
#include "simd/vec.hpp"

namespace huelex::HUELEX_ISA {
namespace {

// A clipped channel was at least as bright as it reads, so after a gain it is not allowed to fall
// below both of the others: a blown white stays white.
HUELEX_INLINE void restore_clipped(const F32 (&raw)[3], F32 (&v)[3]) {
  const F32 middle = max(min(v[0], v[1]), min(max(v[0], v[1]), v[2]));
  for (int c = 0; c < 3; ++c) v[c] = raw[c] >= splat(kClipped) ? max(v[c], middle) : v[c];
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

}  // namespace

const LightKernels light_kernels_table{apply};

}  // namespace huelex::HUELEX_ISA
