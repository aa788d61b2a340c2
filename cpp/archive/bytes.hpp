// Little-endian values in a model file. Lists and texts start with a 32-bit length.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace huelex::archive {

static_assert(std::endian::native == std::endian::little);

template <class T>
concept Scalar = std::is_arithmetic_v<T> && !std::is_same_v<T, bool>;

// Both throw std::invalid_argument. The second is for `what` an intact file has and we do not know.
[[noreturn]] void refuse_damaged();
[[noreturn]] void refuse_unknown(const std::string& what);

// As in zlib and PNG.
std::uint32_t crc32(std::span<const std::uint8_t> bytes) noexcept;

class Writer {
 public:
  std::vector<std::uint8_t> bytes;

  void put(Scalar auto value) { append(&value, sizeof value); }
  void put(std::string_view text);  // throws std::invalid_argument unless it is UTF-8
  void put_length(std::size_t length) { put(static_cast<std::uint32_t>(length)); }

  template <class T>
  void put(const std::vector<T>& items) {
    put_length(items.size());
    if constexpr (Scalar<T>) {
      append(items.data(), items.size() * sizeof(T));
    } else {
      for (const T& item : items) put(item);
    }
  }

  void append(const void* data, std::size_t size);
};

// Nothing is allocated for more than the file really holds, whatever a length claims.
class Reader {
 public:
  explicit Reader(std::span<const std::uint8_t> bytes) : left_(bytes) {}

  bool at_end() const noexcept { return left_.empty(); }
  std::size_t length() { return next<std::uint32_t>(); }
  std::string text();
  std::vector<std::string> texts();

  template <Scalar T>
  T next() {
    T value;
    std::memcpy(&value, take(1, sizeof value), sizeof value);
    return value;
  }

  template <Scalar T>
  std::vector<T> numbers() {
    const std::size_t count = length();
    const std::uint8_t* const data = take(count, sizeof(T));
    std::vector<T> values(count);
    if (count) std::memcpy(values.data(), data, count * sizeof(T));
    return values;
  }

 private:
  const std::uint8_t* take(std::size_t count, std::size_t size);

  std::span<const std::uint8_t> left_;
};

}  // namespace huelex::archive
