// Nodes and their attributes, from and to Python.
#include "bindings/nn.hpp"

namespace huelex::bindings {
namespace {

template <class T>
Weights<T> to_weights(const py::handle& value) {
  const py::array_t<T, py::array::c_style | py::array::forcecast> array(
      py::reinterpret_borrow<py::object>(value));
  return {{array.shape(), array.shape() + array.ndim()},
          {array.data(), array.data() + array.size()}};
}

Attribute to_attribute(const py::handle& value) {
  if (py::isinstance<py::str>(value)) return value.cast<std::string>();
  if (py::isinstance<Lexicon>(value)) return value.cast<Lexicon>();
  if (py::isinstance<py::array>(value)) {
    const auto array = py::reinterpret_borrow<py::array>(value);
    if (array.dtype().is(py::dtype::of<std::int8_t>())) return to_weights<std::int8_t>(value);
    if (array.dtype().kind() != 'f') throw py::cast_error();
    return to_weights<float>(value);
  }
  if (py::hasattr(value, "__index__")) return value.cast<std::int64_t>();
  if (py::hasattr(value, "__float__")) {
    if (py::isinstance(value, py::dtype::of<bool>().attr("type")))
      return std::int64_t{value.cast<bool>()};
    return value.cast<double>();
  }
  if (!py::isinstance<py::list>(value) && !py::isinstance<py::tuple>(value)) throw py::cast_error();
  const auto items = py::reinterpret_borrow<py::sequence>(value);
  if (items.size() && py::isinstance<py::str>(items[0]))
    return value.cast<std::vector<std::string>>();
  for (const py::object item : items) {
    if (!py::hasattr(item, "__index__")) throw py::cast_error();
  }
  return value.cast<std::vector<std::int64_t>>();
}

struct ToPython {
  template <class T>
  py::object operator()(const Weights<T>& weights) const {
    if (weights.values.empty()) return Array<T>(0);
    return Array<T>(weights.shape, weights.values.data());
  }
  py::object operator()(const auto& value) const {
    return py::cast(value, py::return_value_policy::copy);
  }
};

py::dict from_attributes(const Attributes& attributes) {
  py::dict dict;
  for (const auto& [key, value] : attributes) dict[py::str(key)] = std::visit(ToPython{}, value);
  return dict;
}

Node to_node(const py::handle& described) {
  Node node;
  py::dict attributes;
  try {
    std::tie(node.op, node.name, node.inputs, attributes) =
        described.cast<std::tuple<std::string, std::string, std::vector<std::string>, py::dict>>();
  } catch (const py::cast_error&) {
    throw py::type_error("a node is an operator, a name, a list of names and a dict of attributes");
  }
  for (const auto& [key, value] : attributes) {
    const std::string name = py::str(key);
    try {
      node.attributes.emplace(name, to_attribute(value));
    } catch (const py::cast_error&) {
      throw py::value_error("node \"" + node.name + "\": " + name +
                            " is not a usable number, text, list, float or int8 array, or lexicon");
    }
  }
  return node;
}

}  // namespace

std::vector<Node> to_nodes(const py::sequence& nodes) {
  std::vector<Node> result;
  for (const py::object node : nodes) result.push_back(to_node(node));
  return result;
}

py::list from_nodes(const std::vector<Node>& nodes) {
  py::list list;
  for (const Node& node : nodes) {
    list.append(py::make_tuple(node.op, node.name, node.inputs, from_attributes(node.attributes)));
  }
  return list;
}

py::dict operators() {
  py::dict all;
  for (const std::string_view op : operator_names())
    all[py::str(op)] = from_attributes(default_attributes(op));
  return all;
}

}  // namespace huelex::bindings
