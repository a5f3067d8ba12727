// Scatter from inside your own kernel, which runs exactly once: the interface of Kokkos::Experimental::ScatterView.
//
//     auto scatter = tally::compat::create_scatter_view(target);
//     Kokkos::parallel_for(n, KOKKOS_LAMBDA(int i) { scatter.access()(bin(i)) += weight(i); });
//     tally::compat::contribute(target, scatter);
#pragma once

#include <Kokkos_Core.hpp>
#include <string>
#include <type_traits>
#include <utility>

#include "tally/compat/access.hpp"
#include "tally/compat/deferred.hpp"
#include "tally/compat/in_place.hpp"

namespace tally::compat {
namespace detail {

/// What Kokkos::view_alloc returns.
template <class T>
concept AllocationProperties = requires { T::has_execution_space; };

template <class T>
concept Property = AllocationProperties<T> || std::is_same_v<const T, decltype(Kokkos::WithoutInitializing)> ||
                   Kokkos::is_execution_space_v<T>;

template <class T>
concept Extent = std::is_convertible_v<T, std::size_t>;

/// Kokkos has no public way to read the properties back.
template <class Exec, AllocationProperties Properties>
Exec instance_in([[maybe_unused]] const Properties& properties) {
  if constexpr (Properties::has_execution_space) {
    return Kokkos::Impl::get_property<Kokkos::Impl::ExecutionSpaceTag>(properties);
  } else {
    return {};
  }
}

template <AllocationProperties Properties>
std::string label_in([[maybe_unused]] const Properties& properties) {
  if constexpr (Properties::has_label) {
    return Kokkos::Impl::get_property<Kokkos::Impl::LabelTag>(properties);
  } else {
    return {};
  }
}

template <Property Given>
auto as_properties(const Given& given) {
  if constexpr (AllocationProperties<Given>) {
    return given;
  } else {
    return Kokkos::view_alloc(given);
  }
}

template <class Given, class Default>
using OrDefault = std::conditional_t<std::is_void_v<Given>, Default, Given>;

}  // namespace detail

/// A handle, like a View: its copies share their elements. Calls that take no instance use the default one.
template <class DataType, class Layout = Kokkos::DefaultExecutionSpace::array_layout,
          class DeviceType = Kokkos::DefaultExecutionSpace, class Op = ScatterSum,
          class Duplication = detail::DefaultDuplication<typename DeviceType::execution_space, Op>,
          class Contribution = detail::DefaultContribution<typename DeviceType::execution_space, Duplication>>
class ScatterView {
 public:
  using execution_space = typename DeviceType::execution_space;
  using memory_space = typename DeviceType::memory_space;
  using device_type = Kokkos::Device<execution_space, memory_space>;
  using original_view_type = Kokkos::View<DataType, Layout, device_type>;
  using original_value_type = typename original_view_type::value_type;
  using original_reference_type = typename original_view_type::reference_type;

 private:
  static_assert(detail::OperationTag<Op>,
                "tally: the operation must be ScatterSum, ScatterExactSum, ScatterProd, ScatterMin or ScatterMax");
  static_assert(detail::DuplicationTag<Duplication>,
                "tally: the duplication must be ScatterDuplicated, ScatterNonDuplicated or ScatterReplicated");
  static_assert(!std::is_same_v<Op, ScatterExactSum> || std::is_same_v<Duplication, ScatterDuplicated>,
                "tally: an exact sum is rounded by contribute(), so it needs ScatterDuplicated");

  using Shape = detail::Shape<original_view_type>;
  using Storage =
      std::conditional_t<detail::needs_exact_sum<Op, original_value_type> ||
                             (detail::on_host<execution_space> && std::is_same_v<Duplication, ScatterDuplicated>),
                         detail::Deferred<original_view_type, Op>,
                         detail::InPlace<original_view_type, Op, Duplication>>;

 public:
  ScatterView() = default;

  /// For updates of `target`.
  template <class... Traits>
  ScatterView(const execution_space& exec, const Kokkos::View<Traits...>& target)
      : storage_(Storage::around(exec, target)) {}
  template <class... Traits>
  ScatterView(const Kokkos::View<Traits...>& target) : ScatterView(execution_space(), target) {
    finish(extra_bytes() > 0);
  }

  /// With elements of its own, which start at the operation's identity.
  template <detail::AllocationProperties Properties, detail::Extent... Extent>
  ScatterView(const Properties& properties, Extent... extents)
      : storage_(detail::instance_in<execution_space>(properties), detail::label_in(properties), shape(extents...)) {
    finish(!Properties::has_execution_space);
  }
  template <detail::Extent... Extent>
  ScatterView(const std::string& label, Extent... extents) : ScatterView(Kokkos::view_alloc(label), extents...) {}

  /// Shares the elements of a ScatterView whose View converts to this one's.
  template <class OtherData, class OtherDevice, class... Tags>
    requires std::is_constructible_v<Storage,
                                     typename ScatterView<OtherData, Layout, OtherDevice, Op, Tags...>::storage_type>
  KOKKOS_FUNCTION ScatterView(const ScatterView<OtherData, Layout, OtherDevice, Op, Tags...>& other)
      : storage_(other.storage_) {}
  using storage_type = Storage;

  /// Call it inside the kernel. The result takes indices as a View does.
  template <class ThisContribution = Contribution>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION auto access() const {
    static_assert(detail::ContributionTag<ThisContribution>,
                  "tally: the contribution must be ScatterAtomic or ScatterNonAtomic");
    using Sink = decltype(storage_.template sink<ThisContribution>());
    return detail::Access<original_view_type, Op, Sink>(storage_.template sink<ThisContribution>());
  }

  /// Combines the updates since the last reset into `destination`, unless it holds them already.
  template <class... Traits>
  void contribute_into(const execution_space& exec, const Kokkos::View<Traits...>& destination) const {
    using Destination = Kokkos::View<Traits...>;
    static_assert(std::is_same_v<typename Destination::value_type, original_value_type> &&
                      Destination::rank() == original_view_type::rank(),
                  "tally: the destination must have the ScatterView's rank and element type, and not be const");
    static_assert(Kokkos::SpaceAccessibility<execution_space, typename Destination::memory_space>::accessible,
                  "tally: the execution space cannot reach this View's memory");
    if (is_allocated()) storage_.contribute(exec, storage_.shape().in(destination));
  }
  template <class... Traits>
  void contribute_into(const Kokkos::View<Traits...>& destination) const {
    contribute_into(execution_space(), destination);
  }

  /// Sets every element to the identity. Without ScatterDuplicated, those are the elements of the target.
  void reset(const execution_space& exec = {}) const { storage_.reset(exec, nullptr); }

  /// The same, but leaves `view` as it is.
  template <class... Traits>
  void reset_except(const execution_space& exec, const Kokkos::View<Traits...>& view) const {
    storage_.reset(exec, view.data());
  }
  template <class... Traits>
  void reset_except(const Kokkos::View<Traits...>& view) const {
    reset_except(execution_space(), view);
  }

  /// The View that the ScatterView counts as part of itself. contribute_into() it, and it holds the result.
  [[nodiscard]] original_view_type subview() const { return storage_.view(); }

  [[nodiscard]] KOKKOS_FUNCTION bool is_allocated() const { return storage_.is_allocated(); }

  /// The memory held now, beside the target. Call it between kernels.
  [[nodiscard]] std::size_t extra_bytes() const { return storage_.extra_bytes(); }

  /// Changes the extents, and keeps the value of each element that remains. Other copies of the handle keep the old.
  template <detail::Property Given, detail::Extent... Extent>
  void resize(const Given& given, Extent... extents) {
    const Shape wanted = shape(extents...);
    if (is_allocated() && wanted == storage_.shape()) return;
    const auto properties = detail::as_properties(given);
    const auto exec = detail::instance_in<execution_space>(properties);
    const Storage resized(exec, storage_.label(), wanted);
    if (is_allocated()) {
      const original_view_type old = storage_.view(exec);
      const Shape kept = wanted.shared_with(storage_.shape());
      contribute_into(exec, old);
      detail::update_all<detail::Arithmetic<Op, original_value_type>>(exec, kept.in(resized.view(exec)), kept.in(old));
    }
    finish(!properties.has_execution_space);
    storage_ = resized;
  }
  template <detail::Extent... Extent>
  void resize(Extent... extents) {
    resize(Kokkos::view_alloc(), extents...);
  }

  /// Changes the extents and resets. With Kokkos::WithoutInitializing and the same extents, it does nothing.
  template <detail::Property Given, detail::Extent... Extent>
  void realloc(const Given& given, Extent... extents) {
    const Shape wanted = shape(extents...);
    const auto properties = detail::as_properties(given);
    const auto exec = detail::instance_in<execution_space>(properties);
    if (!is_allocated() || wanted != storage_.shape()) {
      const std::string label = storage_.label();
      storage_ = {};  // release first, so that the old and the new are never held together
      storage_ = Storage(exec, label, wanted);
    } else if (properties.initialize) {
      reset(exec);
    } else {
      return;
    }
    finish(!properties.has_execution_space);
  }
  template <detail::Extent... Extent>
  void realloc(Extent... extents) {
    realloc(Kokkos::view_alloc(), extents...);
  }

 private:
  template <class, class, class, class, class, class>
  friend class ScatterView;

  Storage storage_;

  template <class... Extent>
  static Shape shape(Extent... extents) {
    static_assert(sizeof...(extents) >= original_view_type::rank_dynamic(),
                  "tally: give every extent that the ScatterView's type does not fix");
    return Shape::from(extents...);
  }

  /// As for a View, memory that was set up on no particular instance is ready for all of them.
  static void finish(bool needed) {
    if (needed) execution_space().fence("tally::compat::allocate");
  }
};

template <class DataType, class Op, class DeviceType, class Layout, class Duplication, class Contribution,
          class ThisContribution>
using ScatterAccess = decltype(std::declval<ScatterView<DataType, Layout, DeviceType, Op, Duplication, Contribution>>()
                                   .template access<ThisContribution>());

template <class T>
struct is_scatter_view : std::false_type {};
template <class... Parameters>
struct is_scatter_view<ScatterView<Parameters...>> : std::true_type {};
template <class T>
struct is_scatter_view<const T> : is_scatter_view<T> {};
template <class T>
inline constexpr bool is_scatter_view_v = is_scatter_view<T>::value;

/// A ScatterView for `target`. Tags that are left out are the fastest for its execution space.
template <class Op = ScatterSum, class Duplication = void, class Contribution = void, class Data, class... Traits>
auto create_scatter_view(const Kokkos::View<Data, Traits...>& target) {
  using View = Kokkos::View<Data, Traits...>;
  using Exec = typename View::execution_space;
  using Chosen = detail::OrDefault<Duplication, detail::DefaultDuplication<Exec, Op>>;
  return ScatterView<Data, typename View::array_layout, typename View::device_type, Op, Chosen,
                     detail::OrDefault<Contribution, detail::DefaultContribution<Exec, Chosen>>>(target);
}

// The tags bring Kokkos's overloads into an unqualified call. The constraints make these the better match.
template <class Op, class Data, class... Traits>
  requires detail::OperationTag<Op>
auto create_scatter_view(Op, const Kokkos::View<Data, Traits...>& target) {
  return compat::create_scatter_view<Op>(target);
}

template <class Op, class Duplication, class Contribution, class Data, class... Traits>
  requires detail::OperationTag<Op>
auto create_scatter_view(Op, Duplication, Contribution, const Kokkos::View<Data, Traits...>& target) {
  return compat::create_scatter_view<Op, Duplication, Contribution>(target);
}

template <class... Traits, class... Parameters>
void contribute(const typename ScatterView<Parameters...>::execution_space& exec,
                const Kokkos::View<Traits...>& destination, const ScatterView<Parameters...>& source) {
  source.contribute_into(exec, destination);
}

template <class... Traits, class... Parameters>
void contribute(const Kokkos::View<Traits...>& destination, const ScatterView<Parameters...>& source) {
  source.contribute_into(destination);
}

}  // namespace tally::compat

// Programs call these two by their qualified names, which do not change with the ScatterView's namespace.
namespace Kokkos {

template <class... Parameters, class... Extent>
void resize(tally::compat::ScatterView<Parameters...>& view, Extent... extents) {
  view.resize(extents...);
}

template <tally::compat::detail::Property Given, class... Parameters, class... Extent>
void resize(const Given& given, tally::compat::ScatterView<Parameters...>& view, Extent... extents) {
  view.resize(given, extents...);
}

template <class... Parameters, class... Extent>
void realloc(tally::compat::ScatterView<Parameters...>& view, Extent... extents) {
  view.realloc(extents...);
}

template <tally::compat::detail::Property Given, class... Parameters, class... Extent>
void realloc(const Given& given, tally::compat::ScatterView<Parameters...>& view, Extent... extents) {
  view.realloc(given, extents...);
}

}  // namespace Kokkos
