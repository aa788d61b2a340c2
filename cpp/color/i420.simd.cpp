// R'G'B' to Y'CbCr by the matrix of ITU-R BT.709, with chroma averaged over 2 x 2 pixels.
#include "color/byte_runs.hpp"

namespace huelex::HUELEX_ISA {
namespace {

// The even or odd lanes of each group of a, then of b.
template <int odd>
struct AlternateLanes {
  static constexpr int at(int i) { return i / 4 * 4 + i % 2 * 2 + odd + i % 4 / 2 * kLanes; }
};

// Puts the chroma of those sums back in order, two samples at a time.
struct ChromaOrder {
  static constexpr int at(int i) {
    return i / (2 * kGroups) * 2 * kGroups + i % kGroups * 2 + i / kGroups % 2;
  }
};

HUELEX_INLINE I420Rows from_column(I420Rows out, std::size_t x) {
  return {out.top + x, out.bottom + x, out.u + x / 2, out.v + x / 2};
}

// Encodes kBytes columns. words_at(row, i) gives the pixels from column i.
template <class WordsAt>
HUELEX_INLINE void encode_columns(const WordsAt& words_at, const I420Rows out) {
  constexpr Luma kWeights = kLuma[static_cast<int>(Matrix::bt709)];
  constexpr float kRed = kWeights.red, kBlue = kWeights.blue, kGreen = 1 - kRed - kBlue;
  // R and B share a lane, and G has its own. Weights have 15 binary places.
  const auto weigh = [](U32 red_blue, U32 green, float r, float g, float b, float scale, int zero,
                        int shift) {
    const auto fixed = [&](float w) {
      return static_cast<std::int16_t>(32768 * scale * w + (w < 0 ? -0.5f : 0.5f));
    };
    return (weigh_halves(red_blue, fixed(r), fixed(b)) + weigh_halves(green, fixed(g), 0) +
            ((2 * zero + 1) << (shift - 1))) >>
           shift;
  };
  U32 red_blue[4]{}, green[4]{};
#pragma GCC unroll 2
  for (int row = 0; row < 2; ++row) {
    U32 lumas[4];
#pragma GCC unroll 4
    for (std::size_t k = 0; k < 4; ++k) {
      const U32 word = words_at(row, k * kLanes);
      const U32 outer = word & 0xff00ff, inner = (U32)((U16)word >> 8);
      lumas[k] = (U32)weigh(outer, inner, kRed, kGreen, kBlue, 219.0f / 255, 16, 15);
      red_blue[k] += outer, green[k] += inner;
    }
    store(row ? out.bottom : out.top, narrowed(lumas));
  }
  const auto blocks = [](const U32* sums) {
    return shuffle<AlternateLanes<0>>(sums[0], sums[1]) +
           shuffle<AlternateLanes<1>>(sums[0], sums[1]);
  };
  U32 chroma[4];
#pragma GCC unroll 2
  for (std::size_t k = 0; k < 2; ++k) {
    const U32 outer = blocks(red_blue + 2 * k), inner = blocks(green + 2 * k);
    chroma[k] =
        (U32)weigh(outer, inner, -kRed, -kGreen, 1 - kBlue, 112.0f / 255 / (1 - kBlue), 128, 17);
    chroma[2 + k] =
        (U32)weigh(outer, inner, 1 - kRed, -kGreen, -kBlue, 112.0f / 255 / (1 - kRed), 128, 17);
  }
  const U16 mixed = (U16)narrowed(chroma), both = shuffle<ChromaOrder>(mixed, mixed);
  std::memcpy(out.u, &both, kBytes / 2);
  std::memcpy(out.v, reinterpret_cast<const char*>(&both) + kBytes / 2, kBytes / 2);
}

void from_words(const Words rows[2], std::size_t count, const I420Rows out) {
  for (std::size_t i = 0; i < count; i += kBytes) {
    const auto words_at = [&](int row, std::size_t k) { return load<U32>(rows[row].at + i + k); };
    const I420Rows to = from_column(out, i);
    const std::size_t left = count - i;
    std::uint8_t tails[4][kBytes];
    encode_columns(words_at, left < kBytes ? I420Rows{tails[0], tails[1], tails[2], tails[3]} : to);
    if (left >= kBytes) continue;
    std::memcpy(to.top, tails[0], left), std::memcpy(to.bottom, tails[1], left);
    std::memcpy(to.u, tails[2], left / 2), std::memcpy(to.v, tails[3], left / 2);
  }
}

std::size_t from_packed(const Image& image, std::size_t y, const I420Rows out) {
  const Interleaving layout = find_interleaving(image, 1);
  const std::ptrdiff_t step = layout.first.pixel_stride, stride = layout.first.row_stride;
  if (image.encoding != Encoding::srgb || image.sample != Sample::u8 || image.alpha.data ||
      !layout.found || step < 3 || step > 4 || y + 1 >= image.height) {
    return 0;
  }
  const auto& place = layout.place;
  const BytePicker pick(place[0] | place[1] << 8 | place[2] << 16 | place[3] << 24, step, 0);
  const std::uint8_t* const rows[]{address(layout.first, 0, y), address(layout.first, 0, y + 1)};
  std::size_t x = 0;
  // The last load of a step reaches this many pixels past it.
  for (constexpr std::size_t kReach = kBytes / 3 + 2 - kLanes; x + kBytes + kReach <= image.width;
       x += kBytes) {
    const auto words_at = [&](int row, std::size_t k) __attribute__((always_inline)) {
      prefetch_at(rows[row] + (x + k) * step, 2 * stride);
      return pick(rows[row] + (x + k) * step);
    };
    encode_columns(words_at, from_column(out, x));
  }
  return x;
}

}  // namespace

const I420Kernels i420_kernels_table{from_words, from_packed};

}  // namespace huelex::HUELEX_ISA
