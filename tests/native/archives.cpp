// Model files and lexicon files: damaged ones are refused, or give a model that runs.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <random>
#include <type_traits>

#include "archive/bytes.hpp"
#include "checks.hpp"
#include "huelex/detector.hpp"

namespace checks {

static_assert(std::is_same_v<decltype(Archive{}.get<Lexicon>("")), Lexicon>,
              "a reference into a temporary would dangle");

// HUELEX_FUZZ sets the number of files in each check, for a longer run.
static int rounds() {
  return std::getenv("HUELEX_FUZZ") ? std::atoi(std::getenv("HUELEX_FUZZ")) : 100;
}

// Makes the checksum right again, so that the damage reaches the parser.
static void reseal(Bytes& file) {
  const std::uint32_t crc = archive::crc32(std::span(file).first(file.size() - 4));
  std::memcpy(&file[file.size() - 4], &crc, 4);
}

// Where the counts and settings are: they have zero bytes, which weights seldom have.
static std::vector<std::size_t> settings_in(const Bytes& file) {
  std::vector<std::size_t> places;
  for (std::size_t i = 12; i + 8 < file.size(); ++i) {
    if (!file[i + 1] && !file[i + 2]) places.push_back(i);
  }
  return places;
}

// Calls `use` on altered copies of a file. Some must be refused, and some not.
static void alter_bytes(const Bytes& file, const auto& use) {
  const std::vector<std::size_t> places = settings_in(file);
  std::mt19937 random(rounds());
  int refused = 0;
  for (int i = 0; i < rounds(); ++i) {
    Bytes altered = file;
    for (int n = 1 + random() % 2; n; --n) {
      const std::uint32_t words[]{
          0, 1, 2, 3, 255, 0x7fffffff, ~0u, 0x7f7fffff, std::uint32_t(random())};
      const std::size_t at =
          i % 8 ? places[random() % places.size()] : random() % (file.size() - 8);
      std::memcpy(&altered[at], &words[random() % std::size(words)], random() % 2 ? 1 : 4);
    }
    reseal(altered);
    refused += refuses([&] { use(Archive::from_bytes(altered)); });
  }
  EXPECT(refused > 0 && refused < rounds());
}

// Runs a network on inputs of exactly the sizes that it is told, so that a sanitizer sees any read
// past them.
static void run(const Network& network, std::mt19937& random) {
  std::vector<Bytes> pictures;
  std::vector<std::vector<float>> maps;
  std::vector<Feed> feeds;
  const bool declared = random() % 2;
  for (const Port& port : network.input_ports()) {
    const std::size_t height = declared ? std::min<std::size_t>(port.height, 64) : random() % 40;
    const std::size_t width = declared ? std::min<std::size_t>(port.width, 64) : random() % 40;
    if (network.graph().inputs[feeds.size()].op == "image") {
      pictures.emplace_back(3 * height * width, random());
      feeds.push_back(Image::packed(pictures.back().data(), width, height));
    } else {
      maps.emplace_back(height * width * port.channels, 0.5f);
      feeds.push_back(Values{maps.back().data(), height, width, port.channels});
    }
  }
  Runner(network).run(feeds, 1 + random() % 2);
}

// Changes one attribute, connection or operator, and keeps the types that a file could hold.
static void alter_graph(Graph& graph, std::mt19937& random) {
  const auto pick = [&](auto&& items) -> auto& {
    return *std::next(std::begin(items), random() % std::size(items));
  };
  const std::int64_t integers[]{0,  1,  1,   2,   2,   3,     4,  5,         7,        16,
                                17, 31, 127, 128, 512, 65536, -1, 1LL << 32, INT64_MAX};
  const double reals[]{0, 1e-12, 1e-40, 0.02, 0.5, 1, 1e12, 1e300, -1, INFINITY, NAN};
  const char* const texts[]{"none",     "relu", "silu", "hard_swish", "winner_take_most",
                            "bilinear", ""};
  Node& node = pick(random() % 8 ? graph.nodes : graph.inputs);
  const std::string other = pick(random() % 4 ? graph.nodes : graph.inputs).name;
  switch (random() % 10) {
    case 0:
      if (!node.inputs.empty()) pick(node.inputs) = other;
      return;
    case 1:
      return (random() % 2 ? node.inputs : graph.outputs).push_back(other);
    case 2: {
      const auto operators = operator_names();
      node.op = pick(operators);
      const Attributes known = default_attributes(node.op);
      std::erase_if(node.attributes, [&](const auto& a) { return !known.contains(a.first); });
      return;
    }
  }
  const Attributes known = default_attributes(node.op);
  const auto& [key, usual] = pick(known);
  Attribute& value = node.attributes.emplace(key, usual).first->second;
  if (random() % 20 == 0) value = pick(known).second;
  if (auto* integer = std::get_if<std::int64_t>(&value)) *integer = pick(integers);
  if (auto* real = std::get_if<double>(&value)) *real = pick(reals);
  if (auto* text = std::get_if<std::string>(&value)) *text = pick(texts);
  if (auto* list = std::get_if<std::vector<std::int64_t>>(&value); list && !list->empty()) {
    pick(*list) = pick(integers);
  }
  if (auto* array = std::get_if<Weights<float>>(&value); array && !array->values.empty()) {
    if (random() % 2)
      std::swap(pick(array->shape), pick(array->shape));
    else
      pick(array->values) = random() % 2 ? 3e38f : 0;
  }
}

CHECK(cut_and_altered_files_are_refused) {
  const Bytes file = answers.detector.to_bytes();
  EXPECT(Archive::from_bytes(file).to_bytes() == file);
  for (std::size_t size = 0; size < file.size(); size += 1 + size / 4) {
    Bytes cut(file.begin(), file.begin() + size), altered = file;
    EXPECT(refuses([&] { Archive::from_bytes(cut); }));
    if (size >= 4) reseal(cut);
    EXPECT(refuses([&] { Archive::from_bytes(cut); }));
    altered[size] ^= 1;
    EXPECT(refuses([&] { Archive::from_bytes(altered); }));
  }
  EXPECT(refuses([&] { Detector{answers}; }));
}

CHECK(altered_detectors_never_crash) {
  const Bytes scene = answers.bytes("scene");
  const Image frame = Image::packed(scene.data(), 64, 48, Order::rgb, 3 * answers.width);
  for (const Bytes& file : {answers.bytes("detector of version 1"), answers.detector.to_bytes(),
                            answers.bytes("single shot")}) {
    alter_bytes(file, [&](const Archive& archive) {
      Detection room[8];
      Scanner(Detector(archive)).detect(frame, answers.lexicon(), room, {}, 1);
    });
  }
}

CHECK(altered_classifiers_of_version_1_never_crash) {
  std::mt19937 random(1);
  for (const char* name : {"hierarchy of version 1", "names of version 1"}) {
    alter_bytes(answers.bytes(name),
                [&](const Archive& archive) { run(archive.get<Network>("network"), random); });
  }
}

CHECK(altered_graphs_never_crash) {
  const Archive graphs = Archive::from_bytes(answers.bytes("graphs"));
  std::mt19937 random(rounds());
  int ran = 0;
  for (int i = 0; i < 5 * rounds(); ++i) {
    const auto& entry = std::next(graphs.entries.begin(), i % graphs.entries.size())->second;
    Graph graph = std::get<Network>(entry).graph();
    for (int n = 1 + random() % 3; n; --n) alter_graph(graph, random);
    ran += !refuses([&] {
      const Bytes file = Archive{{{"network", Network(graph)}}}.to_bytes();
      run(Archive::from_bytes(file).get<Network>("network"), random);
    });
  }
  EXPECT(ran > rounds() / 4 && ran < 5 * rounds());
}

CHECK(lexicon_files_read_back_or_are_refused) {
  const std::string json = answers.lexicon().to_json();
  EXPECT(Lexicon::from_json(json).to_json() == json);
  EXPECT(Lexicon::from_bytes(Archive{{{"lexicon", answers.lexicon()}}}.to_bytes()).to_json() ==
         json);
  const std::string_view scraps[]{
      "",  "\"", "\\", "\\u",  "\\ud83d\\ude00",           "\\ud800", "\xf0\x9f", "\xff\xfe", "[",
      "}", ",",  "-",  "e999", ".5e-99999999999999999999", "NaN",     "null"};
  std::mt19937 random(rounds());
  int refused = 0;
  for (int i = 0; i < 5 * rounds(); ++i) {
    std::string text = json;
    text.replace(i % 50 ? random() % text.size() : 0, random() % 3,
                 scraps[random() % std::size(scraps)]);
    const Bytes file(text.begin(), i % 7 ? text.end() : text.begin() + random() % text.size());
    refused += refuses([&] {
      const std::string again = Lexicon::from_bytes(file).to_json();
      EXPECT(!refuses([&] { Lexicon::from_json(again); }));
    });
  }
  EXPECT(refused > 0 && refused < 5 * rounds());
}

}  // namespace checks
