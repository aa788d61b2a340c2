// Dense convolution. It picks one of several kernels by its types and shape.
#pragma once

#include <optional>

#include "nn/pack.hpp"
#include "nn/winograd.hpp"

namespace huelex::nn {

class Convolution : public Operator {
 public:
  explicit Convolution(const Spec& spec);

  Extent extent(std::span<const Extent> in) const override { return window_.extent(in[0]); }
  Work arrange(Call& call, int workers) const override;
  void forward(Call& call, std::size_t begin, std::size_t end, void* scratch) const override;

  const Window& window() const noexcept { return window_; }
  std::size_t input_channels() const noexcept { return border.channels; }
  Activation activation() const noexcept { return nonlinearity_.kind; }

 private:
  enum class Method { int8, float32, narrow, edges };
  struct Tables;

  void pack_for_int8(const Filters& filters, const Spec& spec);
  void pack_for_float32(const Filters& filters, const Spec& spec);
  void multiply(const Call& call, const Tables& tables, std::size_t y, std::size_t rows) const;

  Window window_;
  Nonlinearity nonlinearity_;
  WinnerTakeMost rule_{};
  Scaling scaling_;
  Method method_ = Method::float32;
  // One or two float filters past a whole number of vectors, as in 49 or 50, would cost a vector of
  // their own. The narrow kernel takes those.
  PackedFilters filters_, leftover_;
  // These two are kept, since the packing suits only their instruction set.
  GemmKernel int8_ = nullptr;
  SlidingKernel sliding_ = nullptr;
  std::optional<Winograd> winograd_;
};

}  // namespace huelex::nn
