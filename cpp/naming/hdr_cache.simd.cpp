// Lookups in the cache of HDR labels.
#include "naming/hdr_cache.hpp"
#include "color/byte_runs.hpp"
#include "huelex/lexicon.hpp"
#include "simd/bytes.hpp"
#include "simd/gather.hpp"

namespace huelex::HUELEX_ISA {
namespace {

bool look_up(const HdrCache& cache, const Image& image, Run run, std::uint8_t* labels,
             std::uint32_t place, HdrMisses& misses) {
  constexpr std::uint32_t kBits = HdrCache::kSampleBits, kMax = HdrCache::kMaxSample;
  const int sx = image.chroma_shift_x, sy = image.chroma_shift_y;
  Staging staging[3];
  const ByteRun ys = channel_run(image.channels[0], image.width, run, 2, 0, 0, staging[0]);
  const ByteRun us = channel_run(image.channels[1], image.width, run, 2, sx, sy, staging[1]);
  const ByteRun vs = channel_run(image.channels[2], image.width, run, 2, sx, sy, staging[2]);
  alignas(64) std::uint32_t triples[kBlock], slots[kBlock];
  U32 all{};
  std::size_t i = 0;
  for (; i < run.count; i += kLanes) {
    const U32 y = ys[i], u = us[i], v = vs[i];
    all |= y | u | v;
    store(triples + i, y | u << kBits | v << 2 * kBits);
    // A chroma's lumas lie side by side, and nearby chromas far apart.
    const U32 slot = (U32)weigh_halves(u | v << 16, 8719, 21523) + y;
    store(slots + i, slot & ((1 << HdrCache::kSlotBits) - 1));
  }
  if (any(all & ~kMax)) return false;
  for (; i % kBytes; i += kLanes) store(triples + i, U32{}), store(slots + i, U32{});

  std::size_t held = misses.count;
  for (i = 0; i < run.count; i += kBytes) {
    U32 found[4];
#pragma GCC unroll 4
    for (std::size_t k = 0, at = i; k < 4; ++k, at += kLanes) {
      const U32 entry = gather(cache.slots, slots + at);
      found[k] = (entry ^ load<U32>(triples + at)) >> kBits == 0 ? entry & 255 : U32{};
    }
    const U8 label = narrowed(found) - 1;
    const std::size_t left = min(kBytes, run.count - i);
    store_bytes(labels + place + i, label, left);
    const std::uint64_t lacking = find_bytes(label, kUnlabeled) & ~0ull >> (64 - left);
    if (!lacking) continue;
#pragma GCC unroll 4
    for (std::uint32_t k = 0, at = i; k < 4; ++k, at += kLanes) {
      const std::uint32_t mask = lacking >> k * kLanes & ((1u << kLanes) - 1);
      const U32 places = (iota<U32>() + (place + at)) << HdrCache::kSlotBits;
      store(misses.triples + held, compress(load<U32>(triples + at), mask));
      store(misses.slots + held, compress(load<U32>(slots + at) | places, mask));
      held += __builtin_popcount(mask);
    }
  }
  misses.count = held;
  return true;
}

}  // namespace

const HdrKernels hdr_kernels_table{look_up};

}  // namespace huelex::HUELEX_ISA
