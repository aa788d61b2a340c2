// Part of a frame at a series of sizes, as the detector's networks see it.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "detection/boxes.hpp"
#include "huelex/resize.hpp"

namespace huelex::detection {

// The search network's window shows an object of this size in its middle.
inline constexpr float kObjectSize = 18;
inline constexpr std::size_t kLevelsPerOctave = 3;

// Packed RGB of `area`, with each byte x as round(sqrt(255 x)). The dense search cannot
// normalise each window, and this brings objects in shadow within its range.
void read_sqrt_gamma(const Image& frame, Rect area, std::uint8_t* out, int threads);

class Pyramid {
 public:
  // Lays out the levels that show objects from `min_size` to `max_size` at about kObjectSize.
  // Only this allocates, and only if it needs more than it did before.
  void arrange(Rect area, float min_size, float max_size);
  void fill(const Image& frame, int threads);
  // The same from what read_sqrt_gamma gave for the area.
  void fill_encoded(const Image& encoded, int threads);

  // The area at its own size, and the levels, largest first. All are packed RGB.
  const Image& base() const noexcept { return base_; }
  std::span<const Image> levels() const noexcept { return levels_; }

 private:
  const Image& source_of(std::size_t level) const noexcept;
  void shrink(int threads);

  Rect area_{};
  Image base_;
  std::vector<Image> levels_;
  std::vector<std::uint8_t> pixels_;
  std::array<Resizer, kLevelsPerOctave> resizers_;
};

}  // namespace huelex::detection
