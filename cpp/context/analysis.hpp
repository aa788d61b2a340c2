// What the context network and pooling make of one picture. context.cpp describes the method.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "context/cast.hpp"
#include "context/light.hpp"
#include "context/tile_kernels.hpp"
#include "huelex/archive.hpp"
#include "naming/prepared.hpp"

namespace huelex {

// The networks that are compiled into the library: "network" for context, and "light".
const Archive& context_networks();

// A picture needs a pixel for each node.
inline bool has_context(const Image& image) {
  return image.width >= kSide && image.height >= kSide;
}

// Reads one of each node's 2 x 2 samples, which lie evenly over the picture.
void read_samples(const Image& image, const PreparedLight& light, int which, NodeColors& samples);

// For each node, the sum of the differences between the channels of its two colours.
std::array<int, kNodes> color_distances(const NodeColors& first, const NodeColors& second);

// It holds its own working memory, and allocates only for a lexicon with more terms than before.
class Analysis {
 public:
  Analysis();  // with the library's networks
  // Throws std::invalid_argument if a network lacks the inputs and outputs of the library's.
  Analysis(const Network& context, const Network& light);

  void reserve(std::size_t terms);

  // Runs the networks on a picture that has_context. With a `rate` below 1, their corrections move
  // only that far from those of the last picture, and nodes that look the same favour their labels.
  void look(const Image& image, const PreparedLight& light, float rate = 1);
  // After `look`: names the nodes, and sets `offers` and `quads`.
  void name_nodes(const PreparedLexicon& lexicon);

  bool is_graphic() const noexcept { return graphic_ > 0; }
  // After `look`: runs the light network.
  CastEstimate estimate_cast();
  // Undoes a strong cast. It comes before the corrections, and `offers` are without it.
  const PreparedLight& balance() const noexcept { return balance_; }
  const Offers& offers() const noexcept { return offers_; }
  const Correction* quads() const noexcept { return quads_; }

 private:
  void follow_cast(float rate);
  void read_nodes();

  Runner runner_, light_runner_;
  std::array<float, 3> log_gains_{};
  PreparedLight balance_{Light{}};
  NodeColors samples_[4], colors_{}, balanced_{};
  alignas(64) float features_[kNodes][kFeatures];
  alignas(64) CellOutputs cells_{};
  Correction nodes_[kNodes], quads_[(kSide + 1) * (kSide + 1)];
  Pooling pooling_{};
  std::vector<NodeMap> scratch_;
  Offers offers_{};
  float graphic_ = 0;
};

// label_in_context, with the networks and working memory of `analysis`.
void label_in_context(const Lexicon& lexicon, const Image& image, const Light& light,
                      Analysis& analysis, std::uint8_t* labels, int threads);

}  // namespace huelex
