// From an image to the planes that a network reads.
#pragma once

#include <optional>
#include <vector>

#include "image/pixels.hpp"
#include "nn/operator.hpp"
#include "runtime/buffer.hpp"

namespace huelex::nn {

// The attributes of an "image" node.
struct ImageEncoding {
  explicit ImageEncoding(const Spec& spec);

  // Whether the bytes need no more than a change of type, after any exposure.
  bool is_plain_rgb() const noexcept;

  std::vector<Plane> planes;
  bool exposure, contrast, root;
  std::optional<Lexicon> lexicon;
  std::size_t channels = 0;
};

// Writes `rows` rows of a packed tensor of plain RGB, from row y on.
void store_rgb(RgbRows rgb, const Tensor& tensor, std::size_t y, std::size_t rows) noexcept;

// Working memory for one thread.
class Encoder {
 public:
  void reserve(const ImageEncoding& encoding, Extent extent);

  // Fills the inside of the tensor, which has the image's size and is planar, or packed for plain
  // RGB. A planar int8 tensor needs as many floats of scratch as it has elements.
  void encode(const ImageEncoding& encoding, const Image& image, const Tensor& tensor,
              float* scratch = nullptr);

 private:
  RgbRows expose(RgbRows rgb, std::size_t width, std::size_t height);
  Moments fill_planes(const ImageEncoding& encoding, RgbRows rgb, const Tensor& tensor,
                      float* planes);

  std::vector<std::uint8_t> rgb_;
  Buffer colors_;
};

}  // namespace huelex::nn
