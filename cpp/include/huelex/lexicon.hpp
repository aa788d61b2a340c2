// Colour terms as ellipsoids, and the naming of pixels.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "huelex/color.hpp"

namespace huelex {

// The label of a pixel that has no colour.
inline constexpr std::uint8_t kUnlabeled = 255;
inline constexpr std::size_t kMaxTerms = 255;

// Throws std::invalid_argument unless the name is 1 to 100 printable characters of UTF-8.
void check_term_name(std::string_view name);

class PreparedLexicon;

struct Term {
  std::string name;
  // Centre, semi-axes, angles in radians (R = Rz Ry Rx), steepness.
  std::array<double, 10> parameters;
  std::array<std::uint8_t, 3> color;  // for display
};

// Immutable, cheap to copy, and safe to share between threads. Outputs are packed, row after row,
// in buffers that the caller owns and that do not overlap the image.
class Lexicon {
 public:
  // Throws std::invalid_argument, naming the term and the field, for an unusable parameter.
  explicit Lexicon(std::vector<Term> terms, Space space = Space::lab);

  // Reads a lexicon's JSON file, or a model file that has the entry "lexicon". Throws
  // std::invalid_argument, naming the field that is wrong, or std::system_error if the file cannot
  // be read.
  static Lexicon load(const std::filesystem::path& path);
  // The same for the contents of such a file, and of a JSON file alone.
  static Lexicon from_bytes(std::span<const std::uint8_t> bytes);
  static Lexicon from_json(std::string_view json);
  static constexpr std::size_t kMaxFileBytes = std::size_t{4} << 20;

  // The text of the lexicon's file. Its numbers read back exactly.
  std::string to_json() const;

  // Notes that are saved with the lexicon, as a JSON object. The copy shares the label tables.
  std::string_view metadata() const noexcept;
  Lexicon with_metadata(std::string_view json) const;

  std::span<const Term> terms() const noexcept;
  std::size_t size() const noexcept { return terms().size(); }
  Space space() const noexcept;

  // The index of the term with the highest score z.
  std::uint8_t label(std::uint8_t r, std::uint8_t g, std::uint8_t b) const;
  void label(const Image& image, std::uint8_t* labels, int threads = 0) const;

  // size() floats a pixel: z, or its sigmoid. NaN for a pixel without a colour.
  void scores(const Image& image, float* out, int threads = 0) const;
  void memberships(const Image& image, float* out, int threads = 0) const;

  // Adds the number of pixels of each term to `counts`, which has size() entries. `mask` is null,
  // or a byte a pixel that is zero for those to leave out.
  void count(const Image& image, const std::uint8_t* mask, std::uint64_t* counts,
             int threads = 0) const;

  // Label tables are mapped once about half a million 8-bit pixels have been named, and fill as
  // colours turn up. This maps the ones for images of this format now, so that no later call
  // allocates.
  void reserve_tables(const Image& like) const;

  // The address space of the tables mapped so far.
  std::size_t table_bytes() const noexcept;

 private:
  friend class PreparedLexicon;
  std::shared_ptr<const PreparedLexicon> prepared_;
  std::shared_ptr<const std::string> metadata_;
};

}  // namespace huelex
