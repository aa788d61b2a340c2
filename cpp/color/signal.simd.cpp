// Wide-gamut and HDR R'G'B' signals to sRGB (code points of ITU-T H.273; PQ and HLG of ITU-R
// BT.2100; reference white of ITU-R BT.2408).
// 1. The transfer function gives linear light. HLG also takes its opto-optical transfer function.
// 2. A 3 x 3 matrix changes the primaries to BT.709's.
// 3. HDR is tone-mapped by a Reinhard curve on max(R, G, B) above a knee, which keeps the hue.
// 4. The result is clipped and encoded with the sRGB curve.
#include "color/planes.hpp"
#include "color/srgb.hpp"

namespace huelex::HUELEX_ISA {
namespace {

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

const SignalKernels signal_kernels_table{to_srgb};

}  // namespace huelex::HUELEX_ISA
