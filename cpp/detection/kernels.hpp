#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/dispatch.hpp"

namespace huelex {

struct DetectionKernels {
  // Replaces each byte x by round(sqrt(255 x)).
  void (*sqrt_gamma)(std::uint8_t* bytes, std::size_t count) noexcept;
};

HUELEX_DECLARE_KERNELS(DetectionKernels, detection_kernels)

}  // namespace huelex
