#include "app/cli/failure.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <new>
#include <thread>

#include "app/cli/console.hpp"
#include "app/common/errors.hpp"

namespace tally::app {

Failure current_failure() {
  try {
    throw;
  } catch (const BadInput& error) {
    return {error.what(), exit_bad_input};
  } catch (const std::bad_alloc&) {
    return {"out of memory", exit_failure};
  } catch (const std::exception& error) {
    return {error.what(), exit_failure};
  }
}

void on_all_ranks(const std::function<void()>& step) {
  std::optional<Failure> failure;
  try {
    step();
  } catch (const std::exception&) {
    failure = current_failure();
  }
  const auto first = world::first_rank_with(failure.has_value());
  if (!first) return;
  const bool mine = *first == world::rank();
  if (mine) complain(*first > 0 ? fmt::format("rank {}: {}", *first, failure->message) : failure->message);
  throw Stop{world::first_rank_with(mine && failure->status == exit_bad_input) ? exit_bad_input : exit_failure};
}

int guarded(const std::function<int()>& command) {
  try {
    return command();
  } catch (const Stop& stop) {
    return stop.status;
  } catch (const std::exception&) {
    if (world::size() == 1) throw;
    const Failure failure = current_failure();
    // No rank can be asked whether it failed too. Later ranks hold back, so that an earlier one ends them first.
    constexpr std::chrono::milliseconds each{1500};
    constexpr int most_turns = 8;
    std::this_thread::sleep_for(each * std::min(world::rank(), most_turns));
    complain(failure.message);
    std::fflush(nullptr);
    world::abort(failure.status);
  }
}

}  // namespace tally::app
