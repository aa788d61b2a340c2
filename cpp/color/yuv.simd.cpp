// Y'CbCr to R'G'B', by the matrices of ITU-R BT.601, BT.709 and BT.2020.
// Decoding gives each pixel its nearest chroma sample, subtracts the levels of black and neutral,
// and applies the matrix: in 16-bit fixed point for 8-bit samples, and in floats for deeper ones.
#include "color/byte_runs.hpp"
#include "color/channels.hpp"
#include "color/kernels.hpp"

namespace huelex::HUELEX_ISA {
namespace {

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
// multiplied once. Calls emit(y, i, rgb) for the columns from i. Each group of `rgb` has the even
// pixels, and then the odd ones.
template <std::size_t kRows, class Emit>
HUELEX_INLINE void decode_rows(const Image& image, const FixedDecoding d, Run run,
                               const Emit& emit) {
  const std::size_t chroma_y = run.y >> image.chroma_shift_y;
  const std::uint8_t* const ys = address(image.channels[0], run.x, run.y);
  const std::uint8_t* const us = address(image.channels[1], run.x / 2, chroma_y);
  const std::uint8_t* const vs = address(image.channels[2], run.x / 2, chroma_y);
  const std::ptrdiff_t stride = image.channels[0].row_stride;
  const bool planar = image.channels[1].pixel_stride == 1;
  const auto times = [](U16 v, std::int16_t gain) { return multiply_q15((I16)v, I16{} + gain); };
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
      const auto levels = [&](int c) {
        return pack_in_groups(add_saturating(even, chroma[c]) >> 6,
                              add_saturating(odd, chroma[c]) >> 6);
      };
      const U8 rgb[]{levels(0), levels(1), levels(2)};
      emit(run.y + row, i, rgb);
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

template <class Emit>
HUELEX_INLINE void decode_all(const Image& image, Run run, std::size_t rows, const Emit& emit) {
  const FixedDecoding d = fixed(image.yuv);
  for (std::size_t end = run.y + rows, n; run.y < end; run.y += n) {
    n = image.chroma_shift_y && run.y % 2 == 0 && run.y + 1 < end ? 2 : 1;
    n == 2 ? decode_rows<2>(image, d, run, emit) : decode_rows<1>(image, d, run, emit);
  }
}

// Where decode_rows leaves each pixel of a group.
HUELEX_INLINE U8 decoded_place(U8 pixel) { return pixel / 2 + pixel % 2 * 8; }

void read_channels(const Image& image, Run run, std::size_t rows, Channels* out) {
  if (image.encoding == Encoding::srgb) {
    for (; rows--; ++run.y) split_channels(image, run, *out++);
    return;
  }
  const U8 order = decoded_place(iota<U8>() % 16);
  decode_all(image, run, rows,
             [=](std::size_t y, std::size_t i, const U8(&rgb)[3]) __attribute__((always_inline)) {
               for (int c = 0; c < 3; ++c) {
                 store(out[y - run.y].at[c] + i, lookup_in_groups(rgb[c], order));
               }
             });
}

// Group n of the packed pixels is group n / 3 of part n % 3. These take vector `k` of them from
// parts 0 and 1, and then from that result and part 2.
template <int k, bool last>
struct JoinParts {
  static constexpr int at(int i) {
    const int group = k * kGroups + i / 4, lane = group / 3 * 4 + i % 4;
    if (last) return group % 3 == 2 ? kLanes + lane : i;
    return group % 3 == 1 ? kLanes + lane : lane;
  }
};

// Undoes split_channels.
void decode_to_rgb(const Image& image, std::size_t top, std::size_t rows, std::uint8_t* out) {
  const std::size_t width = image.width;
  const U8 within = iota<U8>() % 16;
  const auto emit = [=](std::size_t y, std::size_t i,
                        const U8(&rgb)[3]) __attribute__((always_inline)) {
    // Channel c of pixel p goes to byte (3 p + c) % 16, and 11 is the inverse of 3 modulo 16.
    const auto placed = [&](std::uint8_t c) {
      return lookup_in_groups(rgb[c], decoded_place((within - c) * 11 % 16));
    };
    const U8 r = placed(0), g = placed(1), b = placed(2);
    const auto part = [&](std::uint8_t k) {
      return (U32)((within + k) % 3 == 0 ? r : (within + k) % 3 == 1 ? g : b);
    };
    const U32 first = part(0), second = part(1), third = part(2);
    const U32 packed[]{
        shuffle<JoinParts<0, true>>(shuffle<JoinParts<0, false>>(first, second), third),
        shuffle<JoinParts<1, true>>(shuffle<JoinParts<1, false>>(first, second), third),
        shuffle<JoinParts<2, true>>(shuffle<JoinParts<2, false>>(first, second), third)};
    std::uint8_t* const to = out + 3 * (y * width + i);
    if (i + kBytes > width) return void(std::memcpy(to, packed, 3 * (width - i)));
    for (std::size_t k = 0; k < 3; ++k) {
      prefetch_at(to + k * kBytes, 2 * 3 * width);
      store(to + k * kBytes, packed[k]);
    }
  };
  decode_all(image, {0, top, width}, rows, emit);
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

}  // namespace

const YuvKernels yuv_kernels_table{read_words, read_planes};
const ChannelKernels channel_kernels_table{read_channels, decode_to_rgb};

}  // namespace huelex::HUELEX_ISA
