#include "nn/tensor.hpp"

#include <limits>
#include <stdexcept>

namespace huelex::nn {
namespace {

// Offsets are 32 bits wide.
std::size_t checked_size(std::size_t a, std::size_t b, std::size_t c) {
  if (static_cast<double>(a) * b * c > std::numeric_limits<std::int32_t>::max()) {
    throw std::invalid_argument("the image is too large for this network; work on it in parts");
  }
  return a * b * c;
}

Tensor bordered(std::size_t height, std::size_t width, std::size_t channels, std::size_t depth,
                const Layer* reader) {
  Tensor t{height, width, channels};
  if (reader) t.before = reader->pad_before, t.after = reader->pad_after;
  t.size = checked_size(height + t.before + t.after, width + t.before + t.after, depth);
  return t;
}

}  // namespace

Tensor Tensor::planar(std::size_t height, std::size_t width, std::size_t channels,
                      const Layer& reader) {
  Tensor t = bordered(height, width, channels, channels, &reader);
  t.pixel = 1;
  t.row = width + t.before + t.after;
  t.channel = t.size / channels;
  return t;
}

Tensor Tensor::interleaved(std::size_t height, std::size_t width, std::size_t channels,
                           std::size_t depth, const Layer* reader) {
  Tensor t = bordered(height, width, channels, depth, reader);
  t.channel = 1;
  t.pixel = depth;
  t.row = (width + t.before + t.after) * depth;
  return t;
}

std::size_t output_extent(const Layer& layer, std::size_t input) {
  if (input == 0) return 0;
  if (layer.kind == LayerKind::average) return 1;
  if (layer.kind == LayerKind::gaussian_pool) return input / layer.stride;
  if (layer.kind != LayerKind::convolution) return input;
  const std::size_t padded = input + layer.pad_before + layer.pad_after;
  const std::size_t reach = (layer.size - 1) * layer.dilation + 1;
  return padded < reach ? 0 : ((padded - reach) / layer.stride + 1) / (layer.pool ? 2 : 1);
}

std::vector<Tap> all_taps(const Layer& layer) {
  std::vector<Tap> taps;
  for (int y = 0; y < layer.size; ++y) {
    for (int x = 0; x < layer.size; ++x) {
      for (int channel = 0; channel < layer.inputs; ++channel) taps.push_back({y, x, channel});
    }
  }
  return taps;
}

void set_taps(const Layer& layer, const std::vector<Tap>& filter, const Tensor& in,
              std::vector<std::int32_t>& taps) {
  taps.clear();
  for (const Tap& tap : filter) {
    taps.push_back((tap.y * in.row + tap.x * in.pixel) * layer.dilation + tap.channel * in.channel);
  }
}

void Indices::set(const Layer& layer, const std::vector<Tap>& filter, const Tensor& in,
                  const Tensor& out, std::size_t samples) {
  checked_size(samples, std::max(in.size, out.size), 1);
  set_taps(layer, filter, in, taps);
  out_rows.resize(samples * out.height * out.width);
  rows.resize(out_rows.size() * (layer.pool ? 4 : 1));
  const std::int32_t down = layer.stride * in.row, across = layer.stride * in.pixel;
  const std::int32_t width = out.width, depth = out.pixel;
  std::int32_t *row = rows.data(), *out_row = out_rows.data();
  for (std::size_t sample = 0; sample < samples; ++sample) {
    for (std::size_t y = 0; y < out.height; ++y) {
      const std::int32_t from = sample * in.size + y * down * (layer.pool ? 2 : 1);
      const std::int32_t to = sample * out.size + out.origin() + y * out.row;
      for (std::int32_t x = 0; x < width; ++x) *out_row++ = to + x * depth;
      if (!layer.pool) {
        for (std::int32_t x = 0; x < width; ++x) *row++ = from + x * across;
        continue;
      }
      for (std::int32_t x = 0; x < width; ++x) {
        for (const std::int32_t corner : {0, across, down, down + across}) {
          *row++ = from + 2 * x * across + corner;
        }
      }
    }
  }
}

}  // namespace huelex::nn
