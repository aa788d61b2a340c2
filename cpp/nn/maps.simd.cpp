// The kernels of every operator but the dense convolution. Lanes hold channels.
#include "nn/activation.hpp"
#include "simd/shuffle.hpp"

namespace huelex::HUELEX_ISA {
namespace {

using nn::Target;
using nn::View;

HUELEX_INLINE bool is_int8(const View& view) { return view.quantization.scale > 0; }

// Whether values can go from one to the other as bytes.
HUELEX_INLINE bool stays_as_is(const View& in, const Target& out) {
  return out.nonlinearity.kind == Activation::none &&
         in.quantization.scale == out.view.quantization.scale &&
         in.quantization.zero_point == out.view.quantization.zero_point;
}

void copy(const View& in, const Target& out, std::size_t width, std::size_t channels,
          std::size_t room) noexcept {
  const Loader read(in);
  const Storer write(out);
  const std::size_t whole =
      nn::round_up(channels, kLanes) <= room ? channels : channels / kLanes * kLanes;
  const std::size_t in_pixel = in.pixel, out_pixel = out.view.pixel;
  for (std::size_t x = 0; x < width; ++x) {
    for (std::size_t c = 0; c < whole; c += kLanes)
      write(x * out_pixel + c, read(x * in_pixel + c));
  }
  if (whole == channels) return;
  F32 tail;
  Storer write_tail(out);
  write_tail.data = &tail;
  const std::size_t unit = write.int8 ? 1 : sizeof(float);
  for (std::size_t x = 0; x < width; ++x) {
    write_tail(0, read(x * in_pixel + whole));
    std::memcpy(static_cast<char*>(write.data) + (x * out_pixel + whole) * unit, &tail,
                (channels - whole) * unit);
  }
}

// A residual connection in int8: the general case below, without its branches.
void add_levels(const nn::ArithmeticRow& r) {
  const auto *a = static_cast<const std::uint8_t*>(r.a.data),
             *b = static_cast<const std::uint8_t*>(r.b.data);
  const nn::Quantization qa = r.a.quantization, qb = r.b.quantization;
  const Storer write(r.out);
  const int min_level = write.nonlinearity.kind == Activation::relu ? write.zero : 0;
  const std::size_t count = r.width * r.a.pixel;
  const auto add = [&]<std::size_t Vectors>(std::size_t i) {
    F32 levels[Vectors];
    UNROLLED for (std::size_t n = 0; n < Vectors; ++n) {
      const F32 sum = to_float(load_widened(a + i + n * kLanes) - qa.zero_point) * qa.scale +
                      to_float(load_widened(b + i + n * kLanes) - qb.zero_point) * qb.scale;
      levels[n] = sum * write.inverse + write.zero;
    }
    store_level_blocks(static_cast<std::uint8_t*>(write.data) + i, levels, min_level);
  };
  std::size_t i = 0;
  for (; i + kBytes <= count; i += kBytes) add.operator()<4>(i);
  for (; i < count; i += nn::kChannelBlock) add.operator()<kBlockVectors>(i);
}

// The same in float32. With a step of 0, a map of one pixel is added to each of the other's.
template <bool Relu>
void add_floats(const nn::ArithmeticRow r) {
  const auto *a = static_cast<const float*>(r.a.data), *b = static_cast<const float*>(r.b.data);
  auto* out = static_cast<float*>(r.out.view.data);
  for (std::size_t x = 0; x < r.width;
       ++x, a += r.a.pixel, b += r.b.pixel, out += r.out.view.pixel) {
    for (std::size_t c = 0; c < r.channels; c += kLanes) {
      const F32 sum = load(a + c) + load(b + c);
      store(out + c, Relu ? relu(sum) : sum);
    }
  }
}

void arithmetic(const nn::ArithmeticRow& row) noexcept {
  const nn::ArithmeticRow r = row;
  const Activation activation = r.out.nonlinearity.kind;
  if (!r.multiply && !r.one_channel && activation <= Activation::relu) {
    const int int8s = is_int8(r.a) + is_int8(r.b) + is_int8(r.out.view);
    if (int8s == 0)
      return (activation == Activation::relu ? add_floats<true> : add_floats<false>)(r);
    const float largest = nn::kMaxLevel * (r.a.quantization.scale + r.b.quantization.scale);
    const bool bounded = largest < nn::kMaxUnclippedLevel * r.out.view.quantization.scale;
    if (int8s == 3 && r.a.pixel && r.b.pixel && bounded) return add_levels(r);
  }
  const Loader read_a(r.a), read_b(r.b);
  const Storer write(r.out);
  for (std::size_t x = 0; x < r.width; ++x) {
    for (std::size_t c = 0; c < r.channels; c += kLanes) {
      const F32 a = read_a(x * r.a.pixel + c);
      const F32 b = r.one_channel ? splat(read_b(x * r.b.pixel)[0]) : read_b(x * r.b.pixel + c);
      write(x * r.out.view.pixel + c, r.multiply ? a * b : a + b);
    }
  }
}

// Each row is summed apart, which keeps the rounding error of a large map small.
template <bool Average>
void pool_row(const nn::PoolRow r) {
  const Loader read(r.in);
  const Storer write(r.out);
  const auto join = [](F32 a, F32 b) { return Average ? a + b : max(a, b); };
  const F32 start = splat(Average ? 0 : -__builtin_inff());
  for (std::size_t x = 0; x < r.width; ++x) {
    const std::size_t first = max(x * r.stride, r.left) - r.left;
    const std::size_t last = min(x * r.stride + r.columns - r.left, r.in_width);
    const float share = 1.0f / (r.rows * (last - first));
    for (std::size_t c = 0; c < r.channels; c += kLanes) {
      F32 total = start;
      for (std::size_t y = 0; y < r.rows; ++y) {
        F32 row = read(y * r.in.row + first * r.in.pixel + c);
        for (std::size_t i = first + 1; i < last; ++i)
          row = join(row, read(y * r.in.row + i * r.in.pixel + c));
        total = join(total, row);
      }
      write(x * r.out.view.pixel + c, Average ? total * share : total);
    }
  }
}

void pool(const nn::PoolRow& r) noexcept { r.average ? pool_row<true>(r) : pool_row<false>(r); }

void upsample(const nn::UpsampleRow& row) noexcept {
  const nn::UpsampleRow r = row;
  const std::size_t pixel = r.in.pixel, top = r.row.first * r.in.row,
                    bottom = r.row.second * r.in.row;
  if (!r.bilinear && stays_as_is(r.in, r.out)) {
    const std::size_t unit = is_int8(r.in) ? 1 : sizeof(float), bytes = pixel * unit;
    auto* to = static_cast<char*>(r.out.view.data);
    for (std::size_t x = 0; x < r.width; ++x) {
      const char* from =
          static_cast<const char*>(r.in.data) + top * unit + r.columns[x].first * bytes;
      std::size_t i = 0;
      for (; i + kBytes <= bytes; i += kBytes) store(to + i, load(from + i));
      for (; i < bytes; i += 16) std::memcpy(to + i, from + i, 16);
      to += bytes;
    }
    return;
  }
  const Loader read(r.in);
  const Storer write(r.out);
  const auto mix = [](F32 a, F32 b, float weight) { return a + (b - a) * weight; };
  for (std::size_t x = 0; x < r.width; ++x) {
    const auto [first, second, weight] = r.columns[x];
    for (std::size_t c = 0; c < r.channels; c += kLanes) {
      const std::size_t left = first * pixel + c, right = second * pixel + c;
      F32 value = read(top + left);
      if (r.bilinear) {
        value = mix(mix(value, read(top + right), weight),
                    mix(read(bottom + left), read(bottom + right), weight), r.row.weight);
      }
      write(x * pixel + c, value);
    }
  }
}

HUELEX_INLINE F32 load_raw(const float* from) { return load(from); }
HUELEX_INLINE F32 load_raw(const std::uint8_t* from) { return to_float(load_widened(from)); }

// Covers the pixels from x on with runs of `Pixels`, and the rest one by one.
template <class T, int Pixels>
void depthwise_runs(const nn::DepthwiseRow r, std::size_t x = 0) {
  const Storer write(r.out);
  const std::size_t pixel = r.in.pixel, step = r.stride * pixel;
  for (; x + Pixels <= r.width; x += Pixels) {
    for (std::size_t c = 0; c < r.channels; c += kLanes) {
      F32 sums[Pixels] = {};
      const float* weights = r.weights + c;
      for (std::size_t v = 0; v < r.rows; ++v) {
        const T* in = static_cast<const T*>(r.in.data) + v * r.dilation * r.in.row + x * step + c;
        for (std::size_t u = 0; u < r.columns; ++u, in += r.dilation * pixel, weights += pixel) {
          const F32 weight = load(weights);
          UNROLLED for (int m = 0; m < Pixels; ++m) sums[m] =
              fma(load_raw(in + m * step), weight, sums[m]);
        }
      }
      UNROLLED for (int m = 0; m < Pixels; ++m) write((x + m) * pixel + c, sums[m], r.scaling, c);
    }
  }
  if constexpr (Pixels > 1) depthwise_runs<T, 1>(r, x);
}

void depthwise(const nn::DepthwiseRow& r) noexcept {
  is_int8(r.in) ? depthwise_runs<std::uint8_t, 4>(r) : depthwise_runs<float, 4>(r);
}

// Each activation has its own loop, which keeps its constants in registers.
template <Activation Kind = Activation::hard_swish>
void activate_rows(const nn::Rows& rows, nn::Nonlinearity f) noexcept {
  if constexpr (Kind != Activation::none) {
    if (f.kind != Kind)
      return activate_rows<static_cast<Activation>(static_cast<int>(Kind) - 1)>(rows, f);
    const std::size_t width = rows.width;
    for (std::size_t y = 0; y < rows.height; ++y) {
      float* const row = rows.data + y * rows.stride;
      std::size_t i = 0;
      for (; i + kLanes <= width; i += kLanes)
        store(row + i, activate_inline(load(row + i), {Kind, f.slope}));
      const std::size_t tail = (width - i) * sizeof(float);
      if (tail) store_bytes(row + i, activate_rare(load_bytes(row + i, tail), f), tail);
    }
  }
}

HUELEX_INLINE F32 fires(F32 strength, F32 threshold) {
  return strength > threshold ? splat(1) : F32{};
}

void winner_take_most(float* maps, nn::Offsets pixels, std::size_t channels,
                      nn::WinnerTakeMost rule) noexcept {
  const std::size_t last = (channels - 1) / kLanes * kLanes;
  const U32 magnitude = (U32)(iota() < static_cast<int>(channels - last)) >> 1;
  for (std::size_t m = 0; m < pixels.count; ++m) {
    float* pixel = maps + pixels.at[m];
    const F32 tail = (F32)(load<U32>(pixel + last) & magnitude);
    F32 largest = tail;
    for (std::size_t i = 0; i < last; i += kLanes) largest = max(largest, abs(load(pixel + i)));
    const F32 threshold = splat(rule.gamma * reduce_max(largest) + rule.floor);
    for (std::size_t i = 0; i < last; i += kLanes)
      store(pixel + i, fires(abs(load(pixel + i)), threshold));
    store(pixel + last, fires(tail, threshold));
  }
}

// Lanes hold pixels here: four filters would leave most of a vector of channels empty.
template <int Vectors>
HUELEX_INLINE void edge_pixels(const nn::Edges& e, const float* in, float* out) {
  F32 sums[Vectors][4] = {};
  const float *weights = e.weights, *opposite = in + (e.size - 1) * (e.in_stride + 1);
  for (std::size_t y = 0; y <= e.size / 2; ++y, in += e.in_stride, opposite -= e.in_stride) {
    for (std::size_t x = 0; x < (y < e.size / 2 ? e.size : e.size / 2);
         ++x, weights += nn::kChannelBlock) {
      UNROLLED for (int n = 0; n < Vectors; ++n) {
        const F32 difference = load(in + x + n * kLanes) - load(opposite - x + n * kLanes);
        UNROLLED for (int l = 0; l < 4; ++l) sums[n][l] = fma(difference, weights[l], sums[n][l]);
      }
    }
  }
  UNROLLED for (int n = 0; n < Vectors; ++n, out += 4 * kLanes) {
    F32 q[4];
    UNROLLED for (int l = 0; l < 4; ++l) q[l] = abs(sums[n][l]);
    const F32 largest = max(max(q[0], q[1]), max(q[2], q[3]));
    const F32 threshold = largest * e.rule.gamma + e.rule.floor;
    UNROLLED for (int l = 0; l < 4; ++l) q[l] = fires(q[l], threshold);
    const F32 even_low = zip<0>(q[0], q[2]), odd_low = zip<0>(q[1], q[3]);
    const F32 even_high = zip<1>(q[0], q[2]), odd_high = zip<1>(q[1], q[3]);
    store(out, zip<0>(even_low, odd_low));
    store(out + kLanes, zip<1>(even_low, odd_low));
    store(out + 2 * kLanes, zip<0>(even_high, odd_high));
    store(out + 3 * kLanes, zip<1>(even_high, odd_high));
  }
}

void edges(const nn::Edges& e) noexcept {
  constexpr std::size_t kVectors = kRegisters / 8;
  for (std::size_t y = 0; y < e.height; ++y) {
    const float* in = e.in + y * e.in_stride;
    float* out = e.out + y * e.out_stride;
    std::size_t x = 0;
    for (; x + kVectors * kLanes <= e.width; x += kVectors * kLanes) {
      edge_pixels<kVectors>(e, in + x, out + 4 * x);
    }
    for (; x < e.width; x += kLanes) {
      float tail[4 * kLanes];
      edge_pixels<1>(e, in + x, tail);
      std::memcpy(out + 4 * x, tail, 4 * sizeof(float) * min(kLanes, e.width - x));
    }
  }
}

}  // namespace

const nn::MapKernels map_kernels_table{
    copy, arithmetic, pool, upsample, depthwise, activate_rows<>, winner_take_most, edges};

}  // namespace huelex::HUELEX_ISA
