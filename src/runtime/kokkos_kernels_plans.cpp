// The plans that need Kokkos Kernels, for each value type in TALLY_EACH_TYPE.
#ifdef TALLY_HAVE_KOKKOS_KERNELS
#include "runtime/plans.hpp"
#include "tally/baselines/plan/colored.hpp"
#include "tally/baselines/plan/spmv.hpp"

namespace tally::runtime {

template <class T>
Call prepare_spmv(const Operands<T>& operands, const Options& options) {
  return prepare_plan<Spmv>(operands, options);
}

template <class T>
Call prepare_colored(const Operands<T>& operands, const Options& options) {
  return prepare_plan<Colored>(operands, options);
}

#define TALLY_INSTANTIATE_KERNELS_PLANS(T)                        \
  template Call prepare_spmv(const Operands<T>&, const Options&); \
  template Call prepare_colored(const Operands<T>&, const Options&);
TALLY_EACH_TYPE(TALLY_INSTANTIATE_KERNELS_PLANS)

}  // namespace tally::runtime
#endif
