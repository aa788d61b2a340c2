// Prints the objects in each raw NV12 frame on standard input, as "red car" or "light: green".
//
//   huelex export photo -o photo.huelex && huelex export road -o road.huelex
//   ffmpeg -i drive.mp4 -f rawvideo -pix_fmt nv12 - | detect_nv12 photo.huelex road.huelex 960 540
#include <array>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <huelex/detector.hpp>
#include <string>
#include <vector>

static void print_caption(const huelex::Detection& d, const huelex::Detector& detector,
                          const huelex::Lexicon& lexicon) {
  const std::string& label = detector.labels()[d.label];
  if (d.label.state != huelex::kNoState) {
    std::printf("%s: %s", label.c_str(), detector.states()[d.label.state].c_str());
  } else if (d.color.term == huelex::kUnlabeled || label == "light") {
    std::printf("%s", label.c_str());
  } else if (label == "person") {
    std::printf("person in %s", lexicon.terms()[d.color.term].name.c_str());
  } else {
    std::printf("%s %s", lexicon.terms()[d.color.term].name.c_str(), label.c_str());
  }
}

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
    for (const huelex::Detection& d : scanner.detect(frame, lexicon, found)) {
      std::printf("frame %d: ", n);
      print_caption(d, detector, lexicon);
      std::printf(" at %.0f,%.0f,%.0f,%.0f, score %.2f\n", d.box.x0, d.box.y0, d.box.x1, d.box.y1,
                  d.score);
    }
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
