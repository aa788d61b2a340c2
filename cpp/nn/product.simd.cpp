// The matrix product behind every convolution and its gradients.
#include <type_traits>

#include "nn/activation.hpp"
#include "simd/dot.hpp"
#include "simd/shuffle.hpp"

#define UNROLLED _Pragma("GCC unroll 16")

namespace huelex::HUELEX_ISA {
namespace {

using nn::Product;

// A tile is some rows by some vectors of columns, with all its sums in registers.
template <bool Bytes>
constexpr int kMostVectors = kRegisters == 32 ? 4 : (Bytes ? 2 : 3);

// Twelve rows use up the general registers.
template <bool Bytes>
constexpr int most_rows(int vectors) {
  const int sums = kRegisters == 32 ? 24 : (Bytes ? 8 : 12);
  return sums / vectors < 12 ? sums / vectors : 12;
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
HUELEX_INLINE void finish(const Product& p, const F32 (&sums)[Rows][Vectors],
                          const std::int32_t* out_rows, std::size_t column) {
  float* out = static_cast<float*>(p.out) + column;
  if (p.accumulate) {
    write_tile(sums, out_rows, [=](auto at, F32 x) { store(out + at, load(out + at) + x); });
  } else if (p.activation == Activation::relu) {
    write_tile(sums, out_rows, [=](auto at, F32 x) { store(out + at, relu(x)); });
  } else if (p.activation == Activation::softsign) {
    write_tile(sums, out_rows, [=](auto at, F32 x) { store(out + at, softsign(x)); });
  } else {
    write_tile(sums, out_rows, [=](auto at, F32 x) { store(out + at, x); });
  }
}

template <int Rows, int Vectors>
HUELEX_INLINE void finish(const Product& p, const I32 (&sums)[Rows][Vectors],
                          const std::int32_t* out_rows, std::size_t column) {
  const float *scale = p.scale + column, *bias = p.bias + column;
  F32 values[Rows][Vectors];
  UNROLLED for (int m = 0; m < Rows; ++m) {
    UNROLLED for (int n = 0; n < Vectors; ++n) {
      values[m][n] = to_float(sums[m][n]) * load(scale + n * kLanes) + load(bias + n * kLanes);
    }
  }
  if (!p.byte_output) return finish(p, values, out_rows, column);
  std::uint8_t* out = static_cast<std::uint8_t*>(p.out) + column;
  write_tile(values, out_rows, [=](auto at, F32 x) {
    store_narrowed(out + at, round_to_int(min(relu(x), splat(nn::kLargestByte))));
  });
}

// Runs `count` tiles, one below the other.
template <bool Bytes, bool Pool, int Rows, int Vectors>
void tiles(const Product& p, std::size_t row, std::size_t count, std::size_t column) {
  using Sum = std::conditional_t<Bytes, I32, F32>;
  using Element = std::conditional_t<Bytes, std::uint8_t, float>;
  for (; count; --count, row += Rows) {
    Sum sums[Rows][Vectors];
    const Element* a[Rows];
    UNROLLED for (int m = 0; m < Rows; ++m) {
      a[m] = static_cast<const Element*>(p.a) + p.rows.at[row + m];
      // Keeps one register for each row; the compiler would rather add offsets in the loop.
      asm("" : "+r"(a[m]));
    }
    UNROLLED for (int n = 0; n < Vectors; ++n) {
      const Sum start = !Bytes && p.bias ? load<Sum>(p.bias + column + n * kLanes) : Sum{};
      UNROLLED for (int m = 0; m < Rows; ++m) sums[m][n] = start;
    }

    const float* b = static_cast<const float*>(p.b) + column;
    const std::int32_t *tap = p.taps.at, *end = tap + p.taps.count;
    do {
      const std::ptrdiff_t offset = *tap;
      Sum weights[Vectors];
      UNROLLED for (int n = 0; n < Vectors; ++n) weights[n] = load<Sum>(b + n * kLanes);
      UNROLLED for (int m = 0; m < Rows; ++m) {
        if constexpr (Bytes) {
          const I32 x = load<std::int32_t>(a[m] + offset) - I32{};
          UNROLLED for (int n = 0; n < Vectors; ++n) sums[m][n] = dot4(sums[m][n], x, weights[n]);
        } else {
          const F32 x = splat(a[m][offset]);
          UNROLLED for (int n = 0; n < Vectors; ++n) sums[m][n] = fma(x, weights[n], sums[m][n]);
        }
      }
      b += p.b_stride;
    } while (++tap != end);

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

template <bool Bytes, bool Pool, int Rows, int Vectors>
void tiles_of(std::size_t rows, const Product& p, std::size_t row, std::size_t count,
              std::size_t column) {
  if constexpr (Rows > 0) {
    if (rows == Rows) return tiles<Bytes, Pool, Rows, Vectors>(p, row, count, column);
    tiles_of<Bytes, Pool, Rows - (Pool ? 4 : 1), Vectors>(rows, p, row, count, column);
  }
}

// Covers all rows with tiles of nearly equal height: a short tile would wait on its own sums.
template <bool Bytes, bool Pool, int Vectors = kMostVectors<Bytes>>
void column_block(const Product& p, std::size_t vectors, std::size_t column) {
  if constexpr (Vectors > 0) {
    if (vectors != Vectors) return column_block<Bytes, Pool, Vectors - 1>(p, vectors, column);
    constexpr int kUnit = Pool ? 4 : 1, kMost = most_rows<Bytes>(Vectors) / kUnit;
    const std::size_t units = p.rows.count / kUnit, count = (units + kMost - 1) / kMost;
    const std::size_t rows = units / count * kUnit, taller = units % count;
    const auto run = tiles_of<Bytes, Pool, kMost * kUnit, Vectors>;
    run(rows + kUnit, p, 0, taller, column);
    run(rows, p, taller * (rows + kUnit), count - taller, column);
  }
}

// The costlier transfer functions would bloat every tile.
void activate_rows(const Product& p, std::size_t count) {
  for (std::size_t m = 0; m < count; ++m) {
    float* out = static_cast<float*>(p.out) + p.out_rows[m];
    for (std::size_t n = 0; n < p.columns; n += kLanes) {
      store(out + n, activate(load(out + n), p.activation));
    }
  }
}

template <bool Bytes>
void product(const Product& p) noexcept {
  std::size_t left = (p.columns + kLanes - 1) / kLanes;
  std::size_t blocks = (left + kMostVectors<Bytes> - 1) / kMostVectors<Bytes>;
  for (std::size_t column = 0; blocks; --blocks) {
    const std::size_t vectors = (left + blocks - 1) / blocks;
    (p.pool ? column_block<Bytes, true> : column_block<Bytes, false>)(p, vectors, column);
    column += vectors * kLanes;
    left -= vectors;
  }
  if (p.activation > Activation::softsign && p.activation != Activation::compete) {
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
void narrow_tiles(const Product& p, std::size_t depth, std::size_t column, std::size_t row = 0) {
  const std::size_t column_stride = p.taps.count * p.b_stride;
  F32 bias{};
  UNROLLED for (int i = 0; i < Rows * Columns; ++i) bias[i] = p.bias[column + i % Columns];
  for (; row + Rows <= p.rows.count; row += Rows) {
    const float* a[Rows];
    UNROLLED for (int m = 0; m < Rows; ++m) a[m] =
        static_cast<const float*>(p.a) + p.rows.at[row + m];
    const float* b = static_cast<const float*>(p.b) + column * column_stride;
    F32 sums[Rows * Columns] = {};
    for (std::size_t k = 0; k < p.taps.count; ++k, b += p.b_stride) {
      for (std::size_t i = 0; i < depth; i += kLanes) {
        UNROLLED for (int m = 0; m < Rows; ++m) {
          const F32 x = load(a[m] + p.taps.at[k] + i);
          UNROLLED for (int n = 0; n < Columns; ++n) {
            sums[m * Columns + n] = fma(x, load(b + n * column_stride + i), sums[m * Columns + n]);
          }
        }
      }
    }
    const F32 values = activate(sum_each(sums) + bias, p.activation);
    UNROLLED for (int m = 0; m < Rows; ++m) {
      float* out = static_cast<float*>(p.out) + p.out_rows[row + m] + column;
      UNROLLED for (int n = 0; n < Columns; ++n) out[n] = values[m * Columns + n];
    }
  }
  if constexpr (Rows > 1) {
    if (row < p.rows.count) narrow_tiles<Rows / 2, Columns>(p, depth, column, row);
  }
}

void narrow(const Product& p, std::size_t depth) noexcept {
  constexpr int kSums = kLanes < 8 ? kLanes : 8;
  std::size_t column = 0;
  for (; column + kSums <= p.columns; column += kSums) narrow_tiles<1, kSums>(p, depth, column);
  if (p.columns - column >= 4) narrow_tiles<kSums / 4, 4>(p, depth, column), column += 4;
  if (p.columns - column == 3) narrow_tiles<kSums / 3, 3>(p, depth, column);
  if (p.columns - column == 2) narrow_tiles<kSums / 2, 2>(p, depth, column);
  if (p.columns - column == 1) narrow_tiles<kSums, 1>(p, depth, column);
}

}  // namespace

const nn::ProductKernels product_kernels_table{product<false>, product<true>, narrow};

}  // namespace huelex::HUELEX_ISA
