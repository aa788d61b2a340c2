#include "detection/kernels.hpp"
#include "simd/vec.hpp"

namespace huelex::HUELEX_ISA {
namespace {

void sqrt_gamma(std::uint8_t* bytes, std::size_t count) noexcept {
  std::size_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    store_narrowed(bytes + i, round_to_int(sqrt(to_float(load_widened(bytes + i)) * 255.0f)));
  }
  for (; i < count; ++i) bytes[i] = __builtin_sqrtf(bytes[i] * 255.0f) + 0.5f;
}

}  // namespace

const DetectionKernels detection_kernels_table{sqrt_gamma};

}  // namespace huelex::HUELEX_ISA
