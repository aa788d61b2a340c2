#include "naming/prepared.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <stdexcept>

#include "color/reader.hpp"
#include "runtime/text.hpp"

namespace huelex {
namespace {

// Within these limits no intermediate value leaves the range of a float.
constexpr double kMin = 1e-6, kMax = 1e6;

void check(const Term& term) {
  check_term_name(term.name);
  const auto within = [&](const char* field, int first, int count, double low) {
    for (int i = first; i < first + count; ++i) {
      const double value = term.parameters[i];
      if (value >= low && value <= kMax) continue;
      char problem[100];
      std::snprintf(problem, sizeof problem, "%s must be from %g to %g, not %g", field, low, kMax,
                    value);
      throw std::invalid_argument("term '" + term.name + "': " + problem);
    }
  };
  within("center", 0, 3, -kMax);
  within("axes", 3, 3, kMin);
  within("angles", 6, 3, -kMax);
  within("steepness", 9, 1, kMin);
}

Ellipsoid prepare(const Term& term) {
  const auto& [c0, c1, c2, s0, s1, s2, rx, ry, rz, steepness] = term.parameters;
  // Rows of R^T = Rx^T Ry^T Rz^T, then divided by the semi-axes.
  double a[3][3]{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  const auto rotate_rows = [&](int i, int j, double cos, double sin) {
    for (int k = 0; k < 3; ++k) {
      const double first = a[i][k], second = a[j][k];
      a[i][k] = cos * first + sin * second;
      a[j][k] = cos * second - sin * first;
    }
  };
  rotate_rows(0, 1, std::cos(rz), std::sin(rz));
  rotate_rows(2, 0, std::cos(ry), std::sin(ry));
  rotate_rows(1, 2, std::cos(rx), std::sin(rx));
  for (int k = 0; k < 3; ++k) a[0][k] /= s0, a[1][k] /= s1, a[2][k] /= s2;
  // Further rotations keep |a v| and make the matrix triangular.
  for (const auto& [i, j] : {std::pair{0, 1}, {0, 2}, {1, 2}}) {
    const double length = std::hypot(a[i][i], a[j][i]);
    if (length > 0) rotate_rows(i, j, a[i][i] / length, a[j][i] / length);
  }
  const double shortest = std::min({s0, s1, s2});
  const auto f = [](double value) { return static_cast<float>(value); };
  return {{f(c0), f(c1), f(c2)},
          f(a[0][0]),
          f(a[0][1]),
          f(a[0][2]),
          f(a[1][1]),
          f(a[1][2]),
          f(a[2][2]),
          f(kTiny * shortest * shortest),
          f(steepness / 4),
          f(steepness / 2)};
}

}  // namespace

void check_term_name(std::string_view name) {
  constexpr std::size_t kMaxLength = 100;
  std::string_view left = name;
  bool printable = !name.empty();
  for (std::size_t i = 0; i < kMaxLength && printable && !left.empty(); ++i) {
    printable = is_printable(pop_code_point(left));
  }
  if (printable && left.empty()) return;
  throw std::invalid_argument("terms: a name has 1 to 100 printable characters, unlike '" +
                              excerpt(name, kMaxLength) + "'");
}

PreparedLexicon::PreparedLexicon(std::vector<Term> all_terms, Space space)
    : terms(std::move(all_terms)), space(space) {
  if (terms.empty() || terms.size() > kMaxTerms) {
    throw std::invalid_argument("a lexicon has 1 to 255 terms, not " +
                                std::to_string(terms.size()));
  }
  if (space > Space::oklab) throw std::invalid_argument("unknown colour space");
  for (const Term& term : terms) {
    check(term);
    ellipsoids_.push_back(prepare(term));
  }
}

void PreparedLexicon::label_words(const Words& words, std::size_t count,
                                  std::uint8_t* labels) const {
  Planes planes;
  to_coordinates(words, count, space, planes);
  score_kernels().label(ellipsoids(), planes, count, labels);
}

}  // namespace huelex
