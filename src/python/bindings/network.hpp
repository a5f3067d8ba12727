// A Network that calls tally._network.Network, and so mpi4py.
#pragma once

#include <nanobind/nanobind.h>

#include "python/bindings/gil.hpp"
#include "tally/distributed/network.hpp"

namespace tally::python {

/// It is made and destroyed with the GIL, and takes it for each call.
class PythonNetwork final : public Network {
 public:
  explicit PythonNetwork(nb::handle network)
      : network_(nb::borrow(network)),
        rank_(nb::cast<int>(network.attr("rank"))),
        size_(nb::cast<int>(network.attr("size"))),
        gpu_aware_(nb::cast<bool>(network.attr("gpu_aware"))) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] bool takes_device_memory() const override { return gpu_aware_; }

  void merge(void* data, std::int64_t count, Merge how) const override {
    const bool narrow = how == Merge::sum_f32 || how == Merge::sum_32 || how == Merge::max_32;
    const nb::gil_scoped_acquire gil;
    network_.attr("merge")(view(data, count * (narrow ? 4 : 8)), static_cast<int>(how));
  }

  void all_to_all(const std::int64_t* sent, std::int64_t* received) const override {
    const nb::gil_scoped_acquire gil;
    network_.attr("all_to_all")(view(sent, size_ * sizeof *sent), view(received, size_ * sizeof *sent));
  }

  void start(std::span<const Message> sends, std::span<const Message> receives) const override {
    const nb::gil_scoped_acquire gil;
    network_.attr("start")(listed(sends), listed(receives));
  }

  void progress() const override { call("progress"); }
  void finish() const override { call("finish"); }

 private:
  void call(const char* method) const {
    const nb::gil_scoped_acquire gil;
    network_.attr(method)();
  }

  static nb::object view(const void* data, std::size_t bytes) {
    PyObject* const made = PyMemoryView_FromMemory(static_cast<char*>(const_cast<void*>(data)),
                                                   static_cast<Py_ssize_t>(bytes), PyBUF_WRITE);
    if (!made) throw nb::python_error();
    return nb::steal(made);
  }

  static nb::list listed(std::span<const Message> messages) {
    nb::list all;
    for (const Message& message : messages) {
      if (message.bytes > 0) all.append(nb::make_tuple(message.rank, view(message.data, message.bytes)));
    }
    return all;
  }

  nb::object network_;
  int rank_, size_;
  bool gpu_aware_;
};

}  // namespace tally::python
