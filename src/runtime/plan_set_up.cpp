// What runtime/plans.hpp declares.
#include "runtime/plans.hpp"

template tally::detail::Binning tally::detail::bin_updates(Context<runtime::Exec>&, AnyIndices);

#ifdef TALLY_HAVE_KOKKOS_KERNELS
#include "tally/baselines/plan/colored.hpp"
#include "tally/baselines/plan/spmv.hpp"

namespace tally::runtime {

template <class Op, class T>
Plan<T> make_plan(SpmvTag, detail::Context<Exec>& context, const detail::AnyIndices& indices) {
  return detail::make_plan<Op, T>(Spmv{}, context, indices);
}

template <class Op, class T>
Plan<T> make_plan(ColoredTag tag, detail::Context<Exec>& context, const detail::AnyIndices& indices) {
  return detail::make_plan<Op, T>(Colored{tag.updates_per_element}, context, indices);
}

#define TALLY_INSTANTIATE_PLAN_OF(Op, T)                                                         \
  template Plan<T> make_plan<Op, T>(SpmvTag, detail::Context<Exec>&, const detail::AnyIndices&); \
  template Plan<T> make_plan<Op, T>(ColoredTag, detail::Context<Exec>&, const detail::AnyIndices&);
#define TALLY_INSTANTIATE_PLANS(T) \
  TALLY_INSTANTIATE_PLAN_OF(Sum, T) TALLY_INSTANTIATE_PLAN_OF(Min, T) TALLY_INSTANTIATE_PLAN_OF(Max, T)
TALLY_INSTANTIATE_PLANS(float)
#ifndef __clang_analyzer__
TALLY_INSTANTIATE_PLANS(double)
TALLY_INSTANTIATE_PLANS(std::int32_t)
TALLY_INSTANTIATE_PLANS(std::int64_t)
#endif

}  // namespace tally::runtime
#endif
