#include "archive/graph_file.hpp"

#include <algorithm>
#include <stdexcept>

#include "runtime/text.hpp"

namespace huelex::archive {
namespace {

// These numbers are in files, so they never change.
enum class Type : std::uint8_t { integer, real, text, integers, texts, float32, int8, lexicon };

// Well above what Network accepts, so that it is the one to state its limits.
constexpr std::size_t kMaxNodes = 1 << 14, kMaxRank = 8;

struct AttributeWriter {
  Writer& writer;

  void put(Type type, const auto& value) {
    writer.put(static_cast<std::uint8_t>(type));
    writer.put(value);
  }
  void operator()(std::int64_t value) { put(Type::integer, value); }
  void operator()(double value) { put(Type::real, value); }
  void operator()(const std::string& value) { put(Type::text, value); }
  void operator()(const std::vector<std::int64_t>& values) { put(Type::integers, values); }
  void operator()(const std::vector<std::string>& values) { put(Type::texts, values); }
  void operator()(const Lexicon& lexicon) { put(Type::lexicon, lexicon.to_json()); }
  template <class T>
  void operator()(const Weights<T>& array) {
    put(std::is_same_v<T, float> ? Type::float32 : Type::int8,
        std::vector<std::uint32_t>(array.shape.begin(), array.shape.end()));
    writer.put(array.values);
  }
};

bool is_default(const Attribute& value, const Attribute& usual) {
  const auto same = []<class A, class B>(const A& a, const B& b) {
    if constexpr (Scalar<A> && Scalar<B>) {
      return static_cast<double>(a) == static_cast<double>(b);
    } else if constexpr (std::is_same_v<A, B> && std::equality_comparable<A>) {
      return a == b;
    } else {
      return false;
    }
  };
  return std::visit(same, value, usual);
}

void write_nodes(Writer& writer, const std::vector<Node>& nodes) {
  writer.put_length(nodes.size());
  for (const Node& node : nodes) {
    writer.put(node.op), writer.put(node.name), writer.put(node.inputs);
    const Attributes defaults = default_attributes(node.op);
    const auto is_stated = [&](const auto& attribute) {
      const auto usual = defaults.find(attribute.first);
      return usual == defaults.end() || !is_default(attribute.second, usual->second);
    };
    writer.put_length(std::ranges::count_if(node.attributes, is_stated));
    for (const auto& attribute : node.attributes) {
      if (!is_stated(attribute)) continue;
      writer.put(attribute.first);
      std::visit(AttributeWriter{writer}, attribute.second);
    }
  }
}

template <class T>
Weights<T> read_array(Reader& reader) {
  const auto shape = reader.numbers<std::uint32_t>();
  if (shape.size() > kMaxRank) refuse_damaged();
  Weights<T> array{{shape.begin(), shape.end()}, reader.numbers<T>()};
  double count = 1;
  for (const std::uint32_t side : shape) count *= side;
  // Without values, the other sides of a shape could be anything.
  const auto too_long = [&](std::uint32_t side) { return side > array.values.size(); };
  if (count != array.values.size() || std::ranges::any_of(shape, too_long)) {
    throw std::invalid_argument("an array's shape does not match its number of values");
  }
  return array;
}

Attribute read_attribute(Reader& reader) {
  const auto type = reader.next<std::uint8_t>();
  switch (static_cast<Type>(type)) {
    case Type::integer:
      return reader.next<std::int64_t>();
    case Type::real:
      return reader.next<double>();
    case Type::text:
      return reader.text();
    case Type::integers:
      return reader.numbers<std::int64_t>();
    case Type::texts:
      return reader.texts();
    case Type::float32:
      return read_array<float>(reader);
    case Type::int8:
      return read_array<std::int8_t>(reader);
    case Type::lexicon:
      return Lexicon::from_json(reader.text());
  }
  refuse_unknown("the type of attribute " + std::to_string(type));
}

Node read_node(Reader& reader, std::span<const std::string_view> operators) {
  Node node;
  node.op = reader.text(), node.name = reader.text(), node.inputs = reader.texts();
  try {
    if (std::ranges::find(operators, node.op) == operators.end()) {
      refuse_unknown("the operator '" + excerpt(node.op) + "'");
    }
    const Attributes defaults = default_attributes(node.op);
    for (std::size_t n = reader.length(); n; --n) {
      const std::string key = reader.text();
      if (!defaults.contains(key)) refuse_unknown("the attribute '" + excerpt(key) + "'");
      if (!node.attributes.emplace(key, read_attribute(reader)).second) refuse_damaged();
    }
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument("node '" + excerpt(node.name) + "': " + error.what());
  }
  return node;
}

std::vector<Node> read_nodes(Reader& reader) {
  const std::size_t count = reader.length();
  if (count > kMaxNodes) {
    throw std::invalid_argument("the graph is too large: it claims " + std::to_string(count) +
                                " nodes");
  }
  const std::vector<std::string_view> operators = operator_names();
  std::vector<Node> nodes;
  while (nodes.size() < count) nodes.push_back(read_node(reader, operators));
  return nodes;
}

}  // namespace

void write_graph(Writer& writer, const Graph& graph) {
  write_nodes(writer, graph.inputs);
  write_nodes(writer, graph.nodes);
  writer.put(graph.outputs);
}

// Members are assigned, since GCC 11 leaks the earlier ones if an aggregate's initialiser throws.
Graph read_graph(Reader& reader) {
  Graph graph;
  graph.inputs = read_nodes(reader);
  graph.nodes = read_nodes(reader);
  graph.outputs = reader.texts();
  return graph;
}

}  // namespace huelex::archive
