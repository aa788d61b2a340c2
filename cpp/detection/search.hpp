// The dense search: one network over every window of a pyramid.
#pragma once

#include <cstdint>
#include <vector>

#include "detection/boxes.hpp"
#include "detection/pyramid.hpp"
#include "huelex/network.hpp"

namespace huelex::detection {

// The side of a window, and the step between windows, in the pixels of a level.
inline constexpr std::size_t kWindow = 25, kStep = 4;
// Windows reach this far past the edge of a level, whose border is repeated.
inline constexpr std::size_t kMargin = 4;

class Search {
 public:
  // Throws std::invalid_argument unless the network can score such windows densely.
  explicit Search(const Network& network);

  // After this, `run` allocates nothing with the same arguments.
  void reserve(const Pyramid& pyramid, std::size_t max_candidates, int threads);

  // The best boxes that NMS leaves, in the pixels of the pyramid's base.
  std::vector<Candidate>& run(const Pyramid& pyramid, float min_logit, std::size_t max_candidates,
                              int threads);

 private:
  // A block of windows.
  struct Tile {
    const Image* level;
    std::size_t column, row, columns, rows;
  };
  struct Worker {
    Runner runner;
    std::vector<Candidate> best;  // a heap, with the worst on top
  };

  void add_worker();
  void scan(const Tile& tile, Box bounds, float min_logit, std::size_t keep, Worker& worker);

  Network dense_;
  std::vector<Tile> tiles_;
  std::vector<Worker> workers_;
  std::vector<Candidate> found_;
};

}  // namespace huelex::detection
