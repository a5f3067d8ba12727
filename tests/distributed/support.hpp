// What the tests of exchanges and global sorts share. Every rank makes the same whole problem, and takes its part.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <random>
#include <vector>

#include "../sums/oracle.hpp"
#include "tally/mpi.hpp"

namespace tally::distributed_test {

using detail::Interval;
using detail::Size;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Exec = Kokkos::DefaultExecutionSpace;

template <class T>
Kokkos::View<T*> to_view(const std::vector<T>& host) {
  Kokkos::View<T*> view("test", host.size());
  detail::copy_to_device(Exec{}, view.data(), host.data(), std::ssize(host));
  return view;
}

template <class View>
auto to_vector(const View& view) {
  std::vector<typename View::non_const_value_type> host(view.size());
  detail::copy_to_host(Exec{}, host.data(), view.data(), std::ssize(host));
  return host;
}

template <class T>
std::vector<T> rows_in(const std::vector<T>& whole, Interval rows, int columns = 1) {
  return {whole.begin() + rows.begin * columns, whole.begin() + rows.end * columns};
}

/// Compares bits, so that it tells the zeros apart and finds a NaN equal to itself.
template <class T>
testing::AssertionResult same_bits(const std::vector<T>& got, const std::vector<T>& wanted) {
  if (got.size() != wanted.size()) return testing::AssertionFailure() << got.size() << ", not " << wanted.size();
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (detail::to_bits(got[i]) == detail::to_bits(wanted[i])) continue;
    return testing::AssertionFailure() << "element " << i << " is " << got[i] << ", not " << wanted[i];
  }
  return testing::AssertionSuccess();
}

/// How elements are dealt to the ranks.
enum class Cut { even, all_on_first, none_on_first };

struct OnRanks : testing::Test {
  [[nodiscard]] Interval mine(Size count, Cut cut = Cut::even) const {
    const int rank = world.rank(), ranks = world.size();
    if (cut == Cut::even || ranks == 1) return detail::share(count, rank, ranks);
    if (cut == Cut::all_on_first) return {rank == 0 ? 0 : count, count};
    return rank == 0 ? Interval{0, 0} : detail::share(count, rank - 1, ranks - 1);
  }

  /// Runs of neighbouring bins, which leave a rank an interior, between stretches of random ones and a few strays.
  std::vector<Size> some_indices(Size count, Size bins) {
    std::vector<Size> indices(count);
    for (Size i = 0; i < count; ++i) {
      indices[i] =
          i / std::max<Size>(count / 14, 1) % 4 == 2 ? static_cast<Size>(random() % (bins + 2)) - 1 : i * bins / count;
    }
    return indices;
  }

  /// Small integers, whose sums are exact in any order.
  template <class T>
  std::vector<T> small(Size count) {
    std::vector<T> numbers(count);
    for (T& number : numbers) number = static_cast<T>(static_cast<int>(random() % 201) - 100);
    return numbers;
  }

  /// What one rank would give, with MPFR for a floating-point sum.
  template <class Op, class T>
  static std::vector<T> expected(const std::vector<Size>& indices, const std::vector<T>& values, std::vector<T> out,
                                 int columns) {
    std::vector<std::vector<T>> terms(out.size());
    for (Size i = 0; i < std::ssize(values); ++i) {
      const Size place = indices[i / columns] * columns + i % columns;
      if (place >= 0 && place < std::ssize(out)) terms[place].push_back(values[i]);
    }
    for (std::size_t i = 0; i < out.size(); ++i) {
      if constexpr (detail::rounds<Op, T>) {
        terms[i].push_back(out[i]);
        out[i] = test::true_sum(terms[i]);
      } else {
        for (const T term : terms[i]) out[i] = Op::combine(out[i], term);
      }
    }
    return out;
  }

  template <class Error>
  void expect_all_to_throw(const std::function<void()>& call, const char* message) {
    if (world.rank() == 1) {
      EXPECT_THAT(call, ThrowsMessage<Error>(HasSubstr(message)));
    } else {
      EXPECT_THAT(call, ThrowsMessage<std::runtime_error>(HasSubstr("another rank")));
    }
  }

  const Exec exec;
  /// Its messages go in several pieces, as those of over 2^30 bytes do by default.
  const Communicator world{MPI_COMM_WORLD, {.max_message_bytes = 5000}};
  std::mt19937_64 random;
};

}  // namespace tally::distributed_test
