// Scatter, segmented reduction, gather and reduction. The Python side allocates the outputs.
#include <algorithm>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

#include "python/bindings/arrays.hpp"
#include "python/bindings/families.hpp"
#include "python/bindings/few_terms.hpp"
#include "python/bindings/fill.hpp"
#include "python/bindings/index_checks.hpp"

namespace tally::python {
namespace {

using runtime::Kind;
using runtime::Operation;

Operation operation_named(std::string_view name) {
  const auto& names = runtime::operation_names;
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) detail::fail("no operation is named ", name);
  return static_cast<Operation>(found - names.begin());
}

std::optional<Borrowed> borrow_if_given(nb::handle object, const char* name, const Borrowed& beside,
                                        Borrowed::Access access = Borrowed::reads) {
  if (object.is_none()) return std::nullopt;
  Borrowed array(object, name, access);
  array.require_device_of(beside);
  return array;
}

bool is_tiny(const Borrowed& values, const Borrowed& out) {
  return std::max(values.size(), out.size()) < detail::least_per_thread;
}

Report launch(Kind kind, bool exact, const runtime::AnyOperands& operands, const Options& options) {
  const bool sums_exactly = exact && operands.op != Operation::product;  // which has no exact form
  return runtime::prepare_call(kind, sums_exactly ? Exact::name : Auto::name, operands, options)(options);
}

/// A scatter that raises IndexError, and then leaves an output that is not `fresh` as it was. A host's kernels for
/// scalars vouch for the indices, which saves a pass over them wherever a failed call is cheap to undo.
void scatter_checked(const runtime::AnyOperands& operands, bool fresh, bool exact, const Options& options) {
  constexpr Size least_saving = 4;  // bytes of indices for each byte to back up, which one thread reads and writes
  const detail::Array<std::byte>& out = operands.out.array;
  const Size out_bytes = out.rows * bytes_of(operands.out.type);
  const auto [count, index_bytes] = std::visit(
      [](const auto& list) { return std::pair(list.rows, list.rows * Size{sizeof *list.data}); }, operands.indices);
  const auto check = [&] { require_in_range(operands.exec, "index", operands.indices, out.rows); };
  const bool may_vouch = runtime::runs_on_host && !exact && out.columns == 1 && count >= detail::least_per_thread;
  if (!may_vouch || (!fresh && (out.row_stride != 1 || out_bytes * least_saving > index_bytes))) {
    check();
    launch(Kind::scatter, exact, operands, options);
    return;
  }
  const std::vector<std::byte> backup(out.data, out.data + (fresh ? 0 : out_bytes));
  if (launch(Kind::scatter, exact, operands, options).known_in_range == count) return;
  try {
    check();
  } catch (...) {
    std::ranges::copy(backup, out.data);
    throw;
  }
}

/// With `fresh`, the output is packed and not yet initialized. `extremes` is such an array too, for argmin and argmax.
template <Kind kind>
void combine(nb::handle out_object, nb::handle values_object, nb::handle index_object, nb::handle sources_object,
             nb::handle weights_object, nb::handle extremes_object, const char* op_name, bool fresh, bool exact,
             bool check, nb::handle queue) {
  const Borrowed values(values_object, "values"), out(out_object, "out", Borrowed::writes);
  const Borrowed index(index_object, kind == Kind::scatter ? "index" : "offsets");
  out.require_device_of(values);
  index.require_device_of(values);
  const auto sources = borrow_if_given(sources_object, "sources", values);
  const auto weights = borrow_if_given(weights_object, "weights", values);
  const auto extremes = borrow_if_given(extremes_object, "extremes", values, Borrowed::writes);

  const auto work = [&](const Exec& exec, const Options& options) {
    runtime::AnyOperands operands;
    operands.exec = exec;
    operands.op = operation_named(op_name);
    operands.values = values.rows();
    operands.out = out.rows();
    operands.indices = index.indices();
    if (sources) operands.sources = sources->indices();
    if (weights) operands.weights = weights->column();
    if (extremes) operands.extremes = extremes->rows();

    const bool has_terms = values.size() > 0 && out.size() > 0;
    const bool checks_in_scatter = check && kind == Kind::scatter && has_terms && fresh;
    if (check && kind == Kind::scatter && !checks_in_scatter) {
      require_in_range(exec, "index", operands.indices, out.extent(0));
    }
    if (check && kind == Kind::segment) check_offsets(exec, operands.indices, (sources ? *sources : values).extent(0));
    if (check && sources) require_in_range(exec, "sources", *operands.sources, values.extent(0));
    if (extremes) fill(exec, operands.extremes, identity_bits(operands.extremes.type, operands.op));
    if (fresh) fill(exec, operands.out, extremes ? ~0ULL : identity_bits(operands.out.type, operands.op));
    if (checks_in_scatter) return scatter_checked(operands, fresh, exact, options);
    if (has_terms) launch(kind, exact, operands, options);
  };
  run_without_gil(values.device(), queue, work, !sources && is_tiny(values, out));
}

/// The commonest call, a sum of rows into their own type, with no Python around it. For anything else, errors of shape
/// and type included, it does nothing and returns false. A `fresh` output is packed, and zero only if it is `cleared`.
bool try_scatter_add(nb::handle out_object, nb::handle values_object, nb::handle index_object, bool fresh, bool cleared,
                     bool exact, bool check, nb::handle queue) try {
  const Borrowed values(values_object, "values"), out(out_object, "out", Borrowed::writes),
      index(index_object, "index");
  const AnyArray rows = values.rows(), bins = out.rows();
  const runtime::IndexArray indices = index.indices();
  bool suits = rows.type == bins.type && !is_unsigned(rows.type) && values.size() > 0 && out.size() > 0 &&
               index.size() == values.extent(0) && values.rank() == out.rank();
  for (int axis = 1; suits && axis < out.rank(); ++axis) suits = values.extent(axis) == out.extent(axis);
  if (!suits) return false;
  out.require_device_of(values);
  index.require_device_of(values);
  if (runtime::runs_on_host && !exact && values.size() < few_terms && is_tiny(values, out)) {
    if (fresh && !cleared) std::memset(bins.array.data, 0, out.size() * out.element_bytes());
    if (try_few_terms(indices, rows, bins)) return true;
  }
  const auto add = [&](const Exec& exec, const Options& options) {
    runtime::AnyOperands operands;
    operands.exec = exec;
    operands.values = rows;
    operands.out = bins;
    operands.indices = indices;
    if (fresh && !cleared) fill(exec, bins, 0);
    if (check) return scatter_checked(operands, fresh, exact, options);
    launch(Kind::scatter, exact, operands, options);
  };
  run_without_gil(values.device(), queue, add, is_tiny(values, out));
  return true;
} catch (const nb::builtin_exception&) {
  return false;
} catch (const std::invalid_argument&) {
  return false;
}

void gather_rows(nb::handle out_object, nb::handle values_object, nb::handle index_object, bool check,
                 nb::handle queue) {
  const Borrowed values(values_object, "values"), index(index_object, "index");
  const Borrowed out(out_object, "out", Borrowed::writes);
  index.require_device_of(values);
  run_without_gil(values.device(), queue, [&](const Exec& exec, const Options& options) {
    runtime::AnyOperands operands;
    operands.exec = exec;
    operands.values = values.rows();
    operands.out = out.rows();
    operands.indices = index.indices();
    if (check) require_in_range(exec, "index", operands.indices, values.extent(0));
    if (out.size() == 0) return;
    if (!check) clear_missed_rows(exec, operands.indices, values.extent(0), operands.out);
    if (values.size() > 0) launch(Kind::gather, false, operands, options);
  });
}

/// `values` has the grid's axes and no gaps, or one axis of any stride. Bit a of `keep` says that axis a is kept.
void reduce_axes(nb::handle out_object, nb::handle values_object, unsigned keep, const char* op_name, bool exact,
                 nb::handle queue) {
  const Borrowed values(values_object, "values"), out(out_object, "out", Borrowed::writes);
  constexpr int axes = runtime::GridPart::axes;
  if (values.rank() > axes) detail::fail("values has ", values.rank(), " axes; the most is ", axes);
  run_without_gil(values.device(), queue, [&](const Exec& exec, const Options& options) {
    runtime::AnyOperands operands;
    operands.exec = exec;
    operands.op = operation_named(op_name);
    operands.values = values.flat();
    operands.out = out.flat();
    if (keep != 0 && operands.values.array.row_stride != 1) values.needs_copy();
    const int unused = axes - values.rank();
    for (int axis = 0; axis < values.rank(); ++axis) operands.grid.extent[unused + axis] = values.extent(axis);
    operands.grid.keep = keep << unused;
    fill(exec, operands.out, identity_bits(operands.out.type, operands.op));
    if (values.size() > 0) launch(keep == 0 ? Kind::reduce : Kind::grid, exact, operands, options);
  });
}

/// One more than the largest index. With `check`, a negative one, or one that is not below `limit`, raises.
Size count_bins(nb::handle index_object, Size limit, bool check, nb::handle queue) {
  const Borrowed index(index_object, "index");
  const runtime::IndexArray indices = index.indices();
  Size bins = 0;
  run_without_gil(index.device(), queue, [&](const Exec& exec, const Options&) {
    bins = check ? check_indices(exec, "index", indices, limit < 0 ? std::nullopt : std::optional(limit))
                 : bins_reached(exec, indices);
  });
  return bins;
}

}  // namespace

void bind_sums(nb::module_& extension) {
  const auto optional = nb::arg().none();
  const nb::arg given;
  extension.def("scatter", combine<Kind::scatter>, given, given, given, optional, optional, optional, given, given,
                given, given, optional);
  extension.def("segment_reduce", combine<Kind::segment>, given, given, given, optional, optional, optional, given,
                given, given, given, optional);
  extension.def("try_scatter_add", try_scatter_add, given, given, given, given, given, given, given, optional);
  extension.def("gather", gather_rows, given, given, given, given, optional);
  extension.def("reduce", reduce_axes, given, given, given, given, given, optional);
  extension.def("count_bins", count_bins, given, given, given, optional);
}

}  // namespace tally::python
