// Each kernel family is a struct of function pointers, filled once for each instruction set.
//
//   kernels.hpp:      struct FooKernels { ... };
//                     HUELEX_DECLARE_KERNELS(FooKernels, foo_kernels)
//   foo.simd.cpp:     namespace huelex::HUELEX_ISA { const FooKernels foo_kernels_table{...}; }
//   any caller:       foo_kernels().run(...);
//
// A .simd.cpp file must not emit inline functions or templates from outside its own namespace
// (std::vector, std::sort and the like): the linker could hand its copy to baseline callers.
#pragma once

namespace huelex {

// The position of the instruction set in use within HUELEX_ISAS.
int isa_index();

}  // namespace huelex

#if defined(__x86_64__)
#define HUELEX_ISAS(X, ...) X(baseline, __VA_ARGS__) X(avx2, __VA_ARGS__) X(avx512, __VA_ARGS__)
#elif defined(__aarch64__)
#define HUELEX_ISAS(X, ...) X(neon, __VA_ARGS__)
#else
#define HUELEX_ISAS(X, ...) X(baseline, __VA_ARGS__)
#endif

#define HUELEX_EXTERN_TABLE(isa, Table, name) \
  namespace isa {                             \
  extern const Table name##_table;            \
  }
#define HUELEX_TABLE_ADDRESS(isa, name) &isa::name##_table,

#define HUELEX_DECLARE_KERNELS(Table, name)                                          \
  HUELEX_ISAS(HUELEX_EXTERN_TABLE, Table, name)                                      \
  inline const Table& name() {                                                       \
    static constexpr const Table* tables[]{HUELEX_ISAS(HUELEX_TABLE_ADDRESS, name)}; \
    return *tables[::huelex::isa_index()];                                           \
  }
