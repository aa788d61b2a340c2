// A small harness. Each check runs once for each instruction set.
#pragma once

#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "huelex/archive.hpp"

namespace checks {

using namespace huelex;
using Bytes = std::vector<std::uint8_t>;

// What answers.py wrote. It is read again for each instruction set.
struct Answers : Archive {
  Archive detector;
  std::size_t width, height;  // of every picture in it

  const Numbers& numbers(const std::string& name) const { return get<Numbers>(name); }
  Bytes bytes(const std::string& name) const {
    return {numbers(name).begin(), numbers(name).end()};
  }
  const Lexicon& lexicon() const { return get<Lexicon>("lexicon"); }
  Image rgb(const Bytes& pixels) const { return Image::packed(pixels.data(), width, height); }
  Image nv12(const Bytes& planes) const {
    return Image::nv12(planes.data(), planes.data() + width * height, width, height, {});
  }
};

struct Registration {
  Registration(const char* name, void (*check)(const Answers&));
};

#define CHECK(name)                                    \
  static void name(const Answers&);                    \
  static const Registration name##_entry(#name, name); \
  static void name([[maybe_unused]] const Answers& answers)

#define EXPECT(condition) \
  ((condition) ? void()   \
               : throw std::logic_error("line " + std::to_string(__LINE__) + ": " #condition))

// At most the part `strays` of the values may differ by more than `tolerance`.
template <class Values>
void expect_near(const Values& values, const Archive::Numbers& wanted, double tolerance,
                 double strays = 0) {
  EXPECT(values.size() == wanted.size() && !wanted.empty());
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (std::abs(values[i] - wanted[i]) <= tolerance || ++wrong <= strays * wanted.size()) continue;
    throw std::logic_error("value " + std::to_string(i) + " is " + std::to_string(values[i]) +
                           ", not " + std::to_string(wanted[i]));
  }
}

template <class Call>
bool refuses(const Call& call) {
  try {
    call();
  } catch (const std::invalid_argument&) {
    return true;
  }
  return false;
}

}  // namespace checks
