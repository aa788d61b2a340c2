#pragma once

#include <cstddef>

#include "runtime/threads.hpp"

namespace huelex {

using ChunkFunction = void(const void* body, std::size_t begin, std::size_t end, int worker);
void run_chunks(std::size_t count, double item_ns, int threads, ChunkFunction* call,
                const void* body);

// Calls body(begin, end, worker) on chunks that together cover [0, count) once. Workers take
// chunks as they become free, so results must not depend on which worker ran what.
//
// `item_ns` is a rough cost of one item in nanoseconds; it sets the chunk size and whether more
// threads pay. An exception from the body or the interrupt check stops the loop and is rethrown.
// A nested call runs on its caller's thread, as worker 0.
template <class Body>
void parallel_for(std::size_t count, double item_ns, int threads, const Body& body) {
  run_chunks(
      count, item_ns, threads,
      [](const void* erased, std::size_t begin, std::size_t end, int worker) {
        (*static_cast<const Body*>(erased))(begin, end, worker);
      },
      &body);
}

}  // namespace huelex
