#include "app/run/sums/counts.hpp"

#include <algorithm>
#include <functional>

#include "app/run/world.hpp"
#include "runtime/probe.hpp"

namespace tally::app {

Counts::Counts(Size outputs, int rounds) : rounds_(rounds), sharing_(outputs), tables_(sharing_.tables()) {
  for (auto& table : tables_) table.resize(outputs * rounds + table_padding);
}

void Counts::add(Size first, std::span<const Size> outputs) {
  sharing_.for_each(outputs, [&](int table, int, Size i) {
    ++tables_[table][outputs[i] * rounds_ + Probe::round_of(first + i, rounds_)];
  });
}

void Counts::gather() {
  for (; tables_.size() > 1; tables_.pop_back()) {
    std::ranges::transform(tables_[0], tables_.back(), tables_[0].begin(), std::plus{});
  }
  world::add_up(tables_[0]);
}

Size Counts::terms(Size output) const {
  Size total = 0;
  for (int round = 0; round < rounds_; ++round) total += ones(output, round);
  return total;
}

Size Counts::largest() const { return std::ranges::max(tables_[0]); }

}  // namespace tally::app
