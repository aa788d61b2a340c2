// R'G'B' signals to sRGB (transfer functions and primaries of ITU-T H.273; PQ and HLG of ITU-R
// BT.2100; reference white of ITU-R BT.2408).
// 1. The transfer function gives linear light. HLG also takes its opto-optical transfer function.
// 2. A 3 x 3 matrix changes the primaries to BT.709's, and the white to D65 by Bradford adaptation.
// 3. HDR is tone-mapped by a Reinhard curve on max(R, G, B) above a knee, which keeps the hue.
// 4. The result is clipped and encoded with the sRGB curve.
#include "color/planes.hpp"
#include "color/srgb.hpp"

namespace huelex::HUELEX_ISA {
namespace {

struct Chromaticity {
  double x, y;
};
constexpr Chromaticity kD65{0.3127, 0.3290}, kIlluminantC{0.310, 0.316};

// From linear RGB to Bradford's cone responses, each relative to that of the white.
constexpr Mat to_cones(Chromaticity r, Chromaticity g, Chromaticity b, Chromaticity white) {
  constexpr Mat kBradford{
      {{0.8951, 0.2664, -0.1614}, {-0.7502, 1.7135, 0.0367}, {0.0389, -0.0685, 1.0296}}};
  const Mat xyz{{{r.x, g.x, b.x}, {r.y, g.y, b.y}, {1 - r.x - r.y, 1 - g.x - g.y, 1 - b.x - b.y}}};
  const Mat amounts = xyz.inverse() * Mat{{{white.x}, {white.y}, {1 - white.x - white.y}}};
  const Mat scale{{{amounts.m[0][0], 0, 0}, {0, amounts.m[1][0], 0}, {0, 0, amounts.m[2][0]}}};
  return (kBradford * xyz * scale).relative_to_white();
}

constexpr Mat to_bt709(Chromaticity r, Chromaticity g, Chromaticity b, Chromaticity white = kD65) {
  return to_cones({0.64, 0.33}, {0.30, 0.60}, {0.15, 0.06}, kD65).inverse() *
         to_cones(r, g, b, white);
}

constexpr Mat kBt2020 = to_bt709({0.708, 0.292}, {0.170, 0.797}, {0.131, 0.046});
constexpr Mat kP3 = to_bt709({0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060});
constexpr Mat kBt470m = to_bt709({0.67, 0.33}, {0.21, 0.71}, {0.14, 0.08}, kIlluminantC);
constexpr Mat kBt470bg = to_bt709({0.64, 0.33}, {0.29, 0.60}, {0.15, 0.06});
constexpr Mat kSmpte170m = to_bt709({0.630, 0.340}, {0.310, 0.595}, {0.155, 0.070});
constexpr Mat kFilm = to_bt709({0.681, 0.319}, {0.243, 0.692}, {0.145, 0.049}, kIlluminantC);
constexpr Mat kXyz = to_bt709({1, 0}, {0, 1}, {0, 0}, {1.0 / 3, 1.0 / 3});
constexpr Mat kDciP3 = to_bt709({0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}, {0.314, 0.351});
constexpr Mat kEbu3213 = to_bt709({0.630, 0.340}, {0.295, 0.605}, {0.155, 0.077});

// From linear light with these primaries to linear sRGB.
Mat from_primaries(Primaries primaries) {
  switch (primaries) {
    case Primaries::bt709:
      break;
    case Primaries::bt2020:
      return kBt2020;
    case Primaries::p3:
      return kP3;
    case Primaries::bt470m:
      return kBt470m;
    case Primaries::bt470bg:
      return kBt470bg;
    case Primaries::smpte170m:
      return kSmpte170m;
    case Primaries::film:
      return kFilm;
    case Primaries::xyz:
      return kXyz;
    case Primaries::dci_p3:
      return kDciP3;
    case Primaries::ebu3213:
      return kEbu3213;
  }
  return {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
}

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

// For x >= 0, good to 1e-5. A guess r of x^(-1/5), made from the bits, is off by e = 1 - x r^5;
// then the root is x r^4 (1 - e)^(-4/5).
HUELEX_INLINE F32 fifth_root(F32 x) {
  const F32 r = (F32)round_to_int(fma(to_float((I32)x), -0.2f, 1277970875.0f)), square = r * r;
  const F32 rough = x * square * square;
  return rough * polynomial(fma(-rough, r, 1.0f), 1.0f, 0.8f, 0.72f, 0.672f, 0.6384f, 0.612864f,
                            0.5924352f);
}

// As shown on the nominal display of 1000 cd/m2.
HUELEX_INLINE Triple hlg_to_display(const Triple& v) {
  const F32 luminance = fma(v.c, 0.0593f, fma(v.b, 0.6780f, v.a * 0.2627f));
  const F32 gain = fifth_root(luminance) * (1000 / kReferenceWhite);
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

void to_linear(Planes& planes, std::size_t count, Transfer transfer) {
  const auto power = [&](float gamma, float gain) {
    each_sample(planes, count, [=](F32 v) { return pow(v, gamma) * gain; });
  };
  const auto logarithmic = [&](float decades) {
    each_sample(planes, count, [=](F32 v) {
      return v <= 0.0f ? F32{} : exp2((v - 1.0f) * (decades * 3.32192809f));
    });
  };
  switch (transfer) {
    case Transfer::sdr:
      return each_sample(planes, count, [](F32 v) { return srgb_to_linear(v); });
    case Transfer::hlg:
      each_sample(planes, count, [](F32 v) { return hlg_to_scene(v); });
      return each_pixel(planes, count, [](const Triple& v) { return hlg_to_display(v); });
    case Transfer::pq:
      return each_sample(planes, count, [](F32 v) { return pq_to_linear(v); });
    case Transfer::linear:
      // Video's R'G'B' is taken as sRGB, so linear video first becomes that, by inverse BT.1886.
      power(1 / 2.4f, 1);
      return to_linear(planes, count, Transfer::sdr);
    case Transfer::gamma22:
      return power(2.2f, 1);
    case Transfer::gamma28:
      return power(2.8f, 1);
    case Transfer::log100:
      return logarithmic(2);
    case Transfer::log316:
      return logarithmic(2.5f);
    case Transfer::smpte428:
      return power(2.6f, 52.37f / 48);
  }
}

void to_srgb(Planes& planes, std::size_t count, Transfer transfer, Primaries primaries) {
  to_linear(planes, count, transfer);
  const Mat matrix = from_primaries(primaries);
  const bool hdr = transfer == Transfer::hlg || transfer == Transfer::pq;
  each_pixel(planes, count, [&](const Triple& v) { return hdr ? tone_map(matrix(v)) : matrix(v); });
  each_sample(planes, count, [](F32 v) { return linear_to_srgb(clamp(v, 0, 1)); });
}

}  // namespace

const SignalKernels signal_kernels_table{to_srgb};

}  // namespace huelex::HUELEX_ISA
