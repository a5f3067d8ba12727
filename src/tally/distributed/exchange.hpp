// Scatters over ranks that each own one stretch of the output, so that no rank holds all of it.
#pragma once

#include <Kokkos_Core.hpp>
#include <limits>
#include <type_traits>

#include "tally/distributed/exact.hpp"
#include "tally/distributed/reverse.hpp"
#include "tally/distributed/set_up.hpp"

namespace tally {

/// Pays once for a set of global indices, and then communicates only with the ranks whose bins they name: its *ghosts*.
/// Every rank must make each call, and one that throws on any rank throws on all. It serves one call at a time, on the
/// instance it was made for, and must be destroyed before the communicator and before Kokkos::finalize.
template <class Exec = Kokkos::DefaultExecutionSpace>
class Exchange {
 public:
  /// The ranks own the bins in rank order, this one `my_bins` of them. An update whose bin nobody owns is dropped. The
  /// lists come from Options::workspace, and Options::max_bytes, which has no default, caps them and each later call.
  template <class Indices>
  Exchange(const Exec& exec, const Network& world, const Indices& indices, std::int64_t my_bins,
           const Options& options = {})
      : max_bytes_(options.max_bytes.value_or(std::numeric_limits<std::int64_t>::max())),
        team_size_(options.team_size),
        state_(exec, world) {
    const detail::AnyIndices any(detail::index_array<Exec>(indices), 0);
    Options collective = options;
    collective.ranks = &world;
    detail::call("tally::Exchange", exec, "exchange", collective, max_bytes_,
                 [&](const Context& context) { lists_ = detail::set_up_exchange(context, world, any, my_bins); });
  }

  template <class Indices>
  Exchange(const Exec&, const Network&&, const Indices&, std::int64_t, const Options& = {}) = delete;

  /// Combines every rank's values(i) into the owner's row of bin indices(i), by Sum, Min or Max. Row 0 of `my_out` is
  /// bin first_bin(). With components, both Views have rank 2. The strategy is Auto or Exact.
  template <class Op, class Values, class Out, class Strategy = Auto>
  Report combine(const Exec& exec, const Values& values, const Out& my_out, Strategy = {}) {
    return apply<Op, Strategy>(exec, detail::readable<Exec>(values), detail::writable<Exec>(my_out));
  }

  template <class Values, class Out, class Strategy = Auto>
  Report add(const Exec& exec, const Values& values, const Out& my_out, Strategy strategy = {}) {
    return combine<Sum>(exec, values, my_out, strategy);
  }

  /// The reverse: copies the owner's row of bin indices(i) to rows(i). One that nobody owns leaves it as it was.
  template <class Mine, class Rows>
  Report gather(const Exec& exec, const Mine& my_rows, const Rows& rows) {
    return fetch(exec, detail::readable<Exec>(my_rows), detail::writable<Exec>(rows), true);
  }

  /// A halo update: copies the owner's row of bin ghost_bins()(g) to ghosts(g).
  template <class Mine, class Ghosts>
  Report update_ghosts(const Exec& exec, const Mine& my_rows, const Ghosts& ghosts) {
    return fetch(exec, detail::readable<Exec>(my_rows), detail::writable<Exec>(ghosts), false);
  }

  /// The distinct bins of other ranks that this rank's indices name, ascending. The View lives as long as the exchange.
  [[nodiscard]] auto ghost_bins() const {
    using Bins = Kokkos::View<const std::int64_t*, typename Exec::memory_space, Kokkos::MemoryUnmanaged>;
    return Bins(static_cast<const std::int64_t*>(lists_.ghost_bins.data), lists_.ghosts());
  }

  [[nodiscard]] std::int64_t first_bin() const { return lists_.owned.begin; }
  /// Of all ranks.
  [[nodiscard]] std::int64_t bins() const { return lists_.bins; }

  /// What one add() moves for this rank. The reverse direction swaps the two sides.
  struct Traffic {
    std::int64_t messages_sent, rows_sent, messages_received, rows_received;
  };
  [[nodiscard]] Traffic traffic() const {
    return {std::ssize(lists_.owners), lists_.ghosts(), std::ssize(lists_.sharers), lists_.shared.count};
  }

  /// The instance's memory that it holds.
  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = state_.buffers.bytes() + state_.local.bytes();
    for (const detail::Allocation& list : lists_.memory) total += list.bytes;
    return total;
  }

  /// As combine(), for callers that hold no Views.
  template <class Op, class Strategy, class V, class T>
  Report apply(const Exec& exec, const detail::Array<const V>& values, const detail::Array<T>& out) {
    static_assert(detail::is_sum<Op> || detail::is_extreme<Op>, "tally: an exchange takes Sum, Min or Max");
    static_assert(std::is_same_v<Strategy, Auto> || std::is_same_v<Strategy, Exact>,
                  "tally: an exchange takes Auto or Exact");
    static_assert(
        std::is_same_v<V, T> && std::is_same_v<T, detail::Running<T>> && std::is_signed_v<T> && sizeof(T) >= 4,
        "tally: an exchange takes float, double, std::int32_t or std::int64_t, into an output of that type");
    constexpr bool exact = detail::sums_exactly<Strategy, Op, T>;
    const char* label = "tally::Exchange::add";
    const auto check = [&] {
      if (values.rows != lists_.slots.count) {
        detail::fail(label, ": ", lists_.slots.count, " indices but ", values.rows, " values");
      }
      check_arrays(label, values, out, out.rows);
    };
    const Form form = exact ? exact_sum : detail::is_sum<Op> ? sum : std::is_same_v<Op, Min> ? minimum : maximum;
    return run(label, exec, Strategy::name, shape_of<T>(form, out.columns), check, [&](const Step& step) {
      if (out.columns == 0) return step.agree(step.check);
      if constexpr (exact) {
        detail::sum_exactly_at_owners(step, values, out);
      } else {
        detail::combine_at_owners<Op>(step, values, out);
      }
    });
  }

  /// As gather() for `each_update`, and otherwise as update_ghosts().
  template <class V, class T>
  Report fetch(const Exec& exec, const detail::Array<const V>& own, const detail::Array<T>& out, bool each_update) {
    static_assert(std::is_same_v<V, T> && std::is_trivially_copyable_v<T>,
                  "tally: the output must be writable numbers of the rows' type");
    const char* label = each_update ? "tally::Exchange::gather" : "tally::Exchange::update_ghosts";
    const auto check = [&] {
      const Size wanted = each_update ? lists_.slots.count : lists_.ghosts();
      if (out.rows != wanted) {
        detail::fail(label, ": ", wanted, each_update ? " indices" : " ghosts", " but ", out.rows, " output rows");
      }
      check_arrays(label, own, out, own.rows);
    };
    const Form form = each_update ? to_updates : to_ghosts;
    return run(label, exec, Auto::name, shape_of<T>(form, out.columns), check,
               [&](const Step& step) { detail::copy_from_owners(step, own, out, each_update); });
  }

 private:
  using Context = detail::Context<Exec>;
  using Step = detail::ExchangeStep<Exec>;
  using Size = detail::Size;

  enum Form { sum, minimum, maximum, exact_sum, to_updates, to_ghosts };

  template <class T>
  static detail::OutputShape shape_of(Form form, int columns) {
    detail::OutputShape shape(1, columns);
    shape.signature = (Size{form} * 2 + (std::is_integral_v<T> ? 1 : 0)) << 32 | sizeof(T);
    return shape;
  }

  [[gnu::noinline]] Report run(const char* label, const Exec& exec, std::string_view strategy,
                               const detail::OutputShape& shape, detail::Callback<void()> check,
                               detail::Callback<void(Step)> body) {
    const Options options{.workspace = &state_.buffers, .team_size = team_size_, .ranks = lists_.network};
    return detail::call(label, exec, strategy, options, max_bytes_,
                        [&](const Context& context) { body({context, lists_, state_, shape, check}); });
  }

  template <class T>
  [[gnu::noinline]] void check_arrays(const char* label, const detail::Array<const T>& input,
                                      const detail::Array<T>& output, Size owned_rows) const {
    if (owned_rows != lists_.owned.size()) {
      detail::fail(label, ": this rank owns ", lists_.owned.size(), " bins but its array has ", owned_rows, " rows");
    }
    if (input.columns != output.columns) {
      detail::fail(label, ": the input has ", input.columns, " components but the output has ", output.columns);
    }
    detail::check_output(label, output);
    if (overlap(input, output)) detail::fail(label, ": the output overlaps the input");
  }

  std::size_t max_bytes_;
  int team_size_;
  detail::ExchangeState<Exec> state_;
  detail::ExchangeLists lists_;
};

/// The one-shot form, for indices that change: builds an Exchange for the rows of `my_out`, and applies it once.
template <class Op, class Exec, class Indices, class Values, class Out, class Strategy = Auto>
Report exchange(const Exec& exec, const Network& world, const Indices& indices, const Values& values, const Out& my_out,
                Strategy strategy = {}, const Options& options = {}) {
  Exchange<Exec> plan(exec, world, indices, static_cast<std::int64_t>(my_out.extent(0)), options);
  return plan.template combine<Op>(exec, values, my_out, strategy);
}

template <class Exec, class Indices, class Values, class Out, class Strategy = Auto>
Report exchange_add(const Exec& exec, const Network& world, const Indices& indices, const Values& values,
                    const Out& my_out, Strategy strategy = {}, const Options& options = {}) {
  return tally::exchange<Sum>(exec, world, indices, values, my_out, strategy, options);
}

}  // namespace tally
