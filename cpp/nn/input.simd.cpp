// From pixels to the planes that a network reads.
#include "huelex/network.hpp"
#include "nn/activation.hpp"
#include "simd/shuffle.hpp"

namespace huelex::HUELEX_ISA {
namespace {

using nn::Plane;
using nn::Rows;

// Calls step(y, x, count) on every run of at most kLanes values.
template <class Step>
HUELEX_INLINE void for_each_run(std::size_t height, std::size_t width, const Step& step) {
  for (std::size_t y = 0; y < height; ++y) {
    std::size_t x = 0;
    for (; x + kLanes <= width; x += kLanes) step(y, x, kLanes);
    if (x < width) step(y, x, width - x);
  }
}

HUELEX_INLINE F32 load_run(const float* from, std::size_t count) {
  return count == kLanes ? load(from) : load_bytes(from, 4 * count);
}

HUELEX_INLINE void store_run(float* to, F32 v, std::size_t count) {
  count == kLanes ? store(to, v) : store_bytes(to, v, 4 * count);
}

HUELEX_INLINE void store_levels_run(std::uint8_t* to, F32 v, std::size_t count) {
  const I32 levels = to_levels(v);
  if (count == kLanes) return store_narrowed(to, levels);
  for (std::size_t i = 0; i < count; ++i) to[i] = levels[i];
}

template <class Value>
HUELEX_INLINE void fill(const Rows rows, const Value& value) {
  for_each_run(rows.height, rows.width, [=](std::size_t y, std::size_t x, std::size_t count) {
    store_run(rows.data + y * rows.stride + x, value(y, x, count), count);
  });
}

// The same, and adds the values to `moments`. Rows are summed apart, to keep rounding errors small.
template <class Value>
HUELEX_INLINE void fill(const Rows rows, nn::Moments& moments, const Value& value) {
  if (moments.count == 0) moments.pivot = value(0, 0, 1)[0];
  const float pivot = moments.pivot;
  F32 total{}, squares{};
  for (std::size_t y = 0; y < rows.height; ++y) {
    F32 row_total{}, row_squares{};
    for_each_run(1, rows.width, [&](std::size_t, std::size_t x, std::size_t count) {
      const F32 v = value(y, x, count);
      store_run(rows.data + y * rows.stride + x, v, count);
      F32 gap = v - pivot;
      if (count < kLanes) gap = iota() < static_cast<int>(count) ? gap : F32{};
      row_total += gap;
      row_squares = fma(gap, gap, row_squares);
    });
    total += row_total;
    squares += row_squares;
  }
  moments.count += rows.height * rows.width;
  moments.sum += reduce_sum(total);
  moments.squares += reduce_sum(squares);
}

std::uint64_t sum_bytes(const std::uint8_t* bytes, std::size_t count) noexcept {
  std::uint64_t total = 0;
  while (count >= kBytes) {
    U16 sums{};
    for (int i = 0; i < 128 && count >= kBytes; ++i, bytes += kBytes, count -= kBytes) {
      sums += (load<U16>(bytes) & 255) + (load<U16>(bytes) >> 8);
    }
    total += reduce_sum(to_float(((U32)sums & 0xffff) + ((U32)sums >> 16)));
  }
  while (count) total += bytes[--count];
  return total;
}

void gain(const std::uint8_t* in, std::size_t count, const float* gains,
          std::uint8_t* out) noexcept {
  F32 factors[3];
  for (std::size_t i = 0; i < 3 * kLanes; ++i) factors[i / kLanes][i % kLanes] = gains[i % 3];
  std::size_t i = 0;
  while (i + 3 * kLanes <= 3 * count) {
    for (const F32 factor : factors) {
      const F32 x = to_float(load_widened(in + i)) * factor;
      store_narrowed(out + i, round_to_int(min(x, splat(255))));
      i += kLanes;
    }
  }
  for (; i < 3 * count; ++i) out[i] = __builtin_rintf(min(in[i] * gains[i % 3], 255.0f));
}

constexpr float kUnit = 1.0f / 255;

// Stores value(y, x, count) for every run, as floats or as levels.
template <class Value>
HUELEX_INLINE void fill_either(std::size_t rows, std::size_t width, void* out, std::size_t stride,
                               nn::Quantization quantization, const Value& value) {
  if (quantization.scale == 0) return fill({static_cast<float*>(out), stride, rows, width}, value);
  const float inverse = 1 / quantization.scale, zero = quantization.zero_point;
  for_each_run(rows, width, [=](std::size_t y, std::size_t x, std::size_t count) {
    store_levels_run(static_cast<std::uint8_t*>(out) + y * stride + x,
                     value(y, x, count) * inverse + zero, count);
  });
}

void halve(const std::uint8_t* in, std::size_t count, std::uint8_t* out) {
  if (count < kBytes) return store_bytes(out, load_bytes<U8>(in, count) >> 1, count);
  for (std::size_t i = 0; i < count; i += kBytes) {
    const std::size_t at = min(i, count - kBytes);
    store(out + at, load<U8>(in + at) >> 1);
  }
}

void from_bytes(const std::uint8_t* in, std::ptrdiff_t in_stride, std::size_t rows,
                std::size_t width, void* out, std::size_t out_stride,
                nn::Quantization quantization) noexcept {
  if (quantization.scale == kHalvedByteScale && quantization.zero_point == 0) {
    for (std::size_t y = 0; y < rows; ++y) {
      halve(in + std::ptrdiff_t(y) * in_stride, width,
            static_cast<std::uint8_t*>(out) + y * out_stride);
    }
    return;
  }
  fill_either(rows, width, out, out_stride, quantization,
              [=](std::ptrdiff_t y, std::size_t x, std::size_t count) {
                const std::uint8_t* from = in + y * in_stride + x;
                if (count == kLanes) return to_float(load_widened(from)) * kUnit;
                const U8 tail = load_bytes<U8>(from, count);
                return to_float(load_widened(reinterpret_cast<const std::uint8_t*>(&tail))) * kUnit;
              });
}

void from_floats(const float* in, std::size_t rows, std::size_t width, void* out,
                 std::size_t out_stride, nn::Quantization quantization) noexcept {
  fill_either(rows, width, out, out_stride, quantization,
              [=](std::size_t y, std::size_t x, std::size_t count) {
                return load_run(in + y * width + x, count);
              });
}

void pad_floats(const float* in, std::size_t pixels, std::size_t channels,
                const nn::View& out) noexcept {
  const std::size_t total = pixels * channels;
  fill_either(pixels, nn::round_up(channels, kLanes), out.data, out.pixel, out.quantization,
              [=](std::size_t pixel, std::size_t c, std::size_t) {
                const std::size_t at = pixel * channels + c;
                const F32 v = load_run(in + at, min(kLanes, total - at));
                return iota() < static_cast<int>(channels - c) ? v : F32{};
              });
}

struct Rgb {
  F32 r, g, b;  // 0 to 255
  F32 largest() const { return max(r, max(g, b)); }
  F32 range() const { return largest() - min(r, min(g, b)); }

  // In turns; 0 for greys.
  F32 hue() const {
    const F32 top = largest(), inverse = (1.0f / 6) / max(range(), splat(1));
    const F32 turns = top == r   ? (g - b) * inverse
                      : top == g ? (b - r) * inverse + 1.0f / 3
                                 : (r - g) * inverse + 2.0f / 3;
    return turns < 0.0f ? turns + 1.0f : turns;
  }
};

// For -1 to 1 turns.
HUELEX_INLINE F32 cosine(F32 turns) {
  const F32 angle = (abs(abs(turns) - 0.5f) - 0.25f) * 6.28318531f;
  return angle * polynomial(angle * angle, 1, -1 / 6.0f, 1 / 120.0f, -1 / 5040.0f, 1 / 362880.0f,
                            -1 / 39916800.0f);
}

// The angle of (x, y), from 0 to 1 turn.
HUELEX_INLINE F32 angle(F32 x, F32 y) {
  const F32 ratio = min(abs(x), abs(y)) / max(max(abs(x), abs(y)), splat(1e-20f));
  const F32 half = ratio / (1.0f + sqrt(fma(ratio, ratio, 1.0f)));  // tan of half the angle
  F32 turns = half * 0.318309886f *
              polynomial(half * half, 1, -1 / 3.0f, 1 / 5.0f, -1 / 7.0f, 1 / 9.0f, -1 / 11.0f);
  turns = abs(y) > abs(x) ? 0.25f - turns : turns;
  turns = x < 0.0f ? 0.5f - turns : turns;
  return y < 0.0f ? 1.0f - turns : turns;
}

void rgb_plane(const std::uint8_t* rgb, std::ptrdiff_t stride, Plane plane, bool root,
               const Rows& rows, nn::Moments& moments) noexcept {
  const BytePicker pick(0x00020100 | BytePicker::kNone << 24, 3, 0);
  // The picker reads a whole vector, which must not pass the end of the caller's pixels.
  const std::ptrdiff_t length = 3 * rows.width, last = rows.height - 1;
  const auto of_pixels = [&](auto value) {
    return [=](std::ptrdiff_t y, std::size_t x, std::size_t count) __attribute__((always_inline)) {
      const std::uint8_t* from = rgb + y * stride + 3 * x;
      U8 tail;
      if ((stride == length ? last - y + 1 : 1) * length - 3 * x < kBytes) {
        tail = load_bytes<U8>(from, 3 * count);
        from = reinterpret_cast<const std::uint8_t*>(&tail);
      }
      const U32 p = pick(from);
      const F32 v = value(Rgb{to_float(p & 255), to_float(p >> 8 & 255), to_float(p >> 16 & 255)});
      return root ? sqrt(v) : v;
    };
  };
  const auto brightness = [&](auto value) { fill(rows, moments, of_pixels(value)); };
  const auto color = [&](auto value) { fill(rows, of_pixels(value)); };
  switch (plane) {
    case Plane::red:
      return brightness([](Rgb p) { return p.r * kUnit; });
    case Plane::green:
      return brightness([](Rgb p) { return p.g * kUnit; });
    case Plane::blue:
      return brightness([](Rgb p) { return p.b * kUnit; });
    case Plane::value:
      return brightness([](Rgb p) { return p.largest() * kUnit; });
    case Plane::saturation:
      return color([](Rgb p) { return p.range() / max(p.largest(), splat(1)); });
    case Plane::hue:
      return color([](Rgb p) { return p.hue(); });
    case Plane::hue_x:
      return color([](Rgb p) { return p.range() > 0.0f ? cosine(p.hue()) : F32{}; });
    case Plane::hue_y:
      return color([](Rgb p) { return p.range() > 0.0f ? cosine(p.hue() - 0.25f) : F32{}; });
    default:
      return brightness([](Rgb p) {
        return fma(p.r, 0.299f * kUnit, fma(p.g, 0.587f * kUnit, p.b * (0.114f * kUnit)));
      });
  }
}

void lab_plane(const float* lab, Plane plane, bool root, const Rows& rows,
               nn::Moments& moments) noexcept {
  // Below this chroma the hue is rounding noise, and counts as 0.
  constexpr float kNeutral = 0.05f;
  const std::size_t width = rows.width;
  const auto value = [=](std::size_t y, std::size_t x, std::size_t) {
    const float* pixels = lab + 3 * (y * width + x);
    const F32 p = load(pixels), q = load(pixels + kLanes), r = load(pixels + 2 * kLanes);
    if (plane == Plane::lightness) {
      const F32 lightness = from_triples<0>(p, q, r) * 0.01f;
      return root ? sqrt(relu(lightness)) : lightness;
    }
    const F32 a = from_triples<1>(p, q, r), b = from_triples<2>(p, q, r);
    if (plane == Plane::a || plane == Plane::b)
      return ((plane == Plane::a ? a : b) + 128.0f) * kUnit;
    const F32 chroma = sqrt(a * a + b * b);
    if (plane == Plane::chroma) return chroma * 0.01f;
    if (plane == Plane::lab_hue) return chroma > kNeutral ? angle(a, b) : F32{};
    return chroma > kNeutral ? (plane == Plane::lab_hue_x ? a : b) / chroma : F32{};
  };
  plane == Plane::lightness ? fill(rows, moments, value) : fill(rows, value);
}

void term_planes(const float* scores, std::size_t terms, const Rows& rows,
                 std::size_t plane_stride) noexcept {
  for_each_run(rows.height, rows.width, [&](std::size_t y, std::size_t x, std::size_t count) {
    const float* pixels = scores + (y * rows.width + x) * terms;
    F32 blocks[(kMaxTerms + 1) / kLanes][kLanes];
    for (std::size_t t = 0; t < terms; t += kLanes) {
      F32(&block)[kLanes] = blocks[t / kLanes];
#pragma GCC unroll 16
      for (std::size_t i = 0; i < kLanes; ++i)
        block[i] = load(pixels + min(i, count - 1) * terms + t);
      transpose(block);
    }
    const auto z = [&](std::size_t t) -> F32& { return blocks[t / kLanes][t % kLanes]; };
    F32 largest = z(0), sum{};
    for (std::size_t t = 1; t < terms; ++t) largest = max(largest, z(t));
    // The floor keeps subnormal numbers, which are slow, out of the layers.
    for (std::size_t t = 0; t < terms; ++t) {
      z(t) = exp(max(z(t) - largest, splat(-30)) * 0.5f);
      sum = fma(z(t), z(t), sum);
    }
    const F32 inverse = 1.0f / sqrt(sum);
    for (std::size_t t = 0; t < terms; ++t) {
      store_run(rows.data + t * plane_stride + y * rows.stride + x, z(t) * inverse, count);
    }
  });
}

void rescale(const Rows& rows, float scale, float offset) noexcept {
  fill(rows, [=](std::size_t y, std::size_t x, std::size_t count) {
    return fma(load_run(rows.data + y * rows.stride + x, count), scale, offset);
  });
}

void quantize(const Rows& given, float scale, float offset, std::uint8_t* out) noexcept {
  const Rows rows = given;
  const std::size_t whole = rows.width / nn::kChannelBlock * nn::kChannelBlock;
  for (std::size_t y = 0; y < rows.height; ++y, out += rows.stride) {
    const float* const in = rows.data + y * rows.stride;
    for (std::size_t x = 0; x < whole; x += nn::kChannelBlock) {
      F32 levels[kBlockVectors];
      UNROLLED for (std::size_t n = 0; n < kBlockVectors; ++n) {
        // Too low a value rounds to the least int32, which is clipped as it should be.
        levels[n] = min(fma(load(in + x + n * kLanes), scale, offset), splat(nn::kMaxLevel));
      }
      store_levels(out + x, levels, 0);
    }
    for_each_run(1, rows.width - whole, [=](std::size_t, std::size_t x, std::size_t count) {
      store_levels_run(out + whole + x, fma(load(in + whole + x), scale, offset), count);
    });
  }
}

}  // namespace

const nn::InputKernels input_kernels_table{sum_bytes,  gain,      from_bytes, from_floats,
                                           pad_floats, rgb_plane, lab_plane,  term_planes,
                                           rescale,    quantize};

}  // namespace huelex::HUELEX_ISA
