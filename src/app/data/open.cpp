#include "app/data/open.hpp"

#include "app/common/limits.hpp"
#include "app/data/columns.hpp"
#include "app/data/gathering.hpp"
#include "app/data/indices.hpp"
#include "app/data/patterns.hpp"
#include "app/data/typing.hpp"
#include "app/deck/keys.hpp"

namespace tally::app {
namespace {

constexpr Size usual_size = 1'000'000;

class Opener {
 public:
  Opener(const Problem& problem, FileCache& files) : problem_(problem), files_(files) {
    inputs_.kind = problem.kind;
    inputs_.op = problem.op;
    inputs_.components = problem.components.value_or(1);
    inputs_.payload = problem.payload;
    inputs_.stable = problem.stable;
    inputs_.descending = problem.descending;
    inputs_.owned = problem.owned;
    inputs_.per_element = problem.per_element;
    inputs_.out_of_range = problem.out_of_range;
    if (problem.values && problem.values->pattern.empty())
      stored_ = files.numbers(*problem.values, stated_type(problem), true);
    settle_types(problem, stored_.get(), inputs_);
    values_ = value_source(problem, inputs_.type);
    if (stored_) {
      note_reading(values_, *stored_);
      check_altered(problem, *stored_, inputs_);
    }
  }

  Inputs open() {
    if (problem_.per_element) {
      open_element_scatter();
    } else if (problem_.kind == Kind::scatter) {
      problem_.sources ? open_gathered_scatter() : open_scatter();
    } else if (problem_.kind == Kind::segment) {
      open_segment();
    } else if (problem_.kind == Kind::gather) {
      open_gather();
    } else if (problem_.kind == Kind::grid) {
      open_grid();
    } else {
      inputs_.size = settle_size(stored_ ? std::optional(stored_->size()) : std::nullopt, usual_size);
      inputs_.values = open_values(inputs_.size);
      open_segments();
    }
    check_count(inputs_.output_shape(), "the output");
    return inputs_;
  }

 private:
  void note_reading(const Source& source, const Stored& stored) {
    if (!source.file.empty()) inputs_.readings.push_back(source.file.string() + ": " + stored.reading);
  }

  /// The keys' labels, under the headings of the files' columns where they have any.
  void take_labels(const Stored& keys) {
    Labels labels = *keys.labels;
    const auto heading = [](const Stored* stored, std::size_t column, std::string usual) {
      return stored && column < stored->names.size() && !stored->names[column].empty() ? stored->names[column] : usual;
    };
    labels.headings = {heading(&keys, 0, "key")};
    const bool one_each = stored_ && std::ssize(stored_->names) == inputs_.components;
    for (int i = 0; i < inputs_.components; ++i) {
      const std::string op(name_of(inputs_.op));
      labels.headings.push_back(
          heading(one_each ? stored_.get() : nullptr, i, inputs_.components > 1 ? fmt::format("{}_{}", op, i) : op));
    }
    inputs_.row_shape.clear();  // a key has one line of the output
    inputs_.labels = std::make_shared<const Labels>(std::move(labels));
  }

  Size check_count(const std::vector<Size>& shape, std::string_view what) const {
    const auto count = element_count(shape);
    if (!count)
      reject(problem_.keys->where, "{} has {} elements, more than {}", what, join_counts(shape, " x "), limits::count);
    return *count;
  }

  [[nodiscard]] Size settle_size(std::optional<Size> of_source, Size usual) const {
    if (of_source && problem_.size && !problem_.size_yields && *problem_.size != *of_source) {
      reject(problem_.where("size"), "'size' is {}, but the source has {}", *problem_.size, *of_source);
    }
    return of_source.value_or(problem_.size.value_or(usual));
  }

  [[nodiscard]] ColumnPtr open_values(Size rows) const {
    check_count({rows, inputs_.components}, "the input");
    if (stored_) return stored_column(stored_, inputs_.type);
    return values_.pattern == "index" ? index_values(inputs_) : value_pattern(values_, inputs_, rows, problem_.seed);
  }

  Size stored_rows(std::optional<Size> index_count) { return rows_of(*stored_, values_, index_count); }

  /// Sets the components. The axes after the first are a row, unless there are as many indices as elements.
  Size rows_of(const Stored& stored, const Source& source, std::optional<Size> index_count) {
    const Size count = stored.size();
    const auto& shape = stored.shape;
    if (shape.size() >= 2 && (count != index_count || problem_.components)) {
      const std::vector<Size> row(shape.begin() + 1, shape.end());
      const Size width = element_count(row).value_or(limits::count);
      if (width >= 1 && width <= limits::components && width == problem_.components.value_or(static_cast<int>(width))) {
        inputs_.components = static_cast<int>(width);
        if (row.size() > 1 && !problem_.components) inputs_.row_shape = row;
        return shape[0];
      }
      if (!problem_.components && (problem_.kind != Kind::scatter || problem_.sources)) {
        reject(source.where, "values of shape {} have rows of {}; a row has 1 to {} components",
               join_counts(shape, " x "), width, limits::components);
      }
    }
    const int components = inputs_.components;
    if (count % components != 0 || (components > 1 && shape.size() > 1 && shape.back() != components)) {
      reject(source.where, "values of shape {} do not make rows of {} components", join_counts(shape, " x "),
             components);
    }
    return count / components;
  }

  void open_scatter() {
    const IndexSource indices(problem_, files_);
    if (indices.stored()) note_reading(problem_.indices, *indices.stored());
    const bool particles = problem_.indices.pattern == "particles";
    if (particles || problem_.indices.pattern == "mesh") inputs_.updates_per_element = corners;

    std::optional<Size> length = indices.length();
    if (stored_) {
      const Size rows = stored_rows(length);
      if (length && *length != rows) {
        reject(values_.where, "there are {} {} but {} values{}{}", *length, problem_.keyed ? "keys" : "indices", rows,
               inputs_.readings.empty() ? "" : ". Read ", join(inputs_.readings, ". Read "));
      }
      length = particles ? rows * corners : rows;
    }
    const auto usual = indices.usual_length();
    inputs_.size = settle_size(length                 ? length
                               : problem_.size_yields ? usual
                                                      : std::nullopt,
                               usual.value_or(usual_size));
    check_count({inputs_.size}, "the input");
    indices.open(inputs_);
    if (problem_.keyed) take_labels(*indices.stored());

    const bool weighted = particles && values_.pattern != "index";
    if (weighted) inputs_.particles->charges = open_values(inputs_.size / corners);
    inputs_.values =
        weighted ? particle_values(*inputs_.particles, inputs_.type, inputs_.components) : open_values(inputs_.size);
    if (!problem_.fused) {
      inputs_.particles.reset();
    } else if (!weighted || !is_floating(inputs_.type) || inputs_.op != Operation::sum || inputs_.components != 1) {
      reject(problem_.where("fused"),
             "'fused' needs 'indices: particles' with charges, f32 or f64, 'op: sum' and one component");
    }
  }

  /// The indices have the shape of the values, and either may give it.
  void open_element_scatter() {
    const IndexSource indices(problem_, files_);
    const Stored* stored = indices.stored().get();
    std::optional<Size> rows;
    if (stored_ || stored)
      rows = stored_ ? stored_rows(std::nullopt) : rows_of(*stored, problem_.indices, std::nullopt);
    if (stored) note_reading(problem_.indices, *stored);
    const Size size = settle_size(rows, usual_size);
    inputs_.size = check_count({size, inputs_.components}, "the input");
    if (indices.length().value_or(inputs_.size) != inputs_.size ||
        (stored && stored_ && stored->shape.size() > 1 && stored_->shape.size() > 1 &&
         stored->shape != stored_->shape)) {
      reject(problem_.where("per_element"), "'per_element' needs an index for each of {} x {} values, not {}", size,
             inputs_.components, stored ? join_counts(stored->shape, " x ") : std::to_string(*indices.length()));
    }
    indices.open(inputs_);
    inputs_.size = size;
    inputs_.values = open_values(size);
  }

  /// Sets the indices, for values that are read through other indices or by these.
  void open_indices(const Problem& problem, const IndexSource& indices, std::optional<Size> length) {
    if (problem.indices.pattern == "particles" || problem.indices.pattern == "mesh")
      inputs_.updates_per_element = corners;
    const auto usual = indices.usual_length();
    inputs_.size = settle_size(length || !problem.size_yields ? length : usual, usual.value_or(usual_size));
    check_count({inputs_.size, inputs_.components}, "the input");
    indices.open(inputs_);
    inputs_.particles.reset();
    if (indices.stored()) note_reading(problem.indices, *indices.stored());
    if (problem.keyed) take_labels(*indices.stored());
  }

  EdgeSource read_edges() {
    EdgeSource edges(problem_, inputs_.type, files_);
    if (edges.stored_sources()) note_reading(*problem_.sources, *edges.stored_sources());
    if (edges.stored_weights()) {
      note_reading(*problem_.weights, *edges.stored_weights());
      check_altered(problem_, *edges.stored_weights(), inputs_);
    }
    return edges;
  }

  void open_table(Gathering gathering) {
    widen_indices_for(gathering.rows, "source rows");
    gathering.table = open_values(gathering.rows);
    inputs_.gathering = std::move(gathering);
    inputs_.values = gathered_values(inputs_);
  }

  /// Narrow indices are the default wherever they can hold `largest`.
  void widen_indices_for(Size largest, std::string_view what) {
    if (largest <= INT32_MAX) return;
    if (problem_.index_type == Type::i32)
      reject(problem_.where("index_type"), "{} {} need 'index_type: i64'", largest, what);
    inputs_.index_type = Type::i64;
  }

  void open_gathered_scatter() {
    if (problem_.fused || values_.pattern == "index") {
      reject(problem_.where("sources"), "'sources' cannot go with '{}'",
             problem_.fused ? "fused: true" : "values: index");
    }
    const auto rows = stored_ ? std::optional(stored_rows(std::nullopt)) : std::nullopt;
    const IndexSource indices(problem_, files_);
    const EdgeSource edges = read_edges();
    open_indices(problem_, indices, edges.length(indices.length()));
    open_table(edges.open(inputs_, rows));
  }

  void open_gather() {
    Problem problem = problem_;
    if (stored_) {
      const Size rows = stored_rows(std::nullopt);
      if (problem.bins_as_size || problem.bins.value_or(rows) != rows) {
        reject(problem.where("bins"), "'bins' counts the rows of the values, of which there are {}", rows);
      }
      problem.bins = rows;
    }
    const IndexSource indices(problem, files_);
    open_indices(problem, indices, indices.length());
    open_table({inputs_.bins, nullptr, inputs_.indices, nullptr});
  }

  void open_segment() {
    const auto rows = stored_ ? std::optional(stored_rows(std::nullopt)) : std::nullopt;
    std::optional<EdgeSource> edges;
    if (problem_.sources) edges.emplace(read_edges());
    inputs_.size = settle_size(edges ? edges->length(std::nullopt) : rows, usual_size);
    check_count({inputs_.size, inputs_.components}, "the input");
    open_segments();
    inputs_.bins = inputs_.offsets->size() - 1;
    inputs_.indices = segment_numbers(inputs_.offsets, inputs_.size);
    inputs_.index_type = problem_.index_type.value_or(Type::i32);
    widen_indices_for(inputs_.size, "rows");
    if (edges) return open_table(edges->open(inputs_, rows));
    inputs_.values = open_values(inputs_.size);
  }

  void open_segments() {
    if (problem_.segment_length) inputs_.offsets = even_offsets(inputs_.size, *problem_.segment_length);
    if (problem_.segments) inputs_.offsets = open_offsets(*problem_.segments);
  }

  void take_dims_from_values() {
    std::vector<Size> shape = stored_->shape;
    const int components = inputs_.components;
    if (components > 1 && !shape.empty() && shape.back() == components) {
      shape.pop_back();
    } else if (components > 1 && (shape.size() != 1 || inputs_.dims.empty())) {
      reject(values_.where, "the last axis of values of shape {} is not the {} components", join_counts(shape, " x "),
             components);
    }
    if (inputs_.dims.empty()) inputs_.dims = shape;
    if (inputs_.dims.empty() || inputs_.dims.size() > 4)
      reject(values_.where, "a grid has 1 to 4 axes, not {}", shape.size());
    if (check_count(inputs_.dims, "the grid") * components != stored_->size() ||
        (shape.size() > 1 && shape != inputs_.dims)) {
      reject(problem_.where("dims"), "'dims' is {}, but the values are {}", join_counts(inputs_.dims, " x "),
             join_counts(stored_->shape, " x "));
    }
  }

  void check_function(Function function) {
    if (function != Function::cos_plus_sin && function != Function::four_products) return;
    const int components = function == Function::four_products ? 4 : 1;
    inputs_.components = problem_.components.value_or(components);
    if (inputs_.dims.size() != 2 || !is_floating(inputs_.type) || inputs_.components != components) {
      reject(problem_.where("function"), "{} needs two axes, f32 or f64, and 'components: {}'",
             functions()[static_cast<std::size_t>(function)].name, components);
    }
  }

  void open_grid() {
    inputs_.dims = problem_.dims;
    inputs_.keep = problem_.keep;
    inputs_.function = problem_.function;
    if (stored_) take_dims_from_values();
    if (inputs_.dims.empty())
      reject(problem_.keys->where, "'dims' is missing; a grid needs it, or values with a shape");
    if (!inputs_.keep.empty() && inputs_.keep.back() >= std::ssize(inputs_.dims)) {
      reject(problem_.where("keep"), "'keep' names axis {}, but the axes are 0 to {}", inputs_.keep.back(),
             inputs_.dims.size() - 1);
    }
    inputs_.size = check_count(inputs_.dims, "the grid");
    if (inputs_.function) {
      check_function(*inputs_.function);
      check_count({inputs_.size, inputs_.components}, "the grid");
    } else {
      inputs_.values = open_values(inputs_.size);
    }
  }

  ColumnPtr open_offsets(const Source& source) {
    if (!source.pattern.empty()) return offset_pattern(source, inputs_.size, problem_.seed);
    const StoredPtr stored = files_.numbers(source, Type::i64, false);
    note_reading(source, *stored);
    if (stored->size() == 0) reject(source.where, "'segments' has no offsets");
    ColumnPtr offsets = zero_based(stored, source.base);
    Size previous = 0;
    scan_column<Size>(*offsets, 0, offsets->size(), [&](Size position, std::span<Size> part) {
      for (const Size offset : part) {
        if (offset < previous || offset > inputs_.size) {
          reject(stored->locate(position),
                 "the offset {} at position {} is outside {} to {}: offsets ascend, within the {}",
                 offset + source.base, position, previous + source.base, inputs_.size + source.base,
                 problem_.kind == Kind::sort ? "keys" : "rows");
        }
        previous = offset;
        ++position;
      }
    });
    return offsets;
  }

  const Problem& problem_;
  FileCache& files_;
  Source values_;
  StoredPtr stored_;  ///< the values, where they are not generated
  Inputs inputs_;
};

}  // namespace

Source value_source(const Problem& problem, Type type) {
  if (problem.values) return *problem.values;
  Source source;
  source.label = source.pattern = problem.kind == Kind::sort && !is_floating(type) ? "uniform" : "normal";
  if (problem.op == Operation::count) source.label = source.pattern = "ones";
  if (problem.op == Operation::product) source.label = source.pattern = "factors";
  return source;
}

std::vector<StoredPtr> arrays_in_files(const Problem& problem, FileCache& files) {
  const auto stays = [](const Source& source) { return source.stays_in_file && extension_of(source.file) == ".npy"; };
  std::vector<StoredPtr> arrays;
  if (problem.values && stays(*problem.values))
    arrays.push_back(files.numbers(*problem.values, stated_type(problem), true));
  if (!problem.keyed && stays(problem.indices)) arrays.push_back(files.numbers(problem.indices, Type::i64, false));
  std::erase_if(arrays, [](const StoredPtr& array) { return !array->in_file; });
  return arrays;
}

Inputs open_inputs(const Problem& problem, FileCache& files) { return Opener(problem, files).open(); }

}  // namespace tally::app
