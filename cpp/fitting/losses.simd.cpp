// A tile takes three passes: scores z for each term, the loss and its slope by z for each colour,
// and the slope by each shape. The rays are worked out twice, which is cheaper than storing them.
#include "fitting/kernels.hpp"
#include "simd/math.hpp"

namespace huelex::HUELEX_ISA {
namespace {

using namespace fitting;

constexpr std::size_t kMatrix = 3, kSteepness = 12;

// Past this exponent nothing counts, and products of the result would turn subnormal and slow.
constexpr float kSaturated = 30;

HUELEX_INLINE F32 decay(F32 x) { return exp(max(splat(-kSaturated), x)); }
HUELEX_INLINE F32 membership(F32 z) { return sigmoid(clamp(z, -kSaturated, kSaturated)); }

HUELEX_INLINE F32 squared_norm(const F32 (&v)[3]) {
  return fma(v[0], v[0], fma(v[1], v[1], v[2] * v[2]));
}

HUELEX_INLINE F32 inverse_sqrt(F32 x) {
  const F32 r = rsqrt_estimate(x);
  return r * fma(x * r, r * -0.5f, 1.5f);
}

// v = p - c and u = A v, with d = |v| and m = |u|. The score is g d (1 / m - 1).
struct Ray {
  F32 v[3], u[3], d, inverse_d, inverse_m;
};

HUELEX_INLINE Ray cast_ray(const float* shape, const float* point) {
  Ray ray;
  for (std::size_t i = 0; i < 3; ++i) ray.v[i] = load(point + i * kTile) - shape[i];
  F32 square = squared_norm(ray.v);
  const auto centered = square < 1e-8f;
  ray.v[0] = centered ? splat(1) : ray.v[0];
  square = centered ? splat(1) : square;
  for (std::size_t i = 0; i < 3; ++i) {
    const float* row = shape + kMatrix + 3 * i;
    ray.u[i] = fma(ray.v[0], row[0], fma(ray.v[1], row[1], ray.v[2] * row[2]));
  }
  ray.inverse_d = inverse_sqrt(square);
  ray.d = square * ray.inverse_d;
  ray.inverse_m = inverse_sqrt(squared_norm(ray.u));
  return ray;
}

void write_scores(const TileJob& job) {
  for (std::size_t t = 0; t < job.terms; ++t) {
    float shape[kShapeSize];
    std::memcpy(shape, job.shapes + t * kShapeSize, sizeof shape);
    float* scores = job.scratch + t * kTile;
    const float* tile = job.tile;
    for (std::size_t i = 0; i < kTile; i += kLanes) {
      const Ray ray = cast_ray(shape, tile + i);
      store(scores + i, shape[kSteepness] * ray.d * (ray.inverse_m - 1.0f));
    }
  }
}

// The scratch rows hold the slope of the loss by each score.
void add_gradient(const TileJob& job) {
  for (std::size_t t = 0; t < job.terms; ++t) {
    const float* shape = job.shapes + t * kShapeSize;
    F32 along_v[3]{}, along_u[3]{}, outer[3][3]{}, by_steepness{};
    for (std::size_t i = 0; i < kTile; i += kLanes) {
      const Ray ray = cast_ray(shape, job.tile + i);
      const F32 slope = load(job.scratch + t * kTile + i);
      const F32 by_d = slope * (ray.inverse_m - 1.0f);
      const F32 v_weight = by_d * ray.inverse_d;
      const F32 u_weight = slope * ray.d * ray.inverse_m * ray.inverse_m * ray.inverse_m;
      by_steepness = fma(by_d, ray.d, by_steepness);
#pragma GCC unroll 3
      for (std::size_t row = 0; row < 3; ++row) {
        const F32 pull = u_weight * ray.u[row];
        along_v[row] = fma(v_weight, ray.v[row], along_v[row]);
        along_u[row] += pull;
        for (std::size_t c = 0; c < 3; ++c) outer[row][c] = fma(pull, ray.v[c], outer[row][c]);
      }
    }
    double* gradient = job.gradient + t * kShapeSize;
    const double steepness = shape[kSteepness];
    for (std::size_t c = 0; c < 3; ++c) {
      F32 by_center = -along_v[c];
      for (std::size_t row = 0; row < 3; ++row) {
        by_center = fma(along_u[row], shape[kMatrix + 3 * row + c], by_center);
        gradient[kMatrix + 3 * row + c] -= steepness * reduce_sum(outer[row][c]);
      }
      gradient[c] += steepness * reduce_sum(by_center);
    }
    gradient[kSteepness] += reduce_sum(by_steepness);
  }
}

float joint(const TileJob& job, const JointSettings& settings) noexcept {
  write_scores(job);
  const auto [sharpness, tolerance, calibration] = settings;
  F32 loss{}, odds[kMaxTerms], earned[kMaxTerms];
  for (std::size_t i = 0; i < kTile; i += kLanes) {
    float* scores = job.scratch + i;
    const float* shares = job.tile + kShareRow * kTile + i;
    const F32 mass = load(job.tile + kMassRow * kTile + i);

    F32 best = load(scores), all_odds{}, all_earned{}, missed{}, squared_error{};
    for (std::size_t t = 1; t < job.terms; ++t) best = max(best, load(scores + t * kTile));
    for (std::size_t t = 0; t < job.terms; ++t)
      all_odds += odds[t] = decay(sharpness * (load(scores + t * kTile) - best));

    const F32 log_odds = log(all_odds);
    for (std::size_t t = 0; t < job.terms; ++t) {
      const F32 share = load(shares + t * kTile);
      const F32 log_p = fma(load(scores + t * kTile) - best, sharpness, -log_odds);
      all_earned += earned[t] = share * decay(tolerance * log_p);
      missed += share - earned[t];
    }

    const F32 earned_per_odds = all_earned / all_odds;
    for (std::size_t t = 0; t < job.terms; ++t) {
      F32 slope = sharpness * fma(odds[t], earned_per_odds, -earned[t]);
      if (calibration > 0) {
        const F32 b = membership(load(scores + t * kTile));
        const F32 error = b - load(shares + t * kTile);
        squared_error = fma(error, error, squared_error);
        slope = fma(2 * calibration * error, b * (1.0f - b), slope);
      }
      store(scores + t * kTile, mass * slope);
    }
    loss = fma(mass, fma(squared_error, calibration, missed / tolerance), loss);
  }
  add_gradient(job);
  return reduce_sum(loss);
}

float absolute(const TileJob& job) noexcept {
  write_scores(job);
  F32 loss{};
  for (std::size_t t = 0; t < job.terms; ++t) {
    for (std::size_t i = 0; i < kTile; i += kLanes) {
      float* score = job.scratch + t * kTile + i;
      const F32 mass = load(job.tile + kMassRow * kTile + i);
      const F32 b = membership(load(score));
      const F32 error = b - load(job.tile + (kShareRow + t) * kTile + i);
      loss = fma(mass, abs(error), loss);
      store(score, (error < 0 ? -mass : mass) * b * (1.0f - b));
    }
  }
  add_gradient(job);
  return reduce_sum(loss);
}

}  // namespace

const FittingKernels fitting_kernels_table{joint, absolute};

}  // namespace huelex::HUELEX_ISA
