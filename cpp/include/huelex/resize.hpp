// Cutting a window from a picture and bringing it to another size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "huelex/image.hpp"

namespace huelex {

// Averages areas when it shrinks and interpolates linearly when it enlarges. It keeps scratch
// memory between calls, so each thread needs its own.
class Resizer {
 public:
  Resizer();
  Resizer(Resizer&&) noexcept;
  Resizer& operator=(Resizer&&) noexcept;
  ~Resizer();

  // After this, calls whose image and result are no larger allocate nothing.
  void reserve(std::size_t image_width, std::size_t image_height, std::size_t width,
               std::size_t height);

  // Writes `box` of `image` as packed 8-bit RGB. The box may have fractional corners and reach
  // past the image, whose border pixels are then repeated. Throws std::invalid_argument for an
  // empty image, box or result. Packed 8-bit RGB is read in place; the rest is converted first.
  void resize(const Image& image, Box box, std::size_t width, std::size_t height,
              std::uint8_t* out);

 private:
  struct Scratch;
  std::unique_ptr<Scratch> scratch_;
};

inline Box whole(const Image& image) noexcept {
  return {0, 0, static_cast<float>(image.width), static_cast<float>(image.height)};
}

}  // namespace huelex
