#include "app/run/sums/fold.hpp"

#include <bit>
#include <cmath>
#include <cstring>

#include "app/run/world.hpp"

namespace tally::app {
namespace {

/// Of real numbers, `value` times 2^`extra`, which neither overflows nor vanishes. Of integers, `extra` is the lowest
/// 64 bits, and `value` tells whether there are more.
struct Factor {
  double value;
  std::uint64_t extra;
};

// An extreme is a key that orders the terms, above a position: the least of these is the first that holds it.
constexpr int position_bits = 56;
constexpr Whole nan_key = -(Whole{1} << 66);  // NaN wins every comparison

/// Turns a double's bits into an integer that orders as it does, with -0 below +0, and back.
Size ordered(Size bits) { return bits < 0 ? bits ^ INT64_MAX : bits; }

}  // namespace

Fold::Fold(Operation op, Type terms, Size outputs, int width)
    : floating_(is_floating(terms)),
      multiplies_(op == Operation::product),
      picks_(op == Operation::min || op == Operation::max || is_arg(op)),
      largest_(op == Operation::max || op == Operation::argmax),
      identity_(picks_        ? -nan_key << position_bits
                : multiplies_ ? std::bit_cast<Whole>(Factor{1, floating_ ? 0U : 1U})
                              : 0),
      outputs_(outputs),
      sharing_(outputs, width),
      tables_(sharing_.tables()) {
  constexpr Size padding = 8;  // so that two threads' tables never share a cache line
  for (auto& table : tables_) table.resize(outputs + padding, identity_);
}

inline Whole Fold::cell_of(Span terms, Size i, Size position) const {
  if (multiplies_) {
    int exponent = 0;
    const double value = floating_ ? std::frexp(terms.real(i), &exponent) : terms.real(i);
    return std::bit_cast<Whole>(Factor{value, static_cast<std::uint64_t>(floating_ ? exponent : terms.whole(i))});
  }
  if (!picks_) return terms.whole(i);
  const Whole key = floating_ ? ordered(std::bit_cast<Size>(terms.real(i))) : terms.whole(i);
  return ((floating_ && std::isnan(terms.real(i)) ? nan_key : largest_ ? -key : key) << position_bits) + position;
}

inline Whole Fold::combine(Whole a, Whole b) const {
  if (!multiplies_) return picks_ ? std::min(a, b) : a + b;
  const auto x = std::bit_cast<Factor>(a), y = std::bit_cast<Factor>(b);
  if (!floating_) return std::bit_cast<Whole>(Factor{x.value * y.value, x.extra * y.extra});
  int exponent = 0;
  const double value = std::frexp(x.value * y.value, &exponent);
  return std::bit_cast<Whole>(Factor{value, x.extra + y.extra + exponent});
}

void Fold::add(std::span<const Size> places, Span terms, Size first, Size rows_per_position) {
  sharing_.for_each(places, [&, width = sharing_.width()](int table, int, Size output, Size row, Size column) {
    const Size position = rows_per_position == 1 ? first + row : (first + row) / rows_per_position;
    Whole& cell = tables_[table][output];
    cell = combine(cell, cell_of(terms, row * width + column, position));
  });
}

void Fold::merge(std::span<Whole> total, const std::byte* other) const {
  for (Whole& cell : total) {
    Whole theirs = 0;
    std::memcpy(&theirs, other, sizeof theirs);
    cell = combine(cell, theirs);
    other += sizeof theirs;
  }
}

void Fold::gather() {
  for (; tables_.size() > 1; tables_.pop_back()) merge(tables_[0], std::as_bytes(std::span(tables_.back())).data());
  constexpr Size piece = Size{1} << 21;
  for (Size first = 0; first < outputs_; first += piece) {
    const auto mine = std::span(tables_[0]).subspan(first, std::min(piece, outputs_ - first));
    world::send_to_first(std::as_bytes(mine), [&](std::span<const std::byte> bytes) { merge(mine, bytes.data()); });
  }
}

Size Fold::position(Size output) const {
  return static_cast<Size>(tables_[0][output] & ((Size{1} << position_bits) - 1));
}

Whole Fold::whole(Size output) const {
  const Whole cell = tables_[0][output];
  if (multiplies_) return std::bit_cast<Factor>(cell).extra;
  return !picks_ ? cell : largest_ ? -(cell >> position_bits) : cell >> position_bits;
}

double Fold::real(Size output) const {
  const Whole cell = tables_[0][output];
  if (multiplies_) {
    const auto [value, exponent] = std::bit_cast<Factor>(cell);
    return floating_ ? std::ldexp(value, static_cast<int>(std::clamp<Size>(exponent, -9999, 9999))) : value;
  }
  if (!floating_) return static_cast<double>(whole(output));
  return cell >> position_bits == nan_key ? NAN : std::bit_cast<double>(ordered(static_cast<Size>(whole(output))));
}

}  // namespace tally::app
