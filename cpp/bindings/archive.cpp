#include "huelex/archive.hpp"

#include <string_view>

#include "archive/file.hpp"
#include "bindings/nn.hpp"

namespace huelex::bindings {
namespace {

Archive::Entry to_entry(const std::string& name, const py::handle& value) {
  if (py::isinstance<Network>(value)) return value.cast<Network>();
  if (py::isinstance<Lexicon>(value)) return value.cast<Lexicon>();
  try {
    if (py::isinstance<py::array>(value)) return value.cast<Archive::Numbers>();
    return value.cast<Archive::Texts>();
  } catch (const py::cast_error&) {
    throw py::type_error("the entry '" + name +
                         "' is not a network, a lexicon, a list of str or a vector of numbers");
  }
}

py::object from_entry(const Archive::Entry& entry) {
  if (const auto* numbers = std::get_if<Archive::Numbers>(&entry)) {
    return Array<double>(numbers->size(), numbers->data());
  }
  return std::visit([](auto value) { return py::cast(std::move(value)); }, entry);
}

py::bytes pack(const py::dict& entries) {
  const std::vector<std::uint8_t> bytes = to_archive(entries).to_bytes();
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

py::dict unpack_entries(const py::bytes& data) {
  const std::string_view bytes = data;
  const Archive archive =
      Archive::from_bytes({reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
  py::dict entries;
  for (const auto& [name, entry] : archive.entries) entries[py::str(name)] = from_entry(entry);
  return entries;
}

}  // namespace

Archive to_archive(const py::dict& entries) {
  Archive archive;
  for (const auto& [key, value] : entries) {
    const std::string name = py::str(key);
    archive.entries.emplace(name, to_entry(name, value));
  }
  return archive;
}

void register_archive(py::module_& m) {
  m.attr("MAX_ARCHIVE_BYTES") = Archive::kMaxBytes;
  m.attr("ARCHIVE_SIGNATURE") = py::bytes(reinterpret_cast<const char*>(archive::kSignature.data()),
                                          archive::kSignature.size());
  m.def("check_archive_size", &Archive::check_size);
  m.def("pack_archive", pack);
  m.def("unpack_archive", unpack_entries);
}

}  // namespace huelex::bindings
