// What one application of an exchange works with, and the small kernels that its forms share.
#pragma once

#include <Kokkos_Core.hpp>
#include <any>

#include "tally/distributed/lists.hpp"
#include "tally/scatter/scatter.hpp"

namespace tally::detail {

/// What an exchange keeps from one application to the next, beside its lists.
template <class Exec>
struct ExchangeState {
  Workspace buffers;  ///< ghosts, received rows and planes
  Workspace local;    ///< for the local scatters
  Messenger<Exec> messenger;
  std::any window;       ///< the Window that held the last exact sum's terms
  Size clear_words = 0;  ///< at the start of the first buffer, as an exact sum leaves it

  ExchangeState(const Exec& exec, const Network& network) : buffers(exec), local(exec), messenger(network) {}
};

/// Passed by value, like its context.
template <class Exec>
struct ExchangeStep {
  Context<Exec> context;
  const ExchangeLists& lists;
  ExchangeState<Exec>& state;
  OutputShape shape;
  Callback<void()> check;  ///< of the arguments

  /// If the work throws on one rank, or the ranks make different calls, it throws on all.
  void agree(Callback<void()> work) const { together(lists.network, shape, work); }

  /// Takes the buffer for what arrives, and readies the messages that carry the ghosts' rows to their owners.
  template <class Word>
  Array<const Word> prepare_messages(Word* ghosts, int columns) {
    Word* const received = context.template take<Word>(lists.shared.count * columns);
    state.messenger.prepare(lists.owners, ghosts, lists.sharers, received, columns * sizeof(Word));
    return packed<const Word>(received, lists.shared.count, columns);
  }

  /// A local scatter, by the tuned path. Slots past the target's rows are dropped.
  template <class Op, class T>
  [[gnu::noinline]] void scatter_locally(const IndexList& slots, const Array<const T>& values,
                                         const Array<T>& target) const {
    if (slots.count == 0 || target.size() == 0) return;
    const std::size_t usual = default_cap(values.bytes() + target.bytes());
    const Options options{
        .workspace = &state.local, .max_bytes = std::min(usual, context.available()), .team_size = context.team_size};
    slots.visit([&]<class Index>(const Array<const Index>& indices) {
      const Tensor<const T> rows = as_tensor(AnyArray<const T>(values));
      const RowArguments<T> arguments{.indices = {indices, target.rows},
                                      .rows = {rows.first},
                                      .value_axes = rows.axes,
                                      .out = as_tensor(AnyArray<T>(target))};
      scatter_arrays<Op, ScatterForm{.rows = true}, Index>(context.exec, arguments, Auto{}, options);
    });
  }
};

/// Copies to out(i, :) the row that slots(i) names: one of `own`, or after the slot that is dropped, one of `ghosts`.
/// Unlike tally::gather it reads two arrays, and takes more than 2^32 rows.
template <class T>
struct PickRows {
  IndexList slots;  ///< or none, for row i itself
  Array<const T> own;
  const T* ghosts;
  Array<T> out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Size row, int column) const {
    const Size slot = slots.data ? slots(row) : row;
    if (slot == own.rows) return;
    out(row, column) = *(slot < own.rows ? &own(slot, column) : ghosts + (slot - own.rows - 1) * out.columns + column);
  }
  /// A GPU thread takes an element, so that its neighbours' accesses coalesce.
  KOKKOS_FUNCTION void operator()(Size element) const {
    (*this)(element / out.columns, static_cast<int>(element % out.columns));
  }
};

template <class Exec, class T>
[[gnu::noinline]] void pick_rows(const char* label, const Exec& exec, const PickRows<T>& kernel) {
  if constexpr (on_host<Exec>) {
    const int threads = threads_for(exec, kernel.out.size());
    run_tasks(label, exec, threads, [&](int thread) {
      const PickRows<T> pick = kernel;  // stores to the output cannot alias a local copy
      const Interval rows = share(pick.out.rows, thread, threads);
      for (Size row = rows.begin; row < rows.end; ++row) {
        for (int c = 0; c < pick.out.columns; ++c) pick(row, c);
      }
    });
  } else {
    Kokkos::parallel_for(label, Range<Exec>(exec, 0, kernel.out.size()), kernel);
  }
}

/// A packed copy of the listed rows.
template <class Exec, class T>
Array<T> packed_rows(Context<Exec>& context, const IndexList& list, const Array<const T>& rows) {
  const Array<T> copy = packed(context.template take<T>(list.count * rows.columns), list.count, rows.columns);
  pick_rows("tally::exchange::pack", context.exec, PickRows<T>{list, rows, nullptr, copy});
  return copy;
}

template <class T>
Array<const T> as_input(const Array<T>& array) {
  return {array.data, array.rows, array.row_stride, array.columns, array.column_stride};
}

}  // namespace tally::detail
