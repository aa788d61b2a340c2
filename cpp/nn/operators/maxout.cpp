// Maxout (Goodfellow and others, 2013): the largest of each group of consecutive channels.
#include <algorithm>

#include "nn/operator.hpp"

namespace huelex::nn {
namespace {

class Maxout : public Operator {
 public:
  explicit Maxout(const Spec& spec) : size_(spec.integer("size", 1, kMaxChannels)) {
    require(spec.inputs[0].channels % size_ == 0, "its size must divide the channels");
    result = {spec.inputs[0].channels / size_};
  }

  void forward(Call& call, std::size_t begin, std::size_t end, void*) const override {
    const Tensor &in = *call.in[0], &out = call.out;
    for (std::size_t y = begin; y < end; ++y) {
      for (std::size_t x = 0; x < out.width; ++x) {
        const float* from = in.floats(y) + x * in.pixel;
        float* to = out.floats(y) + x * out.pixel;
        for (std::size_t c = 0; c < result.channels; ++c, from += size_) {
          to[c] = *std::max_element(from, from + size_);
        }
      }
    }
  }

 private:
  std::size_t size_;
};

Attributes maxout_defaults() { return {{"size", 2}}; }

}  // namespace

extern const OperatorType kMaxout{"maxout", 1, 1, maxout_defaults, make<Maxout>, is_padded_float};

}  // namespace huelex::nn
