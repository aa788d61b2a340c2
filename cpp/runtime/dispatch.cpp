#include "runtime/dispatch.hpp"

#include <atomic>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "huelex/runtime.hpp"

namespace huelex {
namespace {

#define HUELEX_ISA_NAME(isa, ...) #isa,
constexpr std::string_view kNames[]{HUELEX_ISAS(HUELEX_ISA_NAME, )};

// Each set includes the ones before it.
int supported_count() {
#if defined(__x86_64__)
#define HAS __builtin_cpu_supports
  __builtin_cpu_init();
  if (!(HAS("sse4.2") && HAS("popcnt"))) {
    throw std::runtime_error("huelex needs a processor with SSE4.2");
  }
  if (!(HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2"))) return 1;
  if (!(HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl") &&
        HAS("avx512vbmi") && HAS("avx512vbmi2") && HAS("avx512vnni"))) {
    return 2;
  }
  return 3;
#else
  return 1;
#endif
}

int find_isa(std::string_view name) {
  std::string known;
  for (int i = 0; i < supported_count(); ++i) {
    if (kNames[i] == name) return i;
    known.append(i ? ", " : "").append(kNames[i]);
  }
  throw std::invalid_argument("instruction set '" + std::string(name) +
                              "' is not available here; HUELEX_ISA may be " + known);
}

std::atomic<int>& selected() {
  static std::atomic<int> index = [] {
    const char* name = std::getenv("HUELEX_ISA");
    return name && *name ? find_isa(name) : supported_count() - 1;
  }();
  return index;
}

}  // namespace

int isa_index() { return selected().load(std::memory_order_relaxed); }

std::vector<std::string_view> supported_isas() { return {kNames, kNames + supported_count()}; }

std::string_view isa() { return kNames[isa_index()]; }

void set_isa(std::string_view name) { selected() = find_isa(name); }

}  // namespace huelex
