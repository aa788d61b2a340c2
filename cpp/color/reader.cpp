#include "color/reader.hpp"

#include <cstdio>
#include <stdexcept>

#include "color/channels.hpp"

namespace huelex {
namespace {

// Cubic and Lanczos resizing overshoot by less than this.
constexpr float kOvershoot = 0.75f;

[[noreturn]] void refuse(Range range) {
  char message[200];
  const bool too_low = range.low < -kOvershoot;
  std::snprintf(message, sizeof message, "float pixels must run from 0 to 1, but one is %g; %s",
                too_low ? range.low : range.high,
                too_low ? "undo any normalisation, or use layout=\"native\" for Lab and the like"
                        : "if they are on a 0 to 255 scale, divide by 255 or convert to uint8");
  throw std::invalid_argument(message);
}

void read_numbers(const Image& image, Run run, Planes& planes) {
  const PixelKernels& kernels = pixel_kernels();
  alignas(64) float alpha[kBlock];
  kernels.read_numbers(image, run, planes, alpha);
  if (image.encoding == Encoding::native) return;
  const Range range =
      kernels.normalize(planes, image.alpha.data ? alpha : nullptr, image.sample, run.count);
  if (range.low < -kOvershoot || range.high > 1 + kOvershoot) refuse(range);
}

void read_yuv(const Image& image, Run run, Words& words) {
  if (run.x & image.chroma_shift_x) {
    Words part;
    read_yuv(image, {run.x - 1, run.y, 2}, part);
    const std::uint32_t first = part.at[1];
    if (run.count > 1) read_yuv(image, {run.x + 1, run.y, run.count - 1}, part);
    words.at[0] = first;
    std::copy_n(part.at, run.count - 1, words.at + 1);
    std::fill(words.at + run.count, std::end(words.at), 0);
  } else if (is_srgb(image.yuv)) {
    yuv_kernels().read_words(image, run, words);
  } else {
    Planes planes;
    yuv_kernels().read_planes(image, run, planes);
    signal_kernels().to_srgb(planes, run.count, image.yuv.transfer, image.yuv.primaries);
    pixel_kernels().to_words(planes, run.count, words);
  }
}

}  // namespace

bool has_channels(const Image& image) {
  const auto& [y, u, v] = image.channels;
  if (image.encoding == Encoding::srgb) {
    const auto follows = [](const Channel& a, const Channel& b) {
      return b.data == static_cast<const char*>(a.data) + 1 && a.row_stride == b.row_stride &&
             a.pixel_stride == 3 && b.pixel_stride == 3;
    };
    return image.sample == Sample::u8 && !image.alpha.data &&
           ((follows(y, u) && follows(u, v)) || (follows(v, u) && follows(u, y)));
  }
  const bool planar = u.pixel_stride == 1 && v.pixel_stride == 1;
  const bool semi_planar = u.pixel_stride == 2 && v.pixel_stride == 2 &&
                           u.row_stride == v.row_stride &&
                           v.data == static_cast<const char*>(u.data) + 1;
  return image.encoding == Encoding::yuv && image.sample == Sample::u8 && is_srgb(image.yuv) &&
         image.chroma_shift_x && y.pixel_stride == 1 && (planar || semi_planar);
}

bool read_levels(const Image& image, Run run, Levels& levels) {
  const std::ptrdiff_t size = sample_bytes(image.sample);
  const int used = image.alpha.data ? 4 : 3;
  const Channel from[]{image.channels[0], image.channels[1], image.channels[2], image.alpha};
  const std::ptrdiff_t stride = from[0].pixel_stride;
  if (stride != size && stride != used * size) return false;
  std::uintptr_t starts[4];
  for (int c = 0; c < used; ++c) {
    if (from[c].pixel_stride != stride) return false;
    starts[c] = reinterpret_cast<std::uintptr_t>(from[c].data) + run.y * from[c].row_stride +
                run.x * stride;
  }
  const auto convert = [&](std::uintptr_t start, std::size_t count, std::uint8_t* to) {
    return pixel_kernels().to_levels(reinterpret_cast<const void*>(start), image.sample, count, to);
  };
  Image& bytes = levels.image = Image{};
  bytes.width = run.count, bytes.height = 1;
  const auto channel = [&](int c) -> Channel& { return c < 3 ? bytes.channels[c] : bytes.alpha; };
  if (stride == size) {
    for (int c = 0; c < used; ++c) {
      channel(c) = {levels.at + c * Levels::kPixels, 0, 1};
      if (!convert(starts[c], run.count, levels.at + c * Levels::kPixels)) return false;
    }
    return true;
  }
  const std::uintptr_t first = *std::min_element(starts, starts + used);
  unsigned places = 0;
  for (int c = 0; c < used; ++c) {
    const std::uintptr_t offset = starts[c] - first;
    if (offset >= static_cast<std::uintptr_t>(stride) || offset % size) return false;
    places |= 1u << offset / size;
    channel(c) = {levels.at + offset / size, 0, used};
  }
  return places == (1u << used) - 1 && convert(first, used * run.count, levels.at);
}

void read_points(const Image& image, const Points& points, Words& words) {
  if (points.count == 0) return;
  GatheredPixels gathered;
  point_kernels().gather(image, points, gathered);
  read_words(gathered.row, {0, 0, points.count}, words);
}

void to_coordinates(const Words& words, std::size_t count, Space space, Planes& planes) {
  pixel_kernels().to_planes(words, count, planes);
  space_kernels().from_srgb(planes, count, space);
}

void read_words(const Image& image, Run run, Words& words) {
  if (image.encoding == Encoding::yuv) return read_yuv(image, run, words);
  if (image.encoding == Encoding::native) {
    throw std::invalid_argument("this needs RGB pixels, not native coordinates");
  }
  if (image.sample == Sample::u8) return pixel_kernels().read_bytes(image, run, words);
  Planes planes;
  read_numbers(image, run, planes);
  pixel_kernels().to_words(planes, run.count, words);
}

void read_planes(const Image& image, Run run, Planes& planes) {
  if (!has_byte_colors(image)) return read_numbers(image, run, planes);
  Words words;
  read_words(image, run, words);
  pixel_kernels().to_planes(words, run.count, planes);
}

void read_colors(const Image& image, Space space, Run run, Planes& planes) {
  read_planes(image, run, planes);
  if (image.encoding != Encoding::native) space_kernels().from_srgb(planes, run.count, space);
}

Image flattened(const Image& image) {
  const auto even = [&](const Channel& channel) {
    return channel.row_stride == channel.pixel_stride * static_cast<std::ptrdiff_t>(image.width);
  };
  Image view = image;
  if (!image.chroma_shift_x && !image.chroma_shift_y && std::ranges::all_of(image.channels, even) &&
      even(image.alpha)) {
    view.width *= view.height;
    view.height = 1;
  }
  return view;
}

}  // namespace huelex
