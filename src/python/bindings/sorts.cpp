// Sort and argsort.
#include "runtime/sorts.hpp"

#include <limits>
#include <vector>

#include "python/bindings/arrays.hpp"
#include "python/bindings/families.hpp"

namespace tally::python {
namespace {

runtime::SortKeys sort_keys(const Exec& exec, const Borrowed& keys) {
  const AnyArray list = keys.column();
  return {list.type, list.array.data, list.array.rows, list.array.row_stride, exec};
}

runtime::AnyRows payload_rows(const Borrowed& array) {
  runtime::AnyRows rows{array.data(), array.element_bytes(), array.extent(0), array.stride(0), {}};
  for (int axis = 1; axis < array.rank(); ++axis) rows.row.append(array.extent(axis), array.stride(axis));
  return rows;
}

void sort_in_place(nb::handle keys_object, const nb::list& payload_objects, bool stable, bool descending,
                   nb::handle queue) {
  const Borrowed keys(keys_object, "keys", Borrowed::writes);
  std::vector<Borrowed> payloads;
  std::vector<runtime::AnyRows> rows;
  for (const nb::handle object : payload_objects) {
    const Borrowed& array = payloads.emplace_back(object, "an array", Borrowed::writes);
    array.require_device_of(keys);
    if (array.rank() == 0 || array.rank() > detail::Layout::max_rank) array.needs_copy();
    if (array.size() > 0) rows.push_back(payload_rows(array));
  }
  const bool on_stream = !queue.is_none();
  run_without_gil(keys.device(), queue, [&](const Exec& exec, Options options) {
    options.stable = stable;
    options.descending = descending;
    // With memory for a second copy, a GPU's sort never waits for the host.
    if (on_stream) options.max_bytes = std::numeric_limits<std::size_t>::max() / 2;
    runtime::sort(sort_keys(exec, keys), rows, options);
  });
}

void find_order(nb::handle order_object, nb::handle keys_object, bool descending, nb::handle queue) {
  const Borrowed keys(keys_object, "keys"), order(order_object, "order", Borrowed::writes);
  if (order.type() != Type::i64) throw nb::type_error("this array library has no 64-bit integers for the order");
  run_without_gil(keys.device(), queue, [&](const Exec& exec, Options options) {
    options.descending = descending;
    runtime::argsort(sort_keys(exec, keys), order.column().as<std::int64_t>().data, options);
  });
}

}  // namespace

void bind_sorts(nb::module_& extension) {
  const nb::arg given;
  extension.def("sort", sort_in_place, given, given, given, given, nb::arg().none());
  extension.def("argsort", find_order, given, given, given, nb::arg().none());
}

}  // namespace tally::python
