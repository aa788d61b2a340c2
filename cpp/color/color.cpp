#include "huelex/color.hpp"

#include <mutex>

#include "color/channels.hpp"
#include "color/reader.hpp"

namespace huelex {

void convert(const Image& image, Space space, float* out, int threads) {
  for_each_block(image, 1.0, threads, [&](const Image& view, Run run, std::size_t index, int) {
    Planes planes;
    read_colors(view, space, run, planes);
    pixel_kernels().write_triples(planes, run.count, out + 3 * index);
  });
}

std::array<double, 3> mean_color(const Image& image, Space space, int threads) {
  // Sums of whole numbers are exact, so the order in which threads finish changes nothing.
  constexpr double kUnits = 4096;
  std::mutex mutex;
  double totals[4]{};
  for_each_run(image, 1.0, threads, [&](const Image& view, Run run, std::size_t, int) {
    double sums[4]{};
    for_each_block(run, [&](Run part, std::size_t) {
      Planes planes;
      read_colors(view, space, part, planes);
      pixel_kernels().add_up(planes, part.count, sums);
    });
    const std::lock_guard lock(mutex);
    for (int c = 0; c < 4; ++c) totals[c] += __builtin_rint(sums[c] * kUnits);
  });
  return {totals[0] / totals[3], totals[1] / totals[3], totals[2] / totals[3]};
}

void read_rgb(const Image& image, std::size_t x, std::size_t y, std::size_t count,
              std::uint8_t* out) {
  for_each_block(Run{x, y, count}, [&](Run part, std::size_t done) {
    Words words;
    read_words(image, part, words);
    pixel_kernels().write_rgb(words, part.count, false, out + 3 * done);
  });
}

void to_rgb(const Image& image, std::uint8_t* out, int threads) {
  if (image.encoding == Encoding::yuv && has_channels(image)) {
    return parallel_for((image.height + 1) / 2, 20 + 0.3 * image.width, threads,
                        [&](std::size_t begin, std::size_t end, int) {
                          const std::size_t rows = std::min(2 * end, image.height) - 2 * begin;
                          channel_kernels().to_rgb(image, 2 * begin, rows, out);
                        });
  }
  for_each_run(image, 0.2, threads, [&](const Image& view, Run run, std::size_t index, int) {
    read_rgb(view, run.x, run.y, run.count, out + 3 * index);
  });
}

void signal_to_srgb(const Image& image, Transfer transfer, Primaries primaries, std::uint8_t* out,
                    int threads) {
  for_each_block(image, 2.0, threads, [&](const Image& view, Run run, std::size_t index, int) {
    Planes planes;
    Words words;
    read_planes(view, run, planes);
    signal_kernels().to_srgb(planes, run.count, transfer, primaries);
    pixel_kernels().to_words(planes, run.count, words);
    pixel_kernels().write_rgb(words, run.count, false, out + 3 * index);
  });
}

void to_i420(const Image& image, std::uint8_t* out, int threads) {
  const std::size_t half_width = (image.width + 1) / 2, half_height = (image.height + 1) / 2;
  std::uint8_t* const u = out + 4 * half_width * half_height;
  std::uint8_t* const v = u + half_width * half_height;
  const auto convert_rows = [&](std::size_t pair) {
    const auto from_column = [&](std::size_t x) {
      std::uint8_t* const top = out + 4 * pair * half_width + x;
      const std::size_t chroma = pair * half_width + x / 2;
      return I420Rows{top, top + 2 * half_width, u + chroma, v + chroma};
    };
    const std::size_t done = i420_kernels().from_packed(image, 2 * pair, from_column(0));
    for_each_block(Run{done, 0, image.width - done}, [&](Run part, std::size_t) {
      Words rows[2];
      for (std::size_t row = 0; row < 2; ++row) {
        part.y = std::min(2 * pair + row, image.height - 1);
        read_words(image, part, rows[row]);
        if (part.count % 2) rows[row].at[part.count] = rows[row].at[part.count - 1];
      }
      i420_kernels().from_words(rows, part.count + part.count % 2, from_column(part.x));
    });
  };
  parallel_for(half_height, 20 + 0.5 * image.width, threads,
               [&](std::size_t begin, std::size_t end, int) {
                 for (std::size_t pair = begin; pair < end; ++pair) convert_rows(pair);
               });
}

}  // namespace huelex
