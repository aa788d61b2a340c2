// The ellipsoidal partitioning of colour space, EPCS (Akbarinia and Parraga), computed directly.
// For each term, d is a colour's distance from the centre and h the distance from the centre to the
// surface along the same ray. The score is z = g (h - d), the membership is its sigmoid, and the
// label is the term with the highest score.
#include "huelex/lexicon.hpp"
#include "naming/ellipsoid.hpp"
#include "simd/math.hpp"
#include "simd/shuffle.hpp"

namespace huelex::HUELEX_ISA {
namespace {

// Several vectors at once share each term's constants and hide each other's latency.
constexpr std::size_t kVectors = kRegisters == 32 ? 4 : 2;

// each_term(visit) calls visit(t) for the terms that may win, in their order.
template <std::size_t vectors, class EachTerm>
HUELEX_INLINE void label_vectors(Ellipsoids terms, const Planes& planes, std::size_t first,
                                 std::uint8_t* labels, EachTerm each_term) {
  F32 best[vectors];
  I32 label[vectors];
  for (std::size_t k = 0; k < vectors; ++k) {
    best[k] = splat(-__builtin_inff());
    label[k] = I32{};  // + 1, so NaN is left with kUnlabeled
  }
  each_term([&](std::size_t t) __attribute__((always_inline)) {
#pragma GCC unroll 4
    for (std::size_t k = 0; k < vectors; ++k) {
      const std::size_t i = first + k * kLanes;
      const F32 z = score(terms.at[t], load(planes.at[0] + i), load(planes.at[1] + i),
                          load(planes.at[2] + i));
      label[k] = max(label[k], (z > best[k]) & static_cast<int>(t + 1));
      best[k] = max(z, best[k]);
    }
  });
  for (std::size_t k = 0; k < vectors; ++k)
    store_narrowed(labels + k * kLanes, (label[k] - 1) & 255);
}

void label(Ellipsoids terms, const Planes& planes, std::size_t count, std::uint8_t* labels) {
  const auto all = [&](auto visit) __attribute__((always_inline)) {
    for (std::size_t t = 0; t < terms.count; ++t) visit(t);
  };
  std::size_t i = 0;
  for (; i + kVectors * kLanes <= count; i += kVectors * kLanes) {
    label_vectors<kVectors>(terms, planes, i, labels + i, all);
  }
  for (; i < count; i += kLanes) {
    std::uint8_t tail[kLanes];
    label_vectors<1>(terms, planes, i, tail, all);
    std::memcpy(labels + i, tail, min(kLanes, count - i));
  }
}

template <std::size_t vectors>
HUELEX_INLINE void label_vectors_among(Ellipsoids terms, const Planes& planes,
                                       const std::uint32_t* sets, std::size_t first,
                                       std::uint8_t* labels) {
  std::uint32_t set = 0;
  for (std::size_t i = 0; i < vectors * kLanes; ++i) set |= sets[first + i];
  set &= (1 << kTermBits) - 1;
  label_vectors<vectors>(
      terms, planes, first, labels + first, [&](auto visit) __attribute__((always_inline)) {
        for (std::size_t base = 0; base < terms.count; base += kTermBits) {
          std::uint32_t left = set & ((1 << min(kTermBits, terms.count - base)) - 1);
          for (; left; left &= left - 1) visit(base + __builtin_ctz(left));
        }
      });
}

void label_among(Ellipsoids terms, const Planes& planes, const std::uint32_t* sets,
                 std::size_t count, std::uint8_t* labels) {
  std::size_t i = 0;
  for (; i + (kVectors - 1) * kLanes < count; i += kVectors * kLanes) {
    label_vectors_among<kVectors>(terms, planes, sets, i, labels);
  }
  for (; i < count; i += kLanes) label_vectors_among<1>(terms, planes, sets, i, labels);
}

// Terms are scored along the block, in short loops, and then turned to lie along each pixel.
template <bool kSquash>
void score_block(Ellipsoids terms, const Planes& planes, std::size_t count, float* out) {
  constexpr std::size_t kTile = 4;
  const std::size_t total = count * terms.count;
  alignas(64) float scores[kTile][kBlock];
  // The last, partial tile of terms goes first: its stores spill into the following pixels, which
  // are written afterwards.
  for (std::size_t tile = (terms.count - 1) / kTile + 1; tile-- > 0;) {
    const std::size_t first = tile * kTile, used = min(kTile, terms.count - first);
    for (std::size_t t = 0; t < used; ++t) {
      const Ellipsoid term = terms.at[first + t];
      float* const row = scores[t];
      for (std::size_t i = 0; i < count; i += kLanes) {
        // The stores come all at once, so each term fetches a part of the next block's lines.
        __builtin_prefetch(reinterpret_cast<const void*>(
                               reinterpret_cast<std::uintptr_t>(out + (first + t) * count + i) +
                               total * sizeof(float)),
                           1);
        store(row + i,
              score(term, load(planes.at[0] + i), load(planes.at[1] + i), load(planes.at[2] + i)));
      }
    }
    for (std::size_t i = 0; i < count; i += kLanes) {
      F32 rows[kTile]{};
#pragma GCC unroll 4
      for (std::size_t t = 0; t < kTile; ++t) {
        if (t < used) rows[t] = kSquash ? sigmoid(load(scores[t] + i)) : load(scores[t] + i);
      }
      transpose_in_groups(rows);
      float* const to = out + i * terms.count + first;
      if (terms.count >= kTile && (i + kLanes - 1) * terms.count + first + kTile <= total) {
#pragma GCC unroll 4
        for (std::size_t k = 0; k < 4; ++k)
          store_groups(reinterpret_cast<char*>(to + k * terms.count),
                       4 * terms.count * sizeof(float), (U8)rows[k]);
      } else {
        float last[4][kLanes];
#pragma GCC unroll 4
        for (std::size_t k = 0; k < 4; ++k) store(last[k], rows[k]);
        for (std::size_t k = 0; k < min(kLanes, count - i); ++k) {
          for (std::size_t t = 0; t < used; ++t)
            to[k * terms.count + t] = last[k % 4][k / 4 * 4 + t];
        }
      }
    }
  }
}

void score_all(Ellipsoids terms, const Planes& planes, std::size_t count, bool squash, float* out) {
  squash ? score_block<true>(terms, planes, count, out)
         : score_block<false>(terms, planes, count, out);
}

}  // namespace

const ScoreKernels score_kernels_table{label, label_among, score_all};

}  // namespace huelex::HUELEX_ISA
