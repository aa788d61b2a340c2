// Steady labels for video: hysteresis for each pixel, and a context that is renewed as needed.
// Each frame is probed at 32 x 32 pixels. A cut, found by their differences and their histogram,
// starts afresh. Otherwise the context is renewed once enough probes have moved since the last
// time, and its corrections follow the network's by an exponential moving average.
#include <numeric>

#include "context/tiles.hpp"
#include "huelex/context.hpp"

namespace huelex {
namespace {

// A probe has moved if its channels have changed by this much in all.
constexpr int kMovedProbe = 24;
// The context is renewed after kMinAge frames if kStale of the probes have moved, at once if
// kObsolete have, and in any case after kMaxAge frames.
constexpr int kMinAge = 4, kMaxAge = 12;
constexpr float kStale = 0.08f, kObsolete = 0.6f;
// How far a renewal follows the network in a still picture. Each moved probe adds to that.
constexpr float kMinRate = 0.25f;

// A pan changes the probes but not their histogram, and a slow fade the histogram but hardly the
// probes. A cut changes both.
bool is_cut(const NodeColors& before, const NodeColors& after) {
  constexpr int kLevels = 12;
  const auto changes = color_distances(before, after);
  if (std::reduce(changes.begin(), changes.end()) <= 3 * kLevels * int{kNodes}) return false;
  std::size_t surplus = 0;
  int bins[8 * 8 * 8]{};
  const auto bin = [](std::uint32_t w) {
    return (w >> 5 & 7) | (w >> 10 & 0x38) | (w >> 15 & 0x1c0);
  };
  for (std::size_t i = 0; i < kNodes; ++i) ++bins[bin(before[i])], --bins[bin(after[i])];
  for (int count : bins) surplus += std::max(count, 0);
  return surplus > kNodes / 4;
}

float moved_share(const NodeColors& before, const NodeColors& after) {
  int moved = 0;
  for (const int change : color_distances(before, after)) moved += change > kMovedProbe;
  return static_cast<float>(moved) / kNodes;
}

}  // namespace

struct Stream::State {
  State(Lexicon lexicon, bool context, const Light& light)
      : lexicon(std::move(lexicon)),
        light(light),
        analysis(context ? std::make_unique<Analysis>() : nullptr) {
    if (analysis) analysis->reserve(this->lexicon.size());
  }

  // Returns whether it did.
  bool renew_if_due(const Image& frame, bool afresh) {
    const float moved = afresh ? 1 : moved_share(at_renewal, probes);
    ++age;
    if (moved < kObsolete && age < kMaxAge && (moved < kStale || age < kMinAge)) return false;
    analysis->look(frame, light, std::min(1.0f, kMinRate + moved));
    if (!analysis->is_graphic()) analysis->name_nodes(PreparedLexicon::of(lexicon));
    at_renewal = probes;
    age = 0;
    return true;
  }

  const Lexicon lexicon;
  const PreparedLight light;
  const std::unique_ptr<Analysis> analysis;
  bool running = false;
  std::size_t width = 0, height = 0;
  int age = 0;
  NodeColors probes{}, at_renewal{};
  std::vector<RowMemory> memory;
};

Stream::Stream(Lexicon lexicon, bool context, const Light& light)
    : state_(std::make_unique<State>(std::move(lexicon), context, light)) {}
Stream::Stream(Stream&&) noexcept = default;
Stream& Stream::operator=(Stream&&) noexcept = default;
Stream::~Stream() = default;

void Stream::reset() noexcept { state_->running = false; }

void Stream::label(const Image& frame, std::uint8_t* labels, int threads) {
  State& s = *state_;
  if (frame.width == 0 || frame.height == 0) return;
  NodeColors probes;
  read_samples(frame, s.light, 0, probes);
  const bool afresh =
      !s.running || s.width != frame.width || s.height != frame.height || is_cut(s.probes, probes);
  s.running = false;  // until this frame is done: it may be interrupted
  s.probes = probes;
  if (afresh) {
    s.memory.resize(memory_rows(frame));
    for (RowMemory& row : s.memory) std::fill_n(row.labels, kBlock, kUnlabeled);
    s.width = frame.width, s.height = frame.height;
  }
  TileOptions options{.memory = s.memory.data(), .never_in_context = !s.analysis};
  if (s.analysis && has_context(frame)) {
    options.renewed = s.renew_if_due(frame, afresh);
    if (!s.analysis->is_graphic()) options.analysis = s.analysis.get();
  }
  label_tiles(PreparedLexicon::of(s.lexicon), frame, s.light, options, labels, threads);
  s.running = true;
}

}  // namespace huelex
