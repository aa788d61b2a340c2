// The working memory of a plan, and the loop that runs its steps.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "huelex/resize.hpp"
#include "nn/plan.hpp"
#include "runtime/buffer.hpp"

namespace huelex::nn {

// The methods are those of Runner. `plan` must outlive it.
class Executor {
 public:
  explicit Executor(const Plan& plan);

  // Lays out the tensors for inputs of these sizes. Returns the step for which they are too small,
  // or null. With `bands`, no memory is shared and every step works by rows.
  const Step* arrange(std::span<const Extent> inputs, int threads, bool bands = false);
  std::span<const Maps> run(std::span<const Feed> feeds, int threads);

  void reserve_score(std::size_t width, std::size_t height);
  Maps score(const Image& image, Box box, int threads = 1);
  Maps scan(const Image& image, int threads);

  void reserve_bands(std::size_t width);
  void start_bands(const Image& image, std::ptrdiff_t x, std::ptrdiff_t y, Extent extent);
  Maps next_band();

  std::size_t memory() const noexcept { return arena_.size_bytes(); }

 private:
  void allocate();
  std::span<const Maps> forward(std::span<const Feed> feeds);
  void forward_step(std::size_t step);
  void require_one_image() const;
  Extent declared_extent() const;
  Maps no_maps() const noexcept;
  std::size_t band_input_rows(std::size_t output_rows) const;
  void forward_band(std::size_t step, std::size_t advance, std::size_t rows);

  const Plan& plan_;
  std::vector<Extent> extents_;
  std::vector<Call> calls_;
  std::vector<Work> work_;
  std::vector<char> clear_each_run_;
  std::vector<std::size_t> slot_starts_;
  std::vector<Maps> outputs_;
  Buffer arena_;
  std::uint8_t* scratch_ = nullptr;
  std::size_t scratch_bytes_ = 0;  // for each worker
  int workers_ = 0;                // as asked for; 0 until it is arranged
  int team_ = 1;                   // those that the work is worth
  bool bands_ = false;

  Resizer resizer_;
  std::vector<std::uint8_t> crop_;

  Feed band_feed_;
  std::size_t band_rows_left_ = 0;
  bool first_band_ = false;
};

// The sizes of one item's feeds. Throws if they are not what the inputs read.
std::array<Extent, kMaxInputs> check_feeds(const Plan& plan, std::span<const Feed> feeds);

}  // namespace huelex::nn
