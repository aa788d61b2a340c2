// Learned context: local colour constancy and edge-aware pooling, both steered by a small network.
// The network names nothing, so it serves any lexicon. context.md is its model card.
//
// 1. 64 x 64 pixels are picked from the picture. Each 2 x 2 of them make a node, whose colour is
//    the one nearest to their mean. A strong cast is undone first (cast.cpp).
// 2. The network sees the 32 x 32 nodes. It gives a smooth map of affine colour corrections (as in
//    Gharbi et al., 2017), says how each node pools, and tells flat graphics, which are left alone.
// 3. The lexicon scores each node's corrected colour, and the evidence is pooled over surfaces
//    (nodes.simd.cpp). That gives each node a label, and a reach in colour.
// 4. A pixel takes the label of the most alike of the four nodes around it (tiles.simd.cpp).
// 5. A pixel beyond the reach of all four is a detail, such as a lamp or a lane line. It is
//    corrected by a second map, and named alone.
#include "huelex/context.hpp"

#include "context/tiles.hpp"

namespace huelex {
namespace {

Analysis& thread_analysis() {
  thread_local const auto analysis = std::make_unique<Analysis>();
  return *analysis;
}

}  // namespace

Light estimate_light(const Image& image) {
  if (!has_context(image)) return {};
  Analysis& analysis = thread_analysis();
  analysis.look(image, PreparedLight({}));
  return analysis.is_graphic() ? Light{} : undoing(analysis.estimate_cast().cast);
}

void label_in_context(const Lexicon& lexicon, const Image& image, const Light& light,
                      Analysis& analysis, std::uint8_t* labels, int threads) {
  const PreparedLight prepared(light);
  if (has_context(image)) analysis.look(image, prepared);
  if (!has_context(image) || analysis.is_graphic()) {
    return label(lexicon, image, light, labels, threads);
  }
  analysis.name_nodes(PreparedLexicon::of(lexicon));
  label_tiles(PreparedLexicon::of(lexicon), image, prepared, {&analysis}, labels, threads);
}

void label_in_context(const Lexicon& lexicon, const Image& image, const Light& light,
                      std::uint8_t* labels, int threads) {
  label_in_context(lexicon, image, light, thread_analysis(), labels, threads);
}

void label_in_context(const Lexicon& lexicon, const Image& image, std::uint8_t* labels,
                      int threads) {
  label_in_context(lexicon, image, Light{}, labels, threads);
}

}  // namespace huelex
