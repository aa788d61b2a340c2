// The model file: named networks, lexicons, texts and numbers in one checked binary container.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "huelex/lexicon.hpp"
#include "huelex/network.hpp"

namespace huelex {

struct Archive {
  using Texts = std::vector<std::string>;
  using Numbers = std::vector<double>;
  using Entry = std::variant<Texts, Numbers, Network, Lexicon>;

  static constexpr std::uint32_t kVersion = 2;
  static constexpr std::size_t kMaxBytes = std::size_t{1} << 28;

  std::map<std::string, Entry> entries;

  // Throws std::invalid_argument if the entry is missing or of another type.
  template <class T>
  const T& get(const std::string& name) const& {
    const auto found = entries.find(name);
    const T* entry = found == entries.end() ? nullptr : std::get_if<T>(&found->second);
    if (!entry) throw std::invalid_argument("the model file lacks the entry \"" + name + "\"");
    return *entry;
  }
  // A temporary gives a copy, since a reference into it would dangle.
  template <class T>
  T get(const std::string& name) const&& {
    return get<T>(name);
  }

  // Throws std::invalid_argument for more than kMaxBytes.
  static void check_size(std::uintmax_t bytes);

  std::vector<std::uint8_t> to_bytes() const;

  // Throw std::invalid_argument for anything but an intact file of a known version; `read` throws
  // std::system_error if the file cannot be read.
  static Archive from_bytes(std::span<const std::uint8_t> bytes);
  static Archive read(const std::filesystem::path& path);
};

}  // namespace huelex
