// Making many instances of a named tuple.
#pragma once

#include "bindings/common.hpp"

namespace huelex::bindings {

// While it lives the garbage collector rests, or it would go over the whole heap again and again.
class NamedTuples {
 public:
  explicit NamedTuples(py::type kind) : kind_(std::move(kind)) {}
  NamedTuples(const NamedTuples&) = delete;
  ~NamedTuples() {
    if (was_collecting_) PyGC_Enable();
  }

  template <class... Fields>
  py::object operator()(Fields&&... fields) const {
    return make_(kind_, py::make_tuple(std::forward<Fields>(fields)...));
  }

 private:
  const py::type kind_;
  const py::object make_ = py::type::of(py::tuple()).attr("__new__");
  const bool was_collecting_ = PyGC_Disable();
};

}  // namespace huelex::bindings
