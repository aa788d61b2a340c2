// Lookups in the label tables.
#include "naming/tables.hpp"
#include "color/byte_runs.hpp"
#include "huelex/lexicon.hpp"
#include "simd/gather.hpp"

namespace huelex::HUELEX_ISA {
namespace {

// Indices are made in vectors and used by scalar loads. They wait in a ring meanwhile, so that
// neither side stalls on the other.
template <const RgbCode& code, class Source>
HUELEX_INLINE bool look_up_coded(const std::uint32_t* table, const Source& words, std::size_t count,
                                 std::uint8_t* labels) {
  constexpr std::size_t kLead = 128, kRing = 256;
  constexpr std::uint32_t kLevels = code.levels, kExcess = code.excess(), kTop = 32 - 5;
  static_assert(kLevels <= 1 << (32 - kTop));
  alignas(64) std::uint32_t indices[kRing], levels[kRing];
  const U8 green_twice = (U8)(0x80018001 + iota<U32>() % 4 * 0x00040004);
  const auto prepare = [&](std::size_t slot, U32 rgb) __attribute__((always_inline)) {
    const U8 green = lookup_in_groups((U8)rgb, green_twice);
    U32 key = (U32)((U8)rgb - green);
    if constexpr (kExcess == 0) {
      key =
          (U32)weigh_pairs((U8)(key & (0xffffff ^ (kLevels - 1) << 8)), code.span_stride / kLevels);
      store(indices + slot, weigh_halves(key, 1, code.blue_stride));
      store(levels + slot, (U32)green << kTop ^ 0x80000000);
    } else {
      const U32 span = (U32)weigh_halves((U32)green, 65536 / kLevels + 1, 0) >> 16;
      key = (key & 0xff00ff) + span * code.span_stride;
      store(indices + slot, weigh_halves(key, 1, code.blue_stride));
      store(levels + slot, ((U32)green - (U32)weigh_halves(span, kLevels, 0)) << kTop);
    }
  };
  const auto finish = [&](std::size_t slot) __attribute__((always_inline)) {
    const U32 entry = gather(table, indices + slot), level = load<U32>(levels + slot);
    I32 past_first, past_second;
    if constexpr (kExcess == 0) {
      past_first = (I32)level > (I32)entry;
      past_second = (I32)level > (I32)(entry << code.level_bits);
    } else {
      past_first = (I32)(level >> 1) > (I32)(entry >> 2);
      past_second =
          (I32)((level >> 1) - (kExcess << (kTop - 1))) > (I32)(entry << code.level_bits >> 2);
    }
    constexpr std::uint32_t kBits = code.label_bits, kMask = (1 << kBits) - 1;
    if constexpr (kBytes > 16) {
      return entry >> (((U32)past_first & kBits) + ((U32)past_second & kBits)) & kMask;
    } else {  // SSE cannot shift each lane by its own count
      return (past_second ? entry >> 2 * kBits : past_first ? entry >> kBits : entry) & kMask;
    }
  };
  U8 least = ~U8{};
  const auto write = [&](std::size_t i, const U32(&found)[4]) __attribute__((always_inline)) {
    const U8 bytes = narrowed(found);
    least = min(least, bytes);
    store(labels + i, bytes - 1);
  };

  std::size_t i = 0;
  for (std::size_t k = 0; k < min(kLead, count); k += kLanes) prepare(k, words[k]);
  for (; i + kLead + 2 * kBytes <= count; i += kBytes) {
    const std::size_t ahead = (i + kLead) % kRing, due = i % kRing;
    const auto part = words.inner(i + kLead);
    U32 found[4];
#pragma GCC unroll 4
    for (std::size_t k = 0; k < 4; ++k) {
      prepare(ahead + k * kLanes, part(k * kLanes));
      found[k] = finish(due + k * kLanes);
    }
    write(i, found);
  }
  for (std::size_t k = i + kLead; k < count; k += kLanes) prepare(k % kRing, words[k]);
  for (; i + kBytes <= count; i += kBytes) {
    const std::size_t due = i % kRing;
    write(i,
          {finish(due), finish(due + kLanes), finish(due + 2 * kLanes), finish(due + 3 * kLanes)});
  }
  bool unknown = any(least == 0);
  for (; i < count; i += kLanes) {
    const U32 found = finish(i % kRing);
    for (std::size_t k = 0; k < min(kLanes, count - i); ++k) {
      labels[i + k] = found[k] - 1;
      unknown |= found[k] == 0;
    }
  }
  return unknown;
}

template <class Source>
HUELEX_INLINE bool look_up(RgbTable table, const Source& words, std::size_t count,
                           std::uint8_t* labels) {
  return table.wide ? look_up_coded<kWideCode>(table.entries, words, count, labels)
                    : look_up_coded<kNarrowCode>(table.entries, words, count, labels);
}

// Pixels as ByteRun gives them, from a function that reads a vector of them and into the next one.
// The last pixels of the run are read one by one.
template <class Read>
struct Spaced {
  HUELEX_INLINE U32 operator[](std::size_t i) const {
    return i + kLanes < run.count ? read(i) : last_pixels(i);
  }
  HUELEX_INLINE auto inner(std::size_t i) const {
    return [this, i](std::size_t k) __attribute__((always_inline)) { return read(i + k); };
  }
  __attribute__((noinline)) U32 last_pixels(std::size_t i) const {
    std::uint32_t words[kLanes]{};
    for (std::size_t k = 0; k < kLanes; ++k) {
      const std::size_t x = run.x + min(i + k, run.count - 1);
      for (int c = 0; c < 3; ++c) words[k] |= *address(image.channels[c], x, run.y) << 8 * c;
    }
    return load<U32>(words);
  }

  const Image& image;
  Run run;
  Read read;
};

template <class Read>
__attribute__((noinline)) bool look_up_spaced(RgbTable table, const Image& image, Run run,
                                              std::uint8_t* labels, Read read) {
  return look_up(table, Spaced<Read>{image, run, read}, run.count, labels);
}

bool is_planar(const Image& image) {
  const auto& [r, g, b] = image.channels;
  return r.pixel_stride == 1 && g.pixel_stride == 1 && b.pixel_stride == 1;
}

bool reads_directly(const Image& image) {
  const Interleaving layout = find_interleaving(image, 1);
  const std::ptrdiff_t step = layout.found ? layout.first.pixel_stride : 0;
  return image.alpha.data ? step >= 1 && step <= 4 : step >= 1 || is_planar(image);
}

bool look_up_image(RgbTable table, const Image& image, Run run, std::uint8_t* labels) {
  const Interleaving layout = find_interleaving(image, 1);
  if (!layout.found) {
    const auto plane = [&](int c) { return address(image.channels[c], run.x, run.y); };
    return look_up_spaced(
        table, image, run, labels,
        [r = plane(0), g = plane(1), b = plane(2)](std::size_t i) __attribute__((always_inline)) {
          return (U32)(load_widened(r + i) | load_widened(g + i) << 8 | load_widened(b + i) << 16);
        });
  }
  if (const std::size_t step = layout.first.pixel_stride; step > 4) {
    const auto& place = layout.place;
    const U8 order = (U8)(iota<U32>() % 4 * 0x040404 + (place[0] | place[1] << 8 | place[2] << 16));
    return look_up_spaced(table, image, run, labels,
                          [=, from = address(layout.first, run.x, run.y)](std::size_t i)
                              __attribute__((always_inline)) {
                                U32 words{};
#pragma GCC unroll 16
                                for (std::size_t k = 0; k < kLanes; ++k)
                                  words[k] = load<std::uint32_t>(from + (i + k) * step);
                                return (U32)lookup_in_groups((U8)words, order);
                              });
  }
  Staging unused;
  return look_up(table, pixel_run(layout, image.width, run, unused), run.count, labels);
}

void unlabel_transparent(const Image& image, Run run, std::uint8_t* labels) {
  Staging unused;
  const ByteRun pixels = pixel_run(find_interleaving(image, 1), image.width, run, unused);
  for (std::size_t i = 0; i < run.count; i += kLanes) {
    const I32 clear = (I32)pixels[i] >= 0;
    if (!any(clear)) continue;
    std::uint8_t bytes[kLanes];
    store_narrowed(bytes, clear & 255);
    for (std::size_t k = 0; k < min(kLanes, run.count - i); ++k) labels[i + k] |= bytes[k];
  }
}

bool look_up_words(RgbTable table, const Words& words, std::size_t count, std::uint8_t* labels) {
  struct {
    const std::uint32_t* at;
    U32 operator[](std::size_t i) const { return load<U32>(at + i); }
    auto inner(std::size_t i) const {
      return [this, i](std::size_t k) { return (*this)[i + k]; };
    }
  } const source{words.at};
  const bool unknown = look_up(table, source, count, labels);
  U32 flags{};
  for (std::size_t i = 0; i < count; i += kLanes) flags |= source[i];
  if (any(flags & kNoColor)) {
    for (std::size_t i = 0; i < count; ++i) labels[i] |= std::int32_t(words.at[i]) >> 31;
  }
  return unknown;
}

// Where zip_in_groups puts the key of a chroma sample.
constexpr std::size_t key_place(std::size_t sample) {
  return sample % 16 / 8 * (kBytes / 2) + sample / 16 * 8 + sample % 8;
}

// Which pair of luma samples unzip_in_groups leaves at place k of a group.
constexpr std::size_t unzipped(std::size_t group, std::size_t k) {
  return k / 8 * (kBytes / 2) + 8 * group + k % 8;
}

// The pixels of a vector that their entry gave up on.
struct Gaps {
  std::uint64_t bits;
  std::uint32_t place, row;
};

// Looks them up in the whole ramps.
bool fill_gaps(const YuvTable& table, const Image& image, Run run, const Gaps* all,
               std::size_t count, std::uint8_t* labels, std::size_t labels_stride) {
  const Channel luma = image.channels[0], blue = image.channels[1], red = image.channels[2];
  const std::size_t chroma_y = run.y >> image.chroma_shift_y;
  const std::uint8_t *const ys = address(luma, run.x, run.y),
                            *const us = address(blue, run.x / 2, chroma_y),
                            *const vs = address(red, run.x / 2, chroma_y);
  bool unknown = false;
  for (std::size_t k = 0; k < count; ++k) {
    const std::ptrdiff_t row = all[k].row, place = all[k].place;
    for (std::uint64_t bits = all[k].bits; bits; bits &= bits - 1) {
      const std::ptrdiff_t x = place + __builtin_ctzll(bits);
      const int key = us[(x >> 1) * blue.pixel_stride] | vs[(x >> 1) * red.pixel_stride] << 8;
      const int ramp = __atomic_load_n(table.ramp_of + key, __ATOMIC_ACQUIRE);
      const std::uint8_t entry =
          table.ramps[ramp][ys[row * luma.row_stride + x * luma.pixel_stride]];
      labels[row * labels_stride + x] = entry - 1;
      unknown |= entry == 0;
    }
  }
  return unknown;
}

// A step takes kBytes chroma samples. Their entries are transposed into one vector for each field,
// and then each luma sample finds its run by bisection.
bool look_up_yuv(const YuvTable& table, const Image& image, Run run, std::size_t rows,
                 std::uint8_t* labels, std::size_t labels_stride) {
  const Channel luma = image.channels[0], blue = image.channels[1], red = image.channels[2];
  const std::size_t width = image.width, chroma_y = run.y >> image.chroma_shift_y;
  // Prefetches go one step down the picture.
  const std::size_t down = run.y + 2 * rows <= image.height ? 1 : 0;
  alignas(64) std::uint16_t keys[kMaxYuvRun / 2];
  for (std::size_t i = 0; 2 * i < run.count; i += kBytes) {
    const std::size_t x = run.x / 2 + i, left = (width + 1) / 2 - x;
    const U8 u = load_samples(address(blue, x, chroma_y), blue.pixel_stride, left);
    const U8 v = load_samples(address(red, x, chroma_y), red.pixel_stride, left);
    store(keys + i, zip_in_groups<0>(u, v));
    store(keys + i + kBytes / 2, zip_in_groups<1>(u, v));
  }
  Gaps gaps[2 * kMaxYuvRun / kBytes];
  std::size_t gap_count = 0;
  // With constants for arguments, the usual case has no branches.
  const auto step = [&](std::size_t i, std::size_t count, std::size_t rows,
                        bool plain) __attribute__((always_inline)) {
    const std::size_t x = run.x + i;
    __builtin_prefetch(address(blue, x / 2, chroma_y + down));
    __builtin_prefetch(address(red, x / 2, chroma_y + down));
    const std::uint16_t* key = keys + i / 2;
    asm("" : "+r"(key)::"memory");
    U8 fields[16];
#pragma GCC unroll 16
    for (std::size_t k = 0; k < 16; ++k) {
      fields[k] = gather_groups(
          [&](std::size_t group) { return table.runs + key[key_place(unzipped(group, k))]; });
    }
    transpose_in_groups(fields);
    const auto name = [&](U8 sample) __attribute__((always_inline)) {
      const I8 y = (I8)(sample ^ 128);
      const U8 *const last = fields, *const entry = fields + LumaRuns::kRuns;
      const auto pair = [&](int k) { return y > (I8)last[k] ? entry[k + 1] : entry[k]; };
      const auto four = [&](int k) { return y > (I8)last[k + 1] ? pair(k + 2) : pair(k); };
      return ((y > (I8)last[3] ? four(4) : four(0)) & last[7]) - 1;
    };
#pragma GCC unroll 2
    for (std::uint32_t row = 0; row < rows; ++row) {
      std::uint8_t* to = labels + row * labels_stride + i;
      const auto half = [&](std::size_t at) __attribute__((always_inline)) {
        const std::uint8_t* const from = address(luma, at, run.y + row);
        if (at == x || kBytes > 32) {
          __builtin_prefetch(from + static_cast<std::ptrdiff_t>(down * rows) * luma.row_stride);
          __builtin_prefetch(to + (at - x) + down * rows * labels_stride, 1);
        }
        return plain ? load<U8>(from) : load_samples(from, luma.pixel_stride, width - at);
      };
      const auto write = [&](std::uint32_t at, U8 label) __attribute__((always_inline)) {
        const std::size_t left = min(kBytes, count - at);
        store_bytes(to + at, label, left);
        const std::uint64_t bits = find_bytes(label, kUnlabeled) & ~0ull >> (64 - left);
        gaps[gap_count] = {bits, static_cast<std::uint32_t>(i) + at, row};
        gap_count += bits != 0;
      };
      const U8 a = half(x), b = count > kBytes ? half(x + kBytes) : a;
      const U8 even = name(unzip_in_groups<0>(a, b)), odd = name(unzip_in_groups<1>(a, b));
      write(0, zip_in_groups<0>(even, odd));
      if (count > kBytes) write(kBytes, zip_in_groups<1>(even, odd));
    }
  };
  std::size_t i = 0;
  if (rows == 2 && luma.pixel_stride == 1) {
    for (; i + 2 * kBytes <= run.count; i += 2 * kBytes) step(i, 2 * kBytes, 2, true);
  }
  for (; i < run.count; i += 2 * kBytes) step(i, min(2 * kBytes, run.count - i), rows, false);
  return fill_gaps(table, image, run, gaps, gap_count, labels, labels_stride);
}

}  // namespace

const TableKernels table_kernels_table{reads_directly, look_up_image, unlabel_transparent,
                                       look_up_words, look_up_yuv};

}  // namespace huelex::HUELEX_ISA
