// The sRGB transfer curve on vectors. For .simd.cpp files.
#pragma once

#include "simd/math.hpp"

namespace huelex::HUELEX_ISA {

// For 0 to 1. The power 2.4 is y^2 times a polynomial in 2 sqrt(y), good to 6e-7.
HUELEX_INLINE F32 srgb_to_linear(F32 x) {
  const F32 y = x + 0.055f;
  const F32 r = rsqrt_estimate(y), rough = y * r;
  const F32 root = rough * fma(-rough, r, 3.0f);
  const F32 curve = y * y *
                    polynomial(root, 0.024858525f, 0.627491081f, -0.275504905f, 0.214255034f,
                               -0.12281615f, 0.0456624299f, -0.00976281462f, 0.000908081702f);
  return x > 0.04045f ? curve : x * (1 / 12.92f);
}

// For 0 to 1, good to a fifth of an 8-bit level: a polynomial in the fourth root.
HUELEX_INLINE F32 linear_to_srgb(F32 x) {
  const F32 root = rsqrt_estimate(rsqrt_estimate(x));
  const F32 curve =
      polynomial(root, -0.0629395739f, 0.181491834f, 1.16670427f, -0.389547924f, 0.104442885f);
  return x > 0.0031308f ? min(curve, splat(1)) : x * 12.92f;
}

}  // namespace huelex::HUELEX_ISA
