// What every backend must get right about narrower values, 16-bit outputs, means and positions.
#pragma once

#include "checks.hpp"
#include "tally/grid/grid.hpp"
#include "tally/reduce/reduce.hpp"

namespace tally::test::rows {

template <class V, class Out, class T>
Problem<T, V, Out> stored_as(const Problem<T>& problem) {
  return {problem.indices, problem.bins,    problem.width,  problem.values, problem.out,
          problem.sources, problem.weights, problem.layout, problem.options};
}

/// Calls check(problem) for widths and layouts that take each path of a converting kernel.
template <class T, class Check>
void for_shapes(Size scale, std::mt19937_64& random, const Check& check) {
  for (const int width : {1, 3, 8, 36, 1028}) {
    const Size count = 1 + scale / std::max(width, 3), bins = random() % 2 == 0 ? count / 40 + 1 : 2 * count;
    Problem<T> problem =
        small_problem<T>(static_cast<Pattern>(random() % 8), count, bins, width, int(random() % 4) - 1, random);
    problem.layout = random() % 3 > 0 ? Layout::right : static_cast<Layout>(random() % 4);
    SCOPED_TRACE(testing::Message() << count << " rows of " << width << " into " << bins << ", layout "
                                    << int(problem.layout) << ", " << problem.sources.size() << " sources");
    check(problem);
  }
}

/// The sums are exact in the running type, so only the last rounding shows.
template <class V, class Out>
void check_widening(Size scale, std::mt19937_64& random) {
  using T = detail::Running<Out>;
  for_shapes<T>(scale, random, [](const Problem<T>& plain) {
    auto problem = stored_as<V, Out>(plain);
    problem.values = converted<T>(converted<V>(problem.values));  // an unsigned type wraps
    problem.weights = converted<T>(converted<V>(problem.weights));
    std::vector<T> wanted = problem.out;
    problem.for_terms([&](Size place, T term) { wanted[place] += term; });
    wanted = converted<T>(converted<Out>(wanted));
    expect_same_bits("auto", by_scatter<Sum>(problem, Auto{}), wanted);
    expect_same_bits("sort_gather", by_scatter<Sum>(problem, SortGather{}), wanted);
    expect_same_bits("segments", by_segments<Sum>(problem, Auto{}), wanted);
    expect_same_bits("plan", by_plan<Sum>(problem, Sorted{}, true), wanted);
    if constexpr (std::is_floating_point_v<T>) expect_exact_calls(problem, wanted);
  });
}

/// Zeros, subnormals, the largest, infinity, NaN, and numbers at every scale with fractions that make ties.
template <class H>
std::vector<float> chosen_values(int count) {
  constexpr std::uint16_t one = std::is_same_v<H, half> ? 1 << 10 : 1 << 7, infinity = 0x8000 - one;
  std::vector<std::uint16_t> sizes{0, 1, one - 1, one, infinity - 1, infinity, 0x7fff};
  for (int i = 0; std::ssize(sizes) < count / 2; ++i) {
    const int fractions[] = {0, 1, one / 2, one - 1};
    sizes.push_back(0x3000 / one * one + (i / 4 % 2 == 0 ? i / 8 : -i / 8) % 12 * one + fractions[i % 4] + i / 96);
    if (i % 8 == 0) sizes.push_back(i * 1237 % infinity);
  }
  std::vector<float> values;
  for (const std::uint16_t size : sizes) {
    for (const int sign : {0, 0x8000}) values.push_back(Kokkos::bit_cast<H>(static_cast<std::uint16_t>(size | sign)));
  }
  return values;
}

/// Every pair of the chosen values. The output holds 0 or the least subnormal, which breaks a tie by far less than a
/// float can show.
template <class H>
void check_every_pair(int count, int width) {
  const std::vector<float> chosen = chosen_values<H>(count);
  const Size pairs = std::ssize(chosen) * std::ssize(chosen);
  Problem<float, H, H> problem{.bins = pairs / width, .width = width};
  problem.values.resize(2 * pairs);
  std::vector<float> wanted;
  for (Size pair = 0; pair < pairs; ++pair) {
    const float a = chosen[pair / chosen.size()], b = chosen[pair % chosen.size()], held = chosen[pair % 3 + 1];
    problem.values[pair] = a;
    problem.values[pairs + pair] = b;
    problem.out.push_back(held);
    wanted.push_back(true_sum_as<H>({a, b, held}));
  }
  for (Size i = 0; i < 2 * problem.bins; ++i) problem.indices.push_back(i % problem.bins);
  expect_exact_calls(problem, wanted);
}

/// Sums that are a tie in float, but not in truth. The long one crosses stretches, and no interval can certify it.
inline void check_no_double_rounding() {
  for (const int padding : {0, 5000}) {
    std::vector<float> terms{0x1p100F, 256, 1, 0x1p-100F, -0x1p100F};
    terms.resize(terms.size() + padding);
    const auto values = upload(converted<bfloat16>(terms));
    bfloat16 total{};
    reduce(Exec{}, values, total, Exact{});
    EXPECT_EQ(total, 258);
    const auto out = upload(converted<bfloat16>(std::vector{0.0F}));
    accumulate(Exec{}, {terms.size()}, keep<>, values, out, Exact{});
    EXPECT_EQ(download(out)[0], 258);
    expect_exact_calls(Problem<float, bfloat16, bfloat16>{std::vector<Size>(terms.size()), 1, 1, terms, {0}}, {258});
    Problem<float, bfloat16, bfloat16> rows{std::vector<Size>(terms.size()), 1, 4, {}, {0, 0, 0, 0}};
    for (const float term : terms) rows.values.insert(rows.values.end(), {term, -term, 0, term});
    expect_exact_calls(rows, {258, -258, 0, 258});
  }
}

inline void check_many_ones(Size count) {
  const auto ones = upload(std::vector(count, bfloat16(1)));
  const auto out = upload(std::vector(1, bfloat16(0)));
  bfloat16 total{};
  reduce(Exec{}, ones, total);
  EXPECT_EQ(total, bfloat16(count));
  scatter<Sum>(Exec{}, upload(std::vector<Size>(count)), ones, out);
  EXPECT_EQ(download(out)[0], bfloat16(count));
  accumulate<Mean>(Exec{}, {count}, keep<>, ones, out);
  EXPECT_EQ(download(out)[0], 1);
}

template <class V>
void check_means(Size scale, std::mt19937_64& random) {
  for_shapes<float>(scale, random, [](const Problem<float>& plain) {
    const auto problem = stored_as<V, V>(plain);
    std::vector<double> sums(problem.out.size());
    problem.for_terms([&](Size place, float term) { sums[place] += term; });
    std::vector<int> counts(problem.bins);
    for (const Size bin : problem.indices) {
      if (bin >= 0 && bin < problem.bins) ++counts[bin];
    }
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] /= std::max(counts[i / problem.width], 1);
    const std::vector<float> wanted = converted<float>(converted<V>(sums));
    expect_same_bits("auto", by_scatter<Mean>(problem, Auto{}), wanted);
    expect_same_bits("exact", by_scatter<Mean>(problem, Exact{}), wanted);
    expect_same_bits("segments", by_segments<Mean>(problem, Auto{}), wanted);
    expect_same_bits("plan", by_plan<Mean>(problem, Sorted{}), wanted);
  });
}

/// Few distinct values make ties. Some are NaN or the identity, and some bins hold more than any update.
template <class V>
void check_positions(Size scale, std::mt19937_64& random) {
  for_shapes<float>(scale, random, [&](const Problem<float>& plain) {
    auto unsorted = stored_as<V, V>(plain);
    for (float& value : unsorted.values) value = random() % 200 == 0 ? NAN : value == -9 ? -INFINITY : value;
    for (float& held : unsorted.out) held = held < 0 ? -INFINITY : held;
    const auto [sorted, offsets] = in_segments(unsorted);
    for (const bool segments : {false, true}) {
      const auto& problem = segments ? sorted : unsorted;
      std::vector<float> wanted = problem.out;
      std::vector<Size> first(wanted.size(), -1);
      problem.for_updates([&](Size update, Size place, float term) {
        if (std::isnan(wanted[place]) || term < wanted[place] || (term == wanted[place] && first[place] >= 0)) return;
        wanted[place] = std::isnan(term) ? NAN : term;
        first[place] = update;
      });
      const Matrix<Size> where(std::vector<Size>(first.size(), 5), problem.width, problem.layout);
      const auto got = output_of(problem, segments ? offsets : problem.indices,
                                 [&](const auto& list, const auto& rows, const auto& out) {
                                   segments ? segment_arg<Max>(Exec{}, list, rows, out, where.view())
                                            : scatter_arg<Max>(Exec{}, list, rows, out, where.view());
                                 });
      expect_same_bits(segments ? "segment_arg" : "scatter_arg", got, wanted);
      expect_same_bits(segments ? "segment_arg's positions" : "scatter_arg's positions", where.download(), first);
    }
  });
}

/// In C order the elements go as one scatter of scalars, and in any other a column at a time.
inline void check_index_for_each_element(std::mt19937_64& random) {
  constexpr int rows = 90, bins = 7, width = 5;
  const std::vector<Size> indices = make_indices(Pattern::with_bad, rows * width, bins, random);
  const auto problem = small_problem<float>(Pattern::uniform, rows, bins, width, 0, random);
  std::vector<float> wanted = problem.out;
  Size bad = 0;
  for (int i = 0; i < rows * width; ++i) {
    const bool good = indices[i] >= 0 && indices[i] < bins;
    if (good) wanted[indices[i] * width + i % width] += problem.values[i];
    bad += good ? 0 : 1;
  }
  for (const Layout layout : {Layout::right, Layout::left, Layout::padded}) {
    const Matrix<float> values(problem.values, width, layout), out(problem.out, width, layout);
    const auto counted = upload<Size>({100});
    scatter<Sum>(Exec{}, Matrix<Size>(indices, width, layout).view(), values.view(), out.view(), Auto{},
                 {.count_bad_indices = counted.data()});
    expect_same_bits("scatter", out.download(), wanted);
    EXPECT_EQ(download(counted)[0], 100 + bad);
  }
}

}  // namespace tally::test::rows
