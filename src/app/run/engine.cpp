#include "app/run/engine.hpp"

#include <fmt/core.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <thread>

#include "app/run/device.hpp"
#include "app/run/launcher.hpp"
#include "app/run/machine.hpp"
#include "app/run/owned/experiment.hpp"
#include "app/run/sort/experiment.hpp"
#include "app/run/sums/experiment.hpp"
#include "app/run/trial.hpp"
#include "app/run/world.hpp"
#include "tally/version.hpp"

namespace tally::app {

struct Engine::State {
  std::optional<Environment> environment;
};

Engine::Engine(int& argc, char** argv) : state_(std::make_unique<State>()) {
  const std::optional<Launch> launch = find_launch();
  if (launch) world::start(argc, argv);
  if (launch && launch->processes > 1 && world::size() == 1) {
    world::stop();
    throw std::runtime_error(fmt::format(
        "{} says that this is one of several ranks, but {}, so each would run alone and write the same files; "
        "set TALLY_ALONE=1 if they are meant to run apart",
        launch->evidence, world::why_alone()));
  }
  setenv("KOKKOS_DISABLE_WARNINGS", "1", 0);  // its advice on binding threads would open every run
  Kokkos::initialize(argc, argv);
}

Engine::~Engine() {
  Kokkos::finalize();
  world::stop();
}

const Catalog& Engine::catalog() {
  static const Catalog all = [] {
    Catalog rows = sum_catalog();
    for (const StrategyInfo& row : sort_catalog()) rows.push_back(row);
    return rows;
  }();
  return all;
}

std::string_view Engine::version() {
  static const std::string text =
      fmt::format("{}.{}.{}", TALLY_VERSION_MAJOR, TALLY_VERSION_MINOR, TALLY_VERSION_PATCH);
  return text;
}

const Environment& Engine::environment() {
  if (state_->environment) return *state_->environment;
  return state_->environment.emplace(
      Environment{.version = std::string(version()),
                  .backend = Exec::name(),
                  .device = device_name(),
                  .threads = Exec{}.concurrency(),
                  .ranks = ranks(),
                  .kokkos = fmt::format("{}.{}.{}", KOKKOS_VERSION_MAJOR, KOKKOS_VERSION_MINOR, KOKKOS_VERSION_PATCH),
                  .compiler = TALLY_COMPILER,
                  .copy_gbps = measure_copy_gbps()});
}

Size Engine::cache_bytes() const { return last_level_cache_bytes(); }
Size Engine::private_cache_bytes() const { return app::private_cache_bytes(); }
Memory Engine::memory_available() const { return free_memory(); }

Memory Engine::memory_needed(const Inputs& inputs) const {
  if (inputs.owned) return owned_memory(inputs);
  if (inputs.kind != Kind::sort) return sum_memory(inputs);
  return ranks() > 1 ? Memory{} : sort_memory(inputs);
}

std::unique_ptr<Experiment> Engine::prepare(const Inputs& inputs) try {
  if (inputs.owned) return prepare_owned(inputs);
  if (inputs.kind != Kind::sort) return prepare_sum(inputs);
  if (ranks() > 1) return std::make_unique<Skipped>("a sort runs on one rank, unless it has 'distribution: owned'");
  return prepare_sort(inputs);
} catch (const std::runtime_error& error) {
  if (is_out_of_memory(error)) throw std::bad_alloc();
  throw;
}

int Engine::rank() const { return world::rank(); }
int Engine::ranks() const { return world::size(); }

std::optional<int> Engine::first_rank_with(bool flag) const {
  const auto first = static_cast<int>(-world::largest(-(flag ? rank() : ranks())));
  return first < ranks() ? std::optional(first) : std::nullopt;
}

void Engine::abort(std::string_view message, int status) const {
  // No rank can be asked whether it failed too. Later ranks hold back, so that an earlier one ends them first.
  constexpr std::chrono::milliseconds each{1500};
  constexpr int most_turns = 8;
  std::this_thread::sleep_for(each * std::min(rank(), most_turns));
  fmt::print(stderr, "tally: {}\n", message);
  std::fflush(nullptr);
  world::abort(status);
}

}  // namespace tally::app
