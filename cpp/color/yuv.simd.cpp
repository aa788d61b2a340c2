// YUV to R'G'B', and back for encoders.
#include "color/byte_runs.hpp"
#include "color/kernels.hpp"

namespace huelex::HUELEX_ISA {
namespace {

struct Luma {
  float red, blue;
};
constexpr Luma kLuma[]{{0.299f, 0.114f}, {0.2126f, 0.0722f}, {0.2627f, 0.0593f}};

// Calls emit(i, r, g, b) with channels on a scale of 0 to 255, not yet clipped.
template <class Emit>
HUELEX_INLINE void decode(const Image& image, Run run, Emit emit) {
  const YuvFormat format = image.yuv;
  const Luma luma = kLuma[static_cast<int>(format.matrix)];
  const float unit = 1 << (format.bit_depth - 8), top = 256 * unit - 1;
  // With 14 binary places the sums are exact for 8-bit samples, fused or not, so that every
  // instruction set rounds them to the same RGB.
  const auto exact = [&](float gain) {
    return __builtin_rintf(gain * unit * 16384) / 16384 / unit;
  };
  const float chroma = 2 * 255 / (format.full_range ? top : 224 * unit);
  const float green = 1 - luma.red - luma.blue;
  const float y_gain = exact(255 / (format.full_range ? top : 219 * unit));
  const float rv = exact(chroma * (1 - luma.red)), bu = exact(chroma * (1 - luma.blue));
  const float gv = exact(-chroma * (1 - luma.red) * luma.red / green);
  const float gu = exact(-chroma * (1 - luma.blue) * luma.blue / green);
  const float y_offset = format.full_range ? 0 : -16 * unit * y_gain, neutral = 128 * unit;

  const std::size_t size = image.sample == Sample::u8 ? 1 : 2;
  const int sx = image.chroma_shift_x, sy = image.chroma_shift_y;
  Staging staging[3];
  const ByteRun ys = channel_run(image.channels[0], image.width, run, size, 0, 0, staging[0]);
  const ByteRun us = channel_run(image.channels[1], image.width, run, size, sx, sy, staging[1]);
  const ByteRun vs = channel_run(image.channels[2], image.width, run, size, sx, sy, staging[2]);
  for (std::size_t i = 0; i < run.count; i += kLanes) {
    const F32 y = fma(to_float(ys[i]), y_gain, y_offset);
    const F32 u = to_float(us[i]) - neutral, v = to_float(vs[i]) - neutral;
    emit(i, fma(v, rv, y), fma(u, gu, fma(v, gv, y)), fma(u, bu, y));
  }
}

void read_words(const Image& image, Run run, Words& words) {
  decode(image, run, [&](std::size_t i, F32 r, F32 g, F32 b) {
    const auto level = [](F32 v) { return round_to_int(clamp(v, 0, 255)); };
    store(words.at + i, level(r) | level(g) << 8 | level(b) << 16);
  });
}

void read_planes(const Image& image, Run run, Planes& planes) {
  decode(image, run, [&](std::size_t i, F32 r, F32 g, F32 b) {
    const F32 rgb[]{r, g, b};
    for (int c = 0; c < 3; ++c) store(planes.at[c] + i, clamp(rgb[c] * (1.0f / 255), 0, 1));
  });
}

void write_i420(const Words rows[2], std::size_t count, std::uint8_t* const y[2], std::uint8_t* u,
                std::uint8_t* v) {
  constexpr Luma kWeights = kLuma[static_cast<int>(Matrix::bt709)];
  constexpr float kChroma = 224.0f / 255 / 2 / 4;  // of a sum of four pixels
  std::uint8_t lumas[2][kBlock], us[kBlock / 2], vs[kBlock / 2];
  for (std::size_t i = 0; i < count; i += 2 * kLanes) {
    F32 red[2]{}, blue[2]{};  // less luma, summed over the two rows
    for (std::size_t half = 0; half < 2 && i + half * kLanes < count; ++half) {
      for (int row = 0; row < 2; ++row) {
        const U32 word = load<U32>(rows[row].at + i + half * kLanes);
        const F32 r = to_float(word & 255), g = to_float(word >> 8 & 255),
                  b = to_float(word >> 16 & 255);
        const F32 luma = fma(r - g, kWeights.red, fma(b - g, kWeights.blue, g));
        store_narrowed(lumas[row] + i + half * kLanes, round_to_int(fma(luma, 219.0f / 255, 16)));
        red[half] += r - luma;
        blue[half] += b - luma;
      }
    }
    const auto chroma = [](const F32 sums[2], float gain) {
      return round_to_int(fma(unzip<0>(sums[0], sums[1]) + unzip<1>(sums[0], sums[1]), gain, 128));
    };
    store_narrowed(us + i / 2, chroma(blue, kChroma / (1 - kWeights.blue)));
    store_narrowed(vs + i / 2, chroma(red, kChroma / (1 - kWeights.red)));
  }
  const auto copy = [](std::uint8_t* to, const std::uint8_t* from, std::size_t n) {
    for (std::size_t i = 0; i < n; i += kBytes) {
      store_bytes(to + i, load<U8>(from + i), min(kBytes, n - i));
    }
  };
  for (int row = 0; row < 2; ++row) copy(y[row], lumas[row], count);
  copy(u, us, count / 2);
  copy(v, vs, count / 2);
}

}  // namespace

const YuvKernels yuv_kernels_table{read_words, read_planes, write_i420};

}  // namespace huelex::HUELEX_ISA
