// Sliding-window evaluation of a chain of unpadded convolutions.
//
// Network::dense turns strides into dilations, so that overlapping windows share their work (Li,
// Zhao and Wang, 2014). The executor then runs the chain over a band of rows at a time, with line
// buffers: after each band, the rows that the next one also needs move to the top of each tensor.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "nn/executor.hpp"
#include "nn/operators/convolution.hpp"
#include "nn/operators/image.hpp"

namespace huelex {
namespace nn {
namespace {

// Few enough that a band stays in the second-level cache, and whole rows of Winograd's tiles at a
// dilation of 1 or 2.
constexpr std::size_t kBandRows = 8;

// A conversion has a window of one pixel.
Window window_of(const Step& step) {
  const auto* convolution = dynamic_cast<const Convolution*>(step.op.get());
  return convolution ? convolution->window() : Window{};
}

// The image input, if windows over it can share their work.
const ImageInput* sliding_input(const Plan& plan) {
  const auto* image = dynamic_cast<const ImageInput*>(plan.steps[0].op.get());
  const auto is_convolution = [](const Node& node) { return node.op == "convolution"; };
  if (!image || image->encoding.exposure || image->encoding.contrast ||
      plan.input_ports.size() != 1 || plan.outputs.size() != 1 ||
      !std::all_of(plan.graph.nodes.begin(), plan.graph.nodes.end(), is_convolution)) {
    return nullptr;
  }
  for (const Step& step : plan.steps) {
    if (step.border.any() || window_of(step).pool) return nullptr;
  }
  return image;
}

}  // namespace

std::size_t Executor::band_input_rows(std::size_t rows) const {
  const ImageInput* image = sliding_input(plan_);
  require(image && image->encoding.is_plain_rgb(),
          "bands need a chain of unpadded, unpooled convolutions on plain RGB");
  for (std::size_t i = plan_.steps.size(); i-- > 1;) {
    const Window window = window_of(plan_.steps[i]);
    rows = (rows - 1) * window.stride + window.reach(window.rows);
    require(rows <= kMaxDeclaredSide, "the strides are too long for bands");
  }
  return rows;
}

void Executor::reserve_bands(std::size_t width) {
  const Extent extent{band_input_rows(kBandRows), width};
  arrange({&extent, 1}, 1, true);
}

void Executor::start_bands(const Image& image, std::ptrdiff_t x, std::ptrdiff_t y, Extent extent) {
  constexpr std::ptrdiff_t kFarthest = 1 << 30;
  require(image.width > 0 && image.height > 0, "bands need an image with pixels");
  require(std::min(x, y) > -kFarthest && std::max(x, y) < kFarthest && extent.height < kFarthest,
          "the area of the bands is out of range");
  reserve_bands(extent.width);
  if (workers_ == 0) return;
  for (const Step& step : plan_.steps) extent = window_of(step).extent(extent);
  band_rows_left_ = extent.height, first_band_ = true;
  band_feed_ = image;
  calls_[0].x = x, calls_[0].y = y;
}

Maps Executor::next_band() {
  if (band_rows_left_ == 0) return no_maps();
  Maps maps = outputs_[0];
  maps.height = std::min(kBandRows, band_rows_left_);
  calls_[0].feed = &band_feed_;
  forward_band(calls_.size() - 1, kBandRows, maps.height);
  band_rows_left_ -= maps.height, first_band_ = false;
  return maps;
}

// Moves a step's result down the picture by `advance` rows, and completes its first `rows` rows.
void Executor::forward_band(std::size_t step, std::size_t advance, std::size_t rows) {
  Call& call = calls_[step];
  if (step > 0) {
    const Window window = window_of(plan_.steps[step]);
    forward_band(step - 1, advance * window.stride,
                 (rows - 1) * window.stride + window.reach(window.rows));
  } else if (!first_band_) {
    call.y += advance;
  }
  const Tensor& t = call.out;
  const std::size_t kept = first_band_ ? 0 : t.height - std::min(advance, t.height);
  if (kept) std::memmove(t.at(0), t.at(advance), kept * t.row * t.format.element_bytes());
  plan_.steps[step].op->forward(call, kept, rows, scratch_);
}

}  // namespace nn

Network Network::dense(int step) const {
  nn::require(step >= 1, "the step between windows must be at least 1");
  const Port& output = plan_->output_ports[0];
  nn::require(nn::sliding_input(*plan_) && output.height * output.width == 1,
              "a dense search needs unpadded, unpooled convolutions that end in one position, and "
              "no per-crop normalisation");
  Graph graph = plan_->graph;
  // The distance in pixels between the units of a layer: within one window, and in the dense map.
  std::int64_t in_window = 1, in_map = 1;
  for (const nn::Step& layer : plan_->steps) {
    const auto* convolution = dynamic_cast<const nn::Convolution*>(layer.op.get());
    if (!convolution) continue;
    const auto named = [&](const Node& node) { return node.name == layer.name; };
    Attributes& attributes =
        std::find_if(graph.nodes.begin(), graph.nodes.end(), named)->attributes;
    attributes["dilation"] = std::int64_t(convolution->window().dilation) * (in_window / in_map);
    in_window *= convolution->window().stride;
    nn::require(in_window <= 1 << 12, "the strides are too long for a dense search");
    const std::int64_t wanted = layer.name == output.name ? step : std::gcd(in_window, step);
    attributes["stride"] = wanted / in_map;
    in_map = wanted;
  }
  Network dense = *this;
  dense.plan_ = std::make_shared<nn::Plan>(std::move(graph), true);
  return dense;
}

}  // namespace huelex
