// The result files. Each is a head, the rows' texts and a tail, so that a run can save often at little cost.
#pragma once

#include <string>
#include <string_view>

#include "app/report/description.hpp"
#include "app/report/row.hpp"

namespace tally::app {

inline constexpr int result_schema = 1;

struct ResultFormat {
  /// `complete` is false until the run's last case is in.
  std::string (*head)(const Environment& environment, bool complete);
  std::string (*row)(const Description& problem, const Row& row);
  std::string_view between_rows, tail;
};

extern const ResultFormat json_format, csv_format;

}  // namespace tally::app
