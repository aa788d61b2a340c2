// A known light, and naming under it.
// These work on 8-bit sRGB: deeper samples are rounded, and native coordinates are refused.
#pragma once

#include <array>
#include <cstdint>

#include "huelex/lexicon.hpp"

namespace huelex {

// What undoes a scene's light. The default changes nothing. Calls that take a Light throw
// std::invalid_argument unless each gain is from 1 / kMaxGain to kMaxGain.
struct Light {
  static constexpr float kMaxGain = 1000;

  std::array<float, 3> gains{1, 1, 1};  // for linear R, G and B

  bool operator==(const Light&) const = default;
};

// The light that makes the mean colour of `box` neutral, and keeps its luminance. Throws
// std::invalid_argument if the box holds no pixel, or if one of its channels is nearly black.
Light light_from_grey(const Image& image, Box box);

// A small network's estimate of the cast of a whole picture. It is the default
// light for a picture that context leaves alone.
Light estimate_light(const Image& image);

// Writes the corrected picture as packed RGB. A pixel without a colour comes out black.
void correct(const Image& image, const Light& light, std::uint8_t* rgb, int threads = 0);

// Like the methods of Lexicon, for the corrected picture.
void label(const Lexicon& lexicon, const Image& image, const Light& light, std::uint8_t* labels,
           int threads = 0);
void scores(const Lexicon& lexicon, const Image& image, const Light& light, float* out,
            int threads = 0);
void memberships(const Lexicon& lexicon, const Image& image, const Light& light, float* out,
                 int threads = 0);

}  // namespace huelex
