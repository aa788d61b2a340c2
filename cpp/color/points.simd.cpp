// Reading scattered pixels. Their offsets are found in vectors, and their samples copied one by one
// into a row, which the other kernels then read like any image.
#include "color/byte_runs.hpp"

namespace huelex::HUELEX_ISA {
namespace {

struct alignas(64) Offsets {
  std::int64_t at[kBlock];
};

HUELEX_INLINE void find_offsets(const Points& points, const Channel& channel, int shift_x,
                                int shift_y, Offsets& __restrict offsets) {
  const std::int64_t row = channel.row_stride, pixel = channel.pixel_stride;
  const std::size_t count = points.count;
  for (std::size_t i = 0; i < count; ++i) {
    offsets.at[i] = (points.y[i] >> shift_y) * row + (points.x[i] >> shift_x) * pixel;
  }
}

// Records of `kSize` bytes, to places `kStep` apart.
template <std::size_t kSize, std::size_t kStep = kSize>
HUELEX_INLINE void copy_records(const void* base, const Offsets& offsets, std::size_t count,
                                std::uint8_t* __restrict to) {
#pragma GCC unroll 8
  for (std::size_t i = 0; i < count; ++i) {
    const char* from = static_cast<const char*>(base) + offsets.at[i];
    asm("" : "+r"(from));  // or GCC builds vectors of bytes, lane by lane
    std::memcpy(to + i * kStep, from, kSize);
  }
}

void gather(const Image& image, const Points& points, GatheredPixels& gathered) {
  const std::size_t count = points.count, size = sample_bytes(image.sample);
  const int used = image.alpha.data ? 4 : 3;
  Image& row = gathered.row = image;
  row.width = count, row.height = 1, row.chroma_shift_x = row.chroma_shift_y = 0;
  const auto channel = [&](int c) -> Channel& { return c < 3 ? row.channels[c] : row.alpha; };
  Offsets offsets;
  const Interleaving layout = find_interleaving(image, 1);
  if (image.encoding != Encoding::yuv && size == 1 && layout.found && layout.span >= 3) {
    find_offsets(points, layout.first, 0, 0, offsets);
    std::uint8_t* const to = gathered.samples[0];
    layout.span == 3 ? copy_records<3, 4>(layout.first.data, offsets, count, to)
                     : copy_records<4>(layout.first.data, offsets, count, to);
    for (int c = 0; c < used; ++c) channel(c) = {to + layout.place[c], 0, 4};
    return;
  }
  Channel last{};
  for (int c = 0; c < used; ++c) {
    const Channel from = channel(c);
    const int shift_x = c ? image.chroma_shift_x : 0, shift_y = c ? image.chroma_shift_y : 0;
    // Channels that are laid out alike share their offsets.
    if (c == 0 || (c == 1 && (shift_x || shift_y)) || from.row_stride != last.row_stride ||
        from.pixel_stride != last.pixel_stride) {
      find_offsets(points, last = from, shift_x, shift_y, offsets);
    }
    std::uint8_t* const to = gathered.samples[c];
    if (size == 1) copy_records<1>(from.data, offsets, count, to);
    if (size == 2) copy_records<2>(from.data, offsets, count, to);
    if (size == 4) copy_records<4>(from.data, offsets, count, to);
    if (size == 8) copy_records<8>(from.data, offsets, count, to);
    channel(c) = {to, 0, static_cast<std::ptrdiff_t>(size)};
  }
}

}  // namespace

const PointKernels point_kernels_table{gather};

}  // namespace huelex::HUELEX_ISA
