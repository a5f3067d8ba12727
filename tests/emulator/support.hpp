// What the tests on the emulator share. Its memory is the host's, so they read and write Views directly.
#pragma once

#include "emulator.hpp"
// The emulator comes before every other header of tally.

#include <gmock/gmock.h>

#include <random>
#include <vector>

namespace emulator {

using Size = std::int64_t;

template <class T>
using Vector = Kokkos::View<T*, Exec>;
template <class T, class Layout = Kokkos::LayoutRight>
using Matrix = Kokkos::View<T**, Layout, Exec>;

/// Runs a test once on each device. Follow it with TALLY_ON_BOTH_DEVICES(Suite).
class OnDevice : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override {
    device = GetParam();
    launched.clear();
    seed(testing::UnitTest::GetInstance()->random_seed() * GTEST_FLAG_GET(shuffle));
  }

  /// Small integers, whose sums are exact in any order.
  int small() { return static_cast<int>(random() % 201) - 100; }

  const Exec exec;
  std::mt19937_64 random;
};

#define TALLY_ON_BOTH_DEVICES(Suite)                                                       \
  INSTANTIATE_TEST_SUITE_P(Lanes, Suite, testing::Values(emulator::nvidia, emulator::amd), \
                           [](const auto& test) { return std::to_string(test.param.warp_size); })

template <class T, class Make>
Vector<T> make_vector(Size size, const Make& make) {
  const Vector<T> view("test", size);
  for (Size i = 0; i < size; ++i) view(i) = static_cast<T>(make(i));
  return view;
}

/// The elements of a View with no gaps, as they lie in memory.
template <class View>
auto elements(const View& view) {
  Kokkos::fence();
  return std::vector(view.data(), view.data() + view.size());
}

/// Expects that each of these team kernels has run since the last such check.
inline void expect_launched(std::initializer_list<std::string> labels) {
  EXPECT_THAT(launched, testing::IsSupersetOf(labels));
  launched.clear();
}

}  // namespace emulator
