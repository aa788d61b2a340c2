// A parallel loop with work stealing, on one OpenMP team. Each worker starts on a range of its own,
// which keeps its reads sequential, and then takes chunks from the others' ranges.
#include "runtime/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "huelex/runtime.hpp"
#include "runtime/contention.hpp"

namespace huelex {
namespace {

constexpr double kChunkNs = 20e3;
constexpr std::int64_t kInterruptEveryNs = 50'000'000;

std::atomic<void (*)()> interrupt_check{nullptr};
thread_local bool in_team = false;

void poll_interrupt() {
  thread_local std::int64_t due = 0;
  const auto check = interrupt_check.load(std::memory_order_relaxed);
  if (const std::int64_t now = now_ns(); check && now >= due) {
    due = now + kInterruptEveryNs;
    check();
  }
}

int team_size(std::size_t count, double item_ns, int threads) noexcept {
  const double total = static_cast<double>(count) * item_ns;
  if (threads == 1 || count < 2 || total < 2 * kMinWorkerNs || in_team) return 1;
  const double worthwhile = std::min(total / min_worker_ns(), static_cast<double>(count));
  return startable_team(static_cast<int>(std::clamp<double>(worthwhile, 1, max_workers(threads))));
}

}  // namespace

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
  constexpr int kMaxRanges = 64;
  struct alignas(64) Range {
    std::atomic<std::size_t> next;
    std::size_t end;
  } ranges[kMaxRanges];
  const int parts = std::min(team, kMaxRanges);
  for (int i = 0; i < parts; ++i) {
    ranges[i].next.store(count * i / parts, std::memory_order_relaxed);
    ranges[i].end = count * (i + 1) / parts;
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
        Range& range = ranges[(worker + i) % parts];
        while (!failed.load(std::memory_order_relaxed)) {
          const std::size_t begin = range.next.fetch_add(chunk, std::memory_order_relaxed);
          if (begin >= range.end) break;
          call(body, begin, std::min(begin + chunk, range.end), worker);
          if (worker == 0) poll_interrupt();
        }
      }
    } catch (...) {
      if (!failed.exchange(true)) error = std::current_exception();
    }
    in_team = false;
    if (worker == 0) worked = now_ns() - joined;
  }
  note_team(now_ns() - start - worked, (team - 1) * worked);
  if (error) std::rethrow_exception(error);
#endif
}

}  // namespace huelex
