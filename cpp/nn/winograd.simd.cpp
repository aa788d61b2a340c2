// Winograd's minimal filtering, F(4 x 4, 3 x 3) (Lavin and Gray, 2016), in exact integers.
// 1. Each tile of 6 x 6 input pixels is transformed to 36 points, in int16.
// 2. For each point, a GEMM with the transformed filters sums over the input channels, in int32.
// 3. The 36 sums are transformed to 4 x 4 results. That is 36 products in place of 144.
//
// The filter transform has fractions, so it is scaled to whole numbers, and results come out 576
// times too large. They may wrap around: 576 = 64 x 9, and 9 has an inverse modulo 2^32, so the
// true sum is known modulo 2^26.
//
// A 2 x 2 filter takes F(4 x 4, 2 x 2): 25 products in place of 64, and a factor of 36. With a
// dilation of d, the pixels of a tile lie d apart, and d x d tiles are interleaved.
#include "nn/activation.hpp"
#include "simd/dot.hpp"

namespace huelex::HUELEX_ISA {
namespace {

using nn::kChannelBlock;
using nn::WinogradTiles;

// GCC would read the vector again for each use, and the loads would set the pace.
template <class V>
HUELEX_INLINE V load_once(const void* from) {
  V v = load<V>(from);
#if defined(HUELEX_X86) && !defined(__clang__)
  asm("" : "+v"(v));
#endif
  return v;
}

// One axis of the input transform B^T, in place, and of the output transform A^T.
struct ThreeTaps {
  static constexpr int kSide = 6;
  static constexpr float kFactor = 64;  // besides the 9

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

struct TwoTaps {
  static constexpr int kSide = 5;
  static constexpr float kFactor = 4;

  static HUELEX_INLINE void input(I16 (&d)[kSide]) {
    const I16 d31 = d[3] - d[1], d32 = d[3] - d[2];
    const I16 first = (d[0] - d[2]) * 2 + d31, third = d32 + (d[1] - d[2]) * 2;
    d[4] = d[4] - d[2] - d31 * 2;
    d[0] = first, d[1] = d32 - d[1] * 2, d[2] = third, d[3] = d31;
  }

  static HUELEX_INLINE void output(const U32 (&m)[kSide], U32 (&y)[4]) {
    const U32 sum12 = m[1] + m[2], gap12 = m[1] - m[2];
    y[0] = m[0] + sum12 + m[3];
    y[1] = gap12 + m[3] * 2;
    y[2] = sum12 + m[3] * 4;
    y[3] = gap12 + m[3] * 8 + m[4];
  }
};

// The transformed inputs are [point][chunk of channels][tile], and the sums [block][tile][point].
constexpr std::size_t kLine = 64, kTileBytes = nn::kWinogradTileBytes;
constexpr std::size_t kChunkBytes = kBytes < 32 ? 32 : kBytes, kChunkInputs = kChunkBytes / 2;

struct Scratch {
  HUELEX_INLINE explicit Scratch(const WinogradTiles& w)
      : chunk_stride(w.tiles * kChunkBytes),
        point_stride(
            nn::round_up((w.inputs + kChunkInputs - 1) / kChunkInputs * chunk_stride, kLine) |
            kLine),
        block_stride(w.tiles * kTileBytes),
        sums(static_cast<char*>(w.scratch)),
        inputs(sums + nn::kWinogradBlocks * block_stride) {}

  std::size_t chunk_stride, point_stride, block_stride;
  char *sums, *inputs;
};

// Walks over the tiles' first pixels.
class Corner {
 public:
  HUELEX_INLINE explicit Corner(const WinogradTiles& w)
      : across_(w.tiles_across), dilation_(w.dilation) {
    row_ = w.first_tile / across_, column_ = w.first_tile % across_;
    y = place(row_), x = place(column_);
  }
  HUELEX_INLINE void advance() {
    if (++column_ == across_) column_ = 0, y = place(++row_);
    x = place(column_);
  }

  std::size_t y, x;

 private:
  HUELEX_INLINE std::size_t place(std::uint32_t i) const {
    return 4 * i - (dilation_ == 1 ? 0 : i % dilation_ * 3);
  }

  std::uint32_t across_, dilation_, row_, column_;
};

// A tile that reaches past the input reads its last row or column again. Only results that lie
// outside depend on those pixels.
template <class F>
void transform_inputs(const WinogradTiles& w, const Scratch s) {
  constexpr int kSide = F::kSide;
  const std::size_t inputs = w.inputs;
  Corner corner(w);
  for (std::size_t tile = 0; tile < w.tiles; ++tile, corner.advance()) {
    const std::uint8_t* rows[kSide];
    std::size_t columns[kSide];
    UNROLLED for (int i = 0; i < kSide; ++i) {
      rows[i] = w.in + min(corner.y + i * w.dilation, w.in_height - 1) * w.in_row;
      columns[i] = min(corner.x + i * w.dilation, w.in_width - 1) * w.in_pixel;
    }
    ROLLED for (std::size_t c = 0; c < inputs; c += kBytes / 2) {
      I16 half[kSide][kSide], d[kSide];
      UNROLLED for (int j = 0; j < kSide; ++j) {
        std::size_t at = columns[j] + c;
        asm("" : "+r"(at));  // or GCC keeps a separate base for every load
        UNROLLED for (int i = 0; i < kSide; ++i) d[i] = load_widened_16(rows[i] + at);
        F::input(d);
        UNROLLED for (int i = 0; i < kSide; ++i) half[i][j] = d[i];
      }
      asm("" : : "r"(half) : "memory");  // or GCC interleaves the passes, and spills more
      char* out =
          s.inputs + c / kChunkInputs * s.chunk_stride + tile * kChunkBytes + c % kChunkInputs * 2;
      UNROLLED for (int i = 0; i < kSide; ++i) {
        UNROLLED for (int j = 0; j < kSide; ++j) d[j] = load_once<I16>(&half[i][j]);
        F::input(d);
        UNROLLED for (int j = 0; j < kSide; ++j, out += s.point_stride) {
          asm("" : "+r"(out));
          store(out, d[j]);
        }
      }
    }
  }
}

// The sums of this many tiles stay in registers.
constexpr int kMaxRows = kLanes == 16 ? 12 : (kRegisters == 32 || kLanes == 8 ? 5 : 2);

// Where a block of filters is one vector, a short run would wait for its own sums, and a long one
// for its loads. So a run takes two blocks at once.
constexpr int kMaxBlocks = kBlockVectors == 1 ? nn::kWinogradBlocks : 1;

// A run of `Rows` tiles, for one point and some blocks of filters, eight inputs at a step. It may
// prefetch some weights from `ahead` on.
template <bool Prefetch, int Rows, int Blocks>
HUELEX_INLINE void multiply_run(const char* inputs, const Scratch s, const char* weights,
                                std::size_t point_bytes, std::size_t block_bytes, char* sums,
                                std::uintptr_t& ahead) {
  constexpr std::size_t kStepBytes = 16;
  U32 sum[Rows][Blocks][kBlockVectors];
  const char* const end = weights + point_bytes;
  const auto step = [&](bool first) __attribute__((always_inline)) {
    asm("" : "+r"(inputs));  // or GCC keeps a separate base for every load
    UNROLLED for (int pair = 0; pair < 4; ++pair, weights += kLine) {
      U32 filters[Blocks][kBlockVectors];
      UNROLLED for (int b = 0; b < Blocks; ++b) {
        load_pair_weights(weights + b * block_bytes, filters[b]);
      }
      UNROLLED for (int m = 0; m < Rows; ++m) {
        const U32 x = load_pair(inputs + m * kChunkBytes + 4 * pair);
        UNROLLED for (int b = 0; b < Blocks; ++b) {
          first&& pair == 0 ? start_dot2(sum[m][b], x, filters[b]) : dot2(sum[m][b], x, filters[b]);
        }
      }
    }
    UNROLLED for (int line = 0; line < 2 * Prefetch; ++line, ahead += kLine) {
      UNROLLED for (int b = 0; b < Blocks; ++b) {
        __builtin_prefetch(reinterpret_cast<const void*>(ahead + b * block_bytes), 0, 2);
      }
    }
    inputs += kStepBytes;
    // A chunk has two steps or more, and starts on a multiple of its size.
    if (!first) {
      const bool within = reinterpret_cast<std::uintptr_t>(inputs) % kChunkBytes;
      inputs += within ? 0 : s.chunk_stride - kChunkBytes;
    }
  };
  step(true);
  do step(false);
  while (weights != end);
  UNROLLED for (int m = 0; m < Rows; ++m) {
    UNROLLED for (std::size_t n = 0; n < Blocks * kBlockVectors; ++n) {
      const std::size_t b = n / kBlockVectors, v = n % kBlockVectors;
      store(sums + b * s.block_stride + m * kTileBytes + v * kBytes, sum[m][b][v]);
    }
  }
}

// Covers the tiles with runs of `rows`, at every point. The last run may overlap the one before.
template <bool Prefetch, int Blocks, int Rows = kMaxRows>
__attribute__((noinline)) void multiply(const WinogradTiles& w, const Scratch s, std::size_t points,
                                        std::size_t block, std::size_t rows) {
  if constexpr (Rows > 1) {
    if (rows < Rows) return multiply<Prefetch, Blocks, Rows - 1>(w, s, points, block, rows);
  }
  constexpr std::size_t kPrefetchBytes = 4096;
  const std::size_t tiles = w.tiles, point_bytes = w.inputs / 2 * kLine;
  const std::size_t block_bytes = points * point_bytes;
  const char* weights = static_cast<const char*>(w.weights) + block * block_bytes;
  for (std::size_t p = 0; p < points; ++p, weights += point_bytes) {
    std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(weights) + point_bytes + kPrefetchBytes;
    for (std::size_t next = 0; next < tiles; next += Rows) {
      const std::size_t tile = min(next, tiles - Rows);
      multiply_run<Prefetch, Rows, Blocks>(s.inputs + p * s.point_stride + tile * kChunkBytes, s,
                                           weights, point_bytes, block_bytes,
                                           s.sums + tile * kTileBytes + p * kLine, ahead);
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

// Calls write(at, values) with each result of the tiles, for one block of filters.
template <class F, bool Pool, class Write>
HUELEX_INLINE void transform_outputs(const WinogradTiles& w, const Scratch s, std::size_t block,
                                     const Write& write) {
  constexpr int kSide = F::kSide, kUnit = Pool ? 2 : 1, kResults = 4 / kUnit;
  constexpr std::uint32_t kInverseOf9 = 0x38e38e39;
  F32 multiplier[kBlockVectors], bias[kBlockVectors];
  UNROLLED for (std::size_t n = 0; n < kBlockVectors; ++n) {
    const std::size_t channel = block * kChannelBlock + n * kLanes;
    multiplier[n] = load(w.scaling.multiplier + channel) * (1 / F::kFactor);
    bias[n] = load(w.scaling.bias + channel);
  }
  const std::size_t height = w.out_height, width = w.out_width, step = w.dilation;
  const std::size_t row = w.out.view.row, pixel = w.out.view.pixel, tiles = w.tiles;
  Corner corner(w);
  for (std::size_t tile = 0; tile < tiles; ++tile, corner.advance()) {
    U32 half[4][kBlockVectors][kSide], m[kSide], result[4];
    ROLLED for (std::size_t n = 0; n < kBlockVectors; ++n) {
      const char* const points = s.sums + tile * kTileBytes + n * kBytes;
      UNROLLED for (int j = 0; j < kSide; ++j) {
        UNROLLED for (int i = 0; i < kSide; ++i) m[i] =
            load_once<U32>(points + (i * kSide + j) * kLine);
        F::output(m, result);
        UNROLLED for (int i = 0; i < 4; ++i) half[i][n][j] = result[i];
      }
      asm("");  // or GCC gives this loop the pragma of the one inside
    }
    const std::size_t x = corner.x / kUnit;
    std::size_t y = corner.y / kUnit;
    ROLLED for (int i = 0; i < 4; i += kUnit, y += step) {
      if (y >= height) break;
      I32 sums[kResults][kBlockVectors];
      UNROLLED for (std::size_t n = 0; n < kBlockVectors; ++n) {
        UNROLLED for (int k = 0; k < kUnit; ++k) {
          UNROLLED for (int j = 0; j < kSide; ++j) m[j] = load_once<U32>(&half[i + k][n][j]);
          F::output(m, result);
          UNROLLED for (int j = 0; j < 4; ++j) {
            const I32 sum = (I32)(result[j] * kInverseOf9);
            sums[j / kUnit][n] = k || j % kUnit ? max(sums[j / kUnit][n], sum) : sum;
          }
        }
      }
      const std::size_t start = y * row + x * pixel + block * kChannelBlock;
      UNROLLED for (int j = 0; j < kResults; ++j) {
        F32 values[kBlockVectors];
        UNROLLED for (std::size_t n = 0; n < kBlockVectors; ++n) values[n] =
            to_float(sums[j][n]) * multiplier[n] + bias[n];
        if (x + j * step < width) write(start + j * step * pixel, values);
      }
    }
  }
}

template <class F, bool Pool>
void store_block(const WinogradTiles& w, const Scratch s, std::size_t block) {
  using Values = const F32(&)[kBlockVectors];
  if (w.scaling.to_levels) {
    auto* const out = static_cast<std::uint8_t*>(w.out.view.data);
    const int min_level = w.scaling.min_level;
    return transform_outputs<F, Pool>(
        w, s, block, [=](std::size_t at, Values x) { store_levels(out + at, x, min_level); });
  }
  const Storer write(w.out);
  transform_outputs<F, Pool>(w, s, block, [&](std::size_t at, Values x) {
    UNROLLED for (std::size_t n = 0; n < kBlockVectors; ++n) write(at + n * kLanes, x[n]);
  });
}

template <class F>
void convolve_with(const WinogradTiles& w) {
  static_assert(F::kSide * F::kSide * kLine <= kTileBytes);
  const Scratch scratch(w);
  const std::size_t rows = best_run(w.tiles);
  transform_inputs<F>(w, scratch);
  const std::size_t points = F::kSide * F::kSide, end = w.first_block + w.blocks;
  for (std::size_t block = w.first_block; block < end;) {
    std::size_t together = block + kMaxBlocks <= end ? kMaxBlocks : 1;
    const auto some = w.prefetch ? multiply<true, kMaxBlocks> : multiply<false, kMaxBlocks>;
    const auto one = w.prefetch ? multiply<true, 1> : multiply<false, 1>;
    (together > 1 ? some : one)(w, scratch, points, block, rows);
    for (Scratch s = scratch; together--; ++block, s.sums += s.block_stride) {
      (w.pool ? store_block<F, true> : store_block<F, false>)(w, s, block);
    }
  }
}

void convolve(const WinogradTiles& w) noexcept {
  w.size == 3 ? convolve_with<ThreeTaps>(w) : convolve_with<TwoTaps>(w);
}

}  // namespace

const nn::WinogradKernels winograd_kernels_table{convolve, kLanes == 16 ? kMaxRows : 15, kDot2Cost,
                                                 kHasDot4 ? 9 : 4.5f};

}  // namespace huelex::HUELEX_ISA
