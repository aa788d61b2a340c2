#include "detection/dense.hpp"

#include <algorithm>
#include <stdexcept>

#include "detection/kernels.hpp"
#include "nn/plan.hpp"

namespace huelex::detection {
namespace {

std::size_t reach(const Layer& layer) { return (layer.size - 1) * layer.dilation + 1; }

// The inputs along one side that give this many outputs.
std::size_t needed(const Layer& layer, std::size_t outputs) {
  return (outputs - 1) * layer.stride + reach(layer);
}

void check(const Network& dense) {
  const std::vector<Layer>& layers = dense.layers();
  std::size_t field = 1;
  for (std::size_t i = layers.size(); i--;) field = needed(layers[i], field);
  const auto in_bytes = [](const Layer& l) { return l.step > 0 && l.size <= int{kWindow}; };
  const Input& input = dense.input();
  if (input.size != kWindow || field != kWindow || input.root ||
      input.planes != std::vector{Plane::red, Plane::green, Plane::blue} || layers[0].inputs != 3 ||
      layers[0].step != kInputStep || layers[0].zero_point != 0 ||
      layers.back().activation != Activation::none ||
      !std::all_of(layers.begin(), layers.end(), in_bytes)) {
    throw std::invalid_argument(
        "the search network must read 25 x 25 RGB pixels at 7 bits, work in 8 bits throughout, "
        "and end without an activation");
  }
}

std::vector<std::int32_t> multiples(std::size_t count, std::size_t step) {
  std::vector<std::int32_t> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = i * step;
  return values;
}

}  // namespace

DenseRows::DenseRows(const Network& network) : network_(network.dense(kStep)) {
  check(network_);
  const Network::Plan& plan = network_.plan();
  const std::size_t last = plan.layers.size();
  stages_.resize(last + 1);
  std::size_t width = kMostColumns;
  for (std::size_t i = last + 1; i--;) {
    Stage& stage = stages_[i];
    const std::size_t depth = i ? plan.steps[i - 1].depth : 3;
    stage.pixel_bytes = i == last ? depth * sizeof(float) : depth;
    stage.ring_rows = i == last ? 1 : reach(plan.layers[i]);
    if (i < last) {
      stage.read = multiples(width, plan.layers[i].stride * depth);
      width = needed(plan.layers[i], width);
    }
    stage.written = multiples(width, depth);
    stage.row_bytes = nn::round_up(width * stage.pixel_bytes + 4, 64);
    stage.values.reserve(stage.ring_rows * stage.row_bytes / sizeof(float));
    if (i == 0 || i == last) continue;
    for (const nn::Tap& tap : plan.steps[i].filters.taps) {
      stage.tap_rows.push_back(tap.y * plan.layers[i].dilation);
      stage.tap_columns.push_back(tap.x * plan.layers[i].dilation * depth + tap.channel);
    }
  }
  pack_first_layer();
  for (const Stage& stage : stages_) taps_.resize(std::max(taps_.size(), stage.tap_rows.size()));
}

// The plan's taps are four pixels of one plane. Four bytes of a packed row waste fewer lanes.
void DenseRows::pack_first_layer() {
  const nn::Filters& planar = network_.plan().steps[0].filters;
  const std::size_t size = network_.layers()[0].size, per_row = (3 * size + 3) / 4;
  for (std::size_t k = 0; k < size * per_row; ++k) {
    stages_[0].tap_rows.push_back(k / per_row);
    stages_[0].tap_columns.push_back(k % per_row * 4);
  }
  first_weights_.reserve(size * per_row * planar.stride);
  const auto* from = reinterpret_cast<const std::uint8_t*>(planar.weights.data());
  for (const nn::Tap& tap : planar.taps) {
    for (std::size_t x = tap.x; x < std::min<std::size_t>(tap.x + 4, size); ++x) {
      const std::size_t byte = 3 * x + tap.channel, k = tap.y * per_row + byte / 4;
      for (std::size_t n = 0; n < planar.count; ++n) {
        first_weights_.bytes()[4 * (k * planar.stride + n) + byte % 4] = from[4 * n + x - tap.x];
      }
    }
    from += 4 * planar.stride;
  }
}

void DenseRows::start(const Image& picture, std::size_t column, std::size_t row,
                      std::size_t columns) {
  picture_ = picture, x_ = column * kStep, y_ = row * kStep;
  for (std::size_t i = stages_.size(); i--;) {
    stages_[i].width = columns, stages_[i].rows_done = 0;
    if (i) columns = needed(network_.layers()[i - 1], columns);
  }
}

void DenseRows::read_pixels(std::size_t row, std::uint8_t* out) const {
  const std::size_t y = std::clamp(y_ + row, kMargin, kMargin + picture_.height - 1) - kMargin;
  const std::size_t width = stages_[0].width, before = x_ < kMargin ? kMargin - x_ : 0;
  const std::size_t x = x_ + before - kMargin, end = std::min(width, before + picture_.width - x);
  const auto* pixels = static_cast<const std::uint8_t*>(picture_.channels[0].data);
  detection_kernels().halve(pixels + 3 * (y * picture_.width + x), 3 * (end - before),
                            out + 3 * before);
  // The next rows arrive while this one is multiplied.
  if (y + kStep < picture_.height) {
    const std::uint8_t* ahead = pixels + 3 * ((y + kStep) * picture_.width + x);
    for (std::size_t i = 0; i < 3 * (end - before); i += 64) __builtin_prefetch(ahead + i, 0, 2);
  }
  for (std::size_t i = 3 * before; i--;) out[i] = out[i + 3];
  for (std::size_t i = 3 * end; i < 3 * width; ++i) out[i] = out[i - 3];
}

void DenseRows::add_row(std::size_t index) {
  Stage& out = stages_[index];
  const std::size_t row = out.rows_done++;
  std::uint8_t* const place = out.values.bytes() + row % out.ring_rows * out.row_bytes;
  if (index == 0) return read_pixels(row, place);

  Stage& in = stages_[index - 1];
  const Layer& layer = network_.plan().layers[index - 1];
  const nn::Step& step = network_.plan().steps[index - 1];
  while (in.rows_done < needed(layer, row + 1)) add_row(index - 1);
  const std::int32_t top = row * layer.stride % in.ring_rows, ring = in.ring_rows;
  const std::int32_t row_bytes = in.row_bytes;
  const auto start_of = [=](std::int32_t y) {
    return (top + y - (top + y < ring ? 0 : ring)) * row_bytes;
  };
  const bool hidden = index + 1 < stages_.size();
  if (hidden && index > 1 && layer.stride == 1) {
    for (int y = 0; y < layer.size; ++y) taps_[y] = start_of(y * layer.dilation);
    if (detection_kernels().slide({in.values.bytes(), taps_.data(), std::size_t(layer.size),
                                   std::size_t(layer.dilation), std::size_t(layer.inputs),
                                   out.width, step.filters.weights.data(), step.scale.data(),
                                   step.bias.data(), step.depth, place})) {
      return;
    }
  }
  const std::size_t taps = in.tap_rows.size();
  for (std::size_t k = 0; k < taps; ++k) taps_[k] = start_of(in.tap_rows[k]) + in.tap_columns[k];
  product_kernels().bytes({.a = in.values.data(),
                           .rows = {in.read.data(), out.width},
                           .taps = {taps_.data(), taps},
                           .b = (index == 1 ? first_weights_ : step.filters.weights).data(),
                           .b_stride = step.filters.stride,
                           .columns = step.filters.count,
                           .out = place,
                           .out_rows = out.written.data(),
                           .bias = step.bias.data(),
                           .scale = step.scale.data(),
                           .byte_output = hidden});
}

Maps DenseRows::next() {
  add_row(stages_.size() - 1);
  const Stage& last = stages_.back();
  return {last.values.data(), 1, last.width, network_.plan().steps.back().channels,
          last.pixel_bytes / sizeof(float)};
}

}  // namespace huelex::detection
