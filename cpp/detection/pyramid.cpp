// An image pyramid (Adelson et al., 1984) with three levels to an octave.
// The frame is read once, as RGB with a square-root gamma. The first octave's levels are resized
// from that, and each later level from the one an octave larger, all by area means.
#include "detection/pyramid.hpp"

#include <algorithm>
#include <cmath>

#include "detection/kernels.hpp"
#include "huelex/color.hpp"
#include "runtime/parallel.hpp"

namespace huelex::detection {
namespace {

// A level serves the sizes from this one to the next level's, in its own pixels.
constexpr double kMinSizeOnLevel = 16;

std::size_t bytes_of(const Image& image) { return 3 * image.width * image.height; }

std::uint8_t* pixels_of(const Image& image) {
  return static_cast<std::uint8_t*>(const_cast<void*>(image.channels[0].data));
}

}  // namespace

void read_sqrt_gamma(const Image& frame, Rect area, std::uint8_t* out, int threads) {
  parallel_for(area.height, 1.0 + area.width, threads, [&](auto begin, auto end, int) {
    for (std::size_t y = begin; y < end; ++y) {
      std::uint8_t* row = out + 3 * area.width * y;
      read_rgb(frame, area.x, area.y + y, area.width, row);
      detection_kernels().sqrt_gamma(row, 3 * area.width);
    }
  });
}

const Image& Pyramid::source_of(std::size_t level) const noexcept {
  if (level < kLevelsPerOctave) return base_;
  const Image& larger = levels_[level - kLevelsPerOctave];
  return larger.width > base_.width ? base_ : larger;
}

void Pyramid::arrange(Rect area, float min_size, float max_size) {
  area_ = area;
  base_.width = area.width, base_.height = area.height;
  const auto is_base = [&](const Image& level) {
    return level.width == area.width && level.height == area.height;
  };
  levels_.clear();
  std::size_t bytes = bytes_of(base_);
  for (double i = 0;; ++i) {
    const double size = min_size * std::exp2(i / kLevelsPerOctave);
    if (size > max_size || size > std::min(area.width, area.height)) break;
    Image& level = levels_.emplace_back();
    level.width = std::lround(area.width * kMinSizeOnLevel / size);
    level.height = std::lround(area.height * kMinSizeOnLevel / size);
    if (!is_base(level)) bytes += bytes_of(level);
  }
  if (pixels_.size() < bytes) pixels_.resize(bytes);

  base_ = Image::packed(pixels_.data(), area.width, area.height);
  const std::uint8_t* next = pixels_.data() + bytes_of(base_);
  for (std::size_t i = 0; i < levels_.size(); ++i) {
    Image& level = levels_[i];
    level = is_base(level) ? base_ : Image::packed(next, level.width, level.height);
    if (is_base(level)) continue;
    next += bytes_of(level);
    const Image& source = source_of(i);
    resizers_[i % kLevelsPerOctave].reserve(source.width, source.height, level.width, level.height);
  }
}

void Pyramid::fill(const Image& frame, int threads) {
  if (levels_.empty()) return;
  read_sqrt_gamma(frame, area_, pixels_.data(), threads);
  shrink(threads);
}

void Pyramid::fill_encoded(const Image& encoded, int threads) {
  to_rgb(encoded, pixels_.data(), threads);
  shrink(threads);
}

void Pyramid::shrink(int threads) {
  // A level is made from the one an octave larger, so there are independent chains.
  parallel_for(kLevelsPerOctave, bytes_of(base_) / 3.0, threads, [&](auto begin, auto end, int) {
    for (std::size_t chain = begin; chain < end; ++chain) {
      for (std::size_t i = chain; i < levels_.size(); i += kLevelsPerOctave) {
        const Image &level = levels_[i], &source = source_of(i);
        if (pixels_of(level) == pixels_.data()) continue;
        resizers_[chain].resize(source, whole(source), level.width, level.height, pixels_of(level));
      }
    }
  });
}

}  // namespace huelex::detection
