// Verifying and timing one strategy: the procedure that every kind of problem shares.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "app/run/engine.hpp"
#include "tally/core/options.hpp"

namespace tally::app {

/// One strategy bound to a problem's Views.
struct Trial {
  /// Someone else's code, which has no memory cap unless the deck sets one.
  bool baseline = false;
  /// Where set, builds a plan. It is timed as set-up.
  std::function<void(const Options&)> set_up = {};
  /// Puts the input and output back as they were before any call. Not timed.
  std::function<void()> restore;
  /// The call that is measured. It may throw tally::Unsupported, which makes the case `skipped`.
  std::function<Report(const Options&)> call;
  /// Judges what the first call left in the Views, and sets the status, reason, error and checksum. It is
  /// given a function that makes the same call again.
  std::function<void(Measurement&, const std::function<Report()>&)> verify;
  /// A hash of the output as it is now.
  std::function<std::uint64_t()> fingerprint;
};

/// A problem that no strategy can run here.
class Skipped final : public Experiment {
 public:
  explicit Skipped(std::string reason) { measurement_.reason = std::move(reason); }
  Measurement measure(const Settings&) override { return measurement_; }

 private:
  Measurement measurement_;
};

/// Fills in all of a Measurement but what `verify` sets, input_checksum and bytes_moved.
Measurement run_trial(const Trial& trial, const Settings& settings);

}  // namespace tally::app
