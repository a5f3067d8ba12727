#include "app/cli/failure.hpp"

#include <new>

#include "app/cli/console.hpp"
#include "app/common/errors.hpp"
#include "app/common/text.hpp"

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

void on_all_ranks(const Engine& engine, const std::function<void()>& step) {
  std::optional<Failure> failure;
  try {
    step();
  } catch (const std::exception&) {
    failure = current_failure();
  }
  const auto first = engine.first_rank_with(failure.has_value());
  if (!first) return;
  const bool mine = *first == engine.rank();
  if (mine) complain(*first > 0 ? fmt::format("rank {}: {}", *first, failure->message) : failure->message);
  throw Stop{engine.first_rank_with(mine && failure->status == exit_bad_input) ? exit_bad_input : exit_failure};
}

int guarded(const Engine& engine, const std::function<int()>& command) {
  try {
    return command();
  } catch (const Stop& stop) {
    return stop.status;
  } catch (const std::exception&) {
    if (engine.ranks() == 1) throw;
    const Failure failure = current_failure();
    engine.abort(printable(failure.message), failure.status);
  }
}

}  // namespace tally::app
