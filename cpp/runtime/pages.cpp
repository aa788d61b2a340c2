#include "runtime/pages.hpp"

#include <cstdint>

#ifdef _WIN32
#define NOMINMAX 1
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#else
#include <sys/mman.h>
#endif

namespace huelex {

#ifdef _WIN32

// Large pages would need a privilege that few users have.
void* map_pages(std::size_t bytes, std::size_t) noexcept {
  return VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void unmap_pages(void* data, std::size_t) noexcept {
  if (data) VirtualFree(data, 0, MEM_RELEASE);
}

#else

// On ordinary pages, random reads of a table spend most of their time on address translation.
void* map_pages(std::size_t bytes, [[maybe_unused]] std::size_t eager) noexcept {
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  void* const start =
      mmap(nullptr, bytes + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return nullptr;
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(start) % kHugePage;
  char* const aligned = static_cast<char*>(start) + lead;
  if (lead) munmap(start, lead);
  munmap(aligned + bytes, kHugePage - lead);
#ifdef MADV_HUGEPAGE
  madvise(aligned, bytes, MADV_HUGEPAGE);
#endif
#ifdef __linux__
  // A page that is read before it is written faults twice, and the second time it interrupts every
  // other thread. Kernels before 5.14 refuse this advice, and old headers lack its name.
  constexpr int kPopulateWrite = 23;
  madvise(aligned, eager, kPopulateWrite);
#endif
  return aligned;
}

void unmap_pages(void* data, std::size_t bytes) noexcept {
  if (data) munmap(data, bytes);
}

#endif

}  // namespace huelex
