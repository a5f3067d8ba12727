// An MPI communicator, for the calls that span ranks. It uses nothing newer than MPI 2.2.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "tally/backend/gpu_aware_mpi.hpp"
#include "tally/distributed/network.hpp"

namespace tally {

/// Pass it to an Exchange or a global sort, or its address as Options::ranks. It does not own the communicator, and
/// serves one call at a time. Where MPI returns an error instead of aborting, the call throws std::runtime_error.
class Communicator final : public Network {
 public:
  struct Settings {
    /// Whether MPI is given a GPU's memory. By default it is where MPI says that it takes it.
    std::optional<bool> gpu_aware = std::nullopt;
    /// A longer message is sent in pieces, since MPI counts in `int`. It must be the same on every rank.
    int max_message_bytes = 1 << 30;
  };

  explicit Communicator(MPI_Comm communicator) : Communicator(communicator, Settings{}) {}

  Communicator(MPI_Comm communicator, const Settings& settings) : communicator_(communicator), settings_(settings) {
    if (settings.max_message_bytes < 1) {
      detail::fail("tally::Communicator: max_message_bytes is ", settings.max_message_bytes, "; it must be 1 or more");
    }
    check("MPI_Comm_rank", MPI_Comm_rank(communicator, &rank_));
    check("MPI_Comm_size", MPI_Comm_size(communicator, &size_));
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] bool takes_device_memory() const override {
    return settings_.gpu_aware ? *settings_.gpu_aware : backend::mpi_is_gpu_aware();
  }

  void merge(void* data, std::int64_t count, Merge how) const override {
    const MPI_Datatype types[] = {MPI_FLOAT, MPI_DOUBLE, MPI_UINT32_T, MPI_UINT64_T, MPI_INT32_T, MPI_INT64_T};
    MPI_Datatype type = types[static_cast<int>(how)];
    MPI_Op op = how == Merge::max_32 || how == Merge::max_64 ? MPI_MAX : MPI_SUM;
    int bytes = 0;
    check("MPI_Type_size", MPI_Type_size(type, &bytes));

    // Each rank combines one block and hands it to all; the few elements left over go through an all-reduce.
    constexpr int least_block_bytes = 1024;  // below this, latency counts for more than bandwidth
    const int block = count / size_ * bytes >= least_block_bytes ? static_cast<int>(count / size_) : 0;
    const std::int64_t in_blocks = std::int64_t{block} * size_;
    if (block > 0) {
      mine_.resize(static_cast<std::size_t>(block) * bytes);
      const std::vector<int> blocks(size_, block);  // Open MPI's MPI_Reduce_scatter_block is half as fast
      check("MPI_Reduce_scatter", MPI_Reduce_scatter(data, mine_.data(), blocks.data(), type, op, communicator_));
      check("MPI_Allgather", MPI_Allgather(mine_.data(), block, type, data, block, type, communicator_));
    }
    if (in_blocks < count) {
      check("MPI_Allreduce", MPI_Allreduce(MPI_IN_PLACE, static_cast<std::byte*>(data) + in_blocks * bytes,
                                           static_cast<int>(count - in_blocks), type, op, communicator_));
    }
  }

  void all_to_all(const std::int64_t* sent, std::int64_t* received) const override {
    check("MPI_Alltoall", MPI_Alltoall(sent, 1, MPI_INT64_T, received, 1, MPI_INT64_T, communicator_));
  }

  void start(std::span<const Message> sends, std::span<const Message> receives) const override {
    if (!channel_) channel_ = std::make_shared<Channel>(communicator_);
    requests_.clear();
    post("MPI_Irecv", MPI_Irecv, receives);
    post("MPI_Isend", MPI_Isend, sends);
  }

  void progress() const override {
    int done = 0;
    check("MPI_Testall", MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done, MPI_STATUSES_IGNORE));
    if (done != 0) requests_.clear();
  }

  void finish() const override {
    check("MPI_Waitall", MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE));
    requests_.clear();
  }

 private:
  /// A duplicate of the communicator, so that tally's messages never match the caller's.
  struct Channel {
    MPI_Comm communicator = MPI_COMM_NULL;

    explicit Channel(MPI_Comm original) { check("MPI_Comm_dup", MPI_Comm_dup(original, &communicator)); }
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;
    ~Channel() {
      int finalized = 0;
      MPI_Finalized(&finalized);
      if (finalized == 0) MPI_Comm_free(&communicator);
    }
  };

  /// The pieces of a message match in the order in which they are posted.
  template <class Post>
  void post(const char* name, Post function, std::span<const Message> messages) const {
    const auto piece = static_cast<std::size_t>(settings_.max_message_bytes);
    for (const Message& message : messages) {
      for (std::size_t first = 0; first < message.bytes; first += piece) {
        const auto bytes = static_cast<int>(std::min(piece, message.bytes - first));
        check(name, function(static_cast<std::byte*>(message.data) + first, bytes, MPI_BYTE, message.rank, 0,
                             channel_->communicator, &requests_.emplace_back(MPI_REQUEST_NULL)));
      }
    }
  }

  static void check(const char* function, int code) {
    if (code == MPI_SUCCESS) return;
    char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    MPI_Error_string(code, text, &length);
    detail::fail<std::runtime_error>("tally: ", function, " failed: ", std::string_view(text, length));
  }

  MPI_Comm communicator_;
  Settings settings_;
  int rank_ = 0, size_ = 1;
  mutable std::shared_ptr<Channel> channel_;  // made by the first exchange, so that the constructor is not collective
  mutable std::vector<MPI_Request> requests_;
  mutable std::vector<std::byte> mine_;
};

}  // namespace tally
