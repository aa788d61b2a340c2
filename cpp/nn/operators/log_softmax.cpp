// The logarithm of the softmax over the channels of each pixel.
#include <algorithm>
#include <cmath>

#include "nn/operator.hpp"

namespace huelex::nn {
namespace {

void log_softmax(const float* in, std::size_t count, float* out) {
  const float* const largest = std::max_element(in, in + count);
  float rest = 0;
  for (const float* x = in; x != in + count; ++x) {
    rest += x == largest ? 0 : std::exp(*x - *largest);
  }
  // log1p keeps confident scores apart, where log(1 + rest) would round them all to zero.
  const float excess = std::log1p(rest);
  for (std::size_t i = 0; i < count; ++i) out[i] = (in[i] - *largest) - excess;
}

class LogSoftmax : public Operator {
 public:
  explicit LogSoftmax(const Spec& spec) { result = {spec.inputs[0].channels}; }

  void forward(Call& call, std::size_t begin, std::size_t end, void*) const override {
    const Tensor &in = *call.in[0], &out = call.out;
    for (std::size_t y = begin; y < end; ++y) {
      for (std::size_t x = 0; x < out.width; ++x) {
        log_softmax(in.floats(y) + x * in.pixel, result.channels, out.floats(y) + x * out.pixel);
      }
    }
  }
};

}  // namespace

extern const OperatorType kLogSoftmax{"log_softmax",  1, 1, no_attributes, make<LogSoftmax>,
                                      is_padded_float};

}  // namespace huelex::nn
