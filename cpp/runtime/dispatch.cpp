#include "runtime/dispatch.hpp"

#include <atomic>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "huelex/runtime.hpp"
#include "runtime/processor.hpp"

namespace huelex {
namespace {

#define HUELEX_ISA_NAME(index, isa, ...) #isa,
constexpr std::string_view kNames[]{HUELEX_ISAS(HUELEX_ISA_NAME, )};

// Positions in kNames. A set need not include all those before it.
std::vector<int> supported() {
  const Processor processor = find_processor();
  std::vector<int> found;
#define HUELEX_ADD_SUPPORTED(index, isa, ...) \
  if (index < HUELEX_ISA_COUNT && processor.isa) found.push_back(index);
  HUELEX_ISAS(HUELEX_ADD_SUPPORTED, )
  if (found.empty()) throw std::runtime_error("huelex needs a processor with SSE4.2");
  return found;
}

int find_isa(std::string_view name) {
  std::string known;
  for (const int i : supported()) {
    if (kNames[i] == name) return i;
    known.append(i ? ", " : "").append(kNames[i]);
  }
  throw std::invalid_argument("instruction set '" + std::string(name) +
                              "' is not available here; HUELEX_ISA may be " + known);
}

std::atomic<int>& selected() {
  static std::atomic<int> index = [] {
    const char* name = std::getenv("HUELEX_ISA");
    return name && *name ? find_isa(name) : supported().back();
  }();
  return index;
}

}  // namespace

int isa_index() { return selected().load(std::memory_order_relaxed); }

std::vector<std::string_view> supported_isas() {
  std::vector<std::string_view> names;
  for (const int i : supported()) names.push_back(kNames[i]);
  return names;
}

std::string_view isa() { return kNames[isa_index()]; }

void set_isa(std::string_view name) { selected() = find_isa(name); }

}  // namespace huelex
