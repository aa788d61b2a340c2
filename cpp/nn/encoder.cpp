#include "nn/encoder.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace huelex::nn {
namespace {

constexpr float kMidGrey = 115, kMostGain = 10;
constexpr double kLeastSpread = 0.02;  // keeps the noise of a flat crop small

// Lab and term scores pass through a buffer of about this many pixels.
constexpr std::size_t kBandPixels = 1024;

bool is_brightness(Plane plane) { return plane <= Plane::lightness; }
bool needs_lab(Plane plane) {
  return plane == Plane::lightness || (plane >= Plane::a && plane < Plane::terms);
}

std::size_t terms_of(const Input& input) { return input.lexicon ? input.lexicon->size() : 0; }

// Rows without gaps are taken as one, which saves the partial vector at the end of each.
Rows rows_of(const Tensor& t, float* plane, std::size_t y, std::size_t height, bool joined) {
  float* data = plane + t.origin() + y * t.row;
  if (joined && !t.padded()) return {data, 0, 1, height * t.width};
  return {data, t.row, height, t.width};
}

template <class T>
void replicate_border(const Tensor& t, T* plane) {
  T* top = plane + t.before * t.row;
  T* bottom = top + (t.height - 1) * t.row;
  for (std::size_t x = 0; x < t.before; ++x) {
    for (T* row = top; row <= bottom; row += t.row) row[x] = row[t.before];
  }
  for (std::size_t x = t.before + t.width; x < t.row; ++x) {
    for (T* row = top; row <= bottom; row += t.row) row[x] = row[x - 1];
  }
  for (std::size_t y = 0; y < t.before; ++y) std::copy_n(top, t.row, plane + y * t.row);
  for (std::size_t y = 1; y <= t.after; ++y) std::copy_n(bottom, t.row, bottom + y * t.row);
}

}  // namespace

std::size_t count_planes(const Input& input) {
  if (input.size < 1 || input.size > 512) {
    throw std::invalid_argument("the input size must be from 1 to 512 pixels");
  }
  if (input.planes.empty() || input.planes.size() > 32) {
    throw std::invalid_argument("a network reads from 1 to 32 kinds of plane");
  }
  std::size_t count = 0;
  for (const Plane& plane : input.planes) {
    if (plane > Plane::terms) throw std::invalid_argument("unknown kind of input plane");
    if (plane == Plane::terms && (!input.lexicon || &plane != &input.planes.back())) {
      throw std::invalid_argument("planes of colour terms come last, and need a lexicon");
    }
    count += plane == Plane::terms ? terms_of(input) : 1;
  }
  return count;
}

void Encoder::reserve_window(std::size_t image_width, std::size_t image_height) {
  resizer_.reserve(image_width, image_height, input_.size, input_.size);
  window_.resize(3 * input_.size * input_.size);
  reserve(input_.size, input_.size);
}

void Encoder::reserve(std::size_t width, std::size_t height) {
  rgb_.reserve(3 * width * height);
  colors_.reserve(std::max(width, kBandPixels) * std::max<std::size_t>(3, terms_of(input_)));
}

Image Encoder::window(const Image& image, Box box) {
  const std::size_t size = input_.size;
  if (image.width == size && image.height == size && box.x0 == 0 && box.y0 == 0 && box.x1 == size &&
      box.y1 == size) {
    return image;
  }
  window_.resize(3 * size * size);
  resizer_.resize(image, box, size, size, window_.data());
  return Image::packed(window_.data(), size, size);
}

RgbRows Encoder::expose(RgbRows rgb, std::size_t width, std::size_t height) {
  const InputKernels& kernels = input_kernels();
  if (rgb.stride == static_cast<std::ptrdiff_t>(3 * width)) {
    const std::size_t pixels = width * height;
    if (rgb_.size() < 3 * pixels) rgb_.resize(3 * pixels);
    const double mean = kernels.sum_bytes(rgb.data, 3 * pixels) / (3.0 * pixels);
    const float gain = kMidGrey / std::max<double>(mean, kMidGrey / kMostGain);
    const float gains[]{gain, gain, gain};
    kernels.gain(rgb.data, pixels, gains, rgb_.data());
    return {rgb_.data(), rgb.stride};
  }
  rgb_.resize(3 * width * height);
  for (std::size_t y = 0; y < height; ++y) std::copy_n(rgb.row(y), 3 * width, &rgb_[3 * width * y]);
  return expose({rgb_.data(), static_cast<std::ptrdiff_t>(3 * width)}, width, height);
}

void Encoder::fill_planes(RgbRows rgb, const Tensor& t, float* planes) {
  const InputKernels& kernels = input_kernels();
  const bool gapless = rgb.stride == static_cast<std::ptrdiff_t>(3 * t.width);
  reserve(t.width, 0);
  const std::size_t band = std::max<std::size_t>(1, kBandPixels / t.width);
  for (std::size_t y = 0; y < t.height; y += band) {
    const std::size_t height = std::min(band, t.height - y);
    const auto image = [&] {
      return Image::packed(rgb.row(y), t.width, height, Order::rgb, rgb.stride);
    };
    bool has_lab = false;
    for (std::size_t i = 0; i < input_.planes.size(); ++i) {
      const Plane plane = input_.planes[i];
      const bool root = input_.root && is_brightness(plane);
      const Rows rows = rows_of(t, planes + i * t.channel, y, height, gapless);
      if (plane == Plane::terms) {
        input_.lexicon->scores(image(), colors_.data(), 1);
        kernels.term_planes(colors_.data(), terms_of(input_), rows, t.channel);
      } else if (needs_lab(plane)) {
        if (!has_lab) convert(image(), Space::lab, colors_.data(), 1);
        has_lab = true;
        kernels.lab_plane(colors_.data(), plane, root, rows);
      } else {
        kernels.rgb_plane(rgb.row(y), rgb.stride, plane, root, rows);
      }
    }
  }
}

void Encoder::encode(const Image& image, const Layer& reader, const Tensor& t, float* planes,
                     std::uint8_t* bytes) {
  const InputKernels& kernels = input_kernels();
  RgbRows rgb = rgb_rows(image, 0, 0, t.width, t.height, rgb_);
  if (rgb.stride == 0 && t.height > 1) {  // Image::packed would read this stride as "no gaps"
    rgb_.resize(3 * t.width * t.height);
    to_rgb(image, rgb_.data(), 1);
    rgb = {rgb_.data(), static_cast<std::ptrdiff_t>(3 * t.width)};
  }
  if (input_.exposure) rgb = expose(rgb, t.width, t.height);
  if (t.pixel == 3) {
    Rows rows = rows_of(t, planes, 0, t.height, rgb.stride == static_cast<std::ptrdiff_t>(t.row));
    rows.width *= 3;
    return kernels.widen(rgb.data, rgb.stride, rows);
  }
  fill_planes(rgb, t, planes);

  const auto plane = [&](std::size_t i) {
    return rows_of(t, planes + i * t.channel, 0, t.height, false);
  };
  const auto normalized = [&](std::size_t i) {
    return input_.contrast && i < input_.planes.size() && is_brightness(input_.planes[i]);
  };
  double sums[2]{}, count = 0;
  const float pivot = planes[t.origin()];
  for (std::size_t i = 0; i < t.channels; ++i) {
    if (!normalized(i)) continue;
    kernels.moments(plane(i), pivot, sums);
    count += t.height * t.width;
  }
  const double shift = count ? sums[0] / count : 0;
  const double variance = count ? std::max(0.0, sums[1] / count - shift * shift) : 0;
  const float gain = 1 / std::sqrt(variance + kLeastSpread * kLeastSpread);

  for (std::size_t i = 0; i < t.channels; ++i) {
    const float scale = normalized(i) ? gain : 1;
    const float offset = normalized(i) ? -(pivot + shift) * gain : 0;
    if (reader.step > 0) {
      kernels.quantize(plane(i), scale / reader.step, offset / reader.step + reader.zero_point,
                       bytes + i * t.channel + t.origin());
      if (reader.replicate) replicate_border(t, bytes + i * t.channel);
    } else {
      if (normalized(i)) kernels.rescale(plane(i), scale, offset);
      if (reader.replicate && i < static_cast<std::size_t>(reader.inputs)) {
        replicate_border(t, planes + i * t.channel);
      }
    }
  }
}

}  // namespace huelex::nn
