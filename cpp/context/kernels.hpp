// Kernels that look at more than one pixel: light, context, regions and streams.
#pragma once

#include "naming/kernels.hpp"

namespace huelex {

// Linear gains, applied to 8-bit sRGB without leaving it. Above its toe the sRGB curve is a power
// of v + kCurveOffset, so a gain is a multiplication there too.
struct Gains {
  float toe[3], curve[3];
};
inline constexpr float kCurveOffset = 0.055f * 255, kCurvePower = 2.4f;

struct LightKernels {
  void (*apply)(const Gains&, Words&, std::size_t count);
  // For each of `lights` pairs of curve gains for R and B, adds to `dimmest` and `brightest` the
  // 32nd power of each pixel's least and greatest channel.
  void (*add_whiteness)(const Words&, std::size_t count, const float (*gains)[2],
                        std::size_t lights, float* dimmest, float* brightest);
};
HUELEX_DECLARE_KERNELS(LightKernels, light_kernels)

// Pixels picked from a picture every `step`, from step / 2, but never beyond its edge.
struct Grid {
  static constexpr std::size_t kSide = 64;
  // Set in a node that lies in an area of exactly one colour, as in drawings and charts.
  static constexpr std::uint32_t kFlat = 1 << 24;
  std::size_t columns, rows, step;
  Words at[kSide * kSide / kBlock];  // rows of kSide, padded with kNoColor

  std::uint32_t node(std::size_t row, std::size_t column) const {
    const std::size_t i = row * kSide + column;
    return at[i / kBlock].at[i % kBlock];
  }
};

// What the nodes of a grid pass on to the pixels around them. The first and last row and column
// are repeated, and there is room for a vector load from any node.
struct Verdicts {
  static constexpr std::size_t kStride = Grid::kSide + 32;
  alignas(64) std::uint32_t color[Grid::kSide + 2][kStride];
  std::uint32_t reach_and_label[Grid::kSide + 2][kStride];  // reach << 8 | label
};

// A value for each node.
struct alignas(64) Sheet {
  float at[Grid::kSide][Grid::kSide];
};

struct Pooling {
  Sheet coordinates[3], lab[3];
  Sheet flat, top, behind, weight, down, across, evidence, turned, before, best, winner, support;
};

struct ContextKernels {
  // From the coordinates and Lab in `Pooling`, the rest of which is scratch.
  void (*pool)(Ellipsoids, const Grid&, Pooling&, Verdicts&);
  // Gives each pixel the label of the most alike of the four nodes around it, if within reach.
  void (*spread)(const Verdicts&, std::size_t step, const Words&, Run, std::uint8_t* labels);
  // `held` is the last output, and `memory` the last colours with a count in the top byte.
  // Replaces `labels` by the steady ones, and updates both.
  void (*steady)(const Words&, std::size_t count, std::uint32_t* memory, std::uint8_t* held,
                 std::uint8_t* labels);
};
HUELEX_DECLARE_KERNELS(ContextKernels, context_kernels)

// Samples of a region, in whole blocks; those without a colour do not count.
struct Ballot {
  const Planes* coordinates;
  const Planes* lab;
  std::size_t blocks;
  // For a box, which has one block: a weight for each sample, and kRing samples
  // of the surroundings in Lab. Otherwise null.
  const float* prior;
  const Planes* ring;
  static constexpr std::size_t kRing = 32;
};

struct RegionKernels {
  // Sets, for each term, its weighted vote and the number of samples that it names.
  void (*vote)(Ellipsoids, const Ballot&, float* votes, float* counts);
  std::size_t (*count_set)(const std::uint8_t* mask, std::size_t size);
  // Replaces each rising rank among the set bytes by the position of that byte.
  void (*locate)(const std::uint8_t* mask, std::size_t size, std::size_t* ranks, std::size_t count);
};
HUELEX_DECLARE_KERNELS(RegionKernels, region_kernels)

}  // namespace huelex
