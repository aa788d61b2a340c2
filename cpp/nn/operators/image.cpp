#include "nn/operators/image.hpp"

#include <algorithm>
#include <cstring>

namespace huelex::nn {
namespace {

struct EncoderState : Call::State {
  Encoder encoder;
};

Attributes image_defaults() {
  return {{"planes", std::vector<std::string>{"red", "green", "blue"}},
          {"exposure", 0},
          {"contrast", 0},
          {"root", 0},
          {"lexicon", ""}};
}

}  // namespace

ImageInput::ImageInput(const Spec& spec) : encoding(spec) {
  result = {encoding.channels, encoding.is_plain_rgb() ? Layout::packed : Layout::planar,
            spec.quantization()};
}

Work ImageInput::arrange(Call& call, int) const {
  const Tensor& out = call.out;
  if (by_rows()) return {out.height, 0.15 * out.size, 3 * out.width};
  call.state<EncoderState>().encoder.reserve(encoding, out.extent());
  return {1, 0, result.int8() ? out.size * sizeof(float) : 0};
}

void ImageInput::forward(Call& call, std::size_t begin, std::size_t end, void* scratch) const {
  const Image& image = std::get<Image>(*call.feed);
  if (!by_rows()) {
    return call.state<EncoderState>().encoder.encode(encoding, image, call.out,
                                                     static_cast<float*>(scratch));
  }
  const std::optional<RgbRows> rgb = packed_rgb(image);
  if (rgb && !call.by_rows)
    return store_rgb({rgb->row(begin), rgb->stride}, call.out, begin, end - begin);
  for (std::size_t y = begin; y < end; ++y) read_row(call, y, static_cast<std::uint8_t*>(scratch));
}

// The tensor may reach outside the image, whose border is then repeated.
void ImageInput::read_row(const Call& call, std::size_t y, std::uint8_t* scratch) const {
  using Signed = std::ptrdiff_t;
  const Image& image = std::get<Image>(*call.feed);
  const Tensor& out = call.out;
  const Signed width = out.width, last_x = image.width - 1, last_y = image.height - 1;
  const Signed row = std::clamp<Signed>(call.y + Signed(y), 0, last_y);
  const Signed first = std::clamp<Signed>(call.x, 0, last_x);
  const Signed count = std::clamp<Signed>(call.x + width - 1, 0, last_x) - first + 1;
  const Signed before = std::clamp<Signed>(-call.x, 0, width - 1);

  const std::uint8_t* pixels = scratch;
  if (const std::optional<RgbRows> rgb = packed_rgb(image)) {
    pixels = rgb->row(row) + 3 * first;
    const std::uint8_t* ahead = rgb->row(std::min<Signed>(row + 4, last_y)) + 3 * first;
    for (Signed i = 0; i < 3 * count; i += 64) __builtin_prefetch(ahead + i, 0, 2);
  } else {
    read_rgb(image, first, row, count, scratch);
  }
  const Signed pixel = 3 * result.element_bytes();
  std::uint8_t* const to = out.at(y);
  input_kernels().from_bytes(pixels, 0, 1, 3 * count, to + before * pixel, 0, result.quantization);
  for (Signed i = before * pixel; i--;) to[i] = to[i + pixel];
  for (Signed i = (before + count) * pixel; i < width * pixel; ++i) to[i] = to[i - pixel];
}

extern const OperatorType kImage{"image", 0, 0, image_defaults, make<ImageInput>};

}  // namespace huelex::nn
