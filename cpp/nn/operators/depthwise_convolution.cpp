// Depthwise convolution: one filter for each channel. Lanes hold channels. The int8 form adds its
// integers in float32, which is exact up to 2^24.
#include <algorithm>

#include "nn/filters.hpp"
#include "nn/operator.hpp"

namespace huelex::nn {
namespace {

constexpr std::size_t kMaxSide = 31;

class DepthwiseConvolution : public FusedOperator {
 public:
  explicit DepthwiseConvolution(const Spec& spec) : FusedOperator(spec, spec.inputs[0].channels) {
    const Filters filters(spec, true);
    window_ = filters.window;
    require(filters.outputs == result.channels, "its weights do not match the channels before it");
    require(std::max(window_.rows, window_.columns) <= kMaxSide, "its filter is over 31 x 31");
    border = {window_.padding, false, result.channels};
    multiply_adds = 1.0 * filters.taps * result.channels;

    const std::size_t stride = result.padded_channels();
    weights_.reserve(filters.taps * stride);
    weight_bytes = weights_.size_bytes();
    for (std::size_t k = 0; k < filters.taps; ++k) {
      for (std::size_t c = 0; c < result.channels; ++c) {
        weights_.data()[k * stride + c] =
            spec.inputs[0].int8() ? filters.level(k, c) : filters.real(k, c);
      }
    }
    scaling_ = Scaling(filters, spec);
  }

  Extent extent(std::span<const Extent> in) const override { return window_.extent(in[0]); }

  void forward(Call& call, std::size_t begin, std::size_t end, void*) const override {
    const Tensor& in = *call.in[0];
    for (std::size_t y = begin; y < end; ++y) {
      View from = in.view(0);
      from.data =
          in.data + (window_.corner(in) + y * window_.stride * in.row) * in.format.element_bytes();
      map_kernels().depthwise({from, target(call, y), call.out.width, result.channels, window_.rows,
                               window_.columns, window_.stride, window_.dilation, weights_.data(),
                               scaling_.view()});
    }
  }

 private:
  Window window_;
  Buffer weights_;
  Scaling scaling_;
};

}  // namespace

extern const OperatorType kDepthwiseConvolution{"depthwise_convolution", 1, 1, filter_attributes,
                                                make<DepthwiseConvolution>};

}  // namespace huelex::nn
