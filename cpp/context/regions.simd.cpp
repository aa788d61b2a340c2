// The vote among the samples of a region.
#include "context/kernels.hpp"
#include "huelex/lexicon.hpp"
#include "naming/ellipsoid.hpp"
#include "simd/math.hpp"

namespace huelex::HUELEX_ISA {
namespace {

struct Sample {
  F32 l, chroma;
  I32 counts;
};

HUELEX_INLINE Sample sample_at(const Planes& lab, std::size_t i) {
  const F32 l = load(lab.at[0] + i), a = load(lab.at[1] + i), b = load(lab.at[2] + i);
  return {l, sqrt(fma(a, a, b * b)), l == l};
}

// Sets the weight of each sample of a box: less towards its edge, and less the more of the ring
// looks like it.
void weigh_places(const Ballot& ballot, float* weights) {
  constexpr float kScale[]{1 / 15.0f, 1 / 30.0f, 1 / 30.0f};  // alike within these, in Lab
  constexpr float kDiscount = 2;  // for each sample of the ring that is just alike
  float ring[3][Ballot::kRing];
  for (int c = 0; c < 3; ++c) {
    for (std::size_t k = 0; k < Ballot::kRing; ++k) ring[c][k] = ballot.ring->at[c][k] * kScale[c];
  }
  F32 like{}, all{};
  for (std::size_t i = 0; i < kBlock; i += kLanes) {
    F32 v[3], sums[2]{};
    for (int c = 0; c < 3; ++c) v[c] = load(ballot.lab->at[c] + i) * kScale[c];
#pragma GCC unroll 4
    for (std::size_t k = 0; k < Ballot::kRing; ++k) {
      const F32 l = v[0] - ring[0][k], a = v[1] - ring[1][k], b = v[2] - ring[2][k];
      sums[k % 2] += max(fma(-l, l, fma(-a, a, fma(-b, b, 1.0f))), F32{});
    }
    store(weights + i, sums[0] + sums[1]);
    like += (sums[0] + sums[1] > Ballot::kRing / 4.0f ? load(ballot.prior + i) : F32{});
    all += load(ballot.prior + i);
  }
  // If most of the box looks like its surroundings, then so does the object.
  const float unlike = 1 - reduce_sum(like) / reduce_sum(all);
  const float ramp = min(max((unlike - 0.3f) / 0.25f, 0.0f), 1.0f),
              discount = kDiscount * ramp * ramp;
  for (std::size_t i = 0; i < kBlock; i += kLanes) {
    store(weights + i, load(ballot.prior + i) / fma(load(weights + i), discount, 1.0f));
  }
}

void vote(Ellipsoids terms, const Ballot& ballot, float* votes, float* counts) {
  F32 sums[4]{};
  for (std::size_t block = 0; block < ballot.blocks; ++block) {
    for (std::size_t i = 0; i < kBlock; i += kLanes) {
      const Sample s = sample_at(ballot.lab[block], i);
      const F32 parts[]{splat(1), s.l, s.l * s.l, s.chroma};
      for (int k = 0; k < 4; ++k) sums[k] += s.counts ? parts[k] : F32{};
    }
  }
  const float number = max(reduce_sum(sums[0]), 1.0f), lightness = reduce_sum(sums[1]) / number;
  const float spread =
      __builtin_sqrtf(max(reduce_sum(sums[2]) / number - lightness * lightness, 0.0f));
  const float chroma = reduce_sum(sums[3]) / number;
  // Shadows and highlights are paler than the object, so strong colour counts for more. A light
  // neutral object is best judged by its lighter side, and a dark one a little by its darker
  // side: more, and windows would turn grey cars black.
  const float by_chroma = 0.01f + 0.27f / (chroma + 5);
  const float by_lightness =
      max(lightness - 56, -6.0f) / 22 * __builtin_expf(-chroma / 22) / (spread + 3);

  float places[kBlock];
  if (ballot.ring) weigh_places(ballot, places);
  F32 tally[kMaxTerms], named[kMaxTerms], z[kMaxTerms];
  for (std::size_t t = 0; t < terms.count; ++t) tally[t] = named[t] = F32{};
  for (std::size_t block = 0; block < ballot.blocks; ++block) {
    const Planes& p = ballot.coordinates[block];
    for (std::size_t i = 0; i < kBlock; i += kLanes) {
      const Sample s = sample_at(ballot.lab[block], i);
      // Within limits: a small vivid badge must not outvote a grey car.
      const F32 liking = fma(s.chroma - chroma, by_chroma, (s.l - lightness) * by_lightness);
      F32 weight = exp(clamp(liking, -1.5f, 1.2f));
      if (ballot.ring) weight *= load(places + i);

      F32 top = splat(-__builtin_inff()), total{};
      for (std::size_t t = 0; t < terms.count; ++t) {
        z[t] = score(terms.at[t], load(p.at[0] + i), load(p.at[1] + i), load(p.at[2] + i));
        top = max(z[t], top);
      }
      for (std::size_t t = 0; t < terms.count; ++t) {
        named[t] += z[t] == top ? splat(1) : F32{};
        z[t] = exp(max((z[t] - top) * 4.0f, splat(-25)));
        total += z[t];
      }
      weight = s.counts ? weight / total : F32{};
      for (std::size_t t = 0; t < terms.count; ++t) tally[t] = fma(z[t], weight, tally[t]);
    }
  }
  for (std::size_t t = 0; t < terms.count; ++t) {
    votes[t] = reduce_sum(tally[t]);
    counts[t] = reduce_sum(named[t]);
  }
}

HUELEX_INLINE std::uint64_t set_bits(const std::uint8_t* mask, std::size_t left) {
  const U8 bytes = left >= kBytes ? load<U8>(mask) : load_bytes<U8>(mask, left);
  return ~find_bytes(bytes, 0) & ~std::uint64_t{0} >> (64 - kBytes);
}

std::size_t count_set(const std::uint8_t* mask, std::size_t size) {
  std::size_t set = 0;
  for (std::size_t i = 0; i < size; i += kBytes)
    set += __builtin_popcountll(set_bits(mask + i, size - i));
  return set;
}

void locate(const std::uint8_t* mask, std::size_t size, std::size_t* ranks, std::size_t count) {
  std::size_t done = 0;
  for (std::size_t i = 0, passed = 0; i < size && done < count; i += kBytes) {
    std::uint64_t bits = set_bits(mask + i, size - i);
    const std::size_t after = passed + __builtin_popcountll(bits);
    for (; done < count && ranks[done] < after; ++done) {
      for (; passed < ranks[done]; ++passed) bits &= bits - 1;
      ranks[done] = i + __builtin_ctzll(bits);
    }
    passed = after;
  }
  for (; done < count; ++done) ranks[done] = 0;  // another thread has cleared the mask meanwhile
}

}  // namespace

const RegionKernels region_kernels_table{vote, count_set, locate};

}  // namespace huelex::HUELEX_ISA
