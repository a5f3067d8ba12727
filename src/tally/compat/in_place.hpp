// The storage of a ScatterView that updates a View directly: the target itself, or one of its own.
#pragma once

#include <Kokkos_Core.hpp>
#include <string>

#include "tally/compat/gpu/aggregate.hpp"
#include "tally/compat/gpu/held.hpp"
#include "tally/compat/gpu/replicas.hpp"
#include "tally/compat/shape.hpp"

namespace tally::compat::detail {

template <class View, class Op, class Duplication>
class InPlace {
  using Exec = typename View::execution_space;
  using T = typename View::value_type;
  using Math = Arithmetic<Op, T>;
  using Copies = Replicas<typename View::device_type, Op, T>;
  static constexpr bool replicates = Copies::possible && !std::is_same_v<Duplication, ScatterNonDuplicated>;

 public:
  template <class Contribution>
  struct Sink {
    using Lanes = backend::ActiveLanes<Exec>;
    static constexpr bool atomic = std::is_same_v<Contribution, ScatterAtomic>;
    static constexpr bool holds_updates = atomic && replicates && adds<Op> && backend::GlobalAddend<T>;
    using Held = History<T>;

    const InPlace& storage;

    template <class... Index>
    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION T* locate(Index... index) const {
      T* place = &storage.view_(index...);
      if constexpr (replicates) place = storage.replicas_.redirect(storage.view_.data(), place);
      return place;
    }

    KOKKOS_FORCEINLINE_FUNCTION static void update(T* place, const T& value) {
      if constexpr (atomic) {
        Aggregated<T> mine{value, true};
        if constexpr (Lanes::cooperative && std::is_trivially_copyable_v<T>) {
          if (lanes_meet(Lanes(), place)) mine = aggregate_out_of_line<Lanes>(place, value, Math{});
        }
        if (mine.leads) Math::update_atomically(place, mine.value);
      } else {
        Math::update(*place, value);
      }
    }

    KOKKOS_FORCEINLINE_FUNCTION static void update(T* place, const T& value, Held& history) {
      if (Lanes::size() == 1) return update(place, value);  // a host may contribute while its access lives
      history = hold_or_apply<Lanes, Math>(history, {place, value});
    }
    KOKKOS_FORCEINLINE_FUNCTION static void release(const Held& history) { apply(history.held); }

    KOKKOS_FORCEINLINE_FUNCTION static void divide(T* place, const T& value) {
      if constexpr (atomic) {
        Kokkos::atomic_div(place, value);
      } else {
        *place /= value;
      }
    }
  };

  InPlace() = default;

  InPlace(const Exec& exec, const std::string& label, const Shape<View>& shape)
      : view_(shape.allocate(exec, label)), replicas_(replicate(exec, view_)) {
    reset_all<Math>(exec, shape.in(view_));
  }

  template <class Target>
  static InPlace around(const Exec& exec, const Target& target) {
    if constexpr (std::is_same_v<Duplication, ScatterDuplicated>) {
      return {exec, target.label(), Shape<View>::of(target)};
    } else {
      InPlace storage;
      storage.view_ = target;
      storage.replicas_ = replicate(exec, storage.view_);
      return storage;
    }
  }

  template <class OtherView, class OtherDuplication>
    requires(std::is_constructible_v<View, OtherView> &&
             std::is_same_v<typename View::device_type, typename OtherView::device_type>)
  KOKKOS_FUNCTION explicit InPlace(const InPlace<OtherView, Op, OtherDuplication>& other)
      : view_(other.view_), replicas_(other.replicas_) {}

  template <class Contribution>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Sink<Contribution> sink() const {
    return {*this};
  }

  [[nodiscard]] KOKKOS_FUNCTION bool is_allocated() const { return view_.is_allocated(); }
  [[nodiscard]] Shape<View> shape() const { return Shape<View>::of(view_); }
  [[nodiscard]] std::string label() const { return view_.label(); }
  [[nodiscard]] View view() const { return view_; }
  [[nodiscard]] View view(const Exec&) const { return view_; }
  [[nodiscard]] std::size_t extra_bytes() const {
    return replicas_.bytes() + (std::is_same_v<Duplication, ScatterDuplicated> ? view_.span() * sizeof(T) : 0);
  }

  static std::size_t most_bytes(Size /*elements*/, Size span) { return replicates ? Copies::most_bytes(span) : 0; }

  void contribute(const Exec& exec, const Elements<T>& out) const {
    replicas_.flush(exec, view_.data());
    if (out.data != view_.data()) update_all<Math>(exec, out, shape().in(view_));
  }

  /// Updates that wait in replicas count as part of the View, so they are kept with it.
  void reset(const Exec& exec, const void* kept) const {
    if (kept == view_.data()) return;
    replicas_.clear(exec);
    reset_all<Math>(exec, shape().in(view_));
  }

 private:
  template <class, class, class>
  friend class InPlace;

  View view_;
  Copies replicas_;

  static Copies replicate(const Exec& exec, const View& view) {
    return replicates ? Copies(exec, static_cast<Size>(view.span())) : Copies();
  }
};

}  // namespace tally::compat::detail
