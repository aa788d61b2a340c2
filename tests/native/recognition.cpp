// Networks and the detector against the reference's answers.
#include "checks.hpp"
#include "detection/search.hpp"
#include "huelex/detector.hpp"
#include "huelex/resize.hpp"

namespace checks {

static std::vector<double> found_in(const Answers& answers, const Image& image, int threads) {
  Scanner scanner{Detector(answers.detector)};
  Detection room[16];
  std::vector<double> rows;
  for (const auto& [box, score, label, color] :
       scanner.detect(image, answers.lexicon(), room, {}, threads)) {
    rows.insert(rows.end(),
                {box.x0, box.y0, box.x1, box.y1, 20 * score, 9.0 * label, 9.0 * color.term});
  }
  return rows;
}

CHECK(resizing) {
  const Bytes noise = answers.bytes("noise");
  Bytes out(3 * 37 * 90);
  Resizer().resize(answers.rgb(noise), {-3.5f, 2.25f, 101, 60}, 37, 90, out.data());
  expect_near(out, answers.numbers("resized"), 0.51);
}

CHECK(networks) {
  const Bytes scene = answers.bytes("scene");
  for (const std::string& name : answers.get<Archive::Texts>("networks")) {
    const Network& network = answers.get<Network>(name);
    const std::size_t size = network.input_ports()[0].width;
    const Image crop = Image::packed(scene.data(), size, size, Order::rgb, 3 * answers.width);
    std::vector<float> out(network.outputs());
    network.score({&crop, 1}, out.data());
    expect_near(out, answers.numbers(name + " outputs"), answers.numbers(name + " tolerance")[0]);
  }
}

CHECK(dense_maps_equal_window_scores) {
  const Bytes noise = answers.bytes("noise");
  const Image picture = answers.rgb(noise);
  for (const Network& network :
       {answers.detector.get<Network>("search"), answers.get<Network>("wide search")}) {
    Runner dense(network.dense(detection::kStep)), single(network);
    dense.start_bands(picture, -4, -4, picture.width + 8, picture.height + 8);
    std::size_t y = 0;
    for (Maps maps; (maps = dense.next_band()).height;) {
      for (std::size_t row = 0; row < maps.height; ++row, ++y) {
        for (std::size_t x = 0; x < maps.width; ++x) {
          const Box window{4.0f * x - 4, 4.0f * y - 4, 4.0f * x + 21, 4.0f * y + 21};
          const float* scores = single.score(picture, window).data;
          expect_near(std::span(maps.at(row, x), maps.channels), {scores, scores + maps.channels},
                      0);
        }
      }
    }
    EXPECT(y == (picture.height + 8 - 25) / 4 + 1);
  }
}

// Within a pixel, and 0.05 of the score: 8-bit layers round a few values the other way.
CHECK(detections) {
  const Bytes scene = answers.bytes("scene"), planes = answers.bytes("scene_nv12");
  expect_near(found_in(answers, answers.rgb(scene), 1), answers.numbers("detections"), 1);
  EXPECT(found_in(answers, answers.rgb(scene), 2) == found_in(answers, answers.rgb(scene), 1));

  Bytes rgb(scene.size());
  to_rgb(answers.nv12(planes), rgb.data());
  EXPECT(found_in(answers, answers.nv12(planes), 1) == found_in(answers, answers.rgb(rgb), 1));
}

CHECK(detection_in_small_frames_and_regions) {
  const Bytes scene = answers.bytes("scene");
  Scanner scanner{Detector(answers.detector)};
  Detection room[1];
  const auto count = [&](const Image& image, const DetectOptions& options) {
    return scanner.detect(image, answers.lexicon(), room, options).size();
  };
  DetectOptions options;
  options.threshold = 0, options.min_size = 8;
  for (const std::size_t width : {0, 1, 8, 9, 17, 40}) {
    for (const std::size_t height : {0, 1, 8, 17, 26}) {
      const Bytes pixels(scene.begin(), scene.begin() + 3 * width * height);
      EXPECT(count(Image::packed(pixels.data(), width, height), options) <= (width >= 8));
    }
  }
  options.region = Box{-5, -5, 1e30f, INFINITY};
  EXPECT(count(answers.rgb(scene), options) == 1);
  for (const Box region : {Box{NAN, 0, 9, 9}, Box{9, 9, 0, 0}, Box{1e9f, 0, 2e9f, 9}}) {
    options.region = region;
    EXPECT(refuses([&] { count(answers.rgb(scene), options); }));
  }
}

}  // namespace checks
