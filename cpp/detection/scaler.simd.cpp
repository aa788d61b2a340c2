#include "detection/scaler_kernels.hpp"
#include "simd/bytes.hpp"

namespace huelex::HUELEX_ISA {
namespace {

// Even and odd bytes have sums of their own, so nothing is shuffled.
void scale_down(const std::uint8_t* in, std::ptrdiff_t stride, std::size_t bytes,
                const std::uint16_t* weights, std::size_t count, std::uint8_t* out) noexcept {
  const auto step = [=](std::size_t i, std::size_t size) __attribute__((always_inline)) {
    U16 even = U16{} + kDownTotal / 2, odd = even;
    for (std::size_t j = 0; j < count; ++j) {
      const U16 pairs = load_bytes<U16>(in + std::ptrdiff_t(j) * stride + i, size);
      even += (pairs & 255) * weights[j], odd += (pairs >> 8) * weights[j];
    }
    store(out + i, even >> 8 | (odd & 0xff00));
  };
  if (bytes < kBytes) return step(0, bytes);
  for (std::size_t i = 0; i + kBytes < bytes; i += kBytes) step(i, kBytes);
  step(bytes - kBytes, kBytes);
}

void scale_across(const std::uint8_t* row, const AcrossTaps* taps, std::size_t blocks,
                  std::size_t rounds, std::uint8_t* out) noexcept {
  constexpr std::size_t kVectors = 16 / kLanes;
  for (; blocks; --blocks, out += 16) {
    U16 halves[kVectors] = {};
    for (const AcrossTaps* const end = taps + rounds; taps != end; ++taps) {
#pragma GCC unroll 4
      for (std::size_t n = 0; n < kVectors; ++n) {
        const U8 seen = load_groups([&](int g) { return row + taps->starts[n * kGroups + g]; });
        const U8 picked = lookup_in_groups(seen, load<U8>(taps->picks + n * kBytes));
        halves[n] += weigh_bytes(picked, load<U8>(taps->weights + n * kBytes));
      }
    }
    I32 sums[kVectors];
    for (std::size_t n = 0; n < kVectors; ++n) {
      sums[n] = (I32)((U32)(weigh_halves((U32)halves[n], 1, 1) + kAcrossTotal / 2) / kAcrossTotal);
    }
    store_narrowed_16(out, sums);
  }
}

}  // namespace

const ScalerKernels scaler_kernels_table{scale_down, scale_across};

}  // namespace huelex::HUELEX_ISA
