#include "detection/kernels.hpp"
#include "nn/kernels.hpp"
#include "simd/dot.hpp"

#define UNROLLED _Pragma("GCC unroll 32")

namespace huelex::HUELEX_ISA {
namespace {

void lift_shadows(std::uint8_t* bytes, std::size_t count) noexcept {
  std::size_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    store_narrowed(bytes + i, round_to_int(sqrt(to_float(load_widened(bytes + i)) * 255.0f)));
  }
  for (; i < count; ++i) bytes[i] = __builtin_sqrtf(bytes[i] * 255.0f) + 0.5f;
}

void halve(const std::uint8_t* in, std::size_t count, std::uint8_t* out) noexcept {
  if (count < kBytes) return store_bytes(out, load_bytes<U8>(in, count) >> 1, count);
  for (std::size_t i = 0; i < count; i += kBytes) {
    const std::size_t at = min(i, count - kBytes);
    store(out + at, load<U8>(in + at) >> 1);
  }
}

constexpr int kRun = kRegisters == 32 ? 16 : 8;  // positions whose sums stay in registers

template <int Size, int Dilation, int Inputs>
void slide_run(const RowConvolution& c, std::size_t x, std::size_t column) {
  I32 sums[kRun] = {};
  for (int y = 0; y < Size; ++y) {
    const std::uint8_t* in = c.in + c.rows[y] + x * Inputs;
    const float* filter = c.weights + y * Size * (Inputs / 4) * c.depth + column;
    _Pragma("GCC unroll 1") for (int quad = 0; quad < Inputs / 4;
                                 ++quad, in += 4, filter += c.depth) {
      I32 weights[Size];
      UNROLLED for (int k = 0; k < Size; ++k) weights[k] =
          load<I32>(filter + k * (Inputs / 4) * c.depth);
      UNROLLED for (int i = 0; i < kRun + (Size - 1) * Dilation; ++i) {
        const I32 value = load<std::int32_t>(in + i * Inputs) - I32{};
        UNROLLED for (int k = 0; k < Size; ++k) {
          const int m = i - k * Dilation;
          if (m >= 0 && m < kRun) sums[m] = dot4(sums[m], value, weights[k]);
        }
      }
    }
  }
  const F32 scale = load(c.scale + column), bias = load(c.bias + column);
  const std::size_t depth = c.depth;
  std::uint8_t* const out = c.out + x * depth + column;
  UNROLLED for (int m = 0; m < kRun; ++m) {
    const F32 value = clamp(to_float(sums[m]) * scale + bias, 0, nn::kLargestByte);
    store_narrowed(out + m * depth, round_to_int(value));
  }
}

template <int Size, int Dilation, int Inputs>
bool slide_if(const RowConvolution& c) {
  if (c.size != Size || c.dilation != Dilation || c.inputs != Inputs || c.width < kRun)
    return false;
  for (std::size_t column = 0; column < c.depth; column += kLanes) {
    for (std::size_t x = 0; x < c.width; x += kRun) {
      slide_run<Size, Dilation, Inputs>(c, min(x, c.width - kRun), column);
    }
  }
  return true;
}

// The hidden layers of the search network that Detector.train makes.
bool slide(const RowConvolution& c) noexcept {
  return slide_if<2, 1, 32>(c) || slide_if<3, 2, 16>(c);
}

}  // namespace

const DetectionKernels detection_kernels_table{lift_shadows, halve, slide};

}  // namespace huelex::HUELEX_ISA
