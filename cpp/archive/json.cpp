// A recursive-descent JSON scanner (RFC 8259). One pass checks the text and builds nothing; a
// value is decoded when it is asked for.
#include "archive/json.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>

#include "runtime/text.hpp"

namespace huelex::archive {
namespace {

constexpr int kMaxDepth = 1000;

bool is_surrogate_pair(char32_t high, char32_t low) {
  return high >> 10 == 0x36 && low >> 10 == 0x37;
}
char32_t join_surrogates(char32_t high, char32_t low) {
  return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

class Scanner {
 public:
  explicit Scanner(std::string_view text) : all_(text), left_(text) {}

  // Passes over one value, and returns its text.
  std::string_view value(int depth = 0) {
    skip_space();
    const char* const start = left_.data();
    if (depth > kMaxDepth) fail("the nesting is too deep");
    if (left_.starts_with('{')) {
      members(depth, [](auto, auto) {});
    } else if (left_.starts_with('[')) {
      items(depth, [](auto) {});
    } else if (left_.starts_with('"')) {
      string(nullptr);
    } else if (!take("true") && !take("false") && !take("null") && !take("NaN")) {
      number();
    }
    return {start, left_.data()};
  }

  void members(int depth, const auto& visit) {
    sequence("{", "}", [&] {
      skip_space();
      if (!left_.starts_with('"')) fail("expected a name in double quotes");
      const std::string_view key = value();
      if (!take_token(":")) fail("expected a colon");
      visit(key, value(depth + 1));
    });
  }

  void items(int depth, const auto& visit) {
    sequence("[", "]", [&] { visit(value(depth + 1)); });
  }

  // Appends the string's characters to `decoded`, unless that is null.
  void string(std::string* decoded) {
    take("\"");
    while (!take("\"")) {
      if (left_.empty() || left_[0] == '\n') fail("a string lacks its closing quote");
      const bool escaped = take("\\");
      const char32_t c = escaped ? escape() : pop_code_point(left_);
      if (c == kInvalidUtf8) fail("the text is not UTF-8");
      if (c < 0x20 && !escaped) fail("a string holds a control character");
      if (decoded) append_utf8(*decoded, c);
    }
  }

  void finish() {
    skip_space();
    if (!left_.empty()) fail("more text follows the value");
  }

 private:
  [[noreturn]] void fail(const char* problem) const {
    const std::string_view read = all_.substr(0, all_.size() - left_.size());
    const std::string_view line = read.substr(read.rfind('\n') + 1);
    const auto column = std::ranges::count_if(line, [](char c) { return (c & 0xc0) != 0x80; });
    throw std::invalid_argument(std::string(problem) + ": line " +
                                std::to_string(1 + std::ranges::count(read, '\n')) + " column " +
                                std::to_string(1 + column));
  }

  void skip_space() {
    const auto is_space = [](char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; };
    while (!left_.empty() && is_space(left_[0])) left_.remove_prefix(1);
  }

  bool take(std::string_view word) {
    if (!left_.starts_with(word)) return false;
    left_.remove_prefix(word.size());
    return true;
  }

  bool take_token(std::string_view token) { return skip_space(), take(token); }

  void sequence(std::string_view open, std::string_view close, const auto& element) {
    take(open);
    if (take_token(close)) return;
    do element();
    while (take_token(","));
    if (!take(close)) fail("expected a comma or a closing bracket");
  }

  void digits(const char* problem) {
    const std::size_t before = left_.size();
    while (!left_.empty() && left_[0] >= '0' && left_[0] <= '9') left_.remove_prefix(1);
    if (left_.size() == before) fail(problem);
  }

  void number() {
    take("-");
    if (take("Infinity")) return;
    if (!take("0")) digits("expected a value");
    if (take(".")) digits("expected a digit");
    if (!take("e") && !take("E")) return;
    if (!take("+")) take("-");
    digits("expected a digit");
  }

  char32_t utf16_unit() {
    std::uint16_t unit = 0;
    const char* const begin = left_.data();
    if (left_.size() < 4 || std::from_chars(begin, begin + 4, unit, 16).ptr != begin + 4) {
      fail("\\u needs four hexadecimal digits");
    }
    left_.remove_prefix(4);
    return unit;
  }

  char32_t escape() {
    if (take("u")) {
      const char32_t first = utf16_unit();
      Scanner ahead = *this;
      const char32_t second = ahead.take("\\u") ? ahead.utf16_unit() : 0;
      if (!is_surrogate_pair(first, second)) return first;
      *this = ahead;
      return join_surrogates(first, second);
    }
    constexpr std::string_view kLetters = "\"\\/bfnrt", kMeanings = "\"\\/\b\f\n\r\t";
    const std::size_t which = left_.empty() ? kLetters.npos : kLetters.find(left_[0]);
    if (which == kLetters.npos) fail("a backslash starts no known escape");
    left_.remove_prefix(1);
    return kMeanings[which];
  }

  std::string_view all_, left_;
};

}  // namespace

Json Json::parse(std::string_view text) {
  Scanner scanner(text);
  const Json json(scanner.value());
  scanner.finish();
  return json;
}

Json::Kind Json::kind() const noexcept {
  const char first = text_[0];
  if (first == '{') return Kind::object;
  if (first == '[') return Kind::array;
  if (first == '"') return Kind::string;
  return first == 't' || first == 'f' || first == 'n' ? Kind::literal : Kind::number;
}

std::optional<Json> Json::find(std::string_view key) const {
  std::optional<Json> found;
  if (kind() != Kind::object) return found;
  Scanner(text_).members(0, [&](std::string_view name, std::string_view value) {
    if (Json(name).string() == key) found = Json(value);
  });
  return found;
}

std::vector<Json> Json::items() const {
  std::vector<Json> all;
  Scanner(text_).items(0, [&](std::string_view item) { all.push_back(Json(item)); });
  return all;
}

std::string Json::string() const {
  std::string decoded;
  Scanner(text_).string(&decoded);
  return decoded;
}

double Json::number() const {
  // Not every standard library has from_chars for doubles, and strtod takes its decimal point from
  // the locale. So the point moves into the exponent.
  std::string digits(text_);
  if (const std::size_t point = digits.find('.'); point != digits.npos) {
    const std::size_t end = std::min(digits.find_first_of("eE"), digits.size());
    const long long exponent =
        end < digits.size() ? std::strtoll(&digits[end + 1], nullptr, 10) : 0;
    const long long decimals = end - point - 1, limit = 1LL << 40;
    digits.erase(end).erase(point, 1);
    digits += 'e' + std::to_string(std::clamp(exponent, -limit, limit) - decimals);
  }
  return std::strtod(digits.c_str(), nullptr);
}

std::string quote(std::string_view text) {
  std::string json = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') json += '\\';
    json += c;
  }
  return json + '"';
}

std::string format_number(double value) {
  const bool fixed = value == 0 || (std::abs(value) >= 1e-4 && std::abs(value) < 1e16);
  const auto format = fixed ? std::chars_format::fixed : std::chars_format::scientific;
  char buffer[32];
  std::string json(buffer, std::to_chars(buffer, std::end(buffer), value, format).ptr);
  return fixed && json.find('.') == json.npos ? json + ".0" : json;
}

std::string to_utf8(std::string_view bytes) {
  const bool little = bytes.starts_with("\xff\xfe");
  if (bytes.size() % 2 || !(little || bytes.starts_with("\xfe\xff"))) {
    return std::string(bytes.substr(bytes.starts_with("\xef\xbb\xbf") ? 3 : 0));
  }
  const auto unit = [&](std::size_t i) -> char32_t {
    return i < bytes.size()
               ? std::uint8_t(bytes[i + little]) << 8 | std::uint8_t(bytes[i + !little])
               : 0;
  };
  std::string text;
  for (std::size_t i = 2; i < bytes.size(); i += 2) {
    const bool pair = is_surrogate_pair(unit(i), unit(i + 2));
    append_utf8(text, pair ? join_surrogates(unit(i), unit(i + 2)) : unit(i));
    i += 2 * pair;
  }
  return text;
}

}  // namespace huelex::archive
