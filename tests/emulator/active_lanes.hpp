// backend::ActiveLanes on the emulator. The lanes of a warp that ask in the same turn of the scheduler form a group,
// less some that are left out at random, as lanes are that a GPU lets drift apart.
#pragma once

#include "emulator.hpp"
// The emulator comes before every other header of tally.

#include <gtest/gtest.h>

#include <bit>
#include <cstring>
#include <map>
#include <memory>
#include <random>

#include "tally/backend/active_lanes.hpp"

template <>
class tally::backend::ActiveLanes<emulator::Exec> {
 public:
  using Mask = std::uint64_t;
  static constexpr bool cooperative = true;
  /// The calls of match() so far.
  inline static int matches = 0;

  explicit ActiveLanes(emulator::Site site = emulator::Site::current()) : lane_(emulator::place().rank % size()) {
    static std::map<std::tuple<int, int, unsigned, bool>, std::shared_ptr<Group>> forming;
    static std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): a failure must repeat
    const bool straggles = random() % 50 == 0;
    auto& open = forming[{emulator::place().league_rank, emulator::place().rank / size(), site.line(), straggles}];
    if (!open) open = std::make_shared<Group>();
    group_ = open;
    group_->mask |= Mask{1} << lane_;
    emulator::yield();
    if (open == group_) open = nullptr;
  }

  static unsigned team() { return emulator::place().league_rank; }
  static int size() { return emulator::device.warp_size; }
  int lane() const { return lane_; }
  Mask mask() const { return group_->mask; }

  Mask ballot(bool vote) const {
    const Slots& votes = exchange(vote);
    Mask result = 0;
    for (int lane = 0; lane < size(); ++lane) result |= Mask{votes[lane][0] == 1} << lane;
    return result & mask();
  }

  template <class T>
  T shuffle(T value, int source) const {
    if (source < 0 || source >= size() || (mask() >> source & 1) == 0) ADD_FAILURE() << "lane " << source << " is idle";
    std::memcpy(static_cast<void*>(&value), exchange(value)[source & (size() - 1)], sizeof(T));
    return value;
  }

  Mask match(std::uint64_t key) const {
    ++matches;
    return match_by_votes(*this, key);
  }

 private:
  using Slots = unsigned char[64][16];
  struct Group {
    Mask mask = 0;
    int arrivals = 0;
    Slots slots[2] = {};  // a lane can be one call ahead of the others
  };

  int lane_;
  mutable int calls_ = 0;
  std::shared_ptr<Group> group_;

  template <class T>
  const Slots& exchange(const T& value) const {
    static_assert(sizeof(T) <= sizeof(Slots) / 64);
    Slots& slots = group_->slots[++calls_ % 2];
    std::memcpy(slots[lane_], static_cast<const void*>(&value), sizeof(T));
    ++group_->arrivals;
    for (int turns = 0; group_->arrivals < calls_ * std::popcount(mask()); ++turns) {
      if (turns > 1) return ADD_FAILURE() << "the active lanes diverged", slots;
      emulator::yield();
    }
    return slots;
  }
};
