// Run-length coding of labels. A run starts or ends where a label differs from the one to its left.
#include "naming/run_kernels.hpp"
#include "simd/vec.hpp"

namespace huelex::HUELEX_ISA {
namespace {

// Calls visit(x, starts, ends) from left to right. Bit i of each stands for column x + i, and a run
// ends at the first column after it.
template <class Visit>
HUELEX_INLINE void for_each_edge(const std::uint8_t* row, std::size_t width,
                                 const std::uint8_t* terms, std::size_t term_count,
                                 const Visit& visit) {
  std::uint64_t inside = 0;
  for (std::size_t k = 0; k < term_count; ++k) inside |= row[0] == terms[k];
  visit(0, inside, 0);
  for (std::size_t x = 1; x < width; x += kBytes) {
    const std::size_t n = min(kBytes, width - x);
    const U8 labels = load_bytes<U8>(row + x, n);
    const std::uint64_t edges =
        ~find_bytes(labels ^ load_bytes<U8>(row + x - 1, n), 0) & ~std::uint64_t{0} >> (64 - n);
    std::uint64_t wanted = 0;
    for (std::size_t k = 0; k < term_count; ++k) wanted |= find_bytes(labels, terms[k]);
    visit(x, edges & wanted, edges & (wanted << 1 | inside));
    inside = wanted >> (n - 1) & 1;
  }
  visit(width, 0, inside);
}

std::size_t count(const std::uint8_t* row, std::size_t width, const std::uint8_t* terms,
                  std::size_t term_count) {
  std::size_t runs = 0;
  for_each_edge(row, width, terms, term_count,
                [&](std::size_t, std::uint64_t starts, std::uint64_t) {
                  runs += __builtin_popcountll(starts);
                });
  return runs;
}

void find(const std::uint8_t* row, std::size_t width, const std::uint8_t* terms,
          std::size_t term_count, LabelRun* runs) {
  LabelRun* open = runs;
  for_each_edge(row, width, terms, term_count,
                [&](std::size_t x, std::uint64_t starts, std::uint64_t ends) {
                  for (; starts; starts &= starts - 1, ++runs) {
                    runs->x0 = x + __builtin_ctzll(starts);
                    runs->term = row[runs->x0];
                  }
                  for (; ends; ends &= ends - 1, ++open) open->x1 = x + __builtin_ctzll(ends);
                });
}

}  // namespace

const RunKernels run_kernels_table{count, find};

}  // namespace huelex::HUELEX_ISA
