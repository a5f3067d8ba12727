// This rank's indices, and the Exchange that is built from them.
#pragma once

#include <optional>

#include "app/run/owned/stretch.hpp"
#include "app/run/world.hpp"
#include "runtime/exchanges.hpp"

namespace tally::app {

struct OwnedIndices {
  Stretch stretch;
  Interval bins;
  std::optional<Exchange<Exec>> plan;

  explicit OwnedIndices(const Inputs& inputs)
      : stretch("indices", inputs.index_type, my_share(inputs.size, inputs.updates_per_element)),
        bins(my_share(inputs.bins)) {
    stretch.upload(*inputs.indices);
  }

  void build(Options options) {
    options.workspace = nullptr;  // the plan outlives the trial's
    const auto from = [&](const auto& indices) {
      plan.emplace(Exec{}, world::network(), column_view(indices), bins.size(), options);
    };
    stretch.type() == Type::i32 ? from(stretch.as<const std::int32_t>()) : from(stretch.as<const std::int64_t>());
  }
};

/// Each input and output byte of a scatter or gather once.
inline Size exchanged_bytes(const Inputs& inputs) {
  return (inputs.size + inputs.bins) * inputs.components * bytes_of(inputs.type) +
         inputs.size * bytes_of(inputs.index_type);
}

}  // namespace tally::app
