// Instantiates each GPU kernel of the library once, for .ci/compile-for-gpus. It is never run.
#include "tally/backend/device.hpp"
#include "tally/compat/strategy.hpp"
#include "tally/distributed/exchange.hpp"
#include "tally/distributed/global_sort.hpp"
#include "tally/tally.hpp"

struct Term {
  KOKKOS_FUNCTION float operator()(int i, int j) const { return static_cast<float>(i + j); }
};

void every_kernel(const Kokkos::View<int*>& indices, const Kokkos::View<float*>& values,
                  const Kokkos::View<float*>& out) {
  using namespace tally;
  const Kokkos::DefaultExecutionSpace exec;
  const auto with_each = [](const auto& call, auto... strategies) { (call(strategies), ...); };
  float total = 0;
  with_each([&](auto tag) { reduce(exec, values, total, tag); }, Atomic{}, TeamAtomic{}, TeamTree{}, ParallelReduce{},
            Exact{}, Auto{});
  with_each([&](auto tag) { scatter_add(exec, indices, values, out, tag); }, ScatterView{}, TeamScratch{}, Racy{},
            Partition{}, Exact{}, Auto{});
  with_each([&](auto tag) { accumulate(exec, {2, 2}, keep<0>, Term{}, out, tag); }, TeamReduce{}, Exact{}, Auto{});
  with_each([&](auto tag) { ScatterPlan<float>(exec, indices, 2, tag).add(exec, values, out); }, Sorted{}, Exact{});
  const Kokkos::View<float**> rows;
  with_each([&](auto tag) { scatter_add(exec, indices, rows, rows, tag); }, Exact{}, Auto{});
  const Kokkos::View<bfloat16*> halves;
  scatter_arg<Max>(exec, indices, halves, halves, Kokkos::View<std::int64_t*>{}, SortGather{});
  reduce<Mean>(exec, halves, total);
  gather(exec, indices, rows, rows);
  scatter_add(exec, indices, values, out, Compat{});
  const auto exact = compat::create_scatter_view<compat::ScatterExactSum>(Kokkos::View<double*>());
  Kokkos::parallel_for(1, KOKKOS_LAMBDA(int i) { exact.access()(i) += i; });
  contribute(exact.subview(), exact);
  accumulate<Max>(exec, {2}, keep<0>, values, out);
  // Plans sort these keys too, so their kernels are compiled once.
  const Kokkos::View<std::uint64_t*> keys;
  with_each([&](auto tag) { tally::sort(exec, keys, tag); }, OddEven{}, Racy{});
  sort_segments(exec, indices, keys);
  const OneRank world;
  global_sort(exec, world, keys);
  Exchange plan(exec, world, indices, 2);
  with_each([&](auto tag) { plan.add(exec, values, out, tag); }, Exact{}, Auto{});
  plan.gather(exec, values, out);
  tally::sort(exec, keys, with(rows));
  group_by(exec, indices, 2, indices, indices);
}
