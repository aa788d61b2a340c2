// Before and after the context network: its input, its corrections, and pooling.
//
// Pooling is a recursive edge-aware filter (Gastal and Oliveira, 2011) whose edges a network gives
// (Chen et al., 2016). A node's evidence is the softmax of its scores, times a weight. It runs
// along the rows and then the columns, and fades with the distance between neighbours in an
// embedding. Each node also takes a part of the evidence for the picture's subject. The sums are
// weighed by how well each term fits the node itself, and become the evidence of a second round.
//
// recipes/context/model.py trains through these same steps, with these constants.
#include "context/light.hpp"
#include "context/node_kernels.hpp"
#include "naming/ellipsoid.hpp"
#include "simd/math.hpp"
#include "simd/shuffle.hpp"

namespace huelex::HUELEX_ISA {
namespace {

constexpr int kRounds = 2;
constexpr float kSharpness = 1.3f, kMaxReach = 64, kMaxShift = 16;
// In video, the factor in favour of a node's earlier label.
constexpr float kLoyalty = 1.6f;
// Small enough to mean nothing, and large enough for products to stay normal floats.
constexpr float kMinEvidence = 1e-20f;

template <class Body>
HUELEX_INLINE void each_node(Body body) {
  for (std::size_t i = 0; i < kNodes; i += kLanes) body(i);
}

HUELEX_INLINE F32 get(const NodeMap& map, std::size_t i) { return load(map.at + i); }
HUELEX_INLINE void set(NodeMap& map, std::size_t i, F32 v) { store(map.at + i, v); }
HUELEX_INLINE F32 softsign(F32 x) { return x / (1 + abs(x)); }
HUELEX_INLINE F32 channel(U32 word, int c) { return to_float(word >> 8 * c & 255); }

HUELEX_INLINE F32 luma(U32 word) {
  return 0.25f * (channel(word, 0) + channel(word, 2)) + 0.5f * channel(word, 1);
}

// Of four colours, the first that is nearest to their mean.
HUELEX_INLINE U32 medoid(const U32 (&words)[4]) {
  F32 distances[4]{};
  for (int c = 0; c < 3; ++c) {
    F32 mean{};
    for (int k = 0; k < 4; ++k) mean += 0.25f * channel(words[k], c);
    for (int k = 0; k < 4; ++k) distances[k] += abs(channel(words[k], c) - mean);
  }
  U32 best = words[0];
  for (int k = 1; k < 4; ++k) {
    best = distances[k] < distances[0] ? words[k] : best;
    distances[0] = min(distances[0], distances[k]);
  }
  return best;
}

// Writes kLanes records of `size` floats, from a vector for each field.
template <std::size_t size>
HUELEX_INLINE void store_records(const F32 (&fields)[size], void* records) {
  for (std::size_t first = 0; first < size; first += 4) {
    F32 four[]{fields[first], fields[first + 1], fields[first + 2], fields[first + 3]};
    transpose_in_groups(four);
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      std::memcpy(static_cast<float*>(records) + lane * size + first,
                  reinterpret_cast<const char*>(&four[lane % 4]) + lane / 4 * 16, 16);
    }
  }
}

Brightest brightest(const NodeColors (&samples)[4]) {
  U8 most{};
  I32 unclipped{};
  for (const NodeColors& colors : samples) {
    each_node([&](std::size_t i) {
      const U32 word = load<U32>(colors.blocks[i / kBlock].at + i % kBlock) & 0xffffff;
      const I32 whole = (U32)((U8)word >= kClipped) == 0;
      most = max(most, (U8)(word & (U32)whole));
      unclipped -= whole;  // true is -1
    });
  }
  const auto level = [&](int c) { return reduce_max(channel((U32)most, c)); };
  return {{level(0), level(1), level(2)}, 1 - reduce_sum(to_float(unclipped)) / (4 * kNodes)};
}

void read(const NodeColors (&samples)[4], NodeColors& colors, float (*features)[kFeatures]) {
  each_node([&](std::size_t i) {
    U32 words[4];
    F32 darkest = splat(255), brightest{};
    for (int k = 0; k < 4; ++k) {
      // Transparent pixels are seen as a white backdrop.
      words[k] = load<U32>(samples[k].blocks[i / kBlock].at + i % kBlock);
      words[k] = (words[k] | (U32)((I32)words[k] >> 31)) & 0xffffff;
      darkest = min(darkest, luma(words[k])), brightest = max(brightest, luma(words[k]));
    }
    const U32 word = medoid(words);
    store(colors.blocks[i / kBlock].at + i % kBlock, word);
    const F32 y = luma(word), u = 0.5f * (channel(word, 2) - channel(word, 1)),
              v = 0.5f * (channel(word, 0) - channel(word, 1));
    const F32 chroma = sqrt(u * u + v * v), spread = brightest - darkest;
    const F32 by_chroma = 2 / (chroma + 12), by_luma = 4 / (y + 24);
    const auto place = [](I32 n) { return (to_float(n) + 0.5f) * (2.0f / kSide) - 1; };
    const F32 planes[kFeatures]{y * (1.0f / 64) - 2,
                                sqrt(y) * 0.25f - 2.5f,
                                brightest * (1.0f / 64) - 2,
                                u * by_chroma,
                                v * by_chroma,
                                4 * chroma / (chroma + 24) - 1,
                                u * by_luma,
                                v * by_luma,
                                3 * spread / (spread + 12) - 1,
                                2 * spread / (spread + 0.5f) - 1,
                                place(I32{} + int(i / kSide)),
                                2 * abs(place(iota() + int(i % kSide))) - 1};
    store_records(planes, features + i);
  });
}

// The weights of the cells before, at and after result / 2, for an even and for an odd result.
using Taps = float[2][3];

template <std::size_t side>
void enlarge(const Correction (&cells)[kCells], const Taps& taps, Correction* out) {
  const auto blend = [&](const Correction* line, std::size_t stride, std::size_t n,
                         Correction& to) __attribute__((always_inline)) {
    using Eight = float __attribute__((vector_size(sizeof(Correction)), may_alias));
    const auto cell = [&](std::size_t k) {
      return reinterpret_cast<const Eight*>(line + min(k, kCellSide - 1) * stride);
    };
    const float* const w = taps[n % 2];
    *reinterpret_cast<Eight*>(&to) = w[0] * *cell(max<std::size_t>(n / 2, 1) - 1) +
                                     w[1] * *cell(n / 2) + w[2] * *cell(n / 2 + 1);
  };
  for (std::size_t y = 0; y < side; ++y) {
    Correction row[kCellSide];
    for (std::size_t x = 0; x < kCellSide; ++x) blend(cells + x, kCellSide, y, row[x]);
#pragma GCC unroll 33
    for (std::size_t x = 0; x < side; ++x) blend(row, 1, x, out[y * side + x]);
  }
}

void interpolate(const CellOutputs& outputs, Correction* nodes, Correction* quads) {
  Correction cells[2][kCells];
  for (int detail = 0; detail < 2; ++detail) {
    for (std::size_t i = 0; i < kCells; i += kLanes) {
      const auto raw = [&](int k) {
        const F32 extra = detail ? load(outputs[Correction::kCount + k] + i) : F32{};
        return softsign(0.5f * (load(outputs[k] + i) + extra));
      };
      const F32 chroma = raw(1);
      const F32 values[8]{exp(1.9f * raw(0)),
                          exp(chroma),
                          exp(chroma + 0.9f * raw(2)),
                          exp(chroma + 0.9f * raw(3)),
                          96 * raw(4),
                          12 * raw(5),
                          12 * raw(6)};
      store_records(values, cells[detail][i].at);
    }
  }
  // Nodes are interpolated linearly. A quad gets the mean of what that gives its four corners.
  static constexpr Taps kToNodes{{0.25f, 0.75f, 0}, {0, 0.75f, 0.25f}};
  static constexpr Taps kToQuads{{0.5f, 0.5f, 0}, {0.125f, 0.75f, 0.125f}};
  enlarge<kSide>(cells[0], kToNodes, nodes);
  enlarge<kSide + 1>(cells[1], kToQuads, quads);
}

void correct(const Correction* corrections, const std::uint32_t* words, std::size_t count,
             std::uint32_t* corrected) {
  for (std::size_t i = 0; i < count; i += kLanes) {
    F32 factors[4], offsets[4];
    for (std::size_t k = 0; k < 4; ++k) {
      const auto own = [&](std::size_t group) {
        return corrections[words[i + 4 * group + k] >> 24 & 127].at;
      };
      factors[k] = (F32)load_groups(own);
      offsets[k] = (F32)load_groups([&](std::size_t group) { return own(group) + 4; });
    }
    transpose_in_groups(factors);
    transpose_in_groups(offsets);
    const auto& [gain, green, blue, red] = factors;
    const U32 word = load<U32>(words + i);
    const F32 y = fma(luma(word), gain, offsets[0]), base = green * channel(word, 1);
    const F32 u = fma(blue * channel(word, 2) - base, 0.5f, offsets[1]);
    const F32 v = fma(red * channel(word, 0) - base, 0.5f, offsets[2]);
    const F32 g = fma(u + v, -0.5f, y);
    const auto level = [](F32 x) { return (U32)round_to_int(clamp(x, 0, 255)); };
    store(corrected + i, level(fma(v, 2.0f, g)) | level(g) << 8 | level(fma(u, 2.0f, g)) << 16 |
                             (word & kNoColor));
  }
}

void to_maps(const float* outputs, std::size_t stride, NodeMap* maps) {
  each_node([&](std::size_t i) {
#pragma GCC unroll 3
    for (std::size_t done = 0; done < kPoolingChannels; done += 4) {
      const std::size_t first = min(done, kPoolingChannels - 4);
      F32 tile[4];
      for (std::size_t k = 0; k < 4; ++k) {
        tile[k] = (F32)load_groups(
            [&](std::size_t g) { return outputs + (i + 4 * g + k) * stride + first; });
      }
      transpose_in_groups(tile);
      for (std::size_t k = 0; k < 4; ++k) set(maps[first + k], i, tile[k]);
    }
  });
}

void transpose_map(const NodeMap& from, NodeMap& to) {
  for (std::size_t y = 0; y < kSide; y += 4) {
    for (std::size_t x = 0; x < kSide; x += kLanes) {
      F32 tile[4];
      for (std::size_t k = 0; k < 4; ++k) {
        tile[k] =
            (F32)load_groups([&](std::size_t g) { return from.at + (x + 4 * g + k) * kSide + y; });
      }
      transpose_in_groups(tile);
      for (std::size_t k = 0; k < 4; ++k) set(to, (y + k) * kSide + x, tile[k]);
    }
  }
}

// The share of evidence that passes between each node and the one `step` after it. The last nodes
// of a row or column get a value that nothing uses.
void link(const NodeMap* embedding, std::size_t step, NodeMap& links) {
  each_node([&](std::size_t i) {
    F32 distance{};
    for (std::size_t k = 0; k < kEmbedding; ++k) {
      // The last row reads the map's padding.
      distance += abs(get(embedding[k], i) -
                      load(reinterpret_cast<const float*>(embedding + k) + i + step));
    }
    set(links, i, exp(-min(distance, splat(20)) - 1.0f / kSide));
  });
}

// Each node gets the sum of its column's values, each times the links on the way.
void filter_columns(const NodeMap& values, const NodeMap& links, NodeMap& sums) {
  constexpr std::size_t kVectors = kSide / kLanes;
  F32 carried[kVectors]{};
  for (std::size_t row = 0; row < kNodes; row += kSide) {
    for (std::size_t k = 0, i = row; k < kVectors; ++k, i += kLanes) {
      const F32 sum = carried[k] + get(values, i);
      set(sums, i, sum);
      carried[k] = sum * get(links, i);
    }
  }
  for (std::size_t k = 0; k < kVectors; ++k) carried[k] = get(values, kNodes - kSide + k * kLanes);
  for (std::size_t row = kNodes - kSide; row > 0;) {
    row -= kSide;
    for (std::size_t k = 0, i = row; k < kVectors; ++k, i += kLanes) {
      const F32 from_below = carried[k] * get(links, i);
      set(sums, i, get(sums, i) + from_below);
      carried[k] = from_below + get(values, i);
    }
  }
}

void pool(Ellipsoids terms, Pooling& p, NodeMap* scratch) {
  NodeMap *const fits = scratch, *const odds = scratch + terms.count;
  NodeMap &weight = p.outputs[kEmbedding], &sent = (&weight)[1], &taken = (&weight)[2];
  const NodeMap &own = (&weight)[3], &reach = (&weight)[4], &shift = (&weight)[5];
  NodeMap across, down, scale, total, best, a, b;
  link(p.outputs, kSide, down);
  link(p.outputs, 1, a);
  transpose_map(a, across);

  each_node([&](std::size_t i) {
    const Planes& colors = p.coordinates[i / kBlock];
    const auto coordinate = [&](int c) { return load(colors.at[c] + i % kBlock); };
    F32 top = splat(-__builtin_inff()), sum{};
    for (std::size_t t = 0; t < terms.count; ++t) {
      const F32 z = score(terms.at[t], coordinate(0), coordinate(1), coordinate(2));
      set(fits[t], i, z);
      top = max(z, top);
    }
    const F32 strictness = sigmoid(get(own, i) - 2);
    for (std::size_t t = 0; t < terms.count; ++t) {
      const F32 behind = max(get(fits[t], i) - top, splat(-20)), odd = exp(kSharpness * behind);
      const F32 loyalty = get(p.earlier, i) == splat(t) ? splat(kLoyalty) : splat(1);
      set(fits[t], i, exp(strictness * behind) * loyalty);
      set(odds[t], i, odd);
      sum += odd;
    }
    set(total, i, sum);
    set(weight, i, exp(4 * softsign(get(weight, i))));
    set(sent, i, sigmoid(2 * get(sent, i) - 2));
    set(taken, i, sigmoid(2 * get(taken, i) - 4));
    set(p.reach, i, kMaxReach * sigmoid(get(reach, i) - 0.5f));
    set(p.shift, i, kMaxShift * softsign(get(shift, i)));
    set(p.label, i, F32{});
    set(best, i, F32{});
  });

  for (int round = 1; round <= kRounds; ++round) {
    each_node([&](std::size_t i) {
      set(scale, i, get(weight, i) / get(total, i));
      set(total, i, F32{});
    });
    for (std::size_t t = 0; t < terms.count; ++t) {
      F32 sent_in_all{};
      each_node([&](std::size_t i) {
        const F32 evidence = max(get(odds[t], i) * get(scale, i), splat(kMinEvidence));
        set(a, i, evidence);
        sent_in_all += evidence * get(sent, i);
      });
      const float subject = reduce_sum(sent_in_all);
      transpose_map(a, b);
      filter_columns(b, across, a);
      transpose_map(a, b);
      filter_columns(b, down, a);
      each_node([&](std::size_t i) {
        const F32 merit = (fma(get(taken, i), subject, get(a, i)) + 1e-9f) * get(fits[t], i);
        if (round < kRounds) {
          const F32 odd = merit * sqrt(merit);
          set(odds[t], i, odd);
          set(total, i, get(total, i) + odd);
        } else {
          set(p.label, i, merit > get(best, i) ? splat(t) : get(p.label, i));
          set(best, i, max(merit, get(best, i)));
        }
      });
    }
  }
}

}  // namespace

const NodeKernels node_kernels_table{brightest, read, interpolate, correct, to_maps, pool};

}  // namespace huelex::HUELEX_ISA
