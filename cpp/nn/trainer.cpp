#include "nn/trainer.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "runtime/parallel.hpp"

namespace huelex::nn {
namespace {

// The weights' gradient takes this many floats of the deltas at a time, so that they stay in L1.
constexpr std::size_t kDeltaChunk = 4096;

bool trainable(const Layer& layer) {
  if (layer.kind == LayerKind::average) return layer.activation == Activation::none;
  return layer.kind == LayerKind::convolution && layer.activation <= Activation::softsign &&
         layer.step == 0 && layer.dilation == 1 &&
         (!layer.pool || layer.activation == Activation::relu);
}

// Calls visit(position in the tensors, position in a packed array) for each value.
template <class Visit>
void for_each_value(const Tensor& t, std::size_t samples, const Visit& visit) {
  for (std::size_t pixel = 0; pixel < samples * t.height * t.width; ++pixel) {
    for (std::size_t c = 0; c < t.channels; ++c) visit(pixel * t.pixel + c, pixel * t.channels + c);
  }
}

}  // namespace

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

Trainer::Trainer(Network network) : network_(std::move(network)) {
  const Network::Plan& plan = network_.plan();
  if (!std::all_of(plan.layers.begin(), plan.layers.end(), trainable)) {
    throw std::invalid_argument(
        "only averages and undilated float convolutions with ReLU, softsign or no activation can "
        "be trained, and only those with ReLU can pool");
  }
  tensors_.push_back(Tensor::planar(plan.input.size, plan.input.size, plan.planes, plan.layers[0]));
  for (std::size_t i = 0; i < plan.layers.size(); ++i) {
    const Layer& layer = plan.layers[i];
    const Tensor in = tensors_.back();
    const std::size_t extent = output_extent(layer, in.width), depth = plan.steps[i].depth;
    tensors_.push_back(
        Tensor::interleaved(extent, extent, plan.steps[i].channels, depth, plan.after(i)));
    Indices& indices = indices_.emplace_back();
    if (layer.kind == LayerKind::convolution) {
      indices.set(layer, all_taps(layer), in, tensors_.back(), kGroup);
    }
    blocks_.push_back({parameter_count_, indices.taps.size(), depth});
    parameter_count_ = blocks_.back().gain() + depth;
    auto& rows = packed_rows_.emplace_back(std::max(indices.rows.size(), indices.taps.size()));
    for (std::size_t m = 0; m < rows.size(); ++m) rows[m] = m * depth;
    counting_.resize(std::max(counting_.size(), depth));
    transposed_.emplace_back().reserve(layer.size * layer.size * in.pixel * depth);
  }
  std::iota(counting_.begin(), counting_.end(), 0);
  parameters_.reserve(parameter_count_);
}

Trainer::~Trainer() = default;

bool Trainer::normalizes(std::size_t layer) const noexcept {
  return network_.layers()[layer].activation == Activation::relu;
}

double Trainer::group_ns() const noexcept {
  return kGroup * (500 + network_.plan().multiply_adds / 60);
}

Finish Trainer::finish(Group& group, std::size_t i) const {
  const Block& block = blocks_[i];
  const std::vector<std::int32_t>& pixels = indices_[i].out_rows;
  return {{pixels.data(), pixels.size() / kGroup * group.count},
          block.depth,
          network_.layers()[i].activation,
          group.stages[i].out.data(),
          normalizes(i) ? group.stages[i].normalized.data() : nullptr,
          parameters_.data() + block.gain(),
          parameters_.data() + block.bias(),
          group.statistics.data() + block.bias(),
          group.statistics.data() + block.gain()};
}

void Trainer::forward_layer(Group& group, std::size_t i) const {
  const Layer& layer = network_.layers()[i];
  const Tensor &in = tensors_[i], &out = tensors_[i + 1];
  Group::Stage& stage = group.stages[i];
  stage.out.reserve(kGroup * out.size);
  const TrainingKernels& kernels = training_kernels();
  if (layer.kind == LayerKind::average) {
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
  const Indices& indices = indices_[i];
  const std::size_t rows = indices.rows.size() / kGroup, pixels = out.height * out.width;
  Product product{.a = group.input_of(i),
                  .rows = {indices.rows.data(), rows * group.count},
                  .taps = offsets(indices.taps),
                  .b = parameters_.data() + block.start,
                  .b_stride = block.depth,
                  .columns = out.channels,
                  .out = stage.out.data(),
                  .out_rows = indices.out_rows.data()};
  if (!normalizes(i)) {
    product.bias = parameters_.data() + block.bias();
    product.activation = layer.activation;
    return product_kernels().floats(product);
  }
  stage.normalized.reserve(kGroup * pixels * block.depth);
  product.out_rows = packed_rows_[i].data();
  if (layer.pool) {
    // A crop at a time, so that the sums are still in cache when they are pooled.
    stage.choices.reserve(kGroup * pixels * block.depth / 4);
    group.unpooled.reserve(rows * block.depth);
    product.out = group.unpooled.data();
    for (std::size_t n = 0; n < group.count; ++n) {
      product.rows = {indices.rows.data() + n * rows, rows};
      product_kernels().floats(product);
      const std::size_t at = n * pixels * block.depth;
      kernels.pool(group.unpooled.data(), pixels, block.depth, stage.normalized.data() + at,
                   stage.choices.bytes() + at);
    }
  } else {
    product.out = stage.normalized.data();
    product_kernels().floats(product);
  }
  kernels.normalize(finish(group, i));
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

// [filter row][output][filter column][input depth]: a row of the filter is one run of columns.
void Trainer::transpose_weights() {
  for (std::size_t i = 1; i < blocks_.size(); ++i) {
    const Layer& layer = network_.layers()[i];
    if (layer.kind != LayerKind::convolution) continue;
    const std::size_t depth = tensors_[i].pixel, run = layer.size * depth;
    const float* from = parameters_.data() + blocks_[i].start;
    for (const Tap& tap : all_taps(layer)) {
      float* to = transposed_[i].data() + tap.y * layer.outputs * run + tap.x * depth + tap.channel;
      for (int n = 0; n < layer.outputs; ++n) to[n * run] = from[n];
      from += blocks_[i].depth;
    }
  }
}

void Trainer::backward_layer(Group& group, std::size_t i) const {
  const Layer& layer = network_.layers()[i];
  const Tensor &in = tensors_[i], &out = tensors_[i + 1];
  Group::Stage& stage = group.stages[i];
  float* in_gradient = nullptr;
  if (i > 0) {
    group.stages[i - 1].out_gradient.reserve(kGroup * in.size);
    in_gradient = group.stages[i - 1].out_gradient.data();
    std::fill_n(in_gradient, group.count * in.size, 0.0f);
  }
  const TrainingKernels& kernels = training_kernels();
  if (layer.kind == LayerKind::average) {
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
  const Indices& indices = indices_[i];
  const Finish f = finish(group, i);
  float* gradient = group.gradient.data();
  group.delta.reserve(f.pixels.count * block.depth);
  kernels.backward(f, stage.out_gradient.data(), group.delta.data(), gradient + block.bias(),
                   gradient + block.gain());

  const std::size_t unit = layer.pool ? 4 : 1;
  const std::size_t chunk = std::max<std::size_t>(kDeltaChunk / block.depth, 96) / unit;
  if (layer.pool) group.unpooled.reserve(chunk * unit * block.depth);
  for (std::size_t pixel = 0; pixel < f.pixels.count; pixel += chunk) {
    const std::size_t pixels = std::min(chunk, f.pixels.count - pixel);
    const Offsets rows{indices.rows.data() + pixel * unit, pixels * unit};
    const float* delta = group.delta.data() + pixel * block.depth;
    if (layer.pool) {
      kernels.unpool(delta, pixels, block.depth, stage.choices.bytes() + pixel * block.depth,
                     group.unpooled.data());
      delta = group.unpooled.data();
    }
    product_kernels().floats({.a = group.input_of(i),
                              .rows = offsets(indices.taps),
                              .taps = rows,
                              .b = delta,
                              .b_stride = block.depth,
                              .columns = out.channels,
                              .out = gradient + block.start,
                              .out_rows = packed_rows_[i].data(),
                              .accumulate = true});
    const std::size_t run = layer.size * in.pixel;
    for (int y = 0; in_gradient && y < layer.size; ++y) {
      product_kernels().floats({.a = delta,
                                .rows = {packed_rows_[i].data(), rows.count},
                                .taps = {counting_.data(), out.channels},
                                .b = transposed_[i].data() + y * out.channels * run,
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
    for (std::size_t c = 0; normalizes(i) && c < block.depth; ++c) {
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
