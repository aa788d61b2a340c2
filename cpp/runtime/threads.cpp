#include "runtime/threads.hpp"

#include "huelex/runtime.hpp"

#ifdef _OPENMP
#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace huelex {
namespace {

double read_quota(const char* path, double* period = nullptr) noexcept {
  double quota = 0, second = 0;
  if (std::FILE* file = std::fopen(path, "r")) {
    if (std::fscanf(file, "%lf %lf", &quota, &second) == 2 && period) *period = second;
    std::fclose(file);
  }
  return quota;
}

// The cores that a container's CPU quota amounts to (cgroup 2, then 1), or 0 for no limit.
int quota_cores() noexcept {
  double period = 0;
  double quota = read_quota("/sys/fs/cgroup/cpu.max", &period);
  if (period <= 0) {
    quota = read_quota("/sys/fs/cgroup/cpu/cpu.cfs_quota_us");
    period = read_quota("/sys/fs/cgroup/cpu/cpu.cfs_period_us");
  }
  return quota > 0 && period > 0 ? static_cast<int>(std::ceil(quota / period)) : 0;
}

int cores() noexcept {
  static const int count = omp_get_num_procs();
  return count;
}

#ifndef __clang__
// A forked child has none of libgomp's pooled threads and would wait for them for ever, even if it
// was another library that started them. LLVM's runtime sees to this itself.
const int fork_guard =
    pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
#endif

}  // namespace

bool has_openmp() noexcept { return true; }

int default_threads() noexcept {
  static const int quota = quota_cores();
  return std::min({omp_get_max_threads(), cores(), quota > 0 ? quota : cores()});
}

int max_workers(int threads) noexcept {
  return threads > 0 ? std::min(threads, cores()) : default_threads();
}

int startable_team(int team) noexcept {
  thread_local int proven = 1;
  if (team <= proven) return team;
  const auto start = [](const auto& self, int left) -> int {
    pthread_t thread;
    if (left == 0 || pthread_create(&thread, nullptr, [](void* none) { return none; }, nullptr))
      return 0;
    const int others = self(self, left - 1);
    pthread_join(thread, nullptr);
    return others + 1;
  };
  return proven += start(start, team - proven);
}

}  // namespace huelex
#else
namespace huelex {

bool has_openmp() noexcept { return false; }
int default_threads() noexcept { return 1; }
int max_workers(int) noexcept { return 1; }
int startable_team(int) noexcept { return 1; }

}  // namespace huelex
#endif
