// Where the updates of a scatter come from: two arrays, or a functor.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <concepts>

#include "tally/core/array.hpp"
#include "tally/core/host.hpp"
#include "tally/core/values.hpp"

namespace tally::detail {

/// A source has size() items. visit(item, sink) calls sink(bin, component, value) for each update of an item, or of
/// an Interval of items. The bins are not yet checked.
template <class Source>
concept UpdateSource = requires(const Source& source, void (&sink)(Size, int, typename Source::Value)) {
  { source.size() } -> std::same_as<Size>;
  source.visit(Size{}, sink);
  source.visit(Interval{}, sink);
};

/// An index array and a value array.
template <class Index, class T>
struct ArraySource {
  using Value = T;
  Array<const Index> indices;
  Array<const T> values;

  [[nodiscard]] KOKKOS_FUNCTION Size size() const { return indices.rows; }
  [[nodiscard]] ArraySource part(Interval items) const { return {rows_of(indices, items), rows_of(values, items)}; }
  /// Calls body(part) for each batch of up to `most` items.
  template <class Body>
  void for_batches(Size most, const Body& body) const {
    for (Size first = 0; first < size(); first += most) body(part({first, std::min(first + most, size())}));
  }
  [[nodiscard]] KOKKOS_FUNCTION bool is_flat() const {
    return indices.row_stride == 1 && values.row_stride == 1 && values.columns == 1;
  }

  template <class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void visit(Size i, Sink& sink) const {
    const auto bin = static_cast<Size>(indices(i));
    for (int c = 0; c < values.columns; ++c) sink(bin, c, values(i, c));
  }

  template <class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void visit(Interval items, Sink& sink) const {
    if (is_flat()) {
      const Index* bin = indices.data;
      const T* value = values.data;
      for (Size i = items.begin; i < items.end; ++i) sink(static_cast<Size>(bin[i]), 0, value[i]);
    } else {
      for (Size i = items.begin; i < items.end; ++i) visit(i, sink);
    }
  }
};

template <class Source>
inline constexpr bool is_array_source = false;
template <class Index, class T>
inline constexpr bool is_array_source<ArraySource<Index, T>> = true;

/// Such a source also has visit_batch<N>(items, stride, sink). That takes N items, `stride` apart from the first on,
/// and calls sink(Size (&bins)[N], Value (&)[N]) for each of their updates. Past the end, it adds 0 to bin -1.
template <class Source>
concept BatchedSource = UpdateSource<Source> && Source::in_batches;

/// A user's functor: emit(i, sink) calls sink(bin, value), with one value for each component.
template <class Emit, class T>
struct EmitSource {
  using Value = T;
  Emit emit;
  Size items;
  int components;

  [[nodiscard]] KOKKOS_FUNCTION Size size() const { return items; }

  template <class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void visit(Size i, Sink& sink) const {
    auto user_sink = [&](auto bin, auto... value) {
      static_assert(std::is_integral_v<decltype(bin)> && sizeof...(value) > 0, "tally: call sink(bin, value...)");
      (require_no_truncation<typename Parts<decltype(value)>::Part, T>(), ...);
      if ((parts_of<decltype(value)> + ...) != components) {
        Kokkos::abort("tally: sink must be given one value for each component of the output");
      }
      int c = 0;
      (put(sink, static_cast<Size>(bin), c, value), ...);
    };
    emit(i, user_sink);
  }

  template <class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void visit(Interval range, Sink& sink) const {
    for (Size i = range.begin; i < range.end; ++i) visit(i, sink);
  }

 private:
  template <class Sink, class V>
  KOKKOS_FORCEINLINE_FUNCTION static void put(Sink& sink, Size bin, int& c, const V& value) {
    if constexpr (parts_of<V> == 2) {
      sink(bin, c++, static_cast<T>(value.real()));
      sink(bin, c++, static_cast<T>(value.imag()));
    } else {
      sink(bin, c++, static_cast<T>(value));
    }
  }
};

/// Whether no output takes more terms than the source has items.
template <class Source>
inline constexpr bool bounds_terms = true;
template <class Emit, class T>
inline constexpr bool bounds_terms<EmitSource<Emit, T>> = false;

template <UpdateSource Source, class Kernel>
struct ForItem {
  Source source;
  Kernel kernel;

  KOKKOS_FUNCTION void operator()(Size item) const {
    kernel([&](auto& sink) { source.visit(item, sink); });
  }
};

/// Runs kernel(visit) in parallel, where visit(sink) feeds the sink some items: one on a GPU, and a
/// thread's whole share on a host.
template <class Exec, UpdateSource Source, class Kernel>
void for_updates(const char* label, const Context<Exec>& context, const Source& source, const Kernel& kernel) {
  if (context.measuring()) return;
  const Exec& exec = context.exec;
  if constexpr (on_host<Exec>) {
    const int threads = exec.concurrency();
    run_tasks(label, exec, threads, [&](int thread) {
      const Source local = source;  // stores through the sink cannot alias a local copy
      Kernel{kernel}([&](auto& sink) { local.visit(share(local.size(), thread, threads), sink); });
    });
  } else {
    Kokkos::parallel_for(label, Range<Exec>(exec, 0, source.size()), ForItem<Source, Kernel>{source, kernel});
  }
}

}  // namespace tally::detail
