// The weights of one axis of a separable filter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "image/kernels.hpp"

namespace huelex {

// Every output has the same number of taps, and all of them lie inside the input.
class FilterTable {
 public:
  void reserve(std::size_t inputs, std::size_t outputs);

  // Means over equal parts of [begin, end), each widened to at least one input, which makes
  // enlarging linear interpolation. Beyond the inputs, the nearest one is repeated.
  void set_areas(std::size_t inputs, double begin, double end, std::size_t outputs);

  // A normalised Gaussian centred on each block of `stride`. Beyond the inputs lie zeros.
  void set_gaussian(std::size_t inputs, int size, int stride, double sigma);

  // Counts from the first input that is read, and returns that input.
  std::size_t trim();
  // One past the last input that is read.
  std::size_t end() const noexcept { return first_.back() + count_; }

  Filter view() const noexcept { return {first_.data(), weights_.data(), count_, first_.size()}; }

 private:
  void resize(std::size_t outputs, std::size_t count);

  std::vector<std::int32_t> first_;
  std::vector<float> weights_;
  std::size_t count_ = 0;
};

}  // namespace huelex
