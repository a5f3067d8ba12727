// A scatter of rows, kept on the host, and every call that can compute it. It serves each backend and the emulator.
#pragma once

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "tally/plan/plan.hpp"
#include "tally/scatter/scatter.hpp"
#include "tally/segment/segment.hpp"

namespace tally::test::rows {

using Exec = Kokkos::DefaultExecutionSpace;
using Size = std::int64_t;

enum class Layout { right, left, padded, misaligned };
enum class Pattern { uniform, sorted, clustered, zipf, one_bin, half_in_one, strided, with_bad };

inline std::vector<Size> make_indices(Pattern pattern, Size count, Size bins, std::mt19937_64& random) {
  std::vector<Size> indices(count);
  const auto any = [&] { return static_cast<Size>(random() % bins); };
  for (Size i = 0; i < count; ++i) {
    const double uniform = std::uniform_real_distribution()(random);
    const auto rank = static_cast<Size>(std::pow(static_cast<double>(bins), uniform));
    indices[i] = pattern == Pattern::one_bin                            ? bins / 2
                 : pattern == Pattern::half_in_one && uniform < 0.5     ? bins / 3
                 : pattern == Pattern::clustered && i > 0 && i % 29 > 0 ? indices[i - 1]
                 : pattern == Pattern::zipf                             ? rank * 7919 % bins
                 : pattern == Pattern::strided                          ? i % bins
                 : pattern == Pattern::with_bad && uniform < 0.3 ? (i % 2 == 0 ? -1 - any() : bins + (any() << 32))
                                                                 : any();
  }
  if (pattern == Pattern::sorted) std::ranges::sort(indices);
  return indices;
}

/// The calls are given the values and weights as V, and the output as Out.
template <class T, class V = T, class Out = T>
struct Problem {
  std::vector<Size> indices = {};
  Size bins = 0;
  int width = 1;
  std::vector<T> values = {}, out = {};  ///< row by row
  std::vector<Size> sources = {};        ///< if not empty, the rows are gathered
  std::vector<T> weights = {};
  Layout layout = Layout::right;
  Options options = {};

  [[nodiscard]] Size source_rows() const { return static_cast<Size>(values.size()) / width; }

  /// Calls take(place in `out`, term) for every term.
  template <class Take>
  void for_terms(const Take& take) const {
    for_updates([&](Size, Size place, T term) { take(place, term); });
  }

  template <class Take>
  void for_updates(const Take& take) const {
    for (std::size_t i = 0; i < indices.size(); ++i) {
      const Size row = sources.empty() ? static_cast<Size>(i) : sources[i];
      if (indices[i] < 0 || indices[i] >= bins || row < 0 || row >= source_rows()) continue;
      for (int c = 0; c < width; ++c) {
        const volatile T term = weights.empty() ? values[row * width + c] : weights[i] * values[row * width + c];
        take(static_cast<Size>(i), indices[i] * width + c, T{term});
      }
    }
  }
};

template <class T>
Kokkos::View<T*, Exec> upload(const std::vector<T>& host) {
  const Kokkos::View<T*, Exec> view("test", host.size());
  Kokkos::deep_copy(view, Kokkos::View<const T*, Kokkos::HostSpace>(host.data(), host.size()));
  return view;
}

template <class T>
std::vector<T> download(const Kokkos::View<T*, Exec>& view) {
  std::vector<T> host(view.size());
  Kokkos::deep_copy(Kokkos::View<T*, Kokkos::HostSpace>(host.data(), host.size()), view);
  return host;
}

template <class To, class From>
std::vector<To> converted(const std::vector<From>& list) {
  std::vector<To> result(list.size());
  std::ranges::transform(list, result.begin(), [](From value) { return static_cast<To>(value); });
  return result;
}

/// A matrix in the instance's memory, whose gaps hold a marker that no call may change.
template <class T>
class Matrix {
 public:
  Matrix(const std::vector<T>& host, int width, Layout layout)
      : rows_(static_cast<Size>(host.size()) / width),
        width_(width),
        first_(layout == Layout::misaligned ? 1 : 0),
        row_stride_(layout == Layout::left ? 1 : width + (layout == Layout::padded ? 4 : 0)),
        column_stride_(layout == Layout::left ? rows_ + 1 : 1),
        memory_(upload(spread(host))) {}

  [[nodiscard]] auto view() const {
    return Kokkos::View<T**, Kokkos::LayoutStride, Exec, Kokkos::MemoryUnmanaged>(
        memory_.data() + first_, Kokkos::LayoutStride(rows_, row_stride_, width_, column_stride_));
  }

  [[nodiscard]] std::vector<T> download() const {
    const std::vector<T> all = rows::download(memory_);
    std::vector<T> host(rows_ * width_);
    for (std::size_t i = 0; i < host.size(); ++i) host[i] = all[place(i)];
    if (std::memcmp(all.data(), spread(host).data(), all.size() * sizeof(T)) != 0)
      throw std::logic_error("a gap changed");
    return host;
  }

 private:
  [[nodiscard]] Size place(Size i) const { return first_ + i / width_ * row_stride_ + i % width_ * column_stride_; }
  [[nodiscard]] std::vector<T> spread(const std::vector<T>& host) const {
    std::vector<T> all(host.empty() ? 1 : place(host.size() - 1) + 1, T(77));
    for (std::size_t i = 0; i < host.size(); ++i) all[place(i)] = host[i];
    return all;
  }

  Size rows_, width_, first_, row_stride_, column_stride_;
  Kokkos::View<T*, Exec> memory_;
};

/// The same problem with its updates in the order of their bins, and the offsets of that order.
template <class Given>
std::pair<Given, std::vector<Size>> in_segments(const Given& problem) {
  std::vector<Size> order(problem.indices.size()), offsets;
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Size i) { return problem.indices[i]; });
  Given sorted = problem;
  for (std::size_t i = 0; i < order.size(); ++i) {
    sorted.indices[i] = problem.indices[order[i]];
    if (!problem.weights.empty()) sorted.weights[i] = problem.weights[order[i]];
    if (!problem.sources.empty()) {
      sorted.sources[i] = problem.sources[order[i]];
    } else {
      std::copy_n(&problem.values[order[i] * problem.width], problem.width, &sorted.values[i * problem.width]);
    }
  }
  for (Size bin = 0; bin <= problem.bins; ++bin) {
    offsets.push_back(std::ranges::lower_bound(sorted.indices, bin) - sorted.indices.begin());
  }
  return {sorted, offsets};
}

/// Returns the output after call(indices, rows, out), where the rows are a View or tally::gathered.
template <class T, class V, class Out, class Call>
std::vector<T> output_of(const Problem<T, V, Out>& problem, const std::vector<Size>& index_list, const Call& call) {
  const auto indices = upload(index_list), sources = upload(problem.sources);
  const auto weights = upload(converted<V>(problem.weights));
  const Matrix<V> values(converted<V>(problem.values), problem.width, problem.layout);
  const Matrix<Out> out(converted<Out>(problem.out), problem.width, problem.layout);
  if (problem.sources.empty()) {
    call(indices, values.view(), out.view());
  } else if (problem.weights.empty()) {
    call(indices, gathered(values.view(), sources), out.view());
  } else {
    call(indices, gathered(values.view(), sources, weights), out.view());
  }
  return converted<T>(out.download());
}

template <class Op, class T, class V, class Out, class Strategy>
std::vector<T> by_scatter(const Problem<T, V, Out>& problem, Strategy strategy) {
  return output_of(problem, problem.indices, [&](const auto& indices, const auto& rows, const auto& out) {
    scatter<Op>(Exec{}, indices, rows, out, strategy, problem.options);
  });
}

template <class Op, class T, class V, class Out, class Strategy>
std::vector<T> by_segments(const Problem<T, V, Out>& problem, Strategy strategy) {
  const auto [sorted, offsets] = in_segments(problem);
  return output_of(sorted, offsets, [&](const auto& starts, const auto& rows, const auto& out) {
    segment_reduce<Op>(Exec{}, starts, rows, out, strategy, problem.options);
  });
}

/// With `from_edges`, a plan of gathered rows is built from its sources and weights too.
template <class Op, class T, class V, class Out, class Strategy>
std::vector<T> by_plan(const Problem<T, V, Out>& problem, Strategy strategy, bool from_edges = false) {
  return output_of(problem, problem.indices, [&](const auto& indices, const auto& rows, const auto& out) {
    if constexpr (requires { rows.sources; }) {
      if (from_edges) {
        const auto list = edges(indices, rows.sources, problem.source_rows(), rows.weights);
        ScatterPlan<Out, Op>(Exec{}, list, problem.bins, strategy, problem.options).add(Exec{}, rows.values, out);
        return;
      }
    }
    ScatterPlan<Out, Op>(Exec{}, indices, problem.bins, strategy, problem.options).add(Exec{}, rows, out);
  });
}

}  // namespace tally::test::rows
