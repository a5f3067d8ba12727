// Scatters of scalars into many bins, which take the partition and the exact sums on it. They serve each backend and
// the emulator. A `scale` is a number of updates that passes the backend's thresholds.
#pragma once

#include <functional>

#include "checks.hpp"

namespace tally::test::rows {

template <class T>
struct Scalars {
  std::vector<int> indices = {};
  std::vector<T> values = {}, out = {}, wanted = {};

  /// Expects that call(indices, values, out) leaves the wanted bits.
  template <class Call>
  void check(const Call& call) const {
    const auto sums = upload(out);
    call(upload(indices), upload(values), sums);
    expect_same_bits("scatter", download(sums), wanted);
  }
};

/// Small whole numbers, which any order adds up alike.
template <class Op, class T>
Scalars<T> whole_numbers(const std::vector<Size>& indices, Size bins, std::mt19937_64& random) {
  Scalars<T> problem{.out = std::vector<T>(bins, 3), .wanted = std::vector<T>(bins, 3)};
  for (const Size index : indices) {
    const T value = static_cast<T>(static_cast<int>(random() % 21) - 10);
    const bool in_range = index >= 0 && index < bins;
    problem.indices.push_back(static_cast<int>(index < 0 || in_range ? index : bins + index % 3));
    problem.values.push_back(value);
    if (in_range) problem.wanted[index] = Op::combine(problem.wanted[index], value);
  }
  return problem;
}

template <class Op, class T, class Strategy>
void check_partition(Strategy strategy, Pattern pattern, Size count, Size bins, std::mt19937_64& random,
                     const Options& options = {}) {
  SCOPED_TRACE(testing::Message() << Strategy::name << ", pattern " << int(pattern) << ", " << count << " into "
                                  << bins);
  whole_numbers<Op, T>(make_indices(pattern, count, bins, random), bins, random)
      .check(
          [&](auto indices, auto values, auto out) { scatter<Op>(Exec{}, indices, values, out, strategy, options); });
}

/// Floats that a GPU adds in fixed point, and among them a few of each kind that it cannot. Those have bins to
/// themselves, so any order adds up alike.
inline Scalars<float> with_misfits(Pattern pattern, Size count, Size bins, float unit, std::mt19937_64& random) {
  Scalars<float> problem = whole_numbers<Sum, float>(make_indices(pattern, count, bins, random), bins, random);
  for (auto* list : {&problem.values, &problem.out, &problem.wanted})
    for (float& value : *list) value *= unit;
  for (int& index : problem.indices) index += index >= bins ? 3 : 0;  // and so still out of range
  for (const float misfit : {unit * 0x1p-35F, unit * -0x1p35F, std::numeric_limits<float>::infinity()}) {
    for (int twice = 0; twice < 2; ++twice) {
      const auto place = static_cast<Size>(random() % count);
      problem.indices.insert(problem.indices.begin() + place, static_cast<int>(problem.out.size()));
      problem.values.insert(problem.values.begin() + place, misfit);
    }
    problem.out.push_back(0);
    problem.wanted.push_back(2 * misfit);
  }
  return problem;
}

/// Each bin has a scale of its own, so no one fixed point holds most of the terms.
inline Scalars<float> of_many_scales(Pattern pattern, Size count, Size bins, std::mt19937_64& random) {
  Scalars<float> problem = whole_numbers<Sum, float>(make_indices(pattern, count, bins, random), bins, random);
  const auto scale = [](float& value, Size bin) { value = std::ldexp(value, static_cast<int>(bin % 161) - 80); };
  for (Size i = 0; i < count; ++i) scale(problem.values[i], problem.indices[i]);
  for (Size bin = 0; bin < bins; ++bin) scale(problem.out[bin], bin), scale(problem.wanted[bin], bin);
  return problem;
}

/// In a window, in a table and in a partition's buckets.
inline void check_fixed_point(Size count, std::mt19937_64& random) {
  const auto by = [](auto strategy) {
    return [=](auto indices, auto values, auto out) { scatter_add(Exec{}, indices, values, out, strategy); };
  };
  with_misfits(Pattern::with_bad, count, 3000, 0x1p-85F, random).check(by(Cached{}));
  with_misfits(Pattern::zipf, count, 200000, 0x1p88F, random).check(by(Cached{}));
  with_misfits(Pattern::uniform, count, count / 16, 1, random).check(by(Partition{}));
  with_misfits(Pattern::uniform, 1000, 100, 1, random).check(by(Partition{}));
  of_many_scales(Pattern::zipf, count, 3000, random).check(by(Cached{}));
  of_many_scales(Pattern::uniform, count, count / 16, random).check(by(Partition{}));
}

/// How the terms of an exact sum lie. The bins that take any are evenly spaced.
struct Spread {
  const char* name;
  Size bins, touched;
  std::function<Size(Size)> terms;  ///< of the k-th of those
  bool ascending = false;
};

/// The hot bins and one in seven of the others get terms that are hard to sum. Each of the rest has its own scale.
template <class T>
Scalars<T> hard_scalars(const Spread& spread, std::mt19937_64& random) {
  Scalars<T> problem{.out = std::vector<T>(spread.bins), .wanted = std::vector<T>(spread.bins)};
  std::vector<std::pair<int, T>> updates;
  for (Size k = 0; k < spread.touched; ++k) {
    const bool hard = (k % 7 == 0 && spread.terms(k) > 1) || spread.terms(k) > 100;
    auto terms = hard_terms<T>(hard ? Terms(k % int(Terms::count)) : Terms::ordinary, 1 + spread.terms(k), random);
    for (T& term : terms) term = hard ? term : std::ldexp(term, static_cast<int>(k % 61) - 30);
    const auto bin = static_cast<int>(k * (spread.bins / spread.touched));
    problem.wanted[bin] = true_sum(terms);
    problem.out[bin] = terms[0];
    for (std::size_t i = 1; i < terms.size(); ++i) updates.emplace_back(bin, terms[i]);
  }
  updates.emplace_back(static_cast<int>(spread.bins), std::numeric_limits<T>::max());
  if (!spread.ascending) std::ranges::shuffle(updates, random);
  for (const auto& [bin, term] : updates) problem.indices.push_back(bin), problem.values.push_back(term);
  return problem;
}

inline std::vector<Spread> spreads(Size scale) {
  const auto each = [](Size terms) { return [=](Size) { return terms; }; };
  return {{"few updates", 3000, 200, each(4)},
          {"few updates, far apart", 3000000, 200, each(4)},
          {"few bins", 16, 16, each(scale / 16)},
          {"dense", scale * 3, scale / 10, each(10)},
          {"sparse", 5000000, scale / 8, each(3)},
          {"hot bins", scale * 4, scale / 40, [=](Size k) { return k < 8 ? scale / 20 : 4; }},
          {"ascending", scale * 3, scale / 20, [](Size k) { return k % 100 == 0 ? 900 : k % 23; }, true},
          {"ascending, one term each", scale * 3, scale * 3 / 5, [](Size k) { return k % 1000 == 1 ? 2 : 1; }, true},
          {"ascending, with long runs", scale * 3, 8, each(scale / 8), true}};
}

template <class T>
struct EmitListed {
  const int* bins;
  const T* terms;
  template <class Sink>
  KOKKOS_FUNCTION void operator()(Size i, Sink& sink) const {
    sink(bins[i], terms[i]);
  }
};

template <class T>
void add_emitted_exactly(const Exec& exec, const Kokkos::View<int*, Exec>& indices,
                         const Kokkos::View<T*, Exec>& values, const Kokkos::View<T*, Exec>& out,
                         const Options& options = {}) {
  scatter_add(exec, indices.size(), EmitListed<T>{indices.data(), values.data()}, out, Exact{}, options);
}

template <class T>
void check_exact_scalars(const Spread& spread, std::mt19937_64& random, const Options& options = {}) {
  SCOPED_TRACE(spread.name);
  hard_scalars<T>(spread, random).check([&](auto indices, auto values, auto out) {
    scatter_add(Exec{}, indices, values, out, Exact{}, options);
  });
}

}  // namespace tally::test::rows
