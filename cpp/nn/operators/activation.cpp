// A stand-alone activation. It also serves as the conversion between types and layouts.
#include <algorithm>

#include "nn/operator.hpp"

namespace huelex::nn {
namespace {

class Activate : public FusedOperator {
 public:
  explicit Activate(const Spec& spec) : FusedOperator(spec, spec.inputs[0].channels) {}

  Work arrange(Call& call, int workers) const override {
    Work work = Operator::arrange(call, workers);
    const Format& format = call.in[0]->format;
    if (format.layout != Layout::padded) {
      work.scratch_bytes = call.out.width * call.out.pixel * format.element_bytes();
    }
    return work;
  }

  void forward(Call& call, std::size_t begin, std::size_t end, void* scratch) const override {
    const Tensor& in = *call.in[0];
    for (std::size_t y = begin; y < end; ++y) {
      View from = in.view(y);
      if (in.format.layout != Layout::padded) {
        from.data = scratch, from.pixel = call.out.pixel;
        in.format.int8() ? gather<std::uint8_t>(in, y, from) : gather<float>(in, y, from);
      }
      map_kernels().copy(from, target(call, y), in.width, result.channels, call.out.pixel);
    }
  }

 private:
  // Brings row y into the padded layout.
  template <class T>
  static void gather(const Tensor& in, std::size_t y, const View& row) {
    const T* from = reinterpret_cast<const T*>(in.at(y));
    T* to = static_cast<T*>(row.data);
    std::fill_n(to, in.width * row.pixel, T{});
    for (std::size_t c = 0; c < in.format.channels; ++c) {
      for (std::size_t x = 0; x < in.width; ++x) {
        to[x * row.pixel + c] = from[x * in.pixel + c * in.channel];
      }
    }
  }
};

}  // namespace

extern const OperatorType kActivation{"activation", 1, 1, no_attributes, make<Activate>,
                                      is_any_format};

}  // namespace huelex::nn
