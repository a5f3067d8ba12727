// An exchange in the values' own type. A rank combines the updates of its ghosts and sends them, combines its own
// updates while they travel, and then combines what it received. Extra memory: a row for each ghost and each shared
// bin, and unless the ranks are one host thread each, one for each update of a ghost.
#pragma once

#include "tally/distributed/host/walk.hpp"
#include "tally/distributed/step.hpp"

namespace tally::detail {

/// Calls add(stretch, boundary) for all of a host thread's updates, and exchanges the ghosts after ready().
template <class Exec>
[[gnu::noinline]] void walk_schedule(const ExchangeStep<Exec>& step, Callback<void(Interval, bool)> add,
                                     Callback<void()> ready) {
  const Exec& exec = step.context.exec;
  run_tasks("tally::exchange::boundary", exec, 1, [&](int) {
    for (const Interval stretch : step.lists.schedule.boundary) add(stretch, true);
    ready();
  });
  step.state.messenger.overlap(exec, [&] {
    for (const Interval stretch : step.lists.schedule.interior) {
      run_tasks("tally::exchange::interior", exec, 1, [&](int) { add(stretch, false); });
      step.lists.network->progress();
    }
  });
}

template <ReductionOp Op, class Exec, class T>
void combine_sequentially(ExchangeStep<Exec> step, const Array<const T>& values, const Array<T>& out) {
  const ExchangeLists& lists = step.lists;
  const Size other_rows = lists.ghosts() + 1;
  T* others = nullptr;
  Array<const T> received;
  step.agree([&] {
    step.check();
    others = step.context.template take<T>(other_rows * out.columns);
    received = step.prepare_messages(others + out.columns, out.columns);
  });
  fill("tally::exchange::clear", step.context.exec, others, other_rows * out.columns, Op::template identity<T>());
  SlotAdder<Op, T> adder(out, others, other_rows);
  const auto add = [&](Interval stretch, bool boundary) {
    adder.add(narrow_slots(lists.slots), values, stretch, boundary, lists.schedule.scattered);
  };
  walk_schedule(step, add, [&] { adder.finish(); });
  run_tasks("tally::exchange::received", step.context.exec, 1, [&](int) {
    adder.add(narrow_slots(lists.shared), received, {0, received.rows}, false, lists.schedule.scattered);
    adder.finish();
  });
}

template <ReductionOp Op, class Exec, class T>
void combine_at_owners(ExchangeStep<Exec> step, const Array<const T>& values, const Array<T>& out) {
  const ExchangeLists& lists = step.lists;
  step.state.clear_words = 0;
  if constexpr (on_host<Exec>) {
    if (lists.sequential) return combine_sequentially<Op>(step, values, out);
  }
  const Exec& exec = step.context.exec;
  Array<const T> received;
  step.agree([&] {
    step.check();
    const auto ghosts =
        packed(step.context.template take<T>(lists.ghosts() * out.columns), lists.ghosts(), out.columns);
    received = step.prepare_messages(ghosts.data, out.columns);
    fill("tally::exchange::clear", exec, ghosts.data, ghosts.size(), Op::template identity<T>());
    const Array<T> outgoing = packed_rows(step.context, lists.ghost_updates, values);
    step.template scatter_locally<Op>(lists.ghost_numbers, as_input(outgoing), ghosts);
  });
  step.agree([&] {  // a local scatter may allocate
    step.state.messenger.overlap(exec, [&] { step.template scatter_locally<Op>(lists.slots, values, out); });
    step.template scatter_locally<Op>(lists.shared, received, out);
  });
}

}  // namespace tally::detail
