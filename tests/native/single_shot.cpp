// The single-shot detector, and the resizing of its frames.
#include <random>

#include "checks.hpp"
#include "detection/boxes.hpp"
#include "detection/scaler.hpp"
#include "huelex/color.hpp"
#include "huelex/detector.hpp"
#include "huelex/resize.hpp"

namespace checks {

// One channel of an image, as a grey one.
static Image channel_of(const Image& image, int c) {
  const int shift_x = c ? image.chroma_shift_x : 0, shift_y = c ? image.chroma_shift_y : 0;
  Image grey;
  grey.width = (image.width + shift_x) >> shift_x,
  grey.height = (image.height + shift_y) >> shift_y;
  for (Channel& channel : grey.channels) channel = image.channels[c];
  return grey;
}

static void expect_scaled_as_resized(const Image& frame, Extent extent) {
  detection::Scaler scaler;
  scaler.arrange({0, 0, frame.width, frame.height}, extent, 2);
  const Image scaled = scaler.run(frame, 2);
  Bytes ours(3 * extent.width * extent.height), wanted(ours.size());
  if (scaled.encoding != Encoding::yuv) {
    to_rgb(scaled, ours.data());
    Resizer().resize(frame, whole(frame), extent.width, extent.height, wanted.data());
    return expect_near(ours, {wanted.begin(), wanted.end()}, 3);
  }
  for (int c = 0; c < 3; ++c) {
    const float share = c ? 0.5f : 1;
    to_rgb(channel_of(scaled, c), ours.data());
    Resizer().resize(channel_of(frame, c), {0, 0, share * frame.width, share * frame.height},
                     extent.width, extent.height, wanted.data());
    expect_near(ours, {wanted.begin(), wanted.end()}, 3);
  }
}

// Each buffer ends with its last pixel, so that the sanitizer sees any read past it.
CHECK(scaling_gives_area_means_in_every_layout) {
  static_cast<void>(answers);
  std::mt19937 random(0);
  const auto noise = [&](std::size_t size) {
    Bytes bytes(size);
    for (std::uint8_t& byte : bytes) byte = random() | 128 * (random() % 4 > 0);
    return bytes;
  };
  for (const auto& [height, width] : {Extent{9, 11}, {40, 72}, {61, 107}, {130, 451}}) {
    const std::size_t half = (width + 1) / 2, chroma = half * ((height + 1) / 2);
    const Bytes y = noise(width * height), u = noise(chroma), v = noise(chroma);
    const Bytes uv = noise(2 * chroma), yuyv = noise(4 * half * height);
    const Bytes rgb = noise(3 * y.size()), rgba = noise(4 * y.size());
    for (const Image& frame : {Image::packed(rgb.data(), width, height),
                               Image::packed(rgb.data(), width, height, Order::bgr),
                               Image::packed(rgba.data(), width, height, Order::rgba),
                               Image::i420(y.data(), u.data(), v.data(), width, height, {}),
                               Image::nv12(y.data(), uv.data(), width, height, {}),
                               Image::yuyv(yuyv.data(), width, height, {})}) {
      for (const Extent extent : {Extent{20, 36}, {40, 72}, {16, 100}}) {
        expect_scaled_as_resized(frame, extent);
      }
    }
  }
}

CHECK(a_region_is_scaled_as_it_lies) {
  // Each sample is twice the column or row of its centre.
  constexpr std::size_t kSide = 120;
  Bytes y(kSide * kSide), uv(y.size() / 2);
  for (std::size_t i = 0; i < y.size(); ++i) y[i] = 2 * (i % kSide) + 1;
  for (std::size_t i = 0; i < uv.size(); ++i) uv[i] = 4 * (i % 2 ? i / kSide : i % kSide / 2) + 2;
  static_cast<void>(answers);
  detection::Scaler scaler;
  scaler.arrange({31, 17, 80, 64}, {16, 20}, 1);
  const Image scaled = scaler.run(Image::nv12(y.data(), uv.data(), kSide, kSide, {}), 1);
  const auto at = [&](int c) {
    return static_cast<const std::uint8_t*>(
        scaled.channels[c].data)[5 * scaled.channels[c].row_stride + 7];
  };
  EXPECT(at(0) == 2 * (31 + 30) && at(1) == at(0) && at(2) == 2 * (17 + 22));
}

CHECK(single_shot_detections_and_states) {
  const Detector detector(Archive::from_bytes(answers.bytes("single shot")));
  const Bytes scene = answers.bytes("tiles");
  Scanner scanner(detector);
  Detection room[8];
  std::vector<double> rows;
  std::string states;
  for (const Detection& d : scanner.detect(answers.rgb(scene), answers.lexicon(), room)) {
    rows.insert(rows.end(), {d.box.x0, d.box.y0, d.box.x1, d.box.y1, d.score, 1.0 * d.label});
    if (d.label.state != kNoState) states += detector.states()[d.label.state];
  }
  expect_near(rows, answers.numbers("tiles found"), 1e-3);
  EXPECT(states == "green");
}

}  // namespace checks
