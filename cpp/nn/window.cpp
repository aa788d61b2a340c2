#include "nn/window.hpp"

namespace huelex::nn {

Extent Window::extent(Extent input) const noexcept {
  const auto side = [&](std::size_t padded, std::size_t taps) {
    return padded < reach(taps) ? 0 : ((padded - reach(taps)) / stride + 1) / (pool ? 2 : 1);
  };
  return {side(padding.top + input.height + padding.bottom, rows),
          side(padding.left + input.width + padding.right, columns)};
}

std::vector<Tap> Window::taps(std::size_t channels) const {
  std::vector<Tap> taps;
  taps.reserve(rows * columns * channels);
  for (std::size_t y = 0; y < rows; ++y) {
    for (std::size_t x = 0; x < columns; ++x) {
      for (std::size_t c = 0; c < channels; ++c) taps.push_back({y * dilation, x * dilation, c});
    }
  }
  return taps;
}

void set_tap_offsets(const std::vector<Tap>& taps, const Tensor& in, OffsetList& list) {
  list.resize(taps.size());
  for (std::size_t k = 0; k < taps.size(); ++k) {
    list[k] = taps[k].y * in.row + taps[k].x * in.pixel + taps[k].channel * in.channel;
  }
}

void Indirection::set(const Window& window, const Tensor& from, const Tensor& to, std::size_t rows,
                      std::size_t samples) {
  out.resize(samples * rows * to.width);
  in.resize(out.size() * (window.pool ? 4 : 1));
  const std::size_t down = window.stride * from.row, across = window.stride * from.pixel;
  const std::size_t width = to.width, pixel = to.pixel;
  std::int32_t *next_in = in.data(), *next_out = out.data();
  for (std::size_t sample = 0; sample < samples; ++sample) {
    for (std::size_t y = 0; y < rows; ++y) {
      const std::size_t source =
          sample * from.size + window.corner(from) + y * down * (window.pool ? 2 : 1);
      const std::size_t target = sample * to.size + to.origin() + y * to.row;
      for (std::size_t x = 0; x < width; ++x) *next_out++ = target + x * pixel;
      if (!window.pool) {
        for (std::size_t x = 0; x < width; ++x) *next_in++ = source + x * across;
        continue;
      }
      for (std::size_t x = 0; x < width; ++x) {
        for (const std::size_t corner : {std::size_t{0}, across, down, down + across}) {
          *next_in++ = source + 2 * x * across + corner;
        }
      }
    }
  }
}

}  // namespace huelex::nn
