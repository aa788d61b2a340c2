// Y'CbCr to R'G'B' and back, by the matrices of ITU-R BT.601, BT.709 and BT.2020.
// Decoding gives each pixel its nearest chroma sample, subtracts the levels of black and neutral,
// and applies the matrix: in 16-bit fixed point for 8-bit samples, and in floats for deeper ones.
// Encoding applies the BT.709 matrix and averages chroma over 2 x 2 pixels.
#include "color/byte_runs.hpp"
#include "color/channels.hpp"
#include "color/kernels.hpp"

namespace huelex::HUELEX_ISA {
namespace {

struct Luma {
  float red, blue;
};
constexpr Luma kLuma[]{{0.299f, 0.114f}, {0.2126f, 0.0722f}, {0.2627f, 0.0593f}};

// R'G'B' on a scale of 0 to 255, from samples less their value at black.
struct Decoding {
  float y_black, neutral, y_gain, rv, gu, gv, bu;
};

constexpr Decoding decoding(Luma luma, bool full_range, int bit_depth) {
  const float unit = 1 << (bit_depth - 8), top = 256 * unit - 1;
  const float chroma = 2 * 255 / (full_range ? top : 224 * unit), green = 1 - luma.red - luma.blue;
  const float rv = chroma * (1 - luma.red), bu = chroma * (1 - luma.blue);
  return {full_range ? 0 : 16 * unit,
          128 * unit,
          255 / (full_range ? top : 219 * unit),
          rv,
          -bu * luma.blue / green,
          -rv * luma.red / green,
          bu};
}

// The same for 8-bit samples, as factors for multiply_q15 that give 64ths of a level.
struct FixedDecoding {
  std::int16_t offset, y_gain, rv, gu, gv, bu;
};

constexpr FixedDecoding fixed(int matrix, bool full_range) {
  const Decoding d = decoding(kLuma[matrix], full_range, 8);
  const auto round = [](float v) { return static_cast<std::int16_t>(v + (v < 0 ? -0.5f : 0.5f)); };
  return {round(32 - 64 * d.y_black * d.y_gain),
          round(16384 * d.y_gain),
          round(8192 * d.rv),
          round(8192 * d.gu),
          round(8192 * d.gv),
          round(8192 * d.bu)};
}

// Integers make every instruction set give the same RGB.
FixedDecoding fixed(const YuvFormat& format) {
  static constexpr FixedDecoding kFixed[3][2]{{fixed(0, false), fixed(0, true)},
                                              {fixed(1, false), fixed(1, true)},
                                              {fixed(2, false), fixed(2, true)}};
  return kFixed[static_cast<int>(format.matrix)][format.full_range];
}

// A block's rows are too short for the processor to see what comes next.
constexpr std::ptrdiff_t kRowsAhead = 12;

HUELEX_INLINE void prefetch_at(const void* base, std::ptrdiff_t offset) {
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(base) + offset));
}

// Three groups of triples hold each channel once at each place, since 16 is no multiple of 3.
void split_channels(const Image& image, Run run, Channels& out) {
  const Interleaving layout = find_interleaving(image, 1);
  const bool bgr = layout.place[0] != 0;
  std::uint8_t* const to[]{out.at[bgr ? 2 : 0], out.at[1], out.at[bgr ? 0 : 2]};
  const auto step = [&](std::size_t i, const std::uint8_t* from) __attribute__((always_inline)) {
    const auto part = [&](int k) {
      return load_groups([&](std::size_t g) { return from + 48 * g + 16 * k; });
    };
    const U8 a = part(0), b = part(1), c = part(2), within = iota<U8>() % 16;
#pragma GCC unroll 3
    for (std::uint8_t k = 0; k < 3; ++k) {
      const U8 own = within % 3 == k ? a : (within + 1) % 3 == k ? b : c;
      store(to[k] + i, lookup_in_groups(own, (3 * within + k) % 16));
    }
  };
  const std::uint8_t* const from = address(layout.first, run.x, run.y);
  std::size_t i = 0;
  for (; i + kBytes <= run.count; i += kBytes) {
    for (std::size_t line = 0; line < 3 * kBytes; line += 64) {
      prefetch_at(from + 3 * i + line, kRowsAhead * layout.first.row_stride);
    }
    step(i, from + 3 * i);
  }
  if (i < run.count) {
    std::uint8_t tail[3 * kBytes]{};
    std::memcpy(tail, from + 3 * i, 3 * (run.count - i));
    step(i, tail);
  }
}

// Each 16-bit lane takes a pair of pixels in each of `kRows` rows, so that their chroma is
// multiplied once.
template <std::size_t kRows>
HUELEX_INLINE void decode_rows(const Image& image, const FixedDecoding d, Run run, Channels* out) {
  const std::size_t chroma_y = run.y >> image.chroma_shift_y;
  const std::uint8_t* const ys = address(image.channels[0], run.x, run.y);
  const std::uint8_t* const us = address(image.channels[1], run.x / 2, chroma_y);
  const std::uint8_t* const vs = address(image.channels[2], run.x / 2, chroma_y);
  const std::ptrdiff_t stride = image.channels[0].row_stride;
  const bool planar = image.channels[1].pixel_stride == 1;
  const auto times = [](U16 v, std::int16_t gain) { return multiply_q15((I16)v, I16{} + gain); };
  const U8 within = iota<U8>() % 16, interleaved = within / 2 + within % 2 * 8;
  const auto step = [&](std::size_t i, auto load_luma, const std::uint8_t* blue,
                        const std::uint8_t* red) __attribute__((always_inline)) {
    const U16 u = (planar ? (U16)load_widened_16(blue) : load<U16>(blue)) << 8 ^ 0x8000;
    const U16 v = (planar ? (U16)load_widened_16(red) << 8 : load<U16>(blue) & 0xff00) ^ 0x8000;
    const I16 chroma[]{times(v, d.rv), times(u, d.gu) + times(v, d.gv), times(u, d.bu)};
#pragma GCC unroll 2
    for (std::size_t row = 0; row < kRows; ++row) {
      const U16 pairs = load_luma(ys + (row ? stride : 0) + i);
      const I16 even = times(pairs << 8 >> 1, d.y_gain) + d.offset;
      const I16 odd = times(pairs >> 8 << 7, d.y_gain) + d.offset;
#pragma GCC unroll 3
      for (int c = 0; c < 3; ++c) {
        const U8 levels = pack_in_groups(add_saturating(even, chroma[c]) >> 6,
                                         add_saturating(odd, chroma[c]) >> 6);
        store(out[row].at[c] + i, lookup_in_groups(levels, interleaved));
      }
    }
  };
  const int shift = planar;
  const std::ptrdiff_t chroma_ahead =
      (kRowsAhead >> image.chroma_shift_y) * image.channels[1].row_stride;
  std::size_t i = 0;
  for (; i + kBytes <= run.count; i += kBytes) {
    const auto load_luma = [=](const void* at) {
      prefetch_at(at, kRowsAhead * stride);
      return load<U16>(at);
    };
    prefetch_at(us + (i >> shift), chroma_ahead), prefetch_at(vs + (i >> shift), chroma_ahead);
    step(i, load_luma, us + (i >> shift), vs + (i >> shift));
  }
  if (const std::size_t left = run.count - i) {
    const std::size_t bytes = (left + 1) / 2 * 2 >> shift;
    const U8 blue = load_bytes<U8>(us + (i >> shift), bytes);
    const U8 red = planar ? load_bytes<U8>(vs + i / 2, bytes) : U8{};
    step(
        i, [=](const void* at) { return load_bytes<U16>(at, left); },
        reinterpret_cast<const std::uint8_t*>(&blue), reinterpret_cast<const std::uint8_t*>(&red));
  }
}

void read_channels(const Image& image, Run run, std::size_t rows, Channels* out) {
  const std::size_t end = run.y + rows;
  if (image.encoding == Encoding::srgb) {
    for (; run.y < end; ++run.y) split_channels(image, run, *out++);
    return;
  }
  const FixedDecoding d = fixed(image.yuv);
  for (std::size_t n; run.y < end; run.y += n, out += n) {
    n = image.chroma_shift_y && run.y % 2 == 0 && run.y + 1 < end ? 2 : 1;
    n == 2 ? decode_rows<2>(image, d, run, out) : decode_rows<1>(image, d, run, out);
  }
}

void read_bytes(const Image& image, Run run, Words& words) {
  const FixedDecoding d = fixed(image.yuv);
  const int sx = image.chroma_shift_x;
  const std::ptrdiff_t steps[]{image.channels[0].pixel_stride, image.channels[1].pixel_stride,
                               image.channels[2].pixel_stride};
  const std::uint8_t* const rows[]{address(image.channels[0], 0, run.y),
                                   address(image.channels[1], 0, run.y >> image.chroma_shift_y),
                                   address(image.channels[2], 0, run.y >> image.chroma_shift_y)};
  const std::size_t width = image.width;
  const auto step = [&](std::size_t i, auto samples) __attribute__((always_inline)) {
    const U8 y = ready_for_zips(samples(0, 0)), u = ready_for_zips(samples(1, sx)) ^ 128,
             v = ready_for_zips(samples(2, sx)) ^ 128;
    I16 r[2], g[2], b[2];
    const auto half = [&](int k, U8 high_y, U8 high_u, U8 high_v) __attribute__((always_inline)) {
      const auto times = [](U8 high, std::int16_t gain) {
        return multiply_q15((I16)high, I16{} + gain);
      };
      const I16 base = times((U8)((U16)high_y >> 1), d.y_gain) + d.offset;
      r[k] = add_saturating(base, times(high_v, d.rv)) >> 6;
      g[k] = (base + times(high_u, d.gu) + times(high_v, d.gv)) >> 6;
      b[k] = add_saturating(base, times(high_u, d.bu)) >> 6;
    };
    half(0, zip_in_groups<0>(U8{}, y), zip_in_groups<0>(U8{}, u), zip_in_groups<0>(U8{}, v));
    half(1, zip_in_groups<1>(U8{}, y), zip_in_groups<1>(U8{}, u), zip_in_groups<1>(U8{}, v));
    const U8 red = pack_in_groups(r[0], r[1]), green = pack_in_groups(g[0], g[1]),
             blue = pack_in_groups(b[0], b[1]);
    const auto emit = [&](std::uint32_t* to, U8 red_green, U8 blue_zero) {
      store(to, zip_in_groups<0>((U16)red_green, (U16)blue_zero));
      store(to + kLanes, zip_in_groups<1>((U16)red_green, (U16)blue_zero));
    };
    emit(words.at + i, zip_in_groups<0>(red, green), zip_in_groups<0>(blue, U8{}));
    emit(words.at + i + 2 * kLanes, zip_in_groups<1>(red, green), zip_in_groups<1>(blue, U8{}));
  };
  std::size_t i = 0;
  const bool planar = sx && steps[0] == 1 && steps[1] == 1 && steps[2] == 1;
  for (const std::size_t end = planar ? run.count : 0; i + kBytes <= end; i += kBytes) {
    step(i, [&, x = run.x + i](int c, int) __attribute__((always_inline)) {
      prefetch_ahead(rows[c] + (c ? x / 2 : x));
      return c ? (U8)((U16)load_widened_16(rows[c] + x / 2) * 0x101) : load<U8>(rows[c] + x);
    });
  }
  for (; i < run.count; i += kBytes) {
    step(i, [&](int c, int shift) __attribute__((always_inline)) {
      const std::ptrdiff_t x = (run.x + i) >> shift;
      prefetch_ahead(rows[c] + x * steps[c]);
      const U8 v = load_samples(rows[c] + x * steps[c], steps[c], ((width + shift) >> shift) - x);
      return shift ? doubled(v) : v;
    });
  }
}

// Calls emit(i, r, g, b) with channels on a scale of 0 to 255, not yet clipped.
template <class Emit>
HUELEX_INLINE void decode(const Image& image, Run run, Emit emit) {
  const Decoding d = decoding(kLuma[static_cast<int>(image.yuv.matrix)], image.yuv.full_range,
                              image.yuv.bit_depth);
  const std::size_t size = image.sample == Sample::u8 ? 1 : 2;
  const int sx = image.chroma_shift_x, sy = image.chroma_shift_y;
  Staging staging[3];
  const ByteRun ys = channel_run(image.channels[0], image.width, run, size, 0, 0, staging[0]);
  const ByteRun us = channel_run(image.channels[1], image.width, run, size, sx, sy, staging[1]);
  const ByteRun vs = channel_run(image.channels[2], image.width, run, size, sx, sy, staging[2]);
  for (std::size_t i = 0; i < run.count; i += kLanes) {
    const F32 y = fma(to_float(ys[i]), d.y_gain, -d.y_black * d.y_gain);
    const F32 u = to_float(us[i]) - d.neutral, v = to_float(vs[i]) - d.neutral;
    emit(i, fma(v, d.rv, y), fma(u, d.gu, fma(v, d.gv, y)), fma(u, d.bu, y));
  }
}

void read_words(const Image& image, Run run, Words& words) {
  if (image.sample == Sample::u8) return read_bytes(image, run, words);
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

// The even or odd lanes of each group of a, then of b.
template <int odd>
struct AlternateLanes {
  static constexpr int at(int i) { return i / 4 * 4 + i % 2 * 2 + odd + i % 4 / 2 * kLanes; }
};

// Puts the chroma of those sums back in order, two samples at a time.
struct ChromaOrder {
  static constexpr int at(int i) {
    return i / (2 * kGroups) * 2 * kGroups + i % kGroups * 2 + i / kGroups % 2;
  }
};

void write_i420(const Words rows[2], std::size_t count, std::uint8_t* const y[2], std::uint8_t* u,
                std::uint8_t* v) {
  constexpr Luma kWeights = kLuma[static_cast<int>(Matrix::bt709)];
  constexpr float kRed = kWeights.red, kBlue = kWeights.blue, kGreen = 1 - kRed - kBlue;
  // R and B share a lane, and G has its own. Weights have 15 binary places.
  const auto weigh = [](U32 red_blue, U32 green, float r, float g, float b, float scale, int zero,
                        int shift) {
    const auto fixed = [&](float w) {
      return static_cast<std::int16_t>(32768 * scale * w + (w < 0 ? -0.5f : 0.5f));
    };
    return (weigh_halves(red_blue, fixed(r), fixed(b)) + weigh_halves(green, fixed(g), 0) +
            ((2 * zero + 1) << (shift - 1))) >>
           shift;
  };
  const auto step = [&](std::size_t i, std::uint8_t* top, std::uint8_t* bottom, std::uint8_t* us,
                        std::uint8_t* vs) __attribute__((always_inline)) {
    U32 red_blue[4]{}, green[4]{};
#pragma GCC unroll 2
    for (int row = 0; row < 2; ++row) {
      U32 lumas[4];
#pragma GCC unroll 4
      for (std::size_t k = 0; k < 4; ++k) {
        const U32 word = load<U32>(rows[row].at + i + k * kLanes);
        const U32 outer = word & 0xff00ff, inner = (U32)((U16)word >> 8);
        lumas[k] = (U32)weigh(outer, inner, kRed, kGreen, kBlue, 219.0f / 255, 16, 15);
        red_blue[k] += outer, green[k] += inner;
      }
      store(row ? bottom : top, narrowed(lumas));
    }
    const auto blocks = [](const U32* sums) {
      return shuffle<AlternateLanes<0>>(sums[0], sums[1]) +
             shuffle<AlternateLanes<1>>(sums[0], sums[1]);
    };
    U32 chroma[4];
#pragma GCC unroll 2
    for (std::size_t k = 0; k < 2; ++k) {
      const U32 outer = blocks(red_blue + 2 * k), inner = blocks(green + 2 * k);
      chroma[k] =
          (U32)weigh(outer, inner, -kRed, -kGreen, 1 - kBlue, 112.0f / 255 / (1 - kBlue), 128, 17);
      chroma[2 + k] =
          (U32)weigh(outer, inner, 1 - kRed, -kGreen, -kBlue, 112.0f / 255 / (1 - kRed), 128, 17);
    }
    const U16 mixed = (U16)narrowed(chroma), both = shuffle<ChromaOrder>(mixed, mixed);
    std::memcpy(us, &both, kBytes / 2);
    std::memcpy(vs, reinterpret_cast<const char*>(&both) + kBytes / 2, kBytes / 2);
  };
  std::uint8_t *const top = y[0], *const bottom = y[1];
  std::size_t i = 0;
  for (; i + kBytes <= count; i += kBytes) {
    prefetch_ahead(top + i), prefetch_ahead(bottom + i);
    step(i, top + i, bottom + i, u + i / 2, v + i / 2);
  }
  if (const std::size_t left = count - i) {
    std::uint8_t tails[4][kBytes];
    step(i, tails[0], tails[1], tails[2], tails[3]);
    std::memcpy(top + i, tails[0], left), std::memcpy(bottom + i, tails[1], left);
    std::memcpy(u + i / 2, tails[2], left / 2), std::memcpy(v + i / 2, tails[3], left / 2);
  }
}

}  // namespace

const YuvKernels yuv_kernels_table{read_words, read_planes, write_i420};
const ChannelKernels channel_kernels_table{read_channels};

}  // namespace huelex::HUELEX_ISA
