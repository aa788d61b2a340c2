#include "huelex/labels.hpp"

#include <stdexcept>
#include <string>

#include "color/reader.hpp"
#include "huelex/lexicon.hpp"
#include "naming/kernels.hpp"

namespace huelex {

void select(std::span<std::uint8_t> labels, std::span<const std::uint8_t> wanted, int threads) {
  parallel_for(labels.size(), 0.02 + 0.005 * wanted.size(), threads,
               [&](std::size_t begin, std::size_t end, int) {
                 label_kernels().select(&labels[begin], end - begin, wanted.data(), wanted.size());
               });
}

void count(std::span<const std::uint8_t> labels, const std::uint8_t* mask,
           std::span<std::uint64_t> counts) {
  label_kernels().count(labels.data(), mask, labels.size(), std::min(counts.size(), kMaxTerms),
                        counts.data());
}

void render(std::span<const std::uint8_t> labels, std::span<const Paint> palette,
            const Image* under, bool bgr, std::uint8_t* out, int threads) {
  if (palette.size() < 2 || palette.size() > kMaxTerms + 1) {
    throw std::invalid_argument("a palette has 2 to 256 paints");
  }
  if (under && under->width * under->height != labels.size()) {
    throw std::invalid_argument("the picture needs one pixel for each label");
  }
  const std::size_t terms = palette.size() - 1;
  Paint shifted[256]{palette.back()};
  std::copy_n(palette.begin(), terms, shifted + 1);
  Image row;
  row.width = labels.size();
  row.height = 1;
  for_each_block(under ? *under : row, under ? 0.4 : 0.15, threads,
                 [&](const Image& view, Run run, std::size_t index, int) {
                   Words paints, pixels;
                   if (!label_kernels().paint(&labels[index], run.count, shifted, terms, paints)) {
                     throw std::invalid_argument("labels must be below " + std::to_string(terms) +
                                                 " or UNLABELED; are these from another lexicon?");
                   }
                   if (under) {
                     read_words(view, run, pixels);
                     label_kernels().blend(paints, pixels, run.count);
                   }
                   pixel_kernels().write_rgb(paints, run.count, bgr, out + 3 * index);
                 });
}

}  // namespace huelex
