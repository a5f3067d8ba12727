// Kokkos inside an interpreter: started by the first call, ended after Python, and usable after a fork.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "runtime/space.hpp"
#include "tally/core/callback.hpp"
#include "tally/core/options.hpp"

namespace tally::python {

using runtime::Exec;
using Size = detail::Size;

/// Where a call runs. All but the first member are for a GPU.
struct Queue {
  bool tiny = false;  ///< a host then wakes no other thread
  int device = 0;
  /// Without a stream, the call runs on the default one, takes its workspace from Kokkos, and waits.
  std::optional<void*> stream;
  /// The framework's allocator. Its memory must not be reused before the work on the stream is done.
  std::function<void*(std::size_t bytes)> allocate;
};

using Work = detail::Callback<void(const Exec&, const Options&)>;

/// Calls `work` with an instance and a workspace. Any thread may call this, but must not hold the GIL.
void run(const Queue& queue, Work work);

/// Registers the handlers for fork and exit. `release` destroys whatever the module still holds of Kokkos.
void install_handlers(void (*release)());

}  // namespace tally::python
