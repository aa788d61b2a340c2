// The description of a network, as plain data. docs/reference/operators.md lists the operators.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "huelex/lexicon.hpp"

namespace huelex {

// An array of any rank, in row-major order.
template <class T>
struct Weights {
  std::vector<std::size_t> shape;
  std::vector<T> values;
};

// A flag is the integer 0 or 1. An integer may stand where a real number is expected.
using Attribute =
    std::variant<std::int64_t, double, std::string, std::vector<std::int64_t>,
                 std::vector<std::string>, Weights<float>, Weights<std::int8_t>, Lexicon>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

// One operation. Its result is the tensor called `name`.
struct Node {
  std::string op, name;
  std::vector<std::string> inputs = {};
  Attributes attributes = {};  // those left out have their defaults
};

struct Graph {
  std::vector<Node> inputs;  // of the operators "image" and "tensor"
  std::vector<Node> nodes;   // in any order
  std::vector<std::string> outputs;
};

// The names of all operators.
std::vector<std::string_view> operator_names();

// Every attribute of an operator, with its default. Throws std::invalid_argument for an unknown
// operator.
Attributes default_attributes(std::string_view op);

// The node's attribute, or else the default. Throws std::invalid_argument if there is neither.
Attribute attribute(const Node& node, std::string_view key);

}  // namespace huelex
