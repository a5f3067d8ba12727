// How a thread of a row kernel reads and writes its pack of columns.
#pragma once

#include "tally/segment/gpu/tiling.hpp"
#include "tally/segment/totals.hpp"

namespace tally::detail {

using backend::Halves;  // stay packed until they are added, so that a thread can have more rows in flight

template <int N>
KOKKOS_FORCEINLINE_FUNCTION void unpack(float (&terms)[N], const Halves<N>& halves, Storage storage) {
  with_narrower<float>(storage, [&](auto one) {
    TALLY_UNROLL
    for (int j = 0; j < N; ++j) {
      one.bits = static_cast<std::uint16_t>(halves.pair[j / 2] >> j % 2 * 16);
      terms[j] = one;
    }
  });
}

template <int N>
KOKKOS_FORCEINLINE_FUNCTION Halves<N> pack(const float (&terms)[N], Storage storage) {
  Halves<N> halves = {};
  with_narrower<float>(storage, [&](auto one) {
    TALLY_UNROLL
    for (int j = 0; j < N; ++j) halves.pair[j / 2] |= std::uint32_t{decltype(one)(terms[j]).bits} << j % 2 * 16;
  });
  return halves;
}

template <int Batch, int N>
KOKKOS_FORCEINLINE_FUNCTION void load_halves(Halves<N> (&packs)[Batch], const AnyArray<const float>& values,
                                             const Position (&rows)[Batch], Columns columns, bool once, float nothing) {
  const std::uint16_t* const base = values.as<std::uint16_t>().data + columns.first;
  Halves<N> filler;
  TALLY_UNROLL
  for (std::uint32_t& pair : filler.pair) pair = pack({nothing, nothing}, values.storage).pair[0];
  const auto for_rows = [&](const auto& load) {
    TALLY_UNROLL
    for (int k = 0; k < Batch; ++k) {
      packs[k] = filler;
      if (rows[k] != no_position) packs[k] = load(base + rows[k] * values.row_stride);
    }
  };
  if (once) return for_rows([](const std::uint16_t* from) { return backend::load_halves<true, N>(from); });
  for_rows([](const std::uint16_t* from) { return backend::load_halves<false, N>(from); });
}

/// Loads the thread's columns of several rows, all before any is used. A row of no_position gives `nothing`. With
/// `once`, the rows are kept out of the caches as far as possible. `Converts` allows for any narrower type in packs of
/// one, and means halves in larger packs.
template <bool Converts, class T, int Batch, int N>
KOKKOS_FORCEINLINE_FUNCTION void load_rows(T (&terms)[Batch][N], const AnyArray<const T>& values,
                                           const Position (&rows)[Batch], Columns columns, bool vector, bool once,
                                           T nothing) {
  const T* const base = values.plain().data + columns.first * values.column_stride;
  const auto for_rows = [&](const auto& load) {
    TALLY_UNROLL
    for (int k = 0; k < Batch; ++k) {
      TALLY_UNROLL
      for (int j = 0; j < N; ++j) terms[k][j] = nothing;
      if (rows[k] != no_position) load(terms[k], base + rows[k] * values.row_stride);
    }
  };
  if constexpr (N == 1) {
    if constexpr (Converts) {
      if (values.converts()) {
        return with_narrower<T>(values.storage, [&](auto zero) {
          decltype(zero) stored[Batch];
          const auto array = values.template as<decltype(zero)>();
          TALLY_UNROLL
          for (int k = 0; k < Batch; ++k) stored[k] = rows[k] != no_position ? array(rows[k], columns.first) : zero;
          TALLY_UNROLL
          for (int k = 0; k < Batch; ++k) terms[k][0] = rows[k] != no_position ? static_cast<T>(stored[k]) : nothing;
        });
      }
    }
    for_rows([](T(&term)[N], const T* from) { term[0] = *from; });
  } else if constexpr (Converts) {
    Halves<N> packs[Batch];
    load_halves(packs, values, rows, columns, once, nothing);
    TALLY_UNROLL
    for (int k = 0; k < Batch; ++k) unpack(terms[k], packs[k], values.storage);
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

template <class T, int N, bool Converts = false>
struct RowOutput {
  AnyArray<T> any;
  bool vector;  ///< whether a thread's columns are one aligned pack
  Array<std::int64_t> where = {};

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool packs() const { return N > 1 && (Converts || vector); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Storage storage() const {
    return Converts && std::is_same_v<T, float> ? any.storage : Storage::same;
  }

  KOKKOS_FORCEINLINE_FUNCTION void load(T (&held)[N], Size row, Columns columns) const {
    if constexpr (Converts && N > 1) {
      if (any.converts())
        return unpack(held, backend::load_halves<false, N>(&any.template as<std::uint16_t>()(row, columns.first)),
                      any.storage);
    } else if (storage() != Storage::same) {
      held[0] = any(row, columns.first);
      return;
    }
    const T* const place = &any.plain()(row, columns.first);
    if (packs()) return backend::load_vector(held, place);
    TALLY_UNROLL
    for (int j = 0; j < N; ++j) held[j] = j < columns.count ? place[j * columns.step * any.column_stride] : T{};
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(const T (&held)[N], Size row, Columns columns) const {
    if constexpr (Converts && N > 1) {
      if (any.converts())
        return backend::store_halves(&any.template as<std::uint16_t>()(row, columns.first), pack(held, any.storage));
    } else if (storage() != Storage::same) {
      return any.store(row, columns.first, held[0]);
    }
    T* const place = &any.plain()(row, columns.first);
    if (packs()) return backend::store_vector(place, held);
    TALLY_UNROLL
    for (int j = 0; j < N; ++j) {
      if (j < columns.count) place[j * columns.step * any.column_stride] = held[j];
    }
  }

  template <class Op>
  KOKKOS_FORCEINLINE_FUNCTION void update_shared(const T (&terms)[N], Size row, Columns columns) const {
    const Array<T> out = any.plain();
    T* const place = &out(row, columns.first);
    if constexpr (is_sum<Op>) {
      if (packs()) return backend::add_vector(place, terms);
    }
    // An extreme only ever moves one way, so a term that does not improve on a stale value needs no atomic.
    T held[N];
    if constexpr (is_extreme<Op>) load(held, row, columns);
    TALLY_UNROLL
    for (int j = 0; j < N; ++j) {
      if (j < columns.count && (!is_extreme<Op> || to_bits(Op::combine(held[j], terms[j])) != to_bits(held[j]))) {
        update_atomically<Op>(place + j * columns.step * out.column_stride, terms[j]);
      }
    }
  }

  /// Adds a total to its bin, unless that is dropped. Returns false, with nothing written, where an exact sum could
  /// not be certified. A bin that other threads may write is `shared`, which one of 16 bits never is.
  template <class Totals, class Total>
  KOKKOS_FORCEINLINE_FUNCTION bool add(Position bin, Total& total, Columns columns, bool shared) const {
    if (bin >= static_cast<Position>(any.rows)) return true;
    if constexpr (Totals::atomic) {
      if (shared && storage() == Storage::same)
        return update_shared<typename Totals::Op>(total.plane[0], bin, columns), true;
    }
    T held[N];
    load(held, bin, columns);
    if (!total.fold_into(held, storage())) return false;
    store(held, bin, columns);
    if constexpr (Totals::finds_holders) {
      TALLY_UNROLL
      for (int j = 0; j < N; ++j) {
        if (j < columns.count && total.plane[1][j] != no_position)
          where(bin, columns.first + j * columns.step) = total.plane[1][j];
      }
    }
    return true;
  }

  /// A row that is read before it is written would otherwise hold the thread up for the latency of memory.
  KOKKOS_FORCEINLINE_FUNCTION void prefetch(Position bin, Columns columns) const {
    if (bin >= static_cast<Position>(any.rows)) return;
    backend::prefetch_global(any.data +
                             any.plain().offset(bin, columns.first) * (storage() == Storage::same ? sizeof(T) : 2));
  }

  /// The slow path of an exact sum, after add() has returned false.
  KOKKOS_FORCEINLINE_FUNCTION void redo(const Runs& runs, const Rows<T>& rows, Position bin, Columns columns) const {
    sum_again(runs, rows, any, rounding_for(any), bin, columns.first, columns.step, columns.count);
  }
};

}  // namespace tally::detail
