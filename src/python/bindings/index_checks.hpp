// Passes over an array of indices or offsets, which on a GPU wait for their answer.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <atomic>
#include <limits>
#include <mutex>
#include <stdexcept>
#include <type_traits>
#include <variant>

#include "python/bindings/session.hpp"
#include "runtime/sums.hpp"
#include "tally/backend/memory.hpp"
#include "tally/core/host.hpp"

namespace tally::python {

/// The largest of term(0) to term(count - 1), and of `least`.
template <class Space, class T, class Term>
T largest(const Space& exec, Size count, T least, const Term& term) {
  if constexpr (detail::on_host<Space>) {
    const auto largest_in = [least, &term](detail::Interval part) {
      T most = least;
      for (Size i = part.begin; i < part.end; ++i) most = std::max<T>(most, term(i));
      return most;
    };
    const int threads = detail::threads_for(exec, count);
    if (threads == 1) return largest_in({0, count});
    std::mutex mutex;
    T result = least;
    detail::run_tasks("tally::python::check", exec, threads, [&](int thread) {
      const T most = largest_in(detail::share(count, thread, threads));
      const std::lock_guard lock(mutex);
      result = std::max(result, most);
    });
    return result;
  } else {
    T result = least;
    Kokkos::parallel_reduce("tally::python::check", detail::Range<Space>(exec, 0, count), term, Kokkos::Max<T>(result));
    return std::max(result, least);
  }
}

/// Gives a term the form that Kokkos's reduction calls.
template <class Term>
struct Largest : Term {
  using Term::operator();
  template <class T>
  KOKKOS_FUNCTION void operator()(Size i, T& most) const {
    most = Kokkos::max<T>(most, Term::operator()(i));
  }
};

template <class T, class Index>
struct IndexAs {
  detail::Array<const Index> list;
  KOKKOS_FUNCTION T operator()(Size i) const { return static_cast<T>(list(i)); }
};

/// Whether every index is from 0 to `most`. Unlike a maximum, this loop is SIMD on any x86-64 processor.
template <class Index>
bool all_within(const detail::Array<const Index>& list, detail::Interval part, Index most) {
  using Unsigned = std::make_unsigned_t<Index>;
  constexpr Size block = 256 / sizeof(Index), ahead = 16 * block;  // four cache lines, and a page
  Unsigned signs = 0;
  const auto look_at = [&](Index index) {
    signs |= static_cast<Unsigned>(index) | (static_cast<Unsigned>(most) - static_cast<Unsigned>(index));
  };
  Size i = part.begin;
  for (; list.row_stride == 1 && i + ahead + block <= part.end; i += block) {
    for (Size line = 0; line < block; line += block / 4) backend::prefetch(list.data + i + ahead + line);
    for (Size j = 0; j < block; ++j) look_at(list.data[i + j]);
  }
  for (; i < part.end; ++i) look_at(list(i));
  return static_cast<Index>(signs) >= 0;
}

/// Larger for an earlier entry that is negative, above `most` or, if they must ascend, below the one before.
template <class Index>
struct FaultRank {
  detail::Array<const Index> list;
  Size most;
  bool ascending;
  KOKKOS_FUNCTION Size operator()(Size i) const {
    const Size least = ascending && i > 0 ? list(i - 1) : 0;
    return list(i) < least || list(i) > most ? list.rows - i : 0;
  }
};

struct Fault {
  Size position, value;
};

template <class Index>
std::optional<Fault> first_fault(const Exec& exec, const detail::Array<const Index>& list, Size most, bool ascending) {
  const Size rank = largest(exec, list.rows, Size{0}, Largest<FaultRank<Index>>{{list, most, ascending}});
  if (rank == 0) return std::nullopt;
  const detail::Array<const Index> entry{&list(list.rows - rank), 1};
  return Fault{list.rows - rank,
               largest(exec, 1, std::numeric_limits<Size>::min(), Largest<IndexAs<Size, Index>>{{entry}})};
}

/// The bins that the indices reach. It throws std::out_of_range, which is Python's IndexError, for the first index that
/// is negative or not below `limit`. One pass finds both, as a negative index is a large unsigned one.
inline Size check_indices(const Exec& exec, const char* name, const runtime::IndexArray& indices,
                          std::optional<Size> limit) {
  const auto check = [&]<class Index>(const detail::Array<const Index>& list) -> Size {
    using Unsigned = std::make_unsigned_t<Index>;
    if (list.rows == 0) return 0;
    const Size most = std::min<Size>(limit.value_or(std::numeric_limits<Size>::max()) - 1,  //
                                     std::numeric_limits<Index>::max());
    const Unsigned top = largest(exec, list.rows, Unsigned{0}, Largest<IndexAs<Unsigned, Index>>{{list}});
    if (most >= 0 && top <= static_cast<Unsigned>(most)) return static_cast<Size>(top) + 1;
    const Fault fault = first_fault(exec, list, most, false).value_or(Fault{});
    detail::fail<std::out_of_range>(name, "[", fault.position, "] is ", fault.value, ", which is out of range",
                                    limit ? " for " + std::to_string(*limit) + " rows" : "");
  };
  return std::visit(check, indices);
}

/// The same, for a caller that knows its rows.
template <class Space>
void require_in_range(const Space& exec, const char* name, const runtime::IndexArray& indices, Size rows) {
  const auto passes = [&]<class Index>(const detail::Array<const Index>& list) {
    const auto most = static_cast<Index>(std::min<Size>(rows - 1, std::numeric_limits<Index>::max()));
    const int threads = detail::threads_for(exec, list.rows / 4);  // a comparison costs less than an update
    if (threads == 1) return all_within(list, {0, list.rows}, most);
    std::atomic<bool> within = true;
    detail::run_tasks("tally::python::check", exec, threads, [&](int thread) {
      if (!all_within(list, detail::share(list.rows, thread, threads), most)) within = false;
    });
    return within.load();
  };
  if constexpr (detail::on_host<Space>) {
    if (rows > 0 && std::visit(passes, indices)) return;
  }
  check_indices(exec, name, indices, rows);
}

/// The bins that the indices reach, where negative ones are dropped.
inline Size bins_reached(const Exec& exec, const runtime::IndexArray& indices) {
  const auto reach = [&]<class Index>(const detail::Array<const Index>& list) {
    const Size top = largest(exec, list.rows, Size{-1}, Largest<IndexAs<Size, Index>>{{list}});
    return std::min(top, std::numeric_limits<Size>::max() - 1) + 1;
  };
  return std::visit(reach, indices);
}

inline void check_offsets(const Exec& exec, const runtime::IndexArray& offsets, Size rows) {
  const auto fault = std::visit([&](const auto& list) { return first_fault(exec, list, rows, true); }, offsets);
  if (!fault) return;
  detail::fail("offsets[", fault->position, "] is ", fault->value, "; offsets must ascend, from 0 to at most the ",
               rows, " rows");
}

}  // namespace tally::python
