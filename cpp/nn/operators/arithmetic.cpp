// Elementwise addition and multiplication. A 1 x 1 map or a single channel is broadcast.
#include <algorithm>

#include "nn/operator.hpp"

namespace huelex::nn {
namespace {

class Arithmetic : public FusedOperator {
 public:
  Arithmetic(const Spec& spec, bool multiply)
      : FusedOperator(spec, std::max(spec.inputs[0].channels, spec.inputs[1].channels)),
        multiply_(multiply) {
    const std::size_t a = spec.inputs[0].channels, b = spec.inputs[1].channels;
    if (a != b && std::min(a, b) != 1) {
      refuse("its inputs have " + std::to_string(a) + " and " + std::to_string(b) +
             " channels, which do not match");
    }
    // Both operations commute, so a single channel can always come second.
    first_ = a < b, one_channel_ = a != b;
  }

  Extent extent(std::span<const Extent> in) const override { return broadcast_extent(in); }

  void forward(Call& call, std::size_t begin, std::size_t end, void*) const override {
    for (std::size_t y = begin; y < end; ++y) {
      map_kernels().arithmetic({call.in[first_]->broadcast_view(y),
                                call.in[!first_]->broadcast_view(y), target(call, y),
                                call.out.width, result.channels, multiply_, one_channel_});
    }
  }

 private:
  bool multiply_, first_, one_channel_;
};

}  // namespace

extern const OperatorType kAdd{"add", 2, 2, no_attributes, make<Arithmetic, false>};
extern const OperatorType kMultiply{"multiply", 2, 2, no_attributes, make<Arithmetic, true>};

}  // namespace huelex::nn
