// Value types, operations, ranks and bad indices, on the build's own backend.
#include "types.hpp"

#include <complex>

namespace tally::test::rows {
namespace {

using testing::ElementsAre;

class Types : public testing::Test {
 protected:
  std::mt19937_64 random{
      static_cast<unsigned>(testing::UnitTest::GetInstance()->random_seed() * GTEST_FLAG_GET(shuffle))};
  static constexpr Size scale = detail::on_host<Exec> ? 20000 : 1000000;
  const Exec exec;
};

template <class H>
void expect_correct_conversions() {
  for (std::uint32_t bits = 0; bits < 0x10000; ++bits) {
    const H one = Kokkos::bit_cast<H>(static_cast<std::uint16_t>(bits)),
            next = Kokkos::bit_cast<H>(static_cast<std::uint16_t>(bits + 1));
    ASSERT_EQ(H(static_cast<float>(one)).bits, bits);
    if (!std::isfinite(one) || bits % 5 != 0) continue;
    const double step = std::isfinite(next) ? double{next} - one
                                            : double{one} - Kokkos::bit_cast<H>(static_cast<std::uint16_t>(bits - 1));
    for (const double nudge : {-0x1p-40, 0.0, 0x1p-40}) {
      const double between = one + step * (0.5 + nudge);
      ASSERT_EQ(static_cast<float>(H(between)), true_sum_as<H>({between})) << bits;
    }
  }
}

TEST_F(Types, HalvesConvertWithOneRounding) {
  EXPECT_EQ(half(0x1p-24).bits, 1);
  EXPECT_EQ(half(-65504).bits, 0xfbff);
  expect_correct_conversions<half>();
  expect_correct_conversions<bfloat16>();
}

TEST_F(Types, NarrowValuesWiden) {
  for (int round = 0; round < 2; ++round) check_widening<bfloat16, bfloat16>(scale, random);
  check_widening<half, half>(scale, random);
  check_widening<float, double>(scale, random);
}

TEST_F(Types, EveryPairOfHalvesIsRoundedOnce) {
  for (const int width : {1, 4}) {
    check_every_pair<half>(240, width);
    check_every_pair<bfloat16>(240, width);
  }
  check_no_double_rounding();
}

TEST_F(Types, AMillionOnes) { check_many_ones(1000000); }

TEST_F(Types, Means) {
  check_means<float>(scale, random);
  check_means<bfloat16>(scale, random);
}

TEST_F(Types, TheFirstPositionWins) {
  check_positions<float>(scale, random);
  check_positions<half>(scale, random);
  float most = 0;
  Size where = 0;
  reduce_arg<Max>(exec, upload<float>({-1, -0.0, 0, 0}), most, where);
  EXPECT_EQ(where, 2);
  reduce_arg<Max>(exec, upload<float>({}), most, where);
  EXPECT_EQ(where, -1);
}

TEST_F(Types, UnsignedValuesAndOutputs) {
  const auto values = upload<std::uint8_t>({200, 255, 3});
  std::uint32_t product = 0;
  reduce<Product>(exec, values, product);
  EXPECT_EQ(product, 153000U);
  std::uint64_t least = 0;
  reduce<Min>(exec, upload<std::uint64_t>({~std::uint64_t{0}, 7}), least);
  EXPECT_EQ(least, 7U);
}

TEST_F(Types, CountsAndConstants) {
  const auto indices = upload<Size>({2, 0, 2, 9, 2});
  const auto counts = upload<float>({10, 10, 10});
  scatter_count(exec, indices, counts);
  EXPECT_THAT(download(counts), ElementsAre(11, 10, 13));
  ScatterPlan<float>(exec, indices, 3).add(exec, 0.5, counts);
  EXPECT_THAT(download(counts), ElementsAre(11.5, 10, 14.5));
}

template <class Values, class Out>
void expect_rank_three(const Values& values, const Out& out) {
  const auto host = Kokkos::create_mirror_view(values);
  for (int n = 0; n < 5 * 2 * 3; ++n) host(n / 6, n / 3 % 2, n % 3) = Kokkos::complex<float>(n, -2 * n);
  Kokkos::deep_copy(values, host);
  scatter_add(Exec{}, upload<Size>({1, 0, 1, 5, 1}), values, out, Exact{});
  const auto got = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, out);
  for (int n = 0; n < 6; ++n) {
    EXPECT_EQ(got(0, n / 3, n % 3), Kokkos::complex<double>(6 + n, -12 - 2 * n));
    EXPECT_EQ(got(1, n / 3, n % 3), Kokkos::complex<double>(36 + 3 * n, -72 - 6 * n));
  }
}

template <class Real, class Order>
using Cube = Kokkos::View<Kokkos::complex<Real>***, Order, Exec>;

TEST_F(Types, ComplexTensorsInAnyLayout) {
  using Kokkos::LayoutLeft, Kokkos::LayoutRight;
  const Cube<float, LayoutRight> values("values", 5, 2, 3);
  expect_rank_three(values, Cube<double, LayoutRight>("out", 2, 2, 3));
  expect_rank_three(values, Cube<double, LayoutLeft>("out", 2, 2, 3));
  std::complex<float> mean;
  reduce<Mean>(exec, values, mean);
  EXPECT_EQ(mean, std::complex<float>(14.5, -29));
  const auto sums = upload(std::vector<Kokkos::complex<float>>(2));
  accumulate(exec, {5, 2, 3}, keep<1>, values, sums);
  EXPECT_EQ(download(sums)[1], Kokkos::complex<float>(240, -480));
}

struct EmitComplex {
  template <class Sink>
  KOKKOS_FUNCTION void operator()(Size i, Sink& sink) const {
    sink(i, Kokkos::complex<float>(1, 2));
  }
};

TEST_F(Types, AFunctorEmitsComplexNumbers) {
  const auto out = upload(std::vector<Kokkos::complex<float>>(2));
  EXPECT_THAT([&] { scatter_add(exec, 4, EmitComplex{}, out, Atomic{}, {.check_indices = true}); },
              testing::ThrowsMessage<std::out_of_range>(testing::HasSubstr("item 2")));
  scatter_add(exec, 4, EmitComplex{}, out, Atomic{});
  EXPECT_EQ(download(out)[1], Kokkos::complex<float>(1, 2));
}

TEST_F(Types, AnIndexForEachElement) { check_index_for_each_element(random); }

TEST_F(Types, TheFirstBadIndexIsNamedAndNothingIsWritten) {
  std::vector<Size> list(20000);
  list[9001] = -3, list[9002] = list[19000] = 2;
  const auto indices = upload(list);
  const auto values = upload(std::vector<float>(list.size(), 1)), out = upload<float>({5, 5});
  const Options check{.check_indices = true};
  const auto named = testing::ThrowsMessage<std::out_of_range>(
      testing::HasSubstr("indices(9001) is -3; it must be 0 or more and below 2"));
  EXPECT_THAT([&] { scatter_add(exec, indices, values, out, Auto{}, check); }, named);
  EXPECT_THAT([&] { ScatterPlan<float>(exec, indices, 2, Sorted{}, check); }, named);
  EXPECT_THAT([&] { gather(exec, indices, out, values, check); }, named);
  EXPECT_THAT(download(out), ElementsAre(5, 5));
  EXPECT_THAT(download(values), testing::Each(1));
  scatter_add(exec, upload(std::vector<Size>(list.size())), values, out, Auto{}, check);
  EXPECT_THAT(download(out), ElementsAre(20005, 5));
}

}  // namespace
}  // namespace tally::test::rows
