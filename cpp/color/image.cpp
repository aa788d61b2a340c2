#include "huelex/image.hpp"

namespace huelex {
namespace {

std::ptrdiff_t or_tight(std::ptrdiff_t stride, std::size_t row_bytes) {
  return stride ? stride : static_cast<std::ptrdiff_t>(row_bytes);
}

Image subsampled(std::size_t width, std::size_t height, YuvFormat format, Channel y, Channel u,
                 Channel v, std::uint8_t shift_y) {
  format.bit_depth = 8;
  return {width, height, Sample::u8, Encoding::yuv, {y, u, v}, {}, 1, shift_y, format};
}

}  // namespace

Matrix usual_matrix(std::size_t width, std::size_t height) noexcept {
  // The width counts too, for 720p that is cropped to a cinema shape.
  return height >= 720 || width >= 1280 ? Matrix::bt709 : Matrix::bt601;
}

Image Image::packed(const std::uint8_t* data, std::size_t width, std::size_t height, Order order,
                    std::ptrdiff_t stride) noexcept {
  const int size = order == Order::rgb || order == Order::bgr ? 3 : 4;
  const int red = order == Order::rgb || order == Order::rgba ? 0 : 2;
  const auto channel = [&](int at) {
    return Channel{data + at, or_tight(stride, size * width), size};
  };
  return {width,
          height,
          Sample::u8,
          Encoding::srgb,
          {channel(red), channel(1), channel(2 - red)},
          size == 4 ? channel(3) : Channel{},
          0,
          0,
          {}};
}

Image Image::i420(const std::uint8_t* y, const std::uint8_t* u, const std::uint8_t* v,
                  std::size_t width, std::size_t height, YuvFormat format, std::ptrdiff_t y_stride,
                  std::ptrdiff_t uv_stride) noexcept {
  uv_stride = or_tight(uv_stride, (width + 1) / 2);
  return subsampled(width, height, format, {y, or_tight(y_stride, width), 1}, {u, uv_stride, 1},
                    {v, uv_stride, 1}, 1);
}

Image Image::nv12(const std::uint8_t* y, const std::uint8_t* uv, std::size_t width,
                  std::size_t height, YuvFormat format, std::ptrdiff_t y_stride,
                  std::ptrdiff_t uv_stride) noexcept {
  uv_stride = or_tight(uv_stride, (width + 1) / 2 * 2);
  return subsampled(width, height, format, {y, or_tight(y_stride, width), 1}, {uv, uv_stride, 2},
                    {uv + 1, uv_stride, 2}, 1);
}

Image Image::yuyv(const std::uint8_t* data, std::size_t width, std::size_t height, YuvFormat format,
                  std::ptrdiff_t stride) noexcept {
  stride = or_tight(stride, (width + 1) / 2 * 4);
  return subsampled(width, height, format, {data, stride, 2}, {data + 1, stride, 4},
                    {data + 3, stride, 4}, 0);
}

}  // namespace huelex
