// Affine arithmetic (Comba and Stolfi, 1993), on vectors. For .simd.cpp files.
// A quantity that depends on three unknowns, each from -1 to 1, is enclosed by a linear function of
// them and a bound on the error. Unlike intervals, that keeps what two quantities have in common.
#pragma once

#include "simd/math.hpp"

namespace huelex::HUELEX_ISA {

struct Affine {
  F32 center, slopes[3], error;

  // The furthest that it gets from its centre.
  HUELEX_INLINE F32 radius() const {
    return abs(slopes[0]) + abs(slopes[1]) + abs(slopes[2]) + error;
  }
};

HUELEX_INLINE Affine operator+(const Affine& a, const Affine& b) {
  return {a.center + b.center,
          {a.slopes[0] + b.slopes[0], a.slopes[1] + b.slopes[1], a.slopes[2] + b.slopes[2]},
          a.error + b.error};
}

HUELEX_INLINE Affine operator*(const Affine& a, F32 k) {
  return {a.center * k, {a.slopes[0] * k, a.slopes[1] * k, a.slopes[2] * k}, a.error * abs(k)};
}

HUELEX_INLINE Affine operator*(const Affine& a, float k) { return a * splat(k); }
HUELEX_INLINE Affine operator-(const Affine& a, const Affine& b) { return a + b * -1.0f; }

HUELEX_INLINE Affine operator+(Affine a, float k) {
  a.center += k;
  return a;
}

HUELEX_INLINE Affine operator-(const Affine& a, float k) { return a + -k; }

HUELEX_INLINE Affine operator*(const Affine& a, const Affine& b) {
  Affine product = a * b.center + b * a.center;
  product.center = a.center * b.center;
  product.error += a.radius() * b.radius();
  return product;
}

HUELEX_INLINE Affine fma(const Affine& a, float k, const Affine& c) { return a * k + c; }
HUELEX_INLINE Affine fma(const Affine& a, const Affine& b, float k) { return a * b + k; }

// f(x), for an x that is not negative and an f that is convex or concave. Such a curve strays from
// its chord by at most twice what it does in the middle.
template <class Curve>
HUELEX_INLINE Affine along_chord(const Affine& x, Curve f) {
  const F32 radius = fma(x.center, 1e-5f, x.radius());  // with room for rounding
  const F32 low = max(x.center - radius, splat(1e-20f)), high = x.center + radius;
  const F32 middle = 0.5f * (low + high), first = f(low), last = f(high), between = f(middle);
  const F32 slope = (last - first) / (high - low);
  Affine y = x * slope;
  y.center = fma(x.center - middle, slope, between);
  y.error += abs(between - 0.5f * (first + last));
  return y;
}

HUELEX_INLINE Affine cbrt(const Affine& x) {
  return along_chord(x, [](F32 v) { return cbrt(v); });
}

HUELEX_INLINE Affine operator/(float k, const Affine& x) {
  return along_chord(x, [k](F32 v) { return k / v; });
}

}  // namespace huelex::HUELEX_ISA
