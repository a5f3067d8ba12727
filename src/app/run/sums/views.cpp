#include "app/run/sums/views.hpp"

#include "app/run/machine.hpp"
#include "tally/core/fill.hpp"

namespace tally::app {
namespace {

/// Larger values get a second array for a probe only where memory is ample. Otherwise the probe overwrites them and
/// they are generated again, so that they may fill the device.
constexpr Size most_probe_bytes = Size{1} << 31;

bool is_probed(const Inputs& inputs) { return inputs.op == Operation::sum && inputs.kind != Kind::gather; }

/// Every rank has all of a column that is read through indices, and all offsets.
Slice whole_of(const Column& column) { return {1, column.size(), 0, column.size()}; }

struct Lengths {
  Size values = 0, probe_values = 0, indices = 0, sources = 0, weights = 0, particles = 0;

  Lengths(const Inputs& inputs, const Part& part) {
    if (inputs.particles) {
      particles = part.items.size() / inputs.updates_per_element;
    } else if (inputs.values) {
      values = inputs.gathering ? inputs.gathering->table->size() : part.items.size() * inputs.components;
      probe_values = is_probed(inputs) && values <= most_probe_bytes / bytes_of(inputs.type) ? values : 0;
      indices = inputs.offsets ? inputs.offsets->size() : inputs.indices ? part.items.size() : 0;
      sources = inputs.gathering && inputs.kind != Kind::gather ? part.items.size() : 0;
      weights = inputs.gathering && inputs.gathering->weights ? sources : 0;
    }
  }
};

template <class T>
void upload(const Column& column, const Slice& slice, T* device) {
  std::vector<T> piece;
  for (Size first = 0; first < slice.size(); first += piece_size) {
    piece.resize(std::min(piece_size, slice.size() - first));
    slice.fill(column, first, std::span(piece));
    to_device<T>(device + first, piece);
  }
}

IndexArray upload_indices(const Column& column, const Slice& slice, Type type, std::byte* device) {
  const auto as = [&]<class Index>(Index* indices) -> IndexArray {
    upload(column, slice, indices);
    return detail::packed<const Index>(indices, slice.size());
  };
  return type == Type::i32 ? as(reinterpret_cast<std::int32_t*>(device)) : as(reinterpret_cast<std::int64_t*>(device));
}

template <class T, class Term>
struct Tabulate {
  Term term;
  T* to;
  Size first;
  KOKKOS_FUNCTION void operator()(Size i) const { to[i] = static_cast<T>(term(first + i)); }
};

template <class T, class Term>
void tabulate(const Term& term, Size first, Size count, T* device) {
  Kokkos::parallel_for("tally::driver::tabulate", detail::Range<Exec>(Exec{}, 0, count),
                       Tabulate<T, Term>{term, device, first});
}

/// A grid's function, by the term's position.
template <class T>
struct FunctionAt {
  AnyFunction<T> function;
  GridPart grid;

  KOKKOS_FUNCTION T operator()(Size position) const {
    Size index[GridPart::axes] = {};
    for (int a = GridPart::axes - 1; position > 0; position /= grid.extent[a--]) index[a] = position % grid.extent[a];
    return function(index[0], index[1], index[2], index[3], index[4]);
  }
};

}  // namespace

Size output_count(const Inputs& inputs) {
  Size count = 1;
  for (const Size extent : inputs.output_shape()) count *= extent;
  return count;
}

int row_width(const Inputs& inputs) { return inputs.kind == Kind::grid ? 1 : inputs.components; }

template <class T>
Size SumViews<T>::bytes(const Inputs& inputs, const Part& part) {
  const Lengths lengths(inputs, part);
  return (lengths.values + lengths.probe_values + lengths.weights + 4 * lengths.particles + output_count(inputs)) *
             Size{sizeof(T)} +
         (lengths.indices + lengths.sources) * bytes_of(inputs.index_type);
}

template <class T>
SumViews<T>::SumViews(const Inputs& inputs, const Part& part) : inputs_(inputs), part_(part) {
  const Lengths lengths(inputs, part);
  values_ = allocate<T>("values", lengths.values);
  const bool ample = is_probed(inputs) && lengths.values > lengths.probe_values && world::size() == 1 &&
                     8 * bytes(inputs, part) < (runs_on_host ? free_memory().host : free_memory().device);
  probe_values_ = allocate<T>("zeros_and_ones", ample ? lengths.values : lengths.probe_values);
  out_ = allocate<T>("output", output_count(inputs));
  indices_ = allocate<std::byte>("indices", lengths.indices * bytes_of(inputs.index_type));
  sources_ = allocate<std::byte>("sources", lengths.sources * bytes_of(inputs.index_type));
  weights_ = allocate<T>("weights", lengths.weights);
  positions_ = allocate<T>("positions", 3 * lengths.particles);
  charges_ = allocate<T>("charges", lengths.particles);

  operands_.op = inputs.op;
  const Size rows = inputs.gathering ? inputs.gathering->rows : part.items.size();
  operands_.values = detail::packed<const T>(values_.data(), rows, inputs.components);
  operands_.out = detail::packed(out_.data(), output_count(inputs) / inputs.components, inputs.components);
  operands_.updates_per_element = inputs.updates_per_element;
  operands_.grid = part.grid;
  operands_.function = inputs.function;
  if (inputs.particles) {
    const Slice particles{1, inputs.size / inputs.updates_per_element, part.items.begin / inputs.updates_per_element,
                          lengths.particles};
    upload(*inputs.particles->positions, particles.times(3), positions_.data());
    upload(*inputs.particles->charges, particles, charges_.data());
    operands_.deposit = {positions_.data(), charges_.data(), lengths.particles, inputs.particles->cells + 1, {}};
    return;
  }
  if (inputs.values) upload_values();
  if (inputs.offsets) {
    operands_.indices = upload_indices(*inputs.offsets, whole_of(*inputs.offsets), inputs.index_type, indices_.data());
  } else if (inputs.indices) {
    operands_.indices = upload_indices(*inputs.indices, part.items, inputs.index_type, indices_.data());
  }
  if (!inputs.gathering || inputs.kind == Kind::gather) return;
  operands_.sources = upload_indices(*inputs.gathering->sources, part.items, inputs.index_type, sources_.data());
  if (!inputs.gathering->weights) return;
  upload(*inputs.gathering->weights, part.items, weights_.data());
  operands_.weights = detail::packed<const T>(weights_.data(), lengths.weights);
}

template <class T>
void SumViews<T>::upload_values() const {
  if (!inputs_.gathering) return upload(*inputs_.values, part_.items.times(inputs_.components), values_.data());
  upload(*inputs_.gathering->table, whole_of(*inputs_.gathering->table), values_.data());
}

template <class T>
TermReader<T> SumViews<T>::terms() const {
  const Slice slice = part_.items.times(inputs_.components);
  const auto read_values = [this, slice](Size first, std::span<T> values) {
    if (!inputs_.function) return slice.fill(*inputs_.values, first, values);
    const Vector<T> piece = allocate<T>("terms", std::ssize(values));
    tabulate(FunctionAt<T>{AnyFunction<T>(*inputs_.function, part_.grid, {}), part_.grid}, first, std::ssize(values),
             piece.data());
    to_host(values, piece.data());
  };
  const int width = row_width(inputs_);
  TermReader<T> reader{slice.size() / width,
                       [this](Size first, std::span<Size> places) { part_.places(inputs_, first, places); },
                       read_values, width};
  if (inputs_.gathering) {
    reader.origins = [this](Size first, std::span<Size> rows) {
      part_.items.fill(*inputs_.gathering->sources, first, rows);
    };
  }
  return reader;
}

template <class T>
std::string SumViews<T>::input_checksum() const {
  Checksum checksum;
  const auto read_indices = [&](Size first, auto indices) { part_.items.fill(*inputs_.indices, first, indices); };
  if (inputs_.indices && inputs_.index_type == Type::i32) part_.items.add_whole<std::int32_t>(checksum, read_indices);
  if (inputs_.indices && inputs_.index_type == Type::i64) part_.items.add_whole<std::int64_t>(checksum, read_indices);
  part_.items.times(inputs_.components).template add_whole<T>(checksum, terms().values);
  return checksum.hex();
}

template <class T>
Size SumViews<T>::bytes_moved() const {
  const std::optional<Gathering>& gathering = inputs_.gathering;
  const Size stored = inputs_.particles ? 4 * (inputs_.size / inputs_.updates_per_element)
                      : gathering       ? gathering->table->size() + (gathering->weights ? inputs_.size : 0)
                      : inputs_.values  ? inputs_.size * inputs_.components
                                        : 0;
  const Size indices = inputs_.offsets                         ? inputs_.offsets->size()
                       : inputs_.indices && !inputs_.particles ? inputs_.size
                                                               : 0;
  const Size sources = operands_.sources ? inputs_.size : 0;
  return (stored + output_count(inputs_)) * Size{sizeof(T)} + (indices + sources) * bytes_of(inputs_.index_type);
}

template <class T>
void SumViews<T>::use(Probe probe) {
  operands_.probe = probe;
  if (values_.size() == 0) return;
  const bool in_place = probe_values_.size() == 0;
  T* values = in_place || probe.rounds == 0 ? values_.data() : probe_values_.data();
  operands_.values.data = values;
  if (probe.rounds > 0) {
    tabulate(probe, 0, operands_.values.size(), values);
  } else if (in_place) {
    upload_values();
  }
  if (weights_.size() == 0) return;
  if (probe.rounds == 0) return upload(*inputs_.gathering->weights, part_.items, weights_.data());
  detail::fill("tally::driver::ones", Exec{}, weights_.data(), operands_.weights.size(), T{1});
}

template <class T>
void SumViews<T>::clear_output() const {
  detail::fill("tally::driver::clear", Exec{}, out_.data(), operands_.out.size(), Reference<T>::identity(inputs_.op));
}

template class SumViews<float>;
template class SumViews<double>;
template class SumViews<std::int32_t>;
template class SumViews<std::int64_t>;

}  // namespace tally::app
