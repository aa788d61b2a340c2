// Each kernel family is a struct of function pointers, filled once for each instruction set.
//
//   kernels.hpp:      struct FooKernels { ... };
//                     HUELEX_DECLARE_KERNELS(FooKernels, foo_kernels)
//   foo.simd.cpp:     namespace huelex::HUELEX_ISA { const FooKernels foo_kernels_table{...}; }
//   any caller:       foo_kernels().run(...);
//
// A family that gains from integer dot products, or from permuting the bytes of a whole vector, is
// declared with HUELEX_DECLARE_DOT_KERNELS or HUELEX_DECLARE_PERMUTE_KERNELS, and its file is
// listed in cmake/kernels.cmake. Only those files are compiled for the sets that add such
// instructions.
//
// A .simd.cpp file must not emit inline functions or templates from outside its own namespace
// (std::vector, std::sort and the like): the linker could hand its copy to baseline callers.
#pragma once

// The build may stop at an earlier set than the last.
#ifndef HUELEX_ISA_COUNT
#define HUELEX_ISA_COUNT 64
#endif

namespace huelex {

// The position of the instruction set in use within HUELEX_ISAS.
int isa_index();

}  // namespace huelex

// Slowest first: each set's position and name, and whose code it runs for plain, dot and permute
// kernels.
#if defined(__x86_64__)
#define HUELEX_ISAS(X, ...)                                     \
  X(0, baseline, baseline, baseline, baseline, __VA_ARGS__)     \
  X(1, avx2, avx2, avx2, avx2, __VA_ARGS__)                     \
  X(2, avxvnni, avx2, avxvnni, avx2, __VA_ARGS__)               \
  X(3, avx512bw, avx512bw, avx512bw, avx512bw, __VA_ARGS__)     \
  X(4, avx512vnni, avx512bw, avx512vnni, avx512bw, __VA_ARGS__) \
  X(5, avx512, avx512bw, avx512vnni, avx512, __VA_ARGS__)
#elif defined(__aarch64__)
#define HUELEX_ISAS(X, ...) \
  X(0, neon, neon, neon, neon, __VA_ARGS__) X(1, dotprod, neon, dotprod, neon, __VA_ARGS__)
#else
#define HUELEX_ISAS(X, ...) X(0, baseline, baseline, baseline, baseline, __VA_ARGS__)
#endif

#define HUELEX_PLAIN(plain, dot, permute) plain
#define HUELEX_DOT(plain, dot, permute) dot
#define HUELEX_PERMUTE(plain, dot, permute) permute

#define HUELEX_EXTERN_TABLE(index, isa, plain, dot, permute, Table, name) \
  namespace isa {                                                         \
  extern const Table name##_table;                                        \
  }
#define HUELEX_TABLE_ADDRESS(index, isa, plain, dot, permute, KIND, name) \
  index < HUELEX_ISA_COUNT ? &KIND(plain, dot, permute)::name##_table : nullptr,

#define HUELEX_DECLARE_FAMILY(KIND, Table, name)                                           \
  HUELEX_ISAS(HUELEX_EXTERN_TABLE, Table, name)                                            \
  inline const Table& name() {                                                             \
    static constexpr const Table* tables[]{HUELEX_ISAS(HUELEX_TABLE_ADDRESS, KIND, name)}; \
    return *tables[::huelex::isa_index()];                                                 \
  }

#define HUELEX_DECLARE_KERNELS(Table, name) HUELEX_DECLARE_FAMILY(HUELEX_PLAIN, Table, name)
#define HUELEX_DECLARE_DOT_KERNELS(Table, name) HUELEX_DECLARE_FAMILY(HUELEX_DOT, Table, name)
#define HUELEX_DECLARE_PERMUTE_KERNELS(Table, name) \
  HUELEX_DECLARE_FAMILY(HUELEX_PERMUTE, Table, name)
