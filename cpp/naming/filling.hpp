// Filling the label tables as colours turn up. Any number of threads may do so at once.
#pragma once

#include "naming/prepared.hpp"

namespace huelex {

// The label of a colour, after filling its entry if that is empty. It is kUnlabeled for the few
// colours that their entry has no room for.
std::uint8_t fill_rgb(const PreparedLexicon& lexicon, RgbTable table, std::uint32_t word);

// Fills the entry of one chroma pair, if it is empty.
void fill_yuv(const PreparedLexicon& lexicon, YuvTable& table, YuvFormat format, std::uint8_t u,
              std::uint8_t v);

}  // namespace huelex
