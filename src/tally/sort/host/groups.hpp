// The shape of a host's scattering loops. A processor with speculative store bypass disabled, as many virtual ones
// have, holds back each load until the stores before it have their addresses. So a loop works out a group of
// addresses in registers, and only then stores.
#pragma once

#include "tally/core/context.hpp"

namespace tally::detail::sorting {

/// Calls body<N>(first) for groups of N that cover [0, size).
template <class Body>
__attribute__((always_inline)) inline void in_groups(Size size, const Body& body) {
  constexpr int group = 8;  // half of x86's registers
  Size first = 0;
  for (; first + group <= size; first += group) body.template operator()<group>(first);
  for (; first < size; ++first) body.template operator()<1>(first);
}

}  // namespace tally::detail::sorting
