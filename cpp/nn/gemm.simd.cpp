// Indirect GEMM (Dukhan, 2019), the matrix product behind direct convolutions and their gradients.
// Tables of offsets stand in for the im2col matrix. A tile of the result stays in registers while
// the loop runs over the taps, and is scaled, activated and stored at once.
//
// Without an instruction for 8-bit dot products, taps are added up in 16 bits, in groups that are
// as large as their weights allow, and only each group's sum is widened.
#include <type_traits>

#include "nn/activation.hpp"
#include "simd/dot.hpp"
#include "simd/shuffle.hpp"

namespace huelex::HUELEX_ISA {
namespace {

using nn::Gemm;

// A tile is some rows by some vectors of columns, with all its sums in registers.
// With grouped taps, it stays within one block of filters.
template <bool Int8>
constexpr int kMaxVectors = Int8 && !kHasDot4  ? (kBlockVectors == 1 ? 1 : 2)
                            : kRegisters == 32 ? 4
                                               : (Int8 ? 2 : 3);

// Twelve rows use up the general registers, or eight beside the tables of groups.
template <bool Int8>
constexpr int max_rows(int vectors) {
  constexpr bool kGrouped = Int8 && !kHasDot4;
  const int sums = kRegisters / 4 * 3 / (kGrouped ? sizeof(NarrowSums) / kBytes : 1);
  const int limit = kGrouped ? 8 : 12;
  return sums / vectors < limit ? sums / vectors : limit;
}

template <int Rows, int Vectors, class Sum, class Write>
HUELEX_INLINE void write_tile(const Sum (&sums)[Rows][Vectors], const std::int32_t* out_rows,
                              const Write& write) {
  UNROLLED for (int m = 0; m < Rows; ++m) {
    const std::size_t at = out_rows[m];
    UNROLLED for (int n = 0; n < Vectors; ++n) write(at + n * kLanes, sums[m][n]);
  }
}

template <int Rows, int Vectors>
HUELEX_INLINE void finish(const Gemm& p, const F32 (&sums)[Rows][Vectors],
                          const std::int32_t* out_rows, std::size_t column) {
  float* out = static_cast<float*>(p.out) + column;
  if (p.accumulate) {
    write_tile(sums, out_rows, [=](auto at, F32 x) { store(out + at, load(out + at) + x); });
  } else if (p.nonlinearity.kind == Activation::relu) {
    write_tile(sums, out_rows, [=](auto at, F32 x) { store(out + at, relu(x)); });
  } else if (p.nonlinearity.kind == Activation::softsign) {
    write_tile(sums, out_rows, [=](auto at, F32 x) { store(out + at, softsign(x)); });
  } else {
    write_tile(sums, out_rows, [=](auto at, F32 x) { store(out + at, x); });
  }
}

template <int Rows, int Vectors>
HUELEX_INLINE void finish(const Gemm& p, const I32 (&sums)[Rows][Vectors],
                          const std::int32_t* out_rows, std::size_t column) {
  const float *scale = p.scaling.multiplier + column, *bias = p.scaling.bias + column;
  F32 values[Rows][Vectors];
  UNROLLED for (int m = 0; m < Rows; ++m) {
    UNROLLED for (int n = 0; n < Vectors; ++n) {
      values[m][n] = to_float(sums[m][n]) * load(scale + n * kLanes) + load(bias + n * kLanes);
    }
  }
  if (!p.scaling.to_levels) return finish(p, values, out_rows, column);
  std::uint8_t* out = static_cast<std::uint8_t*>(p.out) + column;
  const int min_level = p.scaling.min_level;
  if constexpr (Vectors % kBlockVectors == 0) {
    UNROLLED for (int m = 0; m < Rows; ++m)
        store_level_blocks(out + out_rows[m], values[m], min_level);
  } else {
    write_tile(values, out_rows,
               [=](auto at, F32 x) { store_narrowed(out + at, to_levels(x, min_level)); });
  }
}

template <int Rows, int Vectors, class Element, class Sum>
HUELEX_INLINE void sum_taps(const Gemm& p, const Element* const (&a)[Rows], std::size_t column,
                            Sum (&sums)[Rows][Vectors]) {
  constexpr bool kInt8 = sizeof(Element) == 1;
  UNROLLED for (int n = 0; n < Vectors; ++n) {
    const Sum start =
        !kInt8 && p.scaling.bias ? load<Sum>(p.scaling.bias + column + n * kLanes) : Sum{};
    UNROLLED for (int m = 0; m < Rows; ++m) sums[m][n] = start;
  }
  const float* b = static_cast<const float*>(p.b) + column;
  for (const std::int32_t *tap = p.taps.at, *end = tap + p.taps.count; tap != end; ++tap) {
    const std::ptrdiff_t offset = *tap;
    Sum weights[Vectors];
    UNROLLED for (int n = 0; n < Vectors; ++n) weights[n] = load<Sum>(b + n * kLanes);
    UNROLLED for (int m = 0; m < Rows; ++m) {
      if constexpr (kInt8) {
        const I32 x = load_quad(a[m] + offset);
        UNROLLED for (int n = 0; n < Vectors; ++n) sums[m][n] = dot4(sums[m][n], x, weights[n]);
      } else {
        const F32 x = splat(a[m][offset]);
        UNROLLED for (int n = 0; n < Vectors; ++n) sums[m][n] = fma(x, weights[n], sums[m][n]);
      }
    }
    b += p.b_stride;
  }
}

// Only the 16-bit sums need registers. The others change once for each group.
template <int Rows, int Vectors>
HUELEX_INLINE void sum_groups(const Gemm& p, const std::uint8_t* const (&a)[Rows],
                              std::size_t column, I32 (&sums)[Rows][Vectors]) {
  constexpr std::size_t kBlock = nn::kChannelBlock;
  const std::int32_t* words = p.blocks[column / kBlock].words + column % kBlock;
  const std::uint8_t* size = p.blocks[column / kBlock].group_sizes;
  const std::int32_t *tap = p.taps.at + column / kBlock * p.taps.count, *end = tap + p.taps.count;
  I32 row[Vectors];
  const auto read_row = [&] {
    UNROLLED for (int n = 0; n < Vectors; ++n) row[n] = load<I32>(words + n * kLanes);
    words += kBlock;
  };
  read_row();
  UNROLLED for (int i = 0; i < Rows * Vectors; ++i) sums[i / Vectors][i % Vectors] =
      row[i % Vectors];
  do {
    const std::int32_t* const group_end = tap + *size++;
    NarrowSums narrow[Rows][Vectors];
    std::ptrdiff_t offset = *tap++;
    read_row();
    UNROLLED for (int m = 0; m < Rows; ++m) {
      const I32 x = load_quad(a[m] + offset);
      UNROLLED for (int n = 0; n < Vectors; ++n) narrow[m][n].start(x, row[n]);
    }
    // GCC gives a loop that ends with another the pragma of that one, so this ends with a step.
    for (; tap != group_end; ++tap) {
      offset = *tap;
      read_row();
      UNROLLED for (int m = 0; m < Rows; ++m) {
        const I32 x = load_quad(a[m] + offset);
        UNROLLED for (int n = 0; n < Vectors; ++n) narrow[m][n].add(x, row[n]);
      }
    }
    read_row();
    UNROLLED for (int m = 0; m < Rows; ++m) {
      UNROLLED for (int n = 0; n < Vectors; ++n) sums[m][n] =
          narrow[m][n].widened(sums[m][n], (U16)row[n]);
    }
  } while (tap != end);
}

// Runs `count` tiles, one below the other.
template <bool Int8, bool Pool, int Rows, int Vectors>
void tiles(const Gemm& p, std::size_t row, std::size_t count, std::size_t column) {
  using Sum = std::conditional_t<Int8, I32, F32>;
  using Element = std::conditional_t<Int8, std::uint8_t, float>;
  for (; count; --count, row += Rows) {
    Sum sums[Rows][Vectors];
    const Element* a[Rows];
    UNROLLED for (int m = 0; m < Rows; ++m) {
      a[m] = static_cast<const Element*>(p.a) + p.rows.at[row + m];
      // Keeps one register for each row; the compiler would rather add offsets in the loop.
      asm("" : "+r"(a[m]));
    }
    if constexpr (Int8 && !kHasDot4) {
      sum_groups(p, a, column, sums);
    } else {
      sum_taps(p, a, column, sums);
    }
    if constexpr (Pool) {
      Sum largest[Rows / 4][Vectors];
      UNROLLED for (int m = 0; m < Rows; m += 4) {
        UNROLLED for (int n = 0; n < Vectors; ++n) {
          largest[m / 4][n] =
              max(max(sums[m][n], sums[m + 1][n]), max(sums[m + 2][n], sums[m + 3][n]));
        }
      }
      finish(p, largest, p.out_rows + row / 4, column);
    } else {
      finish(p, sums, p.out_rows + row, column);
    }
  }
}

template <bool Int8, bool Pool, int Rows, int Vectors>
void tiles_of(std::size_t rows, const Gemm& p, std::size_t row, std::size_t count,
              std::size_t column) {
  if constexpr (Rows > 0) {
    if (rows == Rows) return tiles<Int8, Pool, Rows, Vectors>(p, row, count, column);
    tiles_of<Int8, Pool, Rows - (Pool ? 4 : 1), Vectors>(rows, p, row, count, column);
  }
}

// Covers all rows with tiles of nearly equal height: a short tile would wait on its own sums.
template <bool Int8, bool Pool, int Vectors = kMaxVectors<Int8>>
void column_block(const Gemm& p, std::size_t vectors, std::size_t column) {
  if constexpr (Vectors > 0) {
    if (vectors != Vectors) return column_block<Int8, Pool, Vectors - 1>(p, vectors, column);
    constexpr int kUnit = Pool ? 4 : 1, kMax = max_rows<Int8>(Vectors) / kUnit;
    const std::size_t units = p.rows.count / kUnit, count = (units + kMax - 1) / kMax;
    const std::size_t rows = units / count * kUnit, taller = units % count;
    const auto cover = tiles_of<Int8, Pool, kMax * kUnit, Vectors>;
    cover(rows + kUnit, p, 0, taller, column);
    cover(rows, p, taller * (rows + kUnit), count - taller, column);
  }
}

// The costlier activations would bloat every tile.
void activate_rows(const Gemm& p, std::size_t count) {
  for (std::size_t m = 0; m < count; ++m) {
    float* out = static_cast<float*>(p.out) + p.out_rows[m];
    for (std::size_t n = 0; n < p.columns; n += kLanes) {
      store(out + n, activate_inline(load(out + n), p.nonlinearity));
    }
  }
}

template <bool Int8>
void gemm(const Gemm& p) noexcept {
  std::size_t left = (p.columns + kLanes - 1) / kLanes;
  std::size_t blocks = (left + kMaxVectors<Int8> - 1) / kMaxVectors<Int8>;
  for (std::size_t column = 0; blocks; --blocks) {
    const std::size_t vectors = (left + blocks - 1) / blocks;
    (p.pool ? column_block<Int8, true> : column_block<Int8, false>)(p, vectors, column);
    column += vectors * kLanes;
    left -= vectors;
  }
  if (p.nonlinearity.kind > Activation::softsign &&
      p.nonlinearity.kind != Activation::winner_take_most) {
    activate_rows(p, p.pool ? p.rows.count / 4 : p.rows.count);
  }
}

// Lane i of the result is the sum of the lanes of v[i]. Each round halves the lanes of a sum.
template <std::size_t Width = kLanes, std::size_t Count>
HUELEX_INLINE F32 sum_each(const F32 (&v)[Count]) {
  if constexpr (Width == 1) {
    return v[0];
  } else {
    F32 halved[(Count + 1) / 2];
    UNROLLED for (std::size_t i = 0; i < Count; i += 2) {
      const F32 next = v[min(i + 1, Count - 1)];
      halved[i / 2] = unzip<0>(v[i], next) + unzip<1>(v[i], next);
    }
    return sum_each<Width / 2>(halved);
  }
}

// Covers the rows from `row` on with whole tiles, and the rest with shorter ones.
template <int Rows, int Columns>
void narrow_tiles(const Gemm& p, std::size_t run, std::size_t column, std::size_t row = 0) {
  const std::size_t column_stride = p.taps.count * p.b_stride;
  F32 bias{};
  UNROLLED for (int i = 0; i < Rows * Columns; ++i) bias[i] = p.scaling.bias[column + i % Columns];
  for (; row + Rows <= p.rows.count; row += Rows) {
    const float* a[Rows];
    UNROLLED for (int m = 0; m < Rows; ++m) a[m] =
        static_cast<const float*>(p.a) + p.rows.at[row + m];
    const float* b = static_cast<const float*>(p.b) + column * column_stride;
    F32 sums[Rows * Columns] = {};
    for (std::size_t k = 0; k < p.taps.count; ++k, b += p.b_stride) {
      for (std::size_t i = 0; i < run; i += kLanes) {
        UNROLLED for (int m = 0; m < Rows; ++m) {
          const F32 x = load(a[m] + p.taps.at[k] + i);
          UNROLLED for (int n = 0; n < Columns; ++n) {
            sums[m * Columns + n] = fma(x, load(b + n * column_stride + i), sums[m * Columns + n]);
          }
        }
      }
    }
    const F32 values = activate(sum_each(sums) + bias, p.nonlinearity);
    UNROLLED for (int m = 0; m < Rows; ++m) {
      float* out = static_cast<float*>(p.out) + p.out_rows[row + m] + column;
      UNROLLED for (int n = 0; n < Columns; ++n) out[n] = values[m * Columns + n];
    }
  }
  if constexpr (Rows > 1) {
    if (row < p.rows.count) narrow_tiles<Rows / 2, Columns>(p, run, column, row);
  }
}

void narrow(const Gemm& p, std::size_t run) noexcept {
  constexpr int kSums = kLanes < 8 ? kLanes : 8;
  std::size_t column = 0;
  for (; column + kSums <= p.columns; column += kSums) narrow_tiles<1, kSums>(p, run, column);
  if (p.columns - column >= 4) narrow_tiles<kSums / 4, 4>(p, run, column), column += 4;
  if (p.columns - column == 3) narrow_tiles<kSums / 3, 3>(p, run, column);
  if (p.columns - column == 2) narrow_tiles<kSums / 2, 2>(p, run, column);
  if (p.columns - column == 1) narrow_tiles<kSums, 1>(p, run, column);
}

// Positions whose sums stay in registers.
constexpr int kSlidingRun = kRegisters == 32 ? nn::kMinSlidingWidth : 8;

template <int Size, int Dilation, int Inputs>
HUELEX_INLINE void slide_run(const nn::SlidingRow& r, std::size_t x, std::size_t column) {
  constexpr std::size_t kQuads = Inputs / 4, kBlock = nn::kChannelBlock;
  I32 sums[kSlidingRun] = {};
  ROLLED for (int y = 0; y < Size; ++y) {
    const std::uint8_t* in = r.in + y * Dilation * r.in_row + x * Inputs;
    const auto* filter =
        static_cast<const std::int32_t*>(r.weights) + y * Size * kQuads * kBlock + column;
    ROLLED for (std::size_t quad = 0; quad < kQuads; ++quad, in += 4, filter += kBlock) {
      I32 weights[Size];
      UNROLLED for (int k = 0; k < Size; ++k) weights[k] = load<I32>(filter + k * kQuads * kBlock);
      UNROLLED for (int i = 0; i < kSlidingRun + (Size - 1) * Dilation; ++i) {
        const I32 value = load_quad(in + i * Inputs);
        UNROLLED for (int k = 0; k < Size; ++k) {
          const int m = i - k * Dilation;
          if (m >= 0 && m < kSlidingRun) sums[m] = dot4(sums[m], value, weights[k]);
        }
      }
    }
  }
  const F32 multiplier = load(r.scaling.multiplier + column), bias = load(r.scaling.bias + column);
  const int min_level = r.scaling.min_level;
  std::uint8_t* const out = r.out + x * kBlock + column;
  UNROLLED for (int m = 0; m < kSlidingRun; ++m) {
    store_narrowed(out + m * kBlock, to_levels(to_float(sums[m]) * multiplier + bias, min_level));
  }
}

template <int Size, int Dilation, int Inputs>
void slide(const nn::SlidingRow& r) noexcept {
  for (std::size_t column = 0; column < r.channels; column += kLanes) {
    for (std::size_t x = 0; x < r.width; x += kSlidingRun) {
      slide_run<Size, Dilation, Inputs>(r, min(x, r.width - kSlidingRun), column);
    }
  }
}

nn::SlidingKernel sliding(std::size_t size, std::size_t dilation, std::size_t inputs,
                          std::size_t outputs) noexcept {
  static constexpr nn::SlidingKernel kKernels[2][2][2]{
      {{slide<2, 1, 16>, slide<2, 1, 32>}, {slide<2, 2, 16>, slide<2, 2, 32>}},
      {{slide<3, 1, 16>, slide<3, 1, 32>}, {slide<3, 2, 16>, slide<3, 2, 32>}}};
  const bool known = (size == 2 || size == 3) && dilation <= 2 && (inputs == 16 || inputs == 32);
  return kHasDot4 && known && outputs <= kLanes ? kKernels[size - 2][dilation - 1][inputs / 32]
                                                : nullptr;
}

}  // namespace

const nn::GemmKernels gemm_kernels_table{gemm<false>, gemm<true>, narrow, sliding, !kHasDot4};

}  // namespace huelex::HUELEX_ISA
