// Finding objects in whole frames, naming their colours and reading their states.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "huelex/archive.hpp"
#include "huelex/regions.hpp"

namespace huelex {

namespace detection {
struct Model;
}

inline constexpr std::uint16_t kNoState = 0xffff;

// What an object is, as in "light: green". It converts to and from its index, and compares by that.
struct Label {
  std::uint32_t index;             // into Detector::labels()
  std::uint16_t state = kNoState;  // a light's or a sign's: an index into Detector::states()
  float state_confidence = 0;      // the probability of that state

  constexpr Label(std::uint32_t index = 0) noexcept : index(index) {}
  constexpr operator std::uint32_t() const noexcept { return index; }
};

struct Detection {
  Box box;
  float score;  // from 0 to 1
  Label label;
  Region color;
};

// The size of a box is the side of the square that has its area, in pixels.
struct DetectOptions {
  static constexpr float kMinSize = 8;
  static constexpr std::size_t kMaxCandidates = 4096;

  std::optional<Box> region;                // search only here
  std::optional<float> min_size, max_size;  // search for and report only these sizes
  std::optional<float> threshold;  // the minimum score to report; by default Detector::threshold()
  std::size_t candidates = 128;    // the most boxes to keep, and so the most detections
  std::vector<std::uint32_t> labels = {};  // report only these; empty for all
  float describe_threshold = 0;            // a box that scores less gets no colour and no state
};

// A trained model. Immutable, cheap to copy and safe to share between threads.
class Detector {
 public:
  // Both throw std::invalid_argument unless given an intact detector; `load` throws
  // std::system_error if the file cannot be read.
  explicit Detector(const Archive& archive);
  static Detector load(const std::filesystem::path& path) { return Detector(Archive::read(path)); }

  const std::vector<std::string>& labels() const noexcept;
  // Those of all its classifiers. Empty if it has none.
  const std::vector<std::string>& states() const noexcept;
  // The size of the smallest objects that it finds: in the frame's pixels for a cascade, and in
  // those of the resized frame for a single-shot network.
  float min_size() const noexcept;
  float threshold() const noexcept;

 private:
  friend struct detection::Model;
  std::shared_ptr<const detection::Model> model_;
};

// The working memory for one stream of frames. One thread at a time may call it.
class Scanner {
 public:
  explicit Scanner(Detector detector);
  Scanner(Scanner&&) noexcept;
  Scanner& operator=(Scanner&&) noexcept;
  ~Scanner();

  // After this, `detect` allocates nothing for frames of this size with these arguments.
  void reserve(std::size_t width, std::size_t height, const DetectOptions& options = {},
               int threads = 0);

  // Fills the start of `out`, best first, and returns that part. The result does not depend on
  // the number of threads. Throws std::invalid_argument for unusable options.
  std::span<Detection> detect(const Image& frame, const Lexicon& lexicon, std::span<Detection> out,
                              const DetectOptions& options = {}, int threads = 0);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace huelex
