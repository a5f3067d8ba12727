// The reverse of an exchange: owners send the rows that other ranks hold as ghosts, along the same lists.
#pragma once

#include "tally/distributed/step.hpp"

namespace tally::detail {

/// `out` has a row for each update, or else for each ghost.
template <class Exec, class T>
void copy_from_owners(ExchangeStep<Exec> step, const Array<const T>& own, const Array<T>& out, bool each_update) {
  const ExchangeLists& lists = step.lists;
  const Exec& exec = step.context.exec;
  const bool in_place = !each_update && out.column_stride == 1 && out.row_stride == out.columns;
  T* ghosts = out.data;
  step.state.clear_words = 0;
  step.agree([&] {
    step.check();
    if (!in_place) ghosts = step.context.template take<T>(lists.ghosts() * out.columns);
    const Array<T> outgoing = packed_rows(step.context, lists.shared, own);
    step.state.messenger.prepare(lists.sharers, outgoing.data, lists.owners, ghosts, out.columns * sizeof(T));
  });
  step.state.messenger.start(exec);
  step.state.messenger.finish(exec);
  if (each_update) {
    pick_rows("tally::exchange::gather", exec, PickRows<T>{lists.slots, own, ghosts, out});
  } else if (!in_place) {
    pick_rows("tally::exchange::unpack", exec,
              PickRows<T>{{}, packed<const T>(ghosts, out.rows, out.columns), nullptr, out});
  }
}

}  // namespace tally::detail
