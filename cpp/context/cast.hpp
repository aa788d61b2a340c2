// The cast of a whole picture, and how much of it context undoes.
#pragma once

#include <array>

#include "context/node_kernels.hpp"
#include "huelex/light.hpp"

namespace huelex {

// The logarithms of the gains for sRGB levels that undo a cast. Their mean is 0.
using Cast = std::array<float, 3>;

Light undoing(const Cast& cast);

// What the light network says of a picture.
struct CastEstimate {
  explicit CastEstimate(const float* outputs);

  Cast cast;
  float logit;  // of the cast being strong
};

struct WhitePatch {
  explicit WhitePatch(const NodeColors (&samples)[4]);

  // Whether the picture may have a strong cast.
  bool is_tinted() const;

  Cast cast;      // that would make the brightest unclipped samples white
  float clipped;  // the share of the samples
};

// Undoes the part of the estimate that there is evidence for.
Light undoing_strong_part(const CastEstimate& estimate, const WhitePatch& white);

}  // namespace huelex
