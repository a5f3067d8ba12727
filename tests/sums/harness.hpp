// Runs a problem, written as host vectors, through the rows of the driver's tables.
#pragma once

#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "app/run/device.hpp"
#include "runtime/sums.hpp"

namespace tally::test {

using app::Exec;
using app::Kind;
using app::Operation;
using app::Size;
using app::SumTraits;
using app::Vector;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

using SummableTypes = testing::Types<float, double, std::int32_t, std::int64_t>;

/// Teams of these sizes test barriers. A backend lowers what it cannot give.
inline const std::vector<int> team_sizes = app::runs_on_host ? std::vector{1, 2, 3, 48} : std::vector{32, 96, 1024};

template <class T>
Vector<T> on_device(const std::vector<T>& host) {
  Vector<T> device = app::allocate<T>("test", std::ssize(host));
  app::to_device<T>(device.data(), host);
  return device;
}

template <class T>
std::vector<T> on_host(const Vector<T>& device) {
  std::vector<T> host(device.size());
  app::to_host(std::span(host), device.data());
  return host;
}

/// Compares bits, so that it tells the zeros apart and finds a NaN equal to itself.
template <class T>
testing::AssertionResult same(const std::vector<T>& got, const std::vector<T>& wanted) {
  if (got.size() != wanted.size())
    return testing::AssertionFailure() << got.size() << " outputs, not " << wanted.size();
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (detail::to_bits(got[i]) == detail::to_bits(wanted[i])) continue;
    return testing::AssertionFailure() << "output " << i << " is " << got[i] << ", not " << wanted[i];
  }
  return testing::AssertionSuccess();
}

template <class T>
struct Case {
  Kind kind = Kind::scatter;
  Operation op = Operation::sum;
  std::vector<std::int64_t> indices = {};
  std::vector<T> values = {};
  std::vector<T> out = {};  ///< before the call
  int components = 1;
  bool wide_indices = false;
  int spacing = 1;  ///< rows of the values and the output lie this far apart, with markers between
  int shift = 0;    ///< the values start this many elements past an aligned address
  int updates_per_element = 1;
  app::GridPart grid = {};
  std::optional<app::Function> function = {};
  Options options = {};
};

/// A case's Views.
template <class T>
class Bound {
 public:
  explicit Bound(const Case<T>& problem)
      : problem_(problem),
        values_(on_device(spread(problem.values, problem.shift))),
        out_(on_device(spread(problem.out, 0))),
        narrow_(on_device(std::vector<std::int32_t>(problem.indices.begin(), problem.indices.end()))),
        wide_(on_device(problem.indices)) {
    const int c = problem.components;
    operands.op = problem.op;
    operands.values = detail::Array<T>{values_.data() + problem.shift, std::ssize(problem.values) / c,
                                       Size{problem.spacing} * c, c, 1};
    operands.out = detail::Array<T>{out_.data(), std::ssize(problem.out) / c, Size{problem.spacing} * c, c, 1};
    operands.indices = detail::packed<const std::int32_t>(narrow_.data(), std::ssize(problem.indices));
    if (problem.wide_indices)
      operands.indices = detail::packed<const std::int64_t>(wide_.data(), std::ssize(problem.indices));
    operands.updates_per_element = problem.updates_per_element;
    operands.grid = problem.grid;
    operands.function = problem.function;
  }

  [[nodiscard]] std::vector<T> out() const {
    const std::vector<T> all = on_host(out_);
    std::vector<T> result(problem_.out.size());
    for (Size i = 0; i < std::ssize(result); ++i) result[i] = all[place(i)];
    EXPECT_TRUE(same(all, spread(result, 0))) << "it wrote between the outputs";
    return result;
  }

  app::Operands<T> operands;

 private:
  [[nodiscard]] Size place(Size i) const {
    return i / problem_.components * problem_.components * problem_.spacing + i % problem_.components;
  }

  [[nodiscard]] std::vector<T> spread(const std::vector<T>& packed, int shift) const {
    std::vector<T> all(packed.size() * problem_.spacing + shift + 1, 77);
    for (Size i = 0; i < std::ssize(packed); ++i) all[shift + place(i)] = packed[i];
    return all;
  }

  const Case<T>& problem_;
  Vector<T> values_, out_;
  Vector<std::int32_t> narrow_;
  Vector<std::int64_t> wide_;
};

template <class T>
app::SumStrategy<T> row_named(Kind kind, std::string_view name) {
  for (const auto& row : app::strategies_of<T>(kind)) {
    if (row.name == name) return row;
  }
  throw std::invalid_argument("no such row");
}

template <class T>
std::vector<T> run(const app::SumStrategy<T>& row, const Case<T>& problem) {
  const Bound<T> bound(problem);
  row.prepare(bound.operands, problem.options)(problem.options);
  return bound.out();
}

template <class T>
std::vector<T> run(std::string_view name, const Case<T>& problem) {
  return run(row_named<T>(problem.kind, name), problem);
}

/// Calls test(row) for each safe row that has none of the traits. Only a documented limit excuses a row.
template <class T, class Test>
void for_rows(Kind kind, const Test& test, unsigned without = 0) {
  for (const app::SumStrategy<T>& row : app::strategies_of<T>(kind)) {
    if (!row.prepare || (row.traits & (without | SumTraits::unsafe)) != 0) continue;
    SCOPED_TRACE(row.name);
    try {
      test(row);
    } catch (const WorkspaceExceeded&) {
      // Its worst case, a set of accumulators for every thread, counts against the cap.
      if (row.name != "compat_exact" || Exec{}.concurrency() < 8) throw;
    } catch (const Unsupported& error) {
      EXPECT_THAT(error.what(),
                  testing::ContainsRegex("host backends only|a GPU only|only sums|bytes of team scratch|colours or "
                                         "more|`fused` has none|does not gather|(one|another) rank"));
    }
  }
}

template <class T>
void expect_everywhere(const Case<T>& problem, const std::vector<T>& wanted, unsigned without = 0) {
  for_rows<T>(problem.kind, [&](const auto& row) { EXPECT_TRUE(same(run(row, problem), wanted)); }, without);
}

/// For small whole numbers, which every order adds up alike.
template <class T>
T combined(Operation op, T a, T b) {
  return op == Operation::sum ? a + b : op == Operation::min ? std::min(a, b) : std::max(a, b);
}

template <class T>
std::vector<T> small_numbers(Size count, std::mt19937_64& random) {
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(static_cast<int>(random() % 41) - 20);
  return values;
}

}  // namespace tally::test
