// Shared ownership of a host object by a handle that kernels copy.
#pragma once

#include <Kokkos_Core.hpp>
#include <memory>
#include <utility>

namespace tally::compat::detail {

/// A std::shared_ptr cannot be copied on a GPU, and would count references inside host kernels. A View does neither.
class Shared {
 public:
  template <class Object, class... Arguments>
  Object& emplace(Arguments&&... arguments) {
    const auto object = std::make_shared<Object>(std::forward<Arguments>(arguments)...);
    hold(object);
    return *object;
  }

  template <class Object>
  [[nodiscard]] Object& as() const {
    return *static_cast<Object*>(holder_.data()->object.get());
  }

  [[nodiscard]] KOKKOS_FUNCTION bool empty() const { return holder_.data() == nullptr; }

 private:
  struct Holder {
    std::shared_ptr<void> object;
    ~Holder() { Kokkos::fence("tally::compat::release"); }  // queued kernels may still use the object
  };
  Kokkos::View<Holder, Kokkos::HostSpace> holder_;

  [[gnu::noinline]] void hold(std::shared_ptr<void> object) {
    holder_ = decltype(holder_)(Kokkos::view_alloc(Kokkos::SequentialHostInit, "tally::compat::state"));
    holder_.data()->object = std::move(object);
  }
};

}  // namespace tally::compat::detail
