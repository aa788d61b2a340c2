// The choice of the way to each label: a table, the cells, or the direct kernel.
#pragma once

#include "naming/cell_labeler.hpp"

namespace huelex {

// Labels images of one format, through tables once they pay.
class Labeler {
 public:
  // The cells and a table cost about as much to start as this many pixels do without them.
  static constexpr std::size_t kCellPixels = 1 << 17, kTablePixels = 1 << 19;

  // `pixels` is how many the caller is about to label.
  Labeler(const PreparedLexicon& prepared, const Image& like, std::size_t pixels);

  double pixel_ns() const noexcept;
  // How many rows, from a multiple of that number, are best labelled together: 1 or 2.
  std::size_t rows_together() const noexcept { return rows_together_; }

  // A run of a YUV image starts on an even column. Row r of `rows` goes to labels + r * stride.
  void label(const Image& image, Run run, std::uint8_t* labels, std::size_t rows = 1,
             std::size_t stride = 0) const;
  // For a labeler of 8-bit sRGB.
  void label(const Words& words, std::size_t count, std::uint8_t* labels) const;

 private:
  void label_row(const Image& image, Run run, std::uint8_t* labels) const;
  void label_deep(const Image& image, Run run, std::uint8_t* labels) const;
  void label_yuv(const Image& image, Run run, std::uint8_t* labels, std::size_t rows,
                 std::size_t stride) const;

  const PreparedLexicon& prepared_;
  CellLabeler cells_;
  RgbTable rgb_{};
  YuvTable* yuv_ = nullptr;
  std::size_t rows_together_ = 1;
  bool deep_ = false;
};

}  // namespace huelex
