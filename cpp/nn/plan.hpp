// A checked graph as a list of steps, with the memory slot of each step's result.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "nn/operator.hpp"

namespace huelex::nn {

inline constexpr std::size_t kMaxInputs = 16;

// A node, or a conversion that one needs. Steps name their inputs by position in the plan.
struct Step {
  std::string name;  // of the node
  std::unique_ptr<Operator> op;
  std::vector<std::size_t> inputs;
  Border border = {};  // of its result
  bool read = false;   // by a later step
  std::size_t slot = 0;
};

struct Plan {
  // With `any_size`, kernels are chosen for large inputs, whatever size is declared.
  explicit Plan(Graph graph, bool any_size = false);
  ~Plan();

  static const Plan& of(const Network& network) noexcept { return *network.plan_; }

  // Sets the size of each step's result. Returns the first step whose inputs are too small for it,
  // or null. Throws if sizes do not match, or if a tensor is too large.
  const Step* set_extents(std::span<const Extent> inputs, std::vector<Extent>& extents) const;
  // The same, but too small an input throws too.
  std::vector<Extent> extents(std::span<const Extent> inputs) const;
  // The time of one run on one thread, to within a factor of a few.
  double rough_ns(std::span<const Extent> extents) const noexcept;

  Graph graph;
  std::vector<Step> steps;  // the graph's inputs come first
  std::vector<std::size_t> outputs;
  std::vector<Port> input_ports, output_ports;
  std::size_t slots = 0, weight_bytes = 0;
  double declared_multiply_adds = 0, declared_ns = 500;

  // Working memory left by earlier calls on the Network. No lock, so a fork cannot strand one.
  mutable std::array<std::atomic<Executor*>, 64> idle{};
};

// Offsets within a tensor are 32 bits wide.
inline constexpr double kMaxWorkingBytes = 1ull << 31;

[[noreturn]] void refuse_node(std::string_view name, std::string_view reason);
[[noreturn]] void refuse_small_input(const Step& step);

}  // namespace huelex::nn
