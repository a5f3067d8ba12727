#include "app/data/indices.hpp"

#include "app/common/limits.hpp"
#include "app/data/columns.hpp"
#include "app/data/patterns.hpp"

namespace tally::app {
namespace {

constexpr Size layout_bins = 32768;  // `vertical` and `horizontal` stand for an array of 64 rows of this length
constexpr Size usual_cells = 64;
constexpr Size experts_per_token = 8;

bool is_layout(const Source& source) { return source.pattern == "vertical" || source.pattern == "horizontal"; }

template <class Change>
ColumnPtr changed(const ColumnPtr& indices, Change change) {
  return column_of_slices<Size>(indices->size(), [=](Size first, std::span<Size> out) {
    indices->fill(first, out);
    for (Size& index : out) index = change(index);
  });
}

Size cells_for(const Source& source, Size size, std::optional<Size> bins) {
  if (source.cells) return *source.cells;
  if (!bins && source.pattern == "particles") return usual_cells;
  Size cells = 1;
  while (cells < limits::cells && (bins ? cube(cells + 2) <= *bins : corners * cube(cells) < size)) ++cells;
  return cells;
}

}  // namespace

ColumnPtr zero_based(const StoredPtr& stored, Size base) {
  const ColumnPtr written = stored_column(stored, Type::i64);
  return base == 0 ? written
                   : changed(written, [base](Size index) { return index == INT64_MIN ? index : index - base; });
}

IndexSource::IndexSource(const Problem& problem, FileCache& files) : problem_(problem), source_(problem.indices) {
  if (problem.keyed) {
    stored_ = files.keys(source_);
  } else if (format_of(source_.file) == ".json") {
    spatter_ = &files.spatter_entry(source_);
  } else if (source_.pattern.empty()) {
    stored_ = files.numbers(source_, Type::i64, false);
  }
}

std::optional<Size> IndexSource::length() const {
  if (stored_) return stored_->size();
  if (!spatter_) return std::nullopt;
  const Size count = source_.count.value_or(spatter_->count);
  const auto length = element_count({std::ssize(spatter_->pattern), count});
  if (!length || !element_count({spatter_->delta, count})) {
    reject(spatter_->where, "with a count of {}, the entry reaches beyond {}", count, limits::count);
  }
  return length;
}

std::optional<Size> IndexSource::usual_length() const {
  if (is_layout(source_)) return tile_side * problem_.bins.value_or(layout_bins);
  if (source_.pattern == "experts" && problem_.bins) return experts_per_token * *problem_.bins;
  if (source_.pattern == "mesh" && source_.cells) return corners * cube(*source_.cells);
  return std::nullopt;
}

void IndexSource::open(Inputs& inputs) const {
  const std::optional<Size> bins = problem_.bins_as_size ? inputs.size : problem_.bins;
  const Size reach = stored_                          ? open_stored(inputs)
                     : spatter_                       ? open_spatter(inputs)
                     : inputs.updates_per_element > 1 ? open_cells(inputs, bins)
                                                      : open_pattern(inputs, bins);
  inputs.bins = bins.value_or(reach);
  if (spatter_) {
    inputs.readings.push_back(fmt::format("{}: entry {}, with {} and a delta of {}", source_.file.string(),
                                          source_.entry.value_or(0), counted(std::ssize(spatter_->pattern), "offset"),
                                          spatter_->delta));
  }
  const auto may_stray = [&] {
    const auto [least, largest] = extremes(inputs);
    return least < 0 || largest >= inputs.bins;
  };
  if (reach > inputs.bins || (stored_ && !stored_->extent && may_stray()))
    check_range(inputs, stored_ ? find_strays(inputs) : find_spatter_strays(inputs));

  const bool fits_i32 = inputs.bins <= INT32_MAX;
  inputs.index_type = problem_.index_type.value_or(fits_i32 ? Type::i32 : Type::i64);
  if (inputs.index_type == Type::i32 && !fits_i32) {
    reject(problem_.where("index_type"), "{} bins need 'index_type: i64'", inputs.bins);
  }
}

Size IndexSource::open_stored(Inputs& inputs) const {
  inputs.indices = zero_based(stored_, source_.base);
  if (stored_->extent) return *stored_->extent;
  return std::clamp<Size>(extremes(inputs).second, -1, limits::count - 1) + 1;
}

std::pair<Size, Size> IndexSource::extremes(const Inputs& inputs) const {
  Size least = INT64_MAX, largest = INT64_MIN;
  const auto include = [&](Size, std::span<Size> indices) {
    for (const Size index : indices) {
      least = std::min(least, index);
      largest = std::max(largest, index);
    }
  };
  for (const Size position : stored_->witnesses) scan_column<Size>(*inputs.indices, position, 1, include);
  if (stored_->witnesses.empty()) scan_column<Size>(*inputs.indices, 0, inputs.size, include);
  return {least, largest};
}

Size IndexSource::open_spatter(Inputs& inputs) const {
  const auto pattern = std::make_shared<const std::vector<Size>>(spatter_->pattern);
  const Size width = std::ssize(*pattern), delta = spatter_->delta;
  const auto highest = std::max_element(pattern->begin(), pattern->end());
  inputs.indices = column_of_slices<Size>(inputs.size, [=](Size first, std::span<Size> out) {
    Size shift = first / width * delta, j = first % width;
    for (Size& index : out) {
      index = (*pattern)[j] + shift;
      if (++j < width) continue;
      j = 0;
      shift += delta;
    }
  });
  return inputs.size == 0 ? 0 : *highest + delta * (inputs.size / width - 1) + 1;
}

Size IndexSource::open_cells(Inputs& inputs, std::optional<Size> bins) const {
  if (inputs.size % corners != 0) {
    reject(problem_.where("size"), "'size' counts updates, so for {} it is a multiple of {}", source_.pattern, corners);
  }
  const Size cells = cells_for(source_, inputs.size, bins);
  if (source_.pattern == "mesh") {
    inputs.indices = mesh_indices(cells, inputs.size, source_.shuffled, problem_.seed);
  } else {
    const Size count = inputs.size / corners;
    inputs.particles = {
        cells, particle_positions(cells, count, source_.clustered, source_.shuffled, problem_.seed), {}};
    inputs.indices = particle_indices(*inputs.particles);
  }
  if (bins && *bins < cube(cells + 1)) {
    reject(problem_.where("bins"), "{} cells a side have {} nodes, more than the {} bins", cells, cube(cells + 1),
           *bins);
  }
  return cube(cells + 1);
}

Size IndexSource::open_pattern(Inputs& inputs, std::optional<Size> bins) const {
  if (!bins && is_layout(source_)) bins = layout_bins;
  if (!bins && source_.pattern == "experts") bins = (inputs.size + experts_per_token - 1) / experts_per_token;
  if (!bins) reject(source_.where, "'bins' is missing; {} indices need it", source_.pattern);
  if (*bins == 0 && inputs.size > 0) reject(problem_.where("bins"), "{} updates need at least one bin", inputs.size);
  if (source_.pattern == "horizontal" && *bins % tile_side != 0) {
    reject(problem_.where("bins"), "horizontal indices need a multiple of {} bins, not {}", tile_side, *bins);
  }
  inputs.indices = index_pattern(source_, inputs.size, *bins, problem_.seed);
  return *bins;
}

IndexSource::Strays IndexSource::find_strays(const Inputs& inputs) {
  Strays strays{0, inputs.size};
  scan_column<Size>(*inputs.indices, 0, inputs.size, [&](Size position, std::span<Size> indices) {
    for (const Size index : indices) {
      if ((index < 0 || index >= inputs.bins) && strays.count++ == 0) strays.first = position;
      ++position;
    }
  });
  return strays;
}

// Worked out, not counted: an entry may stand for more updates than could be walked through.
IndexSource::Strays IndexSource::find_spatter_strays(const Inputs& inputs) const {
  const Size width = std::ssize(spatter_->pattern), steps = inputs.size / width, delta = spatter_->delta;
  Strays strays{0, inputs.size};
  for (Size j = 0; j < width; ++j) {
    const Size room = inputs.bins - spatter_->pattern[j];
    const Size inside = room <= 0 ? 0 : delta == 0 ? steps : std::min(steps, (room + delta - 1) / delta);
    strays.count += steps - inside;
    strays.first = std::min(strays.first, inside * width + j);
  }
  return strays;
}

void IndexSource::check_range(Inputs& inputs, const Strays& strays) const {
  if (strays.count == 0) return;
  if (problem_.out_of_range == OutOfRange::error) {
    Size index = 0;
    inputs.indices->fill(strays.first, std::span(&index, 1));
    reject(
        stored_ ? stored_->locate(strays.first) : spatter_->where,
        "the index {} at position {} is out of range for {} bins numbered from {}; 'out_of_range: drop' leaves it out",
        index + source_.base, strays.first, inputs.bins, source_.base);
  }
  inputs.dropped = strays.count;
  inputs.first_dropped = strays.first;
  inputs.indices =
      changed(inputs.indices, [bins = inputs.bins](Size index) { return index < 0 || index >= bins ? -1 : index; });
}

}  // namespace tally::app
