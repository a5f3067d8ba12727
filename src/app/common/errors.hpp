// The failures that have an exit status of their own.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>

#include "app/common/types.hpp"

namespace tally::app {

inline constexpr int exit_done = 0;
inline constexpr int exit_wrong_result = 1;
inline constexpr int exit_bad_input = 2;
inline constexpr int exit_failure = 3;

/// A place in the user's input.
struct Location {
  std::string file;  ///< or the command-line option
  Size line = 0;     ///< from 1; 0 where the input has no lines

  [[nodiscard]] std::string text() const { return line > 0 ? fmt::format("{}:{}", file, line) : file; }
};

struct BadInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Input that is valid, but known beforehand not to fit in memory.
struct TooLarge : std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[noreturn]] inline void reject_with(const Location& where, fmt::string_view cause, fmt::format_args arguments) {
  throw BadInput(where.text() + ": " + fmt::vformat(cause, arguments));
}

/// Throws BadInput, reading "file:line: cause".
template <class... Arguments>
[[noreturn]] void reject(const Location& where, fmt::format_string<const Arguments&...> cause,
                         const Arguments&... arguments) {
  reject_with(where, cause, fmt::make_format_args(arguments...));
}

}  // namespace tally::app
