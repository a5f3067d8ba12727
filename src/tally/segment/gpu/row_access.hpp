// How a thread of a row kernel reads and writes its pack of columns.
#pragma once

#include "tally/segment/gpu/tiling.hpp"
#include "tally/segment/totals.hpp"

namespace tally::detail {

/// Loads the thread's columns of several rows, all before any is used. A row of no_position gives `nothing`. With
/// `once`, the rows are kept out of the caches as far as possible.
template <class T, int Batch, int N>
KOKKOS_FORCEINLINE_FUNCTION void load_rows(T (&terms)[Batch][N], const Array<const T>& values,
                                           const Position (&rows)[Batch], Columns columns, bool vector, bool once,
                                           T nothing) {
  const T* const base = values.data + columns.first * values.column_stride;
  const auto for_rows = [&](const auto& load) {
    TALLY_UNROLL
    for (int k = 0; k < Batch; ++k) {
      TALLY_UNROLL
      for (int j = 0; j < N; ++j) terms[k][j] = nothing;
      if (rows[k] != no_position) load(terms[k], base + rows[k] * values.row_stride);
    }
  };
  if constexpr (N == 1) {
    for_rows([](T(&term)[N], const T* from) { term[0] = *from; });
  } else if (!vector) {
    for_rows([&](T(&term)[N], const T* from) {
      TALLY_UNROLL
      for (int j = 0; j < N; ++j) {
        if (j < columns.count) term[j] = from[j * columns.step];
      }
    });
  } else if (once) {
    for_rows([](T(&term)[N], const T* from) { backend::load_wide(term, from); });
  } else {
    for_rows([](T(&term)[N], const T* from) { backend::load_vector(term, from); });
  }
}

template <class Op, class T, int Batch, int N>
KOKKOS_FORCEINLINE_FUNCTION void scale_rows(T (&terms)[Batch][N], const T (&weights)[Batch]) {
  TALLY_UNROLL
  for (int k = 0; k < Batch; ++k) {
    TALLY_UNROLL
    for (int j = 0; j < N; ++j) terms[k][j] = scaled<Op>(weights[k], terms[k][j]);
  }
}

template <class T, int N>
struct RowOutput {
  Array<T> out;
  bool vector;  ///< whether a thread's columns are one aligned pack

  KOKKOS_FORCEINLINE_FUNCTION void load(T (&held)[N], Size row, Columns columns) const {
    const T* const place = &out(row, columns.first);
    if (N > 1 && vector) return backend::load_vector(held, place);
    TALLY_UNROLL
    for (int j = 0; j < N; ++j) held[j] = j < columns.count ? place[j * columns.step * out.column_stride] : T{};
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(const T (&held)[N], Size row, Columns columns) const {
    T* const place = &out(row, columns.first);
    if (N > 1 && vector) return backend::store_vector(place, held);
    TALLY_UNROLL
    for (int j = 0; j < N; ++j) {
      if (j < columns.count) place[j * columns.step * out.column_stride] = held[j];
    }
  }

  template <class Op>
  KOKKOS_FORCEINLINE_FUNCTION void update_shared(const T (&terms)[N], Size row, Columns columns) const {
    T* const place = &out(row, columns.first);
    if constexpr (is_sum<Op>) {
      if (N > 1 && vector) return backend::add_vector(place, terms);
    }
    // An extreme only ever moves one way, so a term that does not improve on a stale value needs no atomic.
    T held[N];
    if constexpr (!is_sum<Op>) load(held, row, columns);
    TALLY_UNROLL
    for (int j = 0; j < N; ++j) {
      if (j < columns.count && (is_sum<Op> || to_bits(Op::combine(held[j], terms[j])) != to_bits(held[j]))) {
        update_atomically<Op>(place + j * columns.step * out.column_stride, terms[j]);
      }
    }
  }

  /// Adds a total to its bin, unless that is dropped. Returns false, with nothing written, where an exact sum could
  /// not be certified. A bin that other threads may write is `shared`.
  template <class Totals, class Total>
  KOKKOS_FORCEINLINE_FUNCTION bool add(Position bin, Total& total, Columns columns, bool shared) const {
    if (bin >= static_cast<Position>(out.rows)) return true;
    if constexpr (!Totals::exact) {
      if (shared) return update_shared<typename Totals::Op>(total.plane[0], bin, columns), true;
    }
    T held[N];
    load(held, bin, columns);
    if (!total.fold_into(held)) return false;
    store(held, bin, columns);
    return true;
  }
};

}  // namespace tally::detail
