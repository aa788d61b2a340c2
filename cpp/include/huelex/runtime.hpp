// Process-wide settings. Every `threads` argument in huelex is an upper bound; 0 means
// default_threads(). Small jobs use fewer.
#pragma once

#include <string_view>
#include <vector>

namespace huelex {

// The instruction sets that this build and processor share, slowest first.
std::vector<std::string_view> supported_isas();

// The one in use: the fastest, unless the environment variable HUELEX_ISA names another.
std::string_view isa();

// For tests and benchmarks. Objects made earlier may hold data laid out or rounded for the old
// set, so make them again. Throws std::invalid_argument for a set that is not supported.
void set_isa(std::string_view name);

bool has_openmp() noexcept;

// OpenMP's default, held to the cores and the CPU quota of the process.
int default_threads() noexcept;

// Long jobs call `check` on the calling thread some twenty times a second. It may throw to
// abandon the job.
void set_interrupt_check(void (*check)()) noexcept;

// Whether lexicons keep label tables. On unless the environment variable HUELEX_TABLES is 0.
// The answers are the same either way.
bool tables_enabled() noexcept;
void enable_tables(bool enabled) noexcept;

}  // namespace huelex
