#include "app/run/engine.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <new>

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

Engine::Engine(int& argc, char** argv) {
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

const Catalog& strategy_catalog() {
  static const Catalog all = [] {
    Catalog rows = sum_catalog();
    for (const StrategyInfo& row : sort_catalog()) rows.push_back(row);
    return rows;
  }();
  return all;
}

std::string_view version() {
  static const std::string text =
      fmt::format("{}.{}.{}", TALLY_VERSION_MAJOR, TALLY_VERSION_MINOR, TALLY_VERSION_PATCH);
  return text;
}

Environment measure_environment() {
  return {.version = std::string(version()),
          .backend = Exec::name(),
          .device = device_name(),
          .threads = Exec{}.concurrency(),
          .ranks = world::size(),
          .kokkos = fmt::format("{}.{}.{}", KOKKOS_VERSION_MAJOR, KOKKOS_VERSION_MINOR, KOKKOS_VERSION_PATCH),
          .compiler = TALLY_COMPILER,
          .copy_gbps = measure_copy_gbps()};
}

Memory memory_needed(const Inputs& inputs) {
  if (inputs.owned) return owned_memory(inputs);
  if (inputs.kind != Kind::sort) return sum_memory(inputs);
  return world::size() > 1 ? Memory{} : sort_memory(inputs);
}

std::unique_ptr<Experiment> prepare_experiment(const Inputs& inputs) try {
  if (inputs.owned) return prepare_owned(inputs);
  if (inputs.kind != Kind::sort) return prepare_sum(inputs);
  if (world::size() > 1)
    return std::make_unique<Skipped>("a sort runs on one rank, unless it has 'distribution: owned'");
  return prepare_sort(inputs);
} catch (const std::runtime_error& error) {
  if (is_out_of_memory(error)) throw std::bad_alloc();
  throw;
}

}  // namespace tally::app
