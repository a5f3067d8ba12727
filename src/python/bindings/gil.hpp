// Runs work with the GIL released.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <memory>
#include <vector>

#include "python/bindings/session.hpp"

namespace tally::python {

namespace nb = nanobind;

/// Once the interpreter is exiting, Python ends a daemon thread that asks for the GIL by unwinding its stack, which
/// aborts in C++. Such a thread sleeps until the process ends.
inline void take_gil(PyThreadState* state) noexcept {
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    for (;;) pause();
  }
}

/// `queue` is None, or a stream's handle and a function that turns bytes into an object with data_ptr().
inline void run_without_gil(int device, nb::handle queue, Work work, bool tiny = false) {
  std::vector<nb::object> blocks;
  Queue where;
  where.tiny = tiny;
  where.device = device;
  PyThreadState* state = nullptr;
  if (!queue.is_none()) {
    where.stream = PyLong_AsVoidPtr(nb::object(queue[0]).ptr());
    where.allocate = [&](std::size_t bytes) {
      take_gil(state);
      const std::unique_ptr<PyThreadState*, void (*)(PyThreadState**)> release(
          &state, [](PyThreadState** saved) { *saved = PyEval_SaveThread(); });
      blocks.push_back(queue[1](bytes, device));
      return PyLong_AsVoidPtr(blocks.back().attr("data_ptr")().ptr());
    };
  }
  state = PyEval_SaveThread();
  const std::unique_ptr<PyThreadState*, void (*)(PyThreadState**)> retake(
      &state, [](PyThreadState** saved) { take_gil(*saved); });
  run(where, work);
}

}  // namespace tally::python
