// An Exchange's calls, for each value type in TALLY_EACH_TYPE.
#include "runtime/exchanges.hpp"

/// Exact sums scatter their digits with the kernels that counts.cpp compiles.
extern template void tally::detail::ExchangeStep<tally::runtime::Exec>::scatter_locally<tally::Sum>(
    const IndexList&, const Array<const std::int64_t>&, const Array<std::int64_t>&) const;

namespace tally::runtime {

template <class T>
Report apply_exchange(Exchange<Exec>& plan, const Exec& exec, Operation op, bool exact,
                      const detail::Array<const T>& values, const detail::Array<T>& my_out) {
  const auto combine = [&]<class Op>(Op) {
    return exact ? plan.apply<Op, Exact>(exec, values, my_out) : plan.apply<Op, Auto>(exec, values, my_out);
  };
  if (op == Operation::sum) return combine(Sum{});
  if (op == Operation::min) return combine(Min{});
  if (op == Operation::max) return combine(Max{});
  throw Unsupported("an exchange takes a sum, a minimum or a maximum");
}

template <class T>
Report reverse_exchange(Exchange<Exec>& plan, const Exec& exec, bool each_update, const detail::Array<const T>& my_rows,
                        const detail::Array<T>& out) {
  return plan.fetch(exec, my_rows, out, each_update);
}

#define TALLY_INSTANTIATE_EXCHANGE(T)                                                                          \
  template Report apply_exchange(Exchange<Exec>&, const Exec&, Operation, bool, const detail::Array<const T>&, \
                                 const detail::Array<T>&);                                                     \
  template Report reverse_exchange(Exchange<Exec>&, const Exec&, bool, const detail::Array<const T>&,          \
                                   const detail::Array<T>&);
TALLY_EACH_TYPE(TALLY_INSTANTIATE_EXCHANGE)

}  // namespace tally::runtime
