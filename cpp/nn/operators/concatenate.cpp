// Concatenation along the channels. A 1 x 1 map is broadcast.
#include "nn/operator.hpp"

namespace huelex::nn {
namespace {

class Concatenate : public FusedOperator {
 public:
  explicit Concatenate(const Spec& spec) : FusedOperator(spec, 0) {
    for (const Format& input : spec.inputs) result.channels += input.channels;
  }

  Extent extent(std::span<const Extent> in) const override { return broadcast_extent(in); }

  // Each input overwrites what the one before it wrote past its last channel.
  void forward(Call& call, std::size_t begin, std::size_t end, void*) const override {
    for (std::size_t y = begin; y < end; ++y) {
      std::size_t done = 0;
      for (const Tensor* in : call.in) {
        Target to = target(call, y);
        to.view.data = call.out.at(y) + done * result.element_bytes();
        map_kernels().copy(in->broadcast_view(y), to, call.out.width, in->format.channels,
                           call.out.pixel - done);
        done += in->format.channels;
      }
    }
  }
};

}  // namespace

extern const OperatorType kConcatenate{"concatenate", 1, kMaxOperands, no_attributes,
                                       make<Concatenate>};

}  // namespace huelex::nn
