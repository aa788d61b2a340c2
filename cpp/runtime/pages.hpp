#pragma once

#include <atomic>
#include <cstddef>

namespace huelex {

// Zeroed memory that is mapped on first use and takes room only where it is touched. No lock is
// involved, so a fork at any moment is safe.
class LazyPages {
 public:
  explicit LazyPages(std::size_t bytes) noexcept : bytes_(bytes) {}
  LazyPages(const LazyPages&) = delete;
  ~LazyPages();

  // Null if the system has no room.
  void* get() const noexcept;
  std::size_t mapped_bytes() const noexcept { return data_.load() ? bytes_ : 0; }

 private:
  std::size_t bytes_;
  mutable std::atomic<void*> data_{nullptr};
};

}  // namespace huelex
