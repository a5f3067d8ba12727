// Sizes past 32 bits. These need up to 26 GB, so ctest leaves them out: run tally_tests --gtest_filter='*Large*'.
#include "harness.hpp"
#include "tally/core/fill.hpp"

namespace tally::test {
namespace {

template <class T>
Vector<T> filled(Size count, T value, T last) {
  Vector<T> view = app::allocate<T>("test", count);
  detail::fill("test", Exec{}, view.data(), count, value);
  app::to_device<T>(view.data() + count - 1, std::vector{last});
  return view;
}

/// All the values into one output, by the named rows of each kind that has them.
template <class T>
void expect_total(const Vector<T>& values, T wanted, const std::vector<std::string_view>& names) {
  const Size size = static_cast<Size>(values.size());
  const Vector<std::int32_t> zeros = filled<std::int32_t>(size, 0, 0);
  const Case<T> problem{.out = {0}};
  for (const Kind kind : {Kind::reduce, Kind::grid, Kind::scatter}) {
    for_rows<T>(kind, [&](const auto& row) {
      if (std::ranges::count(names, row.name) == 0) return;
      Bound<T> bound(problem);
      bound.operands.values = detail::packed(values.data(), size);
      bound.operands.indices = detail::packed<const std::int32_t>(zeros.data(), size);
      bound.operands.grid.extent[4] = size;
      row.prepare(bound.operands, {})({});
      EXPECT_THAT(bound.out(), ElementsAre(wanted)) << app::name_of(kind);
    });
  }
}

TEST(SumsLarge, NoByteOffsetWrapsAt4GiB) {
  expect_total<std::int32_t>(
      filled((Size{1} << 30) + 1, 0, 7), 7,
      {"serial", "atomic", "scatter_view", "team_scratch", "cached", "private_bins", "owner", "team_atomic",
       "team_tree", "parallel_reduce", "kokkos_kernels", "team_reduce", "sorted", "exact", "auto"});
}

TEST(SumsLarge, MoreThan2To31TermsInOneBin) {
  // Every bit of each term is set, so every digit carries. 2^31 of them are 2^32 - 2^8, and the rest tips a tie.
  const float term = 2 - 0x1p-23F;
  expect_total<float>(filled((Size{1} << 31) + 1, term, 128.0F), 0x1p32F, {"exact"});
  expect_total<float>(filled((Size{1} << 31) + 1, term, std::nextafter(128.0F, 0.0F)), 0x1p32F - 256, {"exact"});
}

TEST(SumsLarge, NoLoopBoundHas32Bits) {
  Case<std::int64_t> problem{.kind = Kind::grid, .out = {0}, .function = app::Function::one};
  problem.grid.extent[4] = (Size{1} << 32) + 5;
  expect_everywhere<std::int64_t>(problem, {4294967301});
}

}  // namespace
}  // namespace tally::test
