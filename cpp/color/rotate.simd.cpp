// Rotating or mirroring a plane, given as a strided view, into plain rows.
// A quarter turn is a blocked transpose: tiles of 16 bytes by one vector are loaded along the
// stored rows, transposed in registers, and stored. A mirror image reverses each vector.
#include "color/byte_runs.hpp"
#include "color/kernels.hpp"

namespace huelex::HUELEX_ISA {
namespace {

template <int count>
struct Reversed {
  static constexpr int at(int i) { return count - 1 - i; }
};

// V is a vector of the samples. The last tile each way overlaps the one before it.
template <class V>
void copy(Channel from, std::size_t width, std::size_t height, std::uint8_t* to,
          std::size_t to_stride) {
  constexpr std::ptrdiff_t kSize = sizeof(V{}[0]);
  constexpr std::size_t kWide = kBytes / kSize, kTall = 16 / kSize;
  const auto target = [&](std::size_t x, std::size_t y) { return to + y * to_stride + x * kSize; };
  const bool upwards = from.row_stride == -kSize;
  if (width >= kWide && height >= kTall && (from.row_stride == kSize || upwards)) {
    for (std::size_t left = 0; left < width; left += kWide) {
      for (std::size_t top = 0; top < height; top += kTall) {
        const std::size_t x = min(left, width - kWide), y = min(top, height - kTall);
        const std::uint8_t* const corner = address(from, x, upwards ? y + kTall - 1 : y);
        V tile[kTall];
#pragma GCC unroll 16
        for (std::size_t k = 0; k < kTall; ++k) {
          tile[k] = (V)load_groups([&](std::size_t group) {
            return corner + static_cast<std::ptrdiff_t>(group * kTall + k) * from.pixel_stride;
          });
        }
        transpose_in_groups(tile);
#pragma GCC unroll 16
        for (std::size_t k = 0; k < kTall; ++k)
          store(target(x, y + (upwards ? kTall - 1 - k : k)), tile[k]);
      }
    }
    return;
  }
  for (std::size_t y = 0; y < height; ++y) {
    std::size_t x = 0;
    for (; from.pixel_stride == -kSize && x + kWide <= width; x += kWide) {
      const V samples = load<V>(address(from, x + kWide - 1, y));
      store(target(x, y), shuffle<Reversed<kWide>>(samples, samples));
    }
    for (; x < width; ++x) std::memcpy(target(x, y), address(from, x, y), kSize);
  }
}

}  // namespace

const RotateKernels rotate_kernels_table{copy<U8>, copy<U16>};

}  // namespace huelex::HUELEX_ISA
