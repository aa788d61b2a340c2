#include "huelex/resize.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "image/filter.hpp"
#include "image/pixels.hpp"
#include "runtime/buffer.hpp"

namespace huelex {
namespace {

// One axis. Crops of one size follow each other, so the table is kept until the request changes.
struct Axis {
  FilterTable table;
  std::array<double, 4> request{};
  std::size_t start = 0;

  void set(std::size_t inputs, float begin, float end, std::size_t outputs) {
    const std::array<double, 4> wanted{1.0 * inputs, begin, end, 1.0 * outputs};
    if (wanted == request) return;
    request = {};
    table.set_areas(inputs, begin, end, outputs);
    start = table.trim();
    request = wanted;
  }
};

}  // namespace

struct Resizer::Scratch {
  Axis down, across;
  std::vector<std::uint8_t> rgb;
  Buffer rows;
};

Resizer::Resizer() : scratch_(std::make_unique<Scratch>()) {}
Resizer::Resizer(Resizer&&) noexcept = default;
Resizer& Resizer::operator=(Resizer&&) noexcept = default;
Resizer::~Resizer() = default;

void Resizer::reserve(std::size_t image_width, std::size_t image_height, std::size_t width,
                      std::size_t height) {
  scratch_->down.table.reserve(image_height, height);
  scratch_->across.table.reserve(image_width, width);
  scratch_->rgb.reserve(3 * image_width * image_height);
  scratch_->rows.reserve(3 * (image_width + width));
}

void Resizer::resize(const Image& image, Box box, std::size_t width, std::size_t height,
                     std::uint8_t* out) {
  constexpr std::size_t kLongestSide = std::size_t{1} << 24;  // a Box holds floats
  if (image.width == 0 || image.height == 0 || width == 0 || height == 0) {
    throw std::invalid_argument("cannot resize from or to an image without pixels");
  }
  if (std::max({image.width, image.height, width, height}) > kLongestSide) {
    throw std::invalid_argument("cannot resize an image with a side of over 16,777,216 pixels");
  }
  if (!(box.x1 > box.x0 && box.y1 > box.y0 && std::isfinite(box.x1 - box.x0 + box.y1 - box.y0))) {
    throw std::invalid_argument("a box needs finite corners with x0 < x1 and y0 < y1");
  }
  auto& [down, across, rgb, rows] = *scratch_;
  down.set(image.height, box.y0, box.y1, height);
  across.set(image.width, box.x0, box.x1, width);
  const std::size_t columns = across.table.end();
  const RgbRows in = rgb_rows(image, across.start, down.start, columns, down.table.end(), rgb);
  rows.reserve(3 * (columns + width));
  resampling_kernels().resize({in.data, in.stride, columns, 3, down.table.view(),
                               across.table.view(), out, 3 * width, rows.data()});
}

}  // namespace huelex
