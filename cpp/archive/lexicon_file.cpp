// The lexicon file, which docs/reference/files.md describes. This checks its structure, and
// Lexicon's constructor the values.
#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include "archive/file.hpp"
#include "archive/json.hpp"
#include "huelex/archive.hpp"
#include "runtime/text.hpp"

namespace huelex {
namespace {

using archive::Json;

constexpr std::string_view kFormat = "huelex-lexicon";
constexpr int kVersion = 1;
constexpr std::string_view kSpaces[]{"lab", "luv", "lsy", "dkl", "oklab"};

// The fields that hold Term::parameters, in order.
constexpr struct {
  const char* name;
  std::size_t count;
} kParameterFields[]{{"center", 3}, {"axes", 3}, {"angles", 3}, {"steepness", 1}};

[[noreturn]] void refuse(const std::string& problem) { throw std::invalid_argument(problem); }

[[noreturn]] void refuse_value(const char* name, const char* wanted, Json value) {
  std::string shown;  // on one line
  for (const char c : value.text().substr(0, 400)) {
    if (static_cast<unsigned char>(c) > ' ')
      shown += c;
    else if (!shown.ends_with(' '))
      shown += ' ';
  }
  refuse(archive::quote(name) + " must be " + wanted + ", not " + excerpt(shown, 60));
}

void check_size(std::size_t bytes) {
  if (bytes > Lexicon::kMaxFileBytes) refuse("a lexicon file is at most 4 MB; this is larger");
}

Json field(Json object, const char* name) {
  const auto value = object.find(name);
  if (!value) refuse("the field " + archive::quote(name) + " is missing");
  return *value;
}

Json field(Json object, const char* name, Json::Kind kind, const char* wanted) {
  const Json value = field(object, name);
  if (value.kind() != kind) refuse_value(name, wanted, value);
  return value;
}

std::string text_field(Json object, const char* name) {
  return field(object, name, Json::Kind::string, "text").string();
}

Term read_term(Json entry, std::size_t number) {
  std::string where = "term " + std::to_string(number);
  try {
    Term term{text_field(entry, "name"), {}, {}};
    // Spaces around a name are no part of it.
    term.name.erase(term.name.find_last_not_of(' ') + 1).erase(0, term.name.find_first_not_of(' '));
    where = "term '" + excerpt(term.name) + "'";
    double* parameter = term.parameters.data();
    for (const auto [name, count] : kParameterFields) {
      const Json value = field(entry, name);
      const bool listed = count > 1 && value.kind() == Json::Kind::array;
      const std::vector<Json> numbers = listed ? value.items() : std::vector{value};
      const auto is_number = [](Json item) { return item.kind() == Json::Kind::number; };
      if (numbers.size() != count || !std::ranges::all_of(numbers, is_number)) {
        refuse_value(name, count > 1 ? "three numbers" : "a number", value);
      }
      for (const Json item : numbers) *parameter++ = item.number();
    }
    const std::string color = text_field(entry, "color");
    where += ": \"color\"";
    term.color = parse_color(color);
    return term;
  } catch (const std::invalid_argument& error) {
    refuse(where + ": " + error.what());
  }
}

std::vector<Term> read_terms(Json document) {
  std::vector<Term> terms;
  const std::vector<Json> entries = field(document, "terms", Json::Kind::array, "a list").items();
  for (const Json entry : entries) terms.push_back(read_term(entry, terms.size() + 1));
  return terms;
}

Space read_space(Json document) {
  const std::string name = text_field(document, "space");
  const auto same_letter = [](char a, char b) { return a == (b | 32); };
  for (std::size_t i = 0; i < std::size(kSpaces); ++i) {
    if (std::ranges::equal(kSpaces[i], name, same_letter)) return static_cast<Space>(i);
  }
  refuse("space must be one of lab, luv, lsy, dkl, oklab, not '" + excerpt(name) + "'");
}

// `text` with `from` replaced by `to` throughout.
std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at; (at = text.find(from)) != text.npos; text.remove_prefix(at + from.size())) {
    result.append(text.substr(0, at)).append(to);
  }
  return result.append(text);
}

Json read_header(std::string_view text) {
  const Json document = [&] {
    try {
      return Json::parse(text);
    } catch (const std::invalid_argument& error) {
      refuse(std::string("not a lexicon: it is not valid JSON (") + error.what() + ")");
    }
  }();
  const auto format = document.find("format");
  if (!format || format->kind() != Json::Kind::string || format->string() != kFormat) {
    refuse("not a lexicon: the field \"format\" must be " + archive::quote(kFormat));
  }
  const Json version = field(document, "version");
  if (version.text().find_first_not_of("-0123456789") != text.npos) {
    refuse_value("version", "a whole number", version);
  }
  if (version.number() != kVersion) {
    refuse("\"version\" is " + excerpt(version.text()) + ", but this huelex reads " +
           std::to_string(kVersion) + (version.number() > kVersion ? "; upgrade huelex" : ""));
  }
  return document;
}

std::string write_term(const Term& term) {
  char color[8];
  std::snprintf(color, sizeof color, "#%02x%02x%02x", term.color[0], term.color[1], term.color[2]);
  std::string json = "    {\n      \"name\": " + archive::quote(term.name) +
                     ",\n      \"color\": " + archive::quote(color);
  const double* parameter = term.parameters.data();
  for (const auto [name, count] : kParameterFields) {
    std::string numbers = archive::format_number(*parameter++);
    for (std::size_t i = 1; i < count; ++i) numbers += ", " + archive::format_number(*parameter++);
    json += ",\n      " + archive::quote(name) + ": " +
            (count > 1 ? numbers.insert(0, 1, '[') + ']' : numbers);
  }
  return json + "\n    }";
}

}  // namespace

Lexicon Lexicon::from_json(std::string_view bytes) {
  check_size(bytes.size());
  const std::string text = archive::to_utf8(bytes);
  const Json document = read_header(text);
  std::vector<Term> terms = read_terms(document);
  const Space space = read_space(document);
  const Lexicon lexicon(std::move(terms), space);
  const auto all = lexicon.terms();
  for (auto term = all.begin(); term != all.end(); ++term) {
    if (std::ranges::find(all, term->name, &Term::name) == term) continue;
    refuse("terms: '" + term->name + "' is a duplicate");
  }
  const auto metadata = document.find("metadata");
  if (!metadata || metadata->text() == "null") return lexicon;
  return lexicon.with_metadata(replaced(metadata->text(), "\n  ", "\n"));
}

Lexicon Lexicon::from_bytes(std::span<const std::uint8_t> bytes) {
  if (!archive::has_signature(bytes)) {
    return from_json({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }
  if (bytes.size() <= kMaxFileBytes) {
    const Archive exported = Archive::from_bytes(bytes);
    if (exported.entries.contains("lexicon")) return exported.get<Lexicon>("lexicon");
  }
  refuse("not a lexicon: it is a model file, such as a classifier or a detector");
}

Lexicon Lexicon::load(const std::filesystem::path& path) {
  return from_bytes(archive::read_file(path, kMaxFileBytes + 1));
}

std::string_view Lexicon::metadata() const noexcept {
  return metadata_ ? std::string_view(*metadata_) : "{}";
}

Lexicon Lexicon::with_metadata(std::string_view json) const {
  const Json metadata = Json::parse(json);
  if (metadata.kind() != Json::Kind::object) refuse_value("metadata", "an object", metadata);
  Lexicon copy = *this;
  copy.metadata_ = std::make_shared<const std::string>(metadata.text());
  return copy;
}

std::string Lexicon::to_json() const {
  std::string json = "{\n  \"format\": " + archive::quote(kFormat) +
                     ",\n  \"version\": " + std::to_string(kVersion) +
                     ",\n  \"space\": " + archive::quote(kSpaces[static_cast<int>(space())]) +
                     ",\n  \"metadata\": " + replaced(metadata(), "\n", "\n  ") +
                     ",\n  \"terms\": [\n";
  for (const Term& term : terms())
    json += write_term(term) + (&term == &terms().back() ? "\n" : ",\n");
  json += "  ]\n}\n";
  check_size(json.size());
  return json;
}

}  // namespace huelex
