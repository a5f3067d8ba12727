#include <csignal>

#include "app/cli/commands.hpp"
#include "app/cli/console.hpp"
#include "app/cli/failure.hpp"
#include "app/cli/signals.hpp"
#include "app/common/errors.hpp"

namespace tally::app {
namespace {

int dispatch(int argc, char** argv) {
  const Request request = parse_command_line(argc, argv, std::string(version()));
  const auto check_usage = [&] {
    if (!request.mistake.empty()) throw BadInput(request.mistake);
  };
  if (!request.help.empty()) {
    print(request.help);
    return exit_done;
  }
  // These start no backend, so they work on a login node that has no device.
  if (request.command == Command::none || request.command == Command::list || request.command == Command::compare) {
    check_usage();
    return request.command == Command::list ? list_command() : compare_command(request);
  }
  const Engine engine(argc, argv);
  restore_hangup();  // starting MPI may have loaded more libraries
  return guarded([&] {
    on_all_ranks(check_usage);
    if (request.command == Command::info) return info_command();
    return request.command == Command::check ? check_command(request) : run_command(request);
  });
}

}  // namespace
}  // namespace tally::app

int main(int argc, char** argv) {
  using namespace tally::app;
  restore_hangup();
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size then fails the write, as a full disk does
  try {
    const int status = dispatch(argc, argv);
    if (status == exit_done && print_failed()) throw std::runtime_error("cannot write to standard output");
    return status;
  } catch (const std::exception&) {
    const Failure failure = current_failure();
    complain(failure.message);
    return failure.status;
  }
}
