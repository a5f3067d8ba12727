// What every row kernel must get right, on any backend. `scale` is the number of elements in a typical problem.
#pragma once

#include <gmock/gmock.h>

#include "../sums/oracle.hpp"
#include "problem.hpp"

namespace tally::test::rows {

template <class T>
void expect_same_bits(const char* call, const std::vector<T>& got, const std::vector<T>& wanted) {
  ASSERT_EQ(got.size(), wanted.size());
  for (std::size_t i = 0; i < got.size(); ++i) {
    ASSERT_EQ(detail::to_bits(got[i]), detail::to_bits(wanted[i]))
        << call << ": element " << i << " is " << got[i] << ", not " << wanted[i];
  }
}

template <class T, class V, class Out>
void expect_exact_calls(const Problem<T, V, Out>& problem, const std::vector<T>& wanted) {
  expect_same_bits("exact scatter", by_scatter<Sum>(problem, Exact{}), wanted);
  expect_same_bits("exact segments", by_segments<Sum>(problem, Exact{}), wanted);
  expect_same_bits("exact plan", by_plan<Sum>(problem, Exact{}, problem.width % 2 == 0), wanted);
}

/// Small integers, none of them 0, whose sums are exact in any order.
template <class T>
Problem<T> small_problem(Pattern pattern, Size count, Size bins, int width, int fusion, std::mt19937_64& random) {
  const auto numbers = [&](Size size) {
    std::vector<T> list(size);
    for (T& number : list) number = static_cast<T>((1 + static_cast<int>(random() % 9)) * (random() % 2 == 0 ? 1 : -1));
    return list;
  };
  const Size source_rows = fusion > 0 ? count / 3 + 1 : count;
  Problem<T> problem{make_indices(pattern, count, bins, random), bins, width, numbers(source_rows * width),
                     numbers(bins * width)};
  if (fusion > 0) problem.sources = make_indices(Pattern::with_bad, count, source_rows, random);
  if (fusion > 1) problem.weights = numbers(count);
  return problem;
}

template <class Op, class T>
void expect_every_call(const Problem<T>& problem) {
  SCOPED_TRACE(testing::Message() << problem.indices.size() << " rows of " << problem.width << " into " << problem.bins
                                  << ", layout " << int(problem.layout) << ", " << problem.sources.size()
                                  << " sources, team " << problem.options.team_size);
  std::vector<T> wanted = problem.out;
  problem.for_terms([&](Size place, T term) {
    T& held = wanted[place];
    held = std::is_same_v<Op, Sum>   ? held + term
           : std::is_same_v<Op, Min> ? std::min(held, term)
                                     : std::max(held, term);
  });
  expect_same_bits("sort_gather", by_scatter<Op>(problem, SortGather{}), wanted);
  if constexpr (detail::on_host<Exec>) {
    expect_same_bits("auto", by_scatter<Op>(problem, Auto{}), wanted);
    expect_same_bits("private_bins", by_scatter<Op>(problem, PrivateBins{}), wanted);
    expect_same_bits("owner", by_scatter<Op>(problem, Owner{}), wanted);
    expect_same_bits("column_blocks", by_scatter<Op>(problem, ColumnBlocks{}), wanted);
    expect_same_bits("serial segments", by_segments<Op>(problem, Serial{}), wanted);
  } else {
    expect_same_bits("row_atomic", by_scatter<Op>(problem, RowAtomic{}), wanted);
  }
  expect_same_bits("segments", by_segments<Op>(problem, Auto{}), wanted);
  expect_same_bits("plan", by_plan<Op>(problem, Sorted{}, problem.bins % 2 == 0), wanted);
  if constexpr (detail::rounds<Op, T>) expect_exact_calls(problem, wanted);
}

/// Every width that takes another path, each with another pattern, layout, number of bins and form of input.
template <class Op, class T>
void check_shapes(Size scale, int rounds, std::mt19937_64& random) {
  for (int round = 0; round < rounds; ++round) {
    for (const int width : {1, 2, 3, 4, 8, 16, 21, 31, 33, 100, 260, 1030}) {
      const auto pattern = static_cast<Pattern>(random() % 8);
      const Size count = 1 + scale / std::max(width, 3) + static_cast<Size>(random() % 9);
      const Size choices[] = {1, 7, count / 20 + 1, count + 1, 4 * count};
      Problem<T> problem =
          small_problem<T>(pattern, count, choices[random() % 5], width, int(random() % 4) - 1, random);
      problem.layout = random() % 2 == 0 ? Layout::right : static_cast<Layout>(random() % 4);
      problem.options.team_size = random() % 4 == 0 ? 1 + static_cast<int>(random() % 200) : 0;
      SCOPED_TRACE(testing::Message() << "pattern " << int(pattern));
      expect_every_call<Op>(problem);
    }
  }
}

/// Rows that are no whole number of packs, in runs. Some of their bins are out of range.
template <class T>
void check_packed_runs(Size count, std::mt19937_64& random) {
  for (const int width : {2, 3, 5, 6, 7}) {
    Problem<T> problem = small_problem<T>(width % 3 == 0 ? Pattern::sorted : Pattern::clustered, count + width,
                                          width == 6 ? 5 : count / 9, width, 0, random);
    std::fill_n(problem.indices.begin() + count / 2, 6, -1);
    std::vector<T> wanted = problem.out;
    problem.for_terms([&](Size place, T term) { wanted[place] += term; });
    expect_same_bits("packed runs", by_scatter<Sum>(problem, Auto{}), wanted);
  }
}

/// Every pair of extreme values, as what a bin holds and its only row.
template <class T>
void check_lone_rows() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> extremes{
      0, 1, Limits::epsilon() / 2, Limits::denorm_min(), Limits::max(), Limits::infinity(), Limits::quiet_NaN()};
  for (const T extreme : std::vector(extremes)) extremes.push_back(-extreme);
  constexpr int width = 21;
  Problem<T> problem{.bins = std::ssize(extremes), .width = width};
  std::vector<T> wanted;
  for (Size bin = 0; bin < problem.bins; ++bin) {
    problem.indices.push_back(bin);
    for (int c = 0; c < width; ++c) {
      problem.out.push_back(extremes[bin]);
      problem.values.push_back(extremes[c % extremes.size()]);
      wanted.push_back(true_sum<T>({problem.out.back(), problem.values.back()}));
    }
  }
  expect_exact_calls(problem, wanted);
}

/// Ties, cancellation, subnormals, overflow and non-finite values, in short runs and in ones that cross stretches.
template <class T>
void check_hard_sums(Size long_run, std::mt19937_64& random) {
  for (const int width : {1, 4, 19}) {
    Problem<T> problem{.bins = 3 * static_cast<Size>(Terms::count), .width = width};
    std::vector<std::pair<Size, std::vector<T>>> updates;
    for (Size bin = 0; bin < problem.bins; ++bin) {
      const Size length = bin % 3 == 0 ? 2 : bin % 3 == 1 ? 40 : long_run;
      std::vector<std::vector<T>> rows(length + 8, std::vector<T>(width, T{-0.0}));
      for (int c = 0; c < width; ++c) {
        const auto terms = hard_terms<T>(static_cast<Terms>(c % 4 == 2 ? 0 : bin / 3), length, random);
        for (std::size_t i = 1; i < terms.size(); ++i) rows[i][c] = terms[i];
        problem.out.push_back(terms[0]);
      }
      for (const auto& row : rows) updates.emplace_back(bin, row);
    }
    std::ranges::shuffle(updates, random);
    for (const auto& [bin, row] : updates) {
      problem.indices.push_back(bin);
      problem.values.insert(problem.values.end(), row.begin(), row.end());
    }
    for (const bool fused : {false, true}) {
      if (fused) {
        problem.sources.resize(updates.size());
        std::iota(problem.sources.begin(), problem.sources.end(), 0);
        for (const Size bin : problem.indices)
          problem.weights.push_back(bin < 9 ? std::normal_distribution<T>()(random) : -1);
      }
      std::vector<std::vector<T>> terms;
      // NOLINTNEXTLINE(performance-inefficient-vector-operation)
      for (const T held : problem.out) terms.push_back({held});
      problem.for_terms([&](Size place, T term) { terms[place].push_back(term); });
      std::vector<T> wanted(terms.size());
      std::ranges::transform(terms, wanted.begin(), true_sum<T>);
      SCOPED_TRACE(testing::Message() << "width " << width << (fused ? ", fused" : ""));
      expect_exact_calls(problem, wanted);
    }
  }
}

/// Large floats whose sum is a tie, but for the last bit of a small one. A double keeps that bit only up to some
/// distance between their exponents.
inline void check_last_bits() {
  constexpr int width = 20, large_terms = 16;
  Problem<float> problem{.bins = 0, .width = width};
  std::vector<float> wanted;
  for (int distance = 20; distance < 32; ++distance) {
    for (const float sign : {1.0F, -1.0F}) {
      const float unit = std::ldexp(1.0F, -distance), large = 2 - 0x1p-19F;
      std::vector<float> terms(large_terms - 2, large);
      terms.insert(terms.end(), {sign * unit * (1 + 0x1p-23F), -sign * unit, large + 0x1p-20F});
      problem.indices.insert(problem.indices.end(), large_terms, problem.bins++);
      for (const float term : std::span(terms).first(large_terms))
        problem.values.insert(problem.values.end(), width, term);
      problem.out.insert(problem.out.end(), width, terms.back());
      wanted.insert(wanted.end(), width, true_sum(terms));
    }
  }
  expect_exact_calls(problem, wanted);
}

/// The number of bins sets that of the passes.
inline void check_sort_passes(Size count, std::initializer_list<Size> bin_counts, std::mt19937_64& random) {
  for (const Size bins : bin_counts) {
    const Problem<float> problem = small_problem<float>(Pattern::uniform, count, bins, 1, 0, random);
    std::vector<float> wanted = problem.out;
    problem.for_terms([&](Size place, float term) { wanted[place] += term; });
    expect_same_bits("sort_gather", by_scatter<Sum>(problem, SortGather{}), wanted);
  }
}

inline void check_gather(std::mt19937_64& random) {
  for (const int width : {1, 3, 8, 300}) {
    for (const Layout layout : {Layout::right, Layout::left, Layout::padded, Layout::misaligned}) {
      constexpr Size count = 211, rows = 50;
      Problem<float> problem = small_problem<float>(Pattern::uniform, rows, count, width, 0, random);
      problem.layout = layout;
      const std::vector<Size> picks = make_indices(Pattern::with_bad, count, rows, random);
      std::vector<float> wanted = problem.out;
      for (Size i = 0; i < count; ++i) {
        if (picks[i] >= 0 && picks[i] < rows) std::copy_n(&problem.values[picks[i] * width], width, &wanted[i * width]);
      }
      const Matrix<float> values(problem.values, width, layout), out(problem.out, width, layout);
      gather(Exec{}, upload(picks), values.view(), out.view());
      expect_same_bits("gather", out.download(), wanted);
    }
  }
}

}  // namespace tally::test::rows
