// sRGB to opponent colour spaces: CIELAB and CIELUV (CIE 15), lsY (MacLeod and Boynton, 1979),
// DKL (Derrington, Krauskopf and Lennie, 1984) and Oklab (Ottosson, 2020).
// 1. The sRGB curve (IEC 61966-2-1) gives linear light.
// 2. A 3 x 3 matrix gives XYZ or cone responses, relative to D65.
// 3. Each space applies its own cube roots, ratios or differences.
// For .simd.cpp files. T is F32 for colours, or Affine for bounds on a box of them.
#pragma once

#include "color/affine.hpp"
#include "color/planes.hpp"

namespace huelex::HUELEX_ISA {

// All of these take linear sRGB.
inline constexpr Mat kXyz{{{0.4124564, 0.3575761, 0.1804375},
                           {0.2126729, 0.7151522, 0.0721750},
                           {0.0193339, 0.1191920, 0.9503041}}};
inline constexpr Mat kRelativeXyz = kXyz.relative_to_white();
inline constexpr Mat kCones =
    Mat{{{0.15516, 0.54307, -0.03287}, {-0.15516, 0.45692, 0.03287}, {0, 0, 0.0593}}} * kXyz;
inline constexpr Mat kLuminanceAndS = Mat{{{1, 1, 0}, {1, 0, 0}, {0, 0, 1}}} * kCones;
inline constexpr Mat kDkl =
    (Mat{{{1, 0, 0}, {-1, 1, 0}, {-1, 0, 1}}} * kLuminanceAndS.relative_to_white()).reaching_100();
inline constexpr Mat kOklabCones{{{0.4122214708, 0.5363325363, 0.0514459929},
                                  {0.2119034982, 0.6806995451, 0.1073969566},
                                  {0.0883024619, 0.2817188376, 0.6299787005}}};
// From the cube roots of those cones.
inline constexpr Mat kOklab{{{21.04542553, 79.36177850, -0.40720468},
                             {197.79984951, -242.85922050, 45.05937099},
                             {2.59040371, 78.27717662, -80.86757660}}};

// A trace of white gives black the chromaticity of white where a ratio would be 0 / 0.
inline constexpr float kFlare = 1e-15f;

HUELEX_INLINE F32 lab_curve(F32 t) {
  return t > 216.0f / 24389 ? cbrt(t) : fma(t, 841.0f / 108, 4.0f / 29);
}

HUELEX_INLINE Affine lab_curve(const Affine& t) {
  return along_chord(t, [](F32 v) { return lab_curve(v); });
}

template <class T>
HUELEX_INLINE TripleOf<T> with_flare(const TripleOf<T>& v) {
  return {v.a + kFlare, v.b + kFlare, v.c + kFlare};
}

template <class T>
HUELEX_INLINE T lightness(T curved) {
  return (curved - 4.0f / 29) * 116.0f;
}

template <class T>
HUELEX_INLINE TripleOf<T> lab(const TripleOf<T>& rgb) {
  const TripleOf<T> xyz = kRelativeXyz(rgb);
  const T x = lab_curve(xyz.a), y = lab_curve(xyz.b), z = lab_curve(xyz.c);
  return {lightness(y), (x - y) * 500.0f, (y - z) * 200.0f};
}

template <class T>
HUELEX_INLINE TripleOf<T> luv(const TripleOf<T>& rgb) {
  constexpr float kX = 0.95047f, kZ = 1.08883f, kWhite = kX + 15 + 3 * kZ;
  const TripleOf<T> xyz = kRelativeXyz(with_flare(rgb));
  const T l = lightness(lab_curve(xyz.b));
  const T inverse = 1.0f / fma(xyz.c, 3 * kZ, fma(xyz.b, 15.0f, xyz.a * kX));
  return {l, l * (52 * kX) * fma(xyz.a, inverse, -1 / kWhite),
          l * 117.0f * fma(xyz.b, inverse, -1 / kWhite)};
}

template <class T>
HUELEX_INLINE TripleOf<T> lsy(const TripleOf<T>& rgb) {
  const TripleOf<T> cones = kLuminanceAndS(with_flare(rgb));
  const T inverse = 100.0f / cones.a;
  return {cones.b * inverse, cones.c * inverse, cones.a * 100.0f};
}

template <class T>
HUELEX_INLINE TripleOf<T> oklab(const TripleOf<T>& rgb) {
  const TripleOf<T> cones = kOklabCones(rgb);
  return kOklab(TripleOf<T>{cbrt(cones.a), cbrt(cones.b), cbrt(cones.c)});
}

// Calls body(convert), where `convert` takes linear sRGB to the space.
template <class T, class Body>
HUELEX_INLINE auto with_conversion(Space space, Body body) {
  switch (space) {
    case Space::luv:
      return body([](const TripleOf<T>& v) { return luv(v); });
    case Space::lsy:
      return body([](const TripleOf<T>& v) { return lsy(v); });
    case Space::dkl:
      return body([](const TripleOf<T>& v) { return kDkl(v); });
    case Space::oklab:
      return body([](const TripleOf<T>& v) { return oklab(v); });
    case Space::lab:
      break;
  }
  return body([](const TripleOf<T>& v) { return lab(v); });
}

}  // namespace huelex::HUELEX_ISA
