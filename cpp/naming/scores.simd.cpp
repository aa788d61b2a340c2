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
template <std::size_t vectors>
HUELEX_INLINE void label_vectors(Ellipsoids terms, const Planes& planes, std::size_t first,
                                 std::uint8_t* labels) {
  F32 best[vectors];
  I32 label[vectors];
  for (std::size_t k = 0; k < vectors; ++k) {
    best[k] = splat(-__builtin_inff());
    label[k] = I32{} + kUnlabeled;  // which stays, for NaN
  }
  I32 index{};
  for (std::size_t t = 0; t < terms.count; ++t, index += 1) {
#pragma GCC unroll 4
    for (std::size_t k = 0; k < vectors; ++k) {
      const std::size_t i = first + k * kLanes;
      const F32 z = score(terms.at[t], load(planes.at[0] + i), load(planes.at[1] + i),
                          load(planes.at[2] + i));
      label[k] = z > best[k] ? index : label[k];
      best[k] = max(z, best[k]);
    }
  }
  for (std::size_t k = 0; k < vectors; ++k) store_narrowed(labels + k * kLanes, label[k]);
}

void label(Ellipsoids terms, const Planes& planes, std::size_t count, std::uint8_t* labels) {
  constexpr std::size_t kVectors = kRegisters == 32 ? 4 : 2;
  std::size_t i = 0;
  for (; i + kVectors * kLanes <= count; i += kVectors * kLanes) {
    label_vectors<kVectors>(terms, planes, i, labels + i);
  }
  for (; i < count; i += kLanes) {
    std::uint8_t tail[kLanes];
    label_vectors<1>(terms, planes, i, tail);
    std::memcpy(labels + i, tail, min(kLanes, count - i));
  }
}

void score_all(Ellipsoids terms, const Planes& planes, std::size_t count, bool squash, float* out) {
  const std::size_t total = count * terms.count;
  for (std::size_t i = 0; i < count; i += kLanes) {
    const F32 p0 = load(planes.at[0] + i), p1 = load(planes.at[1] + i), p2 = load(planes.at[2] + i);
    // The last, partial tile of terms goes first: its stores spill into the following pixels,
    // which are written afterwards.
    for (std::size_t tile = (terms.count - 1) / kLanes + 1; tile-- > 0;) {
      const std::size_t first = tile * kLanes, used = min(kLanes, terms.count - first);
      F32 rows[kLanes];
      for (std::size_t t = 0; t < kLanes; ++t) {
        rows[t] = t < used ? score(terms.at[first + t], p0, p1, p2) : F32{};
      }
      for (std::size_t t = 0; squash && t < used; ++t) rows[t] = sigmoid(rows[t]);
      transpose(rows);
      for (std::size_t k = 0; k < min(kLanes, count - i); ++k) {
        const std::size_t at = (i + k) * terms.count + first;
        if (at + kLanes <= total) {
          store(out + at, rows[k]);
        } else {
          store_bytes(out + at, rows[k], used * sizeof(float));
        }
      }
    }
  }
}

}  // namespace

const ScoreKernels score_kernels_table{label, score_all};

}  // namespace huelex::HUELEX_ISA
