#include "app/run/sums/true_sums.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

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

/// `sum` is the nearest to a number, and `lost` has the sign of the difference. Rounding the result to a float
/// rounds that number once.
double round_to_odd(double sum, double lost) {
  const bool is_odd = std::bit_cast<std::uint64_t>(sum) % 2 == 1;
  return lost == 0 || is_odd ? sum : std::nextafter(sum, std::copysign(HUGE_VAL, lost));
}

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

template <class T>
void TrueSums::add(std::span<const Size> places, std::span<const T> terms) {
  sharing_.for_each(places, [&, width = sharing_.width()](int table, int thread, Size output, Size row, Size column) {
    const double term = terms[row * width + column];
    if (!is_ordinary(term)) return add_to_rest(rests_[thread], output, term, true);
    Cell& cell = tables_[table][output];
    cell.squares += term * term;
    add_to(cell, rests_[thread], output, term);
  });
}
template void TrueSums::add(std::span<const Size>, std::span<const float>);
template void TrueSums::add(std::span<const Size>, std::span<const double>);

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

template <class T>
TrueSums::Sum<T> TrueSums::sum(Size output) const {
  const Cell& cell = tables_[0][output];
  const Rests& rests = rests_[sharing_.owner(output)];
  const auto found = rests.find(output);
  if (found == rests.end()) {
    double total = cell.high;
    const double lost = add_and_lose(total, cell.low);
    const auto rounded = static_cast<T>(sizeof(T) < sizeof(double) ? round_to_odd(total, lost) : total);
    return {rounded, (total - rounded) + lost, std::sqrt(cell.squares)};
  }
  Rest rest = found->second;
  if (std::isnan(rest.non_finite)) return {std::numeric_limits<T>::quiet_NaN()};
  if (rest.non_finite != 0) return {static_cast<T>(rest.non_finite)};
  rest.finite.add(cell.high);
  rest.finite.add(cell.low);
  rest.squares.add({cell.squares, 0});
  const auto [value, residual] = rest.finite.rounded<T>();
  const auto [squares, exponent] = rest.squares;
  return {static_cast<T>(value), std::ldexp(residual.value, residual.shift - exponent), std::sqrt(squares), exponent};
}
template TrueSums::Sum<float> TrueSums::sum(Size) const;
template TrueSums::Sum<double> TrueSums::sum(Size) const;

}  // namespace tally::app
