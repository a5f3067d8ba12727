#include "app/run/sums/true_sums.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "app/run/world.hpp"

namespace tally::app {
namespace {

/// Adds `value` to `sum`, and returns what the rounding lost (Knuth's TwoSum).
double add_and_lose(double& sum, double value) {
  const double before = sum;
  sum += value;
  const double taken = sum - before;
  return (before - (sum - taken)) + (value - taken);
}

/// Doubles can take the sums and the squares of such values without overflow or underflow.
bool is_ordinary(double value) { return (std::abs(value) > 1e-140 && std::abs(value) < 1e140) || value == 0; }

int sign_of(double value) { return (value > 0) - (value < 0); }

}  // namespace

void TrueSums::Squares::add(Squares other) {
  if (other.sum == 0) return;
  if (sum == 0 || other.exponent > exponent) std::swap(*this, other);
  sum += std::ldexp(other.sum, 2 * (other.exponent - exponent));
}

void TrueSums::Rest::add(BigSum::Piece piece) {
  if (std::isfinite(piece.value)) {
    finite.add(piece.value, piece.shift);
  } else {
    non_finite += piece.value;
  }
}

TrueSums::TrueSums(Size outputs, int width) : outputs_(outputs), sharing_(outputs, width), rests_(sharing_.threads()) {
  for (int table = 0; table < sharing_.tables(); ++table) tables_.emplace_back(outputs);
}

[[gnu::noinline]] void TrueSums::add_to_rest(Rests& rests, Size output, double value, bool is_term) {
  Rest& rest = rests[output];
  rest.add({value, 0});
  if (!is_term || !std::isfinite(value)) return;
  int exponent = 0;
  const double mantissa = std::frexp(value, &exponent);
  rest.squares.add({mantissa * mantissa, exponent});
}

inline void TrueSums::add_to(Cell& cell, Rests& rests, Size output, double value) {
  const double carried = add_and_lose(cell.high, value);
  if (const double lost = add_and_lose(cell.low, carried); lost != 0) add_to_rest(rests, output, lost, false);
}

void TrueSums::add(std::span<const Size> places, Span terms) {
  sharing_.for_each(places, [&, width = sharing_.width()](int table, int thread, Size output, Size row, Size column) {
    const double term = terms.real(row * width + column);
    if (!is_ordinary(term)) return add_to_rest(rests_[thread], output, term, true);
    Cell& cell = tables_[table][output];
    cell.squares += term * term;
    add_to(cell, rests_[thread], output, term);
  });
}
std::vector<TrueSums::Record> TrueSums::records(int table, std::span<const Rests> rests, Size begin, Size end) const {
  std::vector<Record> list;
  for (Size output = begin; output < end; ++output) {
    const Cell& cell = tables_[table][output];
    if (cell.high != 0 || cell.squares != 0) list.push_back({output, {cell.high, 0}, {cell.squares, 0}});
    if (cell.low != 0) list.push_back({output, {cell.low, 0}});
    const Rests& own = rests[rests.size() > 1 ? sharing_.owner(output) : 0];
    if (const auto rest = own.find(output); rest != own.end()) {
      list.push_back({output, {rest->second.non_finite, 0}, rest->second.squares});
      for (const BigSum::Piece piece : rest->second.finite.pieces()) list.push_back({output, piece});
    }
  }
  return list;
}

void TrueSums::absorb(std::span<const Record> records) {
  for (const auto& [output, piece, squares] : records) {
    Rests& rests = rests_[sharing_.owner(output)];
    if (piece.shift == 0 && is_ordinary(piece.value) && squares.exponent == 0) {
      add_to(tables_[0][output], rests, output, piece.value);
      tables_[0][output].squares += squares.sum;
    } else {
      rests[output].add(piece);
      rests[output].squares.add(squares);
    }
  }
}

void TrueSums::gather() {
  if (tables_.size() > 1) {
    std::vector<std::vector<Record>> lists(sharing_.tables());
    for (int table = 0; table < sharing_.tables(); ++table)
      lists[table] = records(table, {&rests_[table], 1}, 0, outputs_);
    tables_.clear();
    tables_.emplace_back(outputs_);
    rests_.assign(rests_.size(), {});
    for (const auto& list : lists) absorb(list);
  }
  constexpr Size piece = 1 << 18;
  for (Size first = 0; world::size() > 1 && first < outputs_; first += piece) {
    const auto mine =
        world::rank() > 0 ? records(0, rests_, first, std::min(first + piece, outputs_)) : std::vector<Record>{};
    world::send_to_first(std::as_bytes(std::span(mine)), [&](std::span<const std::byte> bytes) {
      absorb({reinterpret_cast<const Record*>(bytes.data()), bytes.size() / sizeof(Record)});
    });
  }
}

// Rounded to odd, a double rounds to any narrower type as the true sum does.
double TrueSums::Sum::as(Type type) const {
  const bool stays =
      type == Type::f64 || side == 0 || std::isinf(nearest) || std::bit_cast<std::uint64_t>(nearest) % 2 == 1;
  return rounded_to(type, stays ? nearest : std::nextafter(nearest, side * HUGE_VAL));
}

TrueSums::Sum TrueSums::sum(Size output) const {
  const Cell& cell = tables_[0][output];
  const Rests& rests = rests_[sharing_.owner(output)];
  const auto found = rests.find(output);
  if (found == rests.end()) {
    double total = cell.high;
    const double lost = add_and_lose(total, cell.low);
    return {total, lost, std::sqrt(cell.squares), 0, sign_of(lost)};
  }
  Rest rest = found->second;
  if (std::isnan(rest.non_finite)) return {NAN};
  if (rest.non_finite != 0) return {rest.non_finite};
  rest.finite.add(cell.high);
  rest.finite.add(cell.low);
  rest.squares.add({cell.squares, 0});
  const auto [value, residual] = rest.finite.rounded();
  const auto [squares, exponent] = rest.squares;
  return {value, std::ldexp(residual.value, residual.shift - exponent), std::sqrt(squares), exponent,
          sign_of(residual.value)};
}

}  // namespace tally::app
