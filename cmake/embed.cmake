# huelex_embed(NAME FILE) compiles a file into the library, so that programs have none to find.
# Its bytes are `huelex::embedded::NAME()`, which cpp/context/embedded.hpp declares.
function(huelex_embed name file)
  set(file ${PROJECT_SOURCE_DIR}/${file})
  set(source ${PROJECT_BINARY_DIR}/embedded/${name}.cpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "context/embedded.hpp"

std::span<const std::uint8_t> huelex::embedded::@name@() noexcept {
  static constexpr std::uint8_t bytes[]{@bytes@};
  return bytes;
}
]])
  target_sources(huelex PRIVATE ${source})
endfunction()
