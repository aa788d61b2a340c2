# Run as `checks ANSWERS`, with the folder that `python -m tests.native.answers ANSWERS` writes.
find_package(Threads REQUIRED)
file(GLOB check_sources CONFIGURE_DEPENDS *.cpp)
add_executable(checks)
target_link_libraries(checks PRIVATE huelex::huelex Threads::Threads)

# allocation.cpp counts these calls, and replaces operator new, as ThreadSanitizer does too.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT CMAKE_CXX_FLAGS MATCHES "sanitize=thread")
  foreach(function malloc calloc realloc aligned_alloc posix_memalign mmap)
    target_link_options(checks PRIVATE LINKER:--wrap=${function})
  endforeach()
else()
  list(FILTER check_sources EXCLUDE REGEX "allocation.cpp$")
endif()
target_sources(checks PRIVATE ${check_sources})
huelex_unity(checks)
