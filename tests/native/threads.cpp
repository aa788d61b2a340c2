// Objects that are said to be safe to share, used from several threads at once. ThreadSanitizer
// watches these checks.
#include <latch>
#include <random>
#include <thread>

#include "checks.hpp"
#include "huelex/blobs.hpp"
#include "huelex/context.hpp"
#include "huelex/detector.hpp"

namespace checks {
namespace {

// Returns job(threads) for one thread, after checking that callers who start together get the
// same. They come first, so that they race for whatever is made on first use. One brings a team.
template <class Job>
auto raced(const Job& job) {
  constexpr int kCallers = 3;
  decltype(job(1)) results[kCallers];
  std::latch start(kCallers);
  std::vector<std::thread> callers;
  for (int i = 0; i < kCallers; ++i) {
    callers.emplace_back([&, i] {
      start.arrive_and_wait();
      results[i] = job(i == 0 ? 2 : 1);
    });
  }
  for (std::thread& caller : callers) caller.join();
  const auto alone = job(1);
  for (const auto& result : results) EXPECT(result == alone);
  return alone;
}

// With nearby copies of the terms, many entries have more runs than room.
Lexicon untouched_lexicon(const Lexicon& model, std::size_t size) {
  std::vector<Term> terms;
  for (std::size_t i = 0; i < size; ++i) {
    Term& term = terms.emplace_back(model.terms()[i % model.size()]);
    term.name += std::to_string(i);
    term.parameters[i % 3] += 2.0 * (i / model.size());
  }
  return Lexicon(std::move(terms));
}

}  // namespace

CHECK(racing_threads_fill_the_same_tables) {
  // Few chromas, so that threads meet at every entry; but enough pixels for a team.
  constexpr std::size_t kWidth = 640, kHeight = 864, kSample = 16;
  std::mt19937 random(3);
  Bytes pixels(3 * kWidth * kHeight);
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    const std::size_t period = 3 * kWidth * kSample;
    pixels[i] = i < period ? 118 + random() % 12 : pixels[i - period];
  }
  Bytes lumas(kWidth * kHeight);
  for (std::size_t i = 0; i < lumas.size(); ++i) lumas[i] = i * 7;
  const Image rgb = Image::packed(pixels.data(), kWidth, kHeight),
              yuv = Image::nv12(lumas.data(), pixels.data(), kWidth, kHeight, {});
  // These two repeat one row.
  std::vector<float> reals(3 * kWidth);
  std::vector<std::uint16_t> words(3 * kWidth);
  for (float& value : reals) value = 0.3f + random() % 1000 / 2500.0f;
  for (std::uint16_t& value : words) value = 400 + random() % 200;
  Image floats = rgb, hdr = rgb;
  floats.sample = Sample::f32, hdr.sample = Sample::u16, hdr.encoding = Encoding::yuv;
  hdr.chroma_shift_x = hdr.chroma_shift_y = 1;
  hdr.yuv = {Matrix::bt2020, false, 10, Transfer::hlg, Primaries::bt2020};
  for (int c = 0; c < 3; ++c) {
    floats.channels[c] = {&reals[c], 0, 12}, hdr.channels[c] = {&words[c * kWidth], 0, 2};
  }
  for (const auto& [frame, size] :
       {std::pair{rgb, 11}, {rgb, 140}, {yuv, 11}, {yuv, 55}, {floats, 11}, {hdr, 11}}) {
    const Image image = frame;
    const Lexicon shared = untouched_lexicon(answers.lexicon(), size);
    const Bytes labels = raced([&](int threads) {
      Bytes found(kWidth * kHeight);
      shared.label(image, found.data(), threads);
      return found;
    });
    Image top = image;
    top.height = kSample;
    Bytes wanted(kWidth * kSample);
    const Lexicon direct = untouched_lexicon(answers.lexicon(), size);
    direct.label(top, wanted.data(), 1);
    EXPECT(shared.table_bytes() > 0 && direct.table_bytes() == 0);
    EXPECT(std::equal(wanted.begin(), wanted.end(), labels.begin()));
  }
}

CHECK(racing_threads_share_a_lexicon) {
  const Bytes photo = answers.bytes("photo"), terms{1, 4, 7};
  const Image image = answers.rgb(photo);
  const Lexicon lexicon = untouched_lexicon(answers.lexicon(), 11);
  lexicon.reserve_tables(image);
  raced([&](int threads) {
    Bytes labels(2 * image.width * image.height);
    label_in_context(lexicon, image, labels.data(), threads);
    Stream(lexicon, true).label(image, &labels[labels.size() / 2], threads);
    const Box boxes[]{{0, 0, 60, 70}, {50, 3, 130, 40}};
    Region regions[2];
    describe(lexicon, image, boxes, regions, nullptr, threads);
    std::vector<std::uint64_t> counts(lexicon.size());
    lexicon.count(image, nullptr, counts.data(), threads);
    const std::size_t blobs = BlobFinder().find(lexicon, image, terms, 3, threads).size();
    return std::tuple(labels, regions[0].confidence, regions[1].confidence, counts, blobs);
  });
}

CHECK(racing_threads_share_a_network) {
  const Bytes scene = answers.bytes("scene");
  const Network& network = answers.get<Network>("compact");
  const std::vector crops(4, Image::packed(scene.data(), 64, 64, Order::rgb, 3 * answers.width));
  raced([&](int threads) {
    std::vector<float> scores(crops.size() * network.outputs());
    network.score(crops, scores.data(), threads);
    return scores;
  });
}

CHECK(racing_threads_share_a_detector) {
  const Bytes scene = answers.bytes("scene_nv12");
  const Detector detector(answers.detector);
  const auto found = raced([&](int threads) {
    Detection room[8];
    std::vector<float> values;
    for (const Detection& d :
         Scanner(detector).detect(answers.nv12(scene), answers.lexicon(), room, {}, threads)) {
      values.insert(values.end(), {d.box.x0, d.box.y1, d.score, d.color.confidence});
    }
    return values;
  });
  EXPECT(!found.empty());
}

}  // namespace checks
