#include "nn/trainer.hpp"

#include <algorithm>
#include <numeric>

#include "huelex/resize.hpp"
#include "nn/operators/convolution.hpp"
#include "nn/operators/image.hpp"
#include "nn/plan.hpp"
#include "runtime/parallel.hpp"

namespace huelex::nn {
namespace {

// The weights' gradient takes this many floats of the deltas at a time, so that they stay in L1.
constexpr std::size_t kDeltaChunk = 4096;

// Calls visit(position in the tensors, position in a packed array) for each value.
template <class Visit>
void for_each_value(const Tensor& t, std::size_t samples, const Visit& visit) {
  for (std::size_t pixel = 0; pixel < samples * t.height * t.width; ++pixel) {
    for (std::size_t c = 0; c < t.format.channels; ++c)
      visit(pixel * t.pixel + c, pixel * t.format.channels + c);
  }
}

}  // namespace

Tensor training_input(const Network& network) {
  const Port& port = network.input_ports()[0];
  const Step& step = Plan::of(network).steps[0];
  require(network.input_ports().size() == 1 && dynamic_cast<const ImageInput*>(step.op.get()) &&
              port.height > 0,
          "training needs one input, an image of a declared size");
  require(!step.op->result.int8(), "an 8-bit network has no float input");
  return {{port.channels, Layout::planar}, {port.height, port.width}, step.border};
}

void encode_crops(const Network& network, std::span<const Image> crops, float* out, int threads) {
  const Tensor layout = training_input(network);
  const auto& input = static_cast<const ImageInput&>(*Plan::of(network).steps[0].op);
  parallel_for(crops.size(), 0.3 * layout.size, threads, [&](auto begin, auto end, int) {
    Encoder encoder;
    Resizer resizer;
    std::vector<std::uint8_t> pixels;
    Tensor t = layout;
    for (std::size_t i = begin; i < end; ++i) {
      Image crop = crops[i];
      if (Extent{crop.height, crop.width} != t.extent()) {
        pixels.resize(3 * t.width * t.height);
        resizer.resize(crop, whole(crop), t.width, t.height, pixels.data());
        crop = Image::packed(pixels.data(), t.width, t.height);
      }
      t.data = reinterpret_cast<std::uint8_t*>(out + i * t.size);
      if (t.border.any()) std::fill_n(out + i * t.size, t.size, 0.0f);
      encoder.encode(input.encoding, crop, t);
      if (t.border.replicate) t.replicate_border();
    }
  });
}

struct Trainer::Group {
  struct Stage {
    Buffer out, out_gradient, normalized, choices;
  };
  const float* inputs = nullptr;
  std::size_t count = 0;
  std::vector<Stage> stages;
  Buffer gradient, statistics;
  Buffer delta, unpooled;

  const float* input_of(std::size_t layer) const {
    return layer ? stages[layer - 1].out.data() : inputs;
  }
};

std::vector<Trainer::Layer> Trainer::layers_of(const Network& network) {
  const Graph& graph = network.graph();
  const std::vector<Step>& steps = Plan::of(network).steps;
  std::vector<Layer> layers;
  const std::string* previous = &graph.inputs[0].name;
  std::size_t channels = network.input_ports()[0].channels;
  for (const Node& node : graph.nodes) {
    const Spec spec(node);
    const auto convolution_of_node = [&](const Step& step) {
      return step.name == node.name && dynamic_cast<const Convolution*>(step.op.get());
    };
    const auto step = std::find_if(steps.begin(), steps.end(), convolution_of_node);
    Layer& layer = layers.emplace_back();
    layer.activation = spec.nonlinearity().kind;
    layer.inputs = layer.outputs = channels;
    const bool first = layers.size() == 1;
    bool trainable =
        node.op == "global_average_pool" && layer.activation == Activation::none && !first;
    if (step != steps.end()) {
      const auto& convolution = static_cast<const Convolution&>(*step->op);
      layer.average = false;
      layer.window = convolution.window();
      layer.inputs = convolution.input_channels();
      layer.outputs = convolution.result.channels;
      trainable = layer.activation <= Activation::softsign && layer.window.dilation == 1 &&
                  (!layer.window.pool || layer.activation == Activation::relu) &&
                  (first || !convolution.border.replicate);
    }
    if (!trainable || spec.quantization().scale > 0 || node.inputs[0] != *previous) {
      refuse_node(
          node.name,
          "only a chain of averages and undilated float convolutions with ReLU, softsign or "
          "no activation can be trained, and only those with ReLU can pool");
    }
    previous = &node.name, channels = layer.outputs;
  }
  require(!layers.empty() && graph.outputs == std::vector{*previous},
          "only a chain whose last node is its one output can be trained");
  return layers;
}

Trainer::Trainer(Network network) : network_(std::move(network)), layers_(layers_of(network_)) {
  tensors_.push_back(training_input(network_));
  for (std::size_t i = 0; i < layers_.size(); ++i) {
    Layer& layer = layers_[i];
    const Tensor in = tensors_.back();
    const Tensor& out = tensors_.emplace_back(
        Format{layer.outputs}, layer.average ? Extent{1, 1} : layer.window.extent(in.extent()),
        Border{i + 1 < layers_.size() ? layers_[i + 1].window.padding : Padding{}});
    if (!layer.average) {
      layer.pixels.set(layer.window, in, out, out.height, kGroup);
      set_tap_offsets(layer.window.taps(layer.inputs), in, layer.taps);
    }
    blocks_.push_back({parameter_count_, layer.taps.size(), out.pixel});
    parameter_count_ = blocks_.back().gain() + out.pixel;
    const std::size_t count = std::max(layer.pixels.in.size(), layer.taps.size());
    require(1.0 * count * out.pixel < kMaxWorkingBytes / sizeof(float),
            "the network is too large to train");
    auto& rows = packed_rows_.emplace_back(count);
    for (std::size_t m = 0; m < count; ++m) rows[m] = m * out.pixel;
    counting_.resize(std::max(counting_.size(), out.pixel));
    Buffer& transposed = transposed_.emplace_back();
    if (!layer.average)
      transposed.reserve(layer.window.rows * layer.window.columns * in.pixel * out.pixel);
  }
  std::iota(counting_.begin(), counting_.end(), 0);
  parameters_.reserve(parameter_count_);
}

Trainer::~Trainer() = default;

bool Trainer::normalizes(std::size_t layer) const noexcept {
  return layers_[layer].activation == Activation::relu;
}

double Trainer::group_ns() const noexcept {
  return kGroup * (500 + Plan::of(network_).declared_multiply_adds / 60);
}

Epilogue Trainer::epilogue(Group& group, std::size_t i) const {
  const Block& block = blocks_[i];
  const std::vector<std::int32_t>& pixels = layers_[i].pixels.out;
  return {{pixels.data(), pixels.size() / kGroup * group.count},
          block.columns,
          layers_[i].activation,
          group.stages[i].out.data(),
          normalizes(i) ? group.stages[i].normalized.data() : nullptr,
          parameters_.data() + block.gain(),
          parameters_.data() + block.bias(),
          group.statistics.data() + block.bias(),
          group.statistics.data() + block.gain()};
}

void Trainer::forward_layer(Group& group, std::size_t i) const {
  const Layer& layer = layers_[i];
  const Tensor &in = tensors_[i], &out = tensors_[i + 1];
  Group::Stage& stage = group.stages[i];
  stage.out.reserve(kGroup * out.size);
  const TrainingKernels& kernels = training_kernels();
  if (layer.average) {
    for (std::size_t n = 0; n < group.count; ++n) {
      float* mean = stage.out.data() + n * out.size + out.origin();
      std::fill_n(mean, out.pixel, 0.0f);
      for (std::size_t at = 0; at < in.size; at += in.pixel) {
        kernels.add(group.input_of(i) + n * in.size + at, in.pixel, mean);
      }
      for (std::size_t c = 0; c < out.pixel; ++c) mean[c] /= in.height * in.width;
    }
    return;
  }

  const Block& block = blocks_[i];
  const std::size_t rows = layer.pixels.in.size() / kGroup, pixels = out.height * out.width;
  Gemm gemm{.a = group.input_of(i),
            .rows = {layer.pixels.in.data(), rows * group.count},
            .taps = offsets(layer.taps),
            .b = parameters_.data() + block.start,
            .b_stride = block.columns,
            .columns = out.format.channels,
            .out = stage.out.data(),
            .out_rows = layer.pixels.out.data()};
  if (!normalizes(i)) {
    gemm.scaling.bias = parameters_.data() + block.bias();
    gemm.nonlinearity.kind = layer.activation;
    return gemm_kernels().float32(gemm);
  }
  stage.normalized.reserve(kGroup * pixels * block.columns);
  gemm.out_rows = packed_rows_[i].data();
  if (layer.window.pool) {
    // A crop at a time, so that the sums are still in cache when they are pooled.
    stage.choices.reserve(kGroup * pixels * block.columns / 4);
    group.unpooled.reserve(rows * block.columns);
    gemm.out = group.unpooled.data();
    for (std::size_t n = 0; n < group.count; ++n) {
      gemm.rows = {layer.pixels.in.data() + n * rows, rows};
      gemm_kernels().float32(gemm);
      const std::size_t at = n * pixels * block.columns;
      kernels.pool(group.unpooled.data(), pixels, block.columns, stage.normalized.data() + at,
                   stage.choices.bytes() + at);
    }
  } else {
    gemm.out = stage.normalized.data();
    gemm_kernels().float32(gemm);
  }
  kernels.normalize(epilogue(group, i));
}

void Trainer::forward(const float* parameters, const float* inputs, std::size_t count,
                      float* outputs, int threads) {
  batch_ = 0;
  std::copy_n(parameters, parameter_count_, parameters_.data());
  const std::size_t groups = (count + kGroup - 1) / kGroup, layers = blocks_.size();
  if (groups_.size() < groups) groups_.resize(groups);
  parallel_for(groups, group_ns(), threads, [&](std::size_t begin, std::size_t end, int) {
    for (std::size_t g = begin; g < end; ++g) {
      Group& group = groups_[g];
      group.inputs = inputs + g * kGroup * input().size;
      group.count = std::min(kGroup, count - g * kGroup);
      group.stages.resize(layers);
      group.statistics.reserve(parameter_count_);
      for (std::size_t i = 0; i < layers; ++i) forward_layer(group, i);
      const float* from = group.stages.back().out.data();
      float* to = outputs + g * kGroup * network_.outputs();
      for_each_value(tensors_.back(), group.count, [&](auto i, auto j) { to[j] = from[i]; });
    }
  });
  batch_ = count;
}

// [filter row][output][filter column][padded input channel]: a row of the filter is one run of
// columns.
void Trainer::transpose_weights() {
  for (std::size_t i = 1; i < blocks_.size(); ++i) {
    const Layer& layer = layers_[i];
    if (layer.average) continue;
    const std::size_t pixel = tensors_[i].pixel, run = layer.window.columns * pixel;
    const float* from = parameters_.data() + blocks_[i].start;
    for (const Tap& tap : layer.window.taps(layer.inputs)) {
      float* to = transposed_[i].data() + tap.y * layer.outputs * run + tap.x * pixel + tap.channel;
      for (std::size_t n = 0; n < layer.outputs; ++n) to[n * run] = from[n];
      from += blocks_[i].columns;
    }
  }
}

void Trainer::backward_layer(Group& group, std::size_t i) const {
  const Layer& layer = layers_[i];
  const Tensor &in = tensors_[i], &out = tensors_[i + 1];
  Group::Stage& stage = group.stages[i];
  float* in_gradient = nullptr;
  if (i > 0) {
    group.stages[i - 1].out_gradient.reserve(kGroup * in.size);
    in_gradient = group.stages[i - 1].out_gradient.data();
    std::fill_n(in_gradient, group.count * in.size, 0.0f);
  }
  const TrainingKernels& kernels = training_kernels();
  if (layer.average) {
    for (std::size_t n = 0; n < group.count; ++n) {
      float* share = stage.out_gradient.data() + n * out.size + out.origin();
      for (std::size_t c = 0; c < out.pixel; ++c) share[c] /= in.height * in.width;
      for (std::size_t at = 0; at < in.size; at += in.pixel) {
        kernels.add(share, in.pixel, in_gradient + n * in.size + at);
      }
    }
    return;
  }

  const Block& block = blocks_[i];
  const Epilogue f = epilogue(group, i);
  float* gradient = group.gradient.data();
  group.delta.reserve(f.pixels.count * block.columns);
  kernels.backward(f, stage.out_gradient.data(), group.delta.data(), gradient + block.bias(),
                   gradient + block.gain());

  const std::size_t unit = layer.window.pool ? 4 : 1;
  const std::size_t chunk = std::max<std::size_t>(kDeltaChunk / block.columns, 96) / unit;
  if (layer.window.pool) group.unpooled.reserve(chunk * unit * block.columns);
  for (std::size_t pixel = 0; pixel < f.pixels.count; pixel += chunk) {
    const std::size_t pixels = std::min(chunk, f.pixels.count - pixel);
    const Offsets rows{layer.pixels.in.data() + pixel * unit, pixels * unit};
    const float* delta = group.delta.data() + pixel * block.columns;
    if (layer.window.pool) {
      kernels.unpool(delta, pixels, block.columns, stage.choices.bytes() + pixel * block.columns,
                     group.unpooled.data());
      delta = group.unpooled.data();
    }
    gemm_kernels().float32({.a = group.input_of(i),
                            .rows = offsets(layer.taps),
                            .taps = rows,
                            .b = delta,
                            .b_stride = block.columns,
                            .columns = out.format.channels,
                            .out = gradient + block.start,
                            .out_rows = packed_rows_[i].data(),
                            .accumulate = true});
    const std::size_t run = layer.window.columns * in.pixel;
    for (std::size_t y = 0; in_gradient && y < layer.window.rows; ++y) {
      gemm_kernels().float32({.a = delta,
                              .rows = {packed_rows_[i].data(), rows.count},
                              .taps = {counting_.data(), out.format.channels},
                              .b = transposed_[i].data() + y * out.format.channels * run,
                              .b_stride = run,
                              .columns = run,
                              .out = in_gradient + y * in.row,
                              .out_rows = rows.at,
                              .accumulate = true});
    }
  }
}

void Trainer::backward(const float* inputs, const float* output_gradient, float* gradient,
                       int threads) {
  transpose_weights();
  const std::size_t groups = (batch_ + kGroup - 1) / kGroup;
  parallel_for(groups, 2 * group_ns(), threads, [&](std::size_t begin, std::size_t end, int) {
    for (std::size_t g = begin; g < end; ++g) {
      Group& group = groups_[g];
      group.inputs = inputs + g * kGroup * input().size;
      group.gradient.reserve(parameter_count_);
      std::fill_n(group.gradient.data(), parameter_count_, 0.0f);
      Buffer& last = group.stages.back().out_gradient;
      last.reserve(kGroup * tensors_.back().size);
      const float* from = output_gradient + g * kGroup * network_.outputs();
      for_each_value(tensors_.back(), group.count,
                     [&](auto i, auto j) { last.data()[i] = from[j]; });
      for (std::size_t i = blocks_.size(); i--;) backward_layer(group, i);
    }
  });
  std::fill_n(gradient, parameter_count_, 0.0f);
  for (std::size_t g = 0; g < groups; ++g) {
    training_kernels().add(groups_[g].gradient.data(), parameter_count_, gradient);
  }
}

void Trainer::statistics(float* out) const {
  std::fill_n(out, parameter_count_, 0.0f);
  for (std::size_t i = 0; i < blocks_.size(); ++i) {
    const Block& block = blocks_[i];
    for (std::size_t c = 0; normalizes(i) && c < block.columns; ++c) {
      double mean = 0, square = 0;
      for (std::size_t g = 0; g * kGroup < batch_; ++g) {
        const float* seen = groups_[g].statistics.data() + c;
        const double share = 1.0 * groups_[g].count / batch_, center = seen[block.bias()];
        mean += share * center;
        square += share * (seen[block.gain()] + center * center);
      }
      out[block.bias() + c] = mean;
      out[block.gain() + c] = std::max(0.0, square - mean * mean);
    }
  }
}

}  // namespace huelex::nn
