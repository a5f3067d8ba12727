// `kind: gather`. Nothing is combined, so every element is compared with the one that it copies.
#pragma once

#include <string>

#include "app/run/engine.hpp"
#include "app/run/sums/bad_indices.hpp"

namespace tally::app {

class GatherExperiment final : public Experiment {
 public:
  explicit GatherExperiment(const Inputs& inputs);
  Measurement measure(const Settings& settings) override;
  /// For any strategy, whether or not it is in a table.
  Measurement measure(const Prepare& prepare, const Settings& settings);

 private:
  void verify(const Settings& settings, Measurement& result) const;

  ColumnPtr expected_;
  SumViews views_;
  BadIndices bad_indices_;
  std::string input_checksum_;
};

}  // namespace tally::app
