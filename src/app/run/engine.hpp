// Everything that needs Kokkos or MPI, behind an interface that needs neither.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "app/common/catalog.hpp"
#include "app/data/inputs.hpp"
#include "app/report/result.hpp"

namespace tally::app {

/// How to run one strategy on a problem.
struct Settings {
  std::string strategy;
  bool named = true;  ///< false where `strategy: all` brought it in
  int samples = 10;
  int team_size = 0;
  std::optional<Size> workspace = {};
  std::optional<double> tolerance = {};
  /// Where set, receives the verified output in C order, and a sort's payload as i64. Only rank 0 calls them,
  /// except in an owned run, where each rank gives its own part.
  std::function<void(Span)> output = {}, payload_output = {};
  /// Where set, called between steps with the step's name. It may throw, to stop the case.
  std::function<void(std::string_view)> progress = {};
};

/// A problem's Views and reference result, shared by its strategies.
class Experiment {
 public:
  virtual ~Experiment() = default;
  /// Verifies, then times. A strategy that cannot run, or runs out of memory, is `skipped` with the reason.
  virtual Measurement measure(const Settings& settings) = 0;
};

struct Memory {
  Size device = 0;  ///< 0 where the backend runs on the host
  Size host = 0;
};

/// Starts MPI and Kokkos, taking the --kokkos-* options out of the arguments, and stops them.
class Engine {
 public:
  Engine(int& argc, char** argv);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();
};

// These need no running Engine.
const Catalog& strategy_catalog();
std::string_view version();

/// Measures the copy bandwidth. Every rank must call it.
Environment measure_environment();
/// For one rank's Views and verification, without any strategy's extra memory.
Memory memory_needed(const Inputs& inputs);
/// Builds the Views and the reference. Throws std::bad_alloc where they do not fit.
std::unique_ptr<Experiment> prepare_experiment(const Inputs& inputs);

}  // namespace tally::app
