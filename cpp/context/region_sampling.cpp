#include "context/region_sampling.hpp"

#include <cmath>

#include "color/reader.hpp"
#include "huelex/regions.hpp"

namespace huelex {
namespace {

// Whole pixels: left <= x < left + width, and likewise down.
struct Window {
  std::int64_t left, top, width, height;
};

struct GridPoints {
  Points blocks[RegionGrid::kSamples / kBlock];

  std::int64_t x(std::size_t i) const { return blocks[i / kBlock].x[i % kBlock]; }
  std::int64_t y(std::size_t i) const { return blocks[i / kBlock].y[i % kBlock]; }
};

// Outside the picture its border is repeated.
void place_grid(const Image& image, const Window& window, GridPoints& points) {
  const RegionKernels& kernels = region_kernels();
  for (std::size_t k = 0; k < std::size(points.blocks); ++k) {
    Points& block = points.blocks[k];
    block.count = kBlock;
    kernels.place(kRegionGrid.across + k * kBlock, window.left, window.width, image.width, block.x);
    kernels.place(kRegionGrid.down + k * kBlock, window.top, window.height, image.height, block.y);
  }
}

void read(const Image& image, const PreparedLight& light, const Points& points, Words& words) {
  read_points(image, points, words);
  light.apply(words, points.count);
}

void read_grid(const Image& image, const PreparedLight& light, const GridPoints& points,
               RegionSamples& samples) {
  for (std::size_t k = 0; k < std::size(points.blocks); ++k) {
    read(image, light, points.blocks[k], samples.words[k]);
  }
  std::fill(samples.inside + RegionGrid::kBoxSamples, std::end(samples.inside), 0.0f);
}

// Takes the set pixels evenly in row order, each at a varying place within its stretch so that
// they do not line up in columns. Returns the window around them.
Window spread_over(const Image& image, const PreparedLight& light, const std::uint8_t* mask,
                   MaskSamples& spread) {
  constexpr std::size_t kGoldenStep = 99;  // near the golden section of a block
  const std::size_t size = image.width * image.height, set = region_kernels().count_set(mask, size);
  const std::size_t count = spread.count = std::min(set, MaskSamples::kMaxCount);
  for (std::size_t k = 0; k < count; ++k) {
    spread.places[k] = (k * kBlock + k * kGoldenStep % kBlock) * set / (count * kBlock);
  }
  region_kernels().locate(mask, size, spread.places, count);
  std::int64_t left = image.width, top = image.height, right = 0, bottom = 0;
  for (std::size_t first = 0; first < count; first += kBlock) {
    Points points;
    for (std::size_t k = first; k < std::min(count, first + kBlock); ++k) {
      const std::int64_t x = spread.places[k] % image.width, y = spread.places[k] / image.width;
      left = std::min(left, x), right = std::max(right, x + 1);
      top = std::min(top, y), bottom = std::max(bottom, y + 1);
      points.add(x, y);
    }
    read(image, light, points, spread.words[first / kBlock]);
  }
  return {left, top, right - left, bottom - top};
}

// The middle of part `index` of `count` equal parts of `size` pixels.
std::size_t middle(std::size_t index, std::size_t count, std::size_t size) {
  return (2 * index + 1) * size / (2 * count);
}

Opponent to_opponent(const float rgb[3]) {
  const float y = kLumaRed * rgb[0] + kLumaGreen * rgb[1] + kLumaBlue * rgb[2];
  return {y, rgb[2] - y, rgb[0] - y};
}

// Whether a pixel is part of the backdrop. Transparent pixels always are.
bool is_backdrop(std::uint32_t word, std::uint32_t backdrop) {
  constexpr int kTolerance = 10;  // levels, which covers JPEG's noise
  if ((word | backdrop) & kNoColor) return word & kNoColor;
  for (int shift = 0; shift < 24; shift += 8) {
    const int difference = static_cast<int>(word >> shift & 255) - (backdrop >> shift & 255);
    if (std::abs(difference) > kTolerance) return false;
  }
  return true;
}

}  // namespace

bool sample_box(const Image& image, const PreparedLight& light, const Box& box,
                RegionSamples& samples) {
  // A pixel is in the box if its centre is. NaN gives 0.
  const auto edge = [](float at, std::size_t size) -> std::int64_t {
    return at > 0 ? std::min<double>(std::ceil(at - 0.5), size) : 0;
  };
  const std::int64_t left = edge(box.x0, image.width), top = edge(box.y0, image.height);
  const Window window{left, top, edge(box.x1, image.width) - left,
                      edge(box.y1, image.height) - top};
  if (window.width <= 0 || window.height <= 0) return false;
  GridPoints points;
  place_grid(image, window, points);
  read_grid(image, light, points, samples);
  std::fill_n(samples.inside, RegionGrid::kBoxSamples, 1.0f);
  return true;
}

bool sample_mask(const Image& image, const PreparedLight& light, const std::uint8_t* mask,
                 RegionSamples& samples, MaskSamples& spread) {
  constexpr std::size_t kMinHits = 64;
  const Window window = spread_over(image, light, mask, spread);
  if (spread.count == 0) return false;
  GridPoints points;
  place_grid(image, window, points);
  read_grid(image, light, points, samples);
  std::size_t hits = 0;
  for (std::size_t i = 0; i < RegionGrid::kBoxSamples; ++i) {
    const bool opaque = !(samples.words[i / kBlock].at[i % kBlock] & kNoColor);
    const bool hit = opaque && mask[points.y(i) * image.width + points.x(i)];
    samples.inside[i] = hit, hits += hit;
  }
  // The grid can miss a thin or scattered mask. Its own pixels then take the nearest places.
  for (std::size_t k = 0; hits < kMinHits && k < spread.count; ++k) {
    const std::uint32_t word = spread.words[k / kBlock].at[k % kBlock];
    if (word & kNoColor) continue;
    const std::size_t x = spread.places[k] % image.width, y = spread.places[k] / image.width;
    const std::size_t row = middle(y - window.top, window.height, RegionGrid::kBoxSide);
    const std::size_t column = middle(x - window.left, window.width, RegionGrid::kBoxSide);
    const std::size_t i =
        kRegionGrid.indices[RegionGrid::kCellSide + row][RegionGrid::kCellSide + column];
    samples.words[i / kBlock].at[i % kBlock] = word;
    samples.inside[i] = 1;
  }
  return true;
}

SceneLight measure_scene(const Image& image, const PreparedLight& light) {
  constexpr std::size_t kSide = 16;
  if (image.width == 0 || image.height == 0) return {};
  Points points;
  for (std::size_t i = 0; i < kSide * kSide; ++i) {
    points.add(middle(i % kSide, kSide, image.width), middle(i / kSide, kSide, image.height));
  }
  Words words;
  read(image, light, points, words);
  float mean[3], bright[3];
  for (int c = 0; c < 3; ++c) {
    std::uint64_t sum = 0, fourth_powers = 0;
    for (const std::uint32_t word : words.at) {
      const std::uint32_t level = word & kNoColor ? 255 : word >> 8 * c & 255;
      sum += level, fourth_powers += level * level * level * level;
    }
    mean[c] = sum / (255.0 * points.count);
    bright[c] = std::sqrt(std::sqrt(1.0 * fourth_powers / points.count)) / 255;
  }
  return {to_opponent(mean), to_opponent(bright)};
}

Box find_subject(const Image& image) {
  constexpr std::size_t kSide = 128;
  const std::size_t columns = std::min(kSide, image.width), rows = std::min(kSide, image.height);
  const Box whole{0, 0, 1.0f * image.width, 1.0f * image.height};
  if (columns < 3 || rows < 3) return whole;
  const auto read_row = [&](std::size_t row, Words& words) {
    Points points;
    for (std::size_t column = 0; column < columns; ++column) {
      points.add(middle(column, columns, image.width), middle(row, rows, image.height));
    }
    read_points(image, points, words);
  };
  // The backdrop is the median of the top row, and is plain if most of the border is like it.
  Words words;
  read_row(0, words);
  std::nth_element(words.at, words.at + columns / 2, words.at + columns);
  const std::uint32_t backdrop = words.at[columns / 2];
  std::size_t left = columns, top = rows, right = 0, bottom = 0, on_border = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    read_row(row, words);
    for (std::size_t column = 0; column < columns; ++column) {
      if (is_backdrop(words.at[column], backdrop)) continue;
      left = std::min(left, column), right = std::max(right, column + 1);
      top = std::min(top, row), bottom = row + 1;
      on_border += row == 0 || row == rows - 1 || column == 0 || column == columns - 1;
    }
  }
  if (right == 0 || 3 * on_border > 2 * (rows + columns)) return whole;
  const float across = whole.x1 / columns, down = whole.y1 / rows;
  return {left * across, top * down, right * across, bottom * down};
}

}  // namespace huelex
