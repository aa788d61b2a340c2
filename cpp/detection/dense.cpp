#include "detection/dense.hpp"

#include <stdexcept>

namespace huelex::detection {
namespace {

constexpr std::size_t pixels_for(std::size_t windows) { return (windows - 1) * kStep + kWindow; }

Network dense_search(const Network& network) {
  const Network dense = network.dense(kStep);
  const Port& input = network.input_ports()[0];
  const auto windows = [&](std::size_t side) {
    const Extent extent{side, side};
    return dense.output_extents({&extent, 1})[0];
  };
  if (input.height != kWindow || input.width != kWindow ||
      windows(pixels_for(2) - 1) != Extent{1, 1}) {
    throw std::invalid_argument("the search network must read 25 x 25 RGB pixels");
  }
  return dense;
}

}  // namespace

DenseRows::DenseRows(const Network& network) : runner_(dense_search(network)) {
  runner_.reserve_bands(pixels_for(kMostColumns));
}

void DenseRows::start(const Image& picture, std::size_t column, std::size_t row,
                      std::size_t columns) {
  runner_.start_bands(picture, column * kStep - kMargin, row * kStep - kMargin, pixels_for(columns),
                      pixels_for(windows_in(picture.height) - row));
  band_ = {};
}

Maps DenseRows::next() {
  if (band_.height == 0) band_ = runner_.next_band();
  Maps row = band_;
  row.height = 1;
  band_.data = band_.at(1, 0), --band_.height;
  return row;
}

}  // namespace huelex::detection
