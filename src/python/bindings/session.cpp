#include "python/bindings/session.hpp"

#include <Python.h>
#include <pthread.h>
#include <unistd.h>

#include <cfenv>
#include <chrono>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <stdexcept>

#include "python/bindings/host_instances.hpp"
#include "python/bindings/streams.hpp"

namespace tally::python {
namespace {

/// How long the exit waits for a daemon thread's call. Such a thread may never return, if it needs the GIL.
constexpr std::chrono::seconds longest_exit_wait{10};

#ifdef TALLY_PYTHON_ON_GPU
using Instances = StreamInstances;
#else
using Instances = HostInstances;
#endif

struct Session {
  std::shared_timed_mutex calls;  ///< shared by each call; a fork and the exit wait for all of them
  std::once_flag started;
  pid_t owner = 0;  ///< the process that initialized Kokkos, if this module did
  Instances instances;
  void (*release)() = nullptr;
};

/// Never destroyed, because other threads may outlive static destructors.
Session& session() {
  static auto* const only = new Session;
  return *only;
}

/// XLA flushes subnormals on its threads, and PyTorch on request, which would make an exact sum wrong.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
  ~DefaultArithmetic() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_;
};

void start() {
  if (!Kokkos::is_initialized() && !Kokkos::is_finalized()) {
    Kokkos::InitializationSettings settings;
    settings.set_disable_warnings(true);
#ifdef TALLY_GPU
    settings.set_device_id(current_device());
#endif
    HostInstances::initialize(settings);
    session().owner = getpid();
  }
  // A hook, because a shared Kokkos may be finalized by another module.
  Kokkos::push_finalize_hook([] {
    session().release();
    session().instances.clear();
  });
}

void stop() {
  Session& all = session();
  const bool usable = std::is_same_v<Kokkos::DefaultExecutionSpace, Kokkos::DefaultHostExecutionSpace>
                          ? all.owner != 0
                          : all.owner == getpid();  // a GPU's runtime does not survive a fork
  if (all.calls.try_lock_for(longest_exit_wait) && usable && Kokkos::is_initialized()) Kokkos::finalize();
}

}  // namespace

void run(const Queue& queue, Work work) {
  Session& all = session();
  const DefaultArithmetic arithmetic;
  const std::shared_lock lock(all.calls);
  std::call_once(all.started, start);
  if (Kokkos::is_finalized()) throw std::runtime_error("tally: Kokkos has been finalized");
  all.instances.run(queue, work);
}

void install_handlers(void (*release)()) {
  session().release = release;
  Py_AtExit(stop);
  if constexpr (runtime::runs_on_host) {
    pthread_atfork(
        [] {
          session().calls.lock();
          HostInstances::stop_threads();
        },
        [] { session().calls.unlock(); },
        [] { std::construct_at(&session().calls); });  // the child's thread is not the one that locked it
  }
}

}  // namespace tally::python
