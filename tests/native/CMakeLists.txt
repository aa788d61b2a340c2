# Run as `checks ANSWERS`, with the folder that `python -m tests.native.answers ANSWERS` writes.
file(GLOB check_sources CONFIGURE_DEPENDS *.cpp)
add_executable(checks ${check_sources})
target_link_libraries(checks PRIVATE huelex::huelex)
# allocation.cpp counts these calls.
foreach(function malloc calloc realloc aligned_alloc posix_memalign mmap)
  target_link_options(checks PRIVATE LINKER:--wrap=${function})
endforeach()
