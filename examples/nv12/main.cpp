// Prints the objects in each raw NV12 frame on standard input, with their colours.
//
//   huelex export photo -o photo.huelex && huelex export road -o road.huelex
//   ffmpeg -i drive.mp4 -f rawvideo -pix_fmt nv12 - | detect_nv12 photo.huelex road.huelex 960 540
#include <array>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <huelex/detector.hpp>
#include <vector>

int main(int argc, char** argv) try {
  const int width = argc == 5 ? std::atoi(argv[3]) : 0, height = argc == 5 ? std::atoi(argv[4]) : 0;
  if (width <= 0 || height <= 0 || width % 2 || height % 2) {
    std::fputs("usage: detect_nv12 LEXICON DETECTOR WIDTH HEIGHT < FRAMES (even sizes)\n", stderr);
    return 2;
  }
  const auto lexicon = huelex::Archive::read(argv[1]).get<huelex::Lexicon>("lexicon");
  const auto detector = huelex::Detector::load(argv[2]);
  huelex::Scanner scanner(detector);
  scanner.reserve(width, height);

  const std::size_t pixels = std::size_t(width) * height;
  std::vector<std::uint8_t> buffer(pixels * 3 / 2);
  const auto frame = huelex::Image::nv12(buffer.data(), buffer.data() + pixels, width, height,
                                         {.matrix = huelex::usual_matrix(width, height)});
  std::array<huelex::Detection, 64> found;

  // Nothing is allocated from here on.
  for (int n = 0;; ++n) {
    const std::size_t got = std::fread(buffer.data(), 1, buffer.size(), stdin);
    if (got == 0) return 0;
    if (got < buffer.size()) {
      std::fprintf(stderr, "frame %d is cut short: are the width and height right?\n", n);
      return 1;
    }
    for (const auto& [box, score, label, color] : scanner.detect(frame, lexicon, found)) {
      std::printf("frame %d: %s %s at %.0f,%.0f,%.0f,%.0f, score %.2f\n", n,
                  color.term == huelex::kUnlabeled ? "?" : lexicon.terms()[color.term].name.c_str(),
                  detector.labels()[label].c_str(), box.x0, box.y0, box.x1, box.y1, score);
    }
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
