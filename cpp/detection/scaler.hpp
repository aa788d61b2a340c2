// Part of a frame at another size.
#pragma once

#include <cstdint>
#include <vector>

#include "detection/boxes.hpp"
#include "detection/scaler_filters.hpp"
#include "huelex/network.hpp"

namespace huelex::detection {

// Unlike Resizer, it spends a while on tables for one pair of sizes, and is then several times as
// fast. Its results are within two levels of the true area means.
class Scaler {
 public:
  // Prepares for `run`, which then allocates nothing.
  void arrange(Rect area, Extent extent, int threads);

  // The area at the new size, in 8-bit sRGB or YUV. It lives until the next call, and may be a view
  // of the frame.
  Image run(const Image& frame, int threads);

 private:
  bool keeps_size() const noexcept;
  std::size_t row_bytes(std::size_t channels) const noexcept;
  std::uint8_t* scratch(int worker) noexcept { return scratch_.data() + worker * scratch_bytes_; }

  Image cut(const Image& frame, int threads);
  Image scale_planes(const Image& frame, int threads);
  Image scale_packed(const Image& frame, int threads);
  Image convert_and_scale(const Image& frame, int threads);

  Rect area_{};
  Extent extent_;
  // Indexed by the chroma's shift. Across, NV12's chroma comes third.
  DownFilter down_[2];
  AcrossFilter across_planes_[3], across_packed_;
  std::vector<std::uint8_t> pixels_, scratch_;
  std::size_t scratch_bytes_ = 0;  // for each worker
};

}  // namespace huelex::detection
