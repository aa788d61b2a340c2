// The elementwise steps of training: pooling, batch normalisation and their gradients.
#include "nn/activation.hpp"

namespace huelex::HUELEX_ISA {
namespace {

using nn::Epilogue;

void pool(const float* in, std::size_t count, std::size_t padded_channels, float* out,
          std::uint8_t* choices) noexcept {
  for (std::size_t m = 0; m < count;
       ++m, in += 4 * padded_channels, out += padded_channels, choices += padded_channels) {
    for (std::size_t i = 0; i < padded_channels; i += kLanes) {
      F32 most = load(in + i);
      I32 choice{};
#pragma GCC unroll 3
      for (int k = 1; k < 4; ++k) {
        const F32 x = load(in + k * padded_channels + i);
        choice = x > most ? k - I32{} : choice;
        most = max(x, most);
      }
      store(out + i, most);
      store_narrowed(choices + i, choice);
    }
  }
}

void unpool(const float* in, std::size_t count, std::size_t padded_channels,
            const std::uint8_t* choices, float* out) noexcept {
  for (std::size_t m = 0; m < count;
       ++m, in += padded_channels, out += 4 * padded_channels, choices += padded_channels) {
    for (std::size_t i = 0; i < padded_channels; i += kLanes) {
      const F32 x = load(in + i);
      const I32 choice = load_widened(choices + i);
#pragma GCC unroll 4
      for (int k = 0; k < 4; ++k) store(out + k * padded_channels + i, choice == k ? x : F32{});
    }
  }
}

HUELEX_INLINE F32 inverse_spread(F32 variance) {
  return 1.0f / sqrt(variance + nn::kVarianceFloor);
}

void normalize(const Epilogue& finish) noexcept {
  const Epilogue f = finish;  // a copy, which no store can alias
  const std::size_t count = f.pixels.count;
  for (std::size_t i = 0; i < f.padded_channels; i += kLanes) {
    float* values = f.normalized + i;
    const F32 pivot = load(values);
    F32 sum{}, squares{};
    for (std::size_t m = 0; m < count; ++m) {
      const F32 x = load(values + m * f.padded_channels) - pivot;
      sum += x;
      squares += x * x;
    }
    const F32 shift = sum / splat(count), mean = pivot + shift;
    const F32 variance = relu(squares / splat(count) - shift * shift);
    store(f.mean + i, mean);
    store(f.variance + i, variance);
    const F32 inverse = inverse_spread(variance), gain = load(f.gain + i), bias = load(f.bias + i);
    for (std::size_t m = 0; m < count; ++m) {
      const F32 x = (load(values + m * f.padded_channels) - mean) * inverse;
      store(values + m * f.padded_channels, x);
      store(f.out + f.pixels.at[m] + i, activate_inline(fma(x, gain, bias), {f.activation}));
    }
  }
}

// The derivative of the activation is taken from its output y.
HUELEX_INLINE F32 through(Activation activation, F32 y, F32 gradient) {
  if (activation == Activation::relu) return y > 0.0f ? gradient : F32{};
  if (activation == Activation::softsign) return gradient * (1.0f - abs(y)) * (1.0f - abs(y));
  return gradient;
}

void backward(const Epilogue& finish, const float* gradient, float* delta, float* bias_gradient,
              float* gain_gradient) noexcept {
  const Epilogue f = finish;
  const std::size_t count = f.pixels.count;
  for (std::size_t i = 0; i < f.padded_channels; i += kLanes) {
    F32 sum{}, moment{};
    for (std::size_t m = 0; m < count; ++m) {
      const std::size_t at = f.pixels.at[m] + i;
      const F32 d = through(f.activation, load(f.out + at), load(gradient + at));
      store(delta + m * f.padded_channels + i, d);
      sum += d;
      if (f.normalized) moment += d * load(f.normalized + m * f.padded_channels + i);
    }
    store(bias_gradient + i, sum);
    if (!f.normalized) continue;
    store(gain_gradient + i, moment);
    const F32 scale = load(f.gain + i) * inverse_spread(load(f.variance + i));
    const F32 mean = sum / splat(count), slope = -moment / splat(count);
    for (std::size_t at = i; at < count * f.padded_channels; at += f.padded_channels) {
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
