// Nothing is allocated for a frame after set-up. The linker sends the library's calls here.
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <new>

#include "graphs.hpp"
#include "huelex/context.hpp"
#include "huelex/resize.hpp"
#include "huelex/tracker.hpp"

static std::atomic<long> allocations;

#define COUNTED(Result, name, parameters, arguments) \
  extern "C" Result __real_##name parameters;        \
  extern "C" Result __wrap_##name parameters { return ++allocations, __real_##name arguments; }

COUNTED(void*, malloc, (size_t n), (n))
COUNTED(void*, calloc, (size_t n, size_t size), (n, size))
COUNTED(void*, realloc, (void* old, size_t n), (old, n))
COUNTED(void*, aligned_alloc, (size_t alignment, size_t n), (alignment, n))
COUNTED(int, posix_memalign, (void** out, size_t alignment, size_t n), (out, alignment, n))
COUNTED(void*, mmap, (void* at, size_t n, int a, int b, int c, long d), (at, n, a, b, c, d))

static void* allocate(std::size_t size, std::size_t alignment = 16) {
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment < 16 ? 16 : alignment, size)) throw std::bad_alloc();
  return memory;
}

// Were it inlined, GCC would take it for a mismatch with operator new.
__attribute__((noinline)) static void release(void* memory) { free(memory); }

using Alignment = std::align_val_t;
#define REPLACED(NEW, DELETE)                                                             \
  void* operator NEW(std::size_t n) { return allocate(n); }                               \
  void* operator NEW(std::size_t n, const std::nothrow_t&) noexcept { return malloc(n); } \
  void* operator NEW(std::size_t n, Alignment a) { return allocate(n, std::size_t(a)); }  \
  void operator DELETE(void* p) noexcept { release(p); }                                  \
  void operator DELETE(void* p, std::size_t) noexcept { release(p); }                     \
  void operator DELETE(void* p, Alignment) noexcept { release(p); }                       \
  void operator DELETE(void* p, std::size_t, Alignment) noexcept { release(p); }

REPLACED(new, delete)
REPLACED(new[], delete[])

namespace checks {

CHECK(detecting_and_tracking_allocate_nothing) {
  const Bytes scene = answers.bytes("scene_nv12"), noise = answers.bytes("noise_nv12");
  for (const int threads : {1, 2}) {
    const long at_first = allocations;
    Scanner scanner{Detector(answers.detector)};
    Tracker tracker;
    DetectOptions options;
    options.threshold = 0, options.min_size = 10 + 10 * threads;
    scanner.reserve(answers.width, answers.height, options, threads);
    const long after_setup = allocations;
    EXPECT(after_setup > at_first);

    Detection room[32];
    std::size_t tracks = 0;
    for (int i = 0; i < 4; ++i) {
      const Image frame = answers.nv12(i == 2 ? noise : scene);
      const auto found = scanner.detect(frame, answers.lexicon(), room, options, threads);
      tracks += tracker.update(found, i / 25.0, whole(frame)).size();
    }
    EXPECT(tracks > 0 && allocations == after_setup);
  }
}

CHECK(single_shot_detection_allocates_nothing) {
  const Detector detector(Archive::from_bytes(answers.bytes("single shot")));
  const Bytes planes = answers.bytes("tiles_nv12"), noise = answers.bytes("noise");
  const Image yuyv = Image::yuyv(noise.data(), answers.width, answers.height, {});
  for (const int threads : {1, 2}) {
    Scanner scanner(detector);
    DetectOptions options;
    options.threshold = 0;
    scanner.reserve(answers.width, answers.height, options, threads);
    const long after_setup = allocations;

    Detection room[128];
    bool read = false;
    for (const Image& frame : {answers.nv12(planes), answers.rgb(noise), yuyv}) {
      for (const Detection& d : scanner.detect(frame, answers.lexicon(), room, options, threads)) {
        read |= d.label.state != kNoState;
      }
    }
    EXPECT(read && allocations == after_setup);
  }
}

CHECK(a_full_tracker_allocates_nothing_and_takes_any_box) {
  constexpr std::size_t kCapacity = 64;
  Tracker tracker(0.5f, kCapacity);
  std::vector<Detection> found(2 * kCapacity);
  const long after_setup = allocations;
  for (std::uint32_t frame = 0; frame < 40; ++frame) {
    // The boxes pile up, spread out, and jump away, so that the hidden objects must make room.
    for (std::uint32_t i = 0; i < found.size(); ++i) {
      const float x = i * (frame % 20 < 10 ? 0.5f : 50.0f), y = frame / 20 * 900.0f;
      found[i] = {{x, y, x + 40, y + 40}, 0.9f, i % 2, {}};
    }
    found[0].box.x0 = NAN, found[1].box.y1 = INFINITY, found[2].score = NAN;
    const auto tracks = tracker.update(found, frame / 10.0);
    EXPECT(tracks.size() <= kCapacity && (frame != 39 || tracks.size() > kCapacity / 2));
    for (const Track& track : tracks) EXPECT(track.match.value_or(3) >= 3);
  }
  EXPECT(allocations == after_setup);
}

CHECK(a_reserved_runner_allocates_nothing) {
  const Bytes scene = answers.bytes("scene_nv12");
  for (const bool int8 : {false, true}) {
    Runner runner{Network(branching_graph(int8))};
    runner.reserve_scan(answers.width, answers.height);
    const long after_setup = allocations;
    for (const std::size_t cut : {0, 9, 33, 0}) {
      Image frame = answers.nv12(scene);
      frame.width -= 2 * cut, frame.height -= cut;
      EXPECT(runner.scan(frame).height > 0);
    }
    EXPECT(allocations == after_setup);
  }
}

CHECK(describing_allocates_nothing) {
  const Bytes scene = answers.bytes("scene_nv12"), mask(answers.width * answers.height, 1);
  const Image frame = answers.nv12(scene);
  const Lexicon& lexicon = answers.lexicon();
  const std::uint8_t* const masks[]{mask.data()};
  std::vector<float> shares(lexicon.size());
  Describer describer;
  describer.reserve(1);

  const long after_setup = allocations;
  const Box subject = find_subject(frame);
  Region boxed, masked;
  describer.describe(lexicon, frame, {&subject, 1}, &boxed, shares.data(), 1);
  describer.describe(lexicon, frame, masks, &masked, shares.data(), 1);
  EXPECT(boxed.term != kUnlabeled && masked.term != kUnlabeled && allocations == after_setup);
}

CHECK(naming_allocates_nothing) {
  const Bytes scene = answers.bytes("scene_nv12"), noise = answers.bytes("noise_nv12");
  const Lexicon& lexicon = answers.lexicon();
  Bytes labels(answers.width * answers.height);
  std::vector<std::uint64_t> counts(lexicon.size());
  lexicon.reserve_tables(answers.nv12(scene));
  Stream stream(lexicon, true);
  stream.label(answers.nv12(scene), labels.data());

  const long after_setup = allocations;
  for (const Bytes* planes : {&noise, &scene}) {
    lexicon.label(answers.nv12(*planes), labels.data());
    lexicon.count(answers.nv12(*planes), nullptr, counts.data());
    stream.label(answers.nv12(*planes), labels.data());
  }
  EXPECT(allocations == after_setup);
}

}  // namespace checks
