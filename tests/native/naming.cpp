// Colour spaces and naming against the reference's answers.
#include "checks.hpp"
#include "huelex/context.hpp"
#include "huelex/regions.hpp"
#include "huelex/runtime.hpp"

namespace checks {

// Float32 and float64 may disagree on a pixel that lies on a border between terms.
constexpr double kNearTies = 1e-3;

static Bytes labels_of(const Lexicon& lexicon, const Image& image) {
  Bytes labels(image.width * image.height);
  lexicon.label(image, labels.data());
  return labels;
}

CHECK(color_spaces) {
  const Bytes noise = answers.bytes("noise");
  std::vector<float> out(noise.size());
  int space = 0;
  for (const char* name : {"lab", "luv", "lsy", "dkl", "oklab"}) {
    convert(answers.rgb(noise), static_cast<Space>(space++), out.data());
    expect_near(out, answers.numbers(name), 0.01);
  }
}

CHECK(memberships) {
  const Bytes noise = answers.bytes("noise");
  std::vector<float> out(noise.size() / 3 * answers.lexicon().size());
  answers.lexicon().memberships(answers.rgb(noise), out.data());
  expect_near(out, answers.numbers("memberships"), 1e-3);
}

CHECK(labels) {
  const Bytes noise = answers.bytes("noise");
  expect_near(labels_of(answers.lexicon(), answers.rgb(noise)), answers.numbers("labels"), 0,
              kNearTies);
}

CHECK(yuv) {
  const Bytes planes = answers.bytes("noise_nv12");
  Bytes rgb(2 * planes.size());
  to_rgb(answers.nv12(planes), rgb.data());
  expect_near(rgb, answers.numbers("noise_nv12_rgb"), 0.55);
  EXPECT(labels_of(answers.lexicon(), answers.nv12(planes)) ==
         labels_of(answers.lexicon(), answers.rgb(rgb)));
}

CHECK(rgb_to_yuv) {
  const Bytes scene = answers.bytes("scene");
  const std::size_t pixels = answers.width * answers.height;
  Bytes planes(pixels * 3 / 2);
  to_i420(answers.rgb(scene), planes.data());
  Bytes interleaved = planes;
  for (std::size_t i = 0; i < pixels / 2; ++i) {
    interleaved[pixels + i] = planes[pixels + i % 2 * (pixels / 4) + i / 2];
  }
  expect_near(interleaved, answers.numbers("scene_nv12"), 1);
}

// The buffers are exact, so a sanitizer sees any read past them.
CHECK(tables_equal_the_direct_kernel_at_every_width) {
  const auto terms = answers.lexicon().terms();
  const Lexicon direct({terms.begin(), terms.end()}), cached({terms.begin(), terms.end()});
  const Bytes noise = answers.bytes("noise");
  for (std::size_t width = 2; width <= 134; width += 6) {
    const auto exact = [&](std::size_t size) { return Bytes(noise.begin(), noise.begin() + size); };
    const std::size_t pixels = 2 * width;
    const Bytes three = exact(3 * (pixels - 2)), four = exact(4 * pixels), two = exact(2 * pixels),
                planes = exact(pixels * 3 / 2);
    const std::uint8_t* chroma = planes.data() + pixels;
    for (const Image& image :
         {Image::packed(three.data(), width - 1, 2),
          Image::packed(four.data(), width, 2, Order::bgra), Image::yuyv(two.data(), width, 2, {}),
          Image::nv12(planes.data(), chroma, width, 2, {}),
          Image::i420(planes.data(), chroma, chroma + width / 2, width, 2, {})}) {
      cached.reserve_tables(image);
      EXPECT(labels_of(cached, image) == labels_of(direct, image));
    }
  }
  EXPECT(direct.table_bytes() == 0 && cached.table_bytes() > 0);
}

// The same terms, shifted again and again, need the wide code.
CHECK(tables_equal_the_direct_kernel_with_many_terms) {
  std::vector<Term> terms;
  for (std::size_t i = 0; i < 40; ++i) {
    terms.push_back(answers.lexicon().terms()[i % answers.lexicon().size()]);
    terms.back().parameters[i % 3] += i;
  }
  const Lexicon direct(terms), cached(terms);
  const Bytes noise = answers.bytes("noise");
  const Image image = Image::packed(noise.data(), 301, 3);
  cached.reserve_tables(image);
  for (int pass = 0; pass < 2; ++pass) EXPECT(labels_of(cached, image) == labels_of(direct, image));
}

template <class T>
static void expect_levels_named(const Answers& answers, Sample sample, T white) {
  const Bytes noise = answers.bytes("noise");
  for (const std::size_t width : {1, 21, 64, 211}) {
    const Image bytes = Image::packed(noise.data(), width, 1);
    std::vector<T> samples(3 * width);
    for (std::size_t i = 0; i < samples.size(); ++i) samples[i] = noise[i] * white / 255;
    Image deep = bytes;
    deep.sample = sample;
    for (int c = 0; c < 3; ++c) deep.channels[c] = {&samples[c], 0, 3 * sizeof(T)};
    answers.lexicon().reserve_tables(deep);
    EXPECT(labels_of(answers.lexicon(), deep) == labels_of(answers.lexicon(), bytes));
  }
}

CHECK(tables_name_deep_levels) {
  expect_levels_named<std::uint16_t>(answers, Sample::u16, 65535);
  expect_levels_named(answers, Sample::f32, 1.0f);
  expect_levels_named(answers, Sample::f64, 1.0);
}

CHECK(a_stream_starts_with_the_plain_labels) {
  const Bytes rgb = answers.bytes("noise"), planes = answers.bytes("noise_nv12");
  for (const Image& frame : {answers.rgb(rgb), answers.nv12(planes)}) {
    Bytes labels(frame.width * frame.height);
    Stream(answers.lexicon()).label(frame, labels.data());
    EXPECT(labels == labels_of(answers.lexicon(), frame));
  }
}

CHECK(context) {
  const Bytes scene = answers.bytes("photo");
  const Light light = estimate_light(answers.rgb(scene));
  expect_near(light.gains, answers.numbers("light"), 2e-3);
  Bytes labels(scene.size() / 3);
  label_in_context(answers.lexicon(), answers.rgb(scene), labels.data());
  expect_near(labels, answers.numbers("context"), 0, 0.01);
}

CHECK(describe_boxes) {
  const Bytes scene = answers.bytes("scene");
  const auto &corners = answers.numbers("boxes"), &wanted = answers.numbers("regions");
  std::vector<double> found;
  for (std::size_t i = 0; i < corners.size(); i += 4) {
    const auto at = [&](int k) { return static_cast<float>(corners[i + k]); };
    const Box box{at(0), at(1), at(2), at(3)};
    Region region;
    describe(answers.lexicon(), answers.rgb(scene), {&box, 1}, &region);
    found.insert(found.end(), {1.0 * region.term, region.confidence});
  }
  expect_near(found, wanted, 0.01);
}

}  // namespace checks
