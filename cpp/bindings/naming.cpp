#include "bindings/common.hpp"
#include "huelex/labels.hpp"
#include "huelex/lexicon.hpp"

namespace huelex::bindings {
namespace {

using Bytes = Array<std::uint8_t>;

Lexicon make_lexicon(const std::vector<std::string>& names, const Array<double>& parameters,
                     const Bytes& colors, Space space, std::string_view metadata) {
  require(view(parameters).size() == 10 * names.size() && view(colors).size() == 3 * names.size(),
          "each term needs ten parameters and a colour");
  std::vector<Term> terms(names.size());
  for (std::size_t t = 0; t < terms.size(); ++t) {
    terms[t].name = names[t];
    std::copy_n(parameters.data() + 10 * t, 10, terms[t].parameters.begin());
    std::copy_n(colors.data() + 3 * t, 3, terms[t].color.begin());
  }
  return Lexicon(std::move(terms), space).with_metadata(metadata);
}

// The arguments of make_lexicon.
py::tuple lexicon_fields(const Lexicon& self) {
  std::vector<std::string> names;
  Array<double> parameters({self.size(), std::size_t{10}});
  Bytes colors({self.size(), std::size_t{3}});
  for (const Term& term : self.terms()) {
    std::ranges::copy(term.parameters, parameters.mutable_data(names.size()));
    std::ranges::copy(term.color, colors.mutable_data(names.size()));
    names.push_back(term.name);
  }
  return py::make_tuple(names, parameters, colors, self.space(), self.metadata());
}

Lexicon lexicon_from_bytes(std::string_view data) {
  return Lexicon::from_bytes({reinterpret_cast<const std::uint8_t*>(data.data()), data.size()});
}

void label(const Lexicon& self, const Pixels& pixels, Bytes& out, int threads) {
  const auto labels = mutable_view(out);
  require(labels.size() == pixels.size(), "out needs one label per pixel");
  const GilRelease unlocked;
  pixels.for_each(threads, [&](const Image& image, std::size_t first, int team) {
    self.label(image, &labels[first], team);
  });
}

void score(const Lexicon& self, const Pixels& pixels, bool sigmoid, Array<float>& out,
           int threads) {
  const auto values = mutable_view(out);
  require(values.size() == pixels.size() * self.size(), "out needs one value per pixel and term");
  const GilRelease unlocked;
  pixels.for_each(threads, [&](const Image& image, std::size_t first, int team) {
    float* const to = &values[first * self.size()];
    sigmoid ? self.memberships(image, to, team) : self.scores(image, to, team);
  });
}

std::vector<std::uint64_t> count(const Lexicon& self, const Pixels& pixels,
                                 const std::optional<Bytes>& mask, int threads) {
  require(!mask || view(*mask).size() == pixels.size(), "mask needs one value per pixel");
  const std::uint8_t* const kept = mask ? mask->data() : nullptr;
  std::vector<std::uint64_t> counts(self.size());
  const GilRelease unlocked;
  pixels.for_each(threads, [&](const Image& image, std::size_t first, int team) {
    self.count(image, kept ? kept + first : nullptr, counts.data(), team);
  });
  return counts;
}

void render_labels(const Bytes& labels, const Bytes& palette, const Pixels* under, bool bgr,
                   Bytes& out, int threads) {
  const auto indices = view(labels);
  const auto rgb = mutable_view(out);
  const std::span paints(reinterpret_cast<const Paint*>(palette.data()), palette.size() / 4);
  require(rgb.size() == 3 * indices.size(), "out needs three bytes per label");
  require(!under || under->size() == indices.size(), "the picture needs one pixel per label");
  const GilRelease unlocked;
  if (!under) return render(indices, paints, nullptr, bgr, rgb.data(), threads);
  under->for_each(threads, [&](const Image& image, std::size_t first, int team) {
    render(indices.subspan(first, image.width * image.height), paints, &image, bgr, &rgb[3 * first],
           team);
  });
}

}  // namespace

void register_naming(py::module_& m) {
  m.def("check_term_name", check_term_name);
  py::class_<Lexicon>(m, "Lexicon")
      .def(py::init(&make_lexicon))
      .def_readonly_static("MAX_FILE_BYTES", &Lexicon::kMaxFileBytes)
      .def_static("from_bytes", lexicon_from_bytes)
      .def("to_json", &Lexicon::to_json)
      .def("fields", lexicon_fields)
      .def("label_color",
           py::overload_cast<std::uint8_t, std::uint8_t, std::uint8_t>(&Lexicon::label, py::const_))
      .def("label", label, "pixels"_a, "out"_a.noconvert(), "threads"_a)
      .def("score", score, "pixels"_a, "sigmoid"_a, "out"_a.noconvert(), "threads"_a)
      .def("count", count)
      .def("table_bytes", &Lexicon::table_bytes);

  m.def(
      "select",
      [](Bytes& labels, const std::vector<std::uint8_t>& wanted, int threads) {
        const auto values = mutable_view(labels);
        const GilRelease unlocked;
        select(values, wanted, threads);
      },
      "labels"_a.noconvert(), "wanted"_a, "threads"_a);
  m.def("count_labels",
        [](const Bytes& labels, const std::optional<Bytes>& mask, std::uint8_t terms) {
          require(!mask || mask->size() == labels.size(), "mask needs one value per label");
          std::vector<std::uint64_t> counts(terms);
          huelex::count(view(labels), mask ? mask->data() : nullptr, counts);
          return counts;
        });
  m.def("render", render_labels, "labels"_a, "palette"_a, "under"_a, "bgr"_a, "out"_a.noconvert(),
        "threads"_a);
}

}  // namespace huelex::bindings
