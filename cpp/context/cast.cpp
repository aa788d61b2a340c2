// Telling a strong cast from a coloured scene. The context network undoes only mild casts, so a
// strong one is undone before it looks, as far as two witnesses agree.
// 1. The light network estimates the cast, and the odds that it is strong.
// 2. The white patch (Land and McCann, 1971) must show the same cast: a yellow bowl has white
//    highlights, but a white bowl in yellow light has none.
// Each gives a weight that rises smoothly from 0 to 1, and the estimate is scaled by their product.
#include "context/cast.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "context/light.hpp"

namespace huelex {
namespace {

// Where each weight starts and ends: the network's logit, and the share of its estimate that the
// white patch shows.
constexpr Range kLogits{1, 3}, kShown{0.78f, 0.9f};
// Of the witnesses' own errors, which leave that share uncertain for a slight cast.
constexpr float kVariance = 0.02f;
constexpr float kMinTint = 0.04f;
// With no clipped samples the strongest channel set the exposure, so it is kept and the others are
// raised. With this many, luminance is kept.
constexpr Range kClipping{0, 0.05f};

float dot(const Cast& a, const Cast& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0f);
}

Cast centered(const Cast& values) {
  const float mean = (values[0] + values[1] + values[2]) / 3;
  return {values[0] - mean, values[1] - mean, values[2] - mean};
}

float ramp(float value, Range range) {
  return std::clamp((value - range.low) / (range.high - range.low), 0.0f, 1.0f);
}

}  // namespace

Light undoing(const Cast& cast) {
  if (cast == Cast{}) return {};
  std::array<double, 3> grey;
  for (int c = 0; c < 3; ++c) grey[c] = std::exp(-kCurvePower * cast[c]);
  return neutralizing(grey);
}

CastEstimate::CastEstimate(const float* outputs)
    : cast(centered({outputs[0], outputs[1], outputs[2]})), logit(outputs[3]) {
  for (float& value : cast) value = std::clamp(value / 4, -1.0f, 1.0f);
}

WhitePatch::WhitePatch(const NodeColors (&samples)[4]) {
  const Brightest white = node_kernels().brightest(samples);
  const auto gain = [&](int c) { return -std::log(white.levels[c] + 5); };
  cast = centered({gain(0), gain(1), gain(2)});
  clipped = white.clipped;
}

bool WhitePatch::is_tinted() const { return dot(cast, cast) > kMinTint * kMinTint; }

Light undoing_strong_part(const CastEstimate& estimate, const WhitePatch& white) {
  Cast cast = estimate.cast;
  const float shown = (dot(white.cast, cast) + kVariance) / (dot(cast, cast) + kVariance);
  for (float& value : cast) value *= ramp(estimate.logit, kLogits) * ramp(shown, kShown);
  Light light = undoing(cast);
  const float lift = std::pow(std::ranges::min(light.gains), ramp(white.clipped, kClipping) - 1);
  for (float& gain : light.gains) gain *= lift;
  return light;
}

}  // namespace huelex
