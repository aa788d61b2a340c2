#include <algorithm>
#include <stdexcept>

#include "fitting/kernels.hpp"
#include "huelex/fitting.hpp"
#include "runtime/parallel.hpp"

namespace huelex::fitting {
namespace {

// Tiles are summed in this many fixed groups, so the order of additions is the same on any number
// of threads.
constexpr std::size_t kGroups = 32;
constexpr double kScoreNs = 1;
// A fit makes thousands of calls. On a busy machine each may wait a whole time slice for its
// second thread, so short ones stay on the first.
constexpr double kSerialNs = 1e6;

}  // namespace

Samples::Samples(std::span<const double> points, std::span<const double> shares,
                 std::span<const double> masses, std::size_t terms)
    : terms_(terms), tiles_((masses.size() + kTile - 1) / kTile) {
  if (terms < 1 || terms > kMaxTerms) throw std::invalid_argument("a fit takes 1 to 255 terms");
  if (points.size() != 3 * masses.size() || shares.size() != terms * masses.size())
    throw std::invalid_argument("each colour needs three coordinates, its shares and a mass");

  const std::size_t rows = kShareRow + terms;
  packed_.resize(tiles_ * rows * kTile);
  for (std::size_t i = 0; i < masses.size(); ++i) {
    float* column = &packed_[i / kTile * rows * kTile + i % kTile];
    for (std::size_t c = 0; c < 3; ++c) column[c * kTile] = float(points[3 * i + c]);
    column[kMassRow * kTile] = float(masses[i]);
    for (std::size_t t = 0; t < terms; ++t)
      column[(kShareRow + t) * kTile] = float(shares[i * terms + t]);
  }
}

double Samples::joint_loss(std::span<const double> shapes, const JointSettings& settings,
                           std::span<double> gradient, int threads) const {
  if (!(settings.sharpness > 0 && settings.tolerance > 0 && settings.calibration >= 0))
    throw std::invalid_argument(
        "sharpness and tolerance must be positive, and calibration must not be negative");
  return evaluate(shapes, &settings, gradient, threads);
}

double Samples::absolute_loss(std::span<const double> shapes, std::span<double> gradient,
                              int threads) const {
  return evaluate(shapes, nullptr, gradient, threads);
}

double Samples::evaluate(std::span<const double> shapes, const JointSettings* joint,
                         std::span<double> gradient, int threads) const {
  const std::size_t size = terms_ * kShapeSize;
  if (shapes.size() != size || gradient.size() != size)
    throw std::invalid_argument("each term needs a shape of 13 numbers");

  const FittingKernels& kernels = fitting_kernels();
  const std::vector<float> narrowed(shapes.begin(), shapes.end());
  const std::size_t groups = std::min(kGroups, tiles_), tile_size = (kShareRow + terms_) * kTile;
  std::vector<double> losses(groups), gradients(groups * size);

  const double group_ns = kScoreNs * double(terms_ * kTile * (tiles_ / kGroups + 1));
  if (group_ns * double(groups) < kSerialNs) threads = 1;
  parallel_for(groups, group_ns, threads, [&](std::size_t begin, std::size_t end, int) {
    std::vector<float> scratch(terms_ * kTile);
    for (std::size_t group = begin; group < end; ++group) {
      double loss = 0;
      for (std::size_t i = tiles_ * group / groups; i < tiles_ * (group + 1) / groups; ++i) {
        const TileJob job{&packed_[i * tile_size], narrowed.data(), terms_, scratch.data(),
                          &gradients[group * size]};
        loss += joint ? kernels.joint(job, *joint) : kernels.absolute(job);
      }
      losses[group] = loss;
    }
  });

  double loss = 0;
  std::ranges::fill(gradient, 0.0);
  for (std::size_t group = 0; group < groups; ++group) {
    loss += losses[group];
    for (std::size_t i = 0; i < size; ++i) gradient[i] += gradients[group * size + i];
  }
  return loss;
}

}  // namespace huelex::fitting
