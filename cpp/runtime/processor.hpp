#pragma once

namespace huelex {

// Whether the processor and the system can run each instruction set of this architecture.
struct Processor {
  bool baseline, avx2, avxvnni, avx512bw, avx512vnni, avx512;
  bool neon, dotprod;
};

Processor find_processor() noexcept;

}  // namespace huelex
