#include "detection/scaler.hpp"

#include "image/pixels.hpp"
#include "runtime/parallel.hpp"

namespace huelex::detection {
namespace {

// The rows of the result that are made at a time. What is converted for them stays in the cache.
constexpr std::size_t kBandRows = 12;

}  // namespace

void Scaler::arrange(Rect area, Extent extent, int threads) {
  area_ = area, extent_ = extent;
  pixels_.resize(3 * extent.width * extent.height);
  resizers_.resize(std::max<std::size_t>(resizers_.size(), max_workers(threads)));
  for (Resizer& resizer : resizers_) {
    resizer.reserve(area.width + 4, kBandRows * area.height / extent.height + 4, extent.width,
                    kBandRows);
  }
}

Image Scaler::run(const Image& frame, int threads) {
  const auto [height, width] = extent_;
  const bool same_size = width == area_.width && height == area_.height;
  if (const auto rows = packed_rgb(frame); rows && same_size && rows->stride) {
    return Image::packed(rows->row(area_.y) + 3 * area_.x, width, height, Order::rgb, rows->stride);
  }
  const std::size_t bands = (height + kBandRows - 1) / kBandRows;
  const auto source_row = [&](std::size_t y) -> float {
    return area_.y + 1.0 * y * area_.height / extent_.height;
  };
  const auto fill = [&](std::size_t first, std::size_t end, int worker) {
    const std::size_t width = extent_.width;
    std::uint8_t* out = pixels_.data() + 3 * width * first;
    if (same_size) {
      for (std::size_t y = first; y < end; ++y, out += 3 * width) {
        read_rgb(frame, area_.x, area_.y + y, width, out);
      }
      return;
    }
    const Box band{1.0f * area_.x, source_row(first), 1.0f * (area_.x + area_.width),
                   source_row(end)};
    resizers_[worker].resize(frame, band, width, end - first, out);
  };
  const double band_ns = (0.5 * area_.width * area_.height + pixels_.size()) / bands;
  parallel_for(bands, band_ns, threads, [&](std::size_t begin, std::size_t end, int worker) {
    for (std::size_t i = begin; i < end; ++i) {
      fill(i * kBandRows, std::min((i + 1) * kBandRows, extent_.height), worker);
    }
  });
  return Image::packed(pixels_.data(), width, height);
}

}  // namespace huelex::detection
