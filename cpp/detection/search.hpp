// The dense search: one network over every window of a pyramid.
#pragma once

#include <cstdint>
#include <vector>

#include "detection/boxes.hpp"
#include "detection/dense.hpp"
#include "detection/pyramid.hpp"

namespace huelex::detection {

class Search {
 public:
  // Throws std::invalid_argument for a network that DenseRows cannot run.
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
    DenseRows rows;
    std::vector<Candidate> best;  // a heap, with the worst on top
  };

  void scan(const Tile& tile, Box bounds, float min_logit, std::size_t keep, Worker& worker);

  Network network_;
  std::vector<Tile> tiles_;
  std::vector<Worker> workers_;
  std::vector<Candidate> found_;
};

}  // namespace huelex::detection
