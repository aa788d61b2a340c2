// Random graphs against the reference's answers.
#include <algorithm>
#include <utility>

#include "checks.hpp"

namespace checks {

// The entry of a graph's name holds its feeds and then its outputs, one after another.
CHECK(random_graphs) {
  const Archive graphs = Archive::from_bytes(answers.bytes("graphs")),
                values = Archive::from_bytes(answers.bytes("graph values"));
  for (const auto& [name, entry] : graphs.entries) {
    const Network& network = std::get<Network>(entry);
    const double* next = values.get<Archive::Numbers>(name).data();
    std::vector<Bytes> pictures;
    std::vector<std::vector<float>> maps;
    std::vector<Feed> feeds;
    for (const auto& [_, height, width, channels] : network.input_ports()) {
      const double* const start = std::exchange(next, next + height * width * channels);
      if (network.graph().inputs[feeds.size()].op == "image") {
        feeds.push_back(Image::packed(pictures.emplace_back(start, next).data(), width, height));
      } else {
        feeds.push_back(Values{maps.emplace_back(start, next).data(), height, width, channels});
      }
    }
    Runner runner(network);
    for (const Maps& out : runner.run(feeds, 2)) {
      std::vector<float> ours;
      for (std::size_t i = 0; i < out.height * out.width; ++i) {
        ours.insert(ours.end(), out.at(0, i), out.at(0, i) + out.channels);
      }
      const double* const start = std::exchange(next, next + ours.size());
      const double largest =
          std::max({1.0, std::ranges::max(ours) * 1.0, -1.0 * std::ranges::min(ours)});
      expect_near(ours, {start, next}, name.starts_with("int8") ? 0 : 2e-5 * largest);
    }
  }
}

}  // namespace checks
