// Anchor-free single-shot detection, as in FCOS (Tian et al., 2019) and YOLOX (Ge et al., 2021), on
// a short image pyramid whose levels each keep to a range of sizes, as in SNIP (Singh and Davis,
// 2018).
// 1. The frame is resized to the model's working area, and keeps its shape.
// 2. The network gives each cell of each of its maps a logit for each label, and one box: the
//    offset of its centre from the cell's, and the logarithms of its sides, all in strides.
// 3. It runs again on that picture shrunk, for objects that are larger than it can see whole.
// 4. NMS leaves one box for each object, and box voting places it.
// 5. A box that still lies partly in a better one loses some of its score.
#include "detection/single_shot.hpp"

#include "detection/nms.hpp"

namespace huelex::detection {
namespace {

constexpr std::size_t kCellsPerCandidate = 16;  // how many enter NMS
// A box votes if it has this share of the winner's score, so no box depends on the threshold.
constexpr float kMinVoterShare = 0.5f;
// A frame this near to the working size is not resampled, which would only blur it.
constexpr float kNearScale = 1.08f;
constexpr float kMaxLogSide = 8;

std::size_t side_for(double pixels) {
  return std::lround(pixels / SingleShot::kSideStep) * SingleShot::kSideStep;
}

}  // namespace

double SingleShot::working_scale(double pixels, double area, double max_enlargement) noexcept {
  return std::min(std::sqrt(area / std::max(1.0, pixels)), max_enlargement);
}

float SingleShot::first_scale(const DetectOptions& options) const {
  float scale =
      working_scale(1.0 * area_.width * area_.height, model_->area, model_->max_enlargement);
  if (const auto size = options.min_size) {
    // The smallest wanted object must be large enough to find, and need be no larger than those
    // that a coarse pass is trusted with.
    scale = std::max(std::min(scale, model_->coarse_min_size / *size), model_->min_size / *size);
  }
  return scale < kNearScale && scale * kNearScale > 1 ? 1 : scale;
}

void SingleShot::arrange(Rect area, const DetectOptions& options, int threads) {
  const Model& model = *model_;
  area_ = area, max_kept_ = options.candidates, used_ = 0;
  voters_.reserve(kCellsPerCandidate * max_kept_);
  found_.reserve(kCellsPerCandidate * max_kept_);

  const float max_size = options.max_size.value_or(INFINITY);
  Rect source = area;
  float scale = first_scale(options), scale_x = 1, scale_y = 1;
  // Rather than resample such a frame, leave out its last few rows and columns.
  if (scale == 1) source.width -= area.width % kSideStep, source.height -= area.height % kSideStep;
  for (;; scale = 1 / model.shrink) {
    const Extent extent{side_for(source.height * scale), side_for(source.width * scale)};
    if (std::min(extent.width, extent.height) < kMinSide) break;
    if (used_ == passes_.size()) passes_.emplace_back(model.network);
    Pass& pass = passes_[used_];
    pass.runner.reserve({&extent, 1}, threads);
    pass.scaler.arrange(source, extent, threads);
    pass.scale_x = scale_x *= 1.0f * source.width / extent.width;
    pass.scale_y = scale_y *= 1.0f * source.height / extent.height;
    pass.min_size = used_ ? model.coarse_min_size : 0, pass.max_size = INFINITY;
    if (used_) passes_[used_ - 1].max_size = model.fine_max_size;
    ++used_;
    source = {0, 0, extent.width, extent.height};
    const bool sees_all = used_ > 1 && std::min(extent.width, extent.height) <= model.fine_max_size;
    if (sees_all || max_size < model.coarse_min_size * model.shrink * scale_x) break;
  }
}

void SingleShot::collect(const Pass& pass, const Maps& maps, float stride, float min_logit) {
  const std::size_t labels = maps.channels - 4, keep = kCellsPerCandidate * max_kept_;
  const float step_x = stride * pass.scale_x, step_y = stride * pass.scale_y;
  const float pixel = std::sqrt(pass.scale_x * pass.scale_y);
  const Box bounds{0, 0, 1.0f * area_.width, 1.0f * area_.height};
  const auto side = [](float logarithm) { return std::exp(std::min(logarithm, kMaxLogSide)); };
  for (std::size_t y = 0; y < maps.height; ++y) {
    if (voters_.size() == keep) min_logit = std::max(min_logit, voters_.front().logit);
    const float* cell = maps.at(y, 0);
    for (std::size_t x = 0; x < maps.width; ++x, cell += maps.pixel_stride) {
      for (std::uint32_t label = 0; label < labels; ++label) {
        if (!(cell[label] >= min_logit)) [[likely]]
          continue;
        const float* const deltas = cell + labels;
        const Box window{x * step_x, y * step_y, (x + 1) * step_x, (y + 1) * step_y};
        const Box box = intersection(
            from_center((x + 0.5f + deltas[0]) * step_x, (y + 0.5f + deltas[1]) * step_y,
                        side(deltas[2]) * step_x, side(deltas[3]) * step_y),
            bounds);
        const float size = std::sqrt(area(box)) / pixel;
        if (width(box) >= 1 && height(box) >= 1 && size >= pass.min_size && size <= pass.max_size) {
          push_top_k(voters_, keep, {window, box, cell[label], label});
        }
      }
    }
  }
}

std::span<const Candidate> SingleShot::run(const Image& frame, float threshold, int threads) {
  const Model& model = *model_;
  voters_.clear();
  Image picture = frame;
  const std::span<Pass> passes(passes_.data(), used_);
  for (Pass& pass : passes) pass.feed = picture = pass.scaler.run(picture, threads);
  for (Pass& pass : passes) {
    const std::span<const Maps> maps = pass.runner.run({&pass.feed, 1}, threads);
    for (std::size_t i = 0; i < maps.size(); ++i) {
      collect(pass, maps[i], model.strides[i], logit_of(kMinVoterShare * threshold));
    }
  }
  // Voters are summed in this order, which the threshold does not change.
  std::sort(voters_.begin(), voters_.end(), ranks_above);
  const auto weak = std::ranges::partition_point(
      voters_, [&](const Candidate& c) { return sigmoid(c.logit) >= threshold; });
  found_.assign(voters_.begin(), weak);
  non_max_suppression(found_, model.nms_iou, 1, max_kept_, model.groups);
  for (Candidate& winner : found_) {
    const float min_logit = logit_of(kMinVoterShare * sigmoid(winner.logit));
    const auto end = std::ranges::partition_point(
        voters_, [&](const Candidate& c) { return c.logit >= min_logit; });
    winner.box = voted_box(winner, {voters_.begin(), end}, model.voting_iou);
  }
  penalize_overlaps(found_, model.overlap_penalty, model.groups);
  return found_;
}

}  // namespace huelex::detection
