// world.hpp in a build without MPI.
#include <cstdlib>

#include "app/run/world.hpp"
#include "tally/distributed/network.hpp"

namespace tally::app::world {

void start(int&, char**) {}
void stop() {}
void abort(int status) { std::_Exit(status); }

const char* why_alone() { return "this build has no MPI"; }

int rank() { return 0; }
int size() { return 1; }
int size_on_this_host() { return 1; }
const Ranks* ranks() { return nullptr; }
const Network& network() {
  static const OneRank alone;
  return alone;
}
void apart(const std::function<void()>& work) { work(); }

Size largest(Size value) { return value; }
void add_up(std::span<Size>) {}
void send_to_first(std::span<const std::byte>, const std::function<void(std::span<const std::byte>)>&) {}

}  // namespace tally::app::world
