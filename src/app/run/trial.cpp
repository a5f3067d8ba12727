#include "app/run/trial.hpp"

#include <fmt/core.h>

#include <cmath>

#include "app/run/allocations.hpp"
#include "app/run/device.hpp"
#include "app/run/machine.hpp"
#include "app/run/world.hpp"
#include "tally/core/errors.hpp"

namespace tally::app {
namespace {

/// Milliseconds from when every rank is idle until the slowest has finished the work.
double time_ms(const std::function<void()>& work) {
  Kokkos::fence("tally::driver::before_timing");
  world::largest(0);
  const Exec exec;
  const Kokkos::Timer timer;
  work();
  exec.fence("tally::driver::timing");
  const double seconds = timer.seconds();
  return static_cast<double>(world::largest(std::llround(seconds * 1e9))) / 1e6;
}

/// Builds any plan and makes the first call. Returns nothing, and gives the reason, where that cannot be done.
std::optional<Report> first_call(const Trial& trial, const Settings& settings, const Options& options,
                                 Measurement& result) {
  trial.restore();
  try {
    const AllocationMeter meter;
    if (trial.set_up) result.setup_ms = time_ms([&] { trial.set_up(options); });
    const Report report = trial.call(options);
    result.workspace_bytes = world::largest(meter.peak_bytes());
    return report;
  } catch (const WorkspaceExceeded& error) {
    result.reason = error.what();
    result.out_of_memory = trial.baseline && !settings.workspace;
  } catch (const Unsupported& error) {
    result.reason = error.what();
  } catch (const FailedElsewhere&) {
    result.reason = "another rank ran out of memory";  // after any other failure, that rank ends the run below
  } catch (const std::exception& error) {
    if (!is_out_of_memory(error)) throw;
    result.reason = "out of memory";
    result.out_of_memory = true;
  }
  result.setup_ms = 0;
  result.out_of_memory = world::largest(result.out_of_memory ? 1 : 0) > 0;
  return std::nullopt;
}

}  // namespace

Measurement run_trial(const Trial& trial, const Settings& settings) {
  const auto show = [&](std::string_view step) {
    if (settings.progress) settings.progress(step);
  };
  Measurement result;
  Workspace workspace{Exec{}};
  Options options{.workspace = &workspace, .team_size = settings.team_size, .ranks = world::ranks()};
  if (settings.workspace) {
    options.max_bytes = *settings.workspace;
  } else if (trial.baseline) {
    options.max_bytes = runs_on_host ? free_memory().host : free_memory().device;
  }

  show("verifying");
  const std::optional<Report> report = first_call(trial, settings, options, result);
  if (!report) return result;
  result.chosen = report->strategy;
  result.team_size = report->team_size;
  const std::uint64_t verified = trial.fingerprint();
  const std::function<Report()> call = [&] { return trial.call(options); };
  trial.verify(result, call);
  if (result.reason.empty() && result.team_size > 0 && result.team_size < settings.team_size) {
    result.reason = fmt::format("teams of {}, the most allowed here, not {}", result.team_size, settings.team_size);
  }

  constexpr double long_setup_ms = 500;  // beyond this, loading the kernels was a small part of it
  if (trial.set_up && result.setup_ms < long_setup_ms) {
    result.setup_ms = time_ms([&] { trial.set_up(options); });
    call();
  }
  result.repeatable = true;
  const double waited = waiting_ms();
  for (int sample = 0; sample < settings.samples; ++sample) {
    show(fmt::format("sample {} of {}", sample + 1, settings.samples));
    trial.restore();
    result.samples_ms.push_back(time_ms(call));
    result.repeatable = trial.fingerprint() == verified && result.repeatable;
  }
  const Size waited_ns = world::largest(std::llround(std::max(waiting_ms() - waited, 0.0) * 1e6));
  result.waited_ms = static_cast<double>(waited_ns) / 1e6 / settings.samples;

  // The first call allocated the workspace among its other work, so that is timed on its own.
  if (const Size bytes = world::largest(static_cast<Size>(workspace.bytes())); bytes > 0) {
    workspace = Workspace(Exec{});
    result.setup_ms += time_ms([&] { workspace.buffer(0, bytes); });
  }
  return result;
}

}  // namespace tally::app
