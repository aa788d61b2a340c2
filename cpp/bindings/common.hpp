#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <functional>
#include <span>
#include <vector>

#include "huelex/image.hpp"

namespace huelex::bindings {

namespace py = pybind11;
using namespace py::literals;

// Bind an output of this type with .noconvert(), or the result could go to a temporary copy.
template <class T>
using Array = py::array_t<T, py::array::c_style>;

// Releases the GIL for a scope. Use it in place of pybind11's guard, under which a daemon thread
// aborts the process at exit.
class GilRelease {
 public:
  GilRelease() : state_(PyEval_SaveThread()) {}
  GilRelease(const GilRelease&) = delete;
  ~GilRelease();

 private:
  PyThreadState* state_;
};

inline void require(bool condition, const char* message) {
  if (!condition) throw py::value_error(message);
}

template <class T>
std::span<const T> view(const Array<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

template <class T>
std::span<T> mutable_view(Array<T>& array) {
  return {array.mutable_data(), static_cast<std::size_t>(array.size())};
}

// `_core.Pixels`: checked pixels of any number of dimensions, read in place. The last two leading
// axes make an Image; any before them count such images.
struct Pixels {
  Image first;
  std::vector<py::ssize_t> shape;  // without the channel axis
  std::vector<py::ssize_t> outer_strides;
  py::object owner;

  std::size_t size() const;
  std::size_t image_count() const;
  Image image(std::size_t index) const;
  // The one picture. Throws unless the shape is (H, W).
  const Image& picture() const;

  // These call body(image, number of its first pixel, threads) for images that cover the pixels.
  // Many small ones are spread over the threads, so the calls may overlap.
  using Body = std::function<void(const Image&, std::size_t, int)>;
  void for_each_picture(double call_ns, int threads, const Body& body) const;
  // Joins pictures where it can.
  void for_each(int threads, const Body& body) const;
};

void register_runtime(py::module_& m);
void register_color(py::module_& m);
void register_naming(py::module_& m);
void register_context(py::module_& m);
void register_regions(py::module_& m);
void register_fitting(py::module_& m);
void register_nn(py::module_& m);
void register_detection(py::module_& m);

}  // namespace huelex::bindings
