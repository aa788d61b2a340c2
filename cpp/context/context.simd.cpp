// Pooling evidence over surfaces on a coarse grid, carrying it back to the pixels, and holding
// labels over time.
#include "context/kernels.hpp"
#include "huelex/lexicon.hpp"
#include "naming/ellipsoid.hpp"
#include "simd/math.hpp"
#include "simd/shuffle.hpp"

namespace huelex::HUELEX_ISA {
namespace {

constexpr std::size_t kSide = Grid::kSide;

constexpr float kRange = 32;  // the nodes over which evidence fades to 1 / e on an even surface
constexpr float kSharpness = 1.3f;  // of the softmax
constexpr float kOwnFit = 0.09f;    // the weight of a node's own scores against the pooled evidence
constexpr float kHalfSupport =
    10;  // the nodes that must back a verdict for it to reach half as far

// Small enough to mean nothing, and large enough for products to stay normal floats.
HUELEX_INLINE F32 decay(F32 exponent) { return exp(max(exponent, splat(-25))); }

HUELEX_INLINE F32 length(F32 a, F32 b) { return sqrt(fma(a, a, b * b)); }

HUELEX_INLINE F32 or_zero(F32 v) { return v == v ? v : F32{}; }

// The nodes in use, rounded up to whole vectors each way.
struct Extent {
  std::size_t rows, columns;

  Extent turned() const { return {columns, rows}; }

  template <class Body>
  HUELEX_INLINE void each(Body body) const {
    for (std::size_t y = 0; y < rows; ++y) {
      for (std::size_t x = 0; x < columns; x += kLanes) body(y * kSide + x);
    }
  }
};

HUELEX_INLINE const float* values(const Sheet& sheet) {
  return reinterpret_cast<const float*>(&sheet);
}
HUELEX_INLINE F32 get(const Sheet& sheet, std::size_t i) { return load(values(sheet) + i); }
HUELEX_INLINE void set(Sheet& sheet, std::size_t i, F32 v) {
  store(reinterpret_cast<float*>(&sheet) + i, v);
}

void turn(const Sheet& from, Extent extent, Sheet& to) {
  for (std::size_t y = 0; y < extent.rows; y += kLanes) {
    for (std::size_t x = 0; x < extent.columns; x += kLanes) {
      F32 tile[kLanes];
      for (std::size_t k = 0; k < kLanes; ++k) tile[k] = load(&from.at[y + k][x]);
      transpose(tile);
      for (std::size_t k = 0; k < kLanes; ++k) store(&to.at[x + k][y], tile[k]);
    }
  }
}

// How much evidence passes between each node and the one above it. On a colourful surface, shade
// and gloss make large differences in Lab; between dull ones, a small difference is a border. Any
// step between areas of exactly one colour is a drawn border.
void link(const Sheet& l, const Sheet& a, const Sheet& b, const Sheet& flat, Extent extent,
          Sheet& links) {
  extent.each([&](std::size_t i) {
    if (i < kSide) return set(links, i, F32{});
    const std::size_t above = i - kSide;
    const F32 c1 = length(get(a, i), get(b, i)), c0 = length(get(a, above), get(b, above));
    const F32 da = get(a, i) - get(a, above), db = get(b, i) - get(b, above), dc = c1 - c0;
    const F32 chroma = 0.5f * (c0 + c1);
    const F32 in_lightness = (get(l, i) - get(l, above)) / fma(chroma, 0.75f, 16.0f);
    const F32 in_chroma = dc / fma(chroma, 0.65f, 2.0f);
    const F32 in_hue = sqrt(max(F32{}, da * da + db * db - dc * dc)) / fma(chroma, 0.3f, 6.5f);
    const F32 f1 = get(flat, i), f0 = get(flat, above);
    const F32 step = in_lightness * in_lightness + in_chroma * in_chroma + in_hue * in_hue;
    const F32 cost = step * (1 + 2 * (f0 + f1) + 25 * f0 * f1) + 1 / kRange;
    set(links, i, cost == cost ? decay(-cost) : F32{});
  });
}

// Each node gathers the values of its column, times the product of the links on the way.
void gather_columns(const Sheet& links, Extent extent, Sheet& sheet, Sheet& from_above) {
  for (std::size_t x = 0; x < extent.columns; x += kLanes) {
    F32 carried{};
    for (std::size_t i = x; i < extent.rows * kSide; i += kSide) {
      carried = fma(carried, get(links, i), get(sheet, i));
      set(from_above, i, carried);
    }
    carried = F32{};
    for (std::size_t y = extent.rows; y-- > 0;) {
      const std::size_t i = y * kSide + x;
      const F32 own = get(sheet, i);
      set(sheet, i, get(from_above, i) + carried);
      carried = (carried + own) * get(links, i);
    }
  }
}

// Brightness, R - G and B - G in a byte each, scaled so that their differences add to a distance.
HUELEX_INLINE U32 likeness_code(U32 word) {
  const U32 r = word & 255, g = word >> 8 & 255, b = word >> 16 & 255;
  return (r + 2 * g + b) >> 3 | (r - g + 256) >> 1 << 8 | (b - g + 256) >> 1 << 16;
}

HUELEX_INLINE U32 distance(U32 a, U32 b) {
  return add_bytes(max((U8)a, (U8)b) - min((U8)a, (U8)b));
}

void pool(Ellipsoids terms, const Grid& grid, Pooling& p, Verdicts& verdicts) {
  const auto round_up = [](std::size_t n) { return (n + kLanes - 1) / kLanes * kLanes; };
  const Extent extent{round_up(grid.rows), round_up(grid.columns)};
  const auto word_at = [&](std::size_t i) {
    return load<U32>(grid.at[i / kBlock].at + i % kBlock);
  };
  const auto chroma_of = [&](std::size_t i) { return length(get(p.lab[1], i), get(p.lab[2], i)); };
  const auto z_of = [&](std::size_t t, std::size_t i) {
    return score(terms.at[t], get(p.coordinates[0], i), get(p.coordinates[1], i),
                 get(p.coordinates[2], i));
  };

  extent.each(
      [&](std::size_t i) { set(p.flat, i, (word_at(i) & Grid::kFlat) != 0 ? splat(1) : F32{}); });
  link(p.lab[0], p.lab[1], p.lab[2], p.flat, extent, p.down);
  Sheet* const spare[]{&p.evidence, &p.turned, &p.before};
  for (int c = 0; c < 3; ++c) turn(p.lab[c], extent, *spare[c]);
  turn(p.flat, extent, p.behind);
  link(*spare[0], *spare[1], *spare[2], p.behind, extent.turned(), p.across);

  // A node's evidence is the softmax of its scores, times a weight that grows with chroma: shadows
  // and highlights are paler than the surface that they lie on. For the same reason white counts
  // more than grey.
  extent.each([&](std::size_t i) {
    F32 z[kMaxTerms], top = splat(-__builtin_inff()), total{};
    for (std::size_t t = 0; t < terms.count; ++t) {
      z[t] = z_of(t, i);
      top = max(z[t], top);
    }
    for (std::size_t t = 0; t < terms.count; ++t) total += decay((z[t] - top) * kSharpness);
    const F32 vivid = chroma_of(i) * (1 / 17.0f), light = get(p.lab[0], i) * 0.01f;
    const F32 weight = 1 + vivid + vivid * vivid + 1.2f * (light * light) * (light * light);
    set(p.top, i, top);
    set(p.weight, i, or_zero(weight / total));
    set(p.best, i, F32{});
    set(p.winner, i, F32{});
    set(p.support, i, F32{});
  });

  for (std::size_t t = 0; t < terms.count; ++t) {
    extent.each([&](std::size_t i) {
      const F32 behind = z_of(t, i) - get(p.top, i);
      set(p.behind, i, behind);
      set(p.evidence, i, decay(behind * kSharpness) * get(p.weight, i));
    });
    turn(p.evidence, extent, p.turned);
    gather_columns(p.across, extent.turned(), p.turned, p.before);
    turn(p.turned, extent.turned(), p.evidence);
    gather_columns(p.down, extent, p.evidence, p.before);
    // A term wins by its pooled evidence, less a penalty for how badly it fits the node itself.
    extent.each([&](std::size_t i) {
      const F32 pooled = get(p.evidence, i);
      const F32 merit = pooled * decay(get(p.behind, i) * kOwnFit);
      const I32 better = merit > get(p.best, i);
      set(p.best, i, better ? merit : get(p.best, i));
      set(p.winner, i, better ? splat(t) : get(p.winner, i));
      set(p.support, i, better ? pooled : get(p.support, i));
    });
  }

  // The more colourful a node and the more nodes back its verdict, the less alike a pixel need be
  // to share it.
  for (std::size_t y = 0; y < grid.rows; ++y) {
    for (std::size_t x = 0; x < extent.columns; x += kLanes) {
      const std::size_t i = y * kSide + x;
      const F32 support = get(p.support, i), weight = get(p.weight, i);
      const F32 most = min(fma(chroma_of(i), 2.0f, 26.0f), splat(100)) / (1 + get(p.flat, i));
      const F32 reach = weight > 0 ? most * support / fma(weight, kHalfSupport, support) : F32{};
      store(&verdicts.color[y + 1][x + 1], likeness_code(word_at(i)));
      store(&verdicts.reach_and_label[y + 1][x + 1],
            round_to_int(reach) << 8 | round_to_int(get(p.winner, i)));
    }
  }
  for (auto* plane : {verdicts.color, verdicts.reach_and_label}) {
    for (std::size_t y = 1; y <= grid.rows; ++y) {
      plane[y][0] = plane[y][1];
      plane[y][grid.columns + 1] = plane[y][grid.columns];
    }
    std::memcpy(plane[0], plane[1], sizeof plane[0]);
    std::memcpy(plane[grid.rows + 1], plane[grid.rows], sizeof plane[0]);
  }
}

void spread(const Verdicts& verdicts, std::size_t step, const Words& words, Run run,
            std::uint8_t* labels) {
  const std::size_t lead = step - step / 2, row = (run.y + lead) / step;
  std::size_t column = (run.x + lead) / step, into = (run.x + lead) % step;
  // A vector meets at most one border between cells unless they are narrower than it.
  const float inverse = 1.0f / min(step, kLanes);
  const std::size_t skipped = step - min(step, kLanes);
  for (std::size_t i = 0; i < run.count; i += kLanes) {
    const F32 place = to_float(iota() + static_cast<int>(max(into + kLanes, skipped) - skipped) -
                               static_cast<int>(kLanes));
    const I32 cell = round_to_int(max(fma(place + 0.5f, inverse, -0.5f), F32{}));
    const U32 word = load<U32>(words.at + i), code = likeness_code(word);
    U32 nearest = ~U32{};
    for (std::size_t corner = 0; corner < 4; ++corner) {
      const std::size_t y = row + corner / 2, x = column + corner % 2;
      const U32 color = permute(load<U32>(&verdicts.color[y][x]), cell);
      const U32 verdict = permute(load<U32>(&verdicts.reach_and_label[y][x]), cell);
      nearest = min(nearest, distance(code, color) << 16 | verdict);
    }
    const I32 adopts = (nearest >> 16 < (nearest >> 8 & 255)) & ((I32)word >= 0);
    store_narrowed(labels + i, adopts ? (I32)nearest & 255 : load_widened(labels + i));
    for (into += kLanes; into >= step; into -= step) ++column;
  }
}

void steady(const Words& words, std::size_t count, std::uint32_t* memory, std::uint8_t* held,
            std::uint8_t* labels) {
  // Frames for which a change is doubted, and the sum of channel differences that ends all doubt.
  constexpr std::uint32_t kPatience = 2, kJump = 36;
  for (std::size_t i = 0; i < count; i += kLanes) {
    const U32 word = load<U32>(words.at + i) & 0xffffff, before = load<U32>(memory + i);
    const I32 fresh = load_widened(labels + i), old = load_widened(held + i);
    const U32 doubts = before >> 24;
    const I32 holds = (fresh != old) & (doubts < kPatience) &
                      (distance(word, before & 0xffffff) < kJump) & (max(fresh, old) != kUnlabeled);
    const I32 label = holds ? old : fresh;
    store(memory + i, holds ? word | (doubts + 1) << 24 : word);
    store_narrowed(held + i, label);
    store_narrowed(labels + i, label);
  }
}

}  // namespace

const ContextKernels context_kernels_table{pool, spread, steady};

}  // namespace huelex::HUELEX_ISA
