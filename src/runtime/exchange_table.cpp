// An Exchange's calls, for each value type in TALLY_EACH_TYPE.
#include "runtime/exchanges.hpp"

namespace tally::runtime {

template <class T>
Report apply_exchange(Exchange<Exec>& plan, const Exec& exec, Operation op, bool exact,
                      const detail::Array<const T>& values, const detail::Array<T>& my_out) {
  const auto combine = [&]<class Op>(Op) {
    return exact ? plan.combine<Op>(exec, matrix_view(values), matrix_view(my_out), Exact{})
                 : plan.combine<Op>(exec, matrix_view(values), matrix_view(my_out), Auto{});
  };
  if (op == Operation::sum) return combine(Sum{});
  if (op == Operation::min) return combine(Min{});
  if (op == Operation::max) return combine(Max{});
  throw Unsupported("an exchange takes a sum, a minimum or a maximum");
}

template <class T>
Report reverse_exchange(Exchange<Exec>& plan, const Exec& exec, bool each_update, const detail::Array<const T>& my_rows,
                        const detail::Array<T>& out) {
  return each_update ? plan.gather(exec, matrix_view(my_rows), matrix_view(out))
                     : plan.update_ghosts(exec, matrix_view(my_rows), matrix_view(out));
}

#define TALLY_INSTANTIATE_EXCHANGE(T)                                                                          \
  template Report apply_exchange(Exchange<Exec>&, const Exec&, Operation, bool, const detail::Array<const T>&, \
                                 const detail::Array<T>&);                                                     \
  template Report reverse_exchange(Exchange<Exec>&, const Exec&, bool, const detail::Array<const T>&,          \
                                   const detail::Array<T>&);
TALLY_EACH_TYPE(TALLY_INSTANTIATE_EXCHANGE)

}  // namespace tally::runtime
