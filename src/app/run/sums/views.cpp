#include "app/run/sums/views.hpp"

#include "app/run/machine.hpp"

namespace tally::app {
namespace {

/// Larger values get a second array for a probe only where memory is ample. Otherwise the probe overwrites them and
/// they are generated again, so that they may fill the device.
constexpr Size most_probe_bytes = Size{1} << 31;

bool is_probed(const Inputs& inputs) {
  return inputs.kind != Kind::gather &&
         (inputs.op == Operation::sum || inputs.op == Operation::mean || inputs.op == Operation::product);
}

/// Every rank has all of a column that is read through indices, and all offsets.
Slice whole_of(const Column& column) { return {1, column.size(), 0, column.size()}; }

Size stored_rows(const Inputs& inputs, Size items) {
  return inputs.particles || !inputs.values ? 0 : inputs.gathering ? inputs.gathering->rows : items;
}

Size value_bytes(const Inputs& inputs, Size items) {
  return stored_rows(inputs, items) * inputs.components * bytes_of(inputs.type);
}

/// Of all arrays that a call reads or writes, for this many items.
Size operand_bytes(const Inputs& inputs, Size items) {
  const bool edges = inputs.gathering && inputs.kind != Kind::gather;
  const Size indices = inputs.offsets                        ? inputs.offsets->size()
                       : inputs.indices && !inputs.particles ? items * inputs.row_indices()
                                                             : 0;
  const Size reals = inputs.particles                     ? 4 * (items / inputs.updates_per_element)
                     : edges && inputs.gathering->weights ? items
                                                          : 0;
  return value_bytes(inputs, items) + reals * bytes_of(part_of(inputs.type)) +
         (indices + (edges ? items : 0)) * bytes_of(inputs.index_type) +
         output_count(inputs) * (bytes_of(inputs.output_type()) + (is_arg(inputs.op) ? bytes_of(inputs.type) : 0));
}

Size real_count(const AnyArray& any) { return any.array.size() * parts_of(any.type); }

void upload(const Column& column, const Slice& slice, const AnyArray& to) {
  app::upload({part_of(to.type), to.array.data, slice.size()},
              [&](Size first, Span piece) { slice.fill(column, first, piece); });
}

/// Writes one of two bit patterns to each number: the second where a probe has a one.
struct Stamp {
  void* to;
  Size bytes;
  Probe probe;
  std::uint64_t patterns[2] = {};

  KOKKOS_FUNCTION void operator()(Size i) const {
    const std::uint64_t bits = probe.rounds > 0 && probe(i) == 1 ? patterns[1] : patterns[0];
    if (bytes == 1) static_cast<std::uint8_t*>(to)[i] = bits;
    if (bytes == 2) static_cast<std::uint16_t*>(to)[i] = bits;
    if (bytes == 4) static_cast<std::uint32_t*>(to)[i] = bits;
    if (bytes == 8) static_cast<std::uint64_t*>(to)[i] = bits;
  }
};

/// write(i, number) gives pattern i.
void stamp(const AnyArray& to, Probe probe, const std::function<void(int, Span)>& write) {
  const Type type = part_of(to.type);
  Stamp kernel{to.array.data, bytes_of(type), probe};
  for (int i = 0; i < 2; ++i) write(i, {type, &kernel.patterns[i], 1});
  Kokkos::parallel_for("tally::driver::stamp", detail::Range<Exec>(Exec{}, 0, real_count(to)), kernel);
}

void stamp(const AnyArray& to, Probe probe, std::array<Size, 2> numbers) {
  stamp(to, probe, [&](int i, Span number) { convert(std::span(&numbers[i], 1), number); });
}

void clear(const AnyArray& out, Operation op) {
  stamp(out, {}, [op](int, Span number) { Reference::write_identity(op, number); });
}

/// Tabulates a grid's function, by the term's position.
template <class T>
struct Tabulate {
  AnyFunction<T> function;
  GridPart grid;
  T* to;
  Size first;

  KOKKOS_FUNCTION void operator()(Size i) const {
    Size index[GridPart::axes] = {}, position = first + i;
    for (int a = GridPart::axes - 1; position > 0; position /= grid.extent[a--]) index[a] = position % grid.extent[a];
    to[i] = function(index[0], index[1], index[2], index[3], index[4]);
  }
};

void read_function(Function function, const GridPart& grid, Size first, Span terms) {
  const Vector<std::byte> piece = allocate<std::byte>("terms", std::ssize(terms.bytes()));
  with_summable(terms.type, [&]<class T>(T) {
    Kokkos::parallel_for("tally::driver::tabulate", detail::Range<Exec>(Exec{}, 0, terms.size),
                         Tabulate<T>{{function, grid, {}}, grid, reinterpret_cast<T*>(piece.data()), first});
  });
  to_host(terms.bytes(), piece.data());
}

}  // namespace

Size output_count(const Inputs& inputs) {
  Size count = 1;
  for (const Size extent : inputs.output_shape()) count *= extent;
  return count;
}

int row_width(const Inputs& inputs) {
  return inputs.kind == Kind::grid || inputs.per_element ? parts_of(inputs.type) : inputs.row_numbers();
}

Size SumViews::bytes(const Inputs& inputs, const Part& part) {
  const Size values = value_bytes(inputs, part.items.size());
  return operand_bytes(inputs, part.items.size()) + (is_probed(inputs) && values <= most_probe_bytes ? values : 0);
}

AnyArray SumViews::take(const std::string& label, Type type, Size rows, int columns) {
  const auto& memory = memory_.emplace_back(allocate<std::byte>(label, rows * columns * bytes_of(type)));
  return {type, detail::packed(memory.data(), rows, columns)};
}

IndexArray SumViews::upload_indices(const std::string& label, const Column& column, const Slice& slice, int columns) {
  const AnyArray indices = take(label, inputs_.index_type, slice.size(), columns);
  upload(column, slice.times(columns), indices);
  if (indices.type == Type::i32) return indices.as<const std::int32_t>();
  return indices.as<const std::int64_t>();
}

SumViews::SumViews(const Inputs& inputs, const Part& part) : inputs_(inputs), part_(part) {
  const Size items = part.items.size(), rows = stored_rows(inputs, items);
  const int components = inputs.components;
  operands_.values = probe_values_ = values_ = take("values", inputs.type, rows, components);
  if (is_probed(inputs) &&
      (value_bytes(inputs, items) <= most_probe_bytes ||
       (world::size() == 1 && 8 * bytes(inputs, part) < (runs_on_host ? free_memory().host : free_memory().device)))) {
    probe_values_ = take("zeros_and_ones", inputs.type, rows, components);
  }
  const Size output_rows = output_count(inputs) / components;
  operands_.out = take("output", inputs.output_type(), output_rows, components);
  if (is_arg(inputs.op)) operands_.extremes = take("extremes", inputs.type, output_rows, components);
  operands_.op = inputs.op;
  operands_.updates_per_element = inputs.updates_per_element;
  operands_.grid = part.grid;
  operands_.function = inputs.function;
  if (inputs.particles) {
    upload_particles();
    return;
  }
  if (inputs.values) upload_values();
  if (inputs.offsets) {
    operands_.indices = upload_indices("offsets", *inputs.offsets, whole_of(*inputs.offsets));
  } else if (inputs.indices) {
    operands_.indices = upload_indices("indices", *inputs.indices, part.items, inputs.row_indices());
  }
  if (!inputs.gathering || inputs.kind == Kind::gather) return;
  operands_.sources = upload_indices("sources", *inputs.gathering->sources, part.items);
  if (!inputs.gathering->weights) return;
  operands_.weights = take("weights", part_of(inputs.type), items);
  upload(*inputs.gathering->weights, part.items, operands_.weights);
}

void SumViews::upload_particles() {
  const int each = inputs_.updates_per_element;
  const Slice particles{1, inputs_.size / each, part_.items.begin / each, part_.items.size() / each};
  operands_.positions = take("positions", inputs_.type, particles.size(), 3);
  operands_.charges = take("charges", inputs_.type, particles.size());
  operands_.side = inputs_.particles->cells + 1;
  upload(*inputs_.particles->positions, particles.times(3), operands_.positions);
  upload(*inputs_.particles->charges, particles, operands_.charges);
}

void SumViews::upload_values() const {
  if (!inputs_.gathering) return upload(*inputs_.values, part_.items.times(inputs_.row_numbers()), values_);
  upload(*inputs_.gathering->table, whole_of(*inputs_.gathering->table), values_);
}

TermReader SumViews::terms() const {
  const Slice slice = part_.items.times(inputs_.row_numbers());
  TermReader reader{.type = inputs_.term_type(),
                    .rows = slice.size() / row_width(inputs_),
                    .places = [this](Size first, std::span<Size> places) { part_.places(inputs_, first, places); },
                    .values =
                        [this, slice](Size first, Span values) {
                          if (inputs_.function) return read_function(*inputs_.function, part_.grid, first, values);
                          slice.fill(*inputs_.values, first, values);
                        },
                    .width = row_width(inputs_),
                    .first_row = part_.items.begin * inputs_.row_indices(),
                    .rows_per_position = inputs_.row_indices()};
  if (inputs_.gathering) {
    reader.origins = [this](Size first, std::span<Size> rows) {
      part_.items.fill(*inputs_.gathering->sources, first, rows);
    };
  }
  return reader;
}

std::string SumViews::input_checksum() const {
  Checksum checksum;
  if (inputs_.indices) {
    const Slice slice = part_.items.times(inputs_.row_indices());
    slice.add_whole(checksum, inputs_.index_type,
                    [&](Size first, Span indices) { slice.fill(*inputs_.indices, first, indices); });
  }
  part_.items.times(inputs_.row_numbers()).add_whole(checksum, inputs_.term_type(), terms().values);
  return checksum.hex();
}

Size SumViews::bytes_moved() const {
  return operand_bytes(inputs_, inputs_.size) -
         (inputs_.op == Operation::count ? value_bytes(inputs_, inputs_.size) : 0);
}

void SumViews::use(Probe probe) {
  operands_.probe = probe;
  if (values_.array.size() == 0) return;
  operands_.values = probe.rounds > 0 ? probe_values_ : values_;
  if (probe.rounds > 0) {
    stamp(probe_values_, probe, Reference::probe_terms(inputs_.op));
  } else if (probe_values_.array.data == values_.array.data) {
    upload_values();
  }
  if (operands_.weights.array.size() == 0) return;
  if (probe.rounds == 0) return upload(*inputs_.gathering->weights, part_.items, operands_.weights);
  stamp(operands_.weights, {}, std::array<Size, 2>{1, 1});
}

void SumViews::clear_output() const {
  clear(operands_.out, inputs_.op);
  if (is_arg(inputs_.op)) clear(operands_.extremes, inputs_.op == Operation::argmin ? Operation::min : Operation::max);
}

void SumViews::read_output(Size first, Span numbers) const {
  to_host(numbers.bytes(), operands_.out.array.data + first * bytes_of(numbers.type));
}

std::uint64_t SumViews::output_fingerprint() const {
  return fingerprint(operands_.out.array.data, operands_.out.array.size() * bytes_of(operands_.out.type));
}

}  // namespace tally::app
