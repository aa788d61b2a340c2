// The container, which docs/reference/files.md describes: the signature, the version and the
// number of entries; each entry's name, type and contents; and a CRC-32 of all that.
#include "huelex/archive.hpp"

#include "archive/bytes.hpp"
#include "archive/file.hpp"
#include "archive/graph_file.hpp"
#include "archive/version1.hpp"
#include "runtime/text.hpp"

namespace huelex {

using namespace archive;

namespace {

constexpr std::size_t kMaxEntries = 64;

// These numbers are in files, so they never change.
enum class Type : std::uint8_t { texts, numbers, network, lexicon };

struct EntryWriter {
  Writer& writer;

  Writer& start(Type type) { return writer.put(static_cast<std::uint8_t>(type)), writer; }
  void operator()(const Archive::Texts& texts) { start(Type::texts).put(texts); }
  void operator()(const Archive::Numbers& numbers) { start(Type::numbers).put(numbers); }
  void operator()(const Network& network) { write_graph(start(Type::network), network.graph()); }
  void operator()(const Lexicon& lexicon) { start(Type::lexicon).put(lexicon.to_json()); }
};

Archive::Entry read_entry(Reader& reader, std::uint32_t version, const Archive& earlier) {
  const auto type = reader.next<std::uint8_t>();
  switch (static_cast<Type>(type)) {
    case Type::texts:
      return reader.texts();
    case Type::numbers:
      return reader.numbers<double>();
    case Type::network:
      return Network(version == 1 ? version1::read_graph(reader, earlier) : read_graph(reader));
    case Type::lexicon:
      return version == 1 ? version1::read_lexicon(reader) : Lexicon::from_json(reader.text());
  }
  refuse_unknown("the type of entry " + std::to_string(type));
}

}  // namespace

void Archive::check_size(std::uintmax_t bytes) {
  if (bytes > kMaxBytes) throw std::invalid_argument("a model file holds at most 256 MB");
}

std::vector<std::uint8_t> Archive::to_bytes() const {
  if (entries.size() > kMaxEntries) {
    throw std::invalid_argument("a model file holds at most 64 entries");
  }
  Writer writer{{kSignature.begin(), kSignature.end()}};
  writer.put(kVersion);
  writer.put_length(entries.size());
  for (const auto& [name, entry] : entries) {
    writer.put(name);
    std::visit(EntryWriter{writer}, entry);
  }
  writer.put(crc32(writer.bytes));
  check_size(writer.bytes.size());
  return std::move(writer.bytes);
}

Archive Archive::from_bytes(std::span<const std::uint8_t> bytes) {
  if (!has_signature(bytes)) throw std::invalid_argument("not a huelex model file");
  check_size(bytes.size());
  if (bytes.size() < kSignature.size() + 12) refuse_damaged();
  const auto body = bytes.first(bytes.size() - 4);
  Reader reader(body.subspan(kSignature.size()));
  const auto version = reader.next<std::uint32_t>();
  if (version > kVersion) refuse_unknown("model file version " + std::to_string(version));
  if (version == 0 || Reader(bytes.last(4)).next<std::uint32_t>() != crc32(body)) refuse_damaged();

  Archive archive;
  std::size_t count = reader.length();
  if (count > kMaxEntries) refuse_damaged();
  for (; count; --count) {
    const std::string name = reader.text();
    try {
      Entry entry = read_entry(reader, version, archive);
      if (!archive.entries.emplace(name, std::move(entry)).second) refuse_damaged();
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument("entry '" + excerpt(name) + "': " + error.what());
    }
  }
  if (!reader.at_end()) refuse_damaged();
  return archive;
}

Archive Archive::read(const std::filesystem::path& path) {
  check_size(std::filesystem::file_size(path));
  return from_bytes(read_file(path, kMaxBytes));
}

}  // namespace huelex
