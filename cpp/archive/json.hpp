// JSON (RFC 8259), read on demand: the text is checked once, and a value is a view of its part.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace huelex::archive {

class Json {
 public:
  enum class Kind { object, array, string, number, literal };

  // `text` must outlive the result. Throws std::invalid_argument, with the line and column, unless
  // it is one value in UTF-8. NaN and Infinity count as numbers, since Python writes them.
  static Json parse(std::string_view text);

  Kind kind() const noexcept;
  std::string_view text() const noexcept { return text_; }

  // The member of that name, or the last of several. Nothing unless this is an object.
  std::optional<Json> find(std::string_view key) const;
  // Each of these needs a value of its kind.
  std::vector<Json> items() const;
  std::string string() const;
  double number() const;  // infinite if it is too large

 private:
  explicit Json(std::string_view text) : text_(text) {}
  std::string_view text_;
};

// The JSON for printable text.
std::string quote(std::string_view text);
// The shortest JSON that reads back as this finite number.
std::string format_number(double value);

// A text file's contents in UTF-8, without a byte-order mark. Windows tools also write UTF-16.
std::string to_utf8(std::string_view bytes);

}  // namespace huelex::archive
