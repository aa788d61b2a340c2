// Gaussian pooling, the complex cells of the visual hierarchy (Wersing and Körner, 2003): each map
// is blurred by a separable Gaussian and subsampled.
#include "image/filter.hpp"
#include "nn/operator.hpp"

namespace huelex::nn {
namespace {

class GaussianPool : public Operator {
 public:
  explicit GaussianPool(const Spec& spec)
      : size_(spec.integer("size", 1, kMaxFilterSide)),
        stride_(spec.integer("stride", 1, kMaxStride)),
        sigma_(spec.real("sigma", 0.1, 1e6)),
        nonlinearity_(spec.nonlinearity()) {
    result = spec.inputs[0];
    activates = true;
    multiply_adds = 1.0 * size_ * (stride_ + 1) * result.channels;
  }

  Extent extent(std::span<const Extent> in) const override {
    return {in[0].height / stride_, in[0].width / stride_};
  }

  Work arrange(Call& call, int workers) const override {
    const Tensor& in = *call.in[0];
    Tables& tables = call.state<Tables>();
    tables.down.set_gaussian(in.height, size_, stride_, sigma_);
    tables.across.set_gaussian(in.width, size_, stride_, sigma_);
    Work work = Operator::arrange(call, workers);
    work.scratch_bytes =
        ((in.width + call.out.width) * in.pixel + 2 * kChannelBlock) * sizeof(float);
    return work;
  }

  void forward(Call& call, std::size_t begin, std::size_t end, void* scratch) const override {
    const Tensor &in = *call.in[0], &out = call.out;
    const Tables& tables = call.state<Tables>();
    const Filter all = tables.down.view();
    const Filter down{all.first + begin, all.weights + begin * all.count, all.count, end - begin};
    resampling_kernels().blur({in.at(0), static_cast<std::ptrdiff_t>(in.row), in.width, in.pixel,
                               down, tables.across.view(), out.at(begin), out.row,
                               static_cast<float*>(scratch)});
    map_kernels().activate({out.floats(begin), out.row, end - begin, out.width * out.pixel},
                           nonlinearity_);
  }

 private:
  struct Tables : Call::State {
    FilterTable down, across;
  };

  std::size_t size_, stride_;
  float sigma_;
  Nonlinearity nonlinearity_;
};

Attributes gaussian_pool_defaults() { return {{"size", 1}, {"stride", 1}, {"sigma", 1.0}}; }

bool gaussian_pool_reads(std::size_t input, const Format& format) {
  return is_padded_float(input, format) ||
         (format.layout == Layout::packed && format.channels == 4 && !format.int8());
}

}  // namespace

extern const OperatorType kGaussianPool{
    "gaussian_pool", 1, 1, gaussian_pool_defaults, make<GaussianPool>, gaussian_pool_reads};

}  // namespace huelex::nn
