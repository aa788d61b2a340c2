// Appends to one tensor the block means of the channels of another. This is how the visual
// hierarchy adds coarse colour maps to its features of shape.
#include <algorithm>

#include "image/filter.hpp"
#include "nn/operator.hpp"

namespace huelex::nn {
namespace {

class AppendMeans : public Operator {
 public:
  explicit AppendMeans(const Spec& spec)
      : first_(spec.integer("first_channel", 0, spec.inputs[1].channels)),
        nonlinearity_(spec.nonlinearity()) {
    result = {spec.inputs[0].channels + spec.inputs[1].channels - first_};
    activates = true;
  }

  Work arrange(Call& call, int workers) const override {
    const Tensor &source = *call.in[1], &out = call.out;
    Tables& tables = call.state<Tables>();
    tables.down.reserve(source.height, out.height);
    tables.across.reserve(source.width, out.width);
    tables.down.set_areas(source.height, 0, source.height, out.height);
    tables.across.set_areas(source.width, 0, source.width, out.width);
    const std::size_t floats = (out.height + 1) * out.width + source.width;
    return {1, Operator::arrange(call, workers).ns,
            (floats * source.pixel + 2 * kChannelBlock) * sizeof(float)};
  }

  void forward(Call& call, std::size_t, std::size_t, void* scratch) const override {
    const Tensor &in = *call.in[0], &source = *call.in[1], &out = call.out;
    for (std::size_t y = 0; y < out.height; ++y) {
      if (in.pixel == out.pixel) {
        std::copy_n(in.floats(y), in.width * in.pixel, out.floats(y));
        continue;
      }
      for (std::size_t x = 0; x < out.width; ++x) {
        std::copy_n(in.floats(y) + x * in.pixel, in.format.channels, out.floats(y) + x * out.pixel);
      }
    }
    const Tables& tables = call.state<Tables>();
    const bool planar = source.format.layout == Layout::planar;
    const std::size_t row = out.width * source.pixel;
    float* const means = static_cast<float*>(scratch);
    for (std::size_t c = first_; c < source.format.channels; ++c) {
      // Planes are resized one at a time, and interleaved channels all at once.
      if (planar || c == first_) {
        resampling_kernels().blur({source.floats(0) + (planar ? c * source.channel : 0),
                                   static_cast<std::ptrdiff_t>(source.row), source.width,
                                   source.pixel, tables.down.view(), tables.across.view(), means,
                                   row, means + out.height * row});
        map_kernels().activate({means, 0, 1, out.height * row}, nonlinearity_);
      }
      const float* mean = means + (planar ? 0 : c);
      for (std::size_t y = 0; y < out.height; ++y) {
        float* to = out.floats(y) + in.format.channels + c - first_;
        for (std::size_t x = 0; x < out.width; ++x, mean += source.pixel) to[x * out.pixel] = *mean;
      }
    }
  }

 private:
  struct Tables : Call::State {
    FilterTable down, across;
  };

  std::size_t first_;
  Nonlinearity nonlinearity_;
};

Attributes append_means_defaults() { return {{"first_channel", 0}}; }

bool append_means_reads(std::size_t input, const Format& format) {
  return is_padded_float(input, format) ||
         (input == 1 && format.layout == Layout::planar && !format.int8());
}

}  // namespace

extern const OperatorType kAppendMeans{
    "append_means", 2, 2, append_means_defaults, make<AppendMeans>, append_means_reads};

}  // namespace huelex::nn
