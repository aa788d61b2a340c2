#pragma once

#include "color/kernels.hpp"
#include "huelex/labels.hpp"

namespace huelex {

// A term, ready to score. With v = p - center: d = |v| and |q / s| = |U v|, where U is the
// triangular factor of diag(1 / s) R^T.
struct Ellipsoid {
  float center[3];
  float u00, u01, u02, u11, u12, u22;
  // Added to d^2, as kTiny is to |U v|^2. They matter only at the centre, where they make h the
  // shortest semi-axis.
  float tiny;
  float quarter_steepness, half_steepness;
};
inline constexpr float kTiny = 1e-22f;

struct Ellipsoids {
  const Ellipsoid* at;
  std::size_t count;
};

// A set of terms has this many bits. Bit k stands for the terms whose index is k modulo that.
inline constexpr std::size_t kTermBits = 15;

struct ScoreKernels {
  void (*label)(Ellipsoids, const Planes&, std::size_t count, std::uint8_t* labels);
  // The same labels, given for each pixel a set of terms that has its winner, in the low bits of
  // `sets`. Both arrays are used in whole vectors.
  void (*label_among)(Ellipsoids, const Planes&, const std::uint32_t* sets, std::size_t count,
                      std::uint8_t* labels);
  // terms.count floats a pixel.
  void (*score)(Ellipsoids, const Planes&, std::size_t count, bool sigmoid, float* out);
};
HUELEX_DECLARE_KERNELS(ScoreKernels, score_kernels)

struct LabelKernels {
  // `mask` may be null.
  void (*count)(const std::uint8_t* labels, const std::uint8_t* mask, std::size_t count,
                std::size_t terms, std::uint64_t* counts);
  void (*select)(std::uint8_t* labels, std::size_t count, const std::uint8_t* wanted,
                 std::size_t wanted_count);
  // Looks a block up in `palette`, which is indexed by the byte label + 1 and has 256 entries.
  // Returns whether every label has a paint.
  bool (*paint)(const std::uint8_t* labels, std::size_t count, const Paint* palette,
                std::size_t terms, Words&);
  void (*blend)(Words& paints, const Words& under, std::size_t count);
};
HUELEX_DECLARE_KERNELS(LabelKernels, label_kernels)

}  // namespace huelex
