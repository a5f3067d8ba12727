#include "app/run/sums/reference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>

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

template <class Got, class Wanted>
[[gnu::noinline]] std::string mismatch(Size output, Got got, Wanted wanted) {
  return fmt::format("output {} is {}, not {}", output, got, wanted);
}

/// Of two finite numbers, the difference over the larger magnitude.
template <class T>
double relative_distance(T a, T b) {
  if (a == b) return 0;
  const double larger = std::max(std::abs(static_cast<double>(a)), std::abs(static_cast<double>(b)));
  if constexpr (std::is_integral_v<T>) return std::abs(static_cast<double>(__int128_t{a} - b)) / larger;
  return std::abs(a / larger - b / larger);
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
Size Reference<T>::bytes(Size outputs, Size rows, int width) {
  constexpr Size word = sizeof(Size), per_cell = 2 * word + (std::is_floating_point_v<T> ? 3 * word : Size{sizeof(T)});
  const Size piece = std::min(rows * width, terms_per_piece) * (2 * word + Size{sizeof(T)});
  return piece +
         (width == 1 ? outputs * per_cell : outputs / width * word + std::min(outputs, rows * width) * per_cell);
}

/// Calls visit(first row, places, origins) for each piece of the terms. The places are rows of cells.
template <class T>
template <class Visit>
void Reference<T>::for_each_piece(const TermReader<T>& terms, const Visit& visit) const {
  const Size rows_per_piece = terms_per_piece / width_;
  std::vector<Size> places, origins;
  for (Size first = 0; first < terms.rows; first += rows_per_piece) {
    places.resize(std::min(rows_per_piece, terms.rows - first));
    origins.resize(places.size());
    terms.places(first, places);
    if (terms.origins) terms.origins(first, origins);
    for_each_part(std::ssize(places), [&](int, Size begin, Size end) {
      if (!terms.origins) std::iota(origins.begin() + begin, origins.begin() + end, first + begin);
      for (Size i = begin; i < end && !slots_.empty(); ++i) places[i] = places[i] < 0 ? -1 : slots_[places[i]];
    });
    visit(first, std::span<const Size>(places), std::span<const Size>(origins));
  }
}

/// Sets slots_, and returns how many rows any rank's terms reach.
template <class T>
Size Reference<T>::number_rows_reached(Size output_rows, const TermReader<T>& terms) {
  std::vector<Size> slots(output_rows), places;
  for (Size first = 0; first < terms.rows; first += terms_per_piece) {
    places.resize(std::min(terms_per_piece, terms.rows - first));
    terms.places(first, places);
    for (const Size place : places) {
      if (place >= 0) slots[place] = 1;
    }
  }
  world::add_up(slots);
  Size reached = 0;
  for (Size& slot : slots) slot = slot > 0 ? reached++ : -1;
  slots_ = std::move(slots);
  return reached;
}

/// The one pass over the terms' values.
template <class T>
void Reference<T>::combine_terms(Size cells, const TermReader<T>& terms) {
  const Sharing sharing(cells, width_);
  std::vector<std::vector<T>> tables(sums_ ? 0 : sharing.tables());
  constexpr Size padding = 32;  // so that two threads' tables never share a cache line
  for (auto& table : tables) table.resize(cells + padding, identity(op_));

  std::vector<T> values;
  double magnitudes = 0;  // a bound on every sum of integers
  for_each_piece(terms, [&](Size first, std::span<const Size> places, std::span<const Size> origins) {
    values.resize(places.size() * width_);
    terms.values(first * width_, values);
    if (counts_) counts_->add(places, origins);
    if constexpr (std::is_floating_point_v<T>) {
      if (sums_) return sums_->add<T>(places, values);
      has_nan_or_minus_zero_ |= std::ranges::any_of(values, [](T x) { return std::isnan(x) || same_bits(x, -T{0}); });
    } else if (op_ == Operation::sum) {
      for (const T value : values) magnitudes += std::abs(static_cast<double>(value));
    }
    sharing.for_each(places, [&](int table, int, Size cell, Size row, Size column) {
      tables[table][cell] = combine(op_, tables[table][cell], values[row * width_ + column]);
    });
  });
  has_nan_or_minus_zero_ = world::largest(has_nan_or_minus_zero_ ? 1 : 0) > 0;
  if (sums_) return sums_->gather();

  for (; tables.size() > 1; tables.pop_back()) merge_into<T>(tables[0], tables.back(), op_);
  combined_ = std::move(tables[0]);
  for (Size first = 0; first < cells; first += terms_per_piece) {
    const auto piece = std::span(combined_).subspan(first, std::min(terms_per_piece, cells - first));
    world::send_to_first(std::as_bytes(piece), [&](std::span<const std::byte> bytes) {
      merge_into<T>(piece, {reinterpret_cast<const T*>(bytes.data()), piece.size()}, op_);
    });
  }
  const bool may_wrap = 2 * magnitudes * world::size() > static_cast<double>(std::numeric_limits<T>::max());
  if (world::largest(may_wrap ? 1 : 0) > 0) count_wrapped(cells, terms);
}

/// Adds the terms' upper 32 bits in 64, which misses a true sum's upper bits by less than the number of its terms.
/// Those of a sum that wrapped are 2^32 away.
template <class T>
void Reference<T>::count_wrapped(Size cells, const TermReader<T>& terms) {
  const auto upper = [](T value) { return static_cast<Size>(value) >> (8 * sizeof(T) - 32); };
  std::vector<Size> uppers(cells);
  std::vector<T> values;
  for_each_piece(terms, [&](Size first, std::span<const Size> places, std::span<const Size>) {
    values.resize(places.size() * width_);
    terms.values(first * width_, values);
    for (Size row = 0; row < std::ssize(places); ++row) {
      for (Size j = 0; j < width_ && places[row] >= 0; ++j)
        uppers[places[row] * width_ + j] += upper(values[row * width_ + j]);
    }
  });
  world::add_up(uppers);
  for (Size cell = 0; cell < cells; ++cell) wrapped_ += std::abs(uppers[cell] - upper(combined_[cell])) > INT32_MAX;
}

template <class T>
Reference<T>::Reference(Operation op, Size outputs, const TermReader<T>& terms) : op_(op), width_(terms.width) {
  const Size cells = width_ == 1 ? outputs : number_rows_reached(outputs / width_, terms) * width_;
  if (op == Operation::sum) counts_.emplace(cells, width_, 2);
  if (op == Operation::sum && std::is_floating_point_v<T>) sums_.emplace(cells, width_);
  combine_terms(cells, terms);

  if (!counts_) return;
  counts_->gather();
  // More rounds make smaller counts, but for gathered terms, which may all read the same element.
  while (!terms.origins && counts_->largest() >= last_exact) {
    const auto rounds = static_cast<int>(counts_->largest() * counts_->rounds() / (last_exact / 16 * 15) + 1);
    Counts& counts = counts_.emplace(cells, width_, rounds);
    for_each_piece(terms, [&](Size, auto places, auto origins) { counts.add(places, origins); });
    counts.gather();
  }
}

/// Calls visit(tally, output, cell) for every output, in order within each thread's part, and returns the parts'
/// tallies. The cell is negative where no term reaches the output.
template <class T>
template <class Tally, class Visit>
std::vector<Tally> Reference<T>::scan(Size outputs, const Visit& visit) const {
  std::vector<Tally> tallies(host_threads());
  for_each_part(outputs, [&](int part, Size output, Size end) {
    Tally tally{};
    while (output < end) {
      const Size row = output / width_, stop = slots_.empty() ? end : std::min(end, (row + 1) * width_);
      if (!slots_.empty() && slots_[row] < 0) {
        for (; output < stop; ++output) visit(tally, output, -1);
      } else {
        const Size shift = slots_.empty() ? 0 : (slots_[row] - row) * width_;
        for (; output < stop; ++output) visit(tally, output, output + shift);
      }
    }
    tallies[part] = tally;
  });
  return tallies;
}

template <class T>
T Reference<T>::expected(Size cell) const {
  if (cell < 0) return identity(op_);
  if constexpr (std::is_floating_point_v<T>) {
    if (sums_) return sums_->sum<T>(cell).rounded;
  }
  return combined_[cell];
}

template <class T>
std::string Reference<T>::first_difference(std::span<const T> result) const {
  const auto compare = [&, untouched = identity(op_)](std::string& message, Size output, Size cell) {
    const T wanted = cell < 0 ? untouched : expected(cell);
    if (!same_bits(result[output], wanted) && message.empty()) message = mismatch(output, result[output], wanted);
  };
  for (const std::string& message : scan<std::string>(std::ssize(result), compare)) {
    if (!message.empty()) return message;
  }
  return "";
}

template <class T>
double Reference<T>::error_of(T got, Size cell, bool flushes) const {
  if constexpr (std::is_floating_point_v<T>) {
    const auto sum = sums_ && cell >= 0 ? sums_->sum<T>(cell) : TrueSums::Sum<T>{expected(cell)};
    if (!std::isfinite(got) || !std::isfinite(sum.rounded)) {
      return got == sum.rounded || (std::isnan(got) && std::isnan(sum.rounded)) ? 0 : HUGE_VAL;
    }
    if (sums_) {
      const auto scaled = [&](double x) { return sum.exponent == 0 ? x : std::ldexp(x, -sum.exponent); };
      double difference = std::abs(scaled(got) - scaled(sum.rounded) - sum.residual);
      if (flushes && cell >= 0) {
        difference -= static_cast<double>(counts_->terms(cell)) * scaled(std::numeric_limits<T>::min());
      }
      return difference <= 0 ? 0 : difference / std::max(std::abs(scaled(sum.rounded)), sum.norm);
    }
  }
  return relative_distance(got, expected(cell));
}

template <class T>
double Reference<T>::error(std::span<const T> result, bool flushes) const {
  const auto measure = [&, untouched = identity(op_)](double& worst, Size output, Size cell) {
    if (cell >= 0 || result[output] != untouched) worst = std::max(worst, error_of(result[output], cell, flushes));
  };
  return std::ranges::max(scan<double>(std::ssize(result), measure));
}

template <class T>
void Reference<T>::check_round(int round, std::span<const T> result, Losses& losses) const {
  if (!counts_) return;
  const auto count = [&, &counts = *counts_](Losses& mine, Size output, Size cell) {
    const Size ones = cell < 0 ? 0 : counts.ones(cell, round);
    const T got = result[output];
    mine.ones += ones;
    if (got == static_cast<T>(ones) || ones >= last_exact) return;
    if (got >= 0 && got < static_cast<T>(ones)) mine.missing += ones - static_cast<Size>(got);
    if (mine.first_difference.empty()) mine.first_difference = mismatch(output, got, ones);
  };
  for (const Losses& part : scan<Losses>(std::ssize(result), count)) {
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
