// The GPU kernels of scatters and plans, against a plain loop.
#include <functional>

#include "support.hpp"
#include "tally/plan/plan.hpp"
#include "tally/scatter/scatter.hpp"

namespace emulator {
namespace {

struct Scatter : OnDevice {
  struct Pattern {
    const char* name;
    Size bins;
    std::function<Size(Size)> index;
  };

  static constexpr Size updates = 20011;

  /// One for each way that a team caches and reads its updates. Some indices are out of range.
  std::vector<Pattern> patterns() {
    constexpr Size many = 100000;  // more than scratch holds
    return {
        {"one bin", 1, [](Size) { return 0; }},
        {"few bins", 50, [&](Size) { return random() % 52 - 1; }},
        {"short runs", many, [](Size i) { return i / 7; }},
        {"long runs", many, [](Size i) { return i / 900 * 4001; }},
        {"mixed runs", 300, [](Size i) { return i % 1000 < 500 ? i / 70 : i / 1000; }},
        {"uniform", many, [&](Size) { return random() % many; }},
        {"hot bins in a window", 2000, [&](Size) { return random() % 2 == 0 ? random() % 3 * 700 : random() % 2000; }},
        {"hot bins", many, [&](Size) { return random() % 2 == 0 ? random() % 3 * 40000 : random() % many; }}};
  }

  /// Checks add(indices, values, out) on every pattern. With `cancel`, the order of rounded sums would show.
  template <class Layout = Kokkos::LayoutRight, class Add>
  void check(int components, bool cancel, const Add& add) {
    for (const Pattern& pattern : patterns()) {
      const auto indices = make_vector<int>(updates, pattern.index);
      const Matrix<double, Layout> values("values", updates, components), out("out", pattern.bins, components),
          expected("expected", pattern.bins, components);
      for (Size i = 0; i < updates; ++i) {
        const bool cancels = cancel && i % 5 == 1;
        if (cancels) indices(i) = indices(i - 1);
        for (int c = 0; c < components; ++c) {
          values(i, c) = cancels ? -values(i - 1, c) : small();
          if (indices(i) >= 0 && indices(i) < pattern.bins) expected(indices(i), c) += values(i, c);
          if (cancels) values(i, c) *= 0x1p70, values(i - 1, c) *= 0x1p70;
        }
      }
      add(indices, values, out);
      EXPECT_TRUE(elements(out) == elements(expected)) << pattern.name << ", " << components << " components";
    }
  }
};
TALLY_ON_BOTH_DEVICES(Scatter);

TEST_P(Scatter, FromArrays) {
  const auto add = [&](auto indices, auto values, auto out) { tally::scatter_add(exec, indices, values, out); };
  const auto cached = [&](auto indices, auto values, auto out) {
    tally::scatter_add(exec, indices, values, out, tally::Cached{});
  };
  check(1, false, add);
  check(1, false, cached);
  check(3, false, add);
  check<Kokkos::LayoutLeft>(2, false, add);
  check(3, false, cached);
  expect_launched({"tally::scatter::cached", "tally::segment::walk"});
}

TEST_P(Scatter, FromAFunctorThatDiverges) {
  check(1, false, [&](auto indices, auto values, auto out) {
    const auto emit = [bins = indices.data(), terms = values.data()](Size i, auto& sink) {
      const int parts = i % 1024 < 512 ? 2 : 1 << i % 3;
      for (int part = 0; part < parts; ++part) sink(bins[i], terms[i] / parts);
    };
    tally::scatter_add(exec, updates, emit, out);
  });
  expect_launched({"tally::scatter::cached"});
}

TEST_P(Scatter, Exactly) {
  check(1, true,
        [&](auto indices, auto values, auto out) { tally::scatter_add(exec, indices, values, out, tally::Exact{}); });
  expect_launched({"tally::scatter::exact::choose", "tally::scatter::cached"});
}

TEST_P(Scatter, Maximum) {
  for (const Pattern& pattern : patterns()) {
    const auto indices = make_vector<int>(updates, pattern.index);
    const auto values = make_vector<int>(updates, [&](Size) { return random(); });
    const Vector<int> out("out", pattern.bins), cached("cached", pattern.bins);
    std::vector<int> expected(pattern.bins);
    for (Size i = 0; i < updates; ++i) {
      if (indices(i) >= 0 && indices(i) < pattern.bins)
        expected[indices(i)] = std::max(expected[indices(i)], values(i));
    }
    tally::scatter<tally::Max>(exec, indices, values, out);
    tally::scatter<tally::Max>(exec, indices, values, cached, tally::Cached{});
    EXPECT_TRUE(elements(out) == expected) << pattern.name;
    EXPECT_TRUE(elements(cached) == expected) << pattern.name;
  }
}

TEST_P(Scatter, ThroughAPlan) {
  const auto through = [&](auto strategy) {
    return [&, strategy](auto indices, auto values, auto out) {
      tally::ScatterPlan<double, tally::Sum, Exec>(exec, indices, out.extent(0), strategy).add(exec, values, out);
    };
  };
  check(3, false, through(tally::Sorted{}));
  expect_launched({"tally::segment::walk", "tally::segment::join"});
  check(1, true, through(tally::Exact{}));
  expect_launched({"tally::segment::walk", "tally::segment::join"});
}

}  // namespace
}  // namespace emulator
