// Last words before a signal ends the program.
#pragma once

#include <functional>
#include <thread>

namespace tally::app {

/// Gives SIGHUP the meaning that it had when the program started. UCX, which an MPI may load, takes it for debugging.
void restore_hangup();

/// While this lives, Ctrl-C, SIGTERM, or a closed terminal or pipe calls `last_words` and then ends the program by that
/// signal. The call comes from a thread of its own, so it need not wait for a kernel that may run for minutes.
class SignalWatch {
 public:
  explicit SignalWatch(std::function<void()> last_words);
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;
  ~SignalWatch();

 private:
  std::thread watcher_;
};

}  // namespace tally::app
