// The kernels that work on a picture's 32 x 32 nodes. context.cpp describes the method.
#pragma once

#include "naming/kernels.hpp"

namespace huelex {

inline constexpr std::size_t kSide = 32, kNodes = kSide * kSide, kNodeBlocks = kNodes / kBlock;
// The channels of the network's input, and of its output for each node.
inline constexpr std::size_t kFeatures = 12, kEmbedding = 4, kPoolingChannels = kEmbedding + 6;

// An sRGB pixel for each node, row after row.
struct NodeColors {
  Words blocks[kNodeBlocks];

  std::uint32_t operator[](std::size_t node) const {
    return blocks[node / kBlock].at[node % kBlock];
  }
};

// A value for each node, row after row.
struct alignas(64) NodeMap {
  float at[kNodes];
  float padding[kSide + 16];  // or one node of every map would fall in the same set of the cache
};

// With y = (R + 2 G + B) / 4, a pixel's corrected opponent colour is
//   y' = gain y + lift,   u' = (blue B - green G) / 2 + u_offset,   v' likewise with red R.
struct alignas(32) Correction {
  enum { kGain, kGreen, kBlue, kRed, kLift, kUOffset, kVOffset, kCount };
  float at[8];
};

// The network corrects cells of 2 x 2 nodes: once for the nodes, and once for the details.
inline constexpr std::size_t kCellSide = kSide / 2, kCells = kCellSide * kCellSide;
using CellOutputs = float[2 * Correction::kCount][kCells];

struct Pooling {
  Planes coordinates[kNodeBlocks];  // of the nodes' corrected colours, in the lexicon's space
  NodeMap outputs[kPoolingChannels];
  NodeMap earlier;  // a label that the node is inclined to keep, or -1
  // The results.
  NodeMap label, reach, shift;
};

struct Brightest {
  float levels[3];  // of each channel, among the samples that have none clipped
  float clipped;    // the share of the others
};

struct NodeKernels {
  Brightest (*brightest)(const NodeColors (&samples)[4]);
  // From the four samples of each node, its colour and the network's input.
  void (*read)(const NodeColors (&samples)[4], NodeColors& colors, float (*features)[kFeatures]);
  // From the network's outputs, the corrections of the nodes, and those of the (kSide + 1)^2 quads
  // between and around them.
  void (*interpolate)(const CellOutputs&, Correction* nodes, Correction* quads);
  // Applies to each word the correction whose index its bits 24 to 30 hold. Keeps kNoColor, and
  // works on whole vectors.
  void (*correct)(const Correction* corrections, const std::uint32_t* words, std::size_t count,
                  std::uint32_t* corrected);
  // The network's kPoolingChannels outputs for each node, as a map for each.
  void (*to_maps)(const float* outputs, std::size_t stride, NodeMap* maps);
  // `scratch` has two maps for each term.
  void (*pool)(Ellipsoids, Pooling&, NodeMap* scratch);
};
HUELEX_DECLARE_KERNELS(NodeKernels, node_kernels)

}  // namespace huelex
