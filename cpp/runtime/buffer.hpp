#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace huelex {

// Zeroed floats that start on a cache line, with room for a kernel to run past their end.
class Buffer {
 public:
  // Never shrinks. Growing loses the contents.
  void reserve(std::size_t floats) {
    const std::size_t lines = floats / 16 + 6;
    if (lines <= lines_.size()) return;
    lines_ = std::vector<Line>();
    lines_.resize(lines);
  }
  float* data() noexcept { return reinterpret_cast<float*>(lines_.data()); }
  const float* data() const noexcept { return reinterpret_cast<const float*>(lines_.data()); }
  std::uint8_t* bytes() noexcept { return reinterpret_cast<std::uint8_t*>(lines_.data()); }
  std::size_t size_bytes() const noexcept { return lines_.size() * sizeof(Line); }

 private:
  struct alignas(64) Line {
    float values[16];
  };
  std::vector<Line> lines_;
};

}  // namespace huelex
