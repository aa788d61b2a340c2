// Lights, context and streams.
#include "huelex/context.hpp"

#include "bindings/common.hpp"
#include "context/analysis.hpp"

namespace huelex::bindings {
namespace {

using Bytes = Array<std::uint8_t>;

// The result array, if it has `each` values for each pixel.
template <class T>
std::span<T> results(Array<T>& out, const Pixels& pixels, std::size_t each = 1) {
  const auto values = mutable_view(out);
  require(values.size() == each * pixels.size(), "out has the wrong size for these pixels");
  return values;
}

void register_light(py::module_& m) {
  py::class_<Light>(m, "Light")
      .def(py::init([](const std::array<float, 3>& gains) {
        static_cast<void>(PreparedLight({gains}));  // checks them
        return Light{gains};
      }))
      .def_property_readonly("gains", [](const Light& light) {
        return std::tuple(light.gains[0], light.gains[1], light.gains[2]);
      });

  m.def("light_from_grey", [](const Pixels& pixels, const std::array<float, 4>& box) {
    const Image& image = pixels.picture();
    const GilRelease unlocked;
    return light_from_grey(image, {box[0], box[1], box[2], box[3]});
  });

  m.def("estimate_light", [](const Pixels& pixels) {
    const Image& image = pixels.picture();
    const GilRelease unlocked;
    return estimate_light(image);
  });

  m.def(
      "correct",
      [](const Pixels& pixels, const Light& light, Bytes& out, int threads) {
        const auto rgb = results(out, pixels, 3);
        const GilRelease unlocked;
        pixels.for_each(threads, [&](const Image& image, std::size_t first, int team) {
          correct(image, light, &rgb[3 * first], team);
        });
      },
      "pixels"_a, "light"_a, "out"_a.noconvert(), "threads"_a);

  m.def(
      "label_in_light",
      [](const Lexicon& lexicon, const Pixels& pixels, const Light& light, Bytes& out,
         int threads) {
        const auto labels = results(out, pixels);
        const GilRelease unlocked;
        pixels.for_each(threads, [&](const Image& image, std::size_t first, int team) {
          label(lexicon, image, light, &labels[first], team);
        });
      },
      "lexicon"_a, "pixels"_a, "light"_a, "out"_a.noconvert(), "threads"_a);

  m.def(
      "score_in_light",
      [](const Lexicon& lexicon, const Pixels& pixels, const Light& light, bool sigmoid,
         Array<float>& out, int threads) {
        const auto values = results(out, pixels, lexicon.size());
        const GilRelease unlocked;
        pixels.for_each(threads, [&](const Image& image, std::size_t first, int team) {
          (sigmoid ? memberships : scores)(lexicon, image, light, &values[first * lexicon.size()],
                                           team);
        });
      },
      "lexicon"_a, "pixels"_a, "light"_a, "sigmoid"_a, "out"_a.noconvert(), "threads"_a);
}

}  // namespace

void register_context(py::module_& m) {
  register_light(m);

  m.def(
      "label_in_context",
      [](const Lexicon& lexicon, const Pixels& pixels, const Light& light, Bytes& out,
         int threads) {
        require(pixels.shape.size() >= 2, "context needs pictures, of shape (..., H, W, 3 or 4)");
        const auto labels = results(out, pixels);
        const GilRelease unlocked;
        pixels.for_each_picture(150e3, threads,
                                [&](const Image& image, std::size_t first, int team) {
                                  label_in_context(lexicon, image, light, &labels[first], team);
                                });
      },
      "lexicon"_a, "pixels"_a, "light"_a, "out"_a.noconvert(), "threads"_a);

  // The twin runs the shipped networks, and the recipe scores networks of its own.
  m.def("context_network",
        [](const std::string& name) { return context_networks().get<Network>(name); });
  m.def("label_with_network", [](const Lexicon& lexicon, const Pixels& pixels,
                                 const Network& network, const Network& light) {
    const Image& image = pixels.picture();
    Bytes labels(pixels.shape);
    label_in_context(lexicon, image, {}, *std::make_unique<Analysis>(network, light),
                     labels.mutable_data(), 1);
    return labels;
  });

  // huelex.Stream lets one thread in at a time.
  py::class_<Stream>(m, "Stream")
      .def(py::init<Lexicon, bool, const Light&>())
      .def(
          "label",
          [](Stream& self, const Pixels& pixels, Bytes& out, int threads) {
            const Image& frame = pixels.picture();
            const auto labels = results(out, pixels);
            const GilRelease unlocked;
            self.label(frame, labels.data(), threads);
          },
          "pixels"_a, "out"_a.noconvert(), "threads"_a)
      .def("reset", &Stream::reset);
}

}  // namespace huelex::bindings
