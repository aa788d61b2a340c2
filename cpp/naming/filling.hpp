// Filling the label tables as colours turn up. Any number of threads may do so at once.
#pragma once

#include "naming/cell_labeler.hpp"

namespace huelex {

// The label of a colour, after filling its entry if that is empty. It is kUnlabeled for the few
// colours that their entry has no room for. `cells` must have its table.
std::uint8_t fill_rgb(const CellLabeler& cells, RgbTable table, std::uint32_t word);

// The same for a YUV triple. It is also kUnlabeled while another thread is writing the entry.
std::uint8_t fill_yuv(const CellLabeler& cells, YuvTable& table, YuvFormat format, std::uint8_t y,
                      std::uint8_t u, std::uint8_t v);

}  // namespace huelex
