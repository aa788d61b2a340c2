// Separable resampling by area means, in fixed point.
// 1. Each row of the result is filtered down the columns, and then across.
// 2. The planes of 8-bit YUV are resized as they are, all to the full size of the result, so that
//    only the small picture is converted to RGB. Packed RGB and BGR are read in place too.
// 3. Any other form is converted to RGB first, a band of rows at a time.
#include "detection/scaler.hpp"

#include "image/pixels.hpp"
#include "runtime/parallel.hpp"

namespace huelex::detection {
namespace {

constexpr std::size_t kBandRows = 8;  // of the result
constexpr std::size_t kRowSlack = 64;

// The samples that cover `size` pixels from `start`, where 2^shift pixels share one.
AxisRange samples_of(std::size_t start, std::size_t size, int shift, std::size_t outputs) {
  const double share = shift ? 0.5 : 1, begin = share * (start & shift);
  return {((start + size - 1) >> shift) - (start >> shift) + 1, begin, begin + share * size,
          outputs};
}

const std::uint8_t* sample_at(const Channel& channel, std::ptrdiff_t x, std::ptrdiff_t y) {
  return static_cast<const std::uint8_t*>(channel.data) + y * channel.row_stride +
         x * channel.pixel_stride;
}

bool has_byte_planes(const Image& frame) {
  const auto plain = [&](int c) {
    const std::ptrdiff_t step = frame.channels[c].pixel_stride;
    return step == 1 || (step == 2 && c > 0 && frame.chroma_shift_x);
  };
  return frame.encoding == Encoding::yuv && frame.sample == Sample::u8 && plain(0) && plain(1) &&
         plain(2);
}

// Exchanges red and blue.
Image reversed(Image image) {
  std::swap(image.channels[0], image.channels[2]);
  return image;
}

}  // namespace

bool Scaler::keeps_size() const noexcept { return extent_ == Extent{area_.height, area_.width}; }

// The kernel writes 16 bytes at a time.
std::size_t Scaler::row_bytes(std::size_t channels) const noexcept {
  return (channels * extent_.width + 15) / 16 * 16;
}

void Scaler::arrange(Rect area, Extent extent, int threads) {
  if (area != area_ || extent != extent_) {
    area_ = {};  // in case memory runs out
    extent_ = extent, scratch_bytes_ = 0;
    pixels_.resize(3 * row_bytes(1) * extent.height);
    if (extent != Extent{area.height, area.width}) {
      const auto across = [&](int shift) {
        return samples_of(area.x, area.width, shift, extent.width);
      };
      for (const int shift : {0, 1}) {
        down_[shift].set(samples_of(area.y, area.height, shift, extent.height));
        across_planes_[shift].set(across(shift), 1, 1);
      }
      across_planes_[2].set(across(1), 2, 1);
      across_packed_.set(across(0), 3, 3);
      const std::size_t band = kBandRows * area.height / extent.height + down_[0].count() + 1;
      scratch_bytes_ = 3 * area.width * (1 + band) + kRowSlack;
    }
    area_ = area;
  }
  scratch_.resize(std::max(scratch_.size(), max_workers(threads) * scratch_bytes_));
}

Image Scaler::run(const Image& frame, int threads) {
  if (keeps_size()) return cut(frame, threads);
  if (has_byte_planes(frame)) return scale_planes(frame, threads);
  if (frame.alpha.data) return convert_and_scale(frame, threads);
  if (packed_rgb(frame)) return scale_packed(frame, threads);
  if (packed_rgb(reversed(frame))) return reversed(scale_packed(reversed(frame), threads));
  return convert_and_scale(frame, threads);
}

Image Scaler::cut(const Image& frame, int threads) {
  const std::size_t width = area_.width;
  if (const auto rows = packed_rgb(frame); rows && rows->stride && !frame.alpha.data) {
    return Image::packed(rows->row(area_.y) + 3 * area_.x, width, area_.height, Order::rgb,
                         rows->stride);
  }
  parallel_for(area_.height, 0.5 * width, threads, [&](std::size_t begin, std::size_t end, int) {
    for (std::size_t y = begin; y < end; ++y) {
      read_rgb(frame, area_.x, area_.y + y, width, pixels_.data() + 3 * width * y);
    }
  });
  return Image::packed(pixels_.data(), width, area_.height);
}

Image Scaler::scale_planes(const Image& frame, int threads) {
  const std::size_t stride = row_bytes(1), plane = stride * extent_.height;
  const double row_ns = 0.1 * area_.width * down_[0].count() + extent_.width;
  parallel_for(
      extent_.height, row_ns, threads, [&](std::size_t begin, std::size_t end, int worker) {
        for (int c = 0; c < 3; ++c) {
          const Channel& channel = frame.channels[c];
          const int shift_x = c ? frame.chroma_shift_x : 0, shift_y = c ? frame.chroma_shift_y : 0;
          const DownFilter& down = down_[shift_y];
          const AcrossFilter& across = across_planes_[shift_x * channel.pixel_stride];
          for (std::size_t y = begin; y < end; ++y) {
            down.run(sample_at(channel, area_.x >> shift_x, (area_.y >> shift_y) + down.first(y)),
                     channel.row_stride, across.in_bytes(), y, scratch(worker));
            across.run(scratch(worker), pixels_.data() + c * plane + y * stride);
          }
        }
      });
  Image scaled = frame;
  scaled.width = extent_.width, scaled.height = extent_.height;
  scaled.chroma_shift_x = scaled.chroma_shift_y = 0;
  for (int c = 0; c < 3; ++c) {
    scaled.channels[c] = {pixels_.data() + c * plane, static_cast<std::ptrdiff_t>(stride), 1};
  }
  return scaled;
}

Image Scaler::scale_packed(const Image& frame, int threads) {
  const Channel& rows = frame.channels[0];
  const double row_ns = 0.15 * area_.width * down_[0].count() + extent_.width;
  parallel_for(extent_.height, row_ns, threads,
               [&](std::size_t begin, std::size_t end, int worker) {
                 for (std::size_t y = begin; y < end; ++y) {
                   down_[0].run(sample_at(rows, area_.x, area_.y + down_[0].first(y)),
                                rows.row_stride, 3 * area_.width, y, scratch(worker));
                   across_packed_.run(scratch(worker), pixels_.data() + y * row_bytes(3));
                 }
               });
  return Image::packed(pixels_.data(), extent_.width, extent_.height, Order::rgb, row_bytes(3));
}

Image Scaler::convert_and_scale(const Image& frame, int threads) {
  const DownFilter& down = down_[0];
  const std::size_t bands = (extent_.height + kBandRows - 1) / kBandRows, bytes = 3 * area_.width;
  const double band_ns = 1.0 * area_.width * area_.height / bands;
  parallel_for(bands, band_ns, threads, [&](std::size_t begin, std::size_t end, int worker) {
    std::uint8_t *const row = scratch(worker), *const band = row + bytes + kRowSlack;
    for (std::size_t top = begin * kBandRows; top < end * kBandRows; top += kBandRows) {
      const std::size_t bottom = std::min(top + kBandRows, extent_.height), first = down.first(top);
      for (std::size_t y = first; y < down.first(bottom - 1) + down.count(); ++y) {
        read_rgb(frame, area_.x, area_.y + y, area_.width, band + (y - first) * bytes);
      }
      for (std::size_t y = top; y < bottom; ++y) {
        down.run(band + (down.first(y) - first) * bytes, bytes, bytes, y, row);
        across_packed_.run(row, pixels_.data() + y * row_bytes(3));
      }
    }
  });
  return Image::packed(pixels_.data(), extent_.width, extent_.height, Order::rgb, row_bytes(3));
}

}  // namespace huelex::detection
