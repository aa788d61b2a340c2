// The file is little-endian: the signature, the version and the number of entries; each entry's
// name, type and contents; and a CRC-32 of all that. Lists and texts start with a 32-bit length.
#include "huelex/archive.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <system_error>

namespace huelex {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::array<std::uint8_t, 8> kSignature{0x89, 'H', 'U', 'E', 'L', 'E', 'X', '\n'};
constexpr std::uint32_t kMostEntries = 64;

[[noreturn]] void damaged() {
  throw std::invalid_argument("the model file is damaged or cut short");
}

std::uint32_t crc32(std::span<const std::uint8_t> bytes) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> entries{};
    for (std::uint32_t i = 0; i < 256; ++i) {
      entries[i] = i;
      for (int bit = 0; bit < 8; ++bit)
        entries[i] = entries[i] >> 1 ^ (entries[i] & 1) * 0xedb88320;
    }
    return entries;
  }();
  std::uint32_t crc = ~0u;
  for (const std::uint8_t byte : bytes) crc = crc >> 8 ^ table[(crc ^ byte) & 255];
  return ~crc;
}

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T>;

// The one list of a record's fields, for the writer and the reader.
template <class Io, class L>
  requires std::same_as<std::remove_const_t<L>, Layer>
void fields(Io& io, L& l) {
  io.all(l.kind, l.activation, l.size, l.stride, l.sigma, l.inputs, l.outputs, l.dilation,
         l.pad_before, l.pad_after, l.replicate, l.pool, l.gamma, l.theta, l.step, l.zero_point,
         l.weights, l.bias);
}

template <class Io, class T>
  requires std::same_as<std::remove_const_t<T>, Term>
void fields(Io& io, T& term) {
  io.all(term.name, term.parameters, term.color);
}

struct Writer {
  std::vector<std::uint8_t> bytes;

  void all(const auto&... values) { (put(values), ...); }

  template <class T>
  void put(const T& value) {
    if constexpr (Plain<T>) {
      const auto raw = std::bit_cast<std::array<std::uint8_t, sizeof value>>(value);
      for (const std::uint8_t byte : raw) bytes.push_back(byte);
    } else if constexpr (requires { value.begin(); }) {
      if constexpr (!requires { std::tuple_size<T>::value; }) put<std::uint32_t>(value.size());
      for (const auto& item : value) put(item);
    } else {
      fields(*this, value);
    }
  }

  void put(const Lexicon& lexicon) { all(lexicon.space(), lexicon.terms()); }

  void put(const Network& network) {
    const Input& input = network.input();
    all(input.size, input.planes, input.exposure, input.contrast, input.root,
        input.lexicon.has_value());
    if (input.lexicon) put(*input.lexicon);
    put(network.layers());
  }
};

struct Reader {
  std::span<const std::uint8_t> left;

  void all(auto&... values) { (get(values), ...); }

  template <class T>
  T next() {
    T value{};
    get(value);
    return value;
  }

  template <class T>
  void get(T& value) {
    if constexpr (std::same_as<T, bool>) {
      value = next<std::uint8_t>() != 0;
    } else if constexpr (Plain<T>) {
      if (left.size() < sizeof value) damaged();
      std::memcpy(&value, left.data(), sizeof value);
      left = left.subspan(sizeof value);
    } else if constexpr (requires { value.resize(0); }) {
      // Grows with what is really there, whatever the length claims.
      for (auto n = next<std::uint32_t>(); n; --n) value.push_back(next<typename T::value_type>());
    } else if constexpr (requires { value.begin(); }) {
      for (auto& item : value) get(item);
    } else {
      fields(*this, value);
    }
  }

  Lexicon lexicon() {
    const auto space = next<Space>();
    if (space > Space::oklab) damaged();
    return Lexicon(next<std::vector<Term>>(), space);
  }

  Network network() {
    Input input;
    all(input.size, input.planes, input.exposure, input.contrast, input.root);
    if (next<bool>()) input.lexicon = lexicon();
    return Network(std::move(input), next<std::vector<Layer>>());
  }

  // Types are numbered as in Archive::Entry.
  Archive::Entry entry() {
    switch (next<std::uint8_t>()) {
      case 0:
        return next<Archive::Texts>();
      case 1:
        return next<Archive::Numbers>();
      case 2:
        return network();
      case 3:
        return lexicon();
      default:
        damaged();
    }
  }
};

void check_size(std::uintmax_t bytes) {
  if (bytes > Archive::kMaxBytes) throw std::invalid_argument("a model file holds at most 256 MB");
}

}  // namespace

std::vector<std::uint8_t> Archive::to_bytes() const {
  if (entries.size() > kMostEntries) {
    throw std::invalid_argument("a model file holds at most 64 entries");
  }
  Writer writer;
  writer.all(kSignature, kVersion, static_cast<std::uint32_t>(entries.size()));
  for (const auto& [name, entry] : entries) {
    writer.all(name, static_cast<std::uint8_t>(entry.index()));
    std::visit([&](const auto& value) { writer.put(value); }, entry);
  }
  writer.put(crc32(writer.bytes));
  check_size(writer.bytes.size());
  return std::move(writer.bytes);
}

Archive Archive::from_bytes(std::span<const std::uint8_t> bytes) {
  if (bytes.size() < kSignature.size() ||
      !std::equal(kSignature.begin(), kSignature.end(), bytes.begin())) {
    throw std::invalid_argument("not a huelex model file");
  }
  check_size(bytes.size());
  if (bytes.size() < kSignature.size() + 12) damaged();
  const auto body = bytes.first(bytes.size() - 4);
  Reader reader{body.subspan(kSignature.size())};
  if (const auto version = reader.next<std::uint32_t>(); version != kVersion) {
    throw std::invalid_argument("the model file has format version " + std::to_string(version) +
                                ", and this huelex reads version " + std::to_string(kVersion));
  }
  if (Reader{bytes.last(4)}.next<std::uint32_t>() != crc32(body)) damaged();

  Archive archive;
  auto count = reader.next<std::uint32_t>();
  if (count > kMostEntries) damaged();
  for (; count; --count) {
    auto name = reader.next<std::string>();
    if (!archive.entries.emplace(std::move(name), reader.entry()).second) damaged();
  }
  if (!reader.left.empty()) damaged();
  return archive;
}

Archive Archive::read(const std::filesystem::path& path) {
  const std::uintmax_t size = std::filesystem::file_size(path);
  check_size(size);
  std::vector<std::uint8_t> bytes(size);
  std::ifstream file(path, std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(bytes.data()), size)) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + path.string());
  }
  return from_bytes(bytes);
}

}  // namespace huelex
