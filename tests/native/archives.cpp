// Damaged model files are refused, or give a model that runs.
#include <cstdlib>
#include <cstring>
#include <random>

#include "checks.hpp"
#include "huelex/detector.hpp"

namespace checks {

// Makes the checksum right again, so that the damage reaches the parser.
static void reseal(Bytes& file) {
  std::uint32_t crc = ~0u;
  for (std::size_t i = 0; i + 4 < file.size(); ++i) {
    crc ^= file[i];
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xedb88320;
  }
  crc = ~crc;
  std::memcpy(&file[file.size() - 4], &crc, 4);
}

// Where the counts and settings are: they have zero bytes, which weights seldom have.
static std::vector<std::size_t> settings_in(const Bytes& file) {
  std::vector<std::size_t> places;
  for (std::size_t i = 12; i + 8 < file.size(); ++i) {
    if (!file[i + 1] && !file[i + 2]) places.push_back(i);
  }
  return places;
}

CHECK(cut_and_altered_files_are_refused) {
  const Bytes file = answers.detector.to_bytes();
  EXPECT(Archive::from_bytes(file).to_bytes() == file);
  for (std::size_t size = 0; size < file.size(); size += 1 + size / 4) {
    Bytes cut(file.begin(), file.begin() + size), altered = file;
    EXPECT(refuses([&] { Archive::from_bytes(cut); }));
    if (size >= 4) reseal(cut);
    EXPECT(refuses([&] { Archive::from_bytes(cut); }));
    altered[size] ^= 1;
    EXPECT(refuses([&] { Archive::from_bytes(altered); }));
  }
  EXPECT(refuses([&] { Detector{answers}; }));
}

// HUELEX_FUZZ sets the number of files, for a longer run.
CHECK(altered_settings_never_crash) {
  Archive both = answers.detector;
  both.entries.emplace("lexicon", answers.lexicon());
  const Bytes file = both.to_bytes(), scene = answers.bytes("scene");
  const Image frame = Image::packed(scene.data(), 64, 48, Order::rgb, 3 * answers.width);
  const std::vector<std::size_t> places = settings_in(file);
  const int rounds = std::getenv("HUELEX_FUZZ") ? std::atoi(std::getenv("HUELEX_FUZZ")) : 100;
  std::mt19937 random(rounds);
  int refused = 0;
  for (int i = 0; i < rounds; ++i) {
    Bytes altered = file;
    for (int n = 1 + random() % 2; n; --n) {
      const std::uint32_t words[]{
          0, 1, 2, 3, 255, 0x7fffffff, ~0u, 0x7f7fffff, std::uint32_t(random())};
      const std::size_t at =
          i % 8 ? places[random() % places.size()] : random() % (file.size() - 4);
      std::memcpy(&altered[at], &words[random() % std::size(words)], random() % 2 ? 1 : 4);
    }
    reseal(altered);
    refused += refuses([&] {
      const Archive archive = Archive::from_bytes(altered);
      Detection room[8];
      Scanner(Detector(archive)).detect(frame, archive.get<Lexicon>("lexicon"), room, {}, 1);
    });
  }
  EXPECT(refused > 0 && refused < rounds);
}

}  // namespace checks
