// The Hungarian method by shortest augmenting paths (Jonker and Volgenant, 1987), on a sparse
// graph. A pair costs minus its benefit, and each row has a column of its own, at no cost, that
// stands for no pair. Rows are added one at a time:
// 1. Dijkstra's search over reduced costs finds the nearest free column.
// 2. The potentials move, so that no reduced cost is negative and those on the path are zero.
// 3. Each row on the path takes the next column.
// A search reaches only the rows that compete with the new one, so scattered boxes take linear
// time.
#include "detection/assignment.hpp"

#include <algorithm>

namespace huelex::detection {

Assignment::Assignment(std::size_t capacity) {
  offers_.reserve(capacity * kMaxOffers);
  counts_.reserve(capacity);
  chosen_.reserve(capacity);
  potentials_.reserve(capacity);
  reached_.reserve(2 * capacity);
  columns_.reserve(2 * capacity);
  heap_.reserve(capacity * (kMaxOffers + 1));
}

void Assignment::reset(std::size_t rows, std::size_t columns) noexcept {
  offers_.resize(std::max(offers_.size(), rows * kMaxOffers));
  counts_.assign(rows, 0);
  chosen_.assign(rows, kNone);
  potentials_.assign(rows, 0);
  columns_.assign(columns + rows, {});
}

void Assignment::offer(std::uint32_t row, std::uint32_t column, float benefit) noexcept {
  if (!(benefit > 0)) return;
  const auto own = std::span(offers_).subspan(row * kMaxOffers, kMaxOffers);
  if (counts_[row] < kMaxOffers) {
    own[counts_[row]++] = {column, benefit};
  } else if (Offer& worst = *std::ranges::min_element(own, {}, &Offer::benefit);
             benefit > worst.benefit) {
    worst = {column, benefit};
  }
}

void Assignment::add(std::uint32_t start) noexcept {
  const auto first_spare = static_cast<std::uint32_t>(columns_.size() - chosen_.size());
  const auto later = [](const Step& a, const Step& b) {
    return a.distance != b.distance ? a.distance > b.distance : a.column > b.column;
  };
  heap_.clear();
  reached_.clear();
  Step nearest{0, kNone};
  for (std::uint32_t row = start; row != kNone; row = columns_[nearest.column].row) {
    const auto relax = [&](std::uint32_t index, double cost) {
      Column& column = columns_[index];
      const double distance = nearest.distance + cost - potentials_[row] - column.potential;
      const bool known = column.reached_from != kNone;
      if (column.settled || (known && distance >= column.distance)) return;
      if (!known) reached_.push_back(index);
      column.distance = distance, column.reached_from = row;
      heap_.push_back({distance, index});
      std::ranges::push_heap(heap_, later);
    };
    for (const Offer& offer : std::span(offers_).subspan(row * kMaxOffers, counts_[row])) {
      relax(offer.column, -offer.benefit);
    }
    relax(first_spare + row, 0);
    do {  // The starting row's spare column is free, so the heap cannot run out.
      std::ranges::pop_heap(heap_, later);
      nearest = heap_.back();
      heap_.pop_back();
    } while (columns_[nearest.column].settled);
    columns_[nearest.column].settled = true;
  }

  potentials_[start] += nearest.distance;
  for (const std::uint32_t index : reached_) {
    Column& column = columns_[index];
    if (!column.settled || column.row == kNone) continue;
    potentials_[column.row] += nearest.distance - column.distance;
    column.potential -= nearest.distance - column.distance;
  }
  for (std::uint32_t index = nearest.column; index != kNone;) {
    const std::uint32_t row = columns_[index].reached_from;
    columns_[index].row = row;
    std::swap(chosen_[row], index);
  }
  for (const std::uint32_t index : reached_) {
    columns_[index].settled = false, columns_[index].reached_from = kNone;
  }
}

std::span<const std::uint32_t> Assignment::solve() noexcept {
  for (std::uint32_t row = 0; row < counts_.size(); ++row) {
    if (counts_[row]) add(row);
  }
  for (std::uint32_t& column : chosen_) {
    if (column >= columns_.size() - chosen_.size()) column = kNone;
  }
  return chosen_;
}

}  // namespace huelex::detection
