// An Exchange's calls, for a run-time operation and strategy. They are compiled beside the scatters, whose kernels they
// use.
#pragma once

#include "runtime/space.hpp"
#include "runtime/types.hpp"
#include "tally/distributed/exchange.hpp"

namespace tally::runtime {

/// For float, double, std::int32_t and std::int64_t, and a sum, a minimum or a maximum.
template <class T>
Report apply_exchange(Exchange<Exec>& plan, const Exec& exec, Operation op, bool exact,
                      const detail::Array<const T>& values, const detail::Array<T>& my_out);

/// Exchange::gather for `each_update`, and otherwise Exchange::update_ghosts. It takes the same types.
template <class T>
Report reverse_exchange(Exchange<Exec>& plan, const Exec& exec, bool each_update, const detail::Array<const T>& my_rows,
                        const detail::Array<T>& out);

}  // namespace tally::runtime
