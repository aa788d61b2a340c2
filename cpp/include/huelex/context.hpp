// Naming with regard to the neighbourhood, the scene's light and earlier frames.
// These work on 8-bit sRGB: deeper samples are rounded, and native coordinates are refused.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "huelex/lexicon.hpp"

namespace huelex {

// What undoes a scene's light: the natural logarithms of gains for linear R, G and B.
using Light = std::array<float, 3>;

// Finds the colour temperature under which the brightest things in the picture are most nearly
// white, and a mild exposure correction. Zero where the picture gives no evidence.
Light estimate_light(const Image& image);

// Like Lexicon::label, but under `light`, and with each pixel's evidence pooled over the surface
// that it lies on.
void label_in_context(const Lexicon& lexicon, const Image& image, const Light& light,
                      std::uint8_t* labels, int threads = 0);

// Names the frames of one video steadily. It allocates only when the frame size changes, and
// serves one thread at a time.
class Stream {
 public:
  explicit Stream(Lexicon lexicon, bool context = false);
  Stream(Stream&&) noexcept;
  Stream& operator=(Stream&&) noexcept;
  ~Stream();

  // A pixel takes a new label at once if its colour jumps, and otherwise on the third frame in a
  // row that disagrees with the old one. A cut, or a new frame size, starts afresh.
  void label(const Image& frame, std::uint8_t* labels, int threads = 0);
  void reset() noexcept;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace huelex
