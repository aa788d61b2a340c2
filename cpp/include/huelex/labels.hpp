// What to do with labels once they exist.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "huelex/image.hpp"

namespace huelex {

// Replaces each label by 1 if it is among `wanted`, and otherwise by 0.
void select(std::span<std::uint8_t> labels, std::span<const std::uint8_t> wanted, int threads = 0);

// Adds to counts[t] the number of labels t. `mask` is null, or zero for labels to leave out.
void count(std::span<const std::uint8_t> labels, const std::uint8_t* mask,
           std::span<std::uint64_t> counts);

struct Paint {
  std::uint8_t r, g, b;
  // Over a picture: 255 hides it. Zero is special, and shows it in dim grey.
  std::uint8_t opacity;
};

// Three bytes of sRGB a label, blue first if `bgr`. `palette` has a paint for each term and a last
// one for kUnlabeled. `under` is null, or a picture with a pixel for each label. Throws
// std::invalid_argument for a label that has no paint.
void render(std::span<const std::uint8_t> labels, std::span<const Paint> palette,
            const Image* under, bool bgr, std::uint8_t* out, int threads = 0);

}  // namespace huelex
