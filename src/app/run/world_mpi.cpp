#include <cstdlib>
#include <optional>
#include <utility>
#include <vector>

#include "app/run/world.hpp"
#include "tally/distributed/communicator.hpp"
#include "tally/primitives/all_reduce.hpp"

namespace tally::app::world {
namespace {

struct State {
  std::optional<Communicator> communicator;
  int rank = 0, size = 1, size_on_this_host = 1;
} self;

}  // namespace

void start(int& argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &self.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &self.size);
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  MPI_Comm_size(host, &self.size_on_this_host);
  MPI_Comm_free(&host);
  self.communicator.emplace(MPI_COMM_WORLD);
}

void stop() {
  if (self.communicator) MPI_Finalize();
}

void abort(int status) {
  if (self.size > 1) MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

const char* why_alone() { return "MPI sees no others (the launcher may belong to another MPI than this build's)"; }

int rank() { return self.rank; }
int size() { return self.size; }
int size_on_this_host() { return self.size_on_this_host; }
const Ranks* ranks() { return self.communicator && self.size > 1 ? &*self.communicator : nullptr; }

const Network& network() {
  static const OneRank alone;
  return ranks() ? static_cast<const Network&>(*self.communicator) : alone;
}

void apart(const std::function<void()>& work) {
  struct Restore {
    int rank, size;
    ~Restore() { self.rank = rank, self.size = size; }
  } const restore{std::exchange(self.rank, 0), std::exchange(self.size, 1)};
  work();
}

Size largest(Size value) {
  if (ranks()) ranks()->merge(&value, 1, Ranks::Merge::max_64);
  return value;
}

void add_up(std::span<Size> values) {
  if (ranks()) detail::merge_host<Sum>(*ranks(), values.data(), std::ssize(values));
}

void send_to_first(std::span<const std::byte> bytes, const std::function<void(std::span<const std::byte>)>& receive) {
  if (self.rank > 0) {
    MPI_Send(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    return;
  }
  for (int sender = 1; sender < self.size; ++sender) {
    MPI_Status status;
    int count = 0;
    MPI_Probe(sender, 0, MPI_COMM_WORLD, &status);
    MPI_Get_count(&status, MPI_BYTE, &count);
    std::vector<std::byte> received(count);
    MPI_Recv(received.data(), count, MPI_BYTE, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    receive(received);
  }
}

}  // namespace tally::app::world
