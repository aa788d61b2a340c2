#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

namespace huelex::archive {

inline constexpr std::array<std::uint8_t, 8> kSignature{0x89, 'H', 'U', 'E', 'L', 'E', 'X', '\n'};

// At most `limit` bytes from the start of a file. Throws std::system_error if it cannot be read.
std::vector<std::uint8_t> read_file(const std::filesystem::path& path, std::size_t limit);

// Whether the bytes start as a model file does.
bool has_signature(std::span<const std::uint8_t> bytes) noexcept;

}  // namespace huelex::archive
