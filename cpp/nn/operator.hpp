// What an operator gives the planner and the executor. Each has one file in operators/.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "huelex/network.hpp"
#include "nn/tensor.hpp"

namespace huelex::nn {

inline constexpr std::size_t kMaxChannels = 1 << 16, kMaxOperands = 64;
inline constexpr int kMaxFilterSide = 128, kMaxStride = 512, kMaxDeclaredSide = 8192;

// Throws std::invalid_argument. The planner adds the node's name.
[[noreturn]] void refuse(std::string_view reason);
inline void require(bool condition, std::string_view reason) {
  if (!condition) refuse(reason);
}

// Checked reading of a node's attributes, and the formats of the tensors that it reads.
class Spec {
 public:
  // Refuses an unknown operator or attribute.
  explicit Spec(const Node& node);

  std::vector<Format> inputs;
  // The likely size of the first input, for choosing a kernel.
  Extent likely_extent;

  const Attribute& find(std::string_view key) const;
  template <class T>
  const T& get(std::string_view key, std::string_view expected) const {
    const T* value = std::get_if<T>(&find(key));
    if (!value) refuse_attribute(key, expected);
    return *value;
  }
  std::size_t integer(std::string_view key, std::size_t min, std::size_t max) const;
  bool flag(std::string_view key) const { return integer(key, 0, 1); }
  double real(std::string_view key, double min, double max) const;
  // The position of the attribute's text among `names`.
  std::size_t choice(std::string_view key, std::span<const std::string_view> names) const;
  Padding padding(std::size_t max_vertical, std::size_t max_horizontal) const;

  // The attributes of every node.
  Quantization quantization() const;
  Nonlinearity nonlinearity() const;
  // The attributes of every input.
  Extent declared_extent() const;

 private:
  [[noreturn]] static void refuse_attribute(std::string_view key, std::string_view expected);

  const Node& node_;
  Attributes defaults_;
};

// One operator's part in one runner.
struct Call {
  std::vector<const Tensor*> in;
  Tensor out;
  // For inputs only: what the caller gave, and where in it the tensor's corner lies.
  const Feed* feed = nullptr;
  std::ptrdiff_t x = 0, y = 0;
  bool by_rows = false;  // the items of work must be the result's rows

  struct State {
    virtual ~State() = default;
  };
  // The operator's own tables for the present sizes.
  template <class T>
  T& state() {
    if (!state_) state_ = std::make_unique<T>();
    return static_cast<T&>(*state_);
  }

 private:
  std::unique_ptr<State> state_;
};

// Items that threads may take in any order.
struct Work {
  std::size_t items = 0;
  double ns = 0;                  // roughly, for all of them
  std::size_t scratch_bytes = 0;  // for each thread; never less for a larger size
};

// Immutable. The constructor checks the attributes and packs the weights.
class Operator {
 public:
  virtual ~Operator() = default;

  // The shape rule. A side of 0 means that the inputs are too small; a mismatch is refused.
  virtual Extent extent(std::span<const Extent> in) const { return in[0]; }
  // Prepares for the sizes in `call`, whose tensors have no memory yet. By default the items are
  // the result's rows.
  virtual Work arrange(Call& call, int workers) const;
  // Writes the inside of `call.out`. The padding of its channels gets finite values or is left.
  virtual void forward(Call& call, std::size_t begin, std::size_t end, void* scratch) const = 0;

  Format result;
  // If the operator leaves the node's activation, or its result lacks the node's scale, the planner
  // adds a step for them.
  bool activates = false;
  Border border;             // that the first input needs
  double multiply_adds = 0;  // for each pixel of the result
  double pixel_ns = 0;       // roughly, for those; 0 if it is no dense convolution
  std::size_t weight_bytes = 0;
};

// An operator whose kernel activates and quantises as it stores.
class FusedOperator : public Operator {
 protected:
  FusedOperator(const Spec& spec, std::size_t channels);
  Target target(const Call& call, std::size_t y) const { return {call.out.view(y), nonlinearity}; }

  Nonlinearity nonlinearity;
};

inline bool is_padded(std::size_t, const Format& format) { return format.layout == Layout::padded; }
inline bool is_padded_float(std::size_t, const Format& format) {
  return format.layout == Layout::padded && !format.int8();
}
inline bool is_any_format(std::size_t, const Format&) { return true; }

struct OperatorType {
  std::string_view name;
  std::size_t min_inputs, max_inputs;
  Attributes (*defaults)();  // besides those of every node
  std::unique_ptr<Operator> (*make)(const Spec&);
  // The planner converts an input of another format: to the padded layout, and if need be to float.
  bool (*reads)(std::size_t input, const Format&) = is_padded;
};

template <class T, auto... arguments>
std::unique_ptr<Operator> make(const Spec& spec) {
  return std::make_unique<T>(spec, arguments...);
}

inline Attributes no_attributes() { return {}; }

// Refuses an unknown name.
const OperatorType& operator_type(std::string_view name);

// The size that all of `in` have, but for 1 x 1 maps. Refuses any other mismatch.
Extent broadcast_extent(std::span<const Extent> in);

}  // namespace huelex::nn
