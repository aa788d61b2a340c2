// The graph executor against plain loops, and against itself.
#include <algorithm>

#include "graphs.hpp"

namespace checks {
namespace {

Bytes random_bytes(std::mt19937& random, std::size_t count) {
  Bytes bytes(count);
  for (std::uint8_t& byte : bytes) byte = random();
  return bytes;
}

struct Shape {
  int size, stride, dilation, inputs, outputs;
  bool to_levels = false;
};

// With scales of 1 the result is the integer sum itself, or that sum over 4,096 as a level.
void expect_exact_sums(const Shape& s, bool extreme) {
  constexpr int kHeight = 23, kWidth = 30, kPad = 1;
  std::mt19937 random(s.inputs + s.outputs);
  const auto draw = [&](int low, int high) {
    return extreme ? (random() % 8 ? high : low)
                   : low + static_cast<int>(random() % (high - low + 1));
  };
  std::vector<float> x(kHeight * kWidth * s.inputs);
  for (float& value : x) value = draw(0, 127);
  const std::size_t size = s.size, inputs = s.inputs, outputs = s.outputs;
  Weights<std::int8_t> w{{size, size, inputs, outputs},
                         std::vector<std::int8_t>(size * size * inputs * outputs)};
  for (std::int8_t& value : w.values) value = draw(-127, 127);
  Attributes attributes{
      {"weights", w},
      {"weight_scales", Weights<float>{{outputs}, std::vector<float>(outputs, 1)}},
      {"stride", s.stride},
      {"dilation", s.dilation},
      {"padding", std::vector<std::int64_t>(4, kPad)}};
  if (s.to_levels) attributes.insert({{"scale", 4096}, {"zero_point", 64}});
  Runner runner(Network({{{"tensor", "x", {}, {{"channels", s.inputs}, {"scale", 1}}}},
                         {{"convolution", "y", {"x"}, attributes}},
                         {"y"}}));
  const Feed feed = Values{x.data(), kHeight, kWidth, inputs};
  const Maps maps = runner.run({&feed, 1})[0];
  EXPECT(maps.width ==
         std::size_t((kWidth + 2 * kPad - (s.size - 1) * s.dilation - 1) / s.stride + 1));
  for (std::size_t i = 0; i < maps.height * maps.width; ++i) {
    std::vector<int> sums(outputs);
    for (int tap = 0; tap < s.size * s.size; ++tap) {
      const int row = i / maps.width * s.stride + tap / s.size * s.dilation - kPad;
      const int column = i % maps.width * s.stride + tap % s.size * s.dilation - kPad;
      if (row < 0 || row >= kHeight || column < 0 || column >= kWidth) continue;
      for (std::size_t c = 0; c < inputs; ++c) {
        const int level = x[(row * kWidth + column) * inputs + c];
        const std::int8_t* weights = &w.values[(tap * inputs + c) * outputs];
        for (std::size_t n = 0; n < outputs; ++n) sums[n] += level * weights[n];
      }
    }
    for (std::size_t n = 0; n < outputs; ++n) {
      const float sum = sums[n], level = std::rint(std::clamp(sum / 4096 + 64, 0.0f, 127.0f));
      EXPECT(maps.at(0, i)[n] == (s.to_levels ? (level - 64) * 4096 : sum));
    }
  }
}

}  // namespace

// The shapes reach Winograd of both sizes, the sliding kernel, and packed and grouped taps.
CHECK(int8_convolutions_are_exact) {
  for (const Shape& shape : {Shape{3, 1, 1, 44, 37},
                             {3, 1, 1, 48, 32, true},
                             {3, 2, 1, 96, 80},
                             {3, 1, 3, 70, 64},
                             {2, 1, 1, 40, 64, true},
                             {2, 1, 2, 72, 48},
                             {3, 1, 2, 16, 4, true},
                             {2, 1, 1, 32, 16, true},
                             {4, 4, 1, 3, 24},
                             {1, 1, 1, 70, 49, true}}) {
    for (const bool extreme : {false, true}) expect_exact_sums(shape, extreme);
  }
}

CHECK(results_depend_neither_on_threads_nor_on_earlier_runs) {
  std::mt19937 random(1);
  const Bytes pixels = random_bytes(random, 3 * 91 * 70);
  const Feed large = Image::packed(pixels.data(), 91, 70),
             small = Image::packed(pixels.data(), 19, 33);
  for (const bool int8 : {false, true}) {
    const Network network(branching_graph(int8));
    Runner first(network), second(network);
    const std::vector<double> wanted_small = flattened(second.run({&small, 1}));
    const std::vector<double> wanted = flattened(first.run({&large, 1}));
    expect_near(flattened(second.run({&large, 1}, 2)), wanted, 0);
    expect_near(flattened(second.run({&large, 1}, 2)), wanted, 0);
    expect_near(flattened(first.run({&small, 1})), wanted_small, 0);
  }
}

// Part of the area lies outside the picture, on every side.
CHECK(bands_equal_a_scan_of_the_extended_picture) {
  constexpr int kWidth = 50, kHeight = 41, kMargin = 6, kWide = kWidth + 2 * kMargin,
                kTall = kHeight + 2 * kMargin;
  std::mt19937 random(2);
  const Bytes pixels = random_bytes(random, 3 * kWidth * kHeight);
  Bytes extended;
  for (int i = 0; i < kWide * kTall; ++i) {
    const int y = std::clamp(i / kWide - kMargin, 0, kHeight - 1),
              x = std::clamp(i % kWide - kMargin, 0, kWidth - 1);
    const auto pixel = pixels.begin() + 3 * (y * kWidth + x);
    extended.insert(extended.end(), pixel, pixel + 3);
  }
  // With 32 channels in int8, the second layer takes Winograd's method.
  for (const auto& [scale, channels] : {std::pair{0.0, 17u}, {0.01, 17u}, {0.01, 32u}}) {
    Runner runner(Network(
        {{{"image", "image", {}, {{"scale", scale}}}},
         {{"convolution",
           "a",
           {"image"},
           {{"weights", random_weights(random, {3, 3, 3, channels})},
            {"stride", 2},
            {"scale", scale}}},
          {"convolution",
           "b",
           {"a"},
           {{"weights", random_weights(random, {3, 3, channels, channels == 32 ? 32u : 5u})},
            {"dilation", 2}}}},
         {"b"}}));
    EXPECT(runner.scan(Image::packed(extended.data(), kWide, 10)).height == 0);
    const Maps whole = runner.scan(Image::packed(extended.data(), kWide, kTall));
    const std::vector<double> wanted = flattened({&whole, 1});
    std::vector<double> values;
    runner.start_bands(Image::packed(pixels.data(), kWidth, kHeight), -kMargin, -kMargin, kWide,
                       kTall);
    for (Maps band = runner.next_band(); band.height; band = runner.next_band()) {
      for (const double value : flattened({&band, 1})) values.push_back(value);
    }
    expect_near(values, wanted, 0);
  }
}

}  // namespace checks
