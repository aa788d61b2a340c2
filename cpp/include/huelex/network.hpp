// Small convolutional networks: one description of layers, and the runner that executes it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "huelex/image.hpp"
#include "huelex/lexicon.hpp"

namespace huelex {

// A map made from the pixels. Each runs from about 0 to 1.
enum class Plane : std::uint8_t {
  // Planes of brightness:
  intensity,  // 0.299 R + 0.587 G + 0.114 B
  red,
  green,
  blue,
  value,      // of HSV
  lightness,  // L* / 100
  // Planes of colour alone:
  hue,  // of HSV, in turns
  saturation,
  hue_x,  // the hue as a point on the unit circle, which can be averaged; from -1 to 1
  hue_y,
  a,       // (a* + 128) / 255
  b,       // (b* + 128) / 255
  chroma,  // C* / 100
  lab_hue,
  lab_hue_x,
  lab_hue_y,
  terms,  // one plane for each term of the lexicon: the square root of its softmax share
};

// How a crop becomes the first layer's input.
struct Input {
  int size = 64;  // crops are resized to size x size
  std::vector<Plane> planes;
  bool exposure = false;  // first scale R, G and B alike, so that their mean is mid-grey
  bool contrast = false;  // give the planes of brightness, together, zero mean and unit spread
  bool root = false;      // before that, take their square root, which opens up the shadows
  std::optional<Lexicon> lexicon;
};

enum class LayerKind : std::uint8_t {
  convolution,
  gaussian_pool,  // each map on its own: `size` taps of width `sigma`, every `stride` pixels
  average,        // the mean of each map
  append_color,   // adds block means of the input planes that the first layer left unread
  strongest,      // the largest of each `size` consecutive channels
  log_softmax,    // over the channels of each pixel
};

enum class Activation : std::uint8_t {
  none,
  relu,
  softsign,  // a / (1 + |a|)
  tanh,
  sigmoid,
  compete,  // winner-take-most: 1 if |a| > gamma max |a| + (1 - gamma) theta, otherwise 0
};

struct Layer {
  LayerKind kind = LayerKind::convolution;
  Activation activation = Activation::none;
  int size = 1, stride = 1;
  float sigma = 0;

  // The rest is for convolutions. The first layer may read only the leading planes of the input.
  int inputs = 0, outputs = 0;
  int dilation = 1;
  int pad_before = 0, pad_after = 0;
  bool replicate = false;  // pad by repeating the border, not with zeros; first layer only
  bool pool = false;       // keep the largest of each 2 x 2 block, before the activation
  float gamma = 0, theta = 0;
  std::vector<float> weights;  // [row][column][input][output]
  std::vector<float> bias;     // [output]

  // A positive step makes the layer work in 8 bits: inputs become round(x / step) + zero_point,
  // held to 0..127, and each filter is rounded to -127..127. Such layers come first in a network,
  // with ReLU between them. Seven-bit inputs give the same sums on every instruction set.
  float step = 0;
  int zero_point = 0;
};

// Immutable, cheap to copy and safe to share between threads.
class Network {
 public:
  // Throws std::invalid_argument, naming the layer, if the description does not fit together.
  Network(Input input, std::vector<Layer> layers);

  const Input& input() const noexcept;
  const std::vector<Layer>& layers() const noexcept;

  // The number of values that one crop yields.
  std::size_t outputs() const noexcept;

  // Resizes each crop and writes its outputs() values.
  void score(std::span<const Image> crops, float* out, int threads = 0) const;

  // The same weights with other strides and dilations, so that Runner::scan scores a window every
  // `step` pixels. Throws std::invalid_argument if windows cannot share their work: the network
  // must be unpadded, unpooled convolutions on an input without per-crop normalisation.
  Network dense(int step) const;

  struct Plan;
  const Plan& plan() const noexcept { return *plan_; }

 private:
  std::shared_ptr<const Plan> plan_;
};

// The last layer's result. It lives in the runner, until the runner's next call.
struct Maps {
  const float* data;
  std::size_t height, width, channels;
  std::size_t pixel_stride;  // in floats; rows follow each other without a gap

  const float* at(std::size_t y, std::size_t x) const noexcept {
    return data + (y * width + x) * pixel_stride;
  }
};

// The working memory for one thread's use of a network.
class Runner {
 public:
  explicit Runner(Network network);
  Runner(Runner&&) noexcept;
  Runner& operator=(Runner&&) noexcept;
  ~Runner();

  // After these, `score` and `scan` allocate nothing for images that are no larger.
  void reserve_score(std::size_t width, std::size_t height);
  void reserve_scan(std::size_t width, std::size_t height);

  // Cuts `box` from the image, as Resizer does, and runs the network on it.
  Maps score(const Image& image, Box box);

  // Runs the layers over the image at its own size. After Network::dense(step), position (y, x)
  // holds the score of the window whose corner is (y step, x step). An image smaller than the
  // window gives maps without pixels.
  Maps scan(const Image& image);

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace huelex
