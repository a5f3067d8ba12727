// Exchange::combine for a run-time operation and strategy. It is compiled beside the scatters, whose kernels it uses.
#pragma once

#include "runtime/space.hpp"
#include "runtime/types.hpp"
#include "tally/distributed/exchange.hpp"

namespace tally::runtime {

/// For float, double, std::int32_t and std::int64_t, and a sum, a minimum or a maximum.
template <class T>
Report apply_exchange(Exchange<Exec>& plan, const Exec& exec, Operation op, bool exact,
                      const detail::Array<const T>& values, const detail::Array<T>& my_out);

}  // namespace tally::runtime
