// Max and average pooling, over windows or over the whole map.
#include <algorithm>

#include "nn/operator.hpp"
#include "nn/window.hpp"

namespace huelex::nn {
namespace {

class Pool : public FusedOperator {
 public:
  Pool(const Spec& spec, bool average)
      : FusedOperator(spec, spec.inputs[0].channels), average_(average) {
    const std::size_t size = spec.integer("size", 1, kMaxFilterSide);
    window_ = {size, size, spec.integer("stride", 1, kMaxStride), 1,
               spec.padding(size - 1, size - 1)};
    multiply_adds = 1.0 * size * size * result.channels;
  }

  Extent extent(std::span<const Extent> in) const override { return window_.extent(in[0]); }

  void forward(Call& call, std::size_t begin, std::size_t end, void*) const override {
    const Tensor& in = *call.in[0];
    const std::size_t top = window_.padding.top;
    for (std::size_t y = begin; y < end; ++y) {
      const std::size_t first = std::max(y * window_.stride, top) - top;
      const std::size_t last = std::min(y * window_.stride + window_.rows - top, in.height);
      map_kernels().pool({in.view(first), target(call, y), last - first, in.width, call.out.width,
                          result.channels, window_.columns, window_.stride, window_.padding.left,
                          average_});
    }
  }

 private:
  Window window_;
  bool average_;
};

class GlobalPool : public FusedOperator {
 public:
  GlobalPool(const Spec& spec, bool average)
      : FusedOperator(spec, spec.inputs[0].channels), average_(average) {}

  Extent extent(std::span<const Extent>) const override { return {1, 1}; }

  void forward(Call& call, std::size_t, std::size_t, void*) const override {
    const Tensor& in = *call.in[0];
    map_kernels().pool({in.view(0), target(call, 0), in.height, in.width, 1, result.channels,
                        in.width, 1, 0, average_});
  }

 private:
  bool average_;
};

Attributes pool_defaults() {
  return {{"size", 2}, {"stride", 2}, {"padding", std::vector<std::int64_t>(4)}};
}

}  // namespace

extern const OperatorType kMaxPool{"max_pool", 1, 1, pool_defaults, make<Pool, false>};
extern const OperatorType kAveragePool{"average_pool", 1, 1, pool_defaults, make<Pool, true>};
extern const OperatorType kGlobalMaxPool{"global_max_pool", 1, 1, no_attributes,
                                         make<GlobalPool, false>};
extern const OperatorType kGlobalAveragePool{"global_average_pool", 1, 1, no_attributes,
                                             make<GlobalPool, true>};

}  // namespace huelex::nn
