#include "image/filter.hpp"

#include <algorithm>
#include <cmath>

namespace huelex {

void FilterTable::reserve(std::size_t inputs, std::size_t outputs) {
  first_.reserve(outputs);
  weights_.reserve(4 * inputs + 2 * outputs);  // for spans of up to four times the input
}

void FilterTable::resize(std::size_t outputs, std::size_t count) {
  count_ = count;
  first_.resize(outputs);
  weights_.resize(outputs * count);
}

void FilterTable::set_areas(std::size_t inputs, double begin, double end, std::size_t outputs) {
  const double step = (end - begin) / outputs, width = std::max(step, 1.0), last = inputs - 1.0;
  const bool aligned = step == std::floor(step) && begin == std::floor(begin);
  resize(outputs, std::min<double>(std::ceil(width) + !aligned, inputs));
  const double inverse = 1 / width, last_first = inputs - count_;
  float* weight = weights_.data();
  for (std::size_t i = 0; i < outputs; ++i) {
    const double low = begin + (i + 0.5) * step - width / 2;
    first_[i] = std::clamp(low, 0.0, last_first);
    double covered = 0;
    for (std::size_t j = 0; j < count_; ++j) {
      const double at = first_[i] + static_cast<int>(j);
      const double share = at == last ? 1 : std::clamp((at + 1 - low) * inverse, 0.0, 1.0);
      *weight++ = share - covered;
      covered = share;
    }
  }
}

void FilterTable::set_gaussian(std::size_t inputs, int size, int stride, double sigma) {
  resize(inputs / stride, std::min<std::size_t>(size, inputs));
  const auto bell = [&](int j) {
    const double distance = (j - (size - 1) / 2.0) / sigma;
    return j >= 0 && j < size ? std::exp(-distance * distance / 2) : 0;
  };
  double total = 0;
  for (int j = 0; j < size; ++j) total += bell(j);
  for (std::size_t i = 0; i < first_.size(); ++i) {
    const int start = static_cast<int>(i) * stride - (size - stride) / 2;
    first_[i] = std::clamp<int>(start, 0, inputs - count_);
    for (std::size_t j = 0; j < count_; ++j) {
      weights_[i * count_ + j] = bell(first_[i] + static_cast<int>(j) - start) / total;
    }
  }
}

std::size_t FilterTable::trim() {
  const std::int32_t start = first_.front();
  for (std::int32_t& first : first_) first -= start;
  return start;
}

}  // namespace huelex
