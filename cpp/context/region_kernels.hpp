// Kernels on the samples of one region. regions.cpp explains how they fit together.
#pragma once

#include "color/kernels.hpp"

namespace huelex {

// A square grid of samples covers a box and a margin around it. The network's maps have one pixel
// for each cell of the grid, and the margin is one cell wide.
struct RegionGrid {
  static constexpr std::size_t kSide = 32, kCellSide = 4, kBoxSide = kSide - 2 * kCellSide;
  static constexpr std::size_t kSamples = kSide * kSide, kBoxSamples = kBoxSide * kBoxSide;
  static constexpr std::size_t kCellSamples = kCellSide * kCellSide;
  static constexpr std::size_t kCells = kSamples / kCellSamples;
  static constexpr std::size_t kBoxCells = kBoxSamples / kCellSamples;

  // The grid is sheared by one sample over the box, so that stripes cannot hide between its lines.
  static constexpr int kSteps = 2 * kBoxSamples;
  struct Place {
    std::uint8_t row, column;
  };
  // The samples go cell by cell, the box's cells first, and within a cell by squares of 2 x 2.
  Place places[kSamples];
  // From the box's corner, in kSteps parts of its side.
  std::int32_t down[kSamples], across[kSamples];
  std::uint16_t indices[kSide][kSide];

  constexpr RegionGrid() : places{}, down{}, across{}, indices{} {
    constexpr std::size_t kAcross = kSide / kCellSide;
    std::size_t next_inside = 0, next_outside = kBoxSamples;
    for (std::size_t cell = 0; cell < kCells; ++cell) {
      const std::size_t y = cell / kAcross, x = cell % kAcross;
      const bool margin = y % (kAcross - 1) == 0 || x % (kAcross - 1) == 0;
      for (std::size_t k = 0; k < kCellSamples; ++k) {
        const std::uint8_t row = kCellSide * y + k / 8 * 2 + k / 2 % 2;
        const std::uint8_t column = kCellSide * x + k / 4 % 2 * 2 + k % 2;
        const std::size_t n = indices[row][column] = margin ? next_outside++ : next_inside++;
        const int side = kBoxSide, i = row - int{kCellSide}, j = column - int{kCellSide};
        places[n] = {row, column};
        down[n] = 2 * (side * i + j) + 1, across[n] = 2 * (side * j + i) + 1;
      }
    }
  }
};
inline constexpr RegionGrid kRegionGrid;

// Luma and the colour differences B - Y and R - Y of sRGB from 0 to 1, as in BT.601.
struct Opponent {
  float y, u, v;
};
inline constexpr float kLumaRed = 0.299f, kLumaGreen = 0.587f, kLumaBlue = 0.114f;
// The networks see colour differences compressed to 2 x / (chroma + kChromaKnee).
inline constexpr float kChromaKnee = 0.25f;

struct alignas(64) RegionSamples {
  Words words[RegionGrid::kSamples / kBlock];
  float inside[RegionGrid::kSamples];  // 1 in the box or the mask, otherwise 0
  float y[RegionGrid::kSamples], u[RegionGrid::kSamples], v[RegionGrid::kSamples];
  // Luma from -1 to 1, then the compressed u, v and chroma.
  float compressed[4][RegionGrid::kSamples];
};

// A weight for each sample of the box.
struct alignas(64) SampleWeights {
  float at[RegionGrid::kBoxSamples];
};

// The colour about which weighted samples gather.
struct Mode {
  Opponent color;
  float variance;   // of the samples near it
  float agreement;  // near 1 if all the weight lies at the colour
};

struct RegionKernels {
  // The functions of a sample's colour, for each of which a cell has two coefficients.
  static constexpr std::size_t kBasis = 7;

  // The pixels at a block of RegionGrid's steps, along a box's side of `length` from `start`. They
  // are held to a picture's side of `size`.
  void (*place)(const std::int32_t* steps, std::int64_t start, std::int64_t length,
                std::int64_t size, std::int64_t* pixels);
  // Fills in the planes from `words`, and writes the network's input: 16 x 16 pixels, each of
  // which holds luma, u, v and `inside` for 2 x 2 samples. A sample without a colour is white,
  // and not inside.
  void (*encode)(RegionSamples&, float* input);
  // From the coefficients of each cell of the box: where to look, which sums to 1, and the
  // probability of being the object's own surface. At least one sample is inside.
  void (*weigh)(const RegionSamples&, const float* const* coefficients, SampleWeights& attention,
                SampleWeights& surface);
  // Also gives the weights, summing to 1, of which the mode's colour is the mean.
  Mode (*find_mode)(const RegionSamples&, const SampleWeights&, SampleWeights& near);
  // Zeroes the weights of the samples that could be this colour in other light. Returns the sum
  // of the rest.
  float (*remove)(const RegionSamples&, Opponent, SampleWeights&);
  // Shares the weights out among 1 to 3 colours, each sample going to the one most like it.
  void (*share_out)(const RegionSamples&, const SampleWeights&, const Opponent* colors,
                    std::size_t count, float* shares);

  std::size_t (*count_set)(const std::uint8_t* mask, std::size_t size);
  // Replaces each rising rank among the set bytes by the position of that byte.
  void (*locate)(const std::uint8_t* mask, std::size_t size, std::size_t* ranks, std::size_t count);
};
HUELEX_DECLARE_KERNELS(RegionKernels, region_kernels)

}  // namespace huelex
