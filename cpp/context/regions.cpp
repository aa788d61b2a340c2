// The colour of an object, by attention pooling and a learned colour constancy.
// describe.md is the model card, and recipes/describe/ trains this same computation.
//
// 1. Sample the box and a margin on a grid of 32 x 32.
// 2. The surface network gives each cell of 4 x 4 samples the coefficients of two functions of
//    colour, as in a bilateral grid (Gharbi et al., 2017): where to look, and what is the object's
//    own surface. So each sample gets its own weights, from a map of only 8 x 8.
// 3. Mean shift finds the colour about which the attention gathers.
// 4. The correction network sees that colour, the features under it and the scene's light. It
//    gives a gain, a saturation and a tint, which fade out as the samples become flat, and says
//    how sure it is.
// 5. The lexicon names the result. Mean shift on the rest of the surface finds the palette.
// 6. While no term leads clearly, the probabilities of a tighter and then a looser box are added.
//    The answer is the first of these looks that gave the likeliest term.
#include "huelex/regions.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "color/reader.hpp"
#include "context/embedded.hpp"
#include "context/region_sampling.hpp"
#include "huelex/archive.hpp"
#include "naming/labeler.hpp"

namespace huelex {
namespace {

constexpr std::size_t kFeatures = 32, kSummary = 64, kMeasures = 16;
constexpr float kFlatSpread = 0.012f;   // half of the correction applies at this spread
constexpr float kMinShare = 0.15f;      // of a second or third colour in the palette
constexpr float kClearLead = 1.25f;     // by which a part of the palette displaces the main colour
constexpr float kDecisiveLead = 0.35f;  // of one term's summed probability over the next
constexpr float kTighter = 0.85f;
constexpr double kBoxNs = 40e3;

const Archive& model_file() {
  // Never destroyed, since a daemon thread may still be here when the process exits.
  static const Archive& archive = *new Archive(Archive::from_bytes(embedded::describe()));
  return archive;
}

struct RegionCorrection {
  float gain, saturation, tint_u, tint_v;
  float sharpness;  // multiplies the lexicon's scores
  float doubt;      // the chance that the colour says nothing of the term
  float mixed;      // the logit of the surface having several colours

  Opponent operator()(Opponent c) const {
    return {gain * c.y, gain * saturation * (c.u + tint_u), gain * saturation * (c.v + tint_v)};
  }
};

// As RegionSamples::compressed.
std::array<float, 4> compress(Opponent c) {
  const float chroma = std::sqrt(c.u * c.u + c.v * c.v), scale = 2 / (chroma + kChromaKnee);
  return {2 * c.y - 1, c.u * scale, c.v * scale, chroma * scale};
}

std::uint32_t to_word(Opponent c) {
  const float r = c.y + c.v, b = c.y + c.u, g = (c.y - kLumaRed * r - kLumaBlue * b) / kLumaGreen;
  const auto level = [](float x) -> std::uint32_t {
    return 255 * std::clamp(x, 0.0f, 1.0f) + 0.5f;
  };
  return level(r) | level(g) << 8 | level(b) << 16;
}

// The part of a box that lies in the picture, scaled about its centre. NaN gives 0.
Box scaled(const Box& box, float scale, const Image& image) {
  const auto clip = [](float at, float size) { return at > 0 ? std::min(at, size) : 0; };
  const float x0 = clip(box.x0, image.width), x1 = clip(box.x1, image.width);
  const float y0 = clip(box.y0, image.height), y1 = clip(box.y1, image.height);
  const float across = (scale - 1) / 2 * (x1 - x0), down = (scale - 1) / 2 * (y1 - y0);
  return {x0 - across, y0 - down, x1 + across, y1 + down};
}

// The pixel of a network's map that covers a cell of the box.
const float* at_cell(const Maps& maps, std::size_t cell) {
  const RegionGrid::Place place = kRegionGrid.places[cell * RegionGrid::kCellSamples];
  return maps.at(place.row / RegionGrid::kCellSide, place.column / RegionGrid::kCellSide);
}

// Where the share of each term goes, if it is wanted.
struct Shares {
  const Labeler& labeler;
  std::span<float> at;

  void count(const Words* words, std::size_t count) const {
    if (at.empty()) return;
    std::uint8_t labels[std::max(RegionGrid::kBoxSamples, MaskSamples::kMaxCount)];
    for (std::size_t first = 0; first < count; first += kBlock) {
      labeler.label(words[first / kBlock], std::min(kBlock, count - first), labels + first);
    }
    std::uint64_t counts[kMaxTerms];
    std::fill_n(counts, at.size(), 0);
    label_kernels().count(labels, nullptr, count, at.size(), counts);
    const float labelled = std::max<std::uint64_t>(std::reduce(counts, counts + at.size()), 1);
    for (std::size_t t = 0; t < at.size(); ++t) at[t] = counts[t] / labelled;
  }
};

// Sets the confidence and the runner-up from the scores of the first of `colors`, and adds each
// term's probability to `evidence`.
void weigh_terms(const PreparedLexicon& lexicon, const Words& colors,
                 const RegionCorrection& correction, Region& region, float* evidence) {
  const std::size_t terms = lexicon.terms.size();
  Planes planes;
  float scores[kMaxTerms], odds[kMaxTerms];
  to_coordinates(colors, 1, lexicon.space, planes);
  score_kernels().score(lexicon.ellipsoids(), planes, 1, false, scores);
  float total = 0;
  for (std::size_t t = 0; t < terms; ++t) {
    odds[t] = std::exp(correction.sharpness * std::min(scores[t] - scores[region.term], 0.0f));
    total += odds[t];
    const bool second = region.runner_up == kUnlabeled || scores[t] > scores[region.runner_up];
    if (t != region.term && second) region.runner_up = t;
  }
  const auto probability = [&](std::size_t t) {
    return std::lerp(odds[t] / total, 1.0f / terms, correction.doubt);
  };
  region.confidence = probability(region.term);
  for (std::size_t t = 0; t < terms; ++t) evidence[t] += probability(t);
}

// Of the largest value over the next, or over 0 if there is only one.
float lead(const float* values, std::size_t count) {
  float first = 0, second = 0;
  for (const float value : std::span(values, count)) {
    second = std::max(second, std::min(first, value));
    first = std::max(first, value);
  }
  return first - second;
}

// Joins parts of one name, and drops the small ones. The main colour stays first.
std::array<Region::Part, 3> make_palette(const std::uint8_t* terms, float* shares,
                                         std::size_t count) {
  for (std::size_t k = 1; k < count; ++k) {
    const std::size_t first = std::find(terms, terms + k, terms[k]) - terms;
    if (first < k) shares[first] += std::exchange(shares[k], 0);
  }
  std::array<Region::Part, 3> palette{{{terms[0], std::min(shares[0], 1.0f)}}};
  for (std::size_t k = 1; k < count; ++k) {
    // What the attention passed over is not trusted to be the larger part.
    const float share = std::min(shares[k], shares[0]);
    if (share >= kMinShare) palette[k] = {terms[k], share};
  }
  if (palette[2].share > palette[1].share) std::swap(palette[1], palette[2]);
  return palette;
}

// The working memory of one thread.
class Worker {
 public:
  Worker()
      : surface_net_(model_file().get<Network>("surface")),
        correction_net_(model_file().get<Network>("correction")) {
    const Extent crop{RegionGrid::kSide / 2, RegionGrid::kSide / 2}, point{1, 1};
    surface_net_.reserve({&crop, 1});
    correction_net_.reserve({&point, 1});
  }

  Region describe(const PreparedLexicon& lexicon, const Image& image, const PreparedLight& light,
                  const SceneLight& scene, const Box& box, const Shares& shares) {
    const bool found = sample_box(image, light, box, samples_);
    shares.count(samples_.words, found ? RegionGrid::kBoxSamples : 0);
    const std::size_t terms = lexicon.terms.size();
    std::fill_n(evidence_, terms, 0);
    Region looks[3]{found ? describe_samples(lexicon, scene) : Region{}};
    if (looks[0].term == kUnlabeled) return looks[0];

    std::size_t count = 1;
    for (const float scale : {kTighter, 1 / kTighter}) {
      // What surrounds a box must not rename a flat colour, on which the first two looks agree.
      const bool agreed = count > 1 && looks[1].term == looks[0].term;
      if (agreed || lead(evidence_, terms) >= kDecisiveLead) break;
      if (!sample_box(image, light, scaled(box, scale, image), samples_)) continue;
      looks[count] = describe_samples(lexicon, scene);
      count += looks[count].term != kUnlabeled;
    }
    const auto evidence = [&](const Region& look) { return evidence_[look.term]; };
    Region chosen = *std::ranges::max_element(looks, looks + count, {}, evidence);
    chosen.confidence = evidence(chosen) / count;
    return chosen;
  }

  Region describe(const PreparedLexicon& lexicon, const Image& image, const PreparedLight& light,
                  const SceneLight& scene, const std::uint8_t* mask, const Shares& shares) {
    const bool found = sample_mask(image, light, mask, samples_, spread_);
    shares.count(spread_.words, spread_.count);
    return found ? describe_samples(lexicon, scene) : Region{};
  }

 private:
  Region describe_samples(const PreparedLexicon& lexicon, const SceneLight& scene) {
    const RegionKernels& kernels = region_kernels();
    kernels.encode(samples_, crop_);
    if (std::none_of(samples_.inside, samples_.inside + RegionGrid::kBoxSamples, std::identity{})) {
      return {};
    }
    const Feed feed = Values{crop_, RegionGrid::kSide / 2, RegionGrid::kSide / 2, 16};
    const std::span<const Maps> maps = surface_net_.run({&feed, 1});
    const float* coefficients[RegionGrid::kBoxCells];
    for (std::size_t i = 0; i < RegionGrid::kBoxCells; ++i) coefficients[i] = at_cell(maps[0], i);
    kernels.weigh(samples_, coefficients, attention_, surface_);
    const Mode mode = kernels.find_mode(samples_, attention_, near_);
    RegionCorrection correction = correct(mode, maps[1], maps[2], scene);

    // Beside a crisp colour, another cannot be mere shading, so less evidence is needed.
    const bool crisp = correction.mixed > -2 && is_crisp(mode.color);
    Opponent seen[3]{mode.color};
    float shares[3]{1};
    const std::size_t count = crisp || correction.mixed > 0 ? find_parts(seen, shares) : 1;
    const std::size_t largest = std::max_element(shares, shares + count) - shares;
    if (crisp && shares[largest] > kClearLead * shares[0]) {
      std::swap(seen[0], seen[largest]);
      std::swap(shares[0], shares[largest]);
      correction = {1, 1, 0, 0, correction.sharpness, std::max(correction.doubt, shares[largest]),
                    0};
    }
    Words colors{};
    colors.at[0] = to_word(correction(seen[0]));
    // The correction suits the main colour. Of it, the others take only what makes up for dim
    // light.
    const RegionCorrection lift{std::sqrt(std::max(correction.gain, 1.0f)), 1, 0, 0, 0, 0, 0};
    for (std::size_t k = 1; k < count; ++k) colors.at[k] = to_word(lift(seen[k]));
    std::uint8_t terms[kBlock];
    lexicon.label_words(colors, count, terms);

    Region region;
    region.term = terms[0];
    for (int c = 0; c < 3; ++c) region.color[c] = colors.at[0] >> 8 * c;
    region.palette = make_palette(terms, shares, count);
    weigh_terms(lexicon, colors, correction, region, evidence_);
    return region;
  }

  RegionCorrection correct(const Mode& mode, const Maps& features, const Maps& summary,
                           const SceneLight& scene) {
    float input[kFeatures + kSummary + kMeasures]{};
    for (std::size_t cell = 0; cell < RegionGrid::kBoxCells; ++cell) {
      const float* const weights = near_.at + cell * RegionGrid::kCellSamples;
      const float weight = std::reduce(weights, weights + RegionGrid::kCellSamples);
      const float* const values = at_cell(features, cell);
      for (std::size_t c = 0; c < kFeatures; ++c) input[c] += weight * values[c];
    }
    float* next = std::copy_n(summary.data, kSummary, input + kFeatures);
    for (const float value : compress(mode.color)) *next++ = 2 * value;
    const auto mean = compress(scene.mean), bright = compress(scene.bright);
    for (int c = 0; c < 4; ++c) *next++ = mean[c], *next++ = bright[c];
    *next++ = 8 * std::sqrt(mode.variance);
    *next++ = 4 * mode.agreement - 3;
    for (const float luma : {scene.mean.y, scene.bright.y}) {
      *next++ = std::log((mode.color.y + 0.05f) / (luma + 0.05f));
    }

    const Feed feed = Values{input, 1, 1, std::size(input)};
    const float* const out = correction_net_.run({&feed, 1})[0].data;
    const float strength = mode.variance / (mode.variance + kFlatSpread * kFlatSpread);
    return {.gain = std::exp(0.5f * strength * out[0]),
            .saturation = std::exp(0.5f * strength * out[1]),
            .tint_u = 0.05f * strength * out[2],
            .tint_v = 0.05f * strength * out[3],
            .sharpness = 2 * std::exp(out[4]),
            .doubt = 1 / (1 + std::exp(3 - out[5])),
            .mixed = out[6]};
  }

  // Whether nearly all of a mode's weight lies at the very colour, as in print and drawings.
  bool is_crisp(Opponent color) const {
    constexpr float kRadius = 0.05f, kMinWeight = 0.9f;
    float weight = 0;
    for (std::size_t i = 0; i < RegionGrid::kBoxSamples; ++i) {
      const float y = samples_.y[i] - color.y, u = samples_.u[i] - color.u,
                  v = samples_.v[i] - color.v;
      weight += near_.at[i] * (y * y + u * u + v * v < kRadius * kRadius);
    }
    return weight > kMinWeight;
  }

  // Adds up to two colours of the surface to the first, and returns how many there are.
  std::size_t find_parts(Opponent colors[3], float shares[3]) {
    const RegionKernels& kernels = region_kernels();
    SampleWeights rest = surface_;
    const float least = kMinShare * std::reduce(std::begin(rest.at), std::end(rest.at));
    std::size_t count = 1;
    while (count < 3 && kernels.remove(samples_, colors[count - 1], rest) >= least) {
      colors[count++] = kernels.find_mode(samples_, rest, near_).color;
    }
    if (count > 1) kernels.share_out(samples_, surface_, colors, count, shares);
    return count;
  }

  Runner surface_net_, correction_net_;
  RegionSamples samples_;
  MaskSamples spread_;
  SampleWeights attention_, surface_, near_;
  float evidence_[kMaxTerms]{};  // each term's probability, summed over the looks at one box
  alignas(64) float crop_[4 * RegionGrid::kSamples];
};

// Lends the calling thread's Describer. A call from within that one, as a signal handler in Python
// can make, gets another.
thread_local std::optional<Describer> kept;

template <class Use>
void with_describer(const Use& use) {
  Describer describer = kept ? std::move(*kept) : Describer();
  kept.reset();
  use(describer);
  kept = std::move(describer);
}

}  // namespace

struct Describer::Workers {
  std::vector<std::unique_ptr<Worker>> each;

  void reserve(std::size_t count) {
    while (each.size() < count) each.push_back(std::make_unique<Worker>());
  }

  template <class Place>
  void describe(const Lexicon& lexicon, const Image& image, std::span<const Place> places,
                double each_ns, Region* regions, float* shares, int threads, const Light& known) {
    if (places.empty()) return;
    const PreparedLight light(known);
    const std::size_t team = std::min<std::size_t>(max_workers(threads), places.size());
    reserve(team);
    const SceneLight scene = measure_scene(image, light);
    const PreparedLexicon& prepared = PreparedLexicon::of(lexicon);
    const std::size_t terms = shares ? lexicon.size() : 0;
    const Labeler labeler(prepared, Image{}, shares ? places.size() * RegionGrid::kBoxSamples : 0);
    parallel_for(places.size(), each_ns, team, [&](std::size_t begin, std::size_t end, int worker) {
      for (std::size_t i = begin; i < end; ++i) {
        const Shares own{labeler, {shares + i * terms, terms}};
        regions[i] = each[worker]->describe(prepared, image, light, scene, places[i], own);
      }
    });
  }
};

Describer::Describer() : workers_(std::make_unique<Workers>()) {}
Describer::Describer(Describer&&) noexcept = default;
Describer& Describer::operator=(Describer&&) noexcept = default;
Describer::~Describer() = default;

void Describer::reserve(int threads) { workers_->reserve(max_workers(threads)); }

void Describer::describe(const Lexicon& lexicon, const Image& image, std::span<const Box> boxes,
                         Region* regions, float* shares, int threads, const Light& light) {
  workers_->describe(lexicon, image, boxes, kBoxNs, regions, shares, threads, light);
}

void Describer::describe(const Lexicon& lexicon, const Image& image,
                         std::span<const std::uint8_t* const> masks, Region* regions, float* shares,
                         int threads, const Light& light) {
  const double each_ns = 2 * kBoxNs + 0.03 * image.width * image.height;
  workers_->describe(lexicon, image, masks, each_ns, regions, shares, threads, light);
}

void describe(const Lexicon& lexicon, const Image& image, std::span<const Box> boxes,
              Region* regions, float* shares, int threads, const Light& light) {
  with_describer([&](Describer& describer) {
    describer.describe(lexicon, image, boxes, regions, shares, threads, light);
  });
}

void describe(const Lexicon& lexicon, const Image& image,
              std::span<const std::uint8_t* const> masks, Region* regions, float* shares,
              int threads, const Light& light) {
  with_describer([&](Describer& describer) {
    describer.describe(lexicon, image, masks, regions, shares, threads, light);
  });
}

}  // namespace huelex
