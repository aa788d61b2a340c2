// The weights of a convolution, dense or depthwise, as real numbers and as int8.
#pragma once

#include <vector>

#include "nn/operator.hpp"
#include "nn/window.hpp"
#include "runtime/buffer.hpp"

namespace huelex::nn {

// The attributes that Filters reads.
Attributes filter_attributes();

// A checked view of a node's filters; the node must outlive it. Weight k of a filter is counted
// in the order (row, column, input).
class Filters {
 public:
  Filters(const Spec& spec, bool depthwise);

  Window window;
  std::size_t inputs = 1, outputs, taps;

  float real(std::size_t k, std::size_t filter) const noexcept {
    return reals_ ? reals_[k * outputs + filter] : level(k, filter) * scales_[filter];
  }
  // These two are for a node that reads int8. Each filter has its own symmetric scale.
  int level(std::size_t k, std::size_t filter) const noexcept {
    return levels_[k * outputs + filter];
  }
  double scale(std::size_t filter) const noexcept { return scales_[filter]; }
  float bias(std::size_t filter) const noexcept { return bias_ ? bias_[filter] : 0; }

 private:
  void quantize();

  const float *reals_ = nullptr, *bias_ = nullptr;
  std::vector<std::int8_t> levels_;
  std::vector<double> scales_;
};

// The bias, the scales and the zero points, folded into one multiply-add for each channel.
class Scaling {
 public:
  Scaling() = default;
  Scaling(const Filters& filters, const Spec& spec);

  Requantization view() const noexcept {
    return {int8_ ? multiplier_.data() : nullptr, bias_.data(), to_levels_, min_level_};
  }

 private:
  Buffer multiplier_, bias_;
  bool int8_ = false, to_levels_ = false;
  int min_level_ = 0;
};

}  // namespace huelex::nn
