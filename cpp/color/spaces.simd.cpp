// Blocks of sRGB to the opponent colour spaces of spaces.hpp.
#include "color/spaces.hpp"
#include "color/srgb.hpp"

namespace huelex::HUELEX_ISA {
namespace {

void from_srgb(Planes& planes, std::size_t count, Space space) {
  each_sample(planes, count, [](F32 v) { return srgb_to_linear(v); });
  with_conversion<F32>(space, [&](auto convert) { each_pixel(planes, count, convert); });
}

}  // namespace

const SpaceKernels space_kernels_table{from_srgb};

}  // namespace huelex::HUELEX_ISA
