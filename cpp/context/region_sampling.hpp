// Reading the samples of a box, a mask and the scene. The cost does not grow with a box's size.
#pragma once

#include "context/light.hpp"
#include "context/region_kernels.hpp"
#include "huelex/image.hpp"

namespace huelex {

// Pixels spread evenly over a mask, or all those of a small one.
struct MaskSamples {
  static constexpr std::size_t kMaxCount = 8 * kBlock;
  std::size_t count;
  std::size_t places[kMaxCount];
  Words words[kMaxCount / kBlock];
};

// These set `words` and `inside`, or return false if the region has no pixel.
bool sample_box(const Image& image, const PreparedLight& light, const Box& box,
                RegionSamples& samples);
bool sample_mask(const Image& image, const PreparedLight& light, const std::uint8_t* mask,
                 RegionSamples& samples, MaskSamples& spread);

// Two estimates of the scene's light: the mean of each channel, and its Minkowski mean of order 4.
struct SceneLight {
  Opponent mean, bright;
};
SceneLight measure_scene(const Image& image, const PreparedLight& light);

}  // namespace huelex
