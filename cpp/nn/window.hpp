// The geometry of a sliding window, and the offsets that turn an indirect GEMM into a convolution.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "nn/tensor.hpp"

namespace huelex::nn {

// A place in the input, in pixels and channels from the window's corner.
struct Tap {
  std::size_t y, x, channel;
};

struct Window {
  std::size_t rows = 1, columns = 1, stride = 1, dilation = 1;
  Padding padding = {};
  bool pool = false;  // each 2 x 2 block of positions gives one result

  std::size_t reach(std::size_t taps) const noexcept { return (taps - 1) * dilation + 1; }
  // The result's size; a side is 0 if the input is too small.
  Extent extent(Extent input) const noexcept;
  // Where the first window starts in `in`, whose border may be wider than the padding.
  std::size_t corner(const Tensor& in) const noexcept {
    return in.origin() - padding.top * in.row - padding.left * in.pixel;
  }
  // The place of each weight of a filter, in the order (row, column, channel).
  std::vector<Tap> taps(std::size_t channels) const;
};

using OffsetList = std::vector<std::int32_t>;

inline Offsets offsets(const OffsetList& list) { return {list.data(), list.size()}; }

void set_tap_offsets(const std::vector<Tap>& taps, const Tensor& in, OffsetList& list);

// For each pixel of the result: where its windows start in the input, and where it goes.
struct Indirection {
  OffsetList in, out;

  // Covers the first `rows` rows of `samples` tensors that follow each other.
  void set(const Window& window, const Tensor& from, const Tensor& to, std::size_t rows,
           std::size_t samples = 1);
};

}  // namespace huelex::nn
