// The execution space that the runtime is compiled for, and Views over a caller's pointers.
#pragma once

#include <Kokkos_Core.hpp>
#include <type_traits>

#include "tally/core/array.hpp"
#include "tally/core/options.hpp"

namespace tally::runtime {

#ifdef TALLY_RUNTIME_ON_HOST  // the second copy in a GPU's Python package, which serves CPU arrays
using Exec = Kokkos::DefaultHostExecutionSpace;
#else
using Exec = Kokkos::DefaultExecutionSpace;
#endif
inline constexpr bool runs_on_host = Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

#ifdef TALLY_RUNTIME_FOR_PYTHON
inline constexpr bool serves_driver = false;
#else
inline constexpr bool serves_driver = true;
#endif

/// The Python package calls only these two, and builds much sooner without the driver's other strategies.
template <class Tag>
inline constexpr bool is_compiled = serves_driver || std::is_same_v<Tag, Auto> || std::is_same_v<Tag, Exact>;

template <class Data>
using Strided = Kokkos::View<Data, Kokkos::LayoutStride, Exec::memory_space, Kokkos::MemoryUnmanaged>;

template <class T>
[[gnu::noinline]] Strided<T*> column_view(const detail::Array<T>& array) {
  return Strided<T*>(array.data, Kokkos::LayoutStride(array.rows, array.row_stride));
}

}  // namespace tally::runtime
