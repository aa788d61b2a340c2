#include "context/analysis.hpp"

#include <cmath>
#include <cstring>
#include <stdexcept>

#include "color/reader.hpp"
#include "context/embedded.hpp"

namespace huelex {
namespace {

// A node whose colour has moved further than this no longer favours its earlier label.
constexpr int kSameSurface = 30;

// The logarithm of a gain that has faded to this changes no level.
constexpr float kFaded = 1e-3f;

struct Shape {
  std::size_t side, channels;
};

const Network& checked(const Network& network, std::initializer_list<Shape> outputs,
                       const char* problem) {
  const auto is = [](const Port& port, Shape shape) {
    return port.height == shape.side && port.width == shape.side && port.channels == shape.channels;
  };
  if (!std::ranges::equal(network.input_ports(), std::array{Shape{kSide, kFeatures}}, is) ||
      !std::ranges::equal(network.output_ports(), outputs, is)) {
    throw std::invalid_argument(problem);
  }
  return network;
}

// Where sample n of 2 kSide lies, on a side of `size` pixels.
std::ptrdiff_t sample_place(std::size_t n, std::size_t size) {
  return (2 * n + 1) * size / (4 * kSide);
}

// A new frame is seldom in the cache, and the reads of its samples would wait for it one by one.
void prefetch_samples(const Image& image) {
  for (int c = 0; c < (image.encoding == Encoding::yuv ? 3 : 1); ++c) {
    const Channel& channel = image.channels[c];
    const int across = c ? image.chroma_shift_x : 0, down = c ? image.chroma_shift_y : 0;
    std::ptrdiff_t offsets[2 * kSide];
    std::size_t lines = 0;
    for (std::size_t n = 0; n < 2 * kSide; ++n) {
      offsets[lines] = (sample_place(n, image.width) >> across) * channel.pixel_stride;
      lines += n == 0 || std::abs(offsets[lines] - offsets[lines - 1]) > 48;
    }
    for (std::size_t n = 0; n < 2 * kSide; ++n) {
      const char* const row = static_cast<const char*>(channel.data) +
                              (sample_place(n, image.height) >> down) * channel.row_stride;
      for (std::size_t k = 0; k < lines; ++k) {
        __builtin_prefetch(row + offsets[k]);
        asm volatile("");  // or GCC drops the loop, as one that has no effect
      }
    }
  }
}

void follow(float& value, float now, float rate) { value = (1 - rate) * value + rate * now; }

}  // namespace

// Never destroyed: a daemon thread may be using it as the process exits.
const Archive& context_networks() {
  static const Archive& archive = *new Archive(Archive::from_bytes(embedded::context()));
  return archive;
}

void read_samples(const Image& image, const PreparedLight& light, int which, NodeColors& samples) {
  Points points;
  points.count = kBlock;
  for (std::size_t i = 0; i < kBlock; ++i)
    points.x[i] = sample_place(2 * (i % kSide) + which % 2, image.width);
  for (std::size_t block = 0; block < kNodeBlocks; ++block) {
    for (std::size_t i = 0; i < kBlock; i += kSide) {
      std::fill_n(points.y + i, kSide,
                  sample_place(2 * ((block * kBlock + i) / kSide) + which / 2, image.height));
    }
    read_points(image, points, samples.blocks[block]);
    light.apply(samples.blocks[block], kBlock);
  }
}

std::array<int, kNodes> color_distances(const NodeColors& first, const NodeColors& second) {
  std::array<int, kNodes> distances;
  for (std::size_t block = 0; block < kNodeBlocks; ++block) {
    for (std::size_t i = 0; i < kBlock; ++i) {
      const std::int32_t a = first.blocks[block].at[i], b = second.blocks[block].at[i];
      const auto gap = [&](int shift) { return std::abs((a >> shift & 255) - (b >> shift & 255)); };
      const int sum = (gap(0) + gap(8) + gap(16)) & ~((a | b) >> 31);
      distances[block * kBlock + i] = sum | ((a ^ b) >> 31 & 3 * 255);
    }
  }
  return distances;
}

Analysis::Analysis()
    : Analysis(context_networks().get<Network>("network"),
               context_networks().get<Network>("light")) {}

Analysis::Analysis(const Network& context, const Network& light)
    : runner_(checked(context,
                      {{kCellSide, 2 * Correction::kCount}, {kSide, kPoolingChannels}, {1, 4}},
                      "this is not a context network")),
      light_runner_(checked(light, {{1, 4}}, "this is not a light network")) {
  const Extent extent{kSide, kSide};
  runner_.reserve({&extent, 1});
  light_runner_.reserve({&extent, 1});
}

void Analysis::reserve(std::size_t terms) {
  if (scratch_.size() < 2 * terms) scratch_.resize(2 * terms);
}

CastEstimate Analysis::estimate_cast() {
  NodeColors colors;
  node_kernels().read(samples_, colors, features_);
  const Feed feed = Values{features_[0], kSide, kSide, kFeatures};
  return CastEstimate(light_runner_.run({&feed, 1})[0].data);
}

void Analysis::follow_cast(float rate) {
  const WhitePatch white(samples_);
  Light light = white.is_tinted() ? undoing_strong_part(estimate_cast(), white) : Light{};
  for (int c = 0; c < 3; ++c) {
    follow(log_gains_[c], std::log(light.gains[c]), rate);
    light.gains[c] = std::abs(log_gains_[c]) < kFaded ? 1 : std::exp(log_gains_[c]);
  }
  balance_ = PreparedLight(light);
}

// The network sees balanced colours. Pixels are compared with the nodes' own, which spares
// balancing each pixel.
void Analysis::read_nodes() {
  if (!balance_.changes()) {
    node_kernels().read(samples_, colors_, features_);
    balanced_ = colors_;
    return;
  }
  NodeColors samples[4]{samples_[0], samples_[1], samples_[2], samples_[3]};
  for (NodeColors& colors : samples) {
    for (Words& words : colors.blocks) balance_.apply(words, kBlock);
  }
  node_kernels().read(samples, balanced_, features_);
  colors_ = balanced_;
  for (int which = 3; which >= 0; --which) {
    for (std::size_t block = 0; block < kNodeBlocks; ++block) {
      for (std::size_t i = 0; i < kBlock; ++i) {
        const std::uint32_t own = samples_[which].blocks[block].at[i];
        std::uint32_t& color = colors_.blocks[block].at[i];
        color = samples[which].blocks[block].at[i] == balanced_.blocks[block].at[i] ? own : color;
      }
    }
  }
}

void Analysis::look(const Image& image, const PreparedLight& light, float rate) {
  prefetch_samples(image);
  for (int which = 0; which < 4; ++which) read_samples(image, light, which, samples_[which]);
  const NodeColors before = colors_;
  follow_cast(rate);
  read_nodes();
  if (rate < 1 && !is_graphic()) {
    const auto moved = color_distances(before, colors_);
    for (std::size_t i = 0; i < kNodes; ++i) {
      pooling_.earlier.at[i] = moved[i] <= kSameSurface ? pooling_.label.at[i] : -1;
    }
  } else {
    std::fill_n(pooling_.earlier.at, kNodes, -1);
  }

  const Feed feed = Values{features_[0], kSide, kSide, kFeatures};
  const std::span<const Maps> outputs = runner_.run({&feed, 1});
  const Maps cells = outputs[0], nodes = outputs[1];
  for (std::size_t i = 0; i < kCells; ++i) {
    for (std::size_t c = 0; c < std::size(cells_); ++c) {
      follow(cells_[c][i], cells.data[i * cells.pixel_stride + c], rate);
    }
  }
  node_kernels().to_maps(nodes.data, nodes.pixel_stride, pooling_.outputs);
  // The picture's first three values serve training alone. The last is the logit of a graphic.
  follow(graphic_, outputs[2].data[3], rate);
}

void Analysis::name_nodes(const PreparedLexicon& lexicon) {
  const NodeKernels& kernels = node_kernels();
  kernels.interpolate(cells_, nodes_, quads_);
  for (std::size_t block = 0; block < kNodeBlocks; ++block) {
    constexpr std::uint32_t kIndices = 128;
    Words corrected;
    for (std::uint32_t i = 0; i < kBlock; ++i) {
      corrected.at[i] = balanced_.blocks[block].at[i] | i % kIndices << 24;
    }
    for (std::size_t i = 0; i < kBlock; i += kIndices) {
      kernels.correct(nodes_ + block * kBlock + i, corrected.at + i, kIndices, corrected.at + i);
    }
    to_coordinates(corrected, kBlock, lexicon.space, pooling_.coordinates[block]);
  }
  reserve(lexicon.terms.size());
  kernels.pool(lexicon.ellipsoids(), pooling_, scratch_.data());

  const auto mean = [](int a, int b) { return (a + b + 1) / 2; };
  for (std::size_t row = 0; row < kSide; ++row) {
    const std::size_t first = row * kSide;
    const std::uint32_t* const words = colors_.blocks[first / kBlock].at + first % kBlock;
    std::uint8_t planes[Offers::kPlanes][kSide];
    for (std::size_t x = 0, i = first; x < kSide; ++x, ++i) {
      const int r = words[x] & 255, g = words[x] >> 8 & 255, b = words[x] >> 16 & 255;
      const int shift = static_cast<int>(pooling_.shift.at[i] + 64.5f) - 64;
      planes[Offers::kY][x] = std::max(mean(mean(mean(r, b), g), 0) + shift, 0) - 128;
      planes[Offers::kU][x] = mean(b, 255 - g) - 128;
      planes[Offers::kV][x] = mean(r, 255 - g) - 128;
      planes[Offers::kReach][x] = static_cast<int>(pooling_.reach.at[i] + 0.5f);
      planes[Offers::kLabel][x] = static_cast<int>(pooling_.label.at[i]);
    }
    for (std::size_t plane = 0; plane < Offers::kPlanes; ++plane) {
      std::uint8_t* const to = offers_.at[row + 1][plane];
      std::copy_n(planes[plane], kSide, to + 1);
      to[0] = to[1], to[kSide + 1] = to[kSide];
    }
  }
  std::memcpy(offers_.at[0], offers_.at[1], sizeof offers_.at[0]);
  std::memcpy(offers_.at[kSide + 1], offers_.at[kSide], sizeof offers_.at[0]);
}

}  // namespace huelex
