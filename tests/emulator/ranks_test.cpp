// Exchanges and global sorts on the emulator, under mpirun. They take the GPU's paths, with and without staging through
// the host.
#include "support.hpp"
// The emulator comes first.
#include "../distributed/support.hpp"

namespace tally::distributed_test {
namespace {

struct EmulatedRanks : OnRanks {
  static void SetUpTestSuite() { MPI_Init(nullptr, nullptr); }
  static void TearDownTestSuite() { MPI_Finalize(); }

  template <class Test>
  static void with_each_network(const Test& test) {
    for (const bool gpu_aware : {false, true}) {
      emulator::device = gpu_aware ? emulator::amd : emulator::nvidia;
      test(Communicator(MPI_COMM_WORLD, {.gpu_aware = gpu_aware}));
    }
  }
};

TEST_F(EmulatedRanks, ExchangeInOneShotAndBack) {
  constexpr Size updates = 15000, bins = 400;
  const std::vector<Size> indices = some_indices(updates, bins);
  const auto my_indices = to_view(rows_in(indices, mine(updates)));
  const Interval owned = mine(bins, Cut::none_on_first);
  const std::vector<float> start = small<float>(bins);
  const auto hard = test::hard_terms<float>(test::Terms::ordinary, updates, random), easy = small<float>(updates);
  with_each_network([&](const Network& network) {
    const auto check = [&](const std::vector<float>& values, auto strategy) {
      const auto out = to_view(rows_in(start, owned));
      exchange_add(exec, network, my_indices, to_view(rows_in(values, mine(updates))), out, strategy);
      EXPECT_TRUE(same_bits(to_vector(out), rows_in(expected<Sum>(indices, values, start, 1), owned)));
    };
    check(easy, Auto{});
    check(hard, Exact{});
    emulator::expect_launched({"tally::scatter::cached", "tally::scatter::exact::exponents"});

    const Kokkos::View<float*> rows("rows", my_indices.size());
    Exchange(exec, network, my_indices, owned.size()).gather(exec, to_view(rows_in(start, owned)), rows);
    std::vector<float> wanted;
    for (const Size bin : to_vector(my_indices)) wanted.push_back(bin >= 0 && bin < bins ? start[bin] : 0);
    EXPECT_EQ(to_vector(rows), wanted);
  });
}

TEST_F(EmulatedRanks, SortGlobally) {
  constexpr Size count = 900;
  const std::vector<float> all = small<float>(count);
  std::vector<float> sorted = all;
  std::ranges::sort(sorted);
  with_each_network([&](const Network& network) {
    const auto keys = to_view(rows_in(all, mine(count)));
    global_sort(exec, network, keys);
    EXPECT_EQ(to_vector(keys), rows_in(sorted, mine(count)));
  });
}

}  // namespace
}  // namespace tally::distributed_test
