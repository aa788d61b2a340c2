// A leaky bucket that detects busy cores. When another process holds a core, a team can wait
// milliseconds for a worker to be scheduled. Each such stall fills the bucket, and the time that
// workers save drains it, so one slow wake-up is forgiven and a run of them is not. When it
// overflows, jobs no longer than the last stall stay on one thread for a back-off period.
#include "runtime/contention.hpp"

#include <algorithm>
#include <atomic>

namespace huelex {
namespace {

constexpr double kMinWorkerBesideDecoderNs = 3e6;
constexpr std::int64_t kDecodingNs = 50'000'000;
constexpr std::int64_t kBucketNs = 20'000'000, kBackOffNs = 400'000'000;

std::atomic<std::int64_t> decoding_until{0}, back_off_until{0}, last_stall_ns{0};

}  // namespace

double min_worker_ns() noexcept {
  const std::int64_t now = now_ns();
  const double usual = now < decoding_until ? kMinWorkerBesideDecoderNs : kMinWorkerNs;
  return now < back_off_until ? std::max<double>(usual, last_stall_ns) : usual;
}

void note_decoding() noexcept { decoding_until = now_ns() + kDecodingNs; }

void note_team(std::int64_t stall_ns, std::int64_t saved_ns) noexcept {
  thread_local std::int64_t level = 0;
  stall_ns = std::min(stall_ns, kBucketNs / 2);
  level = std::max<std::int64_t>(0, level + stall_ns - saved_ns);
  if (level <= kBucketNs) return;
  level = 0;
  last_stall_ns = stall_ns;
  back_off_until = now_ns() + kBackOffNs;
}

}  // namespace huelex
