// The elementwise steps of training: pooling, batch normalisation and their gradients.
#include "nn/activation.hpp"

namespace huelex::HUELEX_ISA {
namespace {

using nn::Finish;

void pool(const float* in, std::size_t count, std::size_t depth, float* out,
          std::uint8_t* choices) noexcept {
  for (std::size_t m = 0; m < count; ++m, in += 4 * depth, out += depth, choices += depth) {
    for (std::size_t i = 0; i < depth; i += kLanes) {
      F32 most = load(in + i);
      I32 choice{};
#pragma GCC unroll 3
      for (int k = 1; k < 4; ++k) {
        const F32 x = load(in + k * depth + i);
        choice = x > most ? k - I32{} : choice;
        most = max(x, most);
      }
      store(out + i, most);
      store_narrowed(choices + i, choice);
    }
  }
}

void unpool(const float* in, std::size_t count, std::size_t depth, const std::uint8_t* choices,
            float* out) noexcept {
  for (std::size_t m = 0; m < count; ++m, in += depth, out += 4 * depth, choices += depth) {
    for (std::size_t i = 0; i < depth; i += kLanes) {
      const F32 x = load(in + i);
      const I32 choice = load_widened(choices + i);
#pragma GCC unroll 4
      for (int k = 0; k < 4; ++k) store(out + k * depth + i, choice == k ? x : F32{});
    }
  }
}

HUELEX_INLINE F32 inverse_spread(F32 variance) {
  return 1.0f / sqrt(variance + nn::kVarianceFloor);
}

void normalize(const Finish& finish) noexcept {
  const Finish f = finish;  // a copy, which no store can alias
  const std::size_t count = f.pixels.count;
  for (std::size_t i = 0; i < f.depth; i += kLanes) {
    float* values = f.normalized + i;
    const F32 pivot = load(values);
    F32 sum{}, squares{};
    for (std::size_t m = 0; m < count; ++m) {
      const F32 x = load(values + m * f.depth) - pivot;
      sum += x;
      squares += x * x;
    }
    const F32 shift = sum / splat(count), mean = pivot + shift;
    const F32 variance = relu(squares / splat(count) - shift * shift);
    store(f.mean + i, mean);
    store(f.variance + i, variance);
    const F32 inverse = inverse_spread(variance), gain = load(f.gain + i), bias = load(f.bias + i);
    for (std::size_t m = 0; m < count; ++m) {
      const F32 x = (load(values + m * f.depth) - mean) * inverse;
      store(values + m * f.depth, x);
      store(f.out + f.pixels.at[m] + i, activate(fma(x, gain, bias), f.activation));
    }
  }
}

// The derivative of the activation is taken from its output y.
HUELEX_INLINE F32 through(Activation activation, F32 y, F32 gradient) {
  if (activation == Activation::relu) return y > 0.0f ? gradient : F32{};
  if (activation == Activation::softsign) return gradient * (1.0f - abs(y)) * (1.0f - abs(y));
  return gradient;
}

void backward(const Finish& finish, const float* gradient, float* delta, float* bias_gradient,
              float* gain_gradient) noexcept {
  const Finish f = finish;
  const std::size_t count = f.pixels.count;
  for (std::size_t i = 0; i < f.depth; i += kLanes) {
    F32 sum{}, moment{};
    for (std::size_t m = 0; m < count; ++m) {
      const std::size_t at = f.pixels.at[m] + i;
      const F32 d = through(f.activation, load(f.out + at), load(gradient + at));
      store(delta + m * f.depth + i, d);
      sum += d;
      if (f.normalized) moment += d * load(f.normalized + m * f.depth + i);
    }
    store(bias_gradient + i, sum);
    if (!f.normalized) continue;
    store(gain_gradient + i, moment);
    const F32 scale = load(f.gain + i) * inverse_spread(load(f.variance + i));
    const F32 mean = sum / splat(count), slope = -moment / splat(count);
    for (std::size_t at = i; at < count * f.depth; at += f.depth) {
      store(delta + at, scale * fma(load(f.normalized + at), slope, load(delta + at) - mean));
    }
  }
}

void add(const float* in, std::size_t count, float* out) noexcept {
  for (std::size_t i = 0; i < count; i += kLanes) store(out + i, load(out + i) + load(in + i));
}

}  // namespace

const nn::TrainingKernels training_kernels_table{pool, unpool, normalize, backward, add};

}  // namespace huelex::HUELEX_ISA
