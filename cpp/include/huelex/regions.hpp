// The colour of an object. The network is part of the library, and works on 8-bit sRGB.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "huelex/lexicon.hpp"
#include "huelex/light.hpp"

namespace huelex {

// Terms are kUnlabeled where there is none, as in an empty region.
struct Region {
  struct Part {
    std::uint8_t term = kUnlabeled;
    float share = 0;  // of the object's own surface
  };

  std::uint8_t term = kUnlabeled, runner_up = kUnlabeled;
  float confidence = 0;                 // the probability that the term is right
  std::array<std::uint8_t, 3> color{};  // the object's own, in sRGB; `term` is its name
  std::array<Part, 3> palette{};        // largest first, which is `term`
};

// The working memory for describing objects. One thread at a time may call it.
class Describer {
 public:
  Describer();
  Describer(Describer&&) noexcept;
  Describer& operator=(Describer&&) noexcept;
  ~Describer();

  // After this, calls with no more threads allocate nothing. Shares are counted through the
  // lexicon's tables, which Lexicon::reserve_tables maps beforehand.
  void reserve(int threads = 0);

  // One region for each box, clipped to the picture. Unless null, `shares` receives lexicon.size()
  // floats a region: the share of each term among evenly spread samples of it. A region depends
  // neither on the others nor on the number of threads.
  void describe(const Lexicon& lexicon, const Image& image, std::span<const Box> boxes,
                Region* regions, float* shares = nullptr, int threads = 0, const Light& light = {});

  // The same for masks, each a byte a pixel, row after row, that is zero outside the object.
  void describe(const Lexicon& lexicon, const Image& image,
                std::span<const std::uint8_t* const> masks, Region* regions,
                float* shares = nullptr, int threads = 0, const Light& light = {});

 private:
  struct Workers;
  std::unique_ptr<Workers> workers_;
};

// These use a Describer that the calling thread keeps, so only its first call allocates.
void describe(const Lexicon& lexicon, const Image& image, std::span<const Box> boxes,
              Region* regions, float* shares = nullptr, int threads = 0, const Light& light = {});
void describe(const Lexicon& lexicon, const Image& image,
              std::span<const std::uint8_t* const> masks, Region* regions, float* shares = nullptr,
              int threads = 0, const Light& light = {});

// The box around all that stands out from a plain or transparent backdrop. Without such a
// backdrop, the whole picture.
Box find_subject(const Image& image);

// The colour of one object over all its frames, in which large and clear sightings count most.
class ColorVote {
 public:
  // `box` is where the object was seen.
  void add(const Region& seen, const Box& box) noexcept;

  // The confidence is the weighted mean probability of the term. The colour and the palette are
  // those of its best sighting since it took the lead.
  const Region& result() const noexcept { return result_; }

 private:
  std::array<float, kMaxTerms> votes_{};
  float total_ = 0, max_weight_ = 0, best_weight_ = 0;
  Region result_;
};

}  // namespace huelex
