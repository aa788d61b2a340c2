// sRGB to the opponent spaces, and wide-gamut or HDR video to sRGB.
#include "color/kernels.hpp"
#include "color/srgb.hpp"

namespace huelex::HUELEX_ISA {
namespace {

struct Triple {
  F32 a, b, c;
};

struct Mat {
  double m[3][3];

  constexpr Mat operator*(const Mat& right) const {
    Mat product{};
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) {
        for (int k = 0; k < 3; ++k) product.m[i][j] += m[i][k] * right.m[k][j];
      }
    }
    return product;
  }

  // Rows scaled so that white gives (1, 1, 1).
  constexpr Mat relative_to_white() const {
    Mat scaled = *this;
    for (auto& row : scaled.m) {
      const double white = row[0] + row[1] + row[2];
      for (double& value : row) value /= white;
    }
    return scaled;
  }

  // Rows scaled so that the RGB cube just reaches 100 or -100.
  constexpr Mat reaching_100() const {
    Mat scaled = *this;
    for (auto& row : scaled.m) {
      double reach = 0;
      for (double value : row) reach += value > 0 ? value : 0;
      for (double& value : row) value *= 100 / reach;
    }
    return scaled;
  }

  HUELEX_INLINE F32 row(int i, const Triple& v) const {
    return fma(v.c, float(m[i][2]), fma(v.b, float(m[i][1]), v.a * float(m[i][0])));
  }

  HUELEX_INLINE Triple operator()(const Triple& v) const {
    return {row(0, v), row(1, v), row(2, v)};
  }
};

// All of these take linear sRGB.
constexpr Mat kXyz{{{0.4124564, 0.3575761, 0.1804375},
                    {0.2126729, 0.7151522, 0.0721750},
                    {0.0193339, 0.1191920, 0.9503041}}};
constexpr Mat kRelativeXyz = kXyz.relative_to_white();
constexpr Mat kCones =
    Mat{{{0.15516, 0.54307, -0.03287}, {-0.15516, 0.45692, 0.03287}, {0, 0, 0.0593}}} * kXyz;
constexpr Mat kLuminanceAndS = Mat{{{1, 1, 0}, {1, 0, 0}, {0, 0, 1}}} * kCones;
constexpr Mat kDkl =
    (Mat{{{1, 0, 0}, {-1, 1, 0}, {-1, 0, 1}}} * kLuminanceAndS.relative_to_white()).reaching_100();
constexpr Mat kOklabCones{{{0.4122214708, 0.5363325363, 0.0514459929},
                           {0.2119034982, 0.6806995451, 0.1073969566},
                           {0.0883024619, 0.2817188376, 0.6299787005}}};
// From the cube roots of those cones.
constexpr Mat kOklab{{{21.04542553, 79.36177850, -0.40720468},
                      {197.79984951, -242.85922050, 45.05937099},
                      {2.59040371, 78.27717662, -80.86757660}}};

// A trace of white gives black the chromaticity of white where a ratio would be 0 / 0.
constexpr float kFlare = 1e-15f;

HUELEX_INLINE Triple with_flare(const Triple& v) {
  return {v.a + kFlare, v.b + kFlare, v.c + kFlare};
}

HUELEX_INLINE F32 lab_curve(F32 t) {
  return t > 216.0f / 24389 ? cbrt(t) : fma(t, 841.0f / 108, 4.0f / 29);
}

HUELEX_INLINE F32 lightness(F32 curved) { return (curved - 4.0f / 29) * 116.0f; }

HUELEX_INLINE Triple lab(const Triple& rgb) {
  const Triple xyz = kRelativeXyz(rgb);
  const F32 x = lab_curve(xyz.a), y = lab_curve(xyz.b), z = lab_curve(xyz.c);
  return {lightness(y), (x - y) * 500.0f, (y - z) * 200.0f};
}

HUELEX_INLINE Triple luv(const Triple& rgb) {
  constexpr float kX = 0.95047f, kZ = 1.08883f, kWhite = kX + 15 + 3 * kZ;
  const Triple xyz = kRelativeXyz(with_flare(rgb));
  const F32 l = lightness(lab_curve(xyz.b));
  const F32 inverse = 1.0f / fma(xyz.c, 3 * kZ, fma(xyz.b, 15.0f, xyz.a * kX));
  return {l, l * (52 * kX) * fma(xyz.a, inverse, -1 / kWhite),
          l * 117.0f * fma(xyz.b, inverse, -1 / kWhite)};
}

HUELEX_INLINE Triple lsy(const Triple& rgb) {
  const Triple cones = kLuminanceAndS(with_flare(rgb));
  const F32 inverse = 100.0f / cones.a;
  return {cones.b * inverse, cones.c * inverse, cones.a * 100.0f};
}

HUELEX_INLINE Triple oklab(const Triple& rgb) {
  const Triple cones = kOklabCones(rgb);
  return kOklab({cbrt(cones.a), cbrt(cones.b), cbrt(cones.c)});
}

template <class Function>
HUELEX_INLINE void each_pixel(Planes& planes, std::size_t count, Function function) {
  for (std::size_t i = 0; i < count; i += kLanes) {
    const Triple v =
        function(Triple{load(planes.at[0] + i), load(planes.at[1] + i), load(planes.at[2] + i)});
    store(planes.at[0] + i, v.a);
    store(planes.at[1] + i, v.b);
    store(planes.at[2] + i, v.c);
  }
}

// Short loops, one after the other, overlap their dependency chains better than one long one.
template <class Function>
HUELEX_INLINE void each_sample(Planes& planes, std::size_t count, Function function) {
  each_pixel(planes, count,
             [&](const Triple& v) { return Triple{function(v.a), function(v.b), function(v.c)}; });
}

void from_srgb(Planes& planes, std::size_t count, Space space) {
  each_sample(planes, count, [](F32 v) { return srgb_to_linear(v); });
  switch (space) {
    case Space::lab:
      return each_pixel(planes, count, [](const Triple& v) { return lab(v); });
    case Space::luv:
      return each_pixel(planes, count, [](const Triple& v) { return luv(v); });
    case Space::lsy:
      return each_pixel(planes, count, [](const Triple& v) { return lsy(v); });
    case Space::dkl:
      return each_pixel(planes, count, [](const Triple& v) { return kDkl(v); });
    case Space::oklab:
      return each_pixel(planes, count, [](const Triple& v) { return oklab(v); });
  }
}

// Linear light with other primaries, to linear sRGB.
constexpr Mat kFromPrimaries[]{
    {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}},
    {{{1.660491, -0.587641, -0.072850},
      {-0.124550, 1.132900, -0.008349},
      {-0.018151, -0.100579, 1.118730}}},
    {{{1.224940, -0.224940, 0}, {-0.042057, 1.042057, 0}, {-0.019638, -0.078636, 1.098274}}}};

// The curves are those of ITU-R BT.2100. HDR reference white, in cd/m2, becomes 1.
constexpr float kReferenceWhite = 203;

// As the square of the signal times the fourth power of a polynomial in its root.
HUELEX_INLINE F32 pq_to_linear(F32 signal) {
  const F32 fitted = polynomial(sqrt(signal) - 0.5f, 0.798340707f, 1.21230425f, 1.97829623f,
                                2.15114274f, 3.12492195f, 3.01098874f, 11.4961911f, 0.403886909f,
                                -39.7384154f, 34.2100969f, 192.438405f, -185.218245f);
  const F32 root = fitted * fitted * signal;
  return root * root;
}

// The upper half, an exponential, is a polynomial here.
HUELEX_INLINE F32 hlg_to_scene(F32 signal) {
  const F32 bright = polynomial(signal - 0.75f, 0.264968902f, 1.34909823f, 3.76960606f, 7.00765842f,
                                9.9067892f, 11.8266299f, 9.77543292f);
  return signal > 0.5f ? bright : signal * signal * (1 / 3.0f);
}

// As shown on the nominal display of 1000 cd/m2.
HUELEX_INLINE Triple hlg_to_display(const Triple& v) {
  const F32 luminance = fma(v.c, 0.0593f, fma(v.b, 0.6780f, v.a * 0.2627f));
  const F32 gain = pow(luminance, 0.2f) * (1000 / kReferenceWhite);
  return {v.a * gain, v.b * gain, v.c * gain};
}

// Rolls the brightest channel off above a knee and scales the others alike, which keeps the hue.
HUELEX_INLINE Triple tone_map(const Triple& v) {
  constexpr float kKnee = 0.8f, kRoom = 1 - kKnee;
  const F32 peak = max(max(v.a, v.b), max(v.c, splat(kKnee)));
  const F32 over = peak - kKnee;
  const F32 gain = fma(over, 1.0f, kKnee * kRoom) / ((over + kRoom) * peak);
  return {v.a * gain, v.b * gain, v.c * gain};
}

void to_srgb(Planes& planes, std::size_t count, Transfer transfer, Primaries primaries) {
  if (transfer == Transfer::sdr) {
    each_sample(planes, count, [](F32 v) { return srgb_to_linear(v); });
  } else if (transfer == Transfer::pq) {
    each_sample(planes, count, [](F32 v) { return pq_to_linear(v); });
  } else {
    each_sample(planes, count, [](F32 v) { return hlg_to_scene(v); });
    each_pixel(planes, count, [](const Triple& v) { return hlg_to_display(v); });
  }
  const Mat matrix = kFromPrimaries[static_cast<int>(primaries)];
  each_pixel(planes, count, [&](const Triple& v) {
    return transfer == Transfer::sdr ? matrix(v) : tone_map(matrix(v));
  });
  each_sample(planes, count, [](F32 v) { return linear_to_srgb(clamp(v, 0, 1)); });
}

}  // namespace

const SpaceKernels space_kernels_table{from_srgb, to_srgb};

}  // namespace huelex::HUELEX_ISA
