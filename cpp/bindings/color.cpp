#include "huelex/color.hpp"

#include <pybind11/native_enum.h>

#include "bindings/common.hpp"
#include "color/kernels.hpp"

namespace huelex::bindings {
namespace {

Sample sample_of(const py::array& array) {
  const py::dtype type = array.dtype();
  require(type.byteorder() == '=' || type.byteorder() == '|', "samples must be in native order");
  switch (type.char_()) {
    case 'B':
      return Sample::u8;
    case 'H':
      return Sample::u16;
    case 'f':
      return Sample::f32;
    case 'd':
      return Sample::f64;
  }
  throw py::value_error("samples must be uint8, uint16, float32 or float64");
}

Pixels from_array(const py::array& array, bool bgr, bool native) {
  const py::ssize_t last = array.ndim() - 1;
  require(last >= 0 && (array.shape(last) == 3 || (array.shape(last) == 4 && !native)),
          "the last axis must hold the channels");
  Pixels pixels{{}, {array.shape(), array.shape() + last}, {}, array};
  if (last > 2) pixels.outer_strides.assign(array.strides(), array.strides() + last - 2);
  Image& image = pixels.first;
  image.sample = sample_of(array);
  image.encoding = native ? Encoding::native : Encoding::srgb;
  require(!native || image.sample >= Sample::f32, "native coordinates must be floats");
  image.width = last >= 1 ? array.shape(last - 1) : 1;
  image.height = last >= 2 ? array.shape(last - 2) : 1;
  const auto channel = [&](int c) {
    return Channel{static_cast<const char*>(array.data()) + c * array.strides(last),
                   last >= 2 ? array.strides(last - 2) : 0,
                   last >= 1 ? array.strides(last - 1) : 0};
  };
  for (int c = 0; c < 3; ++c) image.channels[c] = channel(bgr ? 2 - c : c);
  if (array.shape(last) == 4) image.alpha = channel(3);
  return pixels;
}

Pixels from_yuv(const py::array& y, const py::array& u, const py::array& v, Matrix matrix,
                bool full_range, int bit_depth, Transfer transfer, Primaries primaries) {
  require(y.ndim() == 2 && u.ndim() == 2 && v.ndim() == 2, "planes must have two axes");
  Pixels pixels{{}, {y.shape(0), y.shape(1)}, {}, py::make_tuple(y, u, v)};
  Image& image = pixels.first;
  image.height = y.shape(0);
  image.width = y.shape(1);
  image.encoding = Encoding::yuv;
  image.sample = sample_of(y);
  require(sample_of(u) == image.sample && sample_of(v) == image.sample &&
              (image.sample == Sample::u8
                   ? bit_depth == 8
                   : image.sample == Sample::u16 && bit_depth >= 8 && bit_depth <= 16),
          "planes must all be uint8 with a bit_depth of 8, or all uint16 with one of 8 to 16");
  const auto shift = [&](int axis) {
    const py::ssize_t size = u.shape(axis), full = y.shape(axis);
    require(v.shape(axis) == size && (size == full || size == (full + 1) / 2),
            "u and v must both have the size of y, or half of it rounded up");
    return size != full;
  };
  image.chroma_shift_y = shift(0);
  image.chroma_shift_x = shift(1);
  image.yuv = {matrix, full_range, static_cast<std::uint8_t>(bit_depth), transfer, primaries};
  int c = 0;
  for (const py::array* plane : {&y, &u, &v}) {
    image.channels[c++] = {plane->data(), plane->strides(0), plane->strides(1)};
  }
  return pixels;
}

// Whether the address ranges of two arrays meet.
bool may_overlap(const py::array& a, const py::array& b) {
  const auto range = [](const py::array& array) {
    std::intptr_t low = reinterpret_cast<std::intptr_t>(array.data()),
                  high = low + array.itemsize();
    for (py::ssize_t axis = 0; axis < array.ndim(); ++axis) {
      (array.strides(axis) < 0 ? low : high) += array.strides(axis) * (array.shape(axis) - 1);
    }
    return std::pair{low, high};
  };
  return a.size() && b.size() && range(a).first < range(b).second &&
         range(b).first < range(a).second;
}

void register_enums(py::module_& m) {
  py::native_enum<Matrix>(m, "Matrix", "enum.Enum")
      .value("bt601", Matrix::bt601)
      .value("bt709", Matrix::bt709)
      .value("bt2020", Matrix::bt2020)
      .finalize();
  py::native_enum<Transfer>(m, "Transfer", "enum.Enum")
      .value("sdr", Transfer::sdr)
      .value("hlg", Transfer::hlg)
      .value("pq", Transfer::pq)
      .value("linear", Transfer::linear)
      .value("gamma22", Transfer::gamma22)
      .value("gamma28", Transfer::gamma28)
      .value("log100", Transfer::log100)
      .value("log316", Transfer::log316)
      .value("smpte428", Transfer::smpte428)
      .finalize();
  py::native_enum<Primaries>(m, "Primaries", "enum.Enum")
      .value("bt709", Primaries::bt709)
      .value("bt2020", Primaries::bt2020)
      .value("p3", Primaries::p3)
      .value("bt470m", Primaries::bt470m)
      .value("bt470bg", Primaries::bt470bg)
      .value("smpte170m", Primaries::smpte170m)
      .value("film", Primaries::film)
      .value("xyz", Primaries::xyz)
      .value("dci_p3", Primaries::dci_p3)
      .value("ebu3213", Primaries::ebu3213)
      .finalize();
  py::native_enum<Space>(m, "Space", "enum.Enum")
      .value("lab", Space::lab)
      .value("luv", Space::luv)
      .value("lsy", Space::lsy)
      .value("dkl", Space::dkl)
      .value("oklab", Space::oklab)
      .finalize();
}

}  // namespace

void register_color(py::module_& m) {
  register_enums(m);

  m.def("parse_color", [](std::string_view text) { return std::tuple_cat(parse_color(text)); });
  py::class_<Pixels>(m, "Pixels")
      .def(py::init(&from_array), "array"_a.noconvert(), "bgr"_a, "native"_a)
      .def_static("from_yuv", &from_yuv)
      .def_property_readonly("shape",
                             [](const Pixels& self) {
                               py::tuple shape(self.shape.size());
                               for (std::size_t i = 0; i < shape.size(); ++i)
                                 shape[i] = self.shape[i];
                               return shape;
                             })
      .def(
          "overlaps",
          [](const Pixels& self, const py::array& array) {
            const auto overlaps = [&](py::handle other) {
              return may_overlap(array, py::reinterpret_borrow<py::array>(other));
            };
            if (!py::isinstance<py::tuple>(self.owner)) return overlaps(self.owner);
            return std::any_of(self.owner.begin(), self.owner.end(), overlaps);
          },
          "array"_a.noconvert());

  m.def("usual_matrix", &usual_matrix);

  m.def(
      "convert",
      [](const Pixels& pixels, Space space, Array<float>& out, int threads) {
        const auto values = mutable_view(out);
        require(values.size() == 3 * pixels.size(), "out needs three values per pixel");
        const GilRelease unlocked;
        pixels.for_each(threads, [&](const Image& image, std::size_t first, int team) {
          convert(image, space, &values[3 * first], team);
        });
      },
      "pixels"_a, "space"_a, "out"_a.noconvert(), "threads"_a);

  m.def("mean_color", [](const Pixels& pixels, Space space, int threads) {
    require(pixels.shape.size() <= 2, "this needs one picture or a list of colours, not a batch");
    const GilRelease unlocked;
    return mean_color(pixels.first, space, threads);
  });

  m.def(
      "to_rgb",
      [](const Pixels& pixels, Array<std::uint8_t>& out, int threads) {
        const auto bytes = mutable_view(out);
        require(bytes.size() == 3 * pixels.size(), "out needs three bytes per pixel");
        const GilRelease unlocked;
        pixels.for_each(threads, [&](const Image& image, std::size_t first, int team) {
          to_rgb(image, &bytes[3 * first], team);
        });
      },
      "pixels"_a, "out"_a.noconvert(), "threads"_a);

  m.def("signal_to_srgb",
        [](const Pixels& pixels, Transfer transfer, Primaries primaries, int threads) {
          const Image& image = pixels.picture();
          Array<std::uint8_t> out({image.height, image.width, std::size_t{3}});
          std::uint8_t* const bytes = out.mutable_data();
          {
            const GilRelease unlocked;
            signal_to_srgb(image, transfer, primaries, bytes, threads);
          }
          return out;
        });

  m.def("copy_plane", [](const py::array& plane) {
    const Sample sample = sample_of(plane);
    require(plane.ndim() == 2 && sample <= Sample::u16, "a plane has two axes of integers");
    const std::size_t width = plane.shape(1), height = plane.shape(0),
                      stride = width * plane.itemsize();
    const Channel from{plane.data(), plane.strides(0), plane.strides(1)};
    py::array out(plane.dtype(), {height, width});
    auto* const to = static_cast<std::uint8_t*>(out.mutable_data());
    {
      const GilRelease unlocked;
      (sample == Sample::u8 ? rotate_kernels().copy_u8 : rotate_kernels().copy_u16)(
          from, width, height, to, stride);
    }
    return out;
  });

  m.def("to_i420", [](const Pixels& pixels, int threads) {
    const Image& image = pixels.picture();
    Array<std::uint8_t> out({(image.height + 1) / 2 * 3, (image.width + 1) / 2 * 2});
    std::uint8_t* const bytes = out.mutable_data();
    {
      const GilRelease unlocked;
      to_i420(image, bytes, threads);
    }
    return out;
  });
}

}  // namespace huelex::bindings
