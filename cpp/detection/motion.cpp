// A constant-velocity Kalman filter, as in SORT (Bewley et al., 2016), but in steps of real time.
// The state is a box's centre, the logarithms of its sides, and the rates of those four. Their
// noises are independent, so the filter falls apart into four of two states each.
// - Acceleration is continuous white noise. It grows with a box's size and with its speed, since
//   perspective speeds up whatever nears a camera.
// - A sighting's noise is a part of the box's side, and a fraction of a pixel.
// - An innovation past two standard deviations is taken for a manoeuvre, and widens the covariance
//   (a fading memory). So jitter is smoothed and a swerve is followed.
// - A box that is not seen soon stops growing: it shrank only because it was being covered.
#include "detection/motion.hpp"

#include "detection/boxes.hpp"

namespace huelex::detection {
namespace {

constexpr double kSideNoise = 0.05, kPixelNoise = 0.5;
// What is known of a new object's speed, in sizes a second, and of its growth.
constexpr double kFirstSpeed = 3, kFirstGrowth = 0.7;
// How far a rate wanders in a second: in sizes, as a part of the speed, and for growth.
constexpr double kSizeWander = 0.35, kSpeedWander = 0.3, kGrowthWander = 0.3;
constexpr double kManoeuvre = 2, kMaxWidening = 25;
constexpr double kMaxGrowth = 3, kGrowingSeconds = 0.25;

constexpr double square(double x) { return x * x; }

double noise_of(double side) { return kSideNoise * side + kPixelNoise; }

}  // namespace

void Motion::Axis::predict(double step, double moving, double density) noexcept {
  value += rate * moving;
  variance += step * (2 * covariance + step * (rate_variance + density * step / 3));
  covariance += step * (rate_variance + density * step / 2);
  rate_variance += density * step;
}

void Motion::Axis::correct(double seen, double noise_variance) noexcept {
  const double innovation = seen - value;
  const double surprise = square(innovation / kManoeuvre) / (variance + noise_variance);
  const double widening = std::clamp(surprise, 1.0, kMaxWidening);
  variance *= widening, covariance *= widening, rate_variance *= widening;
  const double total = variance + noise_variance;
  value += innovation * variance / total;
  rate += innovation * covariance / total;
  rate_variance -= square(covariance) / total;
  covariance *= noise_variance / total;
  variance *= noise_variance / total;
}

Motion::Motion(Box first) noexcept {
  const double centers[] = {center_x(first), center_y(first)};
  const double sides[] = {width(first), height(first)}, size = std::sqrt(sides[0] * sides[1]);
  for (const int i : {0, 1}) {
    const double noise = noise_of(sides[i]);
    center_[i] = {centers[i], 0, square(noise), 0, square(kFirstSpeed * size)};
    log_side_[i] = {std::log(sides[i]), 0, square(noise / sides[i]), 0, square(kFirstGrowth)};
  }
}

double Motion::side(int axis) const noexcept { return std::exp(log_side_[axis].value); }

void Motion::predict(double step) noexcept {
  const double density = square(kSizeWander) * side(0) * side(1) +
                         square(kSpeedWander) * (square(center_[0].rate) + square(center_[1].rate));
  const double growing = std::clamp(kGrowingSeconds - unseen_, 0.0, step);
  for (const int i : {0, 1}) {
    center_[i].predict(step, step, density);
    log_side_[i].predict(step, growing, square(kGrowthWander));
  }
  unseen_ += step;
}

void Motion::correct(Box seen, double noise) noexcept {
  const double centers[] = {center_x(seen), center_y(seen)}, sides[] = {width(seen), height(seen)};
  for (const int i : {0, 1}) {
    const double deviation = noise * noise_of(sides[i]);
    center_[i].correct(centers[i], square(deviation));
    log_side_[i].correct(std::log(sides[i]), square(deviation / sides[i]));
    log_side_[i].rate = std::clamp(log_side_[i].rate, -kMaxGrowth, kMaxGrowth);
  }
  unseen_ = 0;
}

Box Motion::box() const noexcept {
  const double x = center_[0].value, y = center_[1].value, w = side(0) / 2, h = side(1) / 2;
  return {float(x - w), float(y - h), float(x + w), float(y + h)};
}

std::array<float, 2> Motion::spread() const noexcept {
  const auto along = [&](int i) {
    return static_cast<float>(std::sqrt(center_[i].variance + square(noise_of(side(i)))));
  };
  return {along(0), along(1)};
}

}  // namespace huelex::detection
