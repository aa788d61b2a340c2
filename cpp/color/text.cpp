// Colours as people type them.
#include "runtime/text.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <stdexcept>

#include "huelex/color.hpp"

namespace huelex {
namespace {

constexpr std::string_view kSpace = " \t\n\v\f\r", kSeparators = " \t\n\v\f\r,;";
constexpr std::string_view kDigits = "0123456789";
using Triple = std::array<unsigned, 3>;

// Removes up to `limit` leading characters that are in `set`, and returns them.
std::string_view take(std::string_view& text, std::string_view set, std::size_t limit = -1) {
  const std::string_view taken = text.substr(0, std::min(text.find_first_not_of(set), limit));
  text.remove_prefix(taken.size());
  return taken;
}

bool take_prefix(std::string_view& text, std::string_view lower_case) {
  const auto same = [](char a, char b) { return a == b || (a >= 'a' && a - b == 'a' - 'A'); };
  const bool found = text.size() >= lower_case.size() &&
                     std::equal(lower_case.begin(), lower_case.end(), text.begin(), same);
  if (found) text.remove_prefix(lower_case.size());
  return found;
}

unsigned to_number(std::string_view digits, int base) {
  unsigned value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  return value;
}

std::optional<Triple> read_hex(std::string_view text) {
  const bool marked = take_prefix(text, "#") || take_prefix(text, "0x");
  std::size_t count = 0;
  const auto is_hex = [](char c) {
    return (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'f');
  };
  while (count < text.size() && is_hex(text[count])) ++count;
  const std::string_view digits = text.substr(0, count);
  if (text.find_first_not_of(kSpace, count) != text.npos) return {};
  const unsigned n = to_number(digits, 16);
  if (count == 6) return Triple{n >> 16, n >> 8 & 255, n & 255};
  // A bare "200" is more likely part of a triple than the colour #220000.
  if (count != 3 || (!marked && digits.find_first_not_of(kDigits) == digits.npos)) return {};
  return Triple{17 * (n >> 8), 17 * (n >> 4 & 15), 17 * (n & 15)};
}

std::optional<Triple> read_decimals(std::string_view text) {
  take_prefix(text, "rgb"), take(text, kSpace), take(text, "([", 1), take(text, kSpace);
  Triple rgb;
  for (std::size_t i = 0; i < 3; ++i) {
    if (i && take(text, kSeparators).empty()) return {};
    const std::string_view digits = take(text, kDigits, 9);
    if (digits.empty()) return {};
    rgb[i] = to_number(digits, 10);
  }
  take(text, kSpace), take(text, ")]", 1), take(text, kSpace);
  return text.empty() ? std::optional(rgb) : std::nullopt;
}

}  // namespace

std::array<std::uint8_t, 3> parse_color(std::string_view text) {
  const auto refusal = [text](const char* advice) {
    return std::invalid_argument(excerpt(text, 60).insert(0, 1, '\'') + "' is not a colour" +
                                 advice);
  };
  take(text, kSpace);
  auto rgb = read_hex(text);
  if (!rgb) rgb = read_decimals(text);
  if (!rgb) throw refusal("; write it as #c81e28, c81e28, #f00, 200,30,40 or rgb(200, 30, 40)");
  const auto [r, g, b] = *rgb;
  if ((r | g | b) > 255) throw refusal(": each number must be from 0 to 255");
  return {std::uint8_t(r), std::uint8_t(g), std::uint8_t(b)};
}

}  // namespace huelex
