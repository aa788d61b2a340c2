// Reading any Image, block by block.
#pragma once

#include <algorithm>

#include "color/kernels.hpp"
#include "runtime/parallel.hpp"

namespace huelex {

// Runs here hold 1 to kBlock pixels.
void read_words(const Image& image, Run run, Words& words);
void read_planes(const Image& image, Run run, Planes& planes);
void read_colors(const Image& image, Space space, Run run, Planes& planes);

// A run of deep sRGB as an 8-bit image of one row.
struct Levels {
  static constexpr std::size_t kPixels = 8 * kBlock;
  Image image;
  alignas(64) std::uint8_t at[4 * kPixels];
};
// Returns whether that loses nothing, as for a picture that was 8-bit once. It also gives up on
// pixels that are neither packed nor planar. The run holds up to Levels::kPixels.
bool read_levels(const Image& image, Run run, Levels& levels);

void read_points(const Image& image, const Points& points, Words& words);

void to_coordinates(const Words& words, std::size_t count, Space space, Planes& planes);

// Whether read_words loses nothing: true for 8-bit sRGB, and for YUV, whose colours are defined as
// those of its 8-bit sRGB.
inline bool has_byte_colors(const Image& image) {
  return image.encoding == Encoding::yuv ||
         (image.encoding == Encoding::srgb && image.sample == Sample::u8);
}

// Whether the R'G'B' of this video is sRGB as it stands.
inline bool is_srgb(const YuvFormat& format) {
  return format.transfer == Transfer::sdr && format.primaries == Primaries::bt709;
}

// The same pixels as one long row, if they are spaced evenly; otherwise the image itself.
Image flattened(const Image& image);

// Calls body(part, done) for the blocks of a run, where `done` pixels come before `part`.
template <class Body>
void for_each_block(Run run, const Body& body) {
  for (std::size_t done = 0; done < run.count; done += kBlock) {
    body(Run{run.x + done, run.y, std::min(kBlock, run.count - done)}, done);
  }
}

inline constexpr std::size_t kMaxRun = 32 * kBlock;

// Calls body(view, run, index, worker) in parallel for runs that cover the image. They are runs of
// `view`, and `index` is the number of the first pixel, counting row by row.
template <class Body>
void for_each_run(const Image& image, double pixel_ns, int threads, const Body& body) {
  if (image.width == 0 || image.height == 0) return;
  const Image view = flattened(image);
  const std::size_t per_row = (view.width + kMaxRun - 1) / kMaxRun;
  parallel_for(per_row * view.height, 20 + pixel_ns * view.width / per_row, threads,
               [&](std::size_t begin, std::size_t end, int worker) {
                 for (std::size_t item = begin; item < end; ++item) {
                   const std::size_t y = item / per_row, x = item % per_row * kMaxRun;
                   const Run run{x, y, std::min(kMaxRun, view.width - x)};
                   body(view, run, y * view.width + x, worker);
                 }
               });
}

// The same, a block at a time.
template <class Body>
void for_each_block(const Image& image, double pixel_ns, int threads, const Body& body) {
  for_each_run(
      image, pixel_ns, threads, [&](const Image& view, Run run, std::size_t index, int worker) {
        for_each_block(run,
                       [&](Run part, std::size_t done) { body(view, part, index + done, worker); });
      });
}

}  // namespace huelex
