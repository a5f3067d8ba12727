// What a call throws before it launches anything. Size mistakes throw plain std::invalid_argument.
#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace tally {

/// The named strategy cannot run this problem here. Another strategy can.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The strategy needs more extra memory than Options::max_bytes allows, or than a Workspace's buffer holds.
struct WorkspaceExceeded : Unsupported {
  using Unsupported::Unsupported;
};

/// Another rank met an error in this call, and has the message.
struct FailedElsewhere : std::runtime_error {
  using std::runtime_error::runtime_error;
};

namespace detail {

template <class Error = std::invalid_argument, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Parts... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw Error(message.str());
}

}  // namespace detail
}  // namespace tally
