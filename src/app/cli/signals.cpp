#include "app/cli/signals.hpp"

#include <semaphore.h>

#include <atomic>
#include <csignal>

namespace tally::app {
namespace {

sem_t woken;
std::atomic<int> received;

extern "C" void note_signal(int number) {
  int none = 0;
  received.compare_exchange_strong(none, number);
  sem_post(&woken);
}

/// A signal that the parent chose to ignore, as a shell does for a background job, stays ignored.
void handle_with(void (*handler)(int)) {
  for (const int number : {SIGINT, SIGTERM, SIGPIPE}) {
    if (std::signal(number, handler) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

}  // namespace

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
