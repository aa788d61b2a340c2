// Runs a network's layers over one image.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "image/filter.hpp"
#include "nn/encoder.hpp"
#include "nn/plan.hpp"
#include "runtime/parallel.hpp"

namespace huelex {

using namespace nn;

namespace {

void log_softmax(const float* in, std::size_t count, float* out) {
  const float* const largest = std::max_element(in, in + count);
  float rest = 0;
  for (const float* x = in; x != in + count; ++x)
    rest += x == largest ? 0 : std::exp(*x - *largest);
  // log1p keeps confident scores apart, where log(1 + rest) would round them all to zero.
  const float excess = std::log1p(rest);
  for (std::size_t i = 0; i < count; ++i) out[i] = (in[i] - *largest) - excess;
}

}  // namespace

struct Runner::State {
  struct Stage {
    Tensor tensor;
    Buffer values;
    Indices indices;
    std::vector<std::int32_t> leftover_taps;
    FilterTable down, across;
  };

  explicit State(const Network::Plan& plan_)
      : plan(plan_), encoder(plan.input), stages(plan.layers.size() + 1) {}

  Maps score(const Image& image, Box box) { return scan(encoder.window(image, box)); }
  Maps scan(const Image& image);
  void arrange(std::size_t width, std::size_t height);

  // Layer i reads stages[i] and writes stages[i + 1].
  void arrange_layer(std::size_t i);
  void convolve(std::size_t i);
  void pool(std::size_t i);
  void append_color(std::size_t i);
  void combine_channels(std::size_t i);

  const Network::Plan& plan;
  std::optional<Network> owner;  // keeps the plan alive, unless the plan keeps this
  Encoder encoder;
  std::vector<Stage> stages;
  Buffer planes;  // floats on their way to an 8-bit first layer
  Buffer scratch, color_map;
  std::size_t arranged_width = 0, arranged_height = 0;
  bool fits = false;
};

void Runner::State::arrange(std::size_t width, std::size_t height) {
  if (width == arranged_width && height == arranged_height) return;
  arranged_width = arranged_height = 0;
  fits = false;
  stages[0].tensor = plan.plain_rgb ? Tensor::interleaved(height, width, 3, 3, &plan.layers[0])
                                    : Tensor::planar(height, width, plan.planes, plan.layers[0]);
  if (plan.layers[0].step > 0) planes.reserve(stages[0].tensor.size);
  for (std::size_t i = 0; i < stages.size(); ++i) {
    const Tensor& t = stages[i].tensor;
    if (t.height == 0 || t.width == 0) return;
    const Layer* reader = i < plan.layers.size() ? &plan.layers[i] : nullptr;
    const bool bytes = reader && reader->step > 0;
    const std::size_t floats = bytes ? t.size / 4 + 1 : t.size;
    stages[i].values.reserve(floats);
    if (t.padded())
      std::memset(stages[i].values.data(), bytes ? reader->zero_point : 0, 4 * floats);
    if (!reader) break;
    arrange_layer(i);
  }
  fits = true;
  arranged_width = width, arranged_height = height;
}

void Runner::State::arrange_layer(std::size_t i) {
  const Layer& layer = plan.layers[i];
  const Step& step = plan.steps[i];
  const Tensor &input = stages[0].tensor, &in = stages[i].tensor;
  Stage& out = stages[i + 1];
  const Tensor& t = out.tensor =
      Tensor::interleaved(output_extent(layer, in.height), output_extent(layer, in.width),
                          step.channels, step.depth, plan.after(i));
  if (layer.kind == LayerKind::convolution) {
    out.indices.set(layer, step.filters.taps, in, t);
    set_taps(layer, step.leftover.taps, in, out.leftover_taps);
  } else if (layer.kind == LayerKind::append_color) {
    out.down.set_areas(input.height, 0, input.height, t.height);
    out.across.set_areas(input.width, 0, input.width, t.width);
    color_map.reserve(t.height * t.width);
    scratch.reserve(input.width + t.width);
  } else if (layer.kind == LayerKind::gaussian_pool) {
    out.down.set_gaussian(in.height, layer.size, layer.stride, layer.sigma);
    out.across.set_gaussian(in.width, layer.size, layer.stride, layer.sigma);
    scratch.reserve((in.width + t.width) * in.pixel);
  } else if (layer.kind == LayerKind::average) {
    out.down.set_areas(in.height, 0, in.height, 1);
    out.across.set_areas(in.width, 0, in.width, 1);
    scratch.reserve((in.width + 1) * in.pixel);
  }
}

void Runner::State::convolve(std::size_t i) {
  const Layer &layer = plan.layers[i], *next = plan.after(i);
  const Step& step = plan.steps[i];
  Stage &in = stages[i], &out = stages[i + 1];
  const Competition competition{layer.gamma, (1 - layer.gamma) * layer.theta};
  if (step.method == Method::edges) {
    return map_kernels().edges({in.values.data(), in.tensor.row, out.tensor.height,
                                out.tensor.width, static_cast<std::size_t>(layer.size),
                                step.filters.weights.data(), competition, out.values.data(),
                                out.tensor.row});
  }
  Product product{.a = in.values.data(),
                  .rows = offsets(out.indices.rows),
                  .taps = offsets(out.indices.taps),
                  .b = step.filters.weights.data(),
                  .b_stride = step.filters.stride,
                  .columns = step.filters.count,
                  .out = out.values.data(),
                  .out_rows = out.indices.out_rows.data(),
                  .bias = step.bias.data(),
                  .activation = layer.activation,
                  .pool = layer.pool,
                  .scale = step.scale.data(),
                  .byte_output = next && next->step > 0};
  const ProductKernels& kernels = product_kernels();
  if (step.method == Method::narrow) return kernels.narrow(product, step.filters.run);
  (step.method == Method::bytes ? kernels.bytes : kernels.floats)(product);
  if (step.leftover.count) {
    product.taps = offsets(out.leftover_taps);
    product.b = step.leftover.weights.data();
    product.b_stride = step.leftover.stride;
    product.columns = step.leftover.count;
    product.out = out.values.data() + step.filters.count;
    product.bias += step.filters.count;
    kernels.narrow(product, step.leftover.run);
  }
  if (layer.activation == Activation::compete) {
    map_kernels().compete(out.values.data(), offsets(out.indices.out_rows), step.channels,
                          competition);
  }
}

void Runner::State::pool(std::size_t i) {
  Stage &in = stages[i], &out = stages[i + 1];
  map_kernels().blur({in.values.data(), static_cast<std::ptrdiff_t>(in.tensor.row), in.tensor.width,
                      in.tensor.pixel, out.down.view(), out.across.view(),
                      out.values.data() + out.tensor.origin(), out.tensor.row, scratch.data()},
                     plan.layers[i].activation);
}

void Runner::State::append_color(std::size_t i) {
  const Tensor &input = stages[0].tensor, &in = stages[i].tensor, &t = stages[i + 1].tensor;
  Stage& out = stages[i + 1];
  float* maps = out.values.data() + t.origin();
  for (std::size_t y = 0; y < t.height; ++y) {
    const float* from = stages[i].values.data() + y * in.row;
    if (in.pixel == t.pixel) {
      std::copy_n(from, in.row, maps + y * t.row);
      continue;
    }
    for (std::size_t x = 0; x < t.width; ++x) {
      std::copy_n(from + x * in.pixel, in.channels, maps + y * t.row + x * t.pixel);
    }
  }
  for (std::size_t c = in.channels; c < t.channels; ++c) {
    const std::size_t plane = plan.layers[0].inputs + c - in.channels;
    map_kernels().blur({stages[0].values.data() + plane * input.channel + input.origin(),
                        static_cast<std::ptrdiff_t>(input.row), input.width, 1, out.down.view(),
                        out.across.view(), color_map.data(), t.width, scratch.data()},
                       plan.layers[i].activation);
    const float* mean = color_map.data();
    for (std::size_t y = 0; y < t.height; ++y) {
      for (std::size_t x = 0; x < t.width; ++x) maps[y * t.row + x * t.pixel + c] = *mean++;
    }
  }
}

void Runner::State::combine_channels(std::size_t i) {
  const Tensor &in = stages[i].tensor, &t = stages[i + 1].tensor;
  const std::size_t group = plan.layers[i].size;
  for (std::size_t y = 0; y < t.height; ++y) {
    for (std::size_t x = 0; x < t.width; ++x) {
      const float* from = stages[i].values.data() + y * in.row + x * in.pixel;
      float* to = stages[i + 1].values.data() + t.origin() + y * t.row + x * t.pixel;
      if (plan.layers[i].kind == LayerKind::log_softmax) {
        log_softmax(from, t.channels, to);
        continue;
      }
      for (std::size_t c = 0; c < t.channels; ++c, from += group) {
        to[c] = *std::max_element(from, from + group);
      }
    }
  }
}

Maps Runner::State::scan(const Image& image) {
  const Step& last = plan.steps.back();
  arrange(image.width, image.height);
  if (!fits) return {nullptr, 0, 0, last.channels, last.depth};
  Buffer& input = stages[0].values;
  encoder.encode(image, plan.layers[0], stages[0].tensor,
                 (plan.layers[0].step > 0 ? planes : input).data(), input.bytes());
  for (std::size_t i = 0; i < plan.layers.size(); ++i) {
    switch (plan.layers[i].kind) {
      case LayerKind::convolution:
        convolve(i);
        break;
      case LayerKind::gaussian_pool:
      case LayerKind::average:
        pool(i);
        break;
      case LayerKind::append_color:
        append_color(i);
        break;
      case LayerKind::strongest:
      case LayerKind::log_softmax:
        combine_channels(i);
    }
  }
  const Tensor& t = stages.back().tensor;
  return {stages.back().values.data(), t.height, t.width, t.channels, t.pixel};
}

Runner::Runner(Network network) : state_(std::make_unique<State>(network.plan())) {
  state_->owner = std::move(network);
}
Runner::Runner(Runner&&) noexcept = default;
Runner& Runner::operator=(Runner&&) noexcept = default;
Runner::~Runner() = default;

void Runner::reserve_score(std::size_t width, std::size_t height) {
  state_->encoder.reserve_window(width, height);
  state_->arrange(state_->plan.input.size, state_->plan.input.size);
}

void Runner::reserve_scan(std::size_t width, std::size_t height) {
  state_->encoder.reserve(width, height);
  state_->arrange(width, height);
}

Maps Runner::score(const Image& image, Box box) { return state_->score(image, box); }
Maps Runner::scan(const Image& image) { return state_->scan(image); }

Network::Plan::~Plan() {
  for (auto& slot : idle) delete slot.load();
}

void Network::score(std::span<const Image> crops, float* out, int threads) const {
  const Plan& plan = *plan_;
  const double crop_ns = 500 + plan.multiply_adds / 100;
  parallel_for(crops.size(), crop_ns, threads, [&](std::size_t begin, std::size_t end, int worker) {
    // A worker looks in its own slot first, where the memory that its cache holds lies.
    const auto slot = [&](std::size_t i) -> auto& {
      return plan.idle[(worker + i) % plan.idle.size()];
    };
    std::unique_ptr<Runner::State> state(slot(0).exchange(nullptr));
    for (std::size_t i = 1; !state && i < plan.idle.size(); ++i) {
      state.reset(slot(i).exchange(nullptr));
    }
    if (!state) state = std::make_unique<Runner::State>(plan);

    for (std::size_t i = begin; i < end; ++i) {
      const Maps maps = state->score(crops[i], whole(crops[i]));
      float* to = out + i * plan.outputs;
      for (std::size_t pixel = 0; pixel < maps.height * maps.width; ++pixel) {
        to = std::copy_n(maps.data + pixel * maps.pixel_stride, maps.channels, to);
      }
    }
    for (std::size_t i = 0; state && i < plan.idle.size(); ++i) {
      state.reset(slot(i).exchange(state.release()));
    }
  });
}

}  // namespace huelex
