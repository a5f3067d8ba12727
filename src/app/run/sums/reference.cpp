#include "app/run/sums/reference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "app/run/world.hpp"

namespace tally::app {
namespace {

constexpr Size terms_per_piece = Size{1} << 20;

bool adds(Operation op) { return op == Operation::sum || op == Operation::mean || op == Operation::count; }

template <class Number>
[[gnu::noinline]] std::string mismatch(Span result, Size output, Number wanted) {
  const Buffer one(result.type, 1);
  convert(std::span(&wanted, 1), one.span());
  return fmt::format("output {} is {}, not {}", output, result.text(output), one.span().text(0));
}

/// Of two finite numbers, the difference over the larger magnitude.
double relative_distance(double a, double b, double difference) {
  return difference == 0 ? 0 : std::min(std::abs(difference) / std::max(std::abs(a), std::abs(b)), 2.0);
}

}  // namespace

void Reference::write_identity(Operation op, Span one) {
  const bool extreme = op == Operation::min || op == Operation::max;
  if (extreme && is_floating(one.type)) {
    double infinity = op == Operation::min ? HUGE_VAL : -HUGE_VAL;
    return convert(std::span(&infinity, 1), one);
  }
  Size value = is_arg(op) ? -1 : op == Operation::product ? 1 : 0;
  if (extreme) value = static_cast<Size>(op == Operation::min ? highest_of(one.type) : lowest_of(one.type));
  convert(std::span(&value, 1), one);
}

std::array<Size, 2> Reference::probe_terms(Operation op) {
  return op == Operation::product ? std::array<Size, 2>{1, -1} : std::array<Size, 2>{0, 1};
}

Size Reference::bytes(Size outputs, Size rows, int width) {
  constexpr Size word = sizeof(Size), per_cell = 5 * word;
  const Size piece = std::min(rows * width, terms_per_piece) * 3 * word;
  return piece +
         (width == 1 ? outputs * per_cell : outputs / width * word + std::min(outputs, rows * width) * per_cell);
}

/// The places are rows of cells.
void Reference::for_each_piece(const TermReader& terms, const PieceVisitor& visit) const {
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
Size Reference::number_rows_reached(Size output_rows, const TermReader& terms) {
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
void Reference::combine_terms(const TermReader& terms) {
  const Buffer buffer(terms.type, std::min(terms.rows * width_, terms_per_piece));
  for_each_piece(terms, [&](Size first, std::span<const Size> places, std::span<const Size> origins) {
    const Span values = buffer.first(std::ssize(places) * width_);
    terms.values(first * width_, values);
    if (counts_) counts_->add(places, origins);
    if (sums_) return sums_->add(places, values);
    fold_->add(places, values, terms.first_row + first, terms.rows_per_position);
    for (Size i = 0; i < values.size && is_floating(values.type) && op_ != Operation::product; ++i) {
      const double x = values.real(i);
      has_nan_or_minus_zero_ |= std::isnan(x) || (x == 0 && std::signbit(x));
    }
  });
  has_nan_or_minus_zero_ = world::largest(has_nan_or_minus_zero_ ? 1 : 0) > 0;
  sums_ ? sums_->gather() : fold_->gather();
}

void Reference::count_overflows(Size cells) {
  if (is_floating(output_) ? !is_half(output_) : !adds(op_) && op_ != Operation::product) return;
  for (Size cell = 0; cell < cells; ++cell) {
    if (is_floating(output_)) {
      overflows_ += rounds() && std::isinf(expected_real(cell)) &&
                    std::isfinite(sums_ ? sums_->sum(cell).nearest : fold_->real(cell));
    } else if (op_ == Operation::product) {
      overflows_ += std::abs(fold_->real(cell)) > 1.5 * std::abs(static_cast<double>(expected_whole(cell))) ||
                    fold_->real(cell) * static_cast<double>(expected_whole(cell)) < 0;
    } else {
      overflows_ += wrapped_to(output_, fold_->whole(cell)) != fold_->whole(cell);
    }
  }
}

Reference::Reference(Operation op, Type output, Size outputs, const TermReader& terms)
    : op_(op),
      output_(output),
      width_(terms.width),
      last_exact_(Size{1} << (op == Operation::product ? 62 : std::min(digits_of(running_type(output)), 62))),
      identity_(output, 1) {
  write_identity(op, identity_.span());
  const Size cells = width_ == 1 ? outputs : number_rows_reached(outputs / width_, terms) * width_;
  if (adds(op) && is_floating(output)) {
    sums_.emplace(cells, width_);
  } else {
    fold_.emplace(op, terms.type, cells, width_);
  }
  if (adds(op) || rounds()) counts_.emplace(cells, width_, 2);
  combine_terms(terms);
  if (counts_) counts_->gather();
  count_overflows(cells);
  // More rounds make smaller counts, but for gathered terms, which may all read the same element.
  while (probe_rounds() > 0 && !terms.origins && counts_->largest() >= last_exact_) {
    const auto rounds = static_cast<int>(counts_->largest() * counts_->rounds() / (last_exact_ / 16 * 15) + 1);
    Counts& counts = counts_.emplace(cells, width_, rounds);
    for_each_piece(terms, [&](Size, auto places, auto origins) { counts.add(places, origins); });
    counts.gather();
  }
}

/// Calls visit(tally, output, cell) for every output, in order within each thread's part, and returns the parts'
/// tallies. The cell is negative where no term reaches the output.
template <class Tally, class Visit>
std::vector<Tally> Reference::scan(Size outputs, const Visit& visit) const {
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

Size Reference::divisor(Size cell) const {
  return op_ == Operation::mean ? std::max<Size>(counts_->terms(cell), 1) : 1;
}

double Reference::expected_real(Size cell) const {
  if (cell < 0 || (fold_ && fold_->is_empty(cell))) return identity_.span().real(0);
  if (!sums_) return rounded_to(output_, fold_->real(cell));
  if (op_ != Operation::mean) return sums_->sum(cell).as(output_);
  return rounded_to(output_, sums_->sum(cell).as(running_type(output_)) / static_cast<double>(divisor(cell)));
}

Whole Reference::expected_whole(Size cell) const {
  if (cell < 0 || fold_->is_empty(cell)) return identity_.span().whole(0);
  if (is_arg(op_)) return fold_->position(cell);
  return wrapped_to(output_, fold_->whole(cell));
}

std::string Reference::first_difference(Span result) const {
  const auto compare = [&](std::string& message, Size output, Size cell) {
    if (!message.empty()) return;
    if (!is_floating(output_)) {
      const Whole wanted = expected_whole(cell);
      if (result.whole(output) != wanted) message = mismatch(result, output, static_cast<Size>(wanted));
    } else if (const double wanted = expected_real(cell);
               std::bit_cast<Size>(result.real(output)) != std::bit_cast<Size>(wanted)) {
      message = mismatch(result, output, wanted);
    }
  };
  for (const std::string& message : scan<std::string>(result.size, compare)) {
    if (!message.empty()) return message;
  }
  return "";
}

double Reference::error_of(Span result, Size output, Size cell, bool flushes) const {
  const double got = result.real(output);
  if (!is_floating(output_)) {
    const Whole wanted = expected_whole(cell);
    return relative_distance(got, static_cast<double>(wanted), static_cast<double>(result.whole(output) - wanted));
  }
  const double wanted = expected_real(cell);
  if (!std::isfinite(got) || !std::isfinite(wanted))
    return got == wanted || (std::isnan(got) && std::isnan(wanted)) ? 0 : HUGE_VAL;
  if (!rounds() || cell < 0) return relative_distance(got, wanted, got - wanted);

  const auto terms = static_cast<double>(counts_->terms(cell));
  if (!sums_) {  // the rounding errors of a product add up in any order, as a random walk does
    return std::abs(got - fold_->real(cell)) / std::max(std::abs(wanted), smallest_normal(output_)) /
           std::sqrt(std::max(terms, 1.0));
  }
  const TrueSums::Sum sum = sums_->sum(cell);
  const auto scaled = [&](double x) { return sum.exponent == 0 ? x : std::ldexp(x, -sum.exponent); };
  const auto times = static_cast<double>(divisor(cell));
  double difference = std::abs(scaled(got) * times - scaled(sum.nearest) - sum.residual);
  if (flushes) difference -= terms * scaled(smallest_normal(running_type(output_)));
  // A quotient, or a narrowed sum, may fall between the output's subnormal numbers.
  if (std::abs(got) < smallest_normal(output_) && (op_ == Operation::mean || is_half(output_)))
    difference -= times * scaled(smallest_normal(output_) * epsilon_of(output_));
  return difference <= 0 ? 0 : difference / std::max(std::abs(scaled(sum.nearest)), sum.norm);
}

double Reference::error(Span result, bool flushes) const {
  const auto measure = [&, untouched = identity_.span().real(0)](double& worst, Size output, Size cell) {
    if (cell >= 0 || result.real(output) != untouched) worst = std::max(worst, error_of(result, output, cell, flushes));
  };
  return std::ranges::max(scan<double>(result.size, measure));
}

void Reference::check_round(int round, Span result, Losses& losses) const {
  const auto count = [&, &counts = *counts_, floating = is_floating(output_)](Losses& mine, Size output, Size cell) {
    const Size ones = cell < 0 ? 0 : counts.ones(cell, round);
    const double got = result.real(output);
    mine.ones += ones;
    double wanted = op_ == Operation::product ? 1 - 2 * static_cast<double>(ones % 2) : static_cast<double>(ones);
    if (op_ == Operation::mean && cell >= 0) wanted /= static_cast<double>(divisor(cell));
    if (got == wanted || ones >= last_exact_) return;
    if (floating) wanted = rounded_to(output_, wanted);
    if (got == wanted || (op_ == Operation::mean && std::abs(got - wanted) <= epsilon_of(output_) * wanted)) return;
    if (op_ == Operation::sum && got >= 0 && got < wanted) mine.missing += static_cast<Size>(wanted - got);
    if (mine.first_difference.empty()) mine.first_difference = mismatch(result, output, wanted);
  };
  for (const Losses& part : scan<Losses>(result.size, count)) {
    losses.ones += part.ones;
    losses.missing += part.missing;
    if (losses.first_difference.empty()) losses.first_difference = part.first_difference;
  }
}

}  // namespace tally::app
