#include "app/data/gathering.hpp"

#include "app/common/limits.hpp"
#include "app/data/columns.hpp"
#include "app/data/indices.hpp"
#include "app/data/patterns.hpp"

namespace tally::app {
namespace {

template <class T>
void scale_row(std::span<T> row, T weight) {
  using Factor = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
  for (T& value : row) value = static_cast<T>(static_cast<Factor>(weight) * static_cast<Factor>(value));
}

template <class T>
void write_gathered(const Gathering& gathering, Size width, Size first, std::span<T> out) {
  const Size first_row = first / width, rows = (first + std::ssize(out) - 1) / width - first_row + 1;
  Size column = first % width;
  scan_column<Size>(*gathering.sources, first_row, rows, [&](Size row, std::span<Size> sources) {
    std::array<T, buffer_length> weights;
    if (gathering.weights) gathering.weights->fill(row, std::span(weights).first(sources.size()));
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const std::span<T> part = out.first(std::min(width - column, std::ssize(out)));
      if (sources[i] < 0) {
        std::ranges::fill(part, T{0});
      } else {
        gathering.table->fill(sources[i] * width + column, part);
      }
      if (gathering.weights) scale_row(part, weights[i]);
      out = out.subspan(part.size());
      column = 0;
    }
  });
}

}  // namespace

EdgeSource::EdgeSource(const Problem& problem, Type type, FileCache& files) : problem_(problem) {
  if (problem.sources->pattern.empty()) sources_ = files.numbers(*problem.sources, Type::i64, false);
  if (problem.weights && problem.weights->pattern.empty())
    weights_ = files.numbers(*problem.weights, part_of(type), true);
}

std::optional<Size> EdgeSource::length(std::optional<Size> of_indices) const {
  std::optional<Size> length = of_indices;
  const char* counted = "indices";
  for (const auto& [key, stored] : {std::pair{"sources", sources_}, {"weights", weights_}}) {
    if (!stored) continue;
    if (length && *length != stored->size()) {
      reject(problem_.where(key), "there are {} {} but {} {}", *length, counted, stored->size(), key);
    }
    length = stored->size();
    counted = key;
  }
  return length;
}

/// Returns the number of rows that they reach.
Size EdgeSource::check_sources(const Column& sources, std::optional<Size> rows) const {
  Size reach = 0;
  scan_column<Size>(sources, 0, sources.size(), [&](Size position, std::span<Size> part) {
    for (const Size source : part) {
      if (source < 0 || source >= rows.value_or(limits::count)) {
        const Size base = problem_.sources->base;
        reject(sources_->locate(position), "the source {} at position {} is out of range for {}rows numbered from {}",
               source + base, position, rows ? fmt::format("{} ", *rows) : "", base);
      }
      reach = std::max(reach, source + 1);
      ++position;
    }
  });
  return sources_->extent.value_or(reach);
}

Gathering EdgeSource::open(const Inputs& inputs, std::optional<Size> stored_rows) const {
  if (stored_rows && problem_.source_rows && *stored_rows != *problem_.source_rows) {
    reject(problem_.where("source_rows"), "'source_rows' is {}, but the values have {}", *problem_.source_rows,
           *stored_rows);
  }
  const std::optional<Size> rows = stored_rows ? stored_rows : problem_.source_rows;
  const Size seed = ~problem_.seed;  // no deck's seed, so these differ from the indices and values of the same pattern
  Gathering gathering;
  if (sources_) {
    gathering.sources = zero_based(sources_, problem_.sources->base);
    gathering.rows = rows.value_or(check_sources(*gathering.sources, rows));
  } else {
    gathering.rows = rows.value_or(inputs.bins);
    if (gathering.rows == 0 && inputs.size > 0) {
      reject(problem_.where("sources"), "{} updates need at least one row to read", inputs.size);
    }
    gathering.sources = index_pattern(*problem_.sources, inputs.size, gathering.rows, seed);
  }
  if (problem_.weights) {
    Inputs scalars = inputs;
    scalars.components = 1;
    scalars.type = part_of(inputs.type);
    gathering.weights =
        weights_ ? stored_column(weights_, scalars.type) : value_pattern(*problem_.weights, scalars, inputs.size, seed);
  }
  return gathering;
}

ColumnPtr gathered_values(const Inputs& inputs) {
  const auto as = [gathering = *inputs.gathering, width = inputs.row_numbers()]<class T>(T) {
    return column_of_slices<T>(gathering.sources->size() * width,
                               [=](Size first, std::span<T> out) { write_gathered(gathering, width, first, out); });
  };
  // A double holds the product of two narrower numbers exactly, so this rounds it once.
  return converted(is_floating(inputs.type) ? as(double{}) : as(Size{}), inputs.term_type());
}

}  // namespace tally::app
