// `kind: gather`. Nothing is combined, so every element is compared with the one that it copies.
#pragma once

#include <memory>
#include <string>

#include "app/run/engine.hpp"
#include "app/run/sums/views.hpp"

namespace tally::app {

std::unique_ptr<Experiment> prepare_gather(const Inputs& inputs);

template <class T>
class GatherExperiment final : public Experiment {
 public:
  explicit GatherExperiment(const Inputs& inputs);
  Measurement measure(const Settings& settings) override;
  /// For any row, whether or not it is in a table.
  Measurement measure(const SumStrategy<T>& strategy, const Settings& settings);

 private:
  void verify(const Settings& settings, Measurement& result) const;

  ColumnPtr expected_;
  SumViews<T> views_;
  std::string input_checksum_;
};

}  // namespace tally::app
