// The GPU kernels of reductions and grid sums, against plain loops.
#include <numeric>

#include "support.hpp"
#include "tally/grid/grid.hpp"
#include "tally/reduce/reduce.hpp"

namespace emulator {
namespace {

using Reduce = OnDevice;
TALLY_ON_BOTH_DEVICES(Reduce);

TEST_P(Reduce, SumsAndExtremesAtAnyAlignment) {
  const auto all = make_vector<float>(140000, [&](Size) { return small(); });
  for (const Size end : {2, 67, 5000, 140000}) {
    const auto values = Kokkos::subview(all, std::pair<Size, Size>(1, end));
    values(end / 3) = static_cast<float>(100 + end);  // the one maximum
    const std::vector<float> terms = elements(values);
    float sum = 0, most = 0;
    tally::reduce(exec, values, sum);
    tally::reduce<tally::Max>(exec, values, most);
    EXPECT_EQ(sum, std::accumulate(terms.begin(), terms.end(), 0.0)) << end;
    EXPECT_EQ(most, std::ranges::max(terms)) << end;
  }
  expect_launched({"tally::reduce::auto", "tally::reduce::auto::merge"});
}

TEST_P(Reduce, ExactSurvivesCancellation) {
  for (const Size triples : {1, 50, 30000}) {
    for (const int exponents : {1, 600}) {
      std::vector<double> terms;
      for (Size i = 0; i < triples; ++i) {
        const double large = std::ldexp(small(), 70 + static_cast<int>(random() % exponents));
        terms.insert(terms.end(), {large, 0.25, -large});
      }
      std::ranges::shuffle(terms, random);
      double sum = 0;
      tally::reduce(exec, Vector<double>(terms.data(), terms.size()), sum, tally::Exact{});
      EXPECT_EQ(sum, 0.25 * triples);
    }
  }
  expect_launched({"tally::reduce::exact", "tally::reduce::exact::merge"});
}

struct Grids : OnDevice {
  /// Sums a matrix along each axis, from its elements and from a functor.
  template <class Layout = Kokkos::LayoutRight, class Strategy = tally::Auto>
  void check(Size rows, Size columns) {
    const Matrix<float, Layout> values("values", rows, columns);
    std::vector<float> of_row(rows), of_column(columns);
    for (Size i = 0; i < rows; ++i) {
      for (Size j = 0; j < columns; ++j) of_row[i] += values(i, j) = small(), of_column[j] += values(i, j);
    }
    const auto check_with = [&](const auto& terms) {
      const Vector<float> row_sums("rows", rows), column_sums("columns", columns);
      tally::accumulate(exec, {rows, columns}, tally::keep<0>, terms, row_sums, Strategy{});
      tally::accumulate(exec, {rows, columns}, tally::keep<1>, terms, column_sums, Strategy{});
      EXPECT_TRUE(elements(row_sums) == of_row) << rows << " x " << columns;
      EXPECT_TRUE(elements(column_sums) == of_column) << rows << " x " << columns;
    };
    check_with(values);
    if constexpr (std::is_same_v<Layout, Kokkos::LayoutRight>) {
      check_with([data = values.data(), columns](Size i, Size j) { return data[i * columns + j]; });
    }
  }
};
TALLY_ON_BOTH_DEVICES(Grids);

TEST_P(Grids, RowsAndColumnsOfEveryShape) {
  for (const auto& [rows, columns] : {std::pair{700, 3}, {300, 8}, {37, 101}, {64, 256}, {2, 40000}, {9000, 5}}) {
    check(rows, columns);
  }
  check<Kokkos::LayoutLeft>(70, 132);
  expect_launched({"tally::grid::auto::rows", "tally::grid::auto::columns", "tally::grid::auto::short_rows",
                   "tally::grid::auto::merge"});
}

TEST_P(Grids, ExactGoesThroughTheScatter) {
  check<Kokkos::LayoutRight, tally::Exact>(37, 301);
  expect_launched({"tally::scatter::cached"});
}

}  // namespace
}  // namespace emulator
