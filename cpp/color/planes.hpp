// 3 x 3 matrices, and loops over the pixels of a block. For .simd.cpp files.
#pragma once

#include "color/kernels.hpp"
#include "simd/math.hpp"

namespace huelex::HUELEX_ISA {

template <class Number>
struct TripleOf {
  Number a, b, c;
};
using Triple = TripleOf<F32>;

struct Mat {
  double m[3][3];

  constexpr Mat operator*(const Mat& right) const {
    Mat product{};
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) {
        for (int k = 0; k < 3; ++k) product.m[i][j] += m[i][k] * right.m[k][j];
      }
    }
    return product;
  }

  constexpr Mat inverse() const {
    Mat adjugate{};
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) {
        const int a = (i + 1) % 3, b = (i + 2) % 3, c = (j + 1) % 3, d = (j + 2) % 3;
        adjugate.m[j][i] = m[a][c] * m[b][d] - m[a][d] * m[b][c];
      }
    }
    const double determinant = (*this * adjugate).m[0][0];
    for (auto& row : adjugate.m) {
      for (double& value : row) value /= determinant;
    }
    return adjugate;
  }

  // Rows scaled so that white gives (1, 1, 1).
  constexpr Mat relative_to_white() const {
    Mat scaled = *this;
    for (auto& row : scaled.m) {
      const double white = row[0] + row[1] + row[2];
      for (double& value : row) value /= white;
    }
    return scaled;
  }

  // Rows scaled so that the RGB cube just reaches 100 or -100.
  constexpr Mat reaching_100() const {
    Mat scaled = *this;
    for (auto& row : scaled.m) {
      double reach = 0;
      for (double value : row) reach += value > 0 ? value : 0;
      for (double& value : row) value *= 100 / reach;
    }
    return scaled;
  }

  template <class Number>
  HUELEX_INLINE Number row(int i, const TripleOf<Number>& v) const {
    return fma(v.c, float(m[i][2]), fma(v.b, float(m[i][1]), v.a * float(m[i][0])));
  }

  template <class Number>
  HUELEX_INLINE TripleOf<Number> operator()(const TripleOf<Number>& v) const {
    return {row(0, v), row(1, v), row(2, v)};
  }
};

inline constexpr float kNan = __builtin_nanf("");

// v / (2^bits - 1). For each 8-bit level that is rounded as a division would be, at either depth.
template <int bits>
HUELEX_INLINE F32 to_unit(F32 v) {
  const F32 most = v * (1.0f / (1 << bits));
  return fma(most, 1.0f / ((1 << bits) - 1), most);
}

inline void to_planes(const Words& words, std::size_t count, Planes& planes) {
  for (std::size_t i = 0; i < count; i += kLanes) {
    const I32 word = load<I32>(words.at + i);
    // All bits set make a NaN.
    for (int c = 0; c < 3; ++c)
      store(planes.at[c] + i, (I32)to_unit<8>(to_float(word >> 8 * c & 255)) | word >> 31);
  }
}

template <class Function>
HUELEX_INLINE void each_pixel(Planes& planes, std::size_t count, Function function) {
  for (std::size_t i = 0; i < count; i += kLanes) {
    const Triple v =
        function(Triple{load(planes.at[0] + i), load(planes.at[1] + i), load(planes.at[2] + i)});
    store(planes.at[0] + i, v.a);
    store(planes.at[1] + i, v.b);
    store(planes.at[2] + i, v.c);
  }
}

// Short loops, one after the other, overlap their dependency chains better than one long one.
template <class Function>
HUELEX_INLINE void each_sample(Planes& planes, std::size_t count, Function function) {
  each_pixel(planes, count,
             [&](const Triple& v) { return Triple{function(v.a), function(v.b), function(v.c)}; });
}

}  // namespace huelex::HUELEX_ISA
