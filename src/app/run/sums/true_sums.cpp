#include "app/run/sums/true_sums.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "app/run/world.hpp"

namespace tally::app {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 55 && std::numeric_limits<long double>::max_exponent > 4096,
              "the reference needs a long double that is wider than double in both its parts");

/// Adds `value` to `sum`, and returns what the rounding lost (Dekker).
template <class Float>
Float add_and_lose(Float& sum, Float value) {
  const bool larger = std::abs(sum) >= std::abs(value);
  const Float big = larger ? sum : value, small = larger ? value : sum;
  sum = big + small;
  return small - (sum - big);
}

/// Doubles can take the sums and the squares of such values without overflow or underflow.
template <class Float>
bool is_ordinary(Float value) {
  return value == 0 || (std::abs(value) > 1e-140 && std::abs(value) < 1e140);
}

/// `sum` is the nearest to a number, and `lost` has the sign of the difference.
long double round_to_odd(long double sum, long double lost) {
  if (lost == 0) return sum;
  int exponent = 0;
  const long double halved = std::ldexp(std::frexp(sum, &exponent), std::numeric_limits<long double>::digits - 1);
  return halved == std::trunc(halved) ? std::nextafter(sum, std::copysign(HUGE_VALL, lost)) : sum;
}

}  // namespace

void TrueSums::Rest::add(long double value) {
  if (!std::isfinite(value)) {
    non_finite += value;
    return;
  }
  std::size_t kept = 0;
  for (const long double partial : partials) {
    if (const long double lost = add_and_lose(value, partial); lost != 0) partials[kept++] = lost;
  }
  partials.resize(kept);
  if (value != 0) partials.push_back(value);
}

TrueSums::TrueSums(Size outputs)
    : outputs_(outputs), sharing_(outputs), tables_(sharing_.tables()), rests_(sharing_.threads()) {
  for (auto& table : tables_) table.resize(outputs + table_padding);
}

void TrueSums::add_to(Cell& cell, Rests& rests, Size output, double value) {
  const double lost = add_and_lose(cell.low, add_and_lose(cell.high, value));
  if (lost != 0) rests[output].add(lost);
}

template <class T>
void TrueSums::add(std::span<const Size> outputs, std::span<const T> terms) {
  sharing_.for_each(outputs, [&](int table, int thread, Size i) {
    const double term = terms[i];
    if (is_ordinary(term)) {
      Cell& cell = tables_[table][outputs[i]];
      add_to(cell, rests_[thread], outputs[i], term);
      cell.squares += term * term;
    } else {
      Rest& rest = rests_[thread][outputs[i]];
      rest.add(term);
      rest.squares += static_cast<long double>(term) * term;
    }
  });
}
template void TrueSums::add(std::span<const Size>, std::span<const float>);
template void TrueSums::add(std::span<const Size>, std::span<const double>);

std::vector<TrueSums::Record> TrueSums::records(int table, std::span<const Rests> rests, Size begin, Size end) const {
  std::vector<Record> list;
  for (Size output = begin; output < end; ++output) {
    const Cell& cell = tables_[table][output];
    if (cell.squares != 0) list.push_back({output, cell.high, cell.squares});
    if (cell.low != 0) list.push_back({output, cell.low, 0});
    const Rests& own = rests[rests.size() > 1 ? sharing_.owner(output) : 0];
    if (const auto rest = own.find(output); rest != own.end()) {
      list.push_back({output, rest->second.non_finite, rest->second.squares});
      for (const long double partial : rest->second.partials) list.push_back({output, partial, 0});
    }
  }
  return list;
}

void TrueSums::absorb(std::span<const Record> records) {
  for (const auto& [output, value, squares] : records) {
    Rests& rests = rests_[sharing_.owner(output)];
    if (is_ordinary(value) && value == static_cast<double>(value) && is_ordinary(std::sqrt(squares))) {
      add_to(tables_[0][output], rests, output, static_cast<double>(value));
      tables_[0][output].squares += static_cast<double>(squares);
    } else {
      rests[output].add(value);
      rests[output].squares += squares;
    }
  }
}

void TrueSums::gather() {
  if (tables_.size() > 1) {
    std::vector<std::vector<Record>> lists(sharing_.tables());
    for (int table = 0; table < sharing_.tables(); ++table)
      lists[table] = records(table, {&rests_[table], 1}, 0, outputs_);
    tables_.assign(1, std::vector<Cell>(outputs_));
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

TrueSums::Sum TrueSums::sum(Size output) const {
  const Cell& cell = tables_[0][output];
  const Rests& rests = rests_[sharing_.owner(output)];
  const auto found = rests.find(output);
  if (found == rests.end()) {
    long double total = cell.high;
    const long double lost = add_and_lose<long double>(total, cell.low);
    return {round_to_odd(total, lost), cell.squares};
  }
  Rest rest = found->second;
  if (rest.non_finite != 0) return {rest.non_finite, 0};
  rest.add(cell.high);
  rest.add(cell.low);
  long double total = 0, lost = 0;
  for (auto partial = rest.partials.rbegin(); partial != rest.partials.rend() && lost == 0; ++partial) {
    lost = add_and_lose(total, *partial);
  }
  return {round_to_odd(total, lost), rest.squares + cell.squares};
}

}  // namespace tally::app
