#include "nn/operators/convolution.hpp"

#include <algorithm>

namespace huelex::nn {
namespace {

// The tables of offsets cover whole rows of about this many pixels, and serve every such band.
constexpr std::size_t kBandPixels = 256;

// Whether w(-u, -v) = -w(u, v), without a bias.
bool is_odd(const Filters& f) {
  for (std::size_t n = 0; n < f.outputs; ++n) {
    for (std::size_t k = 0; k < f.taps; ++k) {
      if (f.real(k, n) != -f.real(f.taps - 1 - k, n) || f.bias(n) != 0) return false;
    }
  }
  return f.window.rows == f.window.columns && f.window.rows % 2;
}

Attributes convolution_defaults() {
  Attributes attributes = filter_attributes();
  attributes.insert(
      {{"replicate", 0}, {"pool", 0}, {"input_channels", 0}, {"gamma", 0.0}, {"theta", 0.0}});
  return attributes;
}

}  // namespace

struct Convolution::Tables : Call::State {
  Indirection pixels;
  OffsetList taps, leftover_taps;
  std::size_t band_rows = 0;
  Winograd::Schedule winograd{};
};

Convolution::Convolution(const Spec& spec) : nonlinearity_(spec.nonlinearity()) {
  Filters filters(spec, false);
  filters.window.pool = spec.flag("pool");
  window_ = filters.window;
  const std::size_t channels = spec.inputs[0].channels,
                    leading = spec.integer("input_channels", 0, channels);
  if (filters.inputs != (leading ? leading : channels)) {
    refuse("its " + std::to_string(filters.inputs) + " inputs do not match the " +
           std::to_string(leading ? leading : channels) + " channels before it");
  }
  const float gamma = spec.real("gamma", 0, 1), theta = spec.real("theta", 0, 1e30);
  require(gamma < 1, "gamma must be below 1");
  rule_ = {gamma, (1 - gamma) * theta};
  scaling_ = Scaling(filters, spec);

  result = {filters.outputs};
  activates = true;
  border = {window_.padding, spec.flag("replicate"), filters.inputs};
  multiply_adds = 1.0 * filters.taps * filters.outputs * (window_.pool ? 4 : 1);
  spec.inputs[0].int8() ? pack_for_int8(filters, spec) : pack_for_float32(filters, spec);
  pixel_ns = multiply_adds / (winograd_ ? 250 : method_ == Method::int8 ? 120 : 50);
  weight_bytes = filters_.bytes() + leftover_.bytes() + (winograd_ ? winograd_->bytes() : 0);
}

void Convolution::pack_for_int8(const Filters& filters, const Spec& spec) {
  const Format& input = spec.inputs[0];
  const GemmKernels& kernels = gemm_kernels();
  method_ = Method::int8;
  if (scaling_.view().to_levels) result.quantization = spec.quantization();
  const bool padded = input.layout == Layout::padded;
  if (padded && activation() != Activation::winner_take_most &&
      Winograd::suits(filters, window_.extent(spec.likely_extent))) {
    winograd_.emplace(filters);
    return;
  }
  if (padded && result.int8() && window_.stride == 1 && !window_.pool &&
      window_.rows == window_.columns && filters.inputs == input.padded_channels()) {
    sliding_ = kernels.sliding(window_.rows, window_.dilation, filters.inputs, filters.outputs);
  }
  int8_ = kernels.int8;
  filters_ = pack_int8(filters, input, kernels.groups_taps);
}

void Convolution::pack_for_float32(const Filters& filters, const Spec& spec) {
  const Format& input = spec.inputs[0];
  const bool competes = activation() == Activation::winner_take_most;
  const bool planar = input.layout == Layout::planar;
  if (!window_.pool && !competes && input.layout == Layout::padded &&
      window_.extent(spec.likely_extent) == Extent{1, 1}) {
    method_ = Method::narrow;
    filters_ = pack_narrow(filters, input, 0);
    return;
  }
  if (!window_.pool && competes && planar && filters.inputs == 1 && filters.outputs == 4 &&
      window_.stride == 1 && window_.dilation == 1 && is_odd(filters)) {
    method_ = Method::edges;
    result.layout = Layout::packed;
  }
  const std::size_t odd = filters.outputs % kChannelBlock, whole = filters.outputs - odd;
  const bool split = !planar && !window_.pool && whole > 0 && odd > 0 && odd <= 2;
  filters_ = pack_float32(filters, split ? whole : filters.outputs);
  if (split) leftover_ = pack_narrow(filters, input, whole);
}

Work Convolution::arrange(Call& call, int workers) const {
  const Tensor &in = *call.in[0], &out = call.out;
  Tables& tables = call.state<Tables>();
  const double ns = pixel_ns * out.height * out.width;
  if (winograd_) {
    tables.winograd = winograd_->schedule(out.extent(), workers);
    return {call.by_rows ? out.height : tables.winograd.items(), ns, winograd_->scratch_bytes()};
  }
  const std::size_t band_pixels = std::max(kBandPixels, out.width);
  tables.pixels.in.reserve(band_pixels * (window_.pool ? 4 : 1));
  tables.pixels.out.reserve(band_pixels);
  tables.band_rows = std::min(band_pixels / out.width, out.height);
  tables.pixels.set(window_, in, out, tables.band_rows);
  set_tap_offsets(filters_.taps, in, tables.taps);
  set_tap_offsets(leftover_.taps, in, tables.leftover_taps);
  return {out.height, ns};
}

void Convolution::forward(Call& call, std::size_t begin, std::size_t end, void* scratch) const {
  const Tensor &in = *call.in[0], &out = call.out;
  const Tables& tables = call.state<Tables>();
  if (winograd_) {
    Winograd::Schedule schedule = tables.winograd;
    if (call.by_rows && begin < end) {
      schedule = winograd_->schedule({end - begin, out.width}, 1, begin);
      begin = 0, end = schedule.items();
    }
    for (std::size_t item = begin; item < end; ++item) {
      winograd_->forward(schedule, item, in, out, scaling_.view(), nonlinearity_, scratch);
    }
  } else if (method_ == Method::edges) {
    map_kernels().edges(
        {reinterpret_cast<const float*>(in.data) + window_.corner(in) + begin * in.row, in.row,
         end - begin, out.width, window_.rows, filters_.weights.data(), rule_, out.floats(begin),
         out.row});
  } else if (sliding_ && out.width >= kMinSlidingWidth) {
    for (std::size_t y = begin; y < end; ++y) {
      sliding_({in.data + window_.corner(in) + y * in.row, in.row, out.width,
                filters_.weights.data(), scaling_.view(), out.at(y), result.channels});
    }
  } else {
    for (std::size_t y = begin; y < end; y += tables.band_rows) {
      multiply(call, tables, y, std::min(tables.band_rows, end - y));
    }
  }
}

void Convolution::multiply(const Call& call, const Tables& tables, std::size_t y,
                           std::size_t rows) const {
  const Tensor &in = *call.in[0], &out = call.out;
  const std::size_t pixels = rows * out.width, block = window_.pool ? 2 : 1;
  Gemm gemm{.a = in.data + y * block * window_.stride * in.row * in.format.element_bytes(),
            .rows = {tables.pixels.in.data(), pixels * block * block},
            .taps = offsets(tables.taps),
            .b = filters_.weights.data(),
            .b_stride = filters_.stride,
            .columns = filters_.count,
            .out = out.data + y * out.row * result.element_bytes(),
            .out_rows = tables.pixels.out.data(),
            .scaling = scaling_.view(),
            .nonlinearity = nonlinearity_,
            .pool = window_.pool,
            .blocks = filters_.blocks.data()};
  if (!filters_.blocks.empty()) gemm.taps.count /= filters_.blocks.size();
  const GemmKernels& kernels = gemm_kernels();
  if (method_ == Method::narrow) return kernels.narrow(gemm, filters_.run);
  (method_ == Method::int8 ? int8_ : kernels.float32)(gemm);
  float* const floats = static_cast<float*>(gemm.out);
  if (leftover_.count) {
    gemm.taps = offsets(tables.leftover_taps);
    gemm.b = leftover_.weights.data();
    gemm.b_stride = leftover_.stride;
    gemm.columns = leftover_.count;
    gemm.out = floats + filters_.count;
    gemm.scaling.bias += filters_.count;
    kernels.narrow(gemm, leftover_.run);
  }
  if (activation() == Activation::winner_take_most) {
    map_kernels().winner_take_most(floats, {gemm.out_rows, pixels}, result.channels, rule_);
  }
}

extern const OperatorType kConvolution{"convolution", 1, 1, convolution_defaults, make<Convolution>,
                                       is_any_format};

}  // namespace huelex::nn
