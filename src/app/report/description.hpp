// What names a problem in results: the same for every strategy, machine and version.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "app/data/inputs.hpp"
#include "app/deck/problem.hpp"

namespace tally::app {

struct Parameter {
  std::string key;
  std::variant<Size, bool, std::string, std::vector<Size>> value;
  bool usual = false;  ///< at its default, so left out of headings and of the case's id

  [[nodiscard]] std::string text() const;
};

struct Description {
  std::string name;
  Kind kind = Kind::reduce;
  Type type = Type::f64;
  std::vector<Parameter> parameters = {};
  Size dropped = 0;
  std::vector<std::string> readings = {}, warnings = {};

  /// Such as "hot-bins: scatter f32, size 1024, bins 16", and safe for a terminal.
  [[nodiscard]] std::string heading() const;
  /// A line for each file that was read.
  [[nodiscard]] std::string reading_lines() const;
  /// Such as "hot-bins-f32-auto-0123456789ab", and safe in a file's name.
  [[nodiscard]] std::string case_id(std::string_view strategy) const;
};

Description describe(const Problem& problem, const Inputs& inputs);

}  // namespace tally::app
