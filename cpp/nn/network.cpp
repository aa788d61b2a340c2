// The public classes, over Plan and Executor.
#include <algorithm>

#include "nn/executor.hpp"
#include "runtime/parallel.hpp"

namespace huelex {
namespace {

using nn::Executor;

// An executor from the plan's pool, which gets it back.
class Borrowed {
 public:
  Borrowed(const nn::Plan& plan, int worker) : plan_(plan), worker_(worker) {
    for (std::size_t i = 0; !executor_ && i < plan.idle.size(); ++i) {
      executor_.reset(place(i).exchange(nullptr));
    }
    if (!executor_) executor_ = std::make_unique<Executor>(plan);
  }
  ~Borrowed() {
    constexpr std::size_t kMaxKeptBytes = 64 << 20;
    if (executor_->memory() > kMaxKeptBytes) return;
    for (std::size_t i = 0; executor_ && i < plan_.idle.size(); ++i) {
      executor_.reset(place(i).exchange(executor_.release()));
    }
  }

  Executor* operator->() const noexcept { return executor_.get(); }

 private:
  // A worker looks in its own place first, where the memory that its cache holds lies.
  std::atomic<Executor*>& place(std::size_t i) const {
    return plan_.idle[(worker_ + i) % plan_.idle.size()];
  }

  const nn::Plan& plan_;
  int worker_;
  std::unique_ptr<Executor> executor_;
};

// Writes the maps as item `index` of a batch.
void copy_out(const Maps& maps, std::size_t index, float* batch) {
  const std::size_t pixels = maps.height * maps.width, channels = maps.channels;
  float* to = batch + index * pixels * channels;
  for (std::size_t i = 0; i < pixels; ++i) to = std::copy_n(maps.at(0, i), channels, to);
}

}  // namespace

Network::Network(Graph graph) : plan_(std::make_shared<nn::Plan>(std::move(graph))) {}

const Graph& Network::graph() const noexcept { return plan_->graph; }
const std::vector<Port>& Network::input_ports() const noexcept { return plan_->input_ports; }
const std::vector<Port>& Network::output_ports() const noexcept { return plan_->output_ports; }

std::size_t Network::outputs() const noexcept {
  const Port& port = plan_->output_ports[0];
  return port.height * port.width * port.channels;
}

std::vector<Extent> Network::output_extents(std::span<const Extent> inputs) const {
  const std::vector<Extent> all = plan_->extents(inputs);
  std::vector<Extent> extents;
  for (const std::size_t output : plan_->outputs) extents.push_back(all[output]);
  return extents;
}

void Network::run(std::span<const Feed> feeds, std::span<float* const> outputs, int threads) const {
  const std::size_t inputs = plan_->input_ports.size(), count = feeds.size() / inputs;
  nn::require(feeds.size() % inputs == 0, "each item of a batch needs one feed for each input");
  nn::require(outputs.size() == plan_->outputs.size(), "each output of the network needs a buffer");
  const auto item = [&](std::size_t i) { return feeds.subspan(i * inputs, inputs); };
  const auto run_items = [&](std::size_t begin, std::size_t end, int worker) {
    const Borrowed executor(*plan_, worker);
    for (std::size_t i = begin; i < end; ++i) {
      const std::span<const Maps> maps = executor->run(item(i), count == 1 ? threads : 1);
      for (std::size_t k = 0; k < maps.size(); ++k) copy_out(maps[k], i, outputs[k]);
    }
  };
  if (count <= 1) return run_items(0, count, 0);
  const auto sizes = nn::check_feeds(*plan_, item(0));
  for (std::size_t i = 1; i < count; ++i) {
    nn::require(nn::check_feeds(*plan_, item(i)) == sizes, "the items of a batch differ in size");
  }
  parallel_for(count, plan_->rough_ns(plan_->extents({sizes.data(), inputs})), threads, run_items);
}

void Network::score(std::span<const Image> crops, float* out, int threads) const {
  const double crop_ns = plan_->declared_ns;
  parallel_for(crops.size(), crop_ns, threads, [&](std::size_t begin, std::size_t end, int worker) {
    const Borrowed executor(*plan_, worker);
    for (std::size_t i = begin; i < end; ++i) {
      copy_out(executor->score(crops[i], whole(crops[i]), crops.size() == 1 ? threads : 1), i, out);
    }
  });
}

Runner::Runner(Network network)
    : network_(std::move(network)), executor_(std::make_unique<Executor>(nn::Plan::of(network_))) {}
Runner::Runner(Runner&&) noexcept = default;
Runner& Runner::operator=(Runner&&) noexcept = default;
Runner::~Runner() = default;

void Runner::reserve(std::span<const Extent> inputs, int threads) {
  executor_->arrange(inputs, threads);
}

void Runner::reserve_score(std::size_t width, std::size_t height) {
  executor_->reserve_score(width, height);
}

void Runner::reserve_scan(std::size_t width, std::size_t height, int threads) {
  const Extent extent{height, width};
  reserve({&extent, 1}, threads);
}

void Runner::reserve_bands(std::size_t width) { executor_->reserve_bands(width); }

std::span<const Maps> Runner::run(std::span<const Feed> feeds, int threads) {
  return executor_->run(feeds, threads);
}

Maps Runner::score(const Image& image, Box box) { return executor_->score(image, box); }
Maps Runner::scan(const Image& image, int threads) { return executor_->scan(image, threads); }

void Runner::start_bands(const Image& image, std::ptrdiff_t x, std::ptrdiff_t y, std::size_t width,
                         std::size_t height) {
  executor_->start_bands(image, x, y, {height, width});
}

Maps Runner::next_band() { return executor_->next_band(); }
std::size_t Runner::memory() const noexcept { return executor_->memory(); }

}  // namespace huelex
