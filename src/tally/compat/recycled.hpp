// Memory that is kept for the next ScatterView. Programs often make one in every step, and a device allocation, or the
// page faults of fresh host memory, can take longer than the step.
#pragma once

#include <Kokkos_Core.hpp>
#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <typeindex>

namespace tally::compat {
namespace detail {

struct Recyclable {
  /// Objects of one class with equal keys can stand in for one another.
  using Key = std::array<std::int64_t, 4>;

  Recyclable() = default;
  Recyclable(const Recyclable&) = delete;
  Recyclable& operator=(const Recyclable&) = delete;
  virtual ~Recyclable() = default;
  [[nodiscard]] virtual std::size_t bytes() const = 0;
};

/// Holds an object that is new, or that an earlier owner left in any state. Destroy it only after the kernels that use
/// the object have finished.
class Recycled {
 public:
  template <class Object, class... Arguments>
  Object& acquire(const Recyclable::Key& key, const Arguments&... arguments) {
    if (!take_spare(typeid(Object), key))
      mine_.push_back({typeid(Object), key, std::make_unique<Object>(arguments...)});
    return static_cast<Object&>(*mine_.front().object);
  }

  Recycled() = default;
  Recycled(const Recycled&) = delete;
  Recycled& operator=(const Recycled&) = delete;

  [[gnu::noinline]] ~Recycled() {
    const std::scoped_lock lock(mutex_);
    spares_.splice(spares_.begin(), mine_);
    std::size_t count = 0, bytes = 0;
    spares_.remove_if([&](const Entry& spare) {
      const std::size_t more = spare.object->bytes();
      if (count == most_spares || bytes + more > most_bytes) return true;
      ++count, bytes += more;
      return false;
    });
  }

  static void release_spares() {
    const std::scoped_lock lock(mutex_);
    spares_.clear();
  }

 private:
  static constexpr std::size_t most_spares = 8;         // more targets than one kernel usually has
  static constexpr std::size_t most_bytes = 256 << 20;  // little beside the memory of a node

  struct Entry {
    std::type_index type;
    Recyclable::Key key;
    std::unique_ptr<Recyclable> object;
  };
  inline static std::mutex mutex_;
  inline static std::list<Entry> spares_;  // the latest first
  std::list<Entry> mine_;                  // one node, so that giving it back allocates nothing

  [[gnu::noinline]] bool take_spare(std::type_index type, const Recyclable::Key& key) {
    static std::once_flag once;
    std::call_once(once, [] { Kokkos::push_finalize_hook(release_spares); });
    const std::scoped_lock lock(mutex_);
    for (auto spare = spares_.begin(); spare != spares_.end(); ++spare) {
      if (spare->type != type || spare->key != key) continue;
      mine_.splice(mine_.end(), spares_, spare);
      return true;
    }
    return false;
  }
};

}  // namespace detail

/// Frees the memory that destroyed ScatterViews left for later ones. Kokkos::finalize does so too.
inline void release_spare_memory() { detail::Recycled::release_spares(); }

}  // namespace tally::compat
