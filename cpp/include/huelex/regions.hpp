// The colour of an object. These work on 8-bit sRGB, and allocate nothing.
#pragma once

#include <cstdint>
#include <span>

#include "huelex/lexicon.hpp"

namespace huelex {

struct Region {
  // kUnlabeled where there is none, as in an empty region.
  std::uint8_t term = kUnlabeled, runner_up = kUnlabeled;
  // The term's part of the vote, from 0 to 1.
  float confidence = 0;
};

// One region for each box, clipped to the picture. Unless null, `shares` receives lexicon.size()
// floats a region: the share of each term among evenly spread samples of it.
void describe(const Lexicon& lexicon, const Image& image, std::span<const Box> boxes,
              Region* regions, float* shares = nullptr, int threads = 0);

// The same for masks, each a byte a pixel, row after row, that is zero outside the object.
void describe(const Lexicon& lexicon, const Image& image,
              std::span<const std::uint8_t* const> masks, Region* regions, float* shares = nullptr,
              int threads = 0);

}  // namespace huelex
