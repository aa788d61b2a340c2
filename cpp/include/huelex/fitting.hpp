// Losses for fitting ellipsoids to named colours, with their gradients.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace huelex::fitting {

// A shape is a centre, a 3 x 3 matrix (row by row) that maps the ellipsoid onto the unit sphere,
// and a steepness.
inline constexpr std::size_t kShapeSize = 13;

// With p = softmax(sharpness z), B = sigmoid(z) and q = tolerance, a colour of shares s costs
// the sum over terms of s (1 - p^q) / q + calibration (B - s)^2.
struct JointSettings {
  float sharpness = 1, tolerance = 0.5f, calibration = 0;
};

// Colours with a target share for each term, packed once for many evaluations.
//
// Each loss is a sum over colours, weighted by their masses. It takes kShapeSize numbers for each
// term and writes as many to `gradient`. The result does not depend on `threads`. A colour at a
// centre has no ray, and is taken to lie one unit along the first coordinate.
class Samples {
 public:
  // `points` is N x 3, `shares` N x terms and `masses` N.
  Samples(std::span<const double> points, std::span<const double> shares,
          std::span<const double> masses, std::size_t terms);

  std::size_t terms() const { return terms_; }

  double joint_loss(std::span<const double> shapes, const JointSettings& settings,
                    std::span<double> gradient, int threads = 0) const;

  // A colour costs the sum over terms of |B - s|.
  double absolute_loss(std::span<const double> shapes, std::span<double> gradient,
                       int threads = 0) const;

 private:
  double evaluate(std::span<const double> shapes, const JointSettings* joint,
                  std::span<double> gradient, int threads) const;

  std::size_t terms_, tiles_;
  std::vector<float> packed_;
};

}  // namespace huelex::fitting
