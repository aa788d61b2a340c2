// UTF-8, for names and for messages that quote a file.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace huelex {

inline constexpr char32_t kInvalidUtf8 = 0xffffffff;

// Removes the first code point from `text`, which is not empty, and returns it. A malformed
// sequence or a surrogate loses one byte and gives kInvalidUtf8.
char32_t pop_code_point(std::string_view& text) noexcept;

void append_utf8(std::string& text, char32_t code_point);

// False for control characters and kInvalidUtf8.
constexpr bool is_printable(char32_t c) noexcept {
  return c >= 0x20 && (c < 0x7f || c > 0x9f) && c != kInvalidUtf8;
}

// The first `limit` characters, fit for a message: unprintable bytes become \xNN.
std::string excerpt(std::string_view text, std::size_t limit = 40);

}  // namespace huelex
