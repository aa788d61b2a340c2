// Branch and bound over cubes of sRGB: which terms can win anywhere in a cell.
// 1. A cube is a box in linear light too. Affine arithmetic takes it to the lexicon's space, as a
//    parallelepiped and a ball of error. The ball also covers all rounding, ours and the kernel's.
// 2. A term's score is g d (1 / m - 1), where d and m are lengths of linear functions of the
// colour.
//    A length is convex, so its tangent bounds it from below, and its square bounds it from above.
// 3. A term is out if its highest score is below another's lowest.
// 4. A cube that has several terms left is split in eight: into bricks, their eighths, and cells.
#include "color/spaces.hpp"
#include "color/srgb.hpp"
#include "huelex/lexicon.hpp"
#include "naming/cells.hpp"

namespace huelex::HUELEX_ISA {
namespace {

constexpr std::uint32_t kChildren = 8, kBrick = CellTable::kBrick;

// Coordinate c is center[c] plus the sum of edges[j][c] times an unknown from -1 to 1.
struct Parallelepiped {
  F32 center[3], edges[3][3];
};

struct Interval {
  F32 low, high;
};

struct Terms {
  std::size_t count = 0;
  std::uint8_t at[kMaxTerms];
};

HUELEX_INLINE F32 dot(const F32 (&a)[3], const F32 (&b)[3]) {
  return fma(a[0], b[0], fma(a[1], b[1], a[2] * b[2]));
}

// The lengths of the points of a solid, and of those within `error` of it.
HUELEX_INLINE Interval lengths(const Parallelepiped& solid, F32 error) {
  const auto& [p, edges] = solid;
  const F32 square = dot(p, p) + 1e-30f;
  const F32 along = abs(dot(p, edges[0])) + abs(dot(p, edges[1])) + abs(dot(p, edges[2]));
  F32 extent[3];
  for (int c = 0; c < 3; ++c) extent[c] = abs(edges[0][c]) + abs(edges[1][c]) + abs(edges[2][c]);
  return {max((square - along) / sqrt(square) - error, splat(1e-20f)),
          sqrt(fma(along, 2.0f, square) + dot(extent, extent)) + error};
}

HUELEX_INLINE Interval scores(const Ellipsoid& e, Parallelepiped solid, F32 error) {
  for (int c = 0; c < 3; ++c) solid.center[c] -= e.center[c];
  error = fma(abs(solid.center[0]) + abs(solid.center[1]) + abs(solid.center[2]), 1e-5f, error);
  const Interval d = lengths(solid, error);
  const auto scale = [&](F32(&v)[3]) __attribute__((always_inline)) {
    v[0] = fma(v[0], e.u00, fma(v[1], e.u01, v[2] * e.u02));
    v[1] = fma(v[1], e.u11, v[2] * e.u12);
    v[2] *= e.u22;
  };
  scale(solid.center);
  for (auto& edge : solid.edges) scale(edge);
  // U lengthens a vector by at most one over the shortest semi-axis.
  const Interval m = lengths(solid, error * __builtin_sqrtf(kTiny / e.tiny));
  const F32 least = 1 / m.high - 1, most = 1 / m.low - 1;
  return {e.quarter_steepness * min(d.low * least, d.high * least),
          e.quarter_steepness * max(d.low * most, d.high * most)};
}

// The colours of cubes of `side` cells, from their first cells.
HUELEX_INLINE TripleOf<Affine> enclose(U32 cell, std::uint32_t side, Space space) {
  Affine rgb[3]{};
  for (int c = 0; c < 3; ++c) {
    const F32 first = to_float(cell >> c * kCellBits & (kCellsAcross - 1)) / kCellsAcross;
    const F32 low = srgb_to_linear(first) * (1 - 1e-5f);
    const F32 high = srgb_to_linear(first + float(side) / kCellsAcross) * (1 + 1e-5f);
    rgb[c].center = 0.5f * (low + high);
    rgb[c].slopes[c] = 0.5f * (high - low);
  }
  return with_conversion<Affine>(space,
                                 [&](auto convert) { return convert({rgb[0], rgb[1], rgb[2]}); });
}

// How far the first cell of a child lies from its parent's, for children of one cell.
template <class T>
HUELEX_INLINE T offset(T child) {
  return (child & 1) | (child & 2) << (kCellBits - 1) | (child & 4) << (2 * kCellBits - 2);
}

// The terms that are left in each of the eight children of a cube, which have `side` cells.
void split(const Cells& cells, std::uint32_t first, std::uint32_t side, const Terms& terms,
           Terms (&children)[kChildren]) {
  for (std::uint32_t done = 0; done < kChildren; done += kLanes) {
    const auto [x, y, z] = enclose(first + side * offset(iota<U32>() + done), side, cells.space);
    Parallelepiped solid{{x.center, y.center, z.center}, {}};
    for (int j = 0; j < 3; ++j) {
      solid.edges[j][0] = x.slopes[j], solid.edges[j][1] = y.slopes[j],
      solid.edges[j][2] = z.slopes[j];
    }
    const F32 errors[]{x.error, y.error, z.error}, error = sqrt(dot(errors, errors)) + 0.01f;
    // Next to black a ratio has no useful bound, and the arithmetic could overflow.
    const I32 bounded = x.radius() + y.radius() + z.radius() < 1e4f;

    F32 highs[kMaxTerms], floor = splat(-__builtin_inff());
    for (std::size_t k = 0; k < terms.count; ++k) {
      const Interval score = scores(cells.terms.at[terms.at[k]], solid, error);
      highs[k] = score.high;
      floor = max(score.low, floor);
    }
    for (std::size_t k = 0; k < terms.count; ++k) {
      const std::uint64_t left = find_bytes((U8)(bounded & (highs[k] < floor)), 0);
      if (!left) continue;
#pragma GCC unroll 8
      for (std::size_t lane = 0; lane < min<std::size_t>(kLanes, kChildren); ++lane) {
        Terms& child = children[done + lane];
        child.at[child.count] = terms.at[k];
        child.count += left >> 4 * lane & 1;
      }
    }
  }
}

std::uint32_t entry(const Terms& terms) {
  std::uint32_t set = CellTable::kMixed;
  for (std::size_t k = 0; k < terms.count; ++k) set |= 1u << terms.at[k] % kTermBits;
  return terms.count == 1 ? terms.at[0] + 1 : set;
}

// The terms that can win in the brick that starts at this cell, and perhaps others.
Terms terms_of(const Cells& cells, std::uint32_t brick) {
  const auto place = [&](std::uint32_t cell) {
    const auto along = [&](int c) { return (cell >> c * kCellBits) % kCellsAcross / kBrick; };
    constexpr std::uint32_t kAcross = CellTable::kBricksAcross;
    return cells.table->bricks + along(0) + kAcross * (along(1) + kAcross * along(2));
  };
  Terms terms;
  if (!__atomic_load_n(place(brick), __ATOMIC_RELAXED)) {
    const std::uint32_t first = brick & ~(kBrick * offset(kChildren - 1));
    Terms all, bricks[kChildren];
    for (; all.count < cells.terms.count; ++all.count) all.at[all.count] = all.count;
    split(cells, first, kBrick, all, bricks);
    for (std::uint32_t k = 0; k < kChildren; ++k) {
      __atomic_store_n(place(first + kBrick * offset(k)), entry(bricks[k]), __ATOMIC_RELAXED);
    }
  }
  const std::uint32_t known = __atomic_load_n(place(brick), __ATOMIC_RELAXED);
  if (known < CellTable::kMixed) {
    terms.at[terms.count++] = known - 1;
    return terms;
  }
  for (std::size_t t = 0; t < cells.terms.count; ++t) {
    terms.at[terms.count] = t;
    terms.count += known >> t % kTermBits & 1;
  }
  return terms;
}

void fill(const Cells& cells, std::uint32_t cell) {
  const std::uint32_t brick = cell & ~((kBrick - 1) * offset(kChildren - 1));
  const Terms terms = terms_of(cells, brick);
  Terms cubes[kChildren];
  if (terms.count > 1) split(cells, brick, 2, terms, cubes);
  for (std::uint32_t cube = 0; cube < kChildren; ++cube) {
    const std::uint32_t first = brick + 2 * offset(cube);
    const bool mixed = cubes[cube].count > 1;
    const std::uint32_t both = entry(terms.count > 1 ? cubes[cube] : terms) * 0x10001;
    Terms own[kChildren];
    if (mixed) split(cells, first, 1, cubes[cube], own);
    for (std::uint32_t k = 0; k < kChildren; k += 2) {
      const std::uint32_t pair = mixed ? entry(own[k]) | entry(own[k + 1]) << 16 : both;
      __atomic_store_n(cells.table->pairs + (first + offset(k)) / 2, pair, __ATOMIC_RELAXED);
    }
  }
}

}  // namespace

const BoundKernels bound_kernels_table{fill};

}  // namespace huelex::HUELEX_ISA
