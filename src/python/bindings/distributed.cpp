// Exchanges, which Python holds as capsules, and the global sort.
#include <memory>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "python/bindings/arrays.hpp"
#include "python/bindings/families.hpp"
#include "python/bindings/network.hpp"
#include "runtime/exchanges.hpp"
#include "runtime/global_sorts.hpp"

namespace tally::python {
namespace {

struct HeldExchange {
  PythonNetwork network;
  std::optional<Exchange<Exec>> plan = {};
};

/// Guarded by the GIL, like the plans.
std::set<HeldExchange*>& live_exchanges() {
  static auto* const exchanges = new std::set<HeldExchange*>;
  return *exchanges;
}

HeldExchange& held(const nb::capsule& capsule) { return *static_cast<HeldExchange*>(capsule.data()); }

/// Whether the calls below take the array as it is. They cannot ask for a copy, since the other ranks would wait.
bool is_addressable(nb::handle object, bool as_rows) try {
  const Borrowed array(object, "an array");
  if (as_rows) static_cast<void>(array.rows());
  return array.rank() <= detail::Layout::max_rank || as_rows;
} catch (const nb::builtin_exception&) {
  return false;
}

nb::tuple new_exchange(nb::handle network, nb::handle index_object, Size my_bins, nb::handle queue) {
  auto* const exchange = *live_exchanges().insert(new HeldExchange{PythonNetwork(network)}).first;
  const nb::capsule capsule(exchange, [](void* dead) noexcept {
    live_exchanges().erase(static_cast<HeldExchange*>(dead));
    delete static_cast<HeldExchange*>(dead);
  });
  const Borrowed index(index_object, "index");
  run_without_gil(index.device(), queue, [&](const Exec& exec, const Options&) {
    const auto build = [&](const auto& list) {  // its memory outlives the call's workspace, so it comes from Kokkos
      exchange->plan.emplace(exec, exchange->network, runtime::column_view(list), my_bins);
    };
    std::visit(build, index.indices());
  });
  const Exchange<Exec>& plan = *exchange->plan;
  return nb::make_tuple(capsule, plan.first_bin(), plan.bins(), plan.ghost_bins().size());
}

nb::bytes ghost_bins(const nb::capsule& capsule) {
  const auto bins = held(capsule).plan->ghost_bins();
  std::vector<Size> copy(bins.size());
  detail::copy_to_host(Exec{}, copy.data(), bins.data(), std::ssize(copy));
  return nb::bytes(static_cast<const void*>(copy.data()), copy.size() * sizeof(Size));
}

void apply_exchange(const nb::capsule& capsule, nb::handle out_object, nb::handle values_object, const char* op_name,
                    bool exact, nb::handle queue) {
  using enum runtime::Operation;
  const std::string_view name = op_name;
  const runtime::Operation op = name == "sum" ? sum : name == "min" ? min : max;
  std::optional<Borrowed> values, out;
  detail::together(&held(capsule).network, 0, [&] {
    out.emplace(out_object, "out", Borrowed::writes).require_device_of(values.emplace(values_object, "values"));
  });
  run_without_gil(values->device(), queue, [&](const Exec& exec, const Options&) {
    runtime::with_summable(out->type(), [&]<class T>(T) {
      runtime::apply_exchange(*held(capsule).plan, exec, op, exact, values->rows().as<const T>(), out->rows().as<T>());
    });
  });
}

void reverse_exchange(const nb::capsule& capsule, nb::handle out_object, nb::handle rows_object, bool each_update,
                      nb::handle queue) {
  const Borrowed rows(rows_object, "my_rows"), out(out_object, "out", Borrowed::writes);
  run_without_gil(rows.device(), queue, [&](const Exec& exec, const Options&) {
    runtime::with_summable(out.type(), [&]<class T>(T) {
      runtime::reverse_exchange(*held(capsule).plan, exec, each_update, rows.rows().as<const T>(), out.rows().as<T>());
    });
  });
}

/// The keys come first.
void global_sort(nb::handle network_object, const nb::list& objects, bool stable, bool descending, nb::handle queue) {
  const PythonNetwork network(network_object);
  std::vector<Borrowed> arrays;
  std::vector<runtime::AnyRows> rows;
  Type type = {};
  detail::together(&network, 0, [&] {
    for (const nb::handle object : objects) {
      const Borrowed& array = arrays.emplace_back(object, "an array", Borrowed::writes);
      array.require_device_of(arrays[0]);
      rows.push_back({array.data(), array.element_bytes(), array.extent(0), array.stride(0), {}});
      for (int axis = 1; axis < array.rank(); ++axis) rows.back().row.append(array.extent(axis), array.stride(axis));
    }
    type = arrays[0].type();
  });
  run_without_gil(arrays[0].device(), queue, [&](const Exec& exec, Options options) {
    options.stable = stable;
    options.descending = descending;
    runtime::global_sort(exec, network, type, rows, options);
  });
}

}  // namespace

void release_exchanges() {
  for (HeldExchange* exchange : live_exchanges()) exchange->plan.reset();
}

void bind_distributed(nb::module_& extension) {
  const nb::arg given;
  extension.def("is_addressable", is_addressable);
  extension.def("new_exchange", new_exchange, given, given, given, nb::arg().none());
  extension.def("ghost_bins", ghost_bins);
  extension.def("apply_exchange", apply_exchange, given, given, given, given, given, nb::arg().none());
  extension.def("reverse_exchange", reverse_exchange, given, given, given, given, nb::arg().none());
  extension.def("global_sort", global_sort, given, given, given, given, nb::arg().none());
}

}  // namespace tally::python
