// An input that is made from the pixels of an image.
#pragma once

#include "nn/encoder.hpp"

namespace huelex::nn {

class ImageInput : public Operator {
 public:
  explicit ImageInput(const Spec& spec);

  Work arrange(Call& call, int workers) const override;
  void forward(Call& call, std::size_t begin, std::size_t end, void* scratch) const override;

  const ImageEncoding encoding;

 private:
  // Plain RGB without exposure goes row by row. All else takes the image whole.
  bool by_rows() const noexcept { return result.layout == Layout::packed && !encoding.exposure; }
  void read_row(const Call& call, std::size_t y, std::uint8_t* scratch) const;
};

}  // namespace huelex::nn
