#include "archive/bytes.hpp"

#include <array>
#include <stdexcept>

#include "runtime/text.hpp"

namespace huelex::archive {
namespace {

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (pop_code_point(text) == kInvalidUtf8) return false;
  }
  return true;
}

// Entry [k][b] is the CRC of the byte b followed by k zeros.
constexpr auto kCrcTables = [] {
  std::array<std::array<std::uint32_t, 256>, 8> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xedb88320;
      table[byte] = crc;
    }
  }
  return tables;
}();

}  // namespace

void refuse_damaged() { throw std::invalid_argument("the model file is damaged or cut short"); }

void refuse_unknown(const std::string& what) {
  throw std::invalid_argument(what + " is unknown to this huelex; upgrade huelex");
}

// Slicing by 8 (Kounavis and Berry, 2005).
std::uint32_t crc32(std::span<const std::uint8_t> bytes) noexcept {
  std::uint32_t crc = ~0u;
  for (; bytes.size() >= 8; bytes = bytes.subspan(8)) {
    std::uint64_t word;
    std::memcpy(&word, bytes.data(), 8);
    word ^= crc, crc = 0;
    for (int i = 0; i < 8; ++i) crc ^= kCrcTables[7 - i][word >> 8 * i & 255];
  }
  for (const std::uint8_t byte : bytes) crc = crc >> 8 ^ kCrcTables[0][(crc ^ byte) & 255];
  return ~crc;
}

void Writer::put(std::string_view text) {
  if (!is_utf8(text))
    throw std::invalid_argument("a model file's texts are UTF-8, unlike " + excerpt(text));
  put_length(text.size());
  append(text.data(), text.size());
}

void Writer::append(const void* data, std::size_t size) {
  const auto* const first = static_cast<const std::uint8_t*>(data);
  bytes.insert(bytes.end(), first, first + size);
}

const std::uint8_t* Reader::take(std::size_t count, std::size_t size) {
  if (count > left_.size() / size) refuse_damaged();
  const std::uint8_t* const data = left_.data();
  left_ = left_.subspan(count * size);
  return data;
}

std::string Reader::text() {
  const std::size_t size = length();
  std::string text(reinterpret_cast<const char*>(take(size, 1)), size);
  if (!is_utf8(text)) refuse_damaged();
  return text;
}

std::vector<std::string> Reader::texts() {
  std::vector<std::string> all;
  for (std::size_t n = length(); n; --n) all.push_back(text());
  return all;
}

}  // namespace huelex::archive
