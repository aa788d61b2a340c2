// Where a box is going.
#pragma once

#include <array>

#include "huelex/image.hpp"

namespace huelex::detection {

// A Kalman filter of one box. Boxes must be finite, and have an area.
class Motion {
 public:
  explicit Motion(Box first) noexcept;

  // Moves on by `step` seconds.
  void predict(double step) noexcept;
  // Takes a sighting, whose noise is `noise` times that of a good one.
  void correct(Box seen, double noise) noexcept;

  Box box() const noexcept;
  // How far from the centre of `box()` a sighting's centre is expected, across and down: one
  // standard deviation, in pixels.
  std::array<float, 2> spread() const noexcept;

 private:
  // A value and its rate of change, with their covariance.
  struct Axis {
    double value, rate, variance, covariance, rate_variance;

    void predict(double step, double moving, double density) noexcept;
    void correct(double seen, double noise_variance) noexcept;
  };

  double side(int axis) const noexcept;

  std::array<Axis, 2> center_, log_side_;
  double unseen_ = 0;  // seconds
};

}  // namespace huelex::detection
