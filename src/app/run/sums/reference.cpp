#include "app/run/sums/reference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "app/run/world.hpp"

namespace tally::app {
namespace {

constexpr Size terms_per_piece = Size{1} << 22;

template <class T>
bool same_bits(T a, T b) {
  return std::bit_cast<std::array<std::byte, sizeof(T)>>(a) == std::bit_cast<std::array<std::byte, sizeof(T)>>(b);
}

/// For all but floating-point sums.
template <class T>
T combine(Operation op, T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    if (op == Operation::sum) return static_cast<T>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
  } else {
    if (std::isnan(a) || std::isnan(b)) return std::numeric_limits<T>::quiet_NaN();
    if (a == b) return std::signbit(a) == (op == Operation::min) ? a : b;
  }
  return op == Operation::min ? std::min(a, b) : std::max(a, b);
}

template <class T>
void merge_into(std::span<T> total, std::span<const T> other, Operation op) {
  for (std::size_t i = 0; i < total.size(); ++i) total[i] = combine(op, total[i], other[i]);
}

/// Calls visit(first, outputs) for each piece of the terms.
template <class T, class Visit>
void for_each_piece(const TermReader<T>& terms, const Visit& visit) {
  std::vector<Size> outputs;
  for (Size first = 0; first < terms.count; first += terms_per_piece) {
    outputs.resize(std::min(terms_per_piece, terms.count - first));
    terms.outputs(first, outputs);
    visit(first, std::span<const Size>(outputs));
  }
}

/// The lowest output for which differs(output) holds, or -1.
template <class Differs>
Size first_where(Size outputs, const Differs& differs) {
  std::vector<Size> found(host_threads(), outputs);
  for_each_part(outputs, [&](int part, Size begin, Size end) {
    while (begin < end && !differs(begin)) ++begin;
    if (begin < end) found[part] = begin;
  });
  const Size first = std::ranges::min(found);
  return first < outputs ? first : -1;
}

}  // namespace

template <class T>
T Reference<T>::identity(Operation op) {
  using Limits = std::numeric_limits<T>;
  if (op == Operation::sum) return 0;
  if constexpr (Limits::has_infinity) return op == Operation::min ? Limits::infinity() : -Limits::infinity();
  return op == Operation::min ? Limits::max() : Limits::min();
}

template <class T>
Reference<T>::Reference(Operation op, Size outputs, const TermReader<T>& terms) {
  const Sharing sharing(outputs);
  if (op == Operation::sum) counts_.emplace(outputs, 2);
  if (op == Operation::sum && std::is_floating_point_v<T>) sums_.emplace(outputs);
  std::vector<std::vector<T>> tables(sums_ ? 1 : sharing.tables());
  for (auto& table : tables) table.resize(outputs + table_padding, identity(op));

  std::vector<T> values;
  for_each_piece(terms, [&](Size first, std::span<const Size> places) {
    values.resize(places.size());
    terms.values(first, values);
    if (counts_) counts_->add(first, places);
    if constexpr (std::is_floating_point_v<T>) {
      if (sums_) return sums_->add<T>(places, values);
      has_nan_or_minus_zero_ |= std::ranges::any_of(values, [](T x) { return std::isnan(x) || same_bits(x, -T{0}); });
    }
    sharing.for_each(places, [&](int table, int, Size i) {
      tables[table][places[i]] = combine(op, tables[table][places[i]], values[i]);
    });
  });
  has_nan_or_minus_zero_ = world::largest(has_nan_or_minus_zero_ ? 1 : 0) > 0;

  for (; tables.size() > 1; tables.pop_back()) merge_into<T>(tables[0], tables.back(), op);
  expected_ = std::move(tables[0]);
  expected_.resize(outputs);
  if (sums_) {
    TrueSums& sums = *sums_;
    sums.gather();
    for_each_part(outputs, [&](int, Size begin, Size end) {
      for (Size i = begin; i < end; ++i) {
        const long double value = sums.sum(i).value;
        expected_[i] = std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : static_cast<T>(value);
      }
    });
  }
  for (Size first = 0; !sums_ && first < outputs; first += terms_per_piece) {
    const auto piece = std::span(expected_).subspan(first, std::min(terms_per_piece, outputs - first));
    world::send_to_first(std::as_bytes(piece), [&](std::span<const std::byte> bytes) {
      merge_into<T>(piece, {reinterpret_cast<const T*>(bytes.data()), piece.size()}, op);
    });
  }

  if (!counts_) return;
  counts_->gather();
  constexpr Size last_exact = Size{1} << std::min(std::numeric_limits<T>::digits, 62);
  while (counts_->largest() >= last_exact) {
    Counts& counts =
        counts_.emplace(outputs, static_cast<int>(counts_->largest() * counts_->rounds() / (last_exact / 16 * 15) + 1));
    for_each_piece(terms, [&](Size first, std::span<const Size> places) { counts.add(first, places); });
    counts.gather();
  }
}

template <class T>
std::string Reference<T>::first_difference(std::span<const T> result) const {
  const Size i = first_where(std::ssize(result), [&](Size j) { return !same_bits(result[j], expected_[j]); });
  return i < 0 ? "" : fmt::format("output {} is {}, not {}", i, result[i], expected_[i]);
}

template <class T>
double Reference<T>::error(std::span<const T> result, bool flushes) const {
  const auto error_of = [&](Size i) -> long double {
    const long double got = result[i], wanted = expected_[i];
    if (!std::isfinite(got) || !std::isfinite(wanted)) {
      return got == wanted || (std::isnan(got) && std::isnan(wanted)) ? 0 : HUGE_VALL;
    }
    const TrueSums::Sum sum = sums_ ? sums_->sum(i) : TrueSums::Sum{wanted, got * got};
    long double difference = std::abs(got - sum.value);
    if (flushes && sums_ && counts_)
      difference -= static_cast<long double>(counts_->terms(i)) * std::numeric_limits<T>::min();
    return difference <= 0 ? 0 : difference / std::max(std::abs(sum.value), std::sqrt(sum.squares));
  };
  std::vector<long double> largest(host_threads());
  for_each_part(std::ssize(result), [&](int part, Size begin, Size end) {
    long double worst = 0;
    for (Size i = begin; i < end; ++i) worst = std::max(worst, error_of(i));
    largest[part] = worst;
  });
  return static_cast<double>(std::ranges::max(largest));
}

template <class T>
void Reference<T>::check_round(int round, std::span<const T> result, Losses& losses) const {
  if (!counts_) return;
  const Counts& counts = *counts_;
  std::vector<Losses> parts(host_threads());
  for_each_part(std::ssize(result), [&](int part, Size begin, Size end) {
    Losses mine;
    for (Size i = begin; i < end; ++i) {
      const Size ones = counts.ones(i, round);
      mine.ones += ones;
      if (result[i] == static_cast<T>(ones)) continue;
      if (result[i] >= 0 && result[i] < static_cast<T>(ones)) mine.missing += ones - static_cast<Size>(result[i]);
      if (mine.first_difference.empty())
        mine.first_difference = fmt::format("output {} is {}, not {}", i, result[i], ones);
    }
    parts[part] = mine;
  });
  for (const Losses& part : parts) {
    losses.ones += part.ones;
    losses.missing += part.missing;
    if (losses.first_difference.empty()) losses.first_difference = part.first_difference;
  }
}

template class Reference<float>;
template class Reference<double>;
template class Reference<std::int32_t>;
template class Reference<std::int64_t>;

}  // namespace tally::app
