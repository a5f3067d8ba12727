// Sorted scatter plans, which Python holds as capsules.
#include <memory>
#include <mutex>
#include <set>

#include "python/bindings/arrays.hpp"
#include "python/bindings/families.hpp"
#include "python/bindings/fill.hpp"

namespace tally::python {
namespace {

/// It is built by its first call, and serves the types and the strategy of that call.
struct Plan {
  struct Built {
    runtime::AnyOperands operands;
    runtime::Call call;
  };
  std::mutex one_call;
  std::unique_ptr<Built> built;
};

/// Guarded by the GIL. Python does not promise to destroy every object before it exits.
std::set<Plan*>& live_plans() {
  static auto* const plans = new std::set<Plan*>;
  return *plans;
}

nb::capsule new_plan() {
  auto* plan = new Plan;
  live_plans().insert(plan);
  return {plan, [](void* dead) noexcept {
            live_plans().erase(static_cast<Plan*>(dead));
            delete static_cast<Plan*>(dead);
          }};
}

void apply_plan(const nb::capsule& capsule, nb::handle out_object, nb::handle values_object, nb::handle index_object,
                bool fresh, bool exact, nb::handle queue) {
  Plan& plan = *static_cast<Plan*>(capsule.data());
  const Borrowed values(values_object, "values"), index(index_object, "index");
  const Borrowed out(out_object, "out", Borrowed::writes);
  out.require_device_of(values);
  index.require_device_of(values);
  run_without_gil(values.device(), queue, [&](const Exec& exec, const Options& options) {
    const std::lock_guard lock(plan.one_call);
    if (!plan.built) plan.built = std::make_unique<Plan::Built>();
    runtime::AnyOperands& operands = plan.built->operands;
    operands.exec = exec;
    operands.values = values.rows();
    operands.out = out.rows();
    operands.indices = index.indices();
    if (fresh) fill(exec, operands.out, 0);
    if (values.size() == 0 || out.size() == 0) return;
    if (!plan.built->call) {  // the plan's memory outlives the call's workspace, so it comes from Kokkos
      plan.built->call = prepare_call(runtime::Kind::scatter, exact ? "sorted_exact" : "sorted", operands, {});
    }
    plan.built->call(options);
  });
}

}  // namespace

void release_plans() {
  for (Plan* plan : live_plans()) plan->built.reset();
}

void bind_plans(nb::module_& extension) {
  const nb::arg given;
  extension.def("new_plan", new_plan);
  extension.def("apply_plan", apply_plan, given, given, given, given, given, given, nb::arg().none());
}

}  // namespace tally::python
