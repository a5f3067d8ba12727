// The set-up of plans, which is slow to compile and so is compiled once, apart from the tables.
#pragma once

#include <memory>

#include "runtime/space.hpp"
#include "tally/plan/binning.hpp"

/// It shares its kernels with the sorts of std::uint64_t.
extern template tally::detail::Binning tally::detail::bin_updates(Context<runtime::Exec>&, AnyIndices);

namespace tally::runtime {

/// These stand for Spmv and Colored where Kokkos Kernels' headers are not included.
struct SpmvTag {
  static constexpr std::string_view name = "spmv";
};
struct ColoredTag {
  static constexpr std::string_view name = "colored";
  int updates_per_element = 1;
};

template <class T>
using Plan = std::unique_ptr<detail::PlanBase<T, Exec>>;

template <class Op, class T>
Plan<T> make_plan(SpmvTag, detail::Context<Exec>& context, const detail::AnyIndices& indices);
template <class Op, class T>
Plan<T> make_plan(ColoredTag tag, detail::Context<Exec>& context, const detail::AnyIndices& indices);

}  // namespace tally::runtime
