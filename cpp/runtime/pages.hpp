#pragma once

#include <atomic>
#include <cstddef>

namespace huelex {

// Zeroed pages, or null if the system has none. After the first `eager` bytes, they take room only
// where they are touched.
void* map_pages(std::size_t bytes, std::size_t eager) noexcept;
void unmap_pages(void* data, std::size_t bytes) noexcept;

// A zeroed T that is mapped on first use. No lock is involved, so a fork at any moment is safe.
template <class T, std::size_t eager = sizeof(T)>
class LazyPages {
 public:
  ~LazyPages() { unmap_pages(data_.load(), sizeof(T)); }

  // Null if the system has no room.
  T* get() const noexcept {
    T* data = data_.load();
    if (data) return data;
    T* const fresh = static_cast<T*>(map_pages(sizeof(T), eager));
    if (!fresh || data_.compare_exchange_strong(data, fresh)) return fresh;
    unmap_pages(fresh, sizeof(T));
    return data;
  }

  std::size_t mapped_bytes() const noexcept { return data_.load() ? sizeof(T) : 0; }

 private:
  mutable std::atomic<T*> data_{nullptr};
};

}  // namespace huelex
