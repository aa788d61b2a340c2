// Blobs against the reference's answers.
#include "huelex/blobs.hpp"

#include "checks.hpp"

namespace checks {

static std::vector<double> numbers_of(std::span<const Blob> blobs) {
  std::vector<double> numbers;
  for (const Blob& b : blobs) {
    numbers.insert(numbers.end(), {1.0 * b.x0, 1.0 * b.y0, 1.0 * b.x1, 1.0 * b.y1, b.x, b.y,
                                   1.0 * b.area, 1.0 * b.term});
  }
  return numbers;
}

CHECK(blobs_of_labels) {
  const Bytes labels = answers.bytes("labels"), terms = answers.bytes("blob terms");
  BlobFinder finder;
  for (const int threads : {1, 2}) {
    expect_near(numbers_of(finder.find(labels, answers.width, terms, 3, threads)),
                answers.numbers("blobs"), 1e-4);
  }
  EXPECT(finder.find(Bytes(), 0, terms).empty());
  EXPECT(refuses([&] { finder.find(labels, answers.width + 1, terms); }));
}

CHECK(blobs_of_a_picture) {
  const Bytes noise = answers.bytes("noise"), terms = answers.bytes("blob terms");
  Bytes labels(noise.size() / 3);
  answers.lexicon().label(answers.rgb(noise), labels.data());
  BlobFinder finder;
  const auto wanted = numbers_of(finder.find(labels, answers.width, terms, 3));
  expect_near(numbers_of(finder.find(answers.lexicon(), answers.rgb(noise), terms, 3)), wanted, 0);
  EXPECT(refuses([&] { finder.find(answers.lexicon(), answers.rgb(noise), Bytes{kUnlabeled}); }));
}

}  // namespace checks
