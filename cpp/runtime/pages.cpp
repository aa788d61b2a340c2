#include "runtime/pages.hpp"

#include <sys/mman.h>

#include <cstdint>

namespace huelex {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;

// Random reads of a large table would otherwise spend most of their time on address translation.
void* map(std::size_t bytes) noexcept {
  const std::size_t slack = bytes % kHugePage == 0 ? kHugePage : 0;
  void* start =
      mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return nullptr;
  if (slack == 0) return start;
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(start) % kHugePage;
  char* aligned = static_cast<char*>(start) + lead;
  if (lead) munmap(start, lead);
  munmap(aligned + bytes, slack - lead);
#ifdef MADV_HUGEPAGE
  madvise(aligned, bytes, MADV_HUGEPAGE);
#endif
  return aligned;
}

}  // namespace

LazyPages::~LazyPages() {
  if (void* data = data_.load()) munmap(data, bytes_);
}

void* LazyPages::get() const noexcept {
  void* data = data_.load();
  if (data) return data;
  void* fresh = map(bytes_);
  if (!fresh || data_.compare_exchange_strong(data, fresh)) return fresh;
  munmap(fresh, bytes_);
  return data;
}

}  // namespace huelex
