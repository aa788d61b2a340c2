// Vector loads from a run of strided bytes. For .simd.cpp files.
#pragma once

#include "color/kernels.hpp"
#include "simd/shuffle.hpp"

namespace huelex::HUELEX_ISA {

// How far ahead of a sequential read to prefetch, in bytes.
inline constexpr std::size_t kAhead = 3072;

// The address may lie outside any buffer.
HUELEX_INLINE void prefetch_at(const void* base, std::ptrdiff_t offset) {
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(base) + offset));
}

HUELEX_INLINE void prefetch_ahead(const void* at) { prefetch_at(at, kAhead); }

HUELEX_INLINE const std::uint8_t* address(const Channel& channel, std::size_t x, std::size_t y) {
  return static_cast<const std::uint8_t*>(channel.data) +
         static_cast<std::ptrdiff_t>(y) * channel.row_stride +
         static_cast<std::ptrdiff_t>(x) * channel.pixel_stride;
}

// Where the channels of one pixel lie, if they lie side by side.
struct Interleaving {
  bool found;
  Channel first;           // at the lowest address
  std::uint32_t span;      // samples from the first to the last, inclusive
  std::uint32_t place[4];  // of R, G, B and alpha, in samples from the first
};

HUELEX_INLINE Interleaving find_interleaving(const Image& image, std::size_t size) {
  const Channel all[4]{image.channels[0], image.channels[1], image.channels[2], image.alpha};
  const int count = image.alpha.data ? 4 : 3;
  const auto number = [](const Channel& c) { return reinterpret_cast<std::uintptr_t>(c.data); };
  Interleaving layout{true, all[0], 0, {0, 0, 0, BytePicker::kNone}};
  for (int c = 1; c < count; ++c) {
    if (number(all[c]) < number(layout.first)) layout.first = all[c];
  }
  for (int c = 0; c < count; ++c) {
    const std::uintptr_t offset = number(all[c]) - number(layout.first);
    layout.found &= all[c].pixel_stride == all[0].pixel_stride &&
                    all[c].row_stride == all[0].row_stride && offset % size == 0 &&
                    offset < 4 * size;
    layout.place[c] = offset / size;
    layout.span = max(layout.span, layout.place[c] + 1);
  }
  return layout;
}

// Room for the records of one block, for strides that a shuffle cannot serve.
struct Staging {
  std::uint8_t bytes[4 * kBlock + kBytes];
};

// Records of `size` bytes, one to a lane, or one to two lanes with a shift of 1. Nothing outside
// the first and last record of the row is read.
class ByteRun {
 public:
  // `left` records remain in the row from `from`; the first `count` will be loaded.
  HUELEX_INLINE ByteRun(const std::uint8_t* from, std::ptrdiff_t step, std::size_t size,
                        std::uint32_t offsets, int shift, std::size_t count, std::size_t left,
                        Staging& staging)
      : from_(from),
        step_(step >= 1 && step <= 4 ? step : 4),
        readable_((left - 1) * step_ + size),
        shift_(shift),
        pick_(offsets, step_, shift) {
    if (step != static_cast<std::ptrdiff_t>(step_)) {
      stage(from, step, size, count, staging.bytes);
      from_ = staging.bytes;
      readable_ = 4 * count;
    }
  }

  // The lanes for pixels i onward.
  HUELEX_INLINE U32 operator[](std::size_t i) const {
    const std::size_t offset = (i >> shift_) * step_;
    if (offset + kBytes <= readable_) [[likely]] {
      prefetch_ahead(from_ + offset);
      return pick_(from_ + offset);
    }
    const U8 tail = load_bytes<U8>(from_ + offset, readable_ - offset);
    return pick_(reinterpret_cast<const std::uint8_t*>(&tail));
  }

  // The same from pixel i, without checks, as a function of a further offset. For a shift of 0,
  // and only where kBytes more pixels follow.
  HUELEX_INLINE auto inner(std::size_t i) const {
    return [this, from = from_ + i * step_](std::size_t k) __attribute__((always_inline)) {
      prefetch_ahead(from + k * step_);
      return pick_(from + k * step_);
    };
  }

 private:
  static void stage(const std::uint8_t* from, std::ptrdiff_t step, std::size_t size,
                    std::ptrdiff_t count, std::uint8_t* __restrict to) {
    const auto exactly = [&](std::ptrdiff_t i) {
      std::uint32_t word = 0;
      for (std::size_t k = 0; k < size; ++k) word |= std::uint32_t{from[i * step + k]} << 8 * k;
      store(to + 4 * i, word);
    };
    if (step > -3 && step < 3) {
      for (std::ptrdiff_t i = 0; i < count; ++i) exactly(i);
      return;
    }
    // Four bytes from an inner record end within the neighbouring one, or before it.
    exactly(0);
    for (std::ptrdiff_t i = 0; step > -16 && step < 16 && i < count; i += 4) {
      __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(from) +
                                                       (i + 2 * count) * step));
    }
#pragma GCC unroll 4
    for (std::ptrdiff_t i = 1; i < count - 1; ++i) {
      store(to + 4 * i, load<std::uint32_t>(from + i * step));
    }
    exactly(count - 1);
  }

  const std::uint8_t* from_;
  std::size_t step_, readable_;
  int shift_;
  BytePicker pick_;
};

// kBytes samples from a row that has `left` of them; those beyond it repeat the first.
HUELEX_INLINE U8 load_samples(const std::uint8_t* from, std::ptrdiff_t step, std::size_t left) {
  const auto part = [&](std::size_t k) { return load<U8>(from + k * kBytes); };
  if (step == 1 && left >= kBytes) return part(0);
  if (step == 2 && left > kBytes) return unzip<0>(part(0), part(1));
  if (step == 4 && left > kBytes) {
    return unzip<0>(unzip<0>(part(0), part(1)), unzip<0>(part(2), part(3)));
  }
  const std::size_t count = min(left, kBytes);
  U8 samples;
  if (step == 1 || step == 2 || step == 4) {
    const std::size_t bytes = (count - 1) * step + 1;
    const auto some = [&](std::size_t k) {
      if (k * kBytes >= bytes) return U8{};
      return load_bytes<U8>(from + k * kBytes, min(kBytes, bytes - k * kBytes));
    };
    samples = some(0);
    if (step >= 2) samples = unzip<0>(samples, some(1));
    if (step == 4) samples = unzip<0>(samples, unzip<0>(some(2), some(3)));
  } else {
    std::uint8_t bytes[kBytes]{};
    for (std::size_t i = 0; i < count; ++i) bytes[i] = from[static_cast<std::ptrdiff_t>(i) * step];
    samples = load<U8>(bytes);
  }
  return iota<U8>() < static_cast<std::uint8_t>(count) ? samples : U8{} + from[0];
}

// One channel of `size`-byte samples, in the low bits of the lanes.
HUELEX_INLINE ByteRun channel_run(const Channel& channel, std::size_t width, Run run,
                                  std::size_t size, int shift_x, int shift_y, Staging& staging) {
  const std::size_t x = run.x >> shift_x;
  return {address(channel, x, run.y >> shift_y),
          channel.pixel_stride,
          size,
          size == 1 ? 0x80808000 : 0x80800100,
          shift_x,
          (run.count + shift_x) >> shift_x,
          ((width + shift_x) >> shift_x) - x,
          staging};
}

// Interleaved 8-bit pixels as R | G << 8 | B << 16 | alpha << 24.
HUELEX_INLINE ByteRun pixel_run(const Interleaving& layout, std::size_t width, Run run,
                                Staging& staging) {
  const auto& place = layout.place;
  return {address(layout.first, run.x, run.y),
          layout.first.pixel_stride,
          layout.span,
          place[0] | place[1] << 8 | place[2] << 16 | place[3] << 24,
          0,
          run.count,
          width - run.x,
          staging};
}

}  // namespace huelex::HUELEX_ISA
