// From a graph to a plan.
// 1. Sort the nodes topologically, by depth-first search from the outputs.
// 2. Make each node's operator. Add a conversion wherever a tensor's type, layout or border does
//    not suit its reader.
// 3. Drop the steps that no output needs.
// 4. Give each result a slot of memory by linear scan over its live range, as in register
//    allocation (Poletto and Sarkar, 1999). The choice does not depend on the inputs' size.
#include "nn/plan.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "nn/executor.hpp"

namespace huelex::nn {
namespace {

// Limits that keep a damaged or hostile graph from taking much memory or time.
constexpr std::size_t kMaxNodes = 1024, kMaxWeightBytes = 1 << 29;
constexpr double kMaxDeclaredBytes = 1 << 28, kMaxDeclaredMultiplyAdds = 1ull << 35;
constexpr Extent kUndeclared{512, 512};

template <class Body>
auto naming_node(std::string_view name, const Body& body) {
  try {
    return body();
  } catch (const std::invalid_argument& error) {
    refuse_node(name, error.what());
  }
}

class Sorter {
 public:
  explicit Sorter(const Graph& graph) {
    for (const auto* nodes : {&graph.inputs, &graph.nodes}) {
      for (const Node& node : *nodes) {
        require(!node.name.empty(), "every node of a network needs a name");
        if (!entries_.emplace(node.name, Entry{&node}).second) {
          refuse_node(node.name, "another node has the same name");
        }
      }
    }
    for (const Node& input : graph.inputs) {
      if (!input.inputs.empty()) refuse_node(input.name, "an input of the graph reads no tensor");
      visit(entries_.at(input.name));
    }
    for (const std::string& name : graph.outputs) {
      if (!entries_.contains(name)) refuse("the output \"" + name + "\" is the name of no node");
      visit(entries_.at(name));
    }
    for (const Node& node : graph.nodes) visit(entries_.at(node.name));
  }

  std::vector<const Node*> order;

 private:
  struct Entry {
    const Node* node;
    bool entered = false, done = false;
  };

  void visit(Entry& entry) {
    if (entry.done) return;
    if (entry.entered) refuse_node(entry.node->name, "it depends on itself: the graph has a cycle");
    entry.entered = true;
    for (const std::string& name : entry.node->inputs) {
      const auto found = entries_.find(name);
      if (found == entries_.end()) {
        refuse_node(entry.node->name, "it reads \"" + name + "\", which is the name of no node");
      }
      visit(found->second);
    }
    entry.done = true;
    order.push_back(entry.node);
  }

  std::map<std::string_view, Entry> entries_;
};

class Builder {
 public:
  Builder(Plan& plan, bool any_size) : plan_(plan), steps_(plan.steps), any_size_(any_size) {}

  void add_node(const Node& node, bool is_input) {
    const OperatorType& type = operator_type(node.op);
    require(is_input == (type.max_inputs == 0),
            "the operators image and tensor, and no others, are inputs of a graph");
    if (node.inputs.size() < type.min_inputs || node.inputs.size() > type.max_inputs) {
      refuse(node.op + " cannot read " + std::to_string(node.inputs.size()) + " tensors");
    }
    Spec spec(node);
    std::vector<std::size_t> inputs;
    for (const std::string& name : node.inputs) {
      std::size_t from = results_.at(name);
      if (!type.reads(inputs.size(), format(from))) {
        Format wanted{format(from).channels, Layout::padded, format(from).quantization};
        if (!type.reads(inputs.size(), wanted)) wanted.quantization = {};
        from = add_copy(node.name, from, wanted.quantization);
      }
      inputs.push_back(from);
      spec.inputs.push_back(format(from));
    }
    spec.likely_extent = is_input ? spec.declared_extent() : likely_[inputs[0]];
    // Only in int8 do all kernels round alike, so that a dense map keeps its windows' scores.
    if (any_size_ && !is_input && spec.inputs[0].int8()) spec.likely_extent = kUndeclared;
    std::unique_ptr<Operator> op = type.make(spec);
    if (op->border.any() && !widen_border(inputs[0], op->border)) {
      inputs[0] = add_copy(node.name, inputs[0], spec.inputs[0].quantization);
      spec.inputs[0] = format(inputs[0]);
      op = type.make(spec);
      widen_border(inputs[0], op->border);
    }
    require(op->result.channels <= kMaxChannels, "it has over 65,536 channels");
    plan_.weight_bytes += op->weight_bytes;
    require(plan_.weight_bytes <= kMaxWeightBytes, "the network's weights are too large");

    const bool activation_left =
        !is_input && spec.nonlinearity().kind != Activation::none && !op->activates;
    const bool scale_left = spec.quantization().scale != op->result.quantization.scale;
    likely_.push_back(likely_extent(*op, inputs, spec.likely_extent));
    steps_.push_back({node.name, std::move(op), std::move(inputs)});
    if (activation_left || scale_left) {
      add_copy(node.name, steps_.size() - 1, spec.quantization(),
               activation_left ? &spec : nullptr);
    }
    results_[node.name] = steps_.size() - 1;
    if (is_input) {
      const auto [height, width] = spec.declared_extent();
      plan_.input_ports.push_back({node.name, height, width, steps_.back().op->result.channels});
    }
  }

  // Outputs are floats, pixel by pixel, without a border.
  void add_output(const std::string& name) {
    std::size_t from = results_.at(name);
    if (format(from).int8() || format(from).layout == Layout::planar || steps_[from].border.any()) {
      from = add_copy(name, from, {});
    }
    plan_.outputs.push_back(from);
    plan_.output_ports.push_back({name, 0, 0, format(from).channels});
  }

 private:
  const Format& format(std::size_t step) const { return steps_[step].op->result; }

  // Follows the declared sizes through the graph. Errors in them are reported later.
  Extent likely_extent(const Operator& op, const std::vector<std::size_t>& inputs,
                       Extent first) const {
    if (inputs.empty()) return first.height ? first : kUndeclared;
    std::vector<Extent> in;
    for (const std::size_t input : inputs) in.push_back(likely_[input]);
    try {
      return op.extent(in);
    } catch (const std::invalid_argument&) {
      return first;
    }
  }

  std::size_t add_copy(const std::string& name, std::size_t from, Quantization quantization,
                       const Spec* activation = nullptr) {
    Node node{"activation", name, {}, {{"zero_point", quantization.zero_point}}};
    // Rounding to float may have moved a scale just past its limits.
    if (quantization.scale > 0) {
      node.attributes["scale"] = std::clamp<double>(quantization.scale, 1e-12, 1e12);
    }
    for (const char* key : {"activation", "slope"}) {
      if (activation) node.attributes[key] = activation->find(key);
    }
    Spec spec(node);
    spec.inputs = {format(from)};
    likely_.push_back(likely_[from]);
    steps_.push_back({name, operator_type(node.op).make(spec), {from}});
    return steps_.size() - 1;
  }

  // False if the tensor has a border of the other kind.
  bool widen_border(std::size_t step, const Border& wanted) {
    Border& border = steps_[step].border;
    if (border.any() && border.replicate != wanted.replicate) return false;
    border = {{std::max(border.top, wanted.top), std::max(border.left, wanted.left),
               std::max(border.bottom, wanted.bottom), std::max(border.right, wanted.right)},
              wanted.replicate,
              std::max(border.channels, wanted.channels)};
    return true;
  }

  Plan& plan_;
  std::vector<Step>& steps_;
  bool any_size_;
  std::map<std::string_view, std::size_t> results_;
  std::vector<Extent> likely_;  // for each step
};

void drop_unused_steps(Plan& plan) {
  std::vector<Step>& steps = plan.steps;
  std::vector<bool> used(steps.size());
  std::fill_n(used.begin(), plan.input_ports.size(), true);
  for (const std::size_t output : plan.outputs) used[output] = true;
  for (std::size_t i = steps.size(); i--;) {
    if (!used[i]) continue;
    for (const std::size_t input : steps[i].inputs) used[input] = steps[input].read = true;
  }
  std::vector<std::size_t> moved(steps.size());
  std::vector<Step> kept;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (!used[i]) continue;
    for (std::size_t& input : steps[i].inputs) input = moved[input];
    moved[i] = kept.size();
    kept.push_back(std::move(steps[i]));
  }
  for (std::size_t& output : plan.outputs) output = moved[output];
  steps = std::move(kept);
}

void assign_slots(Plan& plan) {
  std::vector<Step>& steps = plan.steps;
  std::vector<std::size_t> last_use(steps.size()), free;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    last_use[i] = i;
    for (const std::size_t input : steps[i].inputs) last_use[input] = i;
  }
  for (const std::size_t output : plan.outputs) last_use[output] = steps.size();
  for (std::size_t i = 0; i < steps.size(); ++i) {
    // The slot that was freed last is the likeliest to be in cache.
    if (free.empty()) free.push_back(plan.slots++);
    steps[i].slot = free.back();
    free.pop_back();
    for (std::size_t j = 0; j <= i; ++j) {
      if (last_use[j] == i) free.push_back(steps[j].slot);
    }
  }
}

// In floating point, so that it cannot overflow.
double bytes_of(const Step& step, Extent extent) {
  const Border& b = step.border;
  const Format& format = step.op->result;
  return (1.0 * extent.height + b.top + b.bottom) * (1.0 * extent.width + b.left + b.right) *
         format.padded_channels() * format.element_bytes();
}

void check_declared_size(Plan& plan) {
  std::vector<Extent> declared;
  for (const Port& port : plan.input_ports) {
    if (port.height == 0) return;
    declared.push_back({port.height, port.width});
  }
  const std::vector<Extent> extents = plan.extents(declared);
  plan.declared_ns = plan.rough_ns(extents);
  std::vector<double> slot_bytes(plan.slots);
  double bytes = 0;
  for (std::size_t i = 0; i < extents.size(); ++i) {
    const Step& step = plan.steps[i];
    const double growth = std::max(0.0, bytes_of(step, extents[i]) - slot_bytes[step.slot]);
    slot_bytes[step.slot] += growth, bytes += growth;
    plan.declared_multiply_adds += step.op->multiply_adds * extents[i].height * extents[i].width;
    if (bytes > kMaxDeclaredBytes || plan.declared_multiply_adds > kMaxDeclaredMultiplyAdds) {
      refuse_node(step.name, "the network is too large");
    }
  }
  for (std::size_t i = 0; i < plan.outputs.size(); ++i) {
    plan.output_ports[i].height = extents[plan.outputs[i]].height;
    plan.output_ports[i].width = extents[plan.outputs[i]].width;
  }
}

}  // namespace

void refuse_node(std::string_view name, std::string_view reason) {
  refuse("node \"" + std::string(name) + "\": " + std::string(reason));
}

void refuse_small_input(const Step& step) {
  refuse_node(step.name, step.inputs.empty() ? "it has no pixels"
                                             : "the maps before it are smaller than its filter");
}

Plan::Plan(Graph graph_, bool any_size) : graph(std::move(graph_)) {
  require(!graph.inputs.empty() && graph.inputs.size() <= kMaxInputs,
          "a network needs from 1 to 16 inputs");
  require(graph.nodes.size() <= kMaxNodes, "the network is too large: it has over 1,024 nodes");
  require(!graph.outputs.empty() && graph.outputs.size() <= kMaxNodes,
          "a network needs from 1 to 1,024 outputs");
  Builder builder(*this, any_size);
  const std::vector<const Node*> order = Sorter(graph).order;
  for (std::size_t i = 0; i < order.size(); ++i) {
    naming_node(order[i]->name, [&] { builder.add_node(*order[i], i < graph.inputs.size()); });
  }
  for (const std::string& name : graph.outputs) builder.add_output(name);
  drop_unused_steps(*this);
  assign_slots(*this);
  check_declared_size(*this);
}

Plan::~Plan() {
  for (auto& executor : idle) delete executor.load();
}

const Step* Plan::set_extents(std::span<const Extent> inputs, std::vector<Extent>& extents) const {
  if (inputs.size() != input_ports.size()) {
    refuse("the network has " + std::to_string(input_ports.size()) + " inputs, not " +
           std::to_string(inputs.size()));
  }
  extents.resize(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    Extent in[kMaxOperands];
    for (std::size_t k = 0; k < step.inputs.size(); ++k) in[k] = extents[step.inputs[k]];
    extents[i] =
        i < inputs.size()
            ? inputs[i]
            : naming_node(step.name, [&] { return step.op->extent({in, step.inputs.size()}); });
    if (extents[i].height == 0 || extents[i].width == 0) return &step;
    if (bytes_of(step, extents[i]) >= kMaxWorkingBytes) {
      refuse_node(step.name, "its result is too large; work on the input in parts");
    }
  }
  return nullptr;
}

std::vector<Extent> Plan::extents(std::span<const Extent> inputs) const {
  std::vector<Extent> extents;
  if (const Step* step = set_extents(inputs, extents)) refuse_small_input(*step);
  return extents;
}

double Plan::rough_ns(std::span<const Extent> extents) const noexcept {
  double total = 500;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Operator& op = *steps[i].op;
    total += ((op.pixel_ns ? op.pixel_ns : op.multiply_adds / 20) + op.result.channels / 20.0) *
             extents[i].height * extents[i].width;
  }
  return total;
}

}  // namespace huelex::nn
