// The two axes of an area filter on bytes, in fixed point. Each maps [begin, end) of `inputs`
// samples to `outputs`, as FilterTable::set_areas does.
#pragma once

#include <vector>

#include "detection/scaler_kernels.hpp"

namespace huelex::detection {

struct AxisRange {
  std::size_t inputs;
  double begin, end;
  std::size_t outputs;
};

class DownFilter {
 public:
  void set(AxisRange range);

  // Output y is made from count() rows, starting at first(y).
  std::size_t first(std::size_t y) const noexcept { return first_[y]; }
  std::size_t count() const noexcept { return count_; }

  // `in` is row first(y).
  void run(const std::uint8_t* in, std::ptrdiff_t stride, std::size_t bytes, std::size_t y,
           std::uint8_t* out) const noexcept {
    scaler_kernels().down(in, stride, bytes, &weights_[y * count_], count_, out);
  }

 private:
  std::vector<std::int32_t> first_;
  std::vector<std::uint16_t> weights_;
  std::size_t count_ = 0;
};

class AcrossFilter {
 public:
  // Samples lie `step` bytes apart, and each has `channels` bytes. The results have no gaps.
  void set(AxisRange range, std::size_t step, std::size_t channels);

  // From the first sample's first byte to the last one's last.
  std::size_t in_bytes() const noexcept { return in_bytes_; }

  // Both rows need room for 16 more bytes.
  void run(const std::uint8_t* row, std::uint8_t* out) const noexcept {
    scaler_kernels().across(row, taps_.data(), taps_.size() / rounds_, rounds_, out);
  }

 private:
  std::vector<AcrossTaps> taps_;  // [block of 16 results][round]
  std::size_t rounds_ = 1, in_bytes_ = 0;
};

}  // namespace huelex::detection
