// Nearest-neighbour and bilinear upsampling, with the conventions of PyTorch.
#include <algorithm>

#include "nn/operator.hpp"

namespace huelex::nn {
namespace {

class Upsample : public FusedOperator {
 public:
  explicit Upsample(const Spec& spec)
      : FusedOperator(spec, spec.inputs[0].channels),
        factor_(spec.integer("factor", 1, kMaxStride)) {
    constexpr std::string_view kModes[]{"nearest", "bilinear"};
    bilinear_ = spec.choice("mode", kModes);
  }

  Extent extent(std::span<const Extent> in) const override {
    return in.size() == 2 ? in[1] : Extent{in[0].height * factor_, in[0].width * factor_};
  }

  Work arrange(Call& call, int workers) const override {
    std::vector<Blend>& columns = call.state<Table>().columns;
    columns.resize(call.out.width);
    for (std::size_t x = 0; x < columns.size(); ++x) {
      columns[x] = source(x, call.in[0]->width, call.out.width);
    }
    return Operator::arrange(call, workers);
  }

  void forward(Call& call, std::size_t begin, std::size_t end, void*) const override {
    const Tensor& in = *call.in[0];
    for (std::size_t y = begin; y < end; ++y) {
      map_kernels().upsample({in.view(0), target(call, y), source(y, in.height, call.out.height),
                              call.state<Table>().columns.data(), call.out.width, result.channels,
                              bilinear_});
    }
  }

 private:
  struct Table : Call::State {
    std::vector<Blend> columns;
  };

  Blend source(std::size_t i, std::size_t inputs, std::size_t outputs) const {
    if (!bilinear_) return {std::uint32_t(i * inputs / outputs), 0, 0};
    const double at = std::clamp((i + 0.5) * inputs / outputs - 0.5, 0.0, inputs - 1.0);
    const auto first = static_cast<std::uint32_t>(at);
    return {first, std::min<std::uint32_t>(first + 1, inputs - 1), static_cast<float>(at - first)};
  }

  std::size_t factor_;
  bool bilinear_;
};

Attributes upsample_defaults() { return {{"factor", 2}, {"mode", "nearest"}}; }

// The second input gives only its size.
bool upsample_reads(std::size_t input, const Format& format) {
  return input == 1 || is_padded(input, format);
}

}  // namespace

extern const OperatorType kUpsample{"upsample",    1, 2, upsample_defaults, make<Upsample>,
                                    upsample_reads};

}  // namespace huelex::nn
