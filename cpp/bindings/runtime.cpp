#include "huelex/runtime.hpp"

#include <chrono>
#include <thread>

#include "bindings/common.hpp"
#include "runtime/contention.hpp"

namespace huelex::bindings {
namespace {

unsigned long main_thread;

// Python runs signal handlers on its main thread only, so no other needs to wait for the GIL.
void check_signals() {
  if (PyThread_get_thread_ident() != main_thread) return;
  const py::gil_scoped_acquire locked;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

}  // namespace

// Once Python is shutting down, it ends any other thread that asks for the GIL by unwinding its
// stack, whose destructors need the GIL. Such a thread sleeps instead, as it does from Python 3.14.
GilRelease::~GilRelease() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

void register_runtime(py::module_& m) {
  main_thread =
      py::module_::import("threading").attr("main_thread")().attr("ident").cast<unsigned long>();
  set_interrupt_check(check_signals);

  m.def("supported_isas", supported_isas);
  m.def("isa", isa);
  m.def("set_isa", set_isa, "name"_a);
  m.def("has_openmp", has_openmp);
  m.def("default_threads", default_threads);
  m.def("note_decoding", note_decoding);
  m.def("tables_enabled", tables_enabled);
  m.def("enable_tables", enable_tables, "enabled"_a);
}

}  // namespace huelex::bindings
