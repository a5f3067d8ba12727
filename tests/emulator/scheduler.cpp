// The scheduler picks a warp of a resident team, and runs its lanes one by one until each waits or returns. It then
// completes the call at which they wait, or reports that they diverged. A warp often keeps its turn until its next
// barrier, so that it runs far ahead of the others and a missing barrier gives a wrong result.
#include "scheduler.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <list>
#include <numeric>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "fiber.hpp"

// These are null unless the program is linked with AddressSanitizer.
extern "C" {
[[gnu::weak]] void __asan_poison_memory_region(const volatile void* address, std::size_t size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* address, std::size_t size);
}

namespace emulator {
namespace {

enum class State { ready, ballot, shuffle, converged, barrier, returned };

void thread_main();

struct Thread {
  Fiber fiber{thread_main};
  Place place{};
  State state = State::returned;
  Site site;
  std::uint64_t word = 0;  ///< a vote or a source lane on the way in, and a mask on the way out
  const void* value = nullptr;
  void* result = nullptr;
  std::size_t bytes = 0;
};

std::mt19937_64 generator;  // NOLINT(bugprone-random-generator-seed): a failure must repeat
std::deque<Thread> pool;
Fiber host;
Thread* running;
const std::function<void(const Place&)>* kernel;

Thread& wait_at(State state, Site site = {}) {
  Thread& self = *running;
  self.state = state;
  self.site = site;
  self.fiber.switch_to(host);
  return self;
}

void thread_main() {
  for (;;) {
    (*kernel)(running->place);
    wait_at(State::returned);
  }
}

bool together(const Thread& a, const Thread& b) {
  return a.state == b.state && a.site.line() == b.site.line() && a.site.column() == b.site.column() &&
         (a.site.file_name() == b.site.file_name() || std::strcmp(a.site.file_name(), b.site.file_name()) == 0);
}

std::string describe(const Thread& thread) {
  const std::string who = "thread " + std::to_string(thread.place.rank);
  if (thread.state == State::returned) return who + " has returned";
  return who + " waits at " + thread.site.file_name() + ":" + std::to_string(thread.site.line());
}

/// A team's scratch, between two guard zones. All of it starts as a huge number, positive or negative.
class Scratch {
 public:
  explicit Scratch(std::size_t bytes)
      : poison_{generator() % 2 == 0 ? std::byte{0x7f} : std::byte{0xfe}}, memory_(bytes + 2 * guard, poison_) {
    for_each_guard(__asan_poison_memory_region);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { for_each_guard(__asan_unpoison_memory_region); }

  std::byte* data() { return memory_.data() + guard; }

  bool overrun() {
    for_each_guard(__asan_unpoison_memory_region);
    const auto written = [&](std::byte byte) { return byte != poison_; };
    return std::any_of(memory_.begin(), memory_.begin() + guard, written) ||
           std::any_of(memory_.end() - guard, memory_.end(), written);
  }

 private:
  static constexpr std::ptrdiff_t guard = 4096;

  void for_each_guard(void (*mark)(const volatile void*, std::size_t)) {
    if (mark == nullptr) return;
    mark(memory_.data(), guard);
    mark(memory_.data() + memory_.size() - guard, guard);
  }

  std::byte poison_;
  std::vector<std::byte> memory_;
};

/// A resident team.
class Block {
 public:
  /// Its threads are the seat-th run of the pool.
  Block(const Grid& grid, int league_rank, int seat)
      : grid_(grid), league_rank_(league_rank), seat_(seat), scratch_(grid.scratch) {
    for (int rank = 0; rank < grid.team_size; ++rank) {
      Thread* thread = threads_.emplace_back(&pool[seat * grid.team_size + rank]);
      thread->place = {rank, grid.team_size, league_rank, grid.teams, scratch_.data()};
    }
    release();
  }

  [[nodiscard]] int seat() const { return seat_; }

  /// Gives one warp a turn, and returns whether the team has more to do.
  bool advance() {
    constexpr int long_turn = 64;  // warp-wide calls; bounded, since the warp may be waiting for another
    const auto warp = active_.begin() + static_cast<int>(generator() % active_.size());
    for (int steps = generator() % 2 == 0 ? 1 : long_turn; steps > 0; --steps) {
      if (step({&threads_[*warp * grid_.warp_size], static_cast<std::size_t>(grid_.warp_size)})) continue;
      active_.erase(warp);
      break;
    }
    if (!active_.empty()) return true;
    require_together(threads_, "a team diverged at a barrier");
    if (threads_[0]->state == State::barrier) return release(), true;
    if (scratch_.overrun()) fail("a write fell outside the " + std::to_string(grid_.scratch) + " bytes of scratch");
    return false;
  }

 private:
  using Threads = std::span<Thread* const>;

  void release() {
    for (Thread* thread : threads_) thread->state = State::ready;
    active_.resize(grid_.team_size / grid_.warp_size);
    std::iota(active_.begin(), active_.end(), 0);
  }

  /// Returns false once the whole warp is at a barrier or has returned.
  bool step(Threads lanes) const {
    const std::uint64_t first = generator(), stride = generator() | 1;  // an odd stride visits every lane
    bool yielded = false, asking = false;
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      running = lanes[(first + i * stride) & (lanes.size() - 1)];
      if (running->state == State::ready) host.switch_to(running->fiber);
      yielded = yielded || running->state == State::ready;
      asking = asking || running->state == State::converged;
    }
    if (yielded) return true;
    if (asking) return answer_converged(lanes), true;
    require_together(lanes, "a warp diverged");
    const State call = lanes[0]->state;
    if (call == State::barrier || call == State::returned) return false;
    std::uint64_t mask = 0;
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      const Thread& lane = *lanes[i];
      if (call == State::ballot) mask |= lane.word << i;
      if (call == State::shuffle) std::memcpy(lane.result, lanes[lane.word & (lanes.size() - 1)]->value, lane.bytes);
    }
    for (Thread* lane : lanes) lane->word = mask, lane->state = State::ready;
    return true;
  }

  static void answer_converged(Threads lanes) {
    const bool all = std::ranges::all_of(lanes, [&](const Thread* lane) { return together(*lane, *lanes[0]); });
    const bool answer = all && generator() % 16 != 0;
    for (Thread* lane : lanes) {
      if (lane->state == State::converged) lane->word = answer, lane->state = State::ready;
    }
  }

  void require_together(Threads threads, const char* fault) const {
    for (const Thread* thread : threads) {
      if (!together(*thread, *threads[0])) fail(fault + (": " + describe(*threads[0])) + ", but " + describe(*thread));
    }
  }

  [[noreturn]] void fail(const std::string& what) const {
    throw Fault(grid_.label + (", team " + std::to_string(league_rank_)) + ": " + what);
  }

  const Grid& grid_;
  int league_rank_, seat_;
  Scratch scratch_;
  std::vector<Thread*> threads_;
  std::vector<int> active_;  ///< the warps that have not reached the next barrier
};

}  // namespace

void seed(std::uint64_t value) { generator.seed(value); }

void run(const Grid& grid, const std::function<void(const Place&)>& body) {
  kernel = &body;
  std::vector<int> waiting(grid.teams);
  std::iota(waiting.begin(), waiting.end(), 0);
  std::ranges::shuffle(waiting, generator);
  const int seats = std::min(grid.resident, grid.teams);
  while (pool.size() < static_cast<std::size_t>(seats) * grid.team_size) pool.emplace_back();

  std::list<Block> resident;
  const auto admit = [&](int seat) {
    if (waiting.empty()) return;
    resident.emplace_back(grid, waiting.back(), seat);
    waiting.pop_back();
  };
  for (int seat = 0; seat < seats; ++seat) admit(seat);
  try {
    while (!resident.empty()) {
      const auto block = std::next(resident.begin(), static_cast<int>(generator() % resident.size()));
      if (block->advance()) continue;
      admit(block->seat());
      resident.erase(block);
    }
  } catch (const Fault&) {
    pool.clear();  // its fibers stopped in the middle of the kernel
    throw;
  }
}

const Place& place() { return running->place; }

void barrier(Site site) { wait_at(State::barrier, site); }

std::uint64_t ballot(bool vote, Site site) {
  running->word = vote;
  return wait_at(State::ballot, site).word;
}

void shuffle(const void* value, void* result, std::size_t bytes, int source, Site site) {
  running->word = static_cast<std::uint64_t>(source);
  running->value = value;
  running->result = result;
  running->bytes = bytes;
  wait_at(State::shuffle, site);
}

bool converged(Site site) { return wait_at(State::converged, site).word != 0; }

void yield() { wait_at(State::ready); }

}  // namespace emulator
