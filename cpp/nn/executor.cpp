#include "nn/executor.hpp"

#include <algorithm>
#include <utility>

#include "runtime/contention.hpp"
#include "runtime/parallel.hpp"

namespace huelex::nn {
namespace {

// Kernels may read and write this far past the end of a tensor.
constexpr std::size_t kSlackBytes = 128;
// A tensor of up to this size keeps memory of its own if it has margins, which are then cleared
// once and not in every run.
constexpr std::size_t kMaxUnsharedBytes = 64 << 10;
// A run gets a thread for each kMinWorkerNs of its work. That team stays awake from step to step,
// so even short steps are worth sharing.
constexpr double kMinSharedStepNs = 3e3;
// Just over the work for which parallel_for wakes a thread.
constexpr double kWorkerNs = 1.04 * kMinWorkerNs;

std::size_t room_for(std::size_t bytes) { return round_up(bytes + kSlackBytes, 64); }

bool needs_clearing(const Step& step, const Tensor& t) {
  return (step.read || t.border.any()) && t.has_margins();
}

}  // namespace

Executor::Executor(const Plan& plan)
    : plan_(plan),
      calls_(plan.steps.size()),
      work_(plan.steps.size()),
      clear_each_run_(plan.steps.size()),
      slot_starts_(plan.slots),
      outputs_(plan.outputs.size()) {
  for (std::size_t i = 0; i < calls_.size(); ++i) {
    for (const std::size_t input : plan.steps[i].inputs) calls_[i].in.push_back(&calls_[input].out);
  }
}

const Step* Executor::arrange(std::span<const Extent> inputs, int threads, bool bands) {
  const int workers = threads == 1 ? 1 : max_workers(threads);
  band_rows_left_ = 0;
  if (workers == workers_ && bands == bands_ && inputs.size() == plan_.input_ports.size() &&
      std::equal(inputs.begin(), inputs.end(), extents_.begin())) {
    return nullptr;
  }
  workers_ = 0;
  if (const Step* step = plan_.set_extents(inputs, extents_)) return step;
  team_ = static_cast<int>(std::clamp<double>(plan_.rough_ns(extents_) / kMinWorkerNs, 1, workers));
  scratch_bytes_ = 0;
  double total = 0;
  std::fill(slot_starts_.begin(), slot_starts_.end(), 0);
  for (std::size_t i = 0; i < calls_.size(); ++i) {
    const Step& step = plan_.steps[i];
    Call& call = calls_[i];
    call.out = Tensor(step.op->result, extents_[i], step.border);
    call.by_rows = bands, call.x = call.y = 0;
    // Until `allocate`, this holds each slot's size.
    std::size_t& slot = slot_starts_[step.slot];
    const std::size_t room = room_for(call.out.bytes());
    total += bands ? room : room - std::min(room, slot);
    slot = bands ? 0 : std::max(slot, room);
    const auto check = [&] {
      if (total + 1.0 * team_ * scratch_bytes_ < kMaxWorkingBytes) return;
      refuse_node(step.name, "the input is too large for this network; work on it in parts");
    };
    check();
    work_[i] = step.op->arrange(call, team_);
    scratch_bytes_ = std::max(scratch_bytes_, room_for(work_[i].scratch_bytes));
    check();
  }
  bands_ = bands;
  allocate();
  workers_ = workers;
  return nullptr;
}

// The arena holds the slots, then the tensors that share no memory, then each worker's scratch.
// Its size never falls as an input grows, so a runner that has been reserved allocates no more.
void Executor::allocate() {
  std::size_t shared = 0, unshared = 0;
  for (std::size_t& start : slot_starts_) start = std::exchange(shared, shared + start);
  for (std::size_t i = 0; i < calls_.size(); ++i) {
    const Tensor& t = calls_[i].out;
    if (bands_) {
      unshared += room_for(t.bytes());
    } else if (needs_clearing(plan_.steps[i], t)) {
      unshared += room_for(std::min(t.bytes(), kMaxUnsharedBytes));
    }
  }
  arena_.reserve((shared + unshared + team_ * scratch_bytes_) / sizeof(float));
  scratch_ = arena_.bytes() + shared + unshared;
  std::uint8_t* next = arena_.bytes() + shared;
  for (std::size_t i = 0; i < calls_.size(); ++i) {
    Tensor& t = calls_[i].out;
    const bool clear = needs_clearing(plan_.steps[i], t);
    const bool own = bands_ || (clear && t.bytes() <= kMaxUnsharedBytes);
    t.data = own ? std::exchange(next, next + room_for(t.bytes()))
                 : arena_.bytes() + slot_starts_[plan_.steps[i].slot];
    if (clear && own) t.clear_margins();
    clear_each_run_[i] = clear && !own;
  }
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const Tensor& t = calls_[plan_.outputs[i]].out;
    outputs_[i] = {t.floats(0), t.height, t.width, t.format.channels, t.pixel};
  }
}

void Executor::forward_step(std::size_t step) {
  const Operator& op = *plan_.steps[step].op;
  const Work& work = work_[step];
  const auto body = [&](std::size_t begin, std::size_t end, int worker) {
    end = std::min(end, work.items);
    if (begin < end) op.forward(calls_[step], begin, end, scratch_ + worker * scratch_bytes_);
  };
  if (work.items == 1 || work.ns < (team_ > 1 ? kMinSharedStepNs : 2 * kWorkerNs)) {
    return body(0, work.items, 0);
  }
  // Every step asks for the whole team: OpenMP ends and restarts threads when a team changes size.
  const std::size_t items = std::max<std::size_t>(work.items, team_);
  parallel_for(items, std::max(work.ns, team_ * kWorkerNs) / items, team_, body);
}

std::span<const Maps> Executor::forward(std::span<const Feed> feeds) {
  for (std::size_t i = 0; i < calls_.size(); ++i) {
    Call& call = calls_[i];
    if (i < feeds.size()) call.feed = &feeds[i];
    if (clear_each_run_[i]) call.out.clear_margins();
    forward_step(i);
    if (call.out.border.replicate) call.out.replicate_border();
  }
  return outputs_;
}

std::span<const Maps> Executor::run(std::span<const Feed> feeds, int threads) {
  const std::array<Extent, kMaxInputs> extents = check_feeds(plan_, feeds);
  if (const Step* step = arrange({extents.data(), feeds.size()}, threads))
    refuse_small_input(*step);
  return forward(feeds);
}

std::array<Extent, kMaxInputs> check_feeds(const Plan& plan, std::span<const Feed> feeds) {
  require(feeds.size() == plan.input_ports.size(), "each input of the network needs one feed");
  std::array<Extent, kMaxInputs> extents;
  for (std::size_t i = 0; i < feeds.size(); ++i) {
    const Port& port = plan.input_ports[i];
    const Values* values = std::get_if<Values>(&feeds[i]);
    if (plan.graph.inputs[i].op == "image") {
      if (values) refuse_node(port.name, "it reads an image, not an array of floats");
    } else if (!values || values->channels != port.channels) {
      refuse_node(port.name, "it reads floats with " + std::to_string(port.channels) + " channels");
    }
    extents[i] = std::visit([](const auto& f) { return Extent{f.height, f.width}; }, feeds[i]);
  }
  return extents;
}

void Executor::require_one_image() const {
  require(plan_.input_ports.size() == 1 && plan_.graph.inputs[0].op == "image",
          "this call needs a network whose one input is an image");
}

Extent Executor::declared_extent() const {
  require_one_image();
  const Port& port = plan_.input_ports[0];
  require(port.height > 0, "scoring crops needs a network whose input declares its size");
  return {port.height, port.width};
}

Maps Executor::no_maps() const noexcept {
  const Format& format = plan_.steps[plan_.outputs[0]].op->result;
  return {nullptr, 0, 0, format.channels, format.padded_channels()};
}

void Executor::reserve_score(std::size_t width, std::size_t height) {
  const Extent extent = declared_extent();
  resizer_.reserve(width, height, extent.width, extent.height);
  crop_.resize(3 * extent.width * extent.height);
  arrange({&extent, 1}, 1);
}

Maps Executor::score(const Image& image, Box box, int threads) {
  const auto [height, width] = declared_extent();
  if (image.width == width && image.height == height && box.x0 == 0 && box.y0 == 0 &&
      box.x1 == width && box.y1 == height) {
    return scan(image, threads);
  }
  crop_.resize(3 * width * height);
  resizer_.resize(image, box, width, height, crop_.data());
  return scan(Image::packed(crop_.data(), width, height), threads);
}

Maps Executor::scan(const Image& image, int threads) {
  require_one_image();
  const Extent extent{image.height, image.width};
  if (arrange({&extent, 1}, threads)) return no_maps();
  const Feed feed = image;
  return forward({&feed, 1})[0];
}

}  // namespace huelex::nn
