// Forward and backward passes for training. The loss and the optimiser are the caller's.
#pragma once

#include <cstddef>
#include <vector>

#include "nn/window.hpp"
#include "runtime/buffer.hpp"

namespace huelex::nn {

// Where a convolution's values lie in the vector of parameters: weights [tap][columns], then
// bias [columns], then gain [columns]. Columns past the layer's outputs stay zero.
struct Block {
  std::size_t start, taps, columns;

  std::size_t bias() const noexcept { return start + taps * columns; }
  std::size_t gain() const noexcept { return bias() + columns; }
};

// The layout of one crop for a Trainer: planes of floats, with the border that the first layer
// pads. The network must have one input, a float32 image of a declared size.
Tensor training_input(const Network& network);

// Resizes each crop and writes one such tensor.
void encode_crops(const Network& network, std::span<const Image> crops, float* out, int threads);

// Trains a chain of global averages and linear, softsign or ReLU convolutions on an image. A ReLU
// layer may pool; it normalises its pooled sums over the batch, and then applies its gain and
// bias.
//
// A batch is cut into groups of kGroup crops. A group goes through all layers on one thread, and
// is its own batch for normalisation, so results do not depend on the number of threads.
class Trainer {
 public:
  static constexpr std::size_t kGroup = 16;

  // `network` gives the shapes.
  explicit Trainer(Network network);
  ~Trainer();

  const Network& network() const noexcept { return network_; }
  const std::vector<Block>& blocks() const noexcept { return blocks_; }  // one for each layer
  std::size_t parameter_count() const noexcept { return parameter_count_; }
  const Tensor& input() const noexcept { return tensors_[0]; }
  std::size_t batch() const noexcept { return batch_; }

  // `inputs` holds `count` tensors like input().
  void forward(const float* parameters, const float* inputs, std::size_t count, float* outputs,
               int threads);

  // The gradient of the parameters, from that of the last forward pass's outputs. `inputs` is
  // what that pass read.
  void backward(const float* inputs, const float* output_gradient, float* gradient, int threads);

  // The mean and variance that each normalisation saw in the last forward pass, over all groups,
  // at the places of its bias and gain.
  void statistics(float* out) const;

 private:
  struct Group;
  struct Layer {
    bool average = true;
    Window window;
    std::size_t inputs = 0, outputs = 0;
    Activation activation = Activation::none;
    Indirection pixels;
    OffsetList taps;
  };

  static std::vector<Layer> layers_of(const Network& network);
  bool normalizes(std::size_t layer) const noexcept;
  Epilogue epilogue(Group& group, std::size_t layer) const;
  void forward_layer(Group& group, std::size_t layer) const;
  void backward_layer(Group& group, std::size_t layer) const;
  void transpose_weights();
  double group_ns() const noexcept;

  Network network_;
  std::vector<Block> blocks_;
  std::vector<Tensor> tensors_;  // layer i reads tensor i
  std::vector<Layer> layers_;
  // 0, columns, 2 columns, ... for each layer, and 0, 1, 2, ...
  std::vector<std::vector<std::int32_t>> packed_rows_;
  std::vector<std::int32_t> counting_;
  Buffer parameters_;
  std::vector<Buffer> transposed_;
  std::vector<Group> groups_;
  std::size_t parameter_count_ = 0, batch_ = 0;
};

}  // namespace huelex::nn
