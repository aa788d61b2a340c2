// White balance by a gain for each channel (von Kries adaptation, in linear sRGB).
// A known grey gives the gains that make its mean neutral. Naming under a light corrects each block
// of pixels, and then names it as usual.
#include "context/light.hpp"

#include <cmath>
#include <stdexcept>

#include "color/reader.hpp"
#include "naming/labeler.hpp"

namespace huelex {
namespace {

// Below this level, rounding and noise say more than the light does.
constexpr int kMinGreyLevel = 8;

double to_linear(int level) {
  const double v = level / 255.0;
  return v > 0.04045 ? std::pow((v + 0.055) / 1.055, kCurvePower) : v / 12.92;
}

// Calls body(words, count, index) for the corrected blocks of the image.
template <class Body>
void for_each_corrected(const Image& image, const Light& light, double pixel_ns, int threads,
                        const Body& body) {
  const PreparedLight prepared(light);
  for_each_block(image, 0.6 + pixel_ns, threads,
                 [&](const Image& view, Run run, std::size_t index, int) {
                   Words words;
                   read_words(view, run, words);
                   prepared.apply(words, run.count);
                   body(words, run.count, index);
                 });
}

void score(const Lexicon& lexicon, const Image& image, const Light& light, bool sigmoid, float* out,
           int threads) {
  const PreparedLexicon& prepared = PreparedLexicon::of(lexicon);
  for_each_corrected(image, light, 2 * prepared.direct_ns(), threads,
                     [&](const Words& words, std::size_t count, std::size_t index) {
                       Planes planes;
                       to_coordinates(words, count, prepared.space, planes);
                       score_kernels().score(prepared.ellipsoids(), planes, count, sigmoid,
                                             out + index * lexicon.size());
                     });
}

}  // namespace

PreparedLight::PreparedLight(const Light& light) : changes_(light != Light{}) {
  for (int c = 0; changes_ && c < 3; ++c) {
    const float gain = light.gains[c];
    if (!(gain >= 1 / Light::kMaxGain && gain <= Light::kMaxGain)) {
      throw std::invalid_argument("a light's gains must be from 0.001 to 1000");
    }
    gains_.toe[c] = gain;
    gains_.curve[c] = std::pow(gain, 1 / kCurvePower);
  }
}

Light neutralizing(const std::array<double, 3>& grey) {
  const double luminance = 0.2126 * grey[0] + 0.7152 * grey[1] + 0.0722 * grey[2];
  Light light;
  for (int c = 0; c < 3; ++c) light.gains[c] = static_cast<float>(luminance / grey[c]);
  return light;
}

Light light_from_grey(const Image& image, Box box) {
  const auto clip = [](float v, std::size_t size) {
    return static_cast<std::size_t>(v > 0 ? std::min<double>(std::round(v), size) : 0);
  };
  const std::size_t x0 = clip(box.x0, image.width), x1 = clip(box.x1, image.width);
  std::uint64_t histograms[3][256]{}, count = 0;
  for (std::size_t y = clip(box.y0, image.height); x0 < x1 && y < clip(box.y1, image.height); ++y) {
    for_each_block(Run{x0, y, x1 - x0}, [&](Run run, std::size_t) {
      Words words;
      read_words(image, run, words);
      for (std::size_t i = 0; i < run.count; ++i) {
        if (words.at[i] & kNoColor) continue;
        for (int c = 0; c < 3; ++c) ++histograms[c][words.at[i] >> 8 * c & 255];
        ++count;
      }
    });
  }
  if (count == 0) throw std::invalid_argument("the box holds no opaque pixel of the picture");
  std::array<double, 3> means{};
  for (int c = 0; c < 3; ++c) {
    for (int level = 0; level < 256; ++level) {
      if (histograms[c][level]) means[c] += histograms[c][level] * to_linear(level);
    }
    means[c] /= count;
    if (means[c] < to_linear(kMinGreyLevel)) {
      throw std::invalid_argument(
          "the box is too dark, or too strongly coloured, to be a grey that shows the light");
    }
  }
  return neutralizing(means);
}

void correct(const Image& image, const Light& light, std::uint8_t* rgb, int threads) {
  for_each_corrected(image, light, 0.2, threads,
                     [&](Words& words, std::size_t count, std::size_t index) {
                       for (std::size_t i = 0; i < count; ++i)
                         words.at[i] *= !(words.at[i] & kNoColor);
                       pixel_kernels().write_rgb(words, count, false, rgb + 3 * index);
                     });
}

void label(const Lexicon& lexicon, const Image& image, const Light& light, std::uint8_t* labels,
           int threads) {
  const Labeler labeler(PreparedLexicon::of(lexicon), Image{}, image.width * image.height);
  for_each_corrected(image, light, labeler.pixel_ns(), threads,
                     [&](const Words& words, std::size_t count, std::size_t index) {
                       labeler.label(words, count, labels + index);
                     });
}

void scores(const Lexicon& lexicon, const Image& image, const Light& light, float* out,
            int threads) {
  score(lexicon, image, light, false, out, threads);
}

void memberships(const Lexicon& lexicon, const Image& image, const Light& light, float* out,
                 int threads) {
  score(lexicon, image, light, true, out, threads);
}

}  // namespace huelex
