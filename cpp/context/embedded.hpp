// The model files that are compiled into the library, by cmake/embed.cmake.
#pragma once

#include <cstdint>
#include <span>

namespace huelex::embedded {

std::span<const std::uint8_t> context() noexcept;
std::span<const std::uint8_t> describe() noexcept;

}  // namespace huelex::embedded
