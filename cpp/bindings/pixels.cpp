#include "bindings/common.hpp"
#include "runtime/parallel.hpp"

namespace huelex::bindings {

std::size_t Pixels::image_count() const {
  std::size_t count = 1;
  for (std::size_t axis = 0; axis < outer_strides.size(); ++axis) count *= shape[axis];
  return count;
}

std::size_t Pixels::size() const { return image_count() * first.width * first.height; }

Image Pixels::image(std::size_t index) const {
  std::ptrdiff_t offset = 0;
  for (std::size_t axis = outer_strides.size(); axis-- > 0; index /= shape[axis]) {
    offset += static_cast<std::ptrdiff_t>(index % shape[axis]) * outer_strides[axis];
  }
  Image moved = first;
  for (Channel* channel : {moved.channels, moved.channels + 1, moved.channels + 2, &moved.alpha}) {
    if (channel->data) channel->data = static_cast<const char*>(channel->data) + offset;
  }
  return moved;
}

const Image& Pixels::picture() const {
  if (shape.size() != 2) {
    throw py::value_error(
        "this needs one picture, of shape (H, W, 3) or (H, W, 4), but the array has " +
        std::to_string(shape.size() + 1) + " axes");
  }
  return first;
}

void Pixels::for_each_picture(double call_ns, int threads, const Body& body) const {
  if (size() == 0) return;
  const std::size_t each = first.width * first.height;
  parallel_for(image_count(), call_ns + 0.5 * each, threads,
               [&](std::size_t begin, std::size_t end, int) {
                 for (std::size_t i = begin; i < end; ++i) body(image(i), i * each, threads);
               });
}

void Pixels::for_each(int threads, const Body& body) const {
  if (size() == 0) return;
  // Images that follow each other evenly are one tall image.
  Image tall = first;
  std::size_t axis = outer_strides.size();
  for (; axis > 0; tall.height *= shape[--axis]) {
    const auto span = static_cast<std::ptrdiff_t>(tall.height) * tall.channels[0].row_stride;
    if (shape[axis - 1] > 1 && outer_strides[axis - 1] != span) break;
  }
  axis == 0 ? body(tall, 0, threads) : for_each_picture(100, threads, body);
}

}  // namespace huelex::bindings
