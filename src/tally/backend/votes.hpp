// Votes that compilers make too long.
#pragma once

#include "tally/backend/config.hpp"
#include "tally/backend/launcher.hpp"

namespace tally::backend {

/// Those of `lanes` whose word agrees with this lane's in bits `low` and `low + 1`. In PTX that takes five
/// instructions, where nvcc makes twelve of the portable form.
template <TeamHandle Team>
KOKKOS_FORCEINLINE_FUNCTION typename Team::Mask match_two_bits([[maybe_unused]] const Team& team,
                                                               typename Team::Mask lanes, unsigned word, int low) {
#if defined(TALLY_NATIVE_CUDA) && defined(__CUDA_ARCH__)
  if constexpr (Team::warp_size == 32) {
    // The votes are inverted by a multiply-add, whose pipeline is idle. The assembler must not know its factor.
    unsigned minus_one;
    asm("{ .reg .b32 a, b; mov.b32 a, %%lanemask_le; mov.b32 b, %%lanemask_gt; or.b32 %0, a, b; }" : "=r"(minus_one));
    // Given all the bits of one word, the assembler fills every predicate register at once, and may then fail.
    if (low >= 4) word &= minus_one;
    asm volatile(
        "{ .reg .pred p, q; .reg .b32 a, b;"
        "  and.b32 a, %1, %2; setp.ne.u32 p, a, 0; vote.sync.ballot.b32 a, p, -1; @!p mad.lo.s32 a, a, %4, %4;"
        "  and.b32 b, %1, %3; setp.ne.u32 q, b, 0; vote.sync.ballot.b32 b, q, -1; @!q mad.lo.s32 b, b, %4, %4;"
        "  lop3.b32 %0, %0, a, b, 0x80; }"
        : "+r"(lanes)
        : "r"(word), "r"(1U << low), "r"(2U << low), "r"(minus_one));
  } else
#endif
  {
    for (int bit = low; bit < low + 2; ++bit) {
      const bool set = (word >> bit & 1) != 0;
      const typename Team::Mask votes = team.ballot(set);
      lanes &= set ? votes : ~votes;
    }
  }
  return lanes;
}

}  // namespace tally::backend
