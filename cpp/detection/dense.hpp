// A network in 8 bits, run over a picture row by row. Each layer keeps only the rows that the next
// one still needs, so everything stays in the nearest cache and no row is computed twice.
#pragma once

#include "huelex/network.hpp"

namespace huelex::detection {

inline constexpr std::size_t kWindow = 25, kStep = 4;
// Windows reach this far past the edge of a picture, whose border is repeated.
inline constexpr std::size_t kMargin = 4;
// The first layer's step, with which its input is each byte of a pixel halved and rounded down.
inline constexpr float kInputStep = kHalvedByteScale;

// The number of windows along a side.
constexpr std::size_t windows_in(std::size_t pixels) {
  const std::size_t padded = pixels + 2 * kMargin;
  return padded < kWindow ? 0 : (padded - kWindow) / kStep + 1;
}

// One thread's working memory. The values are those of Runner::score, bit for bit.
class DenseRows {
 public:
  static constexpr std::size_t kMostColumns = 256;

  // Throws std::invalid_argument for a network of another form.
  explicit DenseRows(const Network& network);

  // Begins a block of windows of `picture`, which is packed RGB without gaps.
  void start(const Image& picture, std::size_t column, std::size_t row, std::size_t columns);

  // The outputs of the block's next row of windows.
  Maps next();

 private:
  Runner runner_;
  Maps band_{};
};

}  // namespace huelex::detection
