// Convolutional networks: a checked graph with packed weights, and the runner that executes it.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "huelex/graph.hpp"
#include "huelex/image.hpp"

namespace huelex {

namespace nn {
struct Plan;
class Executor;
}  // namespace nn

// With this scale and a zero point of 0, an input of plain RGB is each byte halved and rounded
// down, which is the fastest way into an int8 network.
inline constexpr float kHalvedByteScale = 2.004f / 255;

struct Extent {
  std::size_t height = 0, width = 0;

  bool operator==(const Extent&) const = default;
};

// An input or output of a network. Height and width are those at the inputs' declared size, or 0
// if an input declares none.
struct Port {
  std::string name;
  std::size_t height, width, channels;
};

// The caller's floats for a "tensor" input: [height][width][channels], without gaps.
struct Values {
  const float* data;
  std::size_t height, width, channels;
};

// What one input reads. An image is taken at its own size.
using Feed = std::variant<Image, Values>;

// Immutable, cheap to copy and safe to share between threads.
class Network {
 public:
  // Throws std::invalid_argument, naming the node, if the graph does not fit together.
  explicit Network(Graph graph);

  const Graph& graph() const noexcept;
  const std::vector<Port>& input_ports() const noexcept;
  const std::vector<Port>& output_ports() const noexcept;

  // The size of each output for inputs of these sizes. Throws std::invalid_argument, naming the
  // node, if they are too small, too large or do not match each other.
  std::vector<Extent> output_extents(std::span<const Extent> inputs) const;

  // Runs a batch. `feeds` holds one feed for each input of the first item, then those of the next;
  // all items have the same sizes. outputs[i] receives [item][height][width][channels].
  // Threads share out the items, or the rows of a single item.
  void run(std::span<const Feed> feeds, std::span<float* const> outputs, int threads = 0) const;

  // The number of values in the first output, at the declared size.
  std::size_t outputs() const noexcept;

  // For one image input of a declared size: resizes each crop and writes its outputs() values.
  // Threads are used as in `run`.
  void score(std::span<const Image> crops, float* out, int threads = 0) const;

  // The same weights with other strides and dilations, so that Runner::scan scores a window every
  // `step` pixels. Throws std::invalid_argument if windows cannot share their work: the network
  // must be a chain of unpadded, unpooled convolutions on an image without per-crop normalisation.
  Network dense(int step) const;

 private:
  friend struct nn::Plan;
  std::shared_ptr<const nn::Plan> plan_;
};

// An output. It lives in the runner, until the runner's next call.
struct Maps {
  const float* data;
  std::size_t height, width, channels;
  std::size_t pixel_stride;  // in floats; rows follow each other without a gap

  const float* at(std::size_t y, std::size_t x) const noexcept {
    return data + (y * width + x) * pixel_stride;
  }
};

// The working memory for running a network. It serves one caller at a time. Results do not depend
// on `threads`, which share out the rows of each node; 0 is the default number.
class Runner {
 public:
  explicit Runner(Network network);
  Runner(Runner&&) noexcept;
  Runner& operator=(Runner&&) noexcept;
  ~Runner();

  // After one of these, the call that it names allocates nothing for inputs that are no larger.
  void reserve(std::span<const Extent> inputs, int threads = 1);  // for `run`
  void reserve_score(std::size_t width, std::size_t height);
  void reserve_scan(std::size_t width, std::size_t height, int threads = 1);
  void reserve_bands(std::size_t width);

  // One feed for each input; gives one Maps for each output. Throws as Network::output_extents.
  std::span<const Maps> run(std::span<const Feed> feeds, int threads = 1);

  // The rest is for networks with one input, an image, and gives their first output.

  // Cuts `box` from the image at the declared size, as Resizer does, and runs the network on it.
  Maps score(const Image& image, Box box);

  // Runs the network over the image at its own size. After Network::dense(step), position (y, x)
  // holds the score of the window whose corner is (y step, x step). An image smaller than the
  // window gives maps without pixels.
  Maps scan(const Image& image, int threads = 1);

  // `scan` a few rows at a time, in memory that does not grow with the height, for what
  // Network::dense makes of a network on plain RGB. No row is computed twice. It covers
  // `width` x `height` pixels from (x, y), which may reach outside the image: there the border is
  // repeated. The pixels must stay valid until the last band.
  void start_bands(const Image& image, std::ptrdiff_t x, std::ptrdiff_t y, std::size_t width,
                   std::size_t height);
  // The next rows of the output; none after the last.
  Maps next_band();

  // The bytes of working memory that it holds.
  std::size_t memory() const noexcept;

 private:
  Network network_;
  std::unique_ptr<nn::Executor> executor_;
};

}  // namespace huelex
