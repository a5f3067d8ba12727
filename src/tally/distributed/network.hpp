// What exchanges and global sorts ask of MPI. Nothing here needs MPI; distributed/communicator.hpp supplies it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "tally/core/ranks.hpp"

namespace tally {

class Network : public Ranks {
 public:
  struct Message {
    int rank;
    void* data;
    std::size_t bytes;
  };

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// Whether a message may point into a GPU's memory.
  [[nodiscard]] virtual bool takes_device_memory() const = 0;

  /// Element r of `sent` goes to rank r, and element r of `received` comes from it. Both are in host memory.
  virtual void all_to_all(const std::int64_t* sent, std::int64_t* received) const = 0;

  /// Posts messages of any length, with one at most in each direction between two ranks, and none to this one. Every
  /// rank must call it, also with no messages, and then finish().
  virtual void start(std::span<const Message> sends, std::span<const Message> receives) const = 0;
  /// Lets the posted messages advance, without waiting for them.
  virtual void progress() const = 0;
  virtual void finish() const = 0;
};

/// The network of a program that runs alone, with or without MPI.
class OneRank final : public Network {
 public:
  [[nodiscard]] int rank() const override { return 0; }
  [[nodiscard]] int size() const override { return 1; }
  [[nodiscard]] bool takes_device_memory() const override { return true; }
  void merge(void*, std::int64_t, Merge) const override {}
  void all_to_all(const std::int64_t* sent, std::int64_t* received) const override { *received = *sent; }
  void start(std::span<const Message>, std::span<const Message>) const override {}
  void progress() const override {}
  void finish() const override {}
};

}  // namespace tally
