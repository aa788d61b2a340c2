#pragma once

#include "naming/prepared.hpp"

namespace huelex {

// Gives a block of sRGB the direct kernel's labels, by way of the cells if it has their table.
struct CellLabeler {
  void label(const Words& words, std::size_t count, std::uint8_t* labels) const;
  // May change `planes`.
  void label(Planes& planes, std::size_t count, std::uint8_t* labels) const;
  // Needs the table.
  void label(Ramps& ramps) const;
  Cells cells() const { return {table, lexicon.ellipsoids(), lexicon.space}; }

  const PreparedLexicon& lexicon;
  CellTable* table = nullptr;
};

}  // namespace huelex
