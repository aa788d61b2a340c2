// Pairing rows with columns for the greatest total benefit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace huelex::detection {

// Only the constructor allocates.
class Assignment {
 public:
  static constexpr std::uint32_t kNone = UINT32_MAX;
  static constexpr std::size_t kMaxOffers = 16;  // a row keeps its best

  // For at most `capacity` rows, and as many columns.
  explicit Assignment(std::size_t capacity);

  // Starts a problem in which no pair is allowed yet.
  void reset(std::size_t rows, std::size_t columns) noexcept;
  // Allows a pair, which must not have been offered before, if its benefit is above zero.
  void offer(std::uint32_t row, std::uint32_t column, float benefit) noexcept;
  // Each row's column, or kNone. The result lives until `reset`.
  std::span<const std::uint32_t> solve() noexcept;

 private:
  struct Offer {
    std::uint32_t column;
    float benefit;
  };
  struct Column {
    double potential = 0, distance = 0;
    std::uint32_t row = kNone, reached_from = kNone;
    bool settled = false;
  };
  struct Step {
    double distance;
    std::uint32_t column;
  };

  void add(std::uint32_t row) noexcept;

  std::vector<Offer> offers_;  // kMaxOffers for each row
  std::vector<std::uint32_t> counts_, chosen_, reached_;
  std::vector<double> potentials_;  // of the rows
  std::vector<Column> columns_;     // and after them one for each row, which leaves it unpaired
  std::vector<Step> heap_;
};

}  // namespace huelex::detection
