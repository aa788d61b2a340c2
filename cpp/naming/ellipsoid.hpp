// The score of one term on vectors. For .simd.cpp files.
#pragma once

#include "naming/kernels.hpp"
#include "simd/vec.hpp"

namespace huelex::HUELEX_ISA {

// z = g (h - d) = g d (1 / |U v| - 1). A root by an estimate and a Newton step comes out
// doubled, hence the half and the quarter.
HUELEX_INLINE F32 score(const Ellipsoid& e, F32 p0, F32 p1, F32 p2) {
  const F32 v0 = p0 - e.center[0], v1 = p1 - e.center[1], v2 = p2 - e.center[2];
  const F32 d2 = fma(v2, v2, fma(v1, v1, fma(v0, v0, e.tiny)));
  const F32 w0 = fma(v0, e.u00, fma(v1, e.u01, v2 * e.u02));
  const F32 w1 = fma(v1, e.u11, v2 * e.u12), w2 = v2 * e.u22;
  const F32 m2 = fma(w0, w0, fma(w1, w1, fma(w2, w2, kTiny)));
  const F32 rm = rsqrt_estimate(m2), excess = fma(rm, fma(-(m2 * rm), rm, 3.0f), -2.0f);
  // With AVX2 the divider, which is idle otherwise, can keep up with one of the two roots.
  if constexpr (kBytes == 32) return sqrt(d2) * e.half_steepness * excess;
  const F32 rd = rsqrt_estimate(d2), d = d2 * rd;
  return (d * e.quarter_steepness) * fma(-d, rd, 3.0f) * excess;
}

}  // namespace huelex::HUELEX_ISA
