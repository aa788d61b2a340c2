#include "huelex/context.hpp"

#include <cmath>
#include <cstring>

#include "color/reader.hpp"
#include "context/light.hpp"
#include "naming/labeler.hpp"

namespace huelex {
namespace {

// The context of one picture, and the room to work it out.
class Scene {
 public:
  // `grid` holds the picture's nodes as they were read.
  void settle(const PreparedLexicon& model, const Grid& grid, const Light& light) {
    gains_ = gains_for(light);
    grid_ = grid;
    for (std::size_t block = 0; block < std::size(grid_.at); ++block) {
      Planes coordinates, lab;
      light_kernels().apply(gains_, grid_.at[block], kBlock);
      to_coordinates(grid_.at[block], kBlock, model.space, coordinates);
      if (model.space != Space::lab) to_coordinates(grid_.at[block], kBlock, Space::lab, lab);
      const std::size_t offset = block * sizeof lab.at[0];
      const auto copy = [&](const float* from, Sheet& to) {
        std::memcpy(reinterpret_cast<char*>(&to) + offset, from, sizeof lab.at[0]);
      };
      for (int c = 0; c < 3; ++c) {
        copy(coordinates.at[c], pooling_.coordinates[c]);
        copy((model.space == Space::lab ? coordinates : lab).at[c], pooling_.lab[c]);
      }
    }
    context_kernels().pool(model.ellipsoids(), grid_, pooling_, verdicts_);
  }

  // `labels` has room for a whole block. The words are left corrected for the light.
  void label(const Labeler& labeler, Words& words, Run run, std::uint8_t* labels) const {
    light_kernels().apply(gains_, words, run.count);
    labeler.label(words, run.count, labels);
    context_kernels().spread(verdicts_, grid_.step, words, run, labels);
  }

 private:
  Gains gains_;
  Grid grid_;
  Pooling pooling_;
  Verdicts verdicts_{};
};

// Calls body(run, words, block_labels) for each block of each row, and keeps the labels it leaves.
template <class Body>
void label_blocks(const Image& image, double pixel_ns, int threads, std::uint8_t* labels,
                  const Body& body) {
  parallel_for(image.height, 20 + pixel_ns * image.width, threads,
               [&](std::size_t begin, std::size_t end, int) {
                 alignas(64) std::uint8_t block[kBlock]{};
                 for (std::size_t y = begin; y < end; ++y) {
                   for_each_block(Run{0, y, image.width}, [&](Run run, std::size_t) {
                     Words words;
                     read_words(image, run, words);
                     body(run, words, block);
                     std::memcpy(labels + y * image.width + run.x, block, run.count);
                   });
                 }
               });
}

// A pan changes the nodes but not their histogram, and a slow fade the histogram but hardly the
// nodes. A cut changes both.
bool is_cut(const Grid& before, const Grid& after) {
  constexpr int kLevels = 12;
  constexpr double kMoved = 0.25;
  int bins[8 * 8 * 8]{};
  std::size_t change = 0, moved = 0;
  for (std::size_t row = 0; row < after.rows; ++row) {
    for (std::size_t column = 0; column < after.columns; ++column) {
      const std::uint32_t a = before.node(row, column), b = after.node(row, column);
      const auto bin = [](std::uint32_t w) {
        return (w >> 5 & 7) | (w >> 10 & 0x38) | (w >> 15 & 0x1c0);
      };
      ++bins[bin(a)], --bins[bin(b)];
      for (int shift : {0, 8, 16})
        change += std::abs(int(a >> shift & 255) - int(b >> shift & 255));
    }
  }
  for (int surplus : bins) moved += std::max(surplus, 0);
  const std::size_t nodes = after.rows * after.columns;
  return change > 3 * kLevels * nodes && moved > kMoved * nodes;
}

}  // namespace

void label_in_context(const Lexicon& lexicon, const Image& image, const Light& light,
                      std::uint8_t* labels, int threads) {
  if (image.width == 0 || image.height == 0) return;
  Grid grid;
  read_grid(image, grid);
  const std::unique_ptr<Scene> scene(new Scene);
  scene->settle(PreparedLexicon::of(lexicon), grid, light);
  const Labeler labeler(PreparedLexicon::of(lexicon), Image{}, image.width * image.height);
  label_blocks(image, 0.8 + labeler.pixel_ns(), threads, labels,
               [&](Run run, Words& words, std::uint8_t* block) {
                 scene->label(labeler, words, run, block);
               });
}

struct Stream::State {
  State(Lexicon lexicon, bool context)
      : lexicon(std::move(lexicon)), scene(context ? new Scene : nullptr) {}

  const Lexicon lexicon;
  const std::unique_ptr<Scene> scene;
  bool running = false;
  std::size_t width = 0, height = 0;
  Grid last;
  Light light{};
  std::vector<std::uint32_t> memory;  // rows padded to whole vectors, like `held`
  std::vector<std::uint8_t> held;
};

Stream::Stream(Lexicon lexicon, bool context)
    : state_(std::make_unique<State>(std::move(lexicon), context)) {}
Stream::Stream(Stream&&) noexcept = default;
Stream& Stream::operator=(Stream&&) noexcept = default;
Stream::~Stream() = default;

void Stream::reset() noexcept { state_->running = false; }

void Stream::label(const Image& frame, std::uint8_t* labels, int threads) {
  // The light follows its estimate with a time constant of about ten frames.
  constexpr float kLightRate = 0.1f;
  State& s = *state_;
  if (frame.width == 0 || frame.height == 0) return;
  Grid grid;
  read_grid(frame, grid);
  const bool continues =
      s.running && s.width == frame.width && s.height == frame.height && !is_cut(s.last, grid);
  s.running = false;  // until this frame is done: it may be interrupted
  const std::size_t stride = (frame.width + 15) / 16 * 16;
  if (!continues) {
    s.memory.resize(stride * frame.height);
    s.held.assign(stride * frame.height, kUnlabeled);
    s.width = frame.width, s.height = frame.height;
  }
  s.last = grid;
  if (s.scene) {
    const Light now = estimate_light(grid);
    for (int c = 0; c < 3; ++c)
      s.light[c] = continues ? std::lerp(s.light[c], now[c], kLightRate) : now[c];
    s.scene->settle(PreparedLexicon::of(s.lexicon), grid, s.light);
  }
  const Labeler labeler(PreparedLexicon::of(s.lexicon), Image{}, Labeler::kTablePixels);
  label_blocks(frame, (s.scene ? 1.2 : 0.4) + labeler.pixel_ns(), threads, labels,
               [&](Run run, Words& words, std::uint8_t* block) {
                 s.scene ? s.scene->label(labeler, words, run, block)
                         : labeler.label(words, run.count, block);
                 const std::size_t at = run.y * stride + run.x;
                 context_kernels().steady(words, run.count, &s.memory[at], &s.held[at], block);
               });
  s.running = true;
}

}  // namespace huelex
