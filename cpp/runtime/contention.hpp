// Backing off to fewer threads while something else needs the cores.
#pragma once

#include <chrono>
#include <cstdint>

namespace huelex {

// The least work for which one more thread is worth waking on an idle machine.
inline constexpr double kMinWorkerNs = 25e3;

inline std::int64_t now_ns() noexcept {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::nanoseconds>(now).count();
}

// The least work for which one more thread is worth waking at this moment.
double min_worker_ns() noexcept;

// Call for each frame that a threaded decoder delivers. For the next moments short jobs stay on
// one thread, because OpenMP workers spin after a job and would starve the decoder.
void note_decoding() noexcept;

// Call after each parallel job, with the time lost in waiting for its workers and the time that
// they saved.
void note_team(std::int64_t stall_ns, std::int64_t saved_ns) noexcept;

}  // namespace huelex
