// Small int8 convolutions by Winograd's minimal filtering, with exactly the sums of the direct
// form. winograd.simd.cpp describes the method.
#pragma once

#include "nn/filters.hpp"

namespace huelex::nn {

class Winograd {
 public:
  // Whether it is exact for these filters, and faster for a result of this size.
  static bool suits(const Filters& filters, Extent result);

  // Transforms and packs the filters.
  explicit Winograd(const Filters& filters);

  // For `rows` rows of the result, from `first_row` on. An item of work is a group of tiles, for
  // one part of the output channels.
  struct Schedule {
    std::size_t first_row, rows, tiles_across, tiles, groups, parts;

    std::size_t items() const noexcept { return groups * parts; }
  };
  Schedule schedule(Extent result, int workers, std::size_t first_row = 0) const noexcept;
  void forward(const Schedule& schedule, std::size_t item, const Tensor& in, const Tensor& out,
               const Requantization& scaling, Nonlinearity nonlinearity, void* scratch) const;

  std::size_t bytes() const noexcept { return weights_.size_bytes(); }
  std::size_t scratch_bytes() const noexcept;

 private:
  Window window_;
  std::size_t inputs_, blocks_, points_, max_tiles_;
  Buffer weights_;
};

}  // namespace huelex::nn
