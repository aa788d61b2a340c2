// How many threads the process can have.
#pragma once

namespace huelex {

// The most workers that parallel_for starts for this `threads`; size per-worker scratch by it.
int max_workers(int threads) noexcept;

// The largest team, up to `team`, that the calling thread can start. OpenMP ends the process if it
// cannot start a thread, as when memory is short, so each caller first starts as many itself, once.
// On Windows, `team`.
int startable_team(int team) noexcept;

}  // namespace huelex
