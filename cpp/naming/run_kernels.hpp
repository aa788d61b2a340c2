#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/dispatch.hpp"

namespace huelex {

// Equal labels in the columns x0 <= x < x1 of one row.
struct LabelRun {
  std::uint32_t x0, x1;
  std::uint32_t parent;  // an earlier run of the same blob, or this one
  std::uint32_t tally;   // in a blob's first run: its area, and later its place among the blobs
  std::uint8_t term;
};

struct RunKernels {
  // The number of runs of `terms` in a row of at least one label.
  std::size_t (*count)(const std::uint8_t* row, std::size_t width, const std::uint8_t* terms,
                       std::size_t term_count);
  // Sets x0, x1 and term of that many runs.
  void (*find)(const std::uint8_t* row, std::size_t width, const std::uint8_t* terms,
               std::size_t term_count, LabelRun* runs);
};
HUELEX_DECLARE_KERNELS(RunKernels, run_kernels)

}  // namespace huelex
