// GPU instances on a framework's streams. This is the only vendor code of the bindings.
#pragma once

#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>

#include "python/bindings/session.hpp"

#if defined(KOKKOS_ENABLE_CUDA)
#define TALLY_GPU(name) cuda##name
#elif defined(KOKKOS_ENABLE_HIP)
#define TALLY_GPU(name) hip##name
#endif

#ifdef TALLY_GPU
namespace tally::python {

inline void require_success(TALLY_GPU(Error_t) error) {
  if (error == TALLY_GPU(Success)) return;
  throw std::runtime_error(std::string("tally was built for a GPU, which reports: ") +
                           TALLY_GPU(GetErrorString)(error));
}

/// Throws where there is no usable GPU, on which Kokkos would abort.
inline int current_device() {
  int count = 0, device = 0;
  require_success(TALLY_GPU(GetDeviceCount)(&count));
  require_success(TALLY_GPU(GetDevice)(&device));
  return device;
}

class StreamInstances {
 public:
  template <class Call>
  void run(const Queue& queue, const Call& call) {
    const std::lock_guard lock(mutex_);
    const OnDevice on_device(queue.device);
    auto* const stream = static_cast<Stream>(queue.stream.value_or(nullptr));
    if (!instances_.contains({queue.device, stream}) && is_capturing(stream)) return run_beside(queue, stream, call);
    const Gpu& exec = instance(queue.device, stream);
    if (!sides_.contains(queue.device)) add_side(queue.device);
    run_on(exec, queue, call);
  }

  /// The instances are left alone: destroying one waits for its stream, which its owner may have destroyed.
  void clear() {}

 private:
  using Gpu = Kokkos::DefaultExecutionSpace;
  using Stream = TALLY_GPU(Stream_t);

  struct Side {
    Stream stream;
    TALLY_GPU(Event_t) event;
  };

  class OnDevice {
   public:
    explicit OnDevice(int device) {
      require_success(TALLY_GPU(GetDevice)(&before_));
      require_success(TALLY_GPU(SetDevice)(device));
      changed_ = device != before_;
    }
    OnDevice(const OnDevice&) = delete;
    OnDevice& operator=(const OnDevice&) = delete;
    ~OnDevice() {
      if (changed_) static_cast<void>(TALLY_GPU(SetDevice)(before_));
    }

   private:
    int before_ = 0;
    bool changed_ = false;
  };

  static bool is_capturing(Stream stream) {
    auto status = TALLY_GPU(StreamCaptureStatusNone);
    require_success(TALLY_GPU(StreamIsCapturing)(stream, &status));
    return status != TALLY_GPU(StreamCaptureStatusNone);
  }

  template <class Call>
  static void run_on(const Gpu& exec, const Queue& queue, const Call& call) {
    Workspace workspace =
        queue.stream ? Workspace(exec, Allocator{queue.allocate, [](void*, std::size_t) {}, true}) : Workspace(exec);
    call(exec, Options{.workspace = &workspace});
    if (!queue.stream) exec.fence("tally::python::wait");
  }

  const Gpu& instance(int device, Stream stream) {
    return instances_.try_emplace({device, stream}, stream).first->second;
  }

  void add_side(int device) {
    Side side{};
    require_success(TALLY_GPU(StreamCreateWithFlags)(&side.stream, TALLY_GPU(StreamNonBlocking)));
    require_success(TALLY_GPU(EventCreateWithFlags)(&side.event, TALLY_GPU(EventDisableTiming)));
    instance(device, side.stream);
    sides_.emplace(device, side);
  }

  /// Wrapping a stream allocates, which a capture forbids, and PyTorch captures on a stream of its own. So the work
  /// goes to a stream that was wrapped earlier, which joins the capture between two events.
  template <class Call>
  void run_beside(const Queue& queue, Stream stream, const Call& call) {
    const auto found = sides_.find(queue.device);
    if (found == sides_.end()) throw std::runtime_error("tally: make one call on this GPU before capturing a graph");
    const Side& side = found->second;
    const auto order = [&](Stream first, Stream then) {
      require_success(TALLY_GPU(EventRecord)(side.event, first));
      require_success(TALLY_GPU(StreamWaitEvent)(then, side.event, 0));
    };
    order(stream, side.stream);
    try {
      run_on(instance(queue.device, side.stream), queue, call);
    } catch (...) {
      order(side.stream, stream);
      throw;
    }
    order(side.stream, stream);
  }

  std::mutex mutex_;
  std::map<std::pair<int, Stream>, Gpu> instances_;
  std::map<int, Side> sides_;
};

}  // namespace tally::python
#endif
