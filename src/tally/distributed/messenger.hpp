// Sends stretches of an instance's memory to other ranks: as they are, or through pinned host memory where the
// network does not take a GPU's.
#pragma once

#include <Kokkos_Core.hpp>
#include <span>
#include <vector>

#include "tally/core/copy.hpp"
#include "tally/distributed/network.hpp"

namespace tally::detail {

/// The rows of a buffer that go to one rank, or come from it.
struct Neighbour {
  int rank;
  Interval rows;
};

/// One for each rank with rows, given how many each has. Their rows follow one another in rank order.
inline std::vector<Neighbour> neighbours_with(std::span<const Size> counts) {
  std::vector<Neighbour> neighbours;
  Size first = 0;
  for (int rank = 0; rank < std::ssize(counts); first += counts[rank++]) {
    if (counts[rank] > 0) neighbours.push_back({rank, {first, first + counts[rank]}});
  }
  return neighbours;
}

inline Size rows_of_all(std::span<const Neighbour> neighbours) {
  return neighbours.empty() ? 0 : neighbours.back().rows.end;
}

template <class Exec>
class Messenger {
 public:
  explicit Messenger(const Network& network)
      : network_(&network), staged_(!on_host<Exec> && !network.takes_device_memory()) {}

  /// Does all that may run out of memory, so that the ranks can agree on its outcome before any message is posted.
  [[gnu::noinline]] void prepare(std::span<const Neighbour> to, void* sent, std::span<const Neighbour> from,
                                 void* received, Size row_bytes) {
    outgoing_.prepare(to, sent, row_bytes, staged_);
    incoming_.prepare(from, received, row_bytes, staged_);
  }

  /// Spares prepare() any allocation, for rows of up to this many bytes.
  void reserve(std::span<const Neighbour> to, std::span<const Neighbour> from, Size row_bytes) {
    outgoing_.reserve(to, row_bytes, staged_);
    incoming_.reserve(from, row_bytes, staged_);
  }

  /// Waits for the work that fills the outgoing rows, and posts the messages.
  [[gnu::noinline]] void start(const Exec& exec) const {
    exec.fence("tally::exchange::send");
    if (staged_) copy_to_host(exec, outgoing_.staging.data(), outgoing_.data, outgoing_.bytes);
    network_->start(outgoing_.messages, incoming_.messages);
  }

  [[gnu::noinline]] void finish(const Exec& exec) const {
    network_->finish();
    if (staged_) copy_to_device(exec, incoming_.data, incoming_.staging.data(), incoming_.bytes);
  }

  /// Runs work() while the messages travel. They have arrived when it returns, and also when it throws.
  void overlap(const Exec& exec, Callback<void()> work) const {
    start(exec);
    try {
      work();
    } catch (...) {
      finish(exec);
      throw;
    }
    finish(exec);
  }

 private:
  struct Side {
    char* data = nullptr;
    Size bytes = 0;
    std::vector<Network::Message> messages;
    Kokkos::View<char*, Kokkos::SharedHostPinnedSpace> staging;

    void reserve(std::span<const Neighbour> neighbours, Size row_bytes, bool staged) {
      messages.reserve(neighbours.size());
      bytes = rows_of_all(neighbours) * row_bytes;
      if (!staged || static_cast<Size>(staging.size()) >= bytes) return;
      staging = {};
      staging = decltype(staging)(Kokkos::view_alloc(Kokkos::WithoutInitializing, "tally::exchange::staging"), bytes);
    }

    void prepare(std::span<const Neighbour> neighbours, void* buffer, Size row_bytes, bool staged) {
      reserve(neighbours, row_bytes, staged);
      data = static_cast<char*>(buffer);
      messages.clear();
      for (const auto& [rank, rows] : neighbours) {
        messages.push_back({rank, (staged ? staging.data() : data) + rows.begin * row_bytes,
                            static_cast<std::size_t>(rows.size() * row_bytes)});
      }
    }
  };

  const Network* network_;
  bool staged_;
  Side outgoing_, incoming_;
};

}  // namespace tally::detail
