// Transfer functions on vectors. Only .simd.cpp files include this.
#pragma once

#include "nn/kernels.hpp"
#include "simd/math.hpp"

namespace huelex::HUELEX_ISA {

HUELEX_INLINE F32 relu(F32 x) { return max(x, F32{}); }
HUELEX_INLINE F32 softsign(F32 x) { return x / (1.0f + abs(x)); }

HUELEX_INLINE F32 activate(F32 x, Activation activation) {
  switch (activation) {
    case Activation::relu:
      return relu(x);
    case Activation::softsign:
      return softsign(x);
    case Activation::tanh:
      return 1.0f - 2.0f / (1.0f + exp(x + x));
    case Activation::sigmoid:
      return sigmoid(x);
    default:
      return x;
  }
}

}  // namespace huelex::HUELEX_ISA
