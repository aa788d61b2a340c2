// arm_jobs JOB REPEATS: sets a job up and runs it, for bench/arm.py to count. Standard input holds
// a lexicon's JSON on one line, and then 512 x 64 RGB pixels.
#include <cstdlib>
#include <functional>
#include <iostream>
#include <random>

#include "huelex/color.hpp"
#include "huelex/lexicon.hpp"
#include "huelex/network.hpp"

using namespace huelex;

constexpr std::size_t kWidth = 512, kHeight = 64, kPixels = kWidth * kHeight;
constexpr std::size_t kChannels = 64, kMapSide = 24;

// An int8 layer with bell-shaped weights, as trained ones have.
static Network convolution(std::size_t size) {
  std::mt19937 random(0);
  Weights<float> weights{{size, size, kChannels, kChannels}, {}};
  while (weights.values.size() < size * size * kChannels * kChannels) {
    weights.values.push_back(std::normal_distribution<float>()(random));
  }
  const Attributes attributes{{"weights", weights},
                              {"padding", std::vector<std::int64_t>(4, size / 2)},
                              {"activation", "relu"},
                              {"scale", 1.0}};
  return Network({{{"tensor", "x", {}, {{"channels", int(kChannels)}, {"scale", 1.0}}}},
                  {{"convolution", "y", {"x"}, attributes}},
                  {"y"}});
}

int main(int, char** argv) {
  const std::string job = argv[1];
  const int repeats = std::atoi(argv[2]);
  if (job == "1x1" || job == "3x3") {
    Runner runner(convolution(job[0] - '0'));
    const std::vector<float> map(kMapSide * kMapSide * kChannels, 1);
    const Feed feed = Values{map.data(), kMapSide, kMapSide, kChannels};
    for (int i = 0; i < repeats; ++i) runner.run({&feed, 1}, 1);
    return 0;
  }
  std::string json;
  std::getline(std::cin, json);
  const Lexicon lexicon = Lexicon::from_json(json);
  std::vector<std::uint8_t> in(3 * kPixels), out(3 * kPixels);
  std::cin.read(reinterpret_cast<char*>(in.data()), in.size());
  const std::uint8_t* const chroma = in.data() + kPixels;
  const Image image =
      job == "rgb" ? Image::packed(in.data(), kWidth, kHeight)
                   : Image::i420(in.data(), chroma, chroma + kPixels / 4, kWidth, kHeight, {});
  lexicon.reserve_tables(image);
  for (int i = 0; i < repeats; ++i) {
    job == "to_rgb" ? to_rgb(image, out.data()) : lexicon.label(image, out.data(), 1);
  }
}
