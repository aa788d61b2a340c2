// Winograd's minimal filtering, F(4 x 4, 3 x 3) (Lavin and Gray, 2016), in exact integers.
// 1. Each tile of 6 x 6 input pixels is transformed to 36 points, in int16.
// 2. For each point, a GEMM with the transformed filters sums over the input channels, in int32.
// 3. The 36 sums are transformed to 4 x 4 results. That is 36 products in place of 144.
//
// The filter transform has fractions, so it is scaled to whole numbers, and results come out 576
// times too large. They may wrap around: 576 = 64 x 9, and 9 has an inverse modulo 2^32, so the
// true sum is known modulo 2^26.
//
// A stride of 2 is split into phases. Along each axis the even pixels meet the outer two weights,
// by F(4, 2), and the odd pixels meet the middle one. That is 81 products, and a factor of 36.
#include "nn/activation.hpp"
#include "simd/dot.hpp"
#include "simd/shuffle.hpp"

namespace huelex::HUELEX_ISA {
namespace {

using nn::kChannelBlock;
using nn::WinogradTiles;

// One axis of the input transform B^T, in place, and of the output transform A^T.
struct Stride1 {
  static constexpr int kSide = 6, kStep = 4, kShift = 6;

  static HUELEX_INLINE void input(I16 (&d)[kSide]) {
    const I16 d42 = d[4] - d[2], d31 = d[3] - d[1];
    const I16 even = d[4] - d[2] * 4, odd = d[3] - d[1] * 4;
    const I16 first = (d[0] - d[2]) * 4 + d42, last = d[5] - d[3] - d31 * 4;
    d[0] = first, d[1] = even + odd, d[2] = even - odd;
    d[3] = d42 + d31 * 2, d[4] = d42 - d31 * 2, d[5] = last;
  }

  static HUELEX_INLINE void output(const U32 (&m)[kSide], U32 (&y)[4]) {
    const U32 sum12 = m[1] + m[2], gap12 = m[1] - m[2], sum34 = m[3] + m[4],
              gap34 = (m[3] - m[4]) * 2;
    y[0] = m[0] + sum12 + sum34;
    y[1] = gap12 + gap34;
    y[2] = sum12 + sum34 * 4;
    y[3] = gap12 + (gap34 + m[5]) * 4;
  }
};

struct Stride2 {
  static constexpr int kSide = 9, kStep = 8, kShift = 2;

  static HUELEX_INLINE void input(I16 (&d)[kSide]) {
    const I16 e0 = d[0], e1 = d[2], e2 = d[4], e3 = d[6], e4 = d[8];
    const I16 e31 = e3 - e1, e32 = e3 - e2;
    d[8] = d[7], d[7] = d[5], d[6] = d[3], d[5] = d[1];
    d[0] = (e0 - e2) * 2 + e31;
    d[1] = e32 - e1 * 2;
    d[2] = e32 + (e1 - e2) * 2;
    d[3] = e31;
    d[4] = e4 - e2 - e31 * 2;
  }

  static HUELEX_INLINE void output(const U32 (&m)[kSide], U32 (&y)[4]) {
    const U32 sum12 = m[1] + m[2], gap12 = m[1] - m[2];
    y[0] = m[0] + sum12 + m[3] + m[5];
    y[1] = gap12 + m[3] * 2 + m[6];
    y[2] = sum12 + m[3] * 4 + m[7];
    y[3] = gap12 + m[3] * 8 + m[4] + m[8];
  }
};

// The GEMM takes eight channels at a step. Sums come in blocks of filters.
constexpr std::size_t kInputLanes = kBytes / 2, kStepBytes = 16, kSumBytes = 4 * kChannelBlock;

// The transformed inputs are [point][step][tile], and the sums [point][tile]. Points lie an odd
// number of cache lines apart, which spreads them over the cache's sets.
struct Scratch {
  HUELEX_INLINE Scratch(const WinogradTiles& w, std::size_t points)
      : step_stride(w.tiles * kStepBytes),
        input_point_bytes(nn::round_up(nn::round_up(w.inputs, kInputLanes) / 8 * step_stride, 64) |
                          64),
        sum_point_bytes(w.tiles * kSumBytes | 64),
        inputs(static_cast<char*>(w.scratch)),
        sums(inputs + points * input_point_bytes) {}

  std::size_t step_stride, input_point_bytes, sum_point_bytes;
  char *inputs, *sums;
};

// A tile that reaches past the input reads its last row or column again. Only results that lie
// outside depend on those pixels.
template <class F>
void transform_inputs(const WinogradTiles& w, const Scratch s) {
  constexpr int kSide = F::kSide;
  std::size_t y = w.first_tile / w.tiles_across * F::kStep,
              x = w.first_tile % w.tiles_across * F::kStep;
  for (std::size_t tile = 0; tile < w.tiles; ++tile) {
    std::size_t rows[kSide], columns[kSide];
    UNROLLED for (int i = 0; i < kSide; ++i) {
      rows[i] = min(y + i, w.in_height - 1) * w.in_row;
      columns[i] = min(x + i, w.in_width - 1) * w.in_pixel;
    }
    char* out = s.inputs + tile * kStepBytes;
    for (std::size_t c = 0; c < w.inputs; c += kInputLanes, out += kGroups * s.step_stride) {
      I16 half[kSide][kSide], d[kSide];
      _Pragma("GCC unroll 1") for (int j = 0; j < kSide; ++j) {
        const std::uint8_t* in = w.in + c + columns[j];
        UNROLLED for (int i = 0; i < kSide; ++i) d[i] = load_widened_16(in + rows[i]);
        F::input(d);
        UNROLLED for (int i = 0; i < kSide; ++i) half[i][j] = d[i];
      }
      char* point = out;
      _Pragma("GCC unroll 1") for (int i = 0; i < kSide; ++i) {
        UNROLLED for (int j = 0; j < kSide; ++j) d[j] = half[i][j];
        F::input(d);
        UNROLLED for (int j = 0; j < kSide; ++j, point += s.input_point_bytes)
            store_groups(point, s.step_stride, (U8)d[j]);
      }
    }
    if ((x += F::kStep) == w.tiles_across * F::kStep) x = 0, y += F::kStep;
  }
}

// The sums of this many tiles stay in registers.
constexpr int kMaxRows = kLanes == 16 ? 16 : (kRegisters == 32 || kLanes == 8 ? 5 : 2);

// A run of `Rows` tiles, for one point and one block of filters. A layer's weights seldom stay in
// the near caches from frame to frame, so it prefetches some from `ahead` on.
template <int Rows>
HUELEX_INLINE void multiply_run(const char* inputs, std::size_t step_stride, const char* weights,
                                std::size_t weight_bytes, char* sums, std::uintptr_t& ahead) {
  U32 sum[Rows][kBlockVectors] = {};
  const char* const end = weights + weight_bytes;
  do {
    asm("" : "+r"(inputs));  // or GCC keeps a separate base for every load
    UNROLLED for (int pair = 0; pair < 4; ++pair, weights += kSumBytes) {
      U32 filters[kBlockVectors];
      load_pair_weights(weights, filters);
      UNROLLED for (int m = 0; m < Rows; ++m) {
        dot2(sum[m], load_pair(inputs + m * kStepBytes + 4 * pair), filters);
      }
    }
    UNROLLED for (int line = 0; line < 2; ++line, ahead += 64) {
      __builtin_prefetch(reinterpret_cast<const void*>(ahead), 0, 2);
    }
    inputs += step_stride;
  } while (weights != end);
  UNROLLED for (int m = 0; m < Rows; ++m) {
    UNROLLED for (std::size_t n = 0; n < kBlockVectors; ++n)
        store(sums + m * kSumBytes + n * kBytes, sum[m][n]);
  }
}

// Covers the tiles with runs of `rows`, at every point. The last run may overlap the one before.
template <int Rows = kMaxRows>
__attribute__((noinline)) void multiply(const WinogradTiles& w, const Scratch s, std::size_t points,
                                        std::size_t block, std::size_t rows) {
  if constexpr (Rows > 1) {
    if (rows < Rows) return multiply<Rows - 1>(w, s, points, block, rows);
  }
  constexpr std::size_t kPrefetchBytes = 4096;
  const std::size_t tiles = w.tiles, point_bytes = w.inputs / 2 * kSumBytes;
  const char* weights = static_cast<const char*>(w.weights) + block * points * point_bytes;
  for (std::size_t p = 0; p < points; ++p, weights += point_bytes) {
    std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(weights) + point_bytes + kPrefetchBytes;
    for (std::size_t next = 0; next < tiles; next += Rows) {
      const std::size_t tile = min(next, tiles - Rows);
      multiply_run<Rows>(s.inputs + p * s.input_point_bytes + tile * kStepBytes, s.step_stride,
                         weights, point_bytes, s.sums + p * s.sum_point_bytes + tile * kSumBytes,
                         ahead);
    }
  }
}

// The length of run that wastes least; a run costs as much as about half a tile more.
std::size_t best_run(std::size_t tiles) {
  const auto cost = [=](std::size_t rows) { return (tiles + rows - 1) / rows * (2 * rows + 1); };
  std::size_t best = 1;
  for (std::size_t rows = 2; rows <= min<std::size_t>(kMaxRows, tiles); ++rows) {
    if (cost(rows) <= cost(best)) best = rows;
  }
  return best;
}

using TileSums = F32[4][4][kBlockVectors];

void store_tile(const WinogradTiles& w, TileSums& sums, std::size_t y, std::size_t x,
                std::size_t channel) {
  std::size_t side = 4;
  if (w.pool) {
    side = 2, y /= 2, x /= 2;
    UNROLLED for (int i = 0; i < 4; i += 2) {
      UNROLLED for (int j = 0; j < 4; j += 2) {
        UNROLLED for (std::size_t n = 0; n < kBlockVectors; ++n) {
          sums[i / 2][j / 2][n] = max(max(sums[i][j][n], sums[i][j + 1][n]),
                                      max(sums[i + 1][j][n], sums[i + 1][j + 1][n]));
        }
      }
    }
  }
  const std::size_t rows = min(side, w.out_height - y), columns = min(side, w.out_width - x);
  const std::size_t row = w.out.view.row, pixel = w.out.view.pixel,
                    corner = y * row + x * pixel + channel;
  if (!w.scaling.to_levels) {
    const Storer write(w.out);
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < columns * kBlockVectors; ++j) {
        const std::size_t column = j / kBlockVectors, n = j % kBlockVectors;
        write(corner + i * row + column * pixel + n * kLanes, sums[i][column][n], w.scaling,
              channel + n * kLanes);
      }
    }
    return;
  }
  F32 multiplier[kBlockVectors], bias[kBlockVectors], levels[kBlockVectors];
  UNROLLED for (std::size_t n = 0; n < kBlockVectors; ++n) {
    multiplier[n] = load(w.scaling.multiplier + channel + n * kLanes);
    bias[n] = load(w.scaling.bias + channel + n * kLanes);
  }
  const float min_level = w.scaling.min_level;
  std::uint8_t* out = static_cast<std::uint8_t*>(w.out.view.data) + corner;
  for (std::size_t i = 0; i < rows; ++i, out += row) {
    UNROLLED for (std::size_t j = 0; j < 4; ++j) {
      if (j == columns) break;
      UNROLLED for (std::size_t n = 0; n < kBlockVectors; ++n) levels[n] =
          sums[i][j][n] * multiplier[n] + bias[n];
      store_levels(out + j * pixel, levels, min_level);
    }
  }
}

template <class F>
void transform_outputs(const WinogradTiles& w, const Scratch s, std::size_t block) {
  constexpr int kSide = F::kSide;
  constexpr std::uint32_t kInverseOf9 = 0x38e38e39;
  std::size_t y = w.first_tile / w.tiles_across * 4, x = w.first_tile % w.tiles_across * 4;
  for (std::size_t tile = 0; tile < w.tiles; ++tile) {
    TileSums sums;
    _Pragma("GCC unroll 1") for (std::size_t n = 0; n < kBlockVectors; ++n) {
      const char* point = s.sums + tile * kSumBytes + n * kBytes;
      U32 half[4][kSide], m[kSide], result[4];
      _Pragma("GCC unroll 1") for (int i = 0; i < kSide; ++i) {
        UNROLLED for (int j = 0; j < kSide; ++j, point += s.sum_point_bytes) m[j] =
            load<U32>(point);
        F::output(m, result);
        UNROLLED for (int j = 0; j < 4; ++j) half[j][i] = result[j];
      }
      UNROLLED for (int j = 0; j < 4; ++j) {
        F::output(half[j], result);
        UNROLLED for (int i = 0; i < 4; ++i) sums[i][j][n] =
            to_float((I32)(result[i] * kInverseOf9) >> F::kShift);
      }
    }
    store_tile(w, sums, y, x, block * kChannelBlock);
    if ((x += 4) == w.tiles_across * 4) x = 0, y += 4;
  }
}

template <class F>
void convolve_with(const WinogradTiles& w) {
  constexpr std::size_t kPoints = F::kSide * F::kSide;
  const Scratch scratch(w, kPoints);
  const std::size_t rows = best_run(w.tiles);
  transform_inputs<F>(w, scratch);
  for (std::size_t block = w.first_block; block < w.first_block + w.blocks; ++block) {
    multiply(w, scratch, kPoints, block, rows);
    transform_outputs<F>(w, scratch, block);
  }
}

void convolve(const WinogradTiles& w) noexcept {
  w.stride == 1 ? convolve_with<Stride1>(w) : convolve_with<Stride2>(w);
}

}  // namespace

const nn::WinogradKernels winograd_kernels_table{convolve, kDot2Cost};

}  // namespace huelex::HUELEX_ISA
