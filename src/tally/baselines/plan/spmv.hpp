// spmv: a scatter is the product of a sparse matrix of ones, with a row for each bin, and the values. The plan
// builds that matrix, and Kokkos Kernels multiplies. A baseline; sums only. Extra memory: an index and a value
// for each update, and 4 bytes for each bin. Needs Kokkos Kernels, so plan.hpp leaves it out.
#pragma once

#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>
#include <memory>

#include "tally/backend/config.hpp"
#include "tally/core/copy.hpp"
#include "tally/core/fill.hpp"
#include "tally/core/for_each.hpp"
#include "tally/plan/binning.hpp"

namespace tally {

struct Spmv {
  static constexpr std::string_view name = "spmv";
};

namespace detail {

/// Where each bin's updates start in Binning::order, for bins 0 to `bins`.
template <class Exec>
void expand_starts(const Exec& exec, const Binning& runs, Size bins, int* starts) {
  const Size count = runs.count;
  const Position *run_bins = runs.bins, *run_starts = runs.starts;
  for_each_index(
      "tally::plan::spmv::rows", exec, bins + 1, KOKKOS_LAMBDA(Size bin) {
        Size low = 0;
        for (Size high = count; low < high;) {
          const Size middle = (low + high) / 2;
          if (run_bins[middle] < bin) {
            low = middle + 1;
          } else {
            high = middle;
          }
        }
        starts[bin] = static_cast<int>(run_starts[low]);
      });
}

template <class T, class Exec>
class SpmvPlan final : public PlanBase<T, Exec> {
  using Word = Wrapping<T>;
  using Device = typename Exec::device_type;
  using Matrix = KokkosSparse::CrsMatrix<Word, int, Device, Kokkos::MemoryUnmanaged, int>;
  template <class U>
  using Column = Kokkos::View<U*, Kokkos::LayoutStride, Device, Kokkos::MemoryUnmanaged>;

 public:
  SpmvPlan(Context<Exec> context, const AnyIndices& indices) {
    require_countable<int>(Spmv::name, indices.count, indices.bins);
    const Binning runs = bin_updates(context, indices);
    order_ = runs.order_memory;
    starts_ = context.allocate((indices.bins + 1) * sizeof(int));
    ones_ = context.allocate(indices.count * sizeof(Word));
    if (context.measuring()) return;
    int* starts = starts_.as<int>();
    expand_starts(context.exec, runs, indices.bins, starts);
    int entries = 0;
    copy_to_host(context.exec, &entries, starts + indices.bins, 1);
    Word* ones = ones_.as<Word>();
    fill("tally::plan::spmv::ones", context.exec, ones, entries, Word{1});
    matrix_ =
        Matrix("tally::plan::spmv", static_cast<int>(indices.bins), static_cast<int>(indices.count), entries,
               typename Matrix::values_type(ones, entries), typename Matrix::row_map_type(starts, indices.bins + 1),
               typename Matrix::index_type(reinterpret_cast<int*>(runs.order), entries));
  }

  void apply(Context<Exec> context, const Rows<T>& rows, const AnyArray<T>& any_out) const override {
    const Exec& exec = context.exec;
    const Array<const T> values = widened(context, rows.values);
    const Array<T> out = any_out.plain();
    if (values.rows == 0 || context.measuring()) return;
    for (int c = 0; c < out.columns; ++c) {
      const Column<const Word> x(reinterpret_cast<const Word*>(&values(0, c)),
                                 Kokkos::LayoutStride(values.rows, values.row_stride));
      const Column<Word> y(reinterpret_cast<Word*>(&out(0, c)), Kokkos::LayoutStride(out.rows, out.row_stride));
      if (backend::is_serial<Exec> && (values.row_stride != 1 || out.row_stride != 1)) {
        // Kokkos Kernels' usual kernel for Serial ignores strides.
        KokkosSparse::SPMVHandle<Exec, Matrix, Column<const Word>, Column<Word>> merging(
            KokkosSparse::SPMV_NATIVE_MERGE_PATH);
        KokkosSparse::spmv(exec, &merging, "N", Word{1}, matrix_, x, Word{1}, y);
      } else {
        KokkosSparse::spmv(exec, "N", Word{1}, matrix_, x, Word{1}, y);
      }
    }
  }

  [[nodiscard]] std::size_t bytes() const override { return order_.bytes + starts_.bytes + ones_.bytes; }

 private:
  Allocation order_, starts_, ones_;
  Matrix matrix_;
};

template <class Op, class T, class Exec>
std::unique_ptr<PlanBase<T, Exec>> make_plan(Spmv, const Context<Exec>& context, const AnyIndices& indices) {
  if constexpr (is_sum<Op>) {
    return std::make_unique<SpmvPlan<T, Exec>>(context, indices);
  } else {
    fail<Unsupported>("spmv only sums");
  }
}

}  // namespace detail
}  // namespace tally
