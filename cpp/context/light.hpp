#pragma once

#include "context/kernels.hpp"
#include "huelex/context.hpp"

namespace huelex {

void read_grid(const Image& image, Grid& grid);
Light estimate_light(const Grid& grid);
Gains gains_for(const Light& light);

}  // namespace huelex
