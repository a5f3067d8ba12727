// Turns the host execution space into a GPU with warps of 32 or 64 lanes. Every call of the library then takes its GPU
// path, and backend::launch runs each thread as a fiber. Kernels under a Kokkos policy still run on the host's threads.
//
// Include it before any other header of tally, in every unit of the program that includes one.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <set>
#include <string>
#include <type_traits>

#include "scheduler.hpp"
#include "tally/backend/launch.hpp"

namespace emulator {

using Exec = Kokkos::DefaultHostExecutionSpace;

/// A GPU with few multiprocessors, so that a small input gives each team several rounds.
struct Device {
  int warp_size;
  std::size_t scratch;
  int processors = 3;
};
inline constexpr Device nvidia{32, 227 << 10}, amd{64, 64 << 10};  // the scratch of an H100 and of an MI250

/// The GPU that the next call runs on.
inline Device device = nvidia;
/// The labels of the team kernels that have run.
inline std::set<std::string> launched;

/// The members of backend::PortableTeam, which documents them. Only one fiber runs at a time, so a plain update is
/// atomic.
template <int Lanes>
class Team {
 public:
  using Mask = std::conditional_t<Lanes == 64, std::uint64_t, std::uint32_t>;
  static constexpr int warp_size = Lanes;

  explicit Team(const Place& place) : place_(place) {}

  int rank() const { return place_.rank; }
  int size() const { return place_.size; }
  int league_rank() const { return place_.league_rank; }
  int league_size() const { return place_.league_size; }
  void barrier(Site site = Site::current()) const { emulator::barrier(site); }
  template <class T>
  T* scratch(std::size_t byte_offset = 0) const {
    return reinterpret_cast<T*>(place_.scratch + byte_offset);
  }

  int lane() const { return rank() % Lanes; }
  void warp_barrier(Site site = Site::current()) const { emulator::ballot(false, site); }
  Mask ballot(bool vote, Site site = Site::current()) const { return static_cast<Mask>(emulator::ballot(vote, site)); }
  bool all(bool vote, Site site = Site::current()) const { return ballot(!vote, site) == 0; }
  bool any(bool vote, Site site = Site::current()) const { return ballot(vote, site) != 0; }
  template <class T>
  T shuffle(T value, int source, Site site = Site::current()) const {
    T result = value;
    emulator::shuffle(&value, &result, sizeof(T), source, site);
    return result;
  }
  bool converged(Site site = Site::current()) const { return emulator::converged(site); }

  template <class T>
  void add(T* place, T value) const {
    if constexpr (std::is_integral_v<T>) {
      *place = static_cast<T>(static_cast<std::make_unsigned_t<T>>(*place) + value);
    } else {
      *place += value;
    }
  }
  std::uint32_t fetch_add(std::uint32_t* place, std::uint32_t value) const { return (*place += value) - value; }
  template <class Word>
  Word compare_exchange(Word* place, Word expected, Word value) const {
    const Word old = *place;
    if (old == expected) *place = value;
    return old;
  }
  /// Other threads run before the caller sees the word, so it may be stale, and a loop may wait for it to change.
  template <class Word>
  Word load(const Word* place) const {
    const Word word = *place;
    yield();
    return word;
  }

 private:
  Place place_;
};

/// Refuses what CUDA or HIP would, and runs the rest.
inline void launch(const char* label, tally::backend::Shape shape, int launch_bound,
                   const std::function<void(const Place&)>& kernel) {
  const auto require = [&](bool holds, const char* rule) {
    if (!holds) throw Fault(std::string(label) + ": " + rule);
  };
  require(shape.team_size > 0 && shape.team_size % device.warp_size == 0, "a team must be a whole number of warps");
  require(shape.team_size <= launch_bound, "the team is larger than the kernel's launch bound");
  require(shape.scratch <= device.scratch, "the device has less scratch");
  launched.insert(label);
  run({label, shape.teams, shape.team_size, device.warp_size, shape.scratch, device.processors}, kernel);
}

}  // namespace emulator

template <>
struct tally::backend::Launcher<emulator::Exec> {
  static constexpr bool on_host = false;
  static constexpr std::size_t max_kernel_bytes = 4096;  // as on HIP

  static Limits limits(const emulator::Exec&) {
    return {emulator::device.processors, emulator::device.warp_size, largest_team, emulator::device.scratch};
  }

  template <int MaxThreads, int MinTeams, class Kernel>
  static void launch(const char* label, const emulator::Exec& exec, Shape shape, const Kernel& kernel) {
    exec.fence();
    emulator::launch(label, shape, MaxThreads, [&](const emulator::Place& place) {
      if (emulator::device.warp_size == 32) return kernel(emulator::Team<32>(place));
      kernel(emulator::Team<64>(place));
    });
  }
};
