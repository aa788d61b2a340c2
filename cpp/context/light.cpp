#include "context/light.hpp"

#include <cmath>

#include "color/reader.hpp"

namespace huelex {
namespace {

// Candidate lights lie on the Planckian locus, evenly in reciprocal megakelvin: 10,400 K to 2,700
// K.
constexpr int kLights = 24, kNeutral = 5;
constexpr double kNeutralMired = 1e6 / 6504, kMiredStep = 11.5;
constexpr double kPower = 32;
// A light's weight is whiteness^kEvidence exp(-doubt sqrt(mireds from neutral / 100)). Pale blue
// things are common, and cool casts mild, so those need more evidence.
constexpr double kEvidence = 2.3, kWarmDoubt = 0.4, kCoolDoubt = 5.5, kEnoughWhiteness = 0.03;
// The level of the brightest things in a well-exposed picture, and the most gain towards it.
constexpr double kExposedLevel = 0.885, kMostExposure = 1.3;
// Trust rises from 0 to 1 as the standard deviation of green goes from kEven to kEven + kVaried.
constexpr double kEven = 3, kVaried = 12;
// A correction this slight is within the error of the estimate. From twice that it is made in full.
constexpr double kSlight = 0.05;

// Linear sRGB of a black body, with green 1, from Krystek's approximation in CIE 1960 uv.
std::array<double, 2> red_and_blue(double t) {
  const double u = (0.860117757 + 1.54118254e-4 * t + 1.28641212e-7 * t * t) /
                   (1 + 8.42420235e-4 * t + 7.08145163e-7 * t * t);
  const double v = (0.317398726 + 4.22806245e-5 * t + 4.20481691e-8 * t * t) /
                   (1 - 2.89741816e-5 * t + 1.61456053e-7 * t * t);
  const double x = 3 * u, y = 2 * v, z = 4 - u - 10 * v;
  const double green = -0.9692660 * x + 1.8760108 * y + 0.0415560 * z;
  return {(3.2404542 * x - 1.5371385 * y - 0.4985314 * z) / green,
          (0.0556434 * x - 0.2040259 * y + 1.0572252 * z) / green};
}

struct Candidates {
  float logs[kLights][2];   // of the linear gains for R and B that undo each light
  float curve[kLights][2];  // the same as curve gains

  Candidates() {
    const auto neutral = red_and_blue(1e6 / kNeutralMired);
    for (int k = 0; k < kLights; ++k) {
      const auto light = red_and_blue(1e6 / (kNeutralMired + (k - kNeutral) * kMiredStep));
      for (int c = 0; c < 2; ++c) {
        logs[k][c] = std::log(neutral[c] / light[c]);
        curve[k][c] = std::exp(logs[k][c] / kCurvePower);
      }
    }
  }
};

// A point is flat if a pixel a little to one side, and one a little above or below, equal it.
void mark_flat(const Image& image, const Points& points, Words& words) {
  constexpr std::int64_t kAway = 3;
  Words around[4];
  for (int side = 0; side < 4; ++side) {
    Points moved = points;
    std::int64_t* const axis = side < 2 ? moved.x : moved.y;
    const std::int64_t last = (side < 2 ? image.width : image.height) - 1;
    for (std::size_t i = 0; i < points.count; ++i) {
      axis[i] = std::clamp<std::int64_t>(axis[i] + (side % 2 ? kAway : -kAway), 0, last);
    }
    read_points(image, moved, around[side]);
  }
  for (std::size_t i = 0; i < points.count; ++i) {
    const auto plain = [](std::uint32_t word) {
      return word & kNoColor ? kNoColor : word & 0xffffff;
    };
    const std::uint32_t word = plain(words.at[i]);
    const auto same = [&](int side) { return plain(around[side].at[i]) == word; };
    words.at[i] = word | ((same(0) || same(1)) && (same(2) || same(3)) ? Grid::kFlat : 0);
  }
}

}  // namespace

void read_grid(const Image& image, Grid& grid) {
  grid.step = std::max<std::size_t>(
      1, (std::max(image.width, image.height) + Grid::kSide - 1) / Grid::kSide);
  grid.columns = (image.width + grid.step - 1) / grid.step;
  grid.rows = (image.height + grid.step - 1) / grid.step;
  constexpr std::size_t kRows = kBlock / Grid::kSide;
  for (std::size_t block = 0; block < std::size(grid.at); ++block) {
    Points points;
    const std::size_t first = block * kRows, last = std::min(first + kRows, grid.rows);
    for (std::size_t row = first; row < last; ++row) {
      for (std::size_t column = 0; column < grid.columns; ++column) {
        points.add(std::min(column * grid.step + grid.step / 2, image.width - 1),
                   std::min(row * grid.step + grid.step / 2, image.height - 1));
      }
    }
    Words words;
    read_points(image, points, words);
    mark_flat(image, points, words);
    std::ranges::fill(grid.at[block].at, kNoColor);
    for (std::size_t row = first; row < last; ++row) {
      std::copy_n(words.at + (row - first) * grid.columns, grid.columns,
                  grid.at[block].at + (row - first) * Grid::kSide);
    }
  }
}

Light estimate_light(const Grid& grid) {
  static const Candidates candidates;
  float dimmest[kLights]{}, brightest[kLights]{};
  std::uint64_t count = 0, flat = 0, sum = 0, squares = 0;
  Words colored;
  std::size_t held = 0;
  const auto flush = [&] {
    std::fill(colored.at + held, std::end(colored.at), kNoColor);
    light_kernels().add_whiteness(colored, held, candidates.curve, kLights, dimmest, brightest);
    held = 0;
  };
  for (std::size_t row = 0; row < grid.rows; ++row) {
    if (held + grid.columns > kBlock) flush();
    for (std::size_t column = 0; column < grid.columns; ++column) {
      const std::uint32_t word = grid.node(row, column), green = word >> 8 & 255;
      if (word & kNoColor) continue;
      colored.at[held++] = word;
      count += 1, flat += (word & Grid::kFlat) != 0, sum += green, squares += green * green;
    }
  }
  flush();
  if (count == 0) return {};

  // A light's whiteness, dimmest / brightest, is 1 if it makes all the brightest things neutral.
  // When no light comes close, as for a red close-up, the weight of doing nothing prevails.
  double total = std::pow(kEnoughWhiteness, kEvidence), red = 0, blue = 0, level = 0;
  for (int k = 0; k < kLights; ++k) {
    const double distance = std::abs(k - kNeutral) * kMiredStep / 100;
    const double weight = std::pow(dimmest[k] / brightest[k], kEvidence) *
                          std::exp(-(k < kNeutral ? kCoolDoubt : kWarmDoubt) * std::sqrt(distance));
    total += weight;
    red += weight * candidates.logs[k][0];
    blue += weight * candidates.logs[k][1];
    level += weight * std::log(brightest[k] / brightest[kNeutral]);
  }
  // Balancing keeps the level of the brightest things; exposure then lifts it, within a limit.
  const double keep = -level / total * kCurvePower / kPower;
  const double top = std::log(brightest[kNeutral] / count) / kPower;
  const double exposure =
      std::clamp(kCurvePower * (std::log(kExposedLevel) - top), 0.0, std::log(kMostExposure));
  // One flat colour says nothing about its light.
  const double deviation = std::sqrt(static_cast<double>(count * squares - sum * sum)) / count;
  const double trust = std::clamp((deviation - kEven) / kVaried, 0.0, 1.0);
  // Drawn colours have no exposure to correct.
  const double lift = keep + exposure * (1 - static_cast<double>(flat) / count);
  const double gains[]{red / total + lift, lift, blue / total + lift};
  const double size = std::max({std::abs(gains[0]), std::abs(gains[1]), std::abs(gains[2])});
  const double part = trust * std::clamp(size / kSlight - 1, 0.0, 1.0);
  return {static_cast<float>(part * gains[0]), static_cast<float>(part * gains[1]),
          static_cast<float>(part * gains[2])};
}

Light estimate_light(const Image& image) {
  Grid grid;
  read_grid(image, grid);
  return estimate_light(grid);
}

Gains gains_for(const Light& light) {
  Gains gains;
  for (int c = 0; c < 3; ++c) {
    gains.toe[c] = std::exp(light[c]);
    gains.curve[c] = std::exp(light[c] / kCurvePower);
  }
  return gains;
}

}  // namespace huelex
