// Run-time detection of processor features. Each set needs what its flags in cmake/kernels.cmake
// allow the compiler to use.
#include "runtime/processor.hpp"

#include <cstddef>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#elif defined(__aarch64__) && defined(__APPLE__)
#include <sys/sysctl.h>
#endif

namespace huelex {

#if defined(__x86_64__)

Processor find_processor() noexcept {
  // A leaf that the processor lacks stays zero.
  struct Leaf {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    Leaf(unsigned leaf, unsigned subleaf) {
      __get_cpuid_count(leaf, subleaf, &eax, &ebx, &ecx, &edx);
    }
  };
  const auto has = [](unsigned word, auto... bits) { return ((word >> bits & 1) && ...); };
  const Leaf basic(1, 0), extended(7, 0), later(7, 1);
  // The registers that the system saves.
  unsigned saved = 0;
  if (has(basic.ecx, 27)) asm volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");

  Processor p{};
  p.baseline = has(basic.ecx, 20, 23);                                  // SSE4.2, POPCNT
  p.avx2 = p.baseline && has(saved, 1, 2) && has(basic.ecx, 12, 28) &&  // FMA, AVX
           has(extended.ebx, 3, 5, 8);                                  // BMI, AVX2, BMI2
  p.avxvnni = p.avx2 && extended.eax >= 1 && has(later.eax, 4);
  p.avx512bw = p.avx2 && has(saved, 5, 6, 7) && has(extended.ebx, 16, 17, 30, 31);  // F, DQ, BW, VL
  p.avx512vnni = p.avx512bw && has(extended.ecx, 11);
  p.avx512 = p.avx512vnni && has(extended.ecx, 1);  // VBMI
#ifdef HUELEX_EMULATE
  p.avxvnni = p.avx512bw = p.avx512vnni = p.avx512 = p.avx2;
#endif
  return p;
}

#elif defined(__aarch64__)

Processor find_processor() noexcept {
  Processor p{};
  p.neon = true;
#if defined(__linux__)
  p.dotprod = getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
#elif defined(__APPLE__)
  int present = 0;
  std::size_t size = sizeof present;
  p.dotprod = !sysctlbyname("hw.optional.arm.FEAT_DotProd", &present, &size, nullptr, 0) && present;
#endif
  return p;
}

#else

Processor find_processor() noexcept {
  Processor p{};
  p.baseline = true;
  return p;
}

#endif

}  // namespace huelex
