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

// 2^x, with x held to [-125, 125] so that no result is subnormal or infinite.
HUELEX_INLINE F32 exp2(F32 x) {
  x = clamp(x, -125.0f, 125.0f);
  const I32 whole = round_to_int(x);
  const F32 power = polynomial(x - to_float(whole), 1.00000007f, 0.693146967f, 0.240221197f,
                               0.0555071328f, 0.00967554166f, 0.00132764721f);
  return power * (F32)(((U32)whole + 127) << 23);
}

HUELEX_INLINE F32 exp(F32 x) { return exp2(x * 1.44269504f); }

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

HUELEX_INLINE F32 sigmoid(F32 x) { return 1.0f / (1.0f + exp(-x)); }

// For x >= 0. A guess r of x^(-1/3), made from the bits, is off by e = 1 - x r^3; then the root is
// x r^2 (1 - e)^(-2/3).
HUELEX_INLINE F32 cbrt(F32 x) {
  const F32 r = (F32)round_to_int(fma(to_float((I32)x), -1.0f / 3, 1419910656.0f));
  const F32 rough = x * r * r;
  return rough * polynomial(fma(-rough, r, 1.0f), 0.999999975f, 0.666652083f, 0.555574021f,
                            0.499390843f, 0.453629959f);
}

}  // namespace huelex::HUELEX_ISA
