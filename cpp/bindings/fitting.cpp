#include "huelex/fitting.hpp"

#include "bindings/common.hpp"

namespace huelex::bindings {
namespace {

using fitting::Samples;
using Doubles = py::array_t<double, py::array::c_style | py::array::forcecast>;

std::span<const double> values(const Doubles& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

// Runs loss(gradient) without the GIL, and returns its value and the gradient.
template <class Loss>
py::tuple with_gradient(const Samples& samples, const Loss& loss) {
  Array<double> gradient({samples.terms(), fitting::kShapeSize});
  const auto out = mutable_view(gradient);
  double value;
  {
    const GilRelease unlocked;
    value = loss(out);
  }
  return py::make_tuple(value, gradient);
}

}  // namespace

void register_fitting(py::module_& m) {
  py::class_<Samples>(m, "Samples")
      .def(py::init([](const Doubles& points, const Doubles& shares, const Doubles& masses) {
             require(shares.ndim() == 2, "shares must have shape (N, T)");
             return Samples(values(points), values(shares), values(masses), shares.shape(1));
           }),
           "points"_a, "shares"_a, "masses"_a)
      .def(
          "joint_loss",
          [](const Samples& self, const Doubles& shapes, float sharpness, float tolerance,
             float calibration, int threads) {
            return with_gradient(self, [&, in = values(shapes)](std::span<double> out) {
              return self.joint_loss(in, {sharpness, tolerance, calibration}, out, threads);
            });
          },
          "shapes"_a, "sharpness"_a, "tolerance"_a, "calibration"_a, "threads"_a = 0)
      .def(
          "absolute_loss",
          [](const Samples& self, const Doubles& shapes, int threads) {
            return with_gradient(self, [&, in = values(shapes)](std::span<double> out) {
              return self.absolute_loss(in, out, threads);
            });
          },
          "shapes"_a, "threads"_a = 0);
}

}  // namespace huelex::bindings
