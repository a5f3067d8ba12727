// Library calls over a communicator. It is a program of its own, since it runs under mpirun.
#include "harness.hpp"
#include "oracle.hpp"
#include "tally/mpi.hpp"

static bool collectives_fail = false;

// MPI's profiling interface lets the test stand in for a network that fails under MPI_ERRORS_RETURN.
int MPI_Allgather(const void* send, int count, MPI_Datatype type, void* receive, int receive_count,
                  MPI_Datatype receive_type, MPI_Comm communicator) {
  if (collectives_fail) return MPI_ERR_OTHER;
  return PMPI_Allgather(send, count, type, receive, receive_count, receive_type, communicator);
}

namespace tally::test {
namespace {

struct Together : testing::Test {
  Together() {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  }

  /// The first rank gets no terms, and the others take turns.
  template <class T>
  Case<T> my_part(const Case<T>& whole) const {
    Case<T> mine{.kind = whole.kind, .op = whole.op, .out = whole.out, .options = {.ranks = &world}};
    for (std::size_t i = rank - 1; rank > 0 && i < whole.values.size(); i += ranks - 1) {
      mine.indices.push_back(whole.indices[i]);
      mine.values.push_back(whole.values[i]);
    }
    mine.grid.extent[4] = std::ssize(mine.values);
    return mine;
  }

  int rank = 0, ranks = 1;
  Communicator world{MPI_COMM_WORLD};
};

TEST_F(Together, EveryRankGetsTheWholeResult) {
  std::mt19937_64 random(20);
  for (const Operation op : {Operation::sum, Operation::min, Operation::max}) {
    for (const Size bins : {1, 2000, 1100003}) {  // an all-reduce, a reduce-scatter, and several pieces
      if (bins > 2000 && op != Operation::sum) continue;
      Case<float> whole{
          .op = op, .values = small_numbers<float>(3000, random), .out = small_numbers<float>(bins, random)};
      for (int i = 0; i < 3000; ++i) whole.indices.push_back(static_cast<Size>(random() % bins));
      expect_everywhere(my_part(whole), run("atomic", whole));
      for (const Kind kind : {Kind::reduce, Kind::grid}) {
        whole.kind = kind;
        whole.grid.extent[4] = 3000;
        if (bins == 1) expect_everywhere(my_part(whole), run("atomic", whole));
      }
    }
  }
}

TEST_F(Together, ExactSumsAgreeWithMpfr) {
  std::mt19937_64 random(21);
  for (int terms = 0; terms < static_cast<int>(Terms::count); ++terms) {
    for (const Kind kind : {Kind::reduce, Kind::grid, Kind::scatter}) {
      Case<double> whole{
          .kind = kind, .values = hard_terms<double>(static_cast<Terms>(terms), 2000, random), .out = {0}};
      whole.indices.resize(whole.values.size());
      EXPECT_TRUE(same(run("exact", my_part(whole)), {true_sum(whole.values)})) << terms;
    }
  }
}

TEST_F(Together, NanAndMinusZeroCrossRanks) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  const Case<double> whole{
      .op = Operation::min, .indices = {0, 0, 1, 1}, .values = {0.0, -0.0, -5, -nan}, .out = {1, 1, 1}};
  EXPECT_TRUE(same(run("auto", my_part(whole)), {-0.0, nan, 1}));
}

TEST_F(Together, AMistakeOnOneRankThrowsOnAll) {
  Case<float> problem{.indices = {0}, .values = {1}, .out = {0}, .options = {.ranks = &world}};
  if (rank == 1) {
    problem.values.push_back(2);
    EXPECT_THROW(run("auto", problem), std::invalid_argument);
  } else {
    EXPECT_THROW(run("auto", problem), FailedElsewhere);
  }
  problem.values = {1};
  problem.options.max_bytes = rank == 1 ? 0 : 1000;
  EXPECT_THROW(run("auto", problem), Unsupported);
  problem.out.resize(1 + rank);
  EXPECT_THAT([&] { run("exact", problem); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("outputs have from 1 to")));
}

TEST_F(Together, BadOptionsOnOneRankThrowOnAll) {
  const auto expect_all_to_throw = [&](const auto& call) {
    if (rank == 1) {
      EXPECT_THROW(call(), std::invalid_argument);
    } else {
      EXPECT_THROW(call(), FailedElsewhere);
    }
  };
  for (const Kind kind : {Kind::reduce, Kind::grid, Kind::scatter}) {
    const Case<float> problem{.kind = kind,
                              .indices = {0},
                              .values = {1},
                              .out = {0},
                              .options = {.team_size = rank == 1 ? -1 : 0, .ranks = &world}};
    for_rows<float>(kind, [&](const auto& row) { expect_all_to_throw([&] { run(row, problem); }); });
  }
}

TEST_F(Together, OutputsOfOneSizeMustAlsoHaveOneShape) {
  const auto refused =
      ThrowsMessage<std::invalid_argument>(HasSubstr("outputs have from 4 to 6 elements along axis 0"));
  const int columns = rank == 1 ? 3 : 2;
  Case<float> problem{.out = std::vector<float>(12), .components = columns, .options = {.ranks = &world}};
  for (const char* name : {"auto", "exact", "sorted"}) EXPECT_THAT([&] { run(name, problem); }, refused) << name;
  problem = {.kind = Kind::grid, .values = problem.out, .out = problem.out, .options = problem.options};
  problem.grid.extent[3] = 12 / columns, problem.grid.extent[4] = columns, problem.grid.keep = 3 << 3;
  EXPECT_THAT([&] { run("auto", problem); }, refused);
}

TEST_F(Together, AFailedCollectiveThrows) {
  const Case<float> problem{
      .indices = {0}, .values = {1}, .out = std::vector<float>(5000), .options = {.ranks = &world}};
  const Bound<float> bound(problem);
  collectives_fail = true;
  EXPECT_THAT([&] { row_named<float>(Kind::scatter, "auto").prepare(bound.operands, {})(problem.options); },
              ThrowsMessage<std::runtime_error>(HasSubstr("MPI_Allgather failed")));
  collectives_fail = false;
  EXPECT_EQ(bound.out(), problem.out);
}

TEST_F(Together, TheSizeQueryCountsTheCopyForMerging) {
  Case<float> problem{.indices = {0}, .values = {1}, .out = std::vector<float>(5000), .options = {.ranks = &world}};
  for (const char* name : {"auto", "exact"}) {
    const auto call = [&](const Options& options) {
      Case<float> with = problem;
      with.options = options;
      return run(name, with);
    };
    Workspace workspace(Exec{}, Vector<std::byte>("buffer", workspace_bytes(call, problem.options)));
    EXPECT_EQ(call({.workspace = &workspace, .ranks = &world})[0], ranks);
  }
}

}  // namespace
}  // namespace tally::test

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  testing::InitGoogleTest(&argc, argv);
  Kokkos::initialize(argc, argv);
  const int status = RUN_ALL_TESTS();
  Kokkos::finalize();
  MPI_Finalize();
  return status;
}
