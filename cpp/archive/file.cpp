#include "archive/file.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

namespace huelex::archive {

std::vector<std::uint8_t> read_file(const std::filesystem::path& path, std::size_t limit) {
  std::vector<std::uint8_t> bytes(
      std::min<std::uintmax_t>(std::filesystem::file_size(path), limit));
  std::ifstream file(path, std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(bytes.data()), bytes.size())) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + path.string());
  }
  return bytes;
}

bool has_signature(std::span<const std::uint8_t> bytes) noexcept {
  return bytes.size() >= kSignature.size() &&
         std::equal(kSignature.begin(), kSignature.end(), bytes.begin());
}

}  // namespace huelex::archive
