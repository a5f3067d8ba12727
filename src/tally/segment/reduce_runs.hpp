// The segmented reduction on any backend, with the memory that it needs.
#pragma once

#include <algorithm>
#include <span>

#include "tally/core/fill.hpp"
#include "tally/core/teams.hpp"
#include "tally/exact/settle.hpp"
#include "tally/segment/gpu/fused_totals.hpp"
#include "tally/segment/gpu/reduce.hpp"
#include "tally/segment/host/reduce.hpp"
#include "tally/segment/row_major.hpp"

namespace tally::detail {

/// The order in which a run's rows are added. It matters only to floating-point numbers.
enum class Summing {
  any_order,   ///< may change from call to call
  fixed_order  ///< the same in every call on one backend, with any number of host threads; it uses no 16-bit atomics
};

/// Sized once, by the shape alone, and then run on any data.
template <class Totals, class Exec>
class RunReduction {
  using T = typename Totals::Value;

 public:
  /// It is fastest for rows of up to `width` columns, and takes any. With little memory available it runs on fewer
  /// threads, down to one stretch that needs none.
  RunReduction(const Context<Exec>& context, Size positions, int width, Summing summing = Summing::any_order) {
    const bool fixed = std::is_floating_point_v<T> && summing == Summing::fixed_order;
    if constexpr (on_host<Exec>) {
      constexpr Size most_fixed_stretches = 128, least_fixed_stretch = 256;  // a join costs as much as a few rows
      const int threads = threads_for(context.exec, positions * width);
      const int slabs = threads_across(threads, divide_up(width, host_slab_columns));  // which need no join
      stretches_ =
          static_cast<int>(fixed && !Totals::exact ? std::bit_floor<std::uint64_t>(std::clamp<Size>(
                                                         positions / least_fixed_stretch, 1, most_fixed_stretches))
                                                   : std::clamp<Size>(positions, 1, threads / slabs));
      while (host_carry_bytes<Totals>(stretches_, 1) > context.available()) stretches_ /= 2;
      bytes_ = host_carry_bytes<Totals>(stretches_, std::min(width, slabs * host_slab_columns));
    } else {
      const backend::Limits limits = backend::limits(context.exec);
      team_size_ = team_size_for(context, limits, row_threads, row_threads);
      joins_ = fixed || !Totals::atomic;
      bytes_ = joins_ ? gpu_carry_bytes<Totals>(limits, positions, width) : 0;
    }
    bytes_ = std::min(bytes_, context.available());
  }

  /// For these arrays alone. Where the values are column-major, it takes memory to copy them to rows.
  RunReduction(const Context<Exec>& context, Size positions, const AnyArray<const T>& values, const AnyArray<T>& out)
      : RunReduction(context, positions, values.columns,
                     out.converts() && !on_host<Exec> ? Summing::fixed_order : Summing::any_order) {
    slabs_ = RowMajorSlabs<T>(values, context.available() - bytes_);
  }

  [[nodiscard]] std::size_t bytes() const { return slabs_.bytes() + bytes_; }

  /// Whether the runs must be disjoint.
  [[nodiscard]] bool joins() const { return on_host<Exec> || joins_; }

  void operator()(const Exec& exec, const Runs& runs, const Rows<T>& rows, const AnyArray<T>& out, std::byte* memory,
                  [[maybe_unused]] const Array<std::int64_t>& where = {}) const {
    if constexpr (Totals::exact) settle_zeros(exec, out);
    if constexpr (Totals::overwrites) {
      const char* label = "tally::segment::clear";
      out.converts() ? fill(label, exec, out.template as<std::uint16_t>(), std::uint16_t{0})
                     : fill(label, exec, out.plain(), T{0});
    }
    if (runs.positions == 0) return;
    const std::span<std::byte> carries(memory + slabs_.bytes(), bytes_);
    slabs_.for_each(exec, rows.values, memory, [&](const AnyArray<const T>& values, Interval columns) {
      Rows<T> slab = rows;
      slab.values = values;
      if constexpr (on_host<Exec>) {
        reduce_runs_on_host<Totals>(exec, stretches_, runs, slab, slab_of(out, columns), carries);
      } else {
        reduce_runs_on_gpu<Totals>(exec, team_size_, runs, slab, slab_of(out, columns),
                                   Totals::finds_holders ? slab_of(where, columns) : where, joins_, carries);
      }
    });
  }

  /// Large outputs of rows are spared, so that the time follows the rows touched.
  static void settle_zeros(const Exec& exec, AnyArray<T> out) {
    if (out.columns > 1 && out.bytes() > largest_settled_bytes) return;
    if (out.plain().is_contiguous()) out = {packed(out.data, out.size()), out.storage};
    const char* label = "tally::segment::settle";
    if constexpr (on_host<Exec>) {
      const int threads = threads_for(exec, out.size());
      run_tasks(label, exec, threads, [&](int thread) {
        const Interval own = share(out.rows, thread, threads);
        if (out.columns > 1 || out.row_stride != 1 || out.converts()) {
          for (Size row = own.begin; row < own.end; ++row) Settle{out}(row);
          return;
        }
        settle_rows(out.plain(), own);
      });
    } else {
      Kokkos::parallel_for(label, Range<Exec>(exec, 0, out.rows), Settle{out});
    }
  }

  struct Settle {
    AnyArray<T> out;
    KOKKOS_FUNCTION void operator()(Size row) const {
      for (int c = 0; c < out.columns; ++c) {
        const T held = out(row, c), settled = CertifiedTotal<T, 1>::canonical(held);
        if (to_bits(settled) != to_bits(held) || is_nan(held)) out.store(row, c, settled);
      }
    }
  };

 private:
  int team_size_ = 0, stretches_ = 1;
  bool joins_ = false;
  std::size_t bytes_ = 0;
  RowMajorSlabs<T> slabs_;
};

}  // namespace tally::detail
