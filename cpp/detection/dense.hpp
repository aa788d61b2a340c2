// A network in 8 bits, run over a picture row by row. Each layer keeps only the rows that the next
// one still needs, so everything stays in the nearest cache and no row is computed twice.
#pragma once

#include <cstdint>
#include <vector>

#include "huelex/network.hpp"
#include "nn/tensor.hpp"

namespace huelex::detection {

inline constexpr std::size_t kWindow = 25, kStep = 4;
// Windows reach this far past the edge of a picture, whose border is repeated.
inline constexpr std::size_t kMargin = 4;
// The first layer's step, with which its input is each byte of a pixel halved and rounded down.
inline constexpr float kInputStep = 2.004f / 255;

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
  // The input of a layer: a ring of its latest rows.
  struct Stage {
    std::size_t pixel_bytes, row_bytes, ring_rows;
    std::size_t width = 0, rows_done = 0;
    nn::Buffer values;
    std::vector<std::int32_t> written;  // where each pixel lies in a row
    std::vector<std::int32_t> read;     // where each of the layer's fields starts
    std::vector<std::int32_t> tap_rows, tap_columns;
  };

  void pack_first_layer();
  void add_row(std::size_t stage);
  void read_pixels(std::size_t row, std::uint8_t* out) const;

  Network network_;
  nn::Buffer first_weights_;
  std::vector<Stage> stages_;
  std::vector<std::int32_t> taps_;
  Image picture_;
  std::size_t x_ = 0, y_ = 0;  // the block's corner, counted from that of the margin
};

}  // namespace huelex::detection
