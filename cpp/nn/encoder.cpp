#include "nn/encoder.hpp"

#include <algorithm>
#include <cmath>

namespace huelex::nn {
namespace {

constexpr float kMidGrey = 115, kMaxGain = 10;
constexpr double kMinSpread = 0.02;  // keeps the noise of a flat crop small

// Lab and term scores pass through a buffer of about this many pixels.
constexpr std::size_t kColorBandPixels = 1024;

// In the order of the enumeration.
constexpr std::string_view kPlaneNames[]{"intensity", "red",  "green",      "blue",    "value",
                                         "lightness", "hue",  "saturation", "hue_x",   "hue_y",
                                         "a",         "b",    "chroma",     "lab_hue", "lab_hue_x",
                                         "lab_hue_y", "terms"};

bool is_brightness(Plane plane) { return plane <= Plane::lightness; }
bool needs_lab(Plane plane) {
  return plane == Plane::lightness || (plane >= Plane::a && plane < Plane::terms);
}

std::size_t terms_of(const ImageEncoding& encoding) {
  return encoding.lexicon ? encoding.lexicon->size() : 0;
}

// Rows without gaps are taken as one, which saves the partial vector at the end of each.
Rows rows_of(const Tensor& t, float* plane, std::size_t y, std::size_t height, bool joined) {
  float* data = plane + t.origin() + y * t.row;
  if (joined && !t.border.any()) return {data, 0, 1, height * t.width};
  return {data, t.row, height, t.width};
}

}  // namespace

ImageEncoding::ImageEncoding(const Spec& spec)
    : exposure(spec.flag("exposure")), contrast(spec.flag("contrast")), root(spec.flag("root")) {
  const auto* no_lexicon = std::get_if<std::string>(&spec.find("lexicon"));
  if (!no_lexicon || !no_lexicon->empty()) lexicon = spec.get<Lexicon>("lexicon", "a lexicon");
  const auto& names = spec.get<std::vector<std::string>>("planes", "a list of from 1 to 32 names");
  require(!names.empty() && names.size() <= 32, "a network reads from 1 to 32 kinds of plane");
  for (const std::string& name : names) {
    const auto found = std::find(std::begin(kPlaneNames), std::end(kPlaneNames), name);
    if (found == std::end(kPlaneNames)) refuse("the plane \"" + name + "\" is unknown");
    planes.push_back(static_cast<Plane>(found - kPlaneNames));
    const bool terms = planes.back() == Plane::terms;
    require(!terms || (lexicon && &name == &names.back()),
            "planes of colour terms come last, and need a lexicon");
    channels += terms ? lexicon->size() : 1;
  }
}

bool ImageEncoding::is_plain_rgb() const noexcept {
  constexpr Plane kRgb[]{Plane::red, Plane::green, Plane::blue};
  return !contrast && !root && std::equal(planes.begin(), planes.end(), kRgb, kRgb + 3);
}

void Encoder::reserve(const ImageEncoding& encoding, Extent extent) {
  rgb_.reserve(3 * extent.width * extent.height);
  colors_.reserve(std::max(extent.width, kColorBandPixels) *
                  std::max<std::size_t>(3, terms_of(encoding)));
}

RgbRows Encoder::expose(RgbRows rgb, std::size_t width, std::size_t height) {
  const InputKernels& kernels = input_kernels();
  if (rgb.stride == static_cast<std::ptrdiff_t>(3 * width)) {
    const std::size_t pixels = width * height;
    if (rgb_.size() < 3 * pixels) rgb_.resize(3 * pixels);
    const double mean = kernels.sum_bytes(rgb.data, 3 * pixels) / (3.0 * pixels);
    const float gain = kMidGrey / std::max<double>(mean, kMidGrey / kMaxGain);
    const float gains[]{gain, gain, gain};
    kernels.gain(rgb.data, pixels, gains, rgb_.data());
    return {rgb_.data(), rgb.stride};
  }
  rgb_.resize(3 * width * height);
  for (std::size_t y = 0; y < height; ++y) std::copy_n(rgb.row(y), 3 * width, &rgb_[3 * width * y]);
  return expose({rgb_.data(), static_cast<std::ptrdiff_t>(3 * width)}, width, height);
}

Moments Encoder::fill_planes(const ImageEncoding& encoding, RgbRows rgb, const Tensor& t,
                             float* planes) {
  const InputKernels& kernels = input_kernels();
  const bool gapless = rgb.stride == static_cast<std::ptrdiff_t>(3 * t.width);
  reserve(encoding, {0, t.width});
  const std::size_t band = std::max<std::size_t>(1, kColorBandPixels / t.width);
  Moments moments;
  for (std::size_t y = 0; y < t.height; y += band) {
    const std::size_t height = std::min(band, t.height - y);
    const auto image = [&] {
      return Image::packed(rgb.row(y), t.width, height, Order::rgb, rgb.stride);
    };
    bool has_lab = false;
    for (std::size_t i = 0; i < encoding.planes.size(); ++i) {
      const Plane plane = encoding.planes[i];
      const bool root = encoding.root && is_brightness(plane);
      const Rows rows = rows_of(t, planes + i * t.channel, y, height, gapless);
      if (plane == Plane::terms) {
        encoding.lexicon->scores(image(), colors_.data(), 1);
        kernels.term_planes(colors_.data(), terms_of(encoding), rows, t.channel);
      } else if (needs_lab(plane)) {
        if (!has_lab) convert(image(), Space::lab, colors_.data(), 1);
        has_lab = true;
        kernels.lab_plane(colors_.data(), plane, root, rows, moments);
      } else {
        kernels.rgb_plane(rgb.row(y), rgb.stride, plane, root, rows, moments);
      }
    }
  }
  return moments;
}

void Encoder::encode(const ImageEncoding& encoding, const Image& image, const Tensor& t,
                     float* scratch) {
  const InputKernels& kernels = input_kernels();
  RgbRows rgb = rgb_rows(image, 0, 0, t.width, t.height, rgb_);
  if (rgb.stride == 0 && t.height > 1) {  // Image::packed would read this stride as "no gaps"
    rgb_.resize(3 * t.width * t.height);
    to_rgb(image, rgb_.data(), 1);
    rgb = {rgb_.data(), static_cast<std::ptrdiff_t>(3 * t.width)};
  }
  if (encoding.exposure) rgb = expose(rgb, t.width, t.height);
  if (t.format.layout == Layout::packed) return store_rgb(rgb, t, 0, t.height);
  float* const planes = t.format.int8() ? scratch : reinterpret_cast<float*>(t.data);
  const auto [pivot, count, sum, squares] = fill_planes(encoding, rgb, t, planes);

  const auto plane = [&](std::size_t i) {
    return rows_of(t, planes + i * t.channel, 0, t.height, false);
  };
  const auto normalized = [&](std::size_t i) {
    return encoding.contrast && i < encoding.planes.size() && is_brightness(encoding.planes[i]);
  };
  const double shift = count ? sum / count : 0;
  const double variance = count ? std::max(0.0, squares / count - shift * shift) : 0;
  const float gain = 1 / std::sqrt(variance + kMinSpread * kMinSpread);

  for (std::size_t i = 0; i < t.format.channels; ++i) {
    const float scale = normalized(i) ? gain : 1;
    const float offset = normalized(i) ? -(pivot + shift) * gain : 0;
    if (const Quantization q = t.format.quantization; t.format.int8()) {
      kernels.quantize(plane(i), scale / q.scale, offset / q.scale + q.zero_point,
                       t.at(0) + i * t.channel);
    } else if (normalized(i)) {
      kernels.rescale(plane(i), scale, offset);
    }
  }
}

void store_rgb(RgbRows rgb, const Tensor& t, std::size_t y, std::size_t rows) noexcept {
  const std::size_t length = 3 * t.width;
  const bool joined = t.row == length && rgb.stride == static_cast<std::ptrdiff_t>(length);
  input_kernels().from_bytes(rgb.data, rgb.stride, joined ? 1 : rows,
                             joined ? rows * length : length, t.at(y), t.row,
                             t.format.quantization);
}

}  // namespace huelex::nn
