// Part of a frame at another size.
#pragma once

#include <cstdint>
#include <vector>

#include "detection/boxes.hpp"
#include "huelex/network.hpp"
#include "huelex/resize.hpp"

namespace huelex::detection {

class Scaler {
 public:
  // Prepares for `run`, which then allocates nothing.
  void arrange(Rect area, Extent extent, int threads);

  // The area as packed 8-bit RGB, by area means. It lives until the next call, and may be a view
  // of the frame.
  Image run(const Image& frame, int threads);

 private:
  Rect area_{};
  Extent extent_;
  std::vector<std::uint8_t> pixels_;
  std::vector<Resizer> resizers_;  // for each worker
};

}  // namespace huelex::detection
