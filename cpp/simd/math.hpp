// Elementary functions on vectors, good to a few parts in ten million. All keep NaN.
#pragma once

#include "simd/vec.hpp"

namespace huelex::HUELEX_ISA {

// c0 + c1 x + c2 x^2 + ...
template <class... Rest>
HUELEX_INLINE F32 polynomial(F32 x, float c0, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return splat(c0);
  } else {
    return fma(polynomial(x, rest...), x, c0);
  }
}

// 2^(x scale) as the product of two factors. The exponent is held to [-125, 125], so that no result
// is subnormal or infinite. The chain of dependent steps is kept short, since that sets the pace.
struct Power {
  F32 fraction, whole;
};
HUELEX_INLINE Power power_of_two(F32 x, float scale) {
  constexpr float kRound = 0x1.8p23f + 127;  // leaves the biased exponent in the low bits
  const float limit = 125 / (scale < 0 ? -scale : scale);
  x = clamp(x, -limit, limit);
  const F32 rounded = fma(x, scale, kRound), f = fma(x, scale, kRound - rounded), f2 = f * f;
  return {fma(fma(fma(f, 0.00132764721f, 0.00967554166f), f2, fma(f, 0.0555071328f, 0.240221197f)),
              f2, fma(f, 0.693146967f, 1.00000007f)),
          (F32)((U32)rounded << 23)};
}

HUELEX_INLINE F32 exp2(F32 x) {
  const Power p = power_of_two(x, 1);
  return p.fraction * p.whole;
}

HUELEX_INLINE F32 exp(F32 x) {
  const Power p = power_of_two(x, 1.44269504f);
  return p.fraction * p.whole;
}

// For positive, normal x.
HUELEX_INLINE F32 log2(F32 x) {
  const I32 exponent = (I32)((U32)x - 0x3f3504f3u) >> 23;  // leaves [sqrt(1/2), sqrt(2))
  const F32 mantissa = (F32)((U32)x - ((U32)exponent << 23));
  const F32 t = (mantissa - 1.0f) / (mantissa + 1.0f);
  const F32 series =
      polynomial(t * t, 2.88539008f, 0.961796694f, 0.577078016f, 0.412198583f, 0.320598898f);
  return fma(t, series, to_float(exponent)) + (x - x);
}

HUELEX_INLINE F32 log(F32 x) { return log2(x) * 0.693147181f; }

// x^p for x >= 0 and p > 0.
HUELEX_INLINE F32 pow(F32 x, float p) { return exp2(log2(max(splat(1e-37f), x)) * p); }

HUELEX_INLINE F32 sigmoid(F32 x) {
  const Power p = power_of_two(x, -1.44269504f);
  return 1.0f / fma(p.fraction, p.whole, 1.0f);
}

// For x >= 0. A guess r of x^(-1/3), made from the bits, is off by e = 1 - x r^3; then the root is
// x r^2 (1 - e)^(-2/3).
HUELEX_INLINE F32 cbrt(F32 x) {
  const F32 r = (F32)round_to_int(fma(to_float((I32)x), -1.0f / 3, 1419910656.0f));
  const F32 rough = x * r * r;
  return rough * polynomial(fma(-rough, r, 1.0f), 0.999999975f, 0.666652083f, 0.555574021f,
                            0.499390843f, 0.453629959f);
}

}  // namespace huelex::HUELEX_ISA
