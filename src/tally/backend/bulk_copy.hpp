// A copy from a team's scratch to global memory. From sm_90 on, the copy engine makes it while the team works on.
#pragma once

#include <Kokkos_Core.hpp>

#include "tally/backend/launcher.hpp"
#include "tally/backend/vector_ops.hpp"

namespace tally::backend {

/// The whole team calls this after it has written the source, and it holds a barrier. The addresses and the size
/// are multiples of 16 bytes. The source is in use until finish_copy() and then a barrier have passed.
template <TeamHandle Team>
KOKKOS_FORCEINLINE_FUNCTION void start_copy(const Team& team, void* to, const void* from, int bytes) {
#if TALLY_CUDA_DEVICE >= 900
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  team.barrier();
  if (team.rank() == 0 && bytes > 0) {
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(__cvta_generic_to_global(to)),
                 "r"(static_cast<unsigned>(__cvta_generic_to_shared(from))), "r"(bytes)
                 : "memory");
    asm volatile("cp.async.bulk.commit_group;");
  }
#else
  using Pack = Vector<std::uint32_t, wide_bytes / 4>;
  team.barrier();
  for (int i = team.rank(); i < bytes / wide_bytes; i += team.size())
    static_cast<Pack*>(to)[i] = static_cast<const Pack*>(from)[i];
#endif
}

/// The whole team calls this, also before it ends.
template <TeamHandle Team>
KOKKOS_FORCEINLINE_FUNCTION void finish_copy([[maybe_unused]] const Team& team) {
#if TALLY_CUDA_DEVICE >= 900
  if (team.rank() == 0) asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
#endif
}

}  // namespace tally::backend
