#include "huelex/regions.hpp"

#include <cmath>
#include <numeric>

#include "color/reader.hpp"
#include "context/kernels.hpp"
#include "naming/labeler.hpp"

namespace huelex {
namespace {

constexpr std::size_t kMaskBlocks = 8;
// A step near the golden section of a block leaves no two samples in a column or a clump.
constexpr std::size_t kGoldenStep = 99;

// Where a box is sampled, in parts of its width and height.
struct Lattice {
  float x[kBlock], y[kBlock], prior[kBlock];
  float ring_x[Ballot::kRing], ring_y[Ballot::kRing];

  Lattice() {
    for (std::size_t i = 0; i < kBlock; ++i) {
      x[i] = (i * kGoldenStep % kBlock + 0.5f) / kBlock;
      y[i] = (i + 0.5f) / kBlock;
      prior[i] =
          std::exp(-4 * (x[i] - 0.5f) * (x[i] - 0.5f) - 6.5f * (y[i] - 0.5f) * (y[i] - 0.5f));
    }
    constexpr std::size_t kEach = Ballot::kRing / 4;
    constexpr float kRingGap = 0.02f;
    for (std::size_t i = 0; i < Ballot::kRing; ++i) {
      const float along = (i % kEach + 0.5f) / kEach,
                  off = i / kEach % 2 ? 1 + kRingGap : -kRingGap;
      ring_x[i] = i < 2 * kEach ? along : off;
      ring_y[i] = i < 2 * kEach ? off : along;
    }
  }
};

class Describer {
 public:
  Describer(const Lexicon& lexicon, const Image& image)
      : model_(PreparedLexicon::of(lexicon)), image_(image) {}

  Region box(const Box& box, float* shares) const {
    static const Lattice lattice;
    // A pixel is in the box if its centre is. NaN gives 0.
    const auto edge = [](float at, std::size_t size) {
      return at > 0 ? std::min<double>(std::ceil(at - 0.5f), size) : 0;
    };
    const double left = edge(box.x0, image_.width), width = edge(box.x1, image_.width) - left;
    const double top = edge(box.y0, image_.height), height = edge(box.y1, image_.height) - top;
    if (width <= 0 || height <= 0) return count({}, shares);
    Points inside, around;
    for (std::size_t i = 0; i < kBlock; ++i) {
      inside.x[i] = left + lattice.x[i] * width;
      inside.y[i] = top + lattice.y[i] * height;
    }
    inside.count = kBlock;
    for (std::size_t i = 0; i < Ballot::kRing; ++i) {
      const double x = left + lattice.ring_x[i] * width, y = top + lattice.ring_y[i] * height;
      if (x >= 0 && x < image_.width && y >= 0 && y < image_.height) around.add(x, y);
    }
    Planes coordinates, lab, ring;
    read(inside, lab, &coordinates, kBlock);
    read(around, ring, nullptr, Ballot::kRing);
    return count({in_lab() ? &lab : &coordinates, &lab, 1, lattice.prior, &ring}, shares);
  }

  // Samples the set pixels evenly in row order, each at a varying place within its stretch so that
  // they do not line up in columns. A small mask gives all its pixels.
  Region mask(const std::uint8_t* mask, float* shares) const {
    const std::size_t size = image_.width * image_.height,
                      set = region_kernels().count_set(mask, size);
    const std::size_t samples = std::min(set, kMaskBlocks * kBlock);
    std::size_t places[kMaskBlocks * kBlock];
    for (std::size_t k = 0; k < samples; ++k) {
      places[k] = (k * kBlock + k * kGoldenStep % kBlock) * set / (samples * kBlock);
    }
    region_kernels().locate(mask, size, places, samples);
    Planes coordinates[kMaskBlocks], lab[kMaskBlocks];
    std::size_t blocks = 0;
    for (; blocks * kBlock < samples; ++blocks) {
      Points points;
      for (std::size_t k = blocks * kBlock; k < std::min(samples, (blocks + 1) * kBlock); ++k) {
        points.add(places[k] % image_.width, places[k] / image_.width);
      }
      read(points, lab[blocks], &coordinates[blocks], kBlock);
    }
    return count({in_lab() ? lab : coordinates, lab, blocks, nullptr, nullptr}, shares);
  }

 private:
  bool in_lab() const { return model_.space == Space::lab; }

  // Pads with pixels that have no colour, up to `count`.
  void read(const Points& points, Planes& lab, Planes* coordinates, std::size_t count) const {
    Words words;
    read_points(image_, points, words);
    std::fill(words.at + points.count, words.at + count, kNoColor);
    to_coordinates(words, count, Space::lab, lab);
    if (coordinates && !in_lab()) to_coordinates(words, count, model_.space, *coordinates);
  }

  Region count(const Ballot& ballot, float* shares) const {
    const std::size_t terms = model_.terms.size();
    float votes[kMaxTerms], counts[kMaxTerms];
    region_kernels().vote(model_.ellipsoids(), ballot, votes, counts);
    const float samples = std::accumulate(counts, counts + terms, 0.0f);
    for (std::size_t t = 0; shares && t < terms; ++t)
      shares[t] = counts[t] / std::max(samples, 1.0f);
    Region region;
    if (samples == 0) return region;
    const auto leader = [&] { return std::max_element(votes, votes + terms) - votes; };
    region.term = leader();
    region.confidence = votes[region.term] / std::accumulate(votes, votes + terms, 0.0f);
    votes[region.term] = -1;
    if (terms > 1) region.runner_up = leader();
    return region;
  }

  const PreparedLexicon& model_;
  const Image& image_;
};

template <class One>
void describe_each(const Lexicon& lexicon, const Image& image, std::size_t count, double each_ns,
                   Region* regions, float* shares, int threads, const One& one) {
  if (count == 0) return;
  const Describer describer(lexicon, image);
  parallel_for(count, each_ns, threads, [&](std::size_t begin, std::size_t end, int) {
    for (std::size_t i = begin; i < end; ++i) {
      regions[i] = one(describer, i, shares ? shares + i * lexicon.size() : nullptr);
    }
  });
}

}  // namespace

void describe(const Lexicon& lexicon, const Image& image, std::span<const Box> boxes,
              Region* regions, float* shares, int threads) {
  describe_each(lexicon, image, boxes.size(), 3 * kBlock * PreparedLexicon::of(lexicon).direct_ns(),
                regions, shares, threads,
                [&](const Describer& describer, std::size_t i, float* to) {
                  return describer.box(boxes[i], to);
                });
}

void describe(const Lexicon& lexicon, const Image& image,
              std::span<const std::uint8_t* const> masks, Region* regions, float* shares,
              int threads) {
  describe_each(lexicon, image, masks.size(), 50e3 + 0.03 * image.width * image.height, regions,
                shares, threads, [&](const Describer& describer, std::size_t i, float* to) {
                  return describer.mask(masks[i], to);
                });
}

}  // namespace huelex
