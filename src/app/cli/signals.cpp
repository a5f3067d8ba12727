#include "app/cli/signals.hpp"

#include <semaphore.h>

#include <atomic>
#include <csignal>

namespace tally::app {
namespace {

sem_t woken;
std::atomic<int> received;

bool hangup_was_ignored = false;  // as under nohup

void note_hangup(int, char**, char**) {
  struct sigaction inherited{};
  sigaction(SIGHUP, nullptr, &inherited);
  hangup_was_ignored = inherited.sa_handler == SIG_IGN;
}
// A library's constructor runs before main, and this runs before any of those.
[[gnu::used, gnu::section(".preinit_array")]] void (*const run_first)(int, char**, char**) = note_hangup;

extern "C" void note_signal(int number) {
  int none = 0;
  received.compare_exchange_strong(none, number);
  sem_post(&woken);
}

/// A signal that the parent chose to ignore, as a shell does for a background job, stays ignored.
void handle_with(void (*handler)(int)) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    if (std::signal(number, handler) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

}  // namespace

void restore_hangup() { std::signal(SIGHUP, hangup_was_ignored ? SIG_IGN : SIG_DFL); }

SignalWatch::SignalWatch(std::function<void()> last_words) {
  sem_init(&woken, 0, 0);
  watcher_ = std::thread([last_words = std::move(last_words)] {
    while (sem_wait(&woken) != 0) {
    }
    if (received == 0) return;
    last_words();
    std::signal(received, SIG_DFL);
    std::raise(received);
  });
  handle_with(note_signal);
}

SignalWatch::~SignalWatch() {
  handle_with(SIG_DFL);
  sem_post(&woken);
  watcher_.join();
}

}  // namespace tally::app
