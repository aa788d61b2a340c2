// A network of version 1 is an input and a list of layers, each of which reads the one before.
// The input becomes the node "image", and layer i the node "layer{i}". A layer's 8-bit step and
// zero point become those of the tensor that it reads.
#include "archive/version1.hpp"

#include <stdexcept>

#include "archive/json.hpp"

namespace huelex::archive::version1 {
namespace {

constexpr std::size_t kMaxLayers = 64;

// By their numbers in the file.
constexpr const char* kPlanes[]{"intensity", "red",  "green",      "blue",    "value",
                                "lightness", "hue",  "saturation", "hue_x",   "hue_y",
                                "a",         "b",    "chroma",     "lab_hue", "lab_hue_x",
                                "lab_hue_y", "terms"};
constexpr const char* kOperators[]{"convolution",  "gaussian_pool", "global_average_pool",
                                   "append_means", "maxout",        "log_softmax"};
constexpr const char* kActivations[]{"none", "relu",    "softsign",
                                     "tanh", "sigmoid", "winner_take_most"};

std::string named(std::span<const char* const> names, std::uint8_t number) {
  if (number >= names.size()) refuse_damaged();
  return names[number];
}

std::int64_t read_integer(Reader& reader) { return reader.next<std::int32_t>(); }
std::int64_t read_flag(Reader& reader) { return reader.next<std::uint8_t>() != 0; }

// The fields are initialised, and so read, in the order of the file.
struct Layer {
  Reader& reader;
  std::string op = named(kOperators, reader.next<std::uint8_t>());
  std::string activation = named(kActivations, reader.next<std::uint8_t>());
  std::int64_t size = read_integer(reader), stride = read_integer(reader);
  double sigma = reader.next<float>();
  std::int64_t inputs = read_integer(reader), outputs = read_integer(reader);
  std::int64_t dilation = read_integer(reader);
  std::int64_t pad_before = read_integer(reader), pad_after = read_integer(reader);
  std::int64_t replicate = read_flag(reader), pool = read_flag(reader);
  double gamma = reader.next<float>(), theta = reader.next<float>(), step = reader.next<float>();
  std::int64_t zero_point = read_integer(reader);
  std::vector<float> weights = reader.numbers<float>(), bias = reader.numbers<float>();
};

Attributes convolution_attributes(Layer& l) {
  if (l.size < 1 || l.inputs < 1 || l.outputs < 1 ||
      1.0 * l.size * l.size * l.inputs * l.outputs != l.weights.size()) {
    throw std::invalid_argument("a layer's number of weights does not match its shape");
  }
  const std::size_t size = l.size, inputs = l.inputs, outputs = l.outputs;
  return {{"weights", Weights<float>{{size, size, inputs, outputs}, std::move(l.weights)}},
          {"bias", Weights<float>{{l.bias.size()}, std::move(l.bias)}},
          {"stride", l.stride},
          {"dilation", l.dilation},
          {"padding", std::vector{l.pad_before, l.pad_before, l.pad_after, l.pad_after}},
          {"replicate", l.replicate},
          {"pool", l.pool},
          {"gamma", l.gamma},
          {"theta", l.theta}};
}

// A classifier held its lexicon twice. The copy in its description has the metadata.
Lexicon with_saved_metadata(const Lexicon& lexicon, const Archive& earlier) {
  if (!earlier.entries.contains("classifier")) return lexicon;
  const auto& description = earlier.get<Archive::Texts>("classifier");
  if (description.empty()) refuse_damaged();
  const auto document = Json::parse(description[0]).find("lexicon");
  const auto metadata = document ? document->find("metadata") : std::nullopt;
  return metadata ? lexicon.with_metadata(metadata->text()) : lexicon;
}

// Also counts its channels.
Node read_input(Reader& reader, const Archive& earlier, std::int64_t& channels) {
  Node image{"image", "image"};
  image.attributes["height"] = image.attributes["width"] = read_integer(reader);
  std::vector<std::string> planes;
  for (const auto plane : reader.numbers<std::uint8_t>()) planes.push_back(named(kPlanes, plane));
  for (const char* flag : {"exposure", "contrast", "root"})
    image.attributes[flag] = read_flag(reader);
  channels = planes.size();
  if (read_flag(reader)) {
    const Lexicon lexicon = with_saved_metadata(read_lexicon(reader), earlier);
    if (!planes.empty() && planes.back() == "terms") channels += lexicon.size() - 1;
    image.attributes["lexicon"] = lexicon;
  }
  image.attributes["planes"] = std::move(planes);
  return image;
}

}  // namespace

Lexicon read_lexicon(Reader& reader) {
  const auto space = static_cast<Space>(reader.next<std::uint8_t>());
  std::vector<Term> terms;
  for (std::size_t n = reader.length(); n; --n) {
    Term& term = terms.emplace_back();
    term.name = reader.text();
    for (double& parameter : term.parameters) parameter = reader.next<double>();
    for (std::uint8_t& channel : term.color) channel = reader.next<std::uint8_t>();
  }
  return Lexicon(std::move(terms), space);
}

Graph read_graph(Reader& reader, const Archive& earlier) {
  std::int64_t planes = 0, planes_read = 0;
  Graph graph;
  graph.inputs.push_back(read_input(reader, earlier, planes));
  const std::size_t count = reader.length();
  if (count == 0 || count > kMaxLayers) refuse_damaged();
  for (std::size_t i = 0; i < count; ++i) {
    Layer l{reader};
    Node& source = i ? graph.nodes.back() : graph.inputs.back();
    Node node{l.op, "layer" + std::to_string(i + 1), {source.name}};
    if (l.op == "convolution") {
      node.attributes = convolution_attributes(l);
      if (i == 0 && (planes_read = l.inputs) < planes) node.attributes["input_channels"] = l.inputs;
      if (l.step != 0) {
        source.attributes.insert({{"scale", l.step}, {"zero_point", l.zero_point}});
      }
    } else if (l.op == "gaussian_pool") {
      node.attributes = {{"size", l.size}, {"stride", l.stride}, {"sigma", l.sigma}};
    } else if (l.op == "append_means") {
      node.inputs.push_back(graph.inputs[0].name);
      node.attributes["first_channel"] = planes_read;
    } else if (l.op == "maxout") {
      node.attributes["size"] = l.size;
    }
    node.attributes["activation"] = l.activation;
    graph.nodes.push_back(std::move(node));
  }
  graph.outputs.push_back(graph.nodes.back().name);
  return graph;
}

}  // namespace huelex::archive::version1
