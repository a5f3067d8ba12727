// Sums over MPI ranks. Needs MPI, so tally.hpp leaves it out.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "tally/core/ranks.hpp"

namespace tally {

/// Pass its address as Options::ranks. It does not own the communicator. Where MPI returns an error instead of
/// aborting, the call throws std::runtime_error.
class Communicator final : public Ranks {
 public:
  explicit Communicator(MPI_Comm communicator) : communicator_(communicator) {
    check("MPI_Comm_size", MPI_Comm_size(communicator, &size_));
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

 private:
  static void check(const char* function, int code) {
    if (code == MPI_SUCCESS) return;
    char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    MPI_Error_string(code, text, &length);
    detail::fail<std::runtime_error>("tally: ", function, " failed: ", std::string_view(text, length));
  }

  MPI_Comm communicator_;
  int size_ = 1;
  mutable std::vector<std::byte> mine_;
};

}  // namespace tally
