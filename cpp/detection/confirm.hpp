// The second stage: a closer look at each candidate.
#pragma once

#include <vector>

#include "detection/boxes.hpp"
#include "detection/pyramid.hpp"
#include "huelex/network.hpp"

namespace huelex::detection {

// The confirming network sees a box and its surroundings, this many times as wide and as high.
inline constexpr float kContext = 1.4f;

class Confirmer {
 public:
  explicit Confirmer(Network network) : network_(std::move(network)) {}

  // After this, `run` allocates nothing for that many candidates in a picture of that size.
  void reserve(std::size_t width, std::size_t height, std::size_t max_candidates, int threads);

  // Rescores and refines the candidates, and leaves one for each object, best first.
  void run(const Pyramid& pyramid, std::vector<Candidate>& candidates, int threads);

 private:
  void refine(const Pyramid& pyramid, std::vector<Candidate>& candidates, int threads);

  Network network_;
  std::vector<Runner> runners_;
  std::vector<Candidate> voters_;
};

}  // namespace huelex::detection
