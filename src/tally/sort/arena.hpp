// One buffer of extra memory, taken before the first key moves and divided anew by each step of a sort.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstddef>

#include "tally/core/context.hpp"

namespace tally::detail::sorting {

/// What the context still allows, as a size.
template <class Exec>
Size allowance(const Context<Exec>& context) {
  return static_cast<Size>(std::min(context.available(), std::size_t{1} << 62));
}

}  // namespace tally::detail::sorting
