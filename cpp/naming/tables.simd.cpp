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
  constexpr std::uint32_t kLevels = code.levels, kMask = (1 << code.label_bits) - 1;
  constexpr bool kNarrow = kLevels == kNarrowCode.levels;
  alignas(64) std::uint32_t indices[kRing], levels[kRing];
  const U8 green_twice = (U8)(0x80018001 + iota<U32>() % 4 * 0x00040004);
  const auto prepare = [&](std::size_t slot, U32 rgb) __attribute__((always_inline)) {
    const U8 green = lookup_in_groups((U8)rgb, green_twice);
    U32 key = (U32)((U8)rgb - green);
    if constexpr (kNarrow) {
      key =
          (U32)weigh_pairs((U8)(key & (0xffffff ^ (kLevels - 1) << 8)), code.span_stride / kLevels);
      store(indices + slot, weigh_halves(key, 1, code.blue_stride));
      store(levels + slot, (U16)green << 10);
    } else {
      const U32 span = (U32)weigh_halves((U32)green, 65536 / kLevels + 1, 0) >> 16;
      key = (key & 0xff00ff) + span * code.span_stride;
      store(indices + slot, weigh_halves(key, 1, code.blue_stride));
      store(levels + slot, ((U32)green - (U32)weigh_halves(span, kLevels, 0)) << 26);
    }
  };
  const auto finish = [&](std::size_t slot) __attribute__((always_inline)) {
    const U32 entry = gather(table, indices + slot), level = load<U32>(levels + slot);
    constexpr std::int16_t kSecond = code.label_shifts[1], kThird = code.label_shifts[2];
    U32 shift;
    if constexpr (kNarrow) {
      shift = (U32)weigh_halves((U32)((I16)level > (I16)entry), -kSecond, kSecond - kThird);
    } else {
      const I32 past_first = (I32)level > (I32)(entry >> 2);
      const I32 past_second = (I32)(level - (kWideExcess << 26)) > (I32)(entry << 4 >> 2);
      shift = (U32)((past_first & kSecond) + (past_second & (kThird - kSecond)));
    }
#if defined(__SSE4_2__) && !defined(__AVX2__)  // which cannot shift each lane by its own count
    return (shift == kThird    ? entry >> kThird
            : shift == kSecond ? entry >> kSecond
                               : entry) &
           kMask;
#else
    return entry >> shift & kMask;
#endif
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

// Where two rounds of zip_in_groups put the key of a chroma sample.
constexpr std::size_t key_place(std::size_t sample) {
  return sample % 16 / 4 * kLanes + sample / 16 * 4 + sample % 4;
}

// A bit for each pixel of a row that its entry gave up on.
using Gaps = std::uint64_t[kMaxYuvRun / 64];

// Looks them up in the whole ramps. Returns whether some are still not known.
bool fill_gaps(const YuvTable& table, const std::uint32_t* keys, const Gaps& gaps,
               std::size_t count, const std::uint8_t* lumas, std::ptrdiff_t step,
               std::uint8_t* labels) {
  std::uint32_t words = 0;
  static_assert(sizeof gaps / 8 <= 32);
  for (std::size_t k = 0; 64 * k < count; ++k) words |= std::uint32_t{gaps[k] != 0} << k;
  bool unknown = false;
  for (; words; words &= words - 1) {
    const std::ptrdiff_t k = __builtin_ctz(words);
    for (std::uint64_t bits = gaps[k]; bits; bits &= bits - 1) {
      const std::ptrdiff_t x = 64 * k + __builtin_ctzll(bits);
      const std::size_t sample = x / 2 % kBytes;
      const std::uint32_t key = keys[x / 2 - sample + key_place(sample)] / sizeof(LumaRuns);
      const int ramp = __atomic_load_n(table.ramp_of + key, __ATOMIC_ACQUIRE);
      const std::uint8_t entry = table.ramps[ramp][lumas[x * step]];
      labels[x] = entry - 1;
      unknown |= entry == 0;
    }
  }
  return unknown;
}

// The entries of half a vector of chroma samples. Each group of vector j has byte 2 j of eight
// entries, and then their byte 2 j + 1.
using HalfFields = U8[8];

HUELEX_INLINE void fetch(const YuvTable& table, const std::uint32_t* keys, std::size_t half,
                         HalfFields& fields) {
  asm("" : "+r"(keys)::"memory");
  const char* const runs = reinterpret_cast<const char*>(table.runs);
  U8 rows[8];
#pragma GCC unroll 8
  for (std::size_t k = 0; k < 8; ++k) {
    rows[k] = gather_groups([&](std::size_t group) {
      return reinterpret_cast<const LumaRuns*>(runs +
                                               keys[key_place(half * kBytes / 2 + 8 * group + k)]);
    });
  }
  transpose_with(
      rows, [](U8 a, U8 b) { return zip_in_groups<0>(a, b); },
      [](U8 a, U8 b) { return zip_in_groups<1>(a, b); });
#pragma GCC unroll 8
  for (std::size_t k = 0; k < 8; ++k) fields[k] = rows[k];
}

// Replaces vectors of lumas by their labels, in one pass from the last run to the first.
template <std::size_t n>
HUELEX_INLINE void name_lumas(const HalfFields* halves, U8 (&pixels)[n]) {
  using U64 = std::uint64_t __attribute__((vector_size(kBytes)));
  const auto field = [&](int k) __attribute__((always_inline)) {
    const U64 a = (U64)halves[0][k / 2], b = (U64)halves[1][k / 2];
    return (U8)(k % 2 ? zip_in_groups<1>(a, b) : zip_in_groups<0>(a, b));
  };
  constexpr int kLast = LumaRuns::kRuns - 1;
  // While `lasts` is zero, each luma falls in the first run or in the last.
  const U8 known = field(kLast), top = field(LumaRuns::kRuns + kLast) & known;
  I8 lumas[n];
#pragma GCC unroll 4
  for (std::size_t i = 0; i < n; ++i) lumas[i] = (I8)(pixels[i] ^ 128), pixels[i] = top;
#pragma GCC unroll 8
  for (int k = kLast - 1; k >= 0; --k) {
    const I8 last = (I8)field(k);
    const U8 entry = field(LumaRuns::kRuns + k) & (k ? ~U8{} : known);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < n; ++i)
      pixels[i] = computed_here(lumas[i] > last ? pixels[i] : entry);
  }
#pragma GCC unroll 4
  for (U8& pixel : pixels) pixel -= 1;
}

// A step takes kBytes chroma samples. Their entries are transposed into one vector for each field,
// which the lumas are then compared with. Those are two loops, so that each fits the registers.
bool look_up_yuv(const YuvTable& table, const Image& image, Run run, std::size_t rows,
                 std::uint8_t* labels, std::size_t labels_stride) {
  constexpr std::size_t kStep = 2 * kBytes, kBatch = 512;
  const Channel luma = image.channels[0], blue = image.channels[1], red = image.channels[2];
  const std::size_t chroma_y = run.y >> image.chroma_shift_y, left = image.width - run.x;
  const std::uint8_t *const ys = address(luma, run.x, run.y),
                            *const us = address(blue, run.x / 2, chroma_y),
                            *const vs = address(red, run.x / 2, chroma_y);
  // Prefetches go one step down the picture.
  const std::ptrdiff_t down = run.y + 2 * rows <= image.height ? rows : 0;
  alignas(64) std::uint32_t keys[kMaxYuvRun / 2];  // in bytes
  for (std::size_t i = 0; 2 * i < run.count; i += kBytes) {
    const auto samples = [&](const std::uint8_t* row,
                             const Channel& channel) __attribute__((always_inline)) {
      const std::uint8_t* const from = row + static_cast<std::ptrdiff_t>(i) * channel.pixel_stride;
      __builtin_prefetch(from + (down ? channel.row_stride : 0));
      return load_samples(from, channel.pixel_stride, (left + 1) / 2 - i);
    };
    const auto write = [&](std::uint32_t* to, U8 pairs) {
      constexpr std::int16_t kSize = sizeof(LumaRuns), kRow = kSize * YuvTable::kStride;
      store(to, weigh_halves((U32)zip_in_groups<0>(pairs, U8{}), kSize, kRow));
      store(to + kLanes, weigh_halves((U32)zip_in_groups<1>(pairs, U8{}), kSize, kRow));
    };
    const U8 u = samples(us, blue), v = samples(vs, red);
    write(keys + i, zip_in_groups<0>(u, v));
    write(keys + i + 2 * kLanes, zip_in_groups<1>(u, v));
  }
  Gaps gaps[2];
  gaps[0][(run.count - 1) / 64] = gaps[1][(run.count - 1) / 64] = 0;
  HalfFields halves[kBatch / kBytes];
  // With constants for arguments, the usual case has no branches.
  const auto step = [&](std::size_t i, std::size_t count, std::size_t rows,
                        std::ptrdiff_t spacing) __attribute__((always_inline)) {
    U8 pixels[4];
#pragma GCC unroll 2
    for (std::size_t row = 0; row < 2; ++row) {
      const std::uint8_t* const from =
          ys + (row && rows > 1 ? luma.row_stride : 0) + static_cast<std::ptrdiff_t>(i) * spacing;
      const auto half = [&](std::size_t at) __attribute__((always_inline)) {
        if (at == 0 || kBytes > 32) {
          __builtin_prefetch(from + at + down * luma.row_stride);
          __builtin_prefetch(labels + (row + down) * labels_stride + i + at, 1);
        }
        return count == kStep && spacing == 1
                   ? load<U8>(from + at)
                   : load_samples(from + static_cast<std::ptrdiff_t>(at) * spacing, spacing,
                                  left - i - at);
      };
      const U8 a = half(0), b = count > kBytes ? half(kBytes) : a;
      pixels[2 * row] = unzip_in_groups<0>(a, b), pixels[2 * row + 1] = unzip_in_groups<1>(a, b);
    }
    name_lumas(halves + i % kBatch / kBytes, pixels);
#pragma GCC unroll 2
    for (std::size_t row = 0; row < rows; ++row) {
      const auto write = [&](std::size_t at, U8 label) __attribute__((always_inline)) {
        const std::size_t used = min(kBytes, count - at);
        store_bytes(labels + row * labels_stride + i + at, label, used);
        const std::uint64_t bits = find_bytes(label, kUnlabeled) & ~0ull >> (64 - used);
        std::memcpy(reinterpret_cast<char*>(gaps[row]) + i / 8 + at / 8, &bits, kBytes / 8);
      };
      const U8 even = pixels[2 * row], odd = pixels[2 * row + 1];
      write(0, zip_in_groups<0>(even, odd));
      if (count > kBytes) write(kBytes, zip_in_groups<1>(even, odd));
    }
  };
  for (std::size_t i = 0; i < run.count;) {
    const std::size_t end = min(i + kBatch, run.count);
    for (std::size_t k = 0; i + k * kBytes < end; k += 2) {
      fetch(table, keys + i / 2 + k * kBytes / 2, 0, halves[k]);
      fetch(table, keys + i / 2 + k * kBytes / 2, 1, halves[k + 1]);
    }
    if (rows == 2 && luma.pixel_stride == 1) {
      for (; i + kStep <= end; i += kStep) step(i, kStep, 2, 1);
    }
    for (; i < end; i += kStep) step(i, min(kStep, end - i), rows, luma.pixel_stride);
  }
  bool unknown = false;
  for (std::size_t row = 0; row < rows; ++row) {
    unknown |= fill_gaps(table, keys, gaps[row], run.count, address(luma, run.x, run.y + row),
                         luma.pixel_stride, labels + row * labels_stride);
  }
  return unknown;
}

}  // namespace

const TableKernels table_kernels_table{reads_directly, look_up_image, unlabel_transparent,
                                       look_up_words, look_up_yuv};

}  // namespace huelex::HUELEX_ISA
