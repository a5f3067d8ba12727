// `kind: reduce`, `grid`, `scatter` and `segment`. The three functions also serve `gather`.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "app/common/catalog.hpp"
#include "app/run/engine.hpp"
#include "app/run/sums/bad_indices.hpp"

namespace tally::app {

Catalog sum_catalog();
std::unique_ptr<Experiment> prepare_sum(const Inputs& inputs);
Memory sum_memory(const Inputs& inputs);

/// Half of the digits that the terms are added in, and one more rounding where the output has fewer.
double usual_tolerance(Type output);
/// Empty where no output left its type's range.
std::string overflow_warning(Size outputs, Type type, Operation op);

class SumExperiment final : public Experiment {
 public:
  SumExperiment(const Inputs& inputs, const Part& part);
  Measurement measure(const Settings& settings) override;
  /// For any strategy, whether or not it is in a table.
  Measurement measure(const SumTraits& strategy, const Prepare& prepare, const Settings& settings);

 private:
  /// `rebuild` makes a plan again from the operands as they are.
  void verify(const SumTraits& strategy, const Settings& settings, Measurement& result,
              const std::function<Report()>& call, const std::function<void()>& rebuild);
  /// As real numbers.
  Span read_output();

  Kind kind_;
  SumViews views_;
  BadIndices bad_indices_;
  Reference reference_;
  std::string input_checksum_;
  Buffer output_;
};

}  // namespace tally::app
