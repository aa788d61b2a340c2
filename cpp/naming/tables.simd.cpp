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
  constexpr std::uint32_t kBeyondLevel = 255 >> code.level_bits << code.level_bits;
  alignas(64) std::uint32_t indices[kRing], levels[kRing];
  const U8 green_twice = (U8)(0x80018001 + iota<U32>() % 4 * 0x00040004);
  const auto prepare = [&](std::size_t slot, U32 rgb) __attribute__((always_inline)) {
    const U8 green = lookup_in_groups((U8)rgb, green_twice);
    const U32 key = (U32)((U8)rgb - green) & (0xff00ff | kBeyondLevel << 8);
    store(indices + slot,
          weigh_halves((U32)weigh_pairs((U8)key, code.green_stride), 1, code.blue_stride));
    store(levels + slot, (U32)green << (32 - code.level_bits) ^ 0x80000000);
  };
  const auto finish = [&](std::size_t slot) __attribute__((always_inline)) {
    const U32 entry = gather(table, indices + slot);
    const I32 level = load<I32>(levels + slot);
    const I32 past_first = level > (I32)entry,
              past_second = level > (I32)(entry << code.level_bits);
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

bool is_packed(const Image& image) {
  const Interleaving layout = find_interleaving(image, 1);
  return layout.found && layout.first.pixel_stride >= 1 && layout.first.pixel_stride <= 4;
}

bool look_up_packed(RgbTable table, const Image& image, Run run, std::uint8_t* labels) {
  Staging unused;
  const ByteRun pixels = pixel_run(find_interleaving(image, 1), image.width, run, unused);
  return look_up(table, pixels, run.count, labels);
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

// Looks the pixels that their entry gave up on in the whole ramps.
bool fill_gaps(const YuvTable& table, const Image& image, Run run, std::uint8_t* labels) {
  const std::size_t chroma_y = run.y >> image.chroma_shift_y;
  bool unknown = false;
  for (std::size_t i = 0; i < run.count; i += kBytes) {
    const U8 part = load_bytes<U8>(labels + i, min(kBytes, run.count - i));
    for (std::uint64_t gaps = find_bytes(part, kUnlabeled); gaps; gaps &= gaps - 1) {
      const std::size_t at = i + __builtin_ctzll(gaps), x = run.x + at;
      const int key = *address(image.channels[1], x / 2, chroma_y) |
                      *address(image.channels[2], x / 2, chroma_y) << 8;
      const int ramp = __atomic_load_n(table.ramp_of + key, __ATOMIC_ACQUIRE);
      labels[at] = table.ramps[ramp][*address(image.channels[0], x, run.y)] - 1;
      unknown |= labels[at] == kUnlabeled;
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
  U8 most{};
  for (std::size_t i = 0; i < run.count; i += 2 * kBytes) {
    const std::size_t x = run.x + i, count = min(2 * kBytes, run.count - i);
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
      const U8 label = ((y > (I8)last[3] ? four(4) : four(0)) & last[7]) - 1;
      most = max(most, label);
      return label;
    };
    for (std::size_t row = 0; row < rows; ++row) {
      std::uint8_t* to = labels + row * labels_stride + i;
      const auto half = [&](std::size_t at) __attribute__((always_inline)) {
        __builtin_prefetch(address(luma, at, run.y + row + down * rows));
        __builtin_prefetch(to + (at - x) + down * rows * labels_stride, 1);
        return load_samples(address(luma, at, run.y + row), luma.pixel_stride, width - at);
      };
      const U8 a = half(x), b = count > kBytes ? half(x + kBytes) : a;
      const U8 even = name(unzip_in_groups<0>(a, b)), odd = name(unzip_in_groups<1>(a, b));
      if (count == 2 * kBytes) {
        store(to, zip_in_groups<0>(even, odd));
        store(to + kBytes, zip_in_groups<1>(even, odd));
      } else {
        store_bytes(to, zip_in_groups<0>(even, odd), min(count, kBytes));
        if (count > kBytes) store_bytes(to + kBytes, zip_in_groups<1>(even, odd), count - kBytes);
      }
    }
  }
  bool unknown = false;
  for (std::size_t row = 0; row < rows && any(most == kUnlabeled); ++row) {
    unknown |=
        fill_gaps(table, image, {run.x, run.y + row, run.count}, labels + row * labels_stride);
  }
  return unknown;
}

}  // namespace

const TableKernels table_kernels_table{is_packed, look_up_packed, unlabel_transparent,
                                       look_up_words, look_up_yuv};

}  // namespace huelex::HUELEX_ISA
