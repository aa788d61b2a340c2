cmake_minimum_required(VERSION 3.21)
project(detect_nv12 LANGUAGES CXX)

find_package(huelex 0.1 REQUIRED)
add_executable(detect_nv12 main.cpp)
target_link_libraries(detect_nv12 PRIVATE huelex::huelex)
