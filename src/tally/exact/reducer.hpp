// The exact sum as a Kokkos reducer.
#pragma once

#include <Kokkos_Core.hpp>

#include "tally/exact/accumulator.hpp"

namespace tally {

/// Pass `tally::ExactSum(result)` to Kokkos::parallel_reduce in place of `result`; the functor adds to a
/// tally::Accumulator<T>&. The rounded sum is stored when the reducer is destroyed, so write it in the
/// call and do not give it a name.
template <class T>
class ExactSum {
 public:
  using reducer = ExactSum;
  using value_type = Accumulator<T>;
  using result_view_type = Kokkos::View<value_type, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

  explicit ExactSum(T& result) : total_(new value_type), result_(&result) {}
  KOKKOS_FUNCTION ExactSum(const ExactSum& other) : total_(other.total_) {}
  ExactSum& operator=(const ExactSum&) = delete;
  KOKKOS_FUNCTION ~ExactSum() {
    KOKKOS_IF_ON_HOST((if (result_ != nullptr) {
      *result_ = total_->value();
      delete total_;
    }))
  }

  KOKKOS_FUNCTION void init(value_type& sum) const { sum = {}; }
  KOKKOS_FUNCTION void join(value_type& sum, const value_type& other) const { sum += other; }
  KOKKOS_FUNCTION value_type& reference() const { return *total_; }
  KOKKOS_FUNCTION result_view_type view() const { return result_view_type(total_); }
  KOKKOS_FUNCTION bool references_scalar() const { return true; }

 private:
  value_type* total_;
  T* result_ = nullptr;  // null in the copies that Kokkos makes
};

}  // namespace tally
