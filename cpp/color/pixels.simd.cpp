// Unpacking RGB arrays of any sample type and stride into blocks, and packing blocks again.
// Interleaved channels are split by vector shuffles; any other layout is read channel by channel.
#include "color/byte_runs.hpp"
#include "color/planes.hpp"

namespace huelex::HUELEX_ISA {
namespace {

void unpack_bytes(const Image& image, Run run, Words& words) {
  Staging staging;
  // The top bit of alpha says "at least half opaque"; inverted, it is kNoColor.
  const std::uint32_t invert = image.alpha.data ? kNoColor : 0;
  if (const Interleaving layout = find_interleaving(image, 1); layout.found) {
    const ByteRun pixels = pixel_run(layout, image.width, run, staging);
    for (std::size_t i = 0; i < run.count; i += kLanes) store(words.at + i, pixels[i] ^ invert);
    return;
  }
  for (int c = 0; c < (image.alpha.data ? 4 : 3); ++c) {
    const Channel& channel = c < 3 ? image.channels[c] : image.alpha;
    const ByteRun samples = channel_run(channel, image.width, run, 1, 0, 0, staging);
    for (std::size_t i = 0; i < run.count; i += kLanes) {
      const U32 so_far = c ? load<U32>(words.at + i) : U32{} + invert;
      store(words.at + i, so_far ^ samples[i] << 8 * c);
    }
  }
}

void read_bytes(const Image& image, Run run, Words& words) {
  unpack_bytes(image, run, words);
  for (std::size_t i = 0; image.alpha.data && i < run.count; i += kLanes) {
    const I32 word = load<I32>(words.at + i);
    store(words.at + i, word < 0 ? U32{} + kNoColor : (U32)word);
  }
}

// Also clears the floats from `count` up to `padded`.
template <class T>
void copy_as_floats(const std::uint8_t* from, std::ptrdiff_t step, std::ptrdiff_t count,
                    std::ptrdiff_t padded, float* __restrict to) {
  constexpr std::ptrdiff_t kSize = sizeof(T);
  if (step == kSize) {
    for (std::ptrdiff_t i = 0; i < count * kSize; i += 64) prefetch_ahead(from + i);
    for (std::ptrdiff_t i = 0; i < count; ++i) to[i] = load<T>(from + i * kSize);
  } else {
#pragma GCC unroll 4
    for (std::ptrdiff_t i = 0; i < count; ++i) to[i] = load<T>(from + i * step);
  }
  for (std::ptrdiff_t i = count; i < padded; ++i) to[i] = 0;
}

// Splits pixels of three or four floats; channel c goes to to[c].
void split(const std::uint8_t* from, std::size_t channels, std::size_t count, float* const to[4]) {
  float *const c0 = to[0], *const c1 = to[1], *const c2 = to[2], *const c3 = to[3];
  for (std::size_t i = 0; i < count; i += kLanes, from += channels * kBytes) {
    for (std::size_t line = 0; line < 4 * kBytes; line += 64) prefetch_ahead(from + line);
    const F32 a = load(from), b = load(from + kBytes), c = load(from + 2 * kBytes);
    if (channels == 3) {
      store(c0 + i, from_triples<0>(a, b, c));
      store(c1 + i, from_triples<1>(a, b, c));
      store(c2 + i, from_triples<2>(a, b, c));
    } else {
      const F32 d = load(from + 3 * kBytes);
      const F32 even[]{unzip<0>(a, b), unzip<0>(c, d)}, odd[]{unzip<1>(a, b), unzip<1>(c, d)};
      store(c0 + i, unzip<0>(even[0], even[1]));
      store(c1 + i, unzip<0>(odd[0], odd[1]));
      store(c2 + i, unzip<1>(even[0], even[1]));
      store(c3 + i, unzip<1>(odd[0], odd[1]));
    }
  }
}

template <class T>
void read_samples(const Image& image, Run run, Planes& planes, float* alpha) {
  const std::size_t padded = (run.count + kLanes - 1) / kLanes * kLanes;
  float* const targets[4]{planes.at[0], planes.at[1], planes.at[2], alpha};
  const int used = image.alpha.data ? 4 : 3;
  const Interleaving layout = find_interleaving(image, sizeof(T));
  const std::size_t channels = layout.first.pixel_stride == 3 * sizeof(T)   ? 3
                               : layout.first.pixel_stride == 4 * sizeof(T) ? 4
                                                                            : 0;
  unsigned places = 0;
  for (int c = 0; layout.found && c < used; ++c) places |= 1u << layout.place[c];
  if (__builtin_popcount(places) != used || layout.span > channels) {
    for (int c = 0; c < used; ++c) {
      const Channel& channel = c < 3 ? image.channels[c] : image.alpha;
      copy_as_floats<T>(address(channel, run.x, run.y), channel.pixel_stride, run.count, padded,
                        targets[c]);
    }
    return;
  }
  float* to[4]{alpha, alpha, alpha, alpha};  // which also takes a skipped fourth channel
  for (int c = 0; c < used; ++c) to[layout.place[c]] = targets[c];
  const std::uint8_t* from = address(layout.first, run.x, run.y);
  alignas(64) float floats[4 * kBlock];
  const bool ends_short = layout.span < channels && run.x + run.count == image.width;
  if (sizeof(T) != sizeof(float) || padded != run.count || ends_short) {
    copy_as_floats<T>(from, sizeof(T), (run.count - 1) * channels + layout.span, padded * channels,
                      floats);
    from = reinterpret_cast<const std::uint8_t*>(floats);
  }
  split(from, channels, run.count, to);
}

void read_numbers(const Image& image, Run run, Planes& planes, float* alpha) {
  if (image.sample == Sample::u16) return read_samples<std::uint16_t>(image, run, planes, alpha);
  if (image.sample == Sample::f32) return read_samples<float>(image, run, planes, alpha);
  read_samples<double>(image, run, planes, alpha);
}

Range normalize(Planes& planes, const float* alpha, Sample sample, std::size_t count) {
  const auto scaled = [&](const float* from) {
    return sample == Sample::u16 ? to_unit<16>(load(from)) : load(from);
  };
  F32 low[3]{}, high[3]{};
  for (std::size_t i = 0; i < count; i += kLanes) {
    for (int c = 0; c < 3; ++c) {
      F32 v = scaled(planes.at[c] + i);
      if (alpha) v = scaled(alpha + i) >= 0.5f ? v : splat(kNan);
      low[c] = min(v, low[c]);
      high[c] = max(v, high[c]);
      store(planes.at[c] + i, clamp(v, 0, 1));
    }
  }
  return {-reduce_max(-min(low[0], min(low[1], low[2]))),
          reduce_max(max(high[0], max(high[1], high[2])))};
}

// Converts kBytes samples, and sets bits of `wrong` if one is no 8-bit level.
template <class T>
HUELEX_INLINE U8 levels_of(const std::uint8_t* from, U32& wrong) {
  if constexpr (sizeof(T) == 2) {
    const U8 a = load<U8>(from), b = load<U8>(from + kBytes), low = unzip<0>(a, b);
    wrong |= (U32)(((U16)a ^ (U16)a << 8) | ((U16)b ^ (U16)b << 8)) & 0xff00ff00;
    return low;
  } else {
    typedef T Samples __attribute__((vector_size(kLanes * sizeof(T))));
    U32 levels[4];
#pragma GCC unroll 4
    for (std::size_t k = 0; k < 4; ++k) {
      Samples samples;
      std::memcpy(&samples, from + k * sizeof samples, sizeof samples);
      const F32 v = __builtin_convertvector(samples, F32);
      levels[k] = (U32)round_to_int(v * 255.0f) & 255;
      wrong |= (U32)to_unit<8>(to_float(levels[k])) ^ (U32)v;
    }
    return narrowed(levels);
  }
}

template <class T>
bool convert_levels(const std::uint8_t* from, std::size_t count, std::uint8_t* levels) {
  constexpr std::size_t kStep = kBytes * sizeof(T);
  U32 wrong{};
  std::size_t i = 0;
  for (; i + kBytes <= count; i += kBytes, from += kStep) {
    for (std::size_t line = 0; line < kStep; line += 64) prefetch_ahead(from + line);
    store(levels + i, levels_of<T>(from, wrong));
    if (any(wrong)) return false;
  }
  if (i < count) {
    std::uint8_t tail[kStep]{};
    std::memcpy(tail, from, (count - i) * sizeof(T));
    store(levels + i, levels_of<T>(tail, wrong));
  }
  return !any(wrong);
}

bool to_levels(const void* samples, Sample sample, std::size_t count, std::uint8_t* levels) {
  const auto* const from = static_cast<const std::uint8_t*>(samples);
  if (sample == Sample::u16) return convert_levels<std::uint16_t>(from, count, levels);
  if (sample == Sample::f32) return convert_levels<float>(from, count, levels);
  return convert_levels<double>(from, count, levels);
}

void to_words(const Planes& planes, std::size_t count, Words& words) {
  for (std::size_t i = 0; i < count; i += kLanes) {
    U32 word{};
    F32 sum{};
    for (int c = 0; c < 3; ++c) {
      const F32 v = load(planes.at[c] + i);
      sum += v;
      word |= (U32)round_to_int(v * 255.0f) << 8 * c;
    }
    store(words.at + i, sum == sum ? word : U32{} + kNoColor);
  }
}

void write_rgb(const Words& words, std::size_t count, bool bgr, std::uint8_t* out) {
  const auto packed = [&](std::size_t i) {
    const U32 word = load<U32>(words.at + i);
    return drop_fourth_bytes(bgr ? (word >> 16 & 255) | (word & 0xff00) | word << 16 : word);
  };
  std::size_t i = 0;
#pragma GCC unroll 4
  for (; 3 * i + kBytes <= 3 * count; i += kLanes) {
    prefetch_ahead(out + 3 * i);
    store(out + 3 * i, packed(i));  // the next store overwrites the last quarter
  }
  for (; i < count; i += kLanes) store_bytes(out + 3 * i, packed(i), 3 * min(count - i, kLanes));
}

void write_triples(const Planes& planes, std::size_t count, float* out) {
  const auto write = [&](std::size_t i, float* to) {
    store_triples(to, load(planes.at[0] + i), load(planes.at[1] + i), load(planes.at[2] + i));
  };
  std::size_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    for (std::size_t line = 0; line < 3 * kLanes; line += 16) prefetch_ahead(out + 3 * i + line);
    write(i, out + 3 * i);
  }
  if (i < count) {
    float tail[3 * kLanes];
    write(i, tail);
    std::memcpy(out + 3 * i, tail, 3 * (count - i) * sizeof(float));
  }
}

void add_up(const Planes& planes, std::size_t count, double sums[4]) {
  F32 totals[4]{};
  for (std::size_t i = 0; i < count; i += kLanes) {
    const F32 v[4]{load(planes.at[0] + i), load(planes.at[1] + i), load(planes.at[2] + i),
                   splat(1)};
    const F32 all = v[0] + v[1] + v[2];
    const I32 counts = (all == all) & (iota() < static_cast<int>(count - i));
    for (int c = 0; c < 4; ++c) totals[c] += (F32)((I32)v[c] & counts);
  }
  for (int c = 0; c < 4; ++c) sums[c] += reduce_sum(totals[c]);
}

}  // namespace

const PixelKernels pixel_kernels_table{read_bytes, read_numbers,  normalize,
                                       to_levels,  to_planes,     to_words,
                                       write_rgb,  write_triples, add_up};

}  // namespace huelex::HUELEX_ISA
