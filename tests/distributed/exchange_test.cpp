// Exchanges. With one host thread on each rank they walk a schedule, and otherwise they call the tuned scatter.
#include <set>

#include "runtime/exchanges.hpp"
#include "support.hpp"

namespace tally::distributed_test {
namespace {

using runtime::Operation;

struct Exchanges : OnRanks {
  Exchange<Exec> plan_for(const std::vector<Size>& indices, Interval updates, Size my_bins, Options options = {}) {
    return {exec, world, to_view(rows_in(indices, updates)), my_bins, options};
  }

  /// This rank's output. `by_columns` stores both arrays in column-major order.
  template <class T>
  std::vector<T> apply(Exchange<Exec>& plan, Operation op, bool exact, const std::vector<T>& values,
                       const std::vector<T>& out, int columns = 1, bool by_columns = false) {
    const auto transposed = [&](const std::vector<T>& from, Size width) {
      std::vector<T> to(from);
      for (Size i = 0; by_columns && i < std::ssize(from); ++i)
        to[i % width * (to.size() / width) + i / width] = from[i];
      return to;
    };
    const auto array = [&]<class U>(U* data, Size size) {
      const Size rows = size / columns;
      return by_columns ? detail::Array<U>{data, rows, 1, columns, std::max<Size>(rows, 1)}
                        : detail::packed(data, rows, columns);
    };
    const Kokkos::View<const T*> input = to_view(transposed(values, columns));
    const Kokkos::View<T*> output = to_view(transposed(out, columns));
    runtime::apply_exchange(plan, exec, op, exact, array(input.data(), input.size()),
                            array(output.data(), output.size()));
    return transposed(to_vector(output), std::ssize(out) / columns);
  }

  template <class T>
  void expect_one_ranks_result(Size updates, Size bins, int columns, Cut update_cut, Cut bin_cut) {
    const std::vector<Size> indices = some_indices(updates, bins);
    const std::vector<T> values = small<T>(updates * columns), out = small<T>(bins * columns);
    const Interval my_updates = mine(updates, update_cut), my_bins = mine(bins, bin_cut);
    Exchange<Exec> plan = plan_for(indices, my_updates, my_bins.size());
    EXPECT_EQ(plan.first_bin(), my_bins.begin);
    EXPECT_EQ(plan.bins(), bins);
    const auto check = [&](Operation op, const std::vector<T>& wanted) {
      for (const bool exact : {false, true}) {
        const auto got = apply(plan, op, exact, rows_in(values, my_updates, columns), rows_in(out, my_bins, columns),
                               columns, columns == 5);
        EXPECT_TRUE(same_bits(got, rows_in(wanted, my_bins, columns)))
            << name_of(op) << exact << ", " << updates << " x " << columns << " into " << bins;
      }
    };
    check(Operation::sum, expected<Sum>(indices, values, out, columns));
    check(Operation::min, expected<Min>(indices, values, out, columns));
    check(Operation::max, expected<Max>(indices, values, out, columns));
  }

  /// One plan meets each kind of terms in turn, so what it learnt from the last call is often wrong.
  template <class T>
  void expect_true_sums(Size bins, int columns) {
    constexpr Size updates = 6500;
    const std::vector<Size> indices = some_indices(updates, bins);
    Exchange<Exec> plan = plan_for(indices, mine(updates), mine(bins).size());
    using enum test::Terms;
    for (const test::Terms kind : {ordinary, ordinary, one_scale, one_scale, subnormal, ordinary, non_finite, tie,
                                   whole_range, cancelling, near_overflow, ordinary}) {
      std::vector<T> values = test::hard_terms<T>(kind, updates * columns, random);
      std::vector<T> out = test::hard_terms<T>(random() % 2 == 0 ? kind : whole_range, bins * columns, random);
      values.resize(updates * columns);
      out.resize(bins * columns);
      const auto got = apply(plan, Operation::sum, true, rows_in(values, mine(updates), columns),
                             rows_in(out, mine(bins), columns), columns);
      EXPECT_TRUE(same_bits(got, rows_in(expected<Sum>(indices, values, out, columns), mine(bins), columns)))
          << static_cast<int>(kind) << ", " << bins << " bins";
    }
  }
};

TEST_F(Exchanges, GiveOneRanksResultForAnyPartition) {
  for (const Cut updates : {Cut::even, Cut::all_on_first, Cut::none_on_first}) {
    for (const Cut bins : {Cut::even, Cut::all_on_first, Cut::none_on_first}) {
      expect_one_ranks_result<double>(7001, 503, 1, updates, bins);
    }
  }
  for (const Size bins : {0, 1, 2}) {
    for (const Size updates : {0, 1, 6000}) expect_one_ranks_result<float>(updates, bins, 1, Cut::even, Cut::even);
  }
  expect_one_ranks_result<double>(150000, 900, 1, Cut::even, Cut::even);  // has an interior
}

TEST_F(Exchanges, PrefetchWhereUpdatesAreScattered) {
  constexpr Size updates = 6000, bins = 30000;
  std::vector<Size> indices(updates);
  for (Size& index : indices) index = static_cast<Size>(random() % bins);
  Exchange<Exec> plan = plan_for(indices, mine(updates), mine(bins).size());
  for (const int columns : {1, 2}) {
    const std::vector<float> values = small<float>(updates * columns), out(bins * columns);
    const std::vector<float> wanted = rows_in(expected<Sum>(indices, values, out, columns), mine(bins), columns);
    for (const bool exact : {false, true}) {
      EXPECT_EQ(apply(plan, Operation::sum, exact, rows_in(values, mine(updates), columns),
                      rows_in(out, mine(bins), columns), columns),
                wanted);
    }
  }
}

TEST_F(Exchanges, CombineRows) {
  for (const int columns : {2, 3, 21}) expect_one_ranks_result<float>(6100, 300, columns, Cut::even, Cut::even);
  for (const int columns : {2, 4, 5}) expect_one_ranks_result<double>(6100, 300, columns, Cut::even, Cut::even);
  expect_one_ranks_result<std::int64_t>(6100, 300, 9, Cut::even, Cut::none_on_first);
}

TEST_F(Exchanges, ExactSumsAgreeWithMpfr) {
  for (const Size bins : {1, 700}) {
    expect_true_sums<float>(bins, 1);
    expect_true_sums<double>(bins, 1);
  }
  expect_true_sums<double>(300, 3);
}

TEST_F(Exchanges, NanAndMinusZeroReachTheOwner) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  const bool last = world.rank() == world.size() - 1;
  const Interval bins = mine(3, Cut::all_on_first);
  Exchange<Exec> plan = plan_for({0, 1}, {0, 2}, bins.size());
  const std::vector<double> values = last ? std::vector{-0.0, -nan} : std::vector{0.0, -5.0};
  EXPECT_TRUE(same_bits(apply(plan, Operation::min, false, values, std::vector(bins.size(), 1.0)),
                        rows_in(std::vector{-0.0, nan, 1.0}, bins)));
}

TEST_F(Exchanges, OwnersSendTheirRowsBack) {
  constexpr Size updates = 7000, bins = 900, columns = 3;
  const std::vector<Size> indices = rows_in(some_indices(updates, bins), mine(updates));
  const Interval owned = mine(bins, Cut::none_on_first);
  const std::vector<int> table = small<int>(bins * columns);
  const auto my_table = to_view(rows_in(table, owned, columns));
  const Kokkos::View<const int**, Kokkos::LayoutRight> my_rows(my_table.data(), owned.size(), columns);
  Exchange plan(exec, world, to_view(indices), owned.size());

  std::set<Size> ghosts;
  std::vector<int> wanted;
  for (const Size bin : indices) {
    const bool exists = bin >= 0 && bin < bins;
    if (exists && (bin < owned.begin || bin >= owned.end)) ghosts.insert(bin);
    for (int c = 0; c < columns; ++c) wanted.push_back(exists ? table[bin * columns + c] : 0);
  }
  const Kokkos::View<int**, Kokkos::LayoutRight> rows("rows", indices.size(), columns);
  plan.gather(exec, my_rows, rows);
  EXPECT_EQ(to_vector(rows), wanted);

  EXPECT_EQ(to_vector(plan.ghost_bins()), std::vector(ghosts.begin(), ghosts.end()));
  EXPECT_EQ(plan.traffic().rows_sent, std::ssize(ghosts));
  const Kokkos::View<int**, Kokkos::LayoutRight> halo("halo", ghosts.size(), columns);
  const Kokkos::View<int**, Kokkos::LayoutLeft> by_columns("halo", ghosts.size(), columns);
  plan.update_ghosts(exec, my_rows, halo);
  plan.update_ghosts(exec, my_rows, by_columns);
  wanted.clear();
  for (const Size bin : ghosts) wanted.insert(wanted.end(), &table[bin * columns], &table[bin * columns] + columns);
  EXPECT_EQ(to_vector(halo), wanted);
  wanted.clear();
  for (int c = 0; c < columns; ++c) {
    for (const Size bin : ghosts) wanted.push_back(table[bin * columns + c]);
  }
  EXPECT_EQ(to_vector(by_columns), wanted);
}

TEST_F(Exchanges, TakeNoMemoryInProportionToTheOutput) {
  constexpr Size each = Size{1} << 50;
  std::vector<Size> indices(3000);
  for (Size& index : indices) index = static_cast<Size>(random() % (each * world.size()) >> random() % 40);
  Exchange plan(exec, world, to_view(indices), each);
  EXPECT_LT(plan.bytes(), 200000U);
  std::set<Size> ghosts(indices.begin(), indices.end());
  std::erase_if(ghosts, [&](Size bin) { return bin / each == world.rank(); });
  EXPECT_EQ(to_vector(plan.ghost_bins()), std::vector(ghosts.begin(), ghosts.end()));

  const auto my_rank = to_view(std::vector<Size>{world.rank()});
  const Kokkos::View<Size*> owners("owners", indices.size());
  plan.gather(exec, runtime::column_view(detail::Array<Size>{my_rank.data(), each, 0}), owners);
  for (Size& index : indices) index /= each;
  EXPECT_EQ(to_vector(owners), indices);
}

TEST_F(Exchanges, ReachOnlyTheirNeighbours) {
  const Size next = 10 * (world.rank() + 1);
  const auto traffic = plan_for({next - 1, next, next, next + 1}, {0, 4}, 10).traffic();
  const int sends = world.rank() + 1 < world.size() ? 1 : 0, receives = world.rank() > 0 ? 1 : 0;
  EXPECT_EQ(std::tuple(traffic.messages_sent, traffic.rows_sent), std::tuple(sends, 2 * sends));
  EXPECT_EQ(std::tuple(traffic.messages_received, traffic.rows_received), std::tuple(receives, 2 * receives));
}

TEST_F(Exchanges, LeaveTheCallersMessagesAlone) {
  MPI_Request request = MPI_REQUEST_NULL;
  int got = 0, sent = 7;
  MPI_Irecv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
  expect_one_ranks_result<double>(6000, 10, 1, Cut::even, Cut::even);
  MPI_Send(&sent, 1, MPI_INT, world.rank(), 0, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(got, sent);
}

TEST_F(Exchanges, AMistakeOnOneRankThrowsOnAll) {
  const bool odd = world.rank() == 1;
  const std::vector<Size> indices = {0, 1, 2};
  using std::invalid_argument;
  expect_all_to_throw<invalid_argument>([&] { plan_for(indices, {0, 3}, odd ? -1 : 1); }, "my_bins is -1");
  expect_all_to_throw<invalid_argument>([&] { plan_for(indices, {0, 3}, 1, {.team_size = odd ? -1 : 0}); },
                                        "team_size");
  expect_all_to_throw<WorkspaceExceeded>([&] { plan_for(indices, {0, 3}, 1, {.max_bytes = odd ? 10 : 9999}); }, "cap");

  Exchange<Exec> plan = plan_for(indices, {0, 3}, 1, {.max_bytes = odd ? 9999 : 999999});
  for (const bool exact : {false, true, true}) {
    const auto add = [&](int values, int out, int columns = 1) {
      return apply(plan, Operation::sum, exact, std::vector(values, 1.0), std::vector(out, 0.0), columns);
    };
    expect_all_to_throw<invalid_argument>([&] { add(odd ? 4 : 3, 1); }, "3 indices but 4 values");
    expect_all_to_throw<invalid_argument>([&] { add(3, odd ? 2 : 1); }, "owns 1 bins");
    expect_all_to_throw<WorkspaceExceeded>([&] { add(3000, 1000, 1000); }, "cap");
    EXPECT_THROW(odd ? add(6, 2, 2) : add(3, 1), invalid_argument);
    EXPECT_THAT([&] { apply(plan, odd ? Operation::min : Operation::sum, exact, std::vector(3, 1.0), {0.0}); },
                ThrowsMessage<invalid_argument>(HasSubstr("ranks differ")));
    EXPECT_EQ(add(3, 1)[0], world.rank() < 3 ? world.size() : 0);
  }
}

/// Run by hand, on two ranks with 30 GB between them.
struct LargeExchanges : Exchanges {};

TEST_F(LargeExchanges, PassTwoToThe31) {
  constexpr Size many = (Size{1} << 31) + 5;
  const auto constant = [](auto* data, Size count, int columns = 1) {
    return detail::Array<const std::remove_pointer_t<decltype(data)>>{data, count, 0, columns, 0};
  };
  const bool first = world.rank() == 0;
  const auto zero = to_view(std::vector<Size>{0});
  const auto one = to_view(std::vector{1.0});
  {  // updates
    Exchange plan(exec, world, runtime::column_view(constant(zero.data(), first ? many : 1)), 1);
    const Kokkos::View<double*> out("out", 1);
    runtime::apply_exchange(plan, exec, Operation::sum, false, constant(one.data(), first ? many : 1),
                            detail::packed(out.data(), 1));
    EXPECT_EQ(to_vector(out)[0], first ? many + world.size() - 1 : 0);
  }
  {  // bins of one rank
    Exchange plan(exec, world, to_view(std::vector{many - 1}), first ? many : 0);
    const Kokkos::View<double*> out(Kokkos::view_alloc("out", Kokkos::WithoutInitializing), first ? many : 0);
    const auto last = Kokkos::subview(out, std::pair<Size, Size>(first ? many - 1 : 0, out.size()));
    Kokkos::deep_copy(last, 0);
    runtime::apply_exchange(plan, exec, Operation::sum, false, constant(one.data(), 1),
                            detail::packed(out.data(), out.size()));
    EXPECT_EQ(to_vector(last), std::vector<double>(first ? 1 : 0, world.size()));
  }
  {  // bytes of one message
    constexpr int columns = many / 8 + 1;
    const Communicator usual(MPI_COMM_WORLD);
    Exchange plan(exec, usual, zero, first ? 1 : 0);
    const Kokkos::View<double*> out("out", first ? columns : 0);
    runtime::apply_exchange(plan, exec, Operation::sum, false, constant(one.data(), 1, columns),
                            detail::packed(out.data(), first ? 1 : 0, columns));
    EXPECT_EQ(std::ranges::count(to_vector(out), world.size()), std::ssize(out));
  }
}

}  // namespace
}  // namespace tally::distributed_test
