// Finding objects in whole frames, and naming their colours.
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

struct Detection {
  Box box;
  float score;          // from 0 to 1
  std::uint32_t label;  // an index into Detector::labels()
  Region color;
};

// The size of a box is the side of the square that has its area, in pixels.
struct DetectOptions {
  static constexpr float kMinSize = 8;
  static constexpr std::size_t kMaxCandidates = 4096;

  std::optional<Box> region;  // search only here
  // Search for and report only these sizes. By default the search starts at Detector::min_size().
  std::optional<float> min_size, max_size;
  float threshold = 0.5f;        // the minimum score to report
  std::size_t candidates = 128;  // the most boxes to confirm, and so the most detections
};

// A trained model. Immutable, cheap to copy and safe to share between threads.
class Detector {
 public:
  // Both throw std::invalid_argument unless given an intact detector; `load` throws
  // std::system_error if the file cannot be read.
  explicit Detector(const Archive& archive);
  static Detector load(const std::filesystem::path& path) { return Detector(Archive::read(path)); }

  const std::vector<std::string>& labels() const noexcept { return labels_; }
  float min_size() const noexcept { return min_size_; }

  // Each network gives five values for each label: a logit and four box deltas.
  const Network& search() const noexcept { return search_; }
  const Network& confirm() const noexcept { return confirm_; }

 private:
  std::vector<std::string> labels_;
  Network search_, confirm_;
  float min_size_;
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
