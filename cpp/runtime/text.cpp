#include "runtime/text.hpp"

#include <bit>
#include <cstdint>
#include <cstdio>

namespace huelex {

char32_t pop_code_point(std::string_view& text) noexcept {
  constexpr char32_t kSmallest[]{0, 0, 0x80, 0x800, 0x10000};  // by length; less is overlong
  const auto first = static_cast<std::uint8_t>(text[0]);
  const std::size_t length = std::countl_one(first);
  text.remove_prefix(1);
  if (length == 0) return first;
  if (length == 1 || length > 4 || length - 1 > text.size()) return kInvalidUtf8;
  char32_t c = first & (0x7f >> length);
  for (const char next : text.substr(0, length - 1)) {
    if ((next & 0xc0) != 0x80) return kInvalidUtf8;
    c = c << 6 | (next & 0x3f);
  }
  if (c < kSmallest[length] || c > 0x10ffff || (c >= 0xd800 && c < 0xe000)) return kInvalidUtf8;
  text.remove_prefix(length - 1);
  return c;
}

void append_utf8(std::string& text, char32_t c) {
  constexpr std::uint8_t kLead[]{0, 0xc0, 0xe0, 0xf0};
  const int trailing = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
  text += static_cast<char>(kLead[trailing] | c >> 6 * trailing);
  for (int i = trailing - 1; i >= 0; --i) text += static_cast<char>(0x80 | (c >> 6 * i & 0x3f));
}

std::string excerpt(std::string_view text, std::size_t limit) {
  std::string shown;
  for (; limit && !text.empty(); --limit) {
    const std::string_view before = text;
    if (const char32_t c = pop_code_point(text); is_printable(c)) {
      append_utf8(shown, c);
      continue;
    }
    for (const unsigned char byte : before.substr(0, before.size() - text.size())) {
      char escape[5];
      std::snprintf(escape, sizeof escape, "\\x%02x", byte);
      shown += escape;
    }
  }
  return shown;
}

}  // namespace huelex
