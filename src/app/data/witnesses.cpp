#include "app/data/witnesses.hpp"

#include <bit>
#include <cmath>

#include "app/data/columns.hpp"

namespace tally::app {
namespace {

constexpr Size no_score = Witness{}.score;

std::array<Size, 4> scores_of(double number) {
  if (!std::isfinite(number)) return {no_score, no_score, no_score, 1};
  const auto magnitude = std::bit_cast<Size>(std::abs(number));
  const Size ordered = number < 0 ? -magnitude : magnitude;
  return {ordered, -ordered, number == 0 ? no_score : -magnitude, std::trunc(number) != number ? 1 : 0};
}

std::array<Size, 4> scores_of_integer(Size ordered, std::uint64_t magnitude) {
  const int bits = magnitude == 0 ? 0 : 64 - std::countl_zero(magnitude) - std::countr_zero(magnitude);
  return {ordered, ~ordered, no_score, bits};
}

std::array<Size, 4> scores_of(Size number) {
  const auto bits = static_cast<std::uint64_t>(number);
  return scores_of_integer(number, number < 0 ? -bits : bits);
}

std::array<Size, 4> scores_of(std::uint64_t number) {
  return scores_of_integer(static_cast<Size>(number) ^ INT64_MIN, number);
}

}  // namespace

Witnesses find_witnesses(const Stored& stored, Size first, Size count) {
  Witnesses best;
  const auto scan = [&]<class T>(T) {
    scan_column<T>(*stored.in_file, first, count, [&](Size position, std::span<T> numbers) {
      for (const T number : numbers) {
        const auto scores = scores_of(number);
        for (std::size_t k = 0; k < best.size(); ++k) {
          if (scores[k] > best[k].score) best[k] = {scores[k], position};
        }
        ++position;
      }
    });
  };
  const Type type = stored.span().type;
  is_floating(type) ? scan(double{}) : type == Type::u64 ? scan(std::uint64_t{}) : scan(Size{});
  return best;
}

}  // namespace tally::app
