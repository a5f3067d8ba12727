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

/// Memory from a framework's allocator, which goes back to it, in the stream's order, when the call ends.
class Blocks {
 public:
  explicit Blocks(nb::handle queue) : queue_(queue) {}
  Blocks(const Blocks&) = delete;
  Blocks& operator=(const Blocks&) = delete;
  ~Blocks() {
    for (const nb::object& address : addresses_) {
      if (!nb::steal(PyObject_CallOneArg(PyTuple_GET_ITEM(queue_.ptr(), 2), address.ptr()))) {
        PyErr_WriteUnraisable(queue_.ptr());
      }
    }
  }

  void* allocate(std::size_t bytes) {
    addresses_.push_back(queue_[1](bytes, queue_[0]));
    return PyLong_AsVoidPtr(addresses_.back().ptr());
  }

 private:
  nb::handle queue_;
  std::vector<nb::object> addresses_;
};

/// `queue` is None, or a tuple of a stream's handle, allocate(bytes, stream) and deallocate(address).
inline void run_without_gil(int device, nb::handle queue, Work work, bool tiny = false) {
  Blocks blocks(queue);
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
      return blocks.allocate(bytes);
    };
  }
  state = PyEval_SaveThread();
  const std::unique_ptr<PyThreadState*, void (*)(PyThreadState**)> retake(
      &state, [](PyThreadState** saved) { take_gil(*saved); });
  run(where, work);
}

}  // namespace tally::python
