// Joint upsampling of labels, and hysteresis over frames. Both work on planes of bytes.
// Upsampling is the nearest-neighbour form of joint bilateral upsampling (Kopf et al., 2007): a
// pixel takes the label of the most alike of the four nodes around it, if that one is alike enough.
#include "context/tile_kernels.hpp"
#include "huelex/lexicon.hpp"
#include "simd/bytes.hpp"
#include "simd/shuffle.hpp"

namespace huelex::HUELEX_ISA {
namespace {

// The frames for which a change of label is doubted.
constexpr std::uint8_t kPatience = 2;
// Sums of the three channels' changes: one that ends all doubt, and one that is only noise.
constexpr std::uint8_t kJump = 36, kNoise = 12;
constexpr std::uint8_t kNotJumped = 256 - kJump, kUnmoved = 255 - kNoise;  // the least likeness

struct Pixels {
  U8 rgb[3], missing;  // all bits set for a pixel without a colour
};

struct ByChannel {
  static constexpr int at(int i) { return i / 16 * 16 + i % 4 * 4 + i % 16 / 4; }
};

struct InOrder {
  static constexpr int at(int i) { return i % kGroups * 4 + i / kGroups; }
};

HUELEX_INLINE Pixels pixels_at(const Words& words, std::size_t i) {
  U32 four[4];
  for (std::size_t k = 0; k < 4; ++k) {
    const U8 bytes = load<U8>(words.at + i + k * kLanes);
    four[k] = (U32)shuffle<ByChannel>(bytes, bytes);
  }
  transpose_in_groups(four);
  const auto plane = [&](int c) { return (U8)shuffle<InOrder>(four[c], four[c]); };
  return {{plane(0), plane(1), plane(2)}, (U8)((I8)plane(3) < 0)};
}

HUELEX_INLINE Pixels pixels_at(const Channels& channels, std::size_t i) {
  const auto plane = [&](int c) { return load<U8>(channels.at[c] + i); };
  return {{plane(0), plane(1), plane(2)}, U8{}};
}

// A bit for each byte that is kUnlabeled, in the order in which two rounds of zip_in_groups leave
// them: bit kLanes k + 4 g + j is for byte 16 g + 4 k + j.
HUELEX_INLINE std::uint64_t find_unlabeled(U8 labels) {
  return find_bytes((U8)shuffle<InOrder>((U32)labels, (U32)labels), kUnlabeled);
}

// Appends those pixels to `details`, which holds `count`. Returns the new count.
HUELEX_INLINE std::size_t set_aside(const Pixels& pixels, U8 columns, std::uint64_t chosen,
                                    std::uint32_t place, std::size_t count, Details& details) {
  const auto& [r, g, b] = pixels.rgb;
  const U8 top = columns | (pixels.missing & 128);
  const U16 low[]{(U16)zip_in_groups<0>(r, g), (U16)zip_in_groups<1>(r, g)},
      high[]{(U16)zip_in_groups<0>(b, top), (U16)zip_in_groups<1>(b, top)};
  const U16 words[]{zip_in_groups<0>(low[0], high[0]), zip_in_groups<1>(low[0], high[0]),
                    zip_in_groups<0>(low[1], high[1]), zip_in_groups<1>(low[1], high[1])};
  const U32 first = U32{} + place;
#pragma GCC unroll 4
  for (std::uint32_t k = 0; k < 4; ++k) {
    const std::uint32_t mask = chosen >> k * kLanes & ((1u << kLanes) - 1);
    const U32 lanes = chosen_lanes(mask);
    const U8 offsets = iota<U8>() % 16 / 4 * 16 + iota<U8>() % 4 + static_cast<std::uint8_t>(4 * k);
    store(details.words + count, permute((U32)words[k], (I32)lanes));
    store(details.places + count, first + (U32)lookup_in_groups(offsets, (U8)(lanes | 0x80808000)));
    count += __builtin_popcount(mask);
  }
  return count;
}

// Where the corners of the pixels from `i` start. Each vector's offers lie side by side.
constexpr std::size_t offers_at(std::size_t i, std::size_t corner, std::size_t plane) {
  return 4 * Offers::kPlanes * i + (corner * Offers::kPlanes + plane) * kBytes;
}

void expand(const Offers& offers, std::size_t quad_row, std::size_t count, Corners& corners) {
  for (std::size_t i = 0; i < count; i += kBytes) {
    const U8 columns = load<U8>(corners.columns + i);
    const U8 within = columns - lookup_in_groups(columns, U8{});
    std::size_t firsts[kGroups];
    for (std::size_t g = 0; g < kGroups; ++g) firsts[g] = corners.columns[i + 16 * g];
#pragma GCC unroll 20
    for (std::size_t n = 0; n < 4 * Offers::kPlanes; ++n) {
      const std::size_t corner = n / Offers::kPlanes, plane = n % Offers::kPlanes;
      const std::uint8_t* const row = offers.at[quad_row + corner / 2][plane] + corner % 2;
      const U8 near = load_groups([&](std::size_t g) { return row + firsts[g]; });
      store(corners.at + offers_at(i, corner, plane), lookup_in_groups(near, within));
    }
  }
}

// kUnlabeled where no corner reaches the pixel.
HUELEX_INLINE U8 best_offer(const Corners& corners, std::size_t i, const Pixels& pixels) {
  const auto& [r, g, b] = pixels.rgb;
  const U8 own[]{average(average(average(r, b), g), U8{}), average(b, ~g), average(r, ~g)};
  U8 best{}, label = ~U8{};
#pragma GCC unroll 4
  for (std::size_t corner = 0; corner < 4; ++corner) {
    const auto offer = [&](int plane) {
      return load<U8>(corners.at + offers_at(i, corner, plane));
    };
    U8 claim = offer(Offers::kReach);
    for (int c = 0; c < 3; ++c)
      claim = subtract_saturating(claim, near_difference((I8)(own[c] ^ 128), (I8)offer(c)));
    label = (I8)claim > (I8)best ? offer(Offers::kLabel) : label;
    best = max(best, claim);
  }
  return label | pixels.missing;
}

// 255 less the sum of the channels' changes, or 0.
HUELEX_INLINE U8 likeness(const Pixels& pixels, const RowMemory& memory, std::size_t i) {
  U8 left = ~pixels.missing;
  for (int c = 0; c < 3; ++c) {
    const U8 before = load<U8>(memory.colors[c] + i);
    left = subtract_saturating(left, absolute_difference(pixels.rgb[c], before));
  }
  return load<U8>(memory.labels + i) == kUnlabeled ? U8{} : left;
}

// Rows are remembered in the order of their use. Each vector fetches its part of a later one.
HUELEX_INLINE void prefetch_later_row(const RowMemory& memory, std::size_t i) {
  constexpr std::size_t kPlanes = sizeof(RowMemory) / kBlock;
  const auto part = reinterpret_cast<std::uintptr_t>(&memory) + 3 * sizeof memory + kPlanes * i;
  for (std::size_t line = 0; line < kPlanes * kBytes; line += 64) {
    __builtin_prefetch(reinterpret_cast<const void*>(part + line));
  }
}

HUELEX_INLINE void remember(const Pixels& pixels, U8 alike, I8 asleep, RowMemory& memory,
                            std::size_t i) {
  for (int c = 0; c < 3; ++c) {
    store(memory.colors[c] + i, asleep ? load<U8>(memory.colors[c] + i) : pixels.rgb[c]);
  }
  store(memory.doubts + i, alike >= kNotJumped ? load<U8>(memory.doubts + i) : U8{} + kPatience);
}

template <bool kSteady, class Block>
HUELEX_INLINE void claim_rows(const Corners& corners, const Block* blocks, const TileRows rows,
                              Details& details) {
  // Details are set aside in a loop of their own, so that no branch here waits for a label.
  struct {
    std::uint64_t pixels;
    std::uint32_t x, y;
  } unclaimed[TileRows::kMaxRows * kBlock / kBytes];
  std::size_t vectors = 0;
  for (std::uint32_t y = 0; y < rows.height; ++y) {
    std::uint8_t* const labels = rows.labels + y * rows.stride;
    for (std::uint32_t i = 0; i < rows.width; i += kBytes) {
      const std::size_t left = min(kBytes, rows.width - i);
      const Pixels pixels = pixels_at(blocks[y], i);
      U8 label;
      if constexpr (kSteady) {
        RowMemory& memory = rows.memory[y];
        prefetch_later_row(memory, i);
        const U8 alike = likeness(pixels, memory, i), held = load<U8>(memory.labels + i);
        const I8 asleep =
            rows.wake ? I8{} : (alike >= kUnmoved) & (load<U8>(memory.doubts + i) == 0);
        remember(pixels, alike, asleep, memory, i);
        label = asleep ? held : best_offer(corners, i, pixels);
      } else {
        label = best_offer(corners, i, pixels);
      }
      store_bytes(labels + i, label, left);
      if (left < kBytes) label &= (U8)(iota<U8>() < static_cast<std::uint8_t>(left));
      const std::uint64_t unlabeled = find_unlabeled(label);
      unclaimed[vectors] = {unlabeled, i, y};
      vectors += unlabeled != 0;
    }
  }
  std::size_t waiting = 0;
  for (std::size_t k = 0; k < vectors; ++k) {
    const auto [chosen, x, y] = unclaimed[k];
    waiting = set_aside(pixels_at(blocks[y], x), load<U8>(corners.columns + x), chosen,
                        y * rows.stride + x, waiting, details);
  }
  store(details.words + waiting, U32{});  // later kernels read whole vectors
  details.count = waiting;
}

template <class Block>
void claim(const Corners& corners, const Block* blocks, const TileRows& rows, Details& details) {
  rows.memory ? claim_rows<true>(corners, blocks, rows, details)
              : claim_rows<false>(corners, blocks, rows, details);
}

template <class Block>
void watch(const Block& block, std::size_t count, RowMemory& memory) {
  for (std::size_t i = 0; i < count; i += kBytes) {
    const Pixels pixels = pixels_at(block, i);
    prefetch_later_row(memory, i);
    remember(pixels, likeness(pixels, memory, i), I8{}, memory, i);
  }
}

void hold(RowMemory& memory, std::size_t count, std::uint8_t* labels) {
  for (std::size_t i = 0; i < count; i += kBytes) {
    const std::size_t left = min(kBytes, count - i);
    const U8 fresh = load_bytes<U8>(labels + i, left), held = load<U8>(memory.labels + i);
    const U8 doubts = load<U8>(memory.doubts + i);
    const I8 holds = (fresh != held) & ((I8)doubts < kPatience);
    const U8 label = holds ? held : fresh;
    store(memory.doubts + i, holds ? doubts + 1 : U8{});
    store(memory.labels + i, label);
    store_bytes(labels + i, label, left);
  }
}

}  // namespace

const TileKernels tile_kernels_table{expand,       claim<Words>,    claim<Channels>,
                                     watch<Words>, watch<Channels>, hold};

}  // namespace huelex::HUELEX_ISA
