// Encoding, weighing and clustering the samples of a region.
//
// `find_mode` is mean shift (Fukunaga and Hostetler, 1975) with the kernel 1 / (1 + d^2)^2. It
// starts at the weighted mean, and the heavy tail lets it reach the larger of two distant colours.
#include "context/region_kernels.hpp"
#include "simd/math.hpp"
#include "simd/shuffle.hpp"

namespace huelex::HUELEX_ISA {
namespace {

using Grid = RegionGrid;

constexpr float kLumaBandwidth = 0.3f, kChromaBandwidth = 0.2f;
constexpr int kShifts = 4;

// A step has 32 binary places, so doubles are exact for sides below 2^19. They are rounded down by
// adding 2^52, which leaves the whole number in the low bits.
void place(const std::int32_t* steps, std::int64_t start, std::int64_t length, std::int64_t size,
           std::int64_t* pixels) {
  using F64 = double __attribute__((vector_size(kBytes)));
  using I64 = std::int64_t __attribute__((vector_size(kBytes)));
  using Steps = std::int32_t __attribute__((vector_size(kBytes / 2)));
  const double step = __builtin_floor(0x1p32 * length / Grid::kSteps) * 0x1p-32;
  const F64 last = size - 1.0 - F64{}, whole = 0x1p52 - F64{};
  for (std::size_t i = 0; i < kBlock; i += kLanes / 2) {
    const F64 offset = __builtin_convertvector(load<Steps>(steps + i), F64) * step;
    const F64 at = min(max(offset + (0x1p-33 - 0.5) + 1.0 * start, F64{}), last);
    store(pixels + i, (I64)(at + whole) ^ (I64)whole);
  }
}

void encode(RegionSamples& s, float* input) {
  for (std::size_t i = 0; i < Grid::kSamples; i += kLanes) {
    const I32 read = load<I32>(s.words[i / kBlock].at + i % kBlock);
    const I32 missing = read >> 31, word = read | missing;
    const F32 r = to_float(word & 255) * (1 / 255.0f), g = to_float(word >> 8 & 255) * (1 / 255.0f),
              b = to_float(word >> 16 & 255) * (1 / 255.0f);
    const F32 y = r * kLumaRed + g * kLumaGreen + b * kLumaBlue, u = b - y, v = r - y;
    const F32 chroma = sqrt(u * u + v * v), scale = 2.0f / (chroma + kChromaKnee);
    store(s.inside + i, load<I32>(s.inside + i) & ~missing);
    store(s.y + i, y), store(s.u + i, u), store(s.v + i, v);
    const F32 compressed[]{2.0f * y - 1.0f, u * scale, v * scale, chroma * scale};
    for (int c = 0; c < 4; ++c) store(s.compressed[c] + i, compressed[c]);
  }
  // A pixel of the input is a group of 16 bytes from each plane.
  const float* const planes[]{s.compressed[0], s.compressed[1], s.compressed[2], s.inside};
  for (std::size_t i = 0; i < Grid::kSamples; i += 4) {
    const Grid::Place place = kRegionGrid.places[i];
    float* const pixel = input + 16 * (place.row / 2 * (Grid::kSide / 2) + place.column / 2);
    for (std::size_t c = 0; c < 4; c += kGroups) {
      store(pixel + 4 * c, load_groups([&](std::size_t g) { return planes[c + g] + i; }));
    }
  }
}

void weigh(const RegionSamples& s, const float* const* coefficients, SampleWeights& attention,
           SampleWeights& surface) {
  constexpr float kNever = -1e30f;
  F32 top = splat(kNever);
  for (std::size_t i = 0; i < Grid::kBoxSamples; i += kLanes) {
    const F32 luma = load(s.compressed[0] + i), u = load(s.compressed[1] + i),
              v = load(s.compressed[2] + i), chroma = load(s.compressed[3] + i);
    const auto logit = [&](const float* c) {
      const F32 of_luma = fma(fma(luma, c[5], c[1]), luma, c[0]);
      return fma(fma(chroma, c[6], c[4]), chroma, fma(v, c[3], fma(u, c[2], of_luma)));
    };
    const float* const cell = coefficients[i / Grid::kCellSamples];
    const F32 inside = load(s.inside + i), look = inside > 0 ? logit(cell) : splat(kNever);
    top = max(top, look);
    store(attention.at + i, look);
    // Steepened, so that a likely sample counts nearly in full.
    const F32 own = fma(logit(cell + RegionKernels::kBasis), 2.0f, 2.0f);
    store(surface.at + i, inside * sigmoid(clamp(own, -20, 20)));
  }
  const float highest = reduce_max(top);
  F32 total{};
  for (std::size_t i = 0; i < Grid::kBoxSamples; i += kLanes) {
    // The floor keeps later products normal, and so fast.
    const F32 weight = load(s.inside + i) * exp(max(load(attention.at + i) - highest, splat(-30)));
    store(attention.at + i, weight);
    total += weight;
  }
  const float scale = 1 / reduce_sum(total);
  for (std::size_t i = 0; i < Grid::kBoxSamples; i += kLanes) {
    store(attention.at + i, load(attention.at + i) * scale);
  }
}

struct Offsets {
  F32 y, u, v;
};

HUELEX_INLINE Offsets offsets(const RegionSamples& s, std::size_t i, Opponent from) {
  return {load(s.y + i) - from.y, load(s.u + i) - from.u, load(s.v + i) - from.v};
}

Mode find_mode(const RegionSamples& s, const SampleWeights& weights, SampleWeights& near) {
  Opponent color{};
  float total = 0, agreement = 0;
  for (int shift = 0; shift <= kShifts; ++shift) {
    // The first pass has a flat kernel, and so finds the mean.
    const float by_luma = shift ? 1 / (kLumaBandwidth * kLumaBandwidth) : 0;
    const float by_chroma = shift ? 1 / (kChromaBandwidth * kChromaBandwidth) : 0;
    F32 sum{}, alike{}, y{}, u{}, v{};
    for (std::size_t i = 0; i < Grid::kBoxSamples; i += kLanes) {
      const Offsets d = offsets(s, i, color);
      const F32 kernel =
          1.0f / fma(fma(d.u, d.u, d.v * d.v), by_chroma, fma(d.y * d.y, by_luma, 1.0f));
      const F32 once = load(weights.at + i) * kernel, weight = once * kernel;
      store(near.at + i, weight);
      alike += once, sum += weight;
      y = fma(weight, d.y, y), u = fma(weight, d.u, u), v = fma(weight, d.v, v);
    }
    total = reduce_sum(sum), agreement = reduce_sum(alike);
    color.y += reduce_sum(y) / total;
    color.u += reduce_sum(u) / total;
    color.v += reduce_sum(v) / total;
  }
  F32 variance{};
  for (std::size_t i = 0; i < Grid::kBoxSamples; i += kLanes) {
    const Offsets d = offsets(s, i, color);
    const F32 weight = load(near.at + i) * (1 / total);
    store(near.at + i, weight);
    variance = fma(weight, fma(d.y, d.y, fma(d.u, d.u, d.v * d.v)), variance);
  }
  return {color, reduce_sum(variance), agreement};
}

// The squared distance from all that shade and gloss can make of a colour. Below 1 is alike.
HUELEX_INLINE F32 unlikeness(const RegionSamples& s, std::size_t i, Opponent color) {
  constexpr float kLumaTolerance = 0.1f, kChromaTolerance = 0.07f;
  const F32 y = load(s.y + i), u = load(s.u + i), v = load(s.v + i);
  const float per_chroma = 1 / (color.u * color.u + color.v * color.v + 1e-6f);
  const F32 strength = clamp(fma(u, color.u, v * color.v) * per_chroma, 0.4f, 1.5f);
  const F32 dy = (y - clamp(y, 0.65f * color.y, 1.2f * color.y + 0.1f)) * (1 / kLumaTolerance);
  const F32 du = fma(strength, -color.u, u), dv = fma(strength, -color.v, v);
  return fma(fma(du, du, dv * dv), 1 / (kChromaTolerance * kChromaTolerance), dy * dy);
}

float remove(const RegionSamples& s, Opponent color, SampleWeights& weights) {
  F32 rest{};
  for (std::size_t i = 0; i < Grid::kBoxSamples; i += kLanes) {
    const F32 weight = unlikeness(s, i, color) > 1 ? load(weights.at + i) : F32{};
    store(weights.at + i, weight);
    rest += weight;
  }
  return reduce_sum(rest);
}

void share_out(const RegionSamples& s, const SampleWeights& weights, const Opponent* colors,
               std::size_t count, float* shares) {
  F32 sums[3]{}, total{};
  for (std::size_t i = 0; i < Grid::kBoxSamples; i += kLanes) {
    F32 least = unlikeness(s, i, colors[0]), nearest{};
    for (std::size_t k = 1; k < count; ++k) {
      const F32 distance = unlikeness(s, i, colors[k]);
      nearest = distance < least ? splat(k) : nearest;
      least = min(distance, least);
    }
    const F32 weight = load(weights.at + i);
    for (std::size_t k = 0; k < count; ++k) sums[k] += nearest == splat(k) ? weight : F32{};
    total += weight;
  }
  for (std::size_t k = 0; k < count; ++k) shares[k] = reduce_sum(sums[k]) / reduce_sum(total);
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

const RegionKernels region_kernels_table{place,  encode,    weigh,     find_mode,
                                         remove, share_out, count_set, locate};

}  // namespace huelex::HUELEX_ISA
