// timer FOLDER JOB THREADS: prints the median seconds of one call, and the first frame's answer.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <huelex/detector.hpp>
#include <numeric>

using namespace huelex;
using Clock = std::chrono::steady_clock;

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  constexpr std::size_t kWidth = 960, kHeight = 540, kPixels = kWidth * kHeight;
  const std::filesystem::path folder = argv[1];
  const std::string job = argv[2];
  const int threads = std::stoi(argv[3]);
  const Lexicon lexicon = Archive::read(folder / "lexicon").get<Lexicon>("lexicon");
  Scanner scanner(Detector::load(folder / "detector"));
  std::ifstream file(folder / "frames", std::ios::binary);
  const std::vector<std::uint8_t> bytes(std::istreambuf_iterator<char>(file), {});

  std::vector<std::uint8_t> labels(kPixels);
  const auto call = [&](std::size_t number) -> std::size_t {
    const std::uint8_t* y = &bytes[number * kPixels * 3 / 2 % bytes.size()];
    const Image frame = Image::i420(y, y + kPixels, y + kPixels * 5 / 4, kWidth, kHeight, {});
    if (job == "detect") {
      Detection found[128];
      return scanner.detect(frame, lexicon, found, {}, threads).size();
    }
    if (job == "describe") {
      const Box box{100, 280, 220, 370};
      Region region;
      describe(lexicon, frame, {&box, 1}, &region, nullptr, threads);
      return region.term;
    }
    lexicon.label(frame, labels.data(), threads);
    return 0;
  };

  std::vector<double> times;
  for (const auto end = Clock::now() + std::chrono::milliseconds(400); Clock::now() < end;) {
    const auto start = Clock::now();
    call(times.size());
    times.push_back(std::chrono::duration<double>(Clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  const std::size_t answer = call(0);
  std::printf("%g %zu\n", times[times.size() / 2],
              std::accumulate(labels.begin(), labels.end(), answer));
}
