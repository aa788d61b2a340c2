// Undoing a light, block by block.
#pragma once

#include "color/kernels.hpp"
#include "huelex/light.hpp"

namespace huelex {

// Linear gains, applied to 8-bit sRGB without leaving it. Above its toe the sRGB curve is a power
// of v + kCurveOffset, so a gain is a multiplication there too.
struct Gains {
  float toe[3], curve[3];
};
inline constexpr float kCurveOffset = 0.055f * 255, kCurvePower = 2.4f;
// A channel this high may have been clipped.
inline constexpr std::uint8_t kClipped = 254;

struct LightKernels {
  void (*apply)(const Gains&, Words&, std::size_t count);
};
HUELEX_DECLARE_KERNELS(LightKernels, light_kernels)

// The light that makes this linear colour neutral, and keeps its luminance.
Light neutralizing(const std::array<double, 3>& grey);

// A checked light, ready to apply. It keeps kNoColor.
class PreparedLight {
 public:
  explicit PreparedLight(const Light& light);

  bool changes() const noexcept { return changes_; }
  void apply(Words& words, std::size_t count) const {
    if (changes_) light_kernels().apply(gains_, words, count);
  }

 private:
  Gains gains_{};
  bool changes_;
};

inline void apply_light(const Light& light, Words& words, std::size_t count) {
  PreparedLight(light).apply(words, count);
}

}  // namespace huelex
