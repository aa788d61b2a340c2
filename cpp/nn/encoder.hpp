// From an image to the planes that an Input describes.
#pragma once

#include <vector>

#include "huelex/resize.hpp"
#include "nn/pixels.hpp"
#include "nn/tensor.hpp"

namespace huelex::nn {

// Throws std::invalid_argument for an input that cannot be made.
std::size_t count_planes(const Input& input);

// One for each thread. `input` must outlive it.
class Encoder {
 public:
  explicit Encoder(const Input& input) : input_(input) {}

  void reserve_window(std::size_t image_width, std::size_t image_height);
  void reserve(std::size_t width, std::size_t height);

  // `box` of `image` at the input's size. The view is good until the next call.
  Image window(const Image& image, Box box);

  // Fills the inside of the tensor, which has the image's size, and a replicated border.
  // For an 8-bit `reader` the result goes to `bytes`, and `planes` is scratch.
  void encode(const Image& image, const Layer& reader, const Tensor& tensor, float* planes,
              std::uint8_t* bytes = nullptr);

 private:
  RgbRows expose(RgbRows rgb, std::size_t width, std::size_t height);
  void fill_planes(RgbRows rgb, const Tensor& tensor, float* planes);

  const Input& input_;
  Resizer resizer_;
  std::vector<std::uint8_t> window_, rgb_;
  Buffer colors_;
};

}  // namespace huelex::nn
