cmake_minimum_required(VERSION 3.21)
project(timer LANGUAGES CXX)

set(CMAKE_BUILD_TYPE Release)
add_subdirectory(../.. huelex)
add_executable(timer timer.cpp)
target_link_libraries(timer PRIVATE huelex::huelex)
