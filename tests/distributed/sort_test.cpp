// Global sorts, against std::stable_sort of all ranks' keys.
#include <numeric>

#include "support.hpp"

namespace tally::distributed_test {
namespace {

struct GlobalSorts : OnRanks {
  std::vector<double> some_keys(Size count, std::uint64_t distinct) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    const double special[] = {0.0, -0.0, std::numeric_limits<double>::quiet_NaN(), infinity, -infinity};
    std::vector<double> keys(count);
    for (double& key : keys) {
      const std::uint64_t number = random() % distinct;
      key = number < std::size(special) ? special[number] : static_cast<double>(number) / 3 - 1000;
    }
    return keys;
  }

  static std::vector<Size> stable_order(const std::vector<double>& keys, bool descending) {
    std::vector<Size> order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    const auto rank_of = [&](Size i) {
      const double key = descending ? -keys[i] : keys[i];
      return std::isnan(key) ? std::tuple(true, 0.0, false) : std::tuple(false, key, !std::signbit(key));
    };
    std::ranges::stable_sort(order, {}, rank_of);
    return order;
  }

  template <class T>
  static std::vector<T> picked(const std::vector<T>& from, const std::vector<Size>& order) {
    std::vector<T> all(order.size());
    std::ranges::transform(order, all.begin(), [&](Size i) { return from[i]; });
    return all;
  }

  static Kokkos::View<Size*> positions(Interval range) {
    std::vector<Size> all(range.size());
    std::iota(all.begin(), all.end(), range.begin);
    return to_view(all);
  }
};

TEST_F(GlobalSorts, AreStableAndFillEachOutputExactly) {
  for (const Size count : {0, 1, 2, 3001}) {
    for (const std::uint64_t distinct : {1, 7, 1 << 30}) {
      const std::vector<double> all = some_keys(count, distinct);
      for (const auto& [before, after] :
           {std::pair(Cut::even, Cut::even), std::pair(Cut::all_on_first, Cut::even),
            std::pair(Cut::even, Cut::all_on_first), std::pair(Cut::all_on_first, Cut::none_on_first)}) {
        const bool descending = random() % 2 == 0;
        const Interval from = mine(count, before), to = mine(count, after);
        const Kokkos::View<double*> keys("keys", to.size());
        const Kokkos::View<Size*> origins("origins", to.size());
        global_sort_into(exec, world, to_view(rows_in(all, from)), with(positions(from)), keys, with(origins),
                         {.stable = true, .descending = descending});
        const std::vector<Size> order = rows_in(stable_order(all, descending), to);
        EXPECT_EQ(to_vector(origins), order) << count << " of " << distinct;
        EXPECT_TRUE(same_bits(to_vector(keys), picked(all, order)));
      }
    }
  }
}

TEST_F(GlobalSorts, CarryRowsOfAnyLayoutInPlace) {
  constexpr Size count = 2500;
  const std::vector<double> all = some_keys(count, 900);
  const Interval part = mine(count, Cut::none_on_first);
  const auto keys = to_view(rows_in(all, part));
  const auto origins = positions(part);
  // One rank stores its rows by columns. Row i is i, 2 i and 3 i.
  const Size rows = part.size(), row_stride = world.rank() == 1 ? 1 : 3, column_stride = world.rank() == 1 ? rows : 1;
  const auto table = [&](const std::vector<Size>& numbers) {
    std::vector<short> cells(3 * rows);
    for (Size i = 0; i < 3 * rows; ++i) {
      cells[i / 3 * row_stride + i % 3 * column_stride] = static_cast<short>(numbers[i / 3] * (i % 3 + 1));
    }
    return cells;
  };
  const auto cells = to_view(table(to_vector(origins)));
  const Kokkos::View<short**, Kokkos::LayoutStride> carried(cells.data(),
                                                            Kokkos::LayoutStride(rows, row_stride, 3, column_stride));
  const auto call = [&](const Options& options) { global_sort(exec, world, keys, with(origins, carried), options); };
  Workspace workspace(exec, Kokkos::View<std::byte*>("buffer", workspace_bytes(call)));
  call({.workspace = &workspace});
  EXPECT_TRUE(same_bits(to_vector(keys), picked(all, rows_in(stable_order(all, false), part))));
  EXPECT_TRUE(same_bits(to_vector(keys), picked(all, to_vector(origins))));
  EXPECT_EQ(to_vector(cells), table(to_vector(origins)));
}

TEST_F(GlobalSorts, AMistakeOnOneRankThrowsOnAll) {
  const bool odd = world.rank() == 1;
  const auto keys = to_view(some_keys(100, 1000));
  const auto sort = [&](Size payloads, const Options& options) {
    global_sort(exec, world, keys, with(positions({0, payloads})), options);
  };
  expect_all_to_throw<std::invalid_argument>([&] { sort(odd ? 99 : 100, {}); }, "100 keys, but 99");
  expect_all_to_throw<std::invalid_argument>([&] { sort(100, {.team_size = odd ? -1 : 0}); }, "team_size");
  expect_all_to_throw<WorkspaceExceeded>([&] { sort(100, {.max_bytes = odd ? 10 : 1 << 30}); }, "cap");
  const auto differ = ThrowsMessage<std::invalid_argument>(HasSubstr("ranks differ"));
  EXPECT_THAT([&] { sort(100, {.descending = odd}); }, differ);
  EXPECT_THAT([&] { sort(100, {.stable = odd}); }, differ);
  const Kokkos::View<double*> sorted("sorted", odd ? 99 : 100);
  const auto into_too_few = [&] {
    global_sort_into(exec, world, keys, with(positions({0, 100})), sorted, with(positions({0, std::ssize(sorted)})));
  };
  EXPECT_THAT(into_too_few, ThrowsMessage<std::invalid_argument>(HasSubstr("but outputs for")));
}

}  // namespace
}  // namespace tally::distributed_test
