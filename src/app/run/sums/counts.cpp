#include "app/run/sums/counts.hpp"

#include <algorithm>
#include <functional>

#include "app/run/world.hpp"
#include "runtime/probe.hpp"

namespace tally::app {

Counts::Counts(Size outputs, int width, int rounds) : rounds_(rounds), sharing_(outputs, width) {
  for (int table = 0; table < sharing_.tables(); ++table) tables_.emplace_back(outputs * rounds);
}

void Counts::add(std::span<const Size> places, std::span<const Size> origins) {
  sharing_.for_each(places, [&, width = sharing_.width()](int table, int, Size output, Size row, Size column) {
    ++tables_[table][output * rounds_ + Probe::round_of(origins[row] * width + column, rounds_)];
  });
}

void Counts::gather() {
  const std::span<Size> total = tables_[0].all();
  for (; tables_.size() > 1; tables_.pop_back()) {
    std::ranges::transform(total, tables_.back().all(), total.begin(), std::plus{});
  }
  world::add_up(total);
}

Size Counts::terms(Size output) const {
  Size total = 0;
  for (int round = 0; round < rounds_; ++round) total += ones(output, round);
  return total;
}

Size Counts::largest() const {
  std::vector<Size> most(host_threads());
  for_each_part(std::ssize(tables_[0].all()), [&](int part, Size begin, Size end) {
    if (begin < end) most[part] = std::ranges::max(tables_[0].all().subspan(begin, end - begin));
  });
  return std::ranges::max(most);
}

}  // namespace tally::app
