// An input of floats that the caller gives.
#include "nn/operator.hpp"

namespace huelex::nn {
namespace {

// Few channels stay packed, as the caller has them, so that a convolution wastes no taps.
constexpr std::size_t kMaxPackedChannels = 8;

class TensorInput : public Operator {
 public:
  explicit TensorInput(const Spec& spec) {
    const std::size_t channels = spec.integer("channels", 1, kMaxChannels);
    result = {channels, channels <= kMaxPackedChannels ? Layout::packed : Layout::padded,
              spec.quantization()};
  }

  void forward(Call& call, std::size_t begin, std::size_t end, void*) const override {
    const Tensor& out = call.out;
    const std::size_t channels = result.channels, row = out.width * channels;
    const float* const values = std::get<Values>(*call.feed).data;
    if (out.pixel == channels) {
      return input_kernels().from_floats(values + begin * row, end - begin, row, out.at(begin),
                                         out.row, result.quantization);
    }
    for (std::size_t y = begin; y < end; ++y) {
      input_kernels().pad_floats(values + y * row, out.width, channels, out.view(y));
    }
  }
};

Attributes tensor_defaults() { return {{"channels", 1}}; }

}  // namespace

extern const OperatorType kTensor{"tensor", 0, 0, tensor_defaults, make<TensorInput>};

}  // namespace huelex::nn
