// The storage of a ScatterView that keeps its updates apart until contribute(): private copies on a host, and exact
// sums anywhere. Its value is those updates combined with a View of its own, which exists only once it is asked for.
#pragma once

#include <Kokkos_Core.hpp>
#include <atomic>
#include <string>
#include <utility>

#include "tally/compat/gpu/exact_sums.hpp"
#include "tally/compat/host/exact_sums.hpp"
#include "tally/compat/host/private_copies.hpp"
#include "tally/compat/shared.hpp"

namespace tally::compat::detail {

template <class Device, class Op, class T, class Exec = typename Device::execution_space>
using UpdateStore =
    std::conditional_t<!needs_exact_sum<Op, T>, PrivateCopies<Exec, std::conditional_t<adds<Op>, ScatterSum, Op>, T>,
                       std::conditional_t<on_host<Exec>, HostExactSums<Exec, T>, GpuExactSums<Device, T>>>;

/// T with `Rank` extents that are not fixed.
template <class T, int Rank>
struct Dynamic : Dynamic<T*, Rank - 1> {};
template <class T>
struct Dynamic<T, 0> : std::type_identity<T> {};

/// What the copies of a handle share, whichever extents their types fix.
template <class Store, class View>
struct DeferredState {
  Store store;
  std::string label;
  View view;
  bool shown = false;  ///< until the user has had the View, it holds the identity and can be skipped

  DeferredState(const typename View::execution_space& exec, std::string name, Size elements)
      : store(exec, elements), label(std::move(name)) {}
};

template <class View, class Op>
class Deferred {
  using Exec = typename View::execution_space;
  using T = typename View::value_type;
  using Math = Arithmetic<Op, T>;
  using Store = UpdateStore<typename View::device_type, Op, T>;
  using OwnView =
      Kokkos::View<typename Dynamic<T, View::rank()>::type, typename View::array_layout, typename View::device_type>;
  using State = DeferredState<Store, OwnView>;

 public:
  template <class Contribution>
  struct Sink : Store::Sink {
    Shape<View> shape;

    template <class... Index>
    [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Place locate(Index... index) const {
      // No other thread shares a host's copy, so an atomic update only has to stay out of the compiler's SIMD loops.
      if constexpr (on_host<Exec> && std::is_same_v<Contribution, ScatterAtomic>) {
        KOKKOS_IF_ON_HOST((std::atomic_signal_fence(std::memory_order_seq_cst);))
      }
      return shape.locate(index...);
    }
  };

  Deferred() = default;

  Deferred(const Exec& exec, const std::string& label, const Shape<View>& shape) {
    start(exec, label, shape);
    make_view(exec);
  }

  template <class Target>
  static Deferred around(const Exec& exec, const Target& target) {
    Deferred storage;
    storage.start(exec, target.label(), Shape<View>::of(target));
    return storage;
  }

  template <class OtherView>
    requires(std::is_constructible_v<View, OtherView> &&
             std::is_same_v<State, typename Deferred<OtherView, Op>::SharedState>)
  KOKKOS_FUNCTION explicit Deferred(const Deferred<OtherView, Op>& other)
      : sink_(other.sink_), shape_{other.shape_.extents}, state_(other.state_) {
    for (int axis = View::rank_dynamic(); axis < static_cast<int>(View::rank()) && is_allocated(); ++axis) {
      if (shape_.extents[axis] != static_cast<Size>(View::static_extent(axis))) {
        Kokkos::abort("tally::compat::ScatterView: an extent differs from the one that the new type fixes");
      }
    }
  }
  using SharedState = State;

  template <class Contribution>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Sink<Contribution> sink() const {
    return {sink_.for_this_thread(), shape_};
  }

  [[nodiscard]] KOKKOS_FUNCTION bool is_allocated() const { return !state_.empty(); }
  [[nodiscard]] Shape<View> shape() const { return shape_; }
  [[nodiscard]] std::string label() const { return is_allocated() ? state().label : ""; }
  [[nodiscard]] std::size_t extra_bytes() const {
    return is_allocated() ? state().store.bytes() + state().view.span() * sizeof(T) : 0;
  }

  static std::size_t most_bytes(Size elements, Size /*span*/) { return Store::most_bytes(elements); }

  [[nodiscard]] View view(const Exec& exec) const {
    if (!is_allocated()) return {};
    make_view(exec);
    state().shown = true;
    return state().view;
  }

  /// For a caller who may use it on any instance.
  [[nodiscard]] View view() const {
    const Exec exec;
    if (is_allocated() && make_view(exec)) exec.fence("tally::compat::subview");
    return view(exec);
  }

  void contribute(const Exec& exec, const Elements<T>& out) const {
    if (!is_allocated()) return;
    const T* own = state().shown ? state().view.data() : nullptr;
    state().store.fold(exec, out, own == out.data ? nullptr : own);
    if (own == out.data) state().store.clear(exec);
  }

  void reset(const Exec& exec, const void* kept) const {
    if (!is_allocated()) return;
    state().store.clear(exec);
    if (state().shown && kept != state().view.data()) reset_all<Math>(exec, Elements<T>{state().view.data(), size()});
  }

 private:
  template <class, class>
  friend class Deferred;

  typename Store::Sink sink_;
  Shape<View> shape_;
  Shared state_;

  [[nodiscard]] State& state() const { return state_.as<State>(); }
  [[nodiscard]] Size size() const { return shape_.size(); }

  void start(const Exec& exec, const std::string& label, const Shape<View>& shape) {
    shape_ = shape;
    sink_ = state_.emplace<State>(exec, label, size()).store.sink();
  }

  /// Returns whether there was none.
  bool make_view(const Exec& exec) const {
    if (state().view.use_count() > 0) return false;
    state().view = shape_.template allocate<OwnView>(exec, state().label);
    reset_all<Math>(exec, Elements<T>{state().view.data(), size()});
    return true;
  }
};

}  // namespace tally::compat::detail
