#include "runtime/threads.hpp"

#include "huelex/runtime.hpp"

#ifdef _OPENMP
#include <omp.h>
#ifndef _WIN32
#include <dlfcn.h>
#include <pthread.h>
#endif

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

// A forked child has none of libgomp's pooled threads and would wait for them for ever, even if it
// was another library that started them. So the pool is released before a fork. The libgomp that
// PyTorch 2.6 and older load cannot do that, and under it a child keeps to one thread. LLVM's
// runtime sees to all this itself.
bool pool_is_lost = false;

#ifndef __clang__
// Found by name, since linking to it would keep this library from loading beside an old libgomp.
decltype(&omp_pause_resource_all) find_pause() noexcept {
  void* const pause = dlsym(RTLD_DEFAULT, "omp_pause_resource_all");
  Dl_info found, in_use;
  const bool same_library = pause && dladdr(pause, &found) &&
                            dladdr(dlsym(RTLD_DEFAULT, "GOMP_parallel"), &in_use) &&
                            found.dli_fbase == in_use.dli_fbase;
  return same_library ? reinterpret_cast<decltype(&omp_pause_resource_all)>(pause) : nullptr;
}

const auto pause_pool = find_pause();
const int fork_guard = pause_pool
                           ? pthread_atfork([] { pause_pool(omp_pause_soft); }, nullptr, nullptr)
                           : pthread_atfork(nullptr, nullptr, [] { pool_is_lost = true; });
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
  if (pool_is_lost) return 1;
#ifdef _WIN32
  return team;
#else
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
#endif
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
