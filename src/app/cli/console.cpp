#include "app/cli/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <mutex>
#include <string>

#include "app/common/text.hpp"

namespace tally::app {

void show_progress(std::string_view text) {
  static const bool terminal = isatty(STDERR_FILENO) != 0;
  static std::mutex mutex;
  static std::string shown;
  const std::scoped_lock lock(mutex);
  if (!terminal || text == shown) return;
  shown = text;
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  const std::size_t room = window.ws_col > 0 ? window.ws_col - 1 : 79;  // a line that wraps cannot be wiped
  std::fprintf(stderr, "\r%s\033[K", printable(text).substr(0, room).c_str());
}

void print(std::string_view text) {
  show_progress("");
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

void complain(std::string_view message) {
  show_progress("");
  std::fprintf(stderr, "tally: %s\n", printable(message).c_str());
}

bool print_failed() { return std::ferror(stdout) != 0; }

}  // namespace tally::app
