#include "runtime/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <exception>

#ifdef _OPENMP
#include <omp.h>
#include <pthread.h>
#endif

#include "huelex/runtime.hpp"

namespace huelex {
namespace {

constexpr double kChunkNs = 20e3;
// The least work for which one more thread is worth waking, alone and beside a decoder.
constexpr double kWorkerNs = 25e3;
constexpr double kWorkerBesideDecoderNs = 3e6;
constexpr std::int64_t kDecodingLastsNs = 50'000'000;
constexpr std::int64_t kInterruptEveryNs = 50'000'000;

// When another process holds a core, a team can wait milliseconds for a worker to be scheduled.
// Until `crowded_until`, jobs of about the length of the last such stall stay on one thread.
std::atomic<std::int64_t> decoding_until{0}, crowded_until{0}, last_stall{0};
std::atomic<void (*)()> interrupt_check{nullptr};
thread_local bool in_team = false;

std::int64_t now_ns() noexcept {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::nanoseconds>(now).count();
}

void poll_interrupt() {
  thread_local std::int64_t due = 0;
  const auto check = interrupt_check.load(std::memory_order_relaxed);
  if (const std::int64_t now = now_ns(); check && now >= due) {
    due = now + kInterruptEveryNs;
    check();
  }
}

#ifdef _OPENMP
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

// OpenMP ends the process if it cannot start a thread, as when memory is short. So each caller
// first starts as many itself, once. Returns the team that there is room for.
int startable(int team) noexcept {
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

// Sets the time that teams have spent waiting against the time that they have saved. One slow
// wake-up is soon paid off; a run of them is not.
void keep_account(std::int64_t stall, std::int64_t saved) noexcept {
  constexpr std::int64_t kMostDebtNs = 20'000'000, kSitOutNs = 400'000'000;
  thread_local std::int64_t debt = 0;
  stall = std::min(stall, kMostDebtNs / 2);
  debt = std::max<std::int64_t>(0, debt + stall - saved);
  if (debt <= kMostDebtNs) return;
  debt = 0;
  last_stall = stall;
  crowded_until = now_ns() + kSitOutNs;
}
#else
int startable(int) noexcept { return 1; }
#endif

int team_size(std::size_t count, double item_ns, int threads) noexcept {
  const double total = static_cast<double>(count) * item_ns;
  if (threads == 1 || count < 2 || total < 2 * kWorkerNs || in_team) return 1;
  const std::int64_t now = now_ns();
  double least = now < decoding_until ? kWorkerBesideDecoderNs : kWorkerNs;
  if (now < crowded_until) least = std::max<double>(least, last_stall);
  const double worthwhile = std::min(total / least, static_cast<double>(count));
  return startable(static_cast<int>(std::clamp<double>(worthwhile, 1, max_workers(threads))));
}

}  // namespace

#ifdef _OPENMP
bool has_openmp() noexcept { return true; }

int default_threads() noexcept {
  static const int quota = quota_cores();
  return std::min({omp_get_max_threads(), cores(), quota > 0 ? quota : cores()});
}

int max_workers(int threads) noexcept {
  return threads > 0 ? std::min(threads, cores()) : default_threads();
}
#else
bool has_openmp() noexcept { return false; }
int default_threads() noexcept { return 1; }
int max_workers(int) noexcept { return 1; }
#endif

void note_decoding() noexcept { decoding_until = now_ns() + kDecodingLastsNs; }

void set_interrupt_check(void (*check)()) noexcept { interrupt_check = check; }

void run_chunks(std::size_t count, double item_ns, int threads, ChunkFunction* call,
                const void* body) {
  const auto chunk = static_cast<std::size_t>(std::clamp(kChunkNs / item_ns, 1.0, 1e9));
  const int team = team_size(count, item_ns, threads);
  if (team == 1) {
    for (std::size_t begin = 0; begin < count; begin += chunk) {
      if (begin > 0 && !in_team) poll_interrupt();
      call(body, begin, std::min(begin + chunk, count), 0);
    }
    return;
  }
#ifdef _OPENMP
  // Each worker starts on a stretch of its own, which keeps its reads sequential, and then helps
  // with the others' stretches.
  constexpr int kMostStretches = 64;
  struct alignas(64) Stretch {
    std::atomic<std::size_t> next;
    std::size_t end;
  } stretches[kMostStretches];
  const int parts = std::min(team, kMostStretches);
  for (int i = 0; i < parts; ++i) {
    stretches[i].next.store(count * i / parts, std::memory_order_relaxed);
    stretches[i].end = count * (i + 1) / parts;
  }
  std::atomic<bool> failed{false};
  std::exception_ptr error;
  const std::int64_t start = now_ns();
  std::int64_t worked = 0;
#pragma omp parallel num_threads(team)
  {
    const int worker = omp_get_thread_num();
    const std::int64_t joined = now_ns();
    in_team = true;
    try {
      for (int i = 0; i < parts; ++i) {
        Stretch& stretch = stretches[(worker + i) % parts];
        while (!failed.load(std::memory_order_relaxed)) {
          const std::size_t begin = stretch.next.fetch_add(chunk, std::memory_order_relaxed);
          if (begin >= stretch.end) break;
          call(body, begin, std::min(begin + chunk, stretch.end), worker);
          if (worker == 0) poll_interrupt();
        }
      }
    } catch (...) {
      if (!failed.exchange(true)) error = std::current_exception();
    }
    in_team = false;
    if (worker == 0) worked = now_ns() - joined;
  }
  keep_account(now_ns() - start - worked, (team - 1) * worked);
  if (error) std::rethrow_exception(error);
#endif
}

}  // namespace huelex
