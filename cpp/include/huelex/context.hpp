// Naming with regard to the rest of the picture, and to earlier frames.
// These work on 8-bit sRGB: deeper samples are rounded, and native coordinates are refused.
#pragma once

#include <cstdint>
#include <memory>

#include "huelex/lexicon.hpp"
#include "huelex/light.hpp"

namespace huelex {

// Like Lexicon::label, but with the light corrected across the picture, and with each pixel's
// evidence pooled over the surface that it lies on. The network that does this is part of the
// library. Flat graphics, and pictures with a side under 32 pixels, are named pixel by pixel.
// A thread's first call allocates working memory, which the thread keeps.
void label_in_context(const Lexicon& lexicon, const Image& image, std::uint8_t* labels,
                      int threads = 0);

// The same, after undoing a known light.
void label_in_context(const Lexicon& lexicon, const Image& image, const Light& light,
                      std::uint8_t* labels, int threads = 0);

// Names the frames of one video steadily. It allocates only when the frame size changes, and
// serves one thread at a time.
class Stream {
 public:
  explicit Stream(Lexicon lexicon, bool context = false, const Light& light = {});
  Stream(Stream&&) noexcept;
  Stream& operator=(Stream&&) noexcept;
  ~Stream();

  // A pixel takes a new label at once if its colour jumps, and otherwise on the third frame in a
  // row that disagrees with the old one. The context is renewed when the picture has changed
  // enough. A cut, or a new frame size, starts afresh.
  void label(const Image& frame, std::uint8_t* labels, int threads = 0);
  void reset() noexcept;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace huelex
