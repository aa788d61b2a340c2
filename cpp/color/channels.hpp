// Reading the commonest pictures and frames into planes of bytes, for kernels that work on those.
#pragma once

#include "color/kernels.hpp"

namespace huelex {

// A block of 8-bit R, G and B.
struct alignas(64) Channels {
  std::uint8_t at[3][kBlock];
};

struct ChannelKernels {
  // Gives the colours of read_words, for a run that starts on an even column, and for the same
  // columns of the rows below it.
  void (*read)(const Image&, Run, std::size_t rows, Channels*);
  // For YUV: writes whole rows to their places in a picture of packed RGB.
  void (*to_rgb)(const Image&, std::size_t top, std::size_t rows, std::uint8_t* picture);
};
HUELEX_DECLARE_KERNELS(ChannelKernels, channel_kernels)

// Whether ChannelKernels take this image: 8-bit packed RGB or BGR, or planar or semi-planar
// 4:2:0 or 4:2:2.
bool has_channels(const Image& image);

}  // namespace huelex
